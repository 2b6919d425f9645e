"""Build the site with Jupyter Book."""

import shutil
from pathlib import Path

from jupyter_book.sphinx import build_sphinx

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.sections import LOCAL_BOOK_URL


def build(source: Path, out: Path, book_url: str = LOCAL_BOOK_URL, lite: bool = False) -> None:
    """Build the book in `source` into `out`, writing nowhere else. Warnings are errors.

    With `lite` its pages link to JupyterLite, which `lite.app.write_lite` then adds.
    """
    if not lite:
        shutil.rmtree(out / "lite", ignore_errors=True)
    status = build_sphinx(
        source,
        out,
        noconfig=True,
        path_config=source / "_config.yml",
        doctreedir=out / ".doctrees",
        confoverrides={
            "external_toc_path": (source / "_toc.yml").as_posix(),
            "latex_individualpages": False,
            "book_url": book_url,
            "lite": lite,
        },
        warningiserror=True,
        keep_going=True,
        quiet=True,
    )
    if isinstance(status, KeyboardInterrupt):
        raise status
    if status:
        raise UserError("the book did not build; the messages above say where and why")
