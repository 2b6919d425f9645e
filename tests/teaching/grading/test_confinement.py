"""What confined code cannot do, what it still can, and the refusal where it is not confined."""

import json
import os
import shutil
import site
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from nbgrader.apps import NbGraderAPI
from nbgrader.coursedir import CourseDirectory

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.runner import launch, macos
from ensemble_lab._teaching.classroom.folder import UNCONFINED, Course
from ensemble_lab._teaching.classroom.grade import confinement
from ensemble_lab._teaching.classroom.master import load_config
from ensemble_lab._teaching.classroom.records import read_record
from ensemble_lab._worker.place import Place
from tests.teaching.grading import in_a_worker, samples
from tests.teaching.grading.samples import NO_LANDLOCK, changed_landlock, edit, hand_in, solved

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
NO_ONE = 54321
OLDER = "import landlock.plumbing; landlock.plumbing.landlock_abi_version = lambda: {}"


@pytest.fixture(scope="module", params=["this account and kernel", "no privilege, first Landlock"])
def found(request):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        oldest = "first" in request.param
        libraries = changed_landlock(folder, OLDER.format(1) if oldest else "")
        (libraries / "library.py").write_text("1", "ascii")
        shutil.copytree(launch.PACKAGE, libraries / "ensemble_lab")
        (folder / "matplotlib").mkdir()
        for path in *launch.font_lists(), in_a_worker.__file__:
            shutil.copy(path, folder / "matplotlib" if Path(path).suffix == ".json" else folder)
        python, account = sys.executable, {}
        if oldest and os.geteuid() == 0:
            python = samples.python_for_anyone()
            account = {"user": NO_ONE, "group": NO_ONE, "extra_groups": []}
            subprocess.run(["chown", "-R", str(NO_ONE), folder], check=True)
        environment = {
            "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.defpath]),
            "PYTHONPATH": os.pathsep.join([str(libraries), *site.getsitepackages()]),
            "MPLCONFIGDIR": str(folder / "matplotlib"),
        }
        command = [python, folder / "in_a_worker.py", folder, libraries / "library.py"]
        result = subprocess.run(
            command, env=environment, cwd=folder, capture_output=True, **account
        )
    assert result.returncode == 0, result.stderr.decode()
    return json.loads(result.stdout)


def test_nothing_outside_its_folder_can_be_reached(found):
    refusals = {"PermissionError", "OSError", "CalledProcessError"}
    errors = found["refused"]
    assert errors.keys() == in_a_worker.REFUSED.keys()
    assert {name: e for name, e in errors.items() if not e or e["name"] not in refusals} == {}
    assert found["untouched"]


def test_ordinary_code_runs(found):
    assert found["ordinary"] == dict.fromkeys(["no effect", *in_a_worker.ORDINARY])


def test_one_submission_leaves_nothing_for_the_next(found):
    assert (found["litter"], found["pi"], found["left"]) == ([None, None], None, [])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (NO_LANDLOCK, "The kernel has no Landlock"),
        ("Ruleset.apply = lambda _: None", "could read a file outside its folder and write to a"),
    ],
    ids=["no Landlock", "a Landlock that does nothing"],
)
def test_the_self_test_decides(course, grade, tmp_path, monkeypatch, change, cause):
    folders = [changed_landlock(tmp_path, change), *launch.library_folders()]
    monkeypatch.setattr(launch, "library_folders", lambda: folders)
    hand_in(course, "a", solved(course))
    said = grade(status=2)
    assert cause in said and "Traceback" not in said and samples.grades(course) == {}


@pytest.mark.filterwarnings("ignore:Object of type .* not in session")  # from within nbgrader
def test_a_refusal_names_the_ways_forward_and_costs_no_mark(course, grade, monkeypatch):
    hand_in(course, "a", solved(course))
    config = load_config(course.root)
    formgrader = NbGraderAPI(CourseDirectory(config=config), config=config)
    assert formgrader.autograde("voting", "a")["success"]
    before = samples.snapshot(course.root / "autograded"), read_record(course, "voting", "a")
    monkeypatch.setattr(confinement, "what_gets_through", lambda _: ["do anything"])
    monkeypatch.setattr(confinement, "sys", type("Windows", (), {"platform": "win32"}))
    button = formgrader.autograde("voting", "a")
    assert not button["success"]
    for said in button["log"], grade("--force", status=2):
        assert "WSL2" in said and "--gradescope" in said and f"{UNCONFINED} = true" in said
    assert before == (
        samples.snapshot(course.root / "autograded"),
        read_record(course, "voting", "a"),
    )

    edit(course.root / "course.toml", f"# {UNCONFINED} = false", f"{UNCONFINED} = true")
    assert "NOT confined" in grade("--force") and not read_record(course, "voting", "a").confined
    assert samples.grades(course)["a"]["test_double"] == 4
    monkeypatch.undo()
    edit(course.root / "course.toml", f"{UNCONFINED} = true", "")
    assert "1 new or changed" in grade() and read_record(course, "voting", "a").confined


@pytest.mark.parametrize(
    ("line", "unconfined"),
    [("", False), ('confinement = "auto"', False), ('confinement = "required"', False)]
    + [('confinement = "off"', True), (f"{UNCONFINED} = true", True)],
)
def test_only_a_choice_of_the_instructors_turns_confinement_off(tmp_path, line, unconfined):
    (tmp_path / "course.toml").write_text(f"format = 1\n{line}", "utf-8")
    assert Course.open(tmp_path).students_code_may_use_this_account == unconfined


@pytest.mark.parametrize(
    ("line", "words"),
    [(f'{UNCONFINED} = "false"', "true or false"), (f"[limits]\n{UNCONFINED} = true", "above")],
)
def test_a_slip_in_the_setting_is_named(tmp_path, line, words):
    (tmp_path / "course.toml").write_text(f"format = 1\n{line}", "utf-8")
    with pytest.raises(UserError, match=words):
        Course.open(tmp_path)


def test_unconfined_submissions_still_leave_nothing_for_the_next(tmp_path):
    course = Course(tmp_path, students_code_may_use_this_account=True)
    [launcher] = confinement.start_launchers(course, True, 1)
    with closing(launcher):
        for _ in range(2):
            assert in_a_worker.errors(launcher, {}, {"": in_a_worker.LITTER}) == {"": None}
            assert len(launch.family(launcher.process.pid)) == 1
    assert not os.path.exists(launcher.place.root)


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ('until [ "$1" = -p ]; do shift; done; shift 2; exec "$@"', "reach a server"),
        ("exit 1", "start"),
    ],
)
def test_on_macos_a_sandbox_that_does_not_confine_is_refused(tmp_path, monkeypatch, program, cause):
    (tmp_path / "sandbox").write_text(f"#!/bin/sh\n{program}", "ascii")
    (tmp_path / "sandbox").chmod(0o755)
    monkeypatch.setattr(macos, "_SANDBOX", str(tmp_path / "sandbox"))
    as_macos = type("macOS", (), vars(sys) | {"platform": "darwin"})
    monkeypatch.setattr(confinement, "sys", as_macos)
    with pytest.raises(confinement.NotConfined, match=cause):
        confinement.start_launchers(Course(tmp_path), True, 1)


def test_on_macos_the_rule_for_a_folder_follows_that_of_the_folder_around_it():
    hidden = '/libraries/") (allow default) ("'
    command = macos.sandbox_command(Place("/root", [f"{hidden}/viz", "/libraries"], [hidden]))
    paths = [word.partition("=")[2] for word in command if word.startswith("PATH")]
    rules = [line.split()[0] for line in command[-1].splitlines() if '"PATH' in line]
    assert (paths, rules) == (
        ["/libraries", hidden, f"{hidden}/viz"],
        ["(allow", "(deny", "(allow"],
    )
    assert "allow default" not in command[-1]
