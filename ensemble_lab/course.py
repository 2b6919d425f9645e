"""What a course's `nbgrader_config.py` calls. All else about a course is done with commands."""

from pathlib import Path
from typing import Any

__all__ = ["configure"]


def configure(config: Any, root: str | Path) -> None:
    """Make nbgrader grade the course in `root` exactly as `ensemble-lab grade` does."""
    from traitlets.log import get_logger

    from ensemble_lab._teaching.classroom.folder import Course, path_problem
    from ensemble_lab._teaching.classroom.privacy import make_private

    course = Course(Path(root).resolve())
    make_private(course.root)
    if problem := path_problem(course.root):
        get_logger().warning("%s", problem)
    here = "ensemble_lab._teaching.classroom"
    config.CourseDirectory.root = str(course.root)
    config.CourseDirectory.db_url = course.db_url
    config.GenerateAssignment.preprocessors.prepend(
        [f"{here}.plugins.release.RemovePrivateFiles", f"{here}.plugins.release.NoteWhatWasGraded"]
    )
    config.GenerateAssignment.preprocessors.append(f"{here}.plugins.release.RemoveLeftovers")
    config.Autograde.exporter_class = f"{here}.plugins.autograde.SubmissionExporter"
    config.Autograde.pre_convert_hook = f"{here}.plugins.autograde.expect_one_notebook"
    config.Autograde.sanitize_preprocessors = [f"{here}.plugins.autograde.Repair"]
    config.Autograde.autograde_preprocessors = [
        f"{here}.plugins.autograde.Grade",
        f"{here}.deadlines.ApplyDeadlines",
    ]
    config.GenerateFeedback.exporter_class = f"{here}.plugins.feedback.FeedbackExporter"
    config.GenerateFeedback.force = True  # Otherwise a page that is out of date would be kept.
    config.GenerateFeedback.preprocessors = []
    config.HTMLExporter.filters = {"markdown2html": f"{here}.plugins.formgrader.inert_markdown"}
    config.HTMLExporter.preprocessors = [f"{here}.plugins.formgrader.EscapeNames"]
    config.ExchangeCollect.update = True  # Otherwise a resubmission would be left out.
    config.ExportApp.plugin_class = f"{here}.plugins.csv_export.CsvExport"
