import json
import shutil

import pytest

from ensemble_lab._teaching.classroom.create import create_course
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab.cli import main
from tests.teaching.grading import samples
from tests.teaching.launchers import shared_launchers  # noqa: F401
from tests.teaching.shortcuts import shared_shortcuts  # noqa: F401


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    (folder / "voting.ipynb").write_text(json.dumps(samples.short_source()), "utf-8")
    return create_course(folder / "course", sources={"voting": folder / "voting.ipynb"}).root


@pytest.fixture
def course(original, tmp_path):
    return Course.open(shutil.copytree(original, tmp_path / "course"))


@pytest.fixture
def grade(course, capsys):
    """Run `ensemble-lab grade` on the test's course, and return all that it said."""

    def run(*arguments, name="voting", status=0):
        found = main(["grade", name, "--course", str(course.root), "--jobs", "1", *arguments])
        said = "".join(capsys.readouterr())
        assert found == status, said
        return said

    return run
