"""One course is made and one class is graded; each test gets a copy."""

import shutil

import pytest

from ensemble_lab._teaching.classroom.collect import filing
from ensemble_lab._teaching.classroom.create import create_course
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.grade.batch import grade_class
from ensemble_lab.cli import main
from tests.teaching.classroom import samples
from tests.teaching.launchers import shared_launchers  # noqa: F401
from tests.teaching.shortcuts import shared_shortcuts  # noqa: F401


@pytest.fixture(scope="session")
def empty_original(tmp_path_factory):
    return create_course(tmp_path_factory.mktemp("empty") / "course", names=["voting"]).root


@pytest.fixture(scope="session")
def graded_original(empty_original, tmp_path_factory):
    """101 is right, with nothing written; 102 errs, and writes; 103 is cut off; 104 is excused."""
    folder = tmp_path_factory.mktemp("graded")
    course = Course.open(shutil.copytree(empty_original, folder / "course"))
    display = (
        f"from IPython.display import HTML\nprint({samples.MARKUP!r})\nHTML({samples.MARKUP!r})"
    )
    second = samples.notebook(
        majority_error=f"{samples.MISTAKE.source}\n{display}",
        **dict.fromkeys(samples.WRITTEN, samples.MARKUP),
    )
    download = {
        "1élève_101_9001_voting.ipynb": samples.notebook(),
        "student_LATE_102_9002_voting (1).ipynb": second,
        "3student_103_9003_voting.ipynb": samples.notebook()[:500],
        "4student_104_9004_voting.pdf": "%PDF",
    }
    roster = samples.write(folder / "canvas.csv", samples.CANVAS)
    filing.collect(course, "voting", samples.write_zip(folder / "canvas.zip", download), roster)
    grade_class(course, "voting", jobs=1)
    return course.root


@pytest.fixture
def course(empty_original, tmp_path):
    return Course.open(shutil.copytree(empty_original, tmp_path / "course"))


@pytest.fixture
def graded(graded_original, tmp_path):
    return Course.open(shutil.copytree(graded_original, tmp_path / "course"))


@pytest.fixture
def lab(tmp_path, capsys):
    """Run a command on `voting` in the test's course, and return all that it said."""

    def run(command, *arguments, status=0):
        words = [command, "voting", *arguments, "--course", tmp_path / "course"]
        found = main(list(map(str, words)))
        said = "".join(capsys.readouterr())
        assert found == status, said
        return said

    return run


@pytest.fixture
def collect(lab, tmp_path):
    """Collect a zip of these entries, with this text as its roster."""

    def run(entries, roster=None, *options, status=0):
        if roster:
            options += ("--roster", samples.write(tmp_path / "roster.csv", roster))
        download = samples.write_zip(tmp_path / "in.zip", entries)
        return lab("collect", download, *options, status=status)

    return run
