import json
import shutil

import pytest

from ensemble_lab._teaching.classroom.create import create_course
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab.cli import main
from tests.teaching.launchers import shared_launchers  # noqa: F401
from tests.teaching.sets import samples
from tests.teaching.shortcuts import shared_shortcuts  # noqa: F401


@pytest.fixture(scope="session")
def with_a_set(tmp_path_factory):
    folder = tmp_path_factory.mktemp("set")
    (folder / "set.ipynb").write_text(json.dumps(samples.source()), "utf-8")
    return create_course(folder / "course", sources={samples.NAME: folder / "set.ipynb"}).root


@pytest.fixture
def course(with_a_set, tmp_path):
    return Course.open(shutil.copytree(with_a_set, tmp_path / "course"))


@pytest.fixture
def lab(course, capsys):
    """Run a command on the set, and return all that it said."""

    def run(command, *arguments, status=0):
        found = main([command, samples.NAME, *map(str, arguments), "--course", str(course.root)])
        said = "".join(capsys.readouterr())
        assert found == status, said
        return said

    return run
