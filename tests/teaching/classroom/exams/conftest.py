"""Each test has an empty course, and `ensemble-lab exam` to run in it."""

import pytest

from ensemble_lab.cli import main
from tests.teaching.classroom.exams.samples import make_course


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path / "course")


@pytest.fixture
def exam(course, capsys):
    """Run the command, and return all that it said."""

    def run(*arguments, status=0):
        found = main(["exam", "--course", str(course), *map(str, arguments)])
        said = "".join(capsys.readouterr())
        assert found == status, said
        return said

    return run
