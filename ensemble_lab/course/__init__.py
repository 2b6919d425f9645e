"""The instructor's side: a course folder, its grading, and what goes in and out of it.

The commands are the interface. The one public name is what a course's `nbgrader_config.py` calls.
"""

from pathlib import Path
from typing import Any

__all__ = ["configure"]


def configure(config: Any, root: str | Path) -> None:
    """Make nbgrader grade the course in `root` exactly as `ensemble-lab grade` does."""
    here = "ensemble_lab.course"
    config.CourseDirectory.root = str(Path(root).resolve())
    config.Autograde.exporter_class = f"{here}._plugins.SubmissionExporter"
    config.Autograde.pre_convert_hook = f"{here}._plugins.expect_one_notebook"
    config.Autograde.sanitize_preprocessors = [f"{here}._plugins.Repair"]
    config.Autograde.autograde_preprocessors = [
        f"{here}._plugins.Grade",
        f"{here}._deadlines.ApplyDeadlines",
    ]
    config.GenerateFeedback.exporter_class = f"{here}._feedback.FeedbackExporter"
    config.GenerateFeedback.preprocessors = []
    config.HTMLExporter.filters = {"markdown2html": f"{here}._formgrader.inert_markdown"}
    config.HTMLExporter.preprocessors = [f"{here}._formgrader.EscapeNames"]
    config.ExportApp.plugin_class = f"{here}._stock_export.CsvExport"
