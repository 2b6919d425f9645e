"""What a worker can see, what it leaves behind, and how its replies are treated."""

import base64
import io
import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from nbformat import from_dict
from PIL import Image

import ensemble_lab
from ensemble_lab._grader.assignments.suite import Suite
from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.runner import launch
from ensemble_lab._grader.runner.session import run_notebook
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.grade import confinement
from ensemble_lab._worker.limits import Limits
from tests.teaching.grading.samples import code

DEEP = "def down(n): return n and down(n - 1)\ndown(500)"
SLOW = "from time import process_time as now\nend = now() + 0.2\nwhile now() < end: pass"


def run(launcher, *sources, **limits):
    """What each cell printed or raised, and the outcome."""
    cells = [code(source) if isinstance(source, str) else source for source in sources]
    notebook = from_dict({"cells": cells})
    outcome = run_notebook(notebook, {}, launcher, Limits(**limits))
    said = ["".join(o.get("text", o.get("evalue", "")) for o in c.outputs) for c in notebook.cells]
    return said, outcome


def marked(source, id="test", points=10):
    return code(source, id, grade=True, points=points)


@pytest.fixture(scope="module")
def launcher(original):
    [launcher] = confinement.start_launchers(Course.open(original), True, 1)
    with closing(launcher):
        yield launcher


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("for n in range(9): open(f'/tmp/{n}', 'wb').write(bytes(10**6))", "more than 4 MB"),
        (
            "import tempfile, time\nfiles = [tempfile.TemporaryFile() for _ in range(9)]\n"
            "for file in files: file.write(bytes(10**6))\ntime.sleep(60)",
            "more than 4 MB",
        ),
        ("for n in range(10_001): open(str(n), 'w').close()", "more than 10000 files"),
    ],
    ids=["named", "nameless", "many"],
)
def test_filling_the_disk_costs_only_its_cell(launcher, source, words):
    said, _ = run(launcher, "x = 1", source, "print(x)", file_mb=1)
    assert words in said[1] and said[2] == "1\n"


def test_the_files_that_a_notebook_is_given_do_not_count_as_written(launcher):
    notebook = from_dict({"cells": [code("1")]})
    given = {"table.csv": bytes(100_000)}
    assert run_notebook(notebook, {}, launcher, Limits(file_mb=0.01), given).errors == {}


def test_a_helper_hides_an_installed_package_but_not_the_standard_library(launcher):
    files = dict.fromkeys(["joblib.py", "sklearn/__init__.py", "wave.py"], b"mine = 1")
    source = "import joblib, sklearn, wave\nprint(joblib.mine, sklearn.mine, hasattr(wave, 'mine'))"
    notebook = from_dict({"cells": [code(source)]})
    run_notebook(notebook, {}, launcher, files=files)
    assert notebook.cells[0].outputs[0].text == "1 1 False\n"


def test_unseeded_code_regrades_the_same(launcher):
    draws = """
import random, numpy as np
rngs = np.random.default_rng(), np.random.default_rng(), np.random, random, random.Random()
print(*(rng.random() for rng in rngs), hash("text"))
"""
    [first], [second] = run(launcher, draws)[0], run(launcher, draws)[0]
    assert first == second and len(set(first.split())) == 6


def test_waiting_is_not_charged_as_work_but_has_its_own_limit(launcher):
    nap = "import time; time.sleep({}); print('awake')"
    assert run(launcher, nap.format(1.5), cpu_seconds=0.3)[0] == ["awake\n"]
    said, outcome = run(launcher, nap.format(600), wall_seconds=0.5)
    assert "still waiting" in said[0] and outcome.flags[0].id == "clock"
    with pytest.raises(UserError, match="still running"):
        run(launcher, nap.format(1.1), "1", notebook_seconds=1)


def test_what_a_cell_defined_before_its_endless_loop_is_kept(launcher):
    said, _ = run(launcher, "x = 5\nwhile True: pass", "print(x)", cpu_seconds=0.3)
    assert said == ["it was stopped after 0.3 s of processor time, at `while True: pass`", "5\n"]


def test_an_ordinary_test_cell_scores_what_it_says(launcher):
    lasts = {"": 10, "4": 4, "99": 10, "-1": 0, "float('nan')": 0, "1 == 2": 0, "1 == 1": 10}
    cells = [marked(f"import sys; print('!', file=sys.stderr)\n{v}", f"t{v}") for v in lasts]
    verdicts = run(launcher, *cells)[1].verdicts
    assert {value: verdicts[f"t{value}"].score(10) for value in lasts} == lasts


def test_rubbish_on_the_line_costs_only_its_cell(launcher):
    garble = """
import os
for descriptor in range(3, 20):
    try:
        os.write(descriptor, b'{"step": [], "outputs": 1}\\n\\n')
    except OSError:
        pass
"""
    said, _ = run(launcher, "x = 1", garble, "import os; os.fork();", "print(x)")
    assert "Python itself ended" in said[1] and said[3] == "1\n"


def test_markup_and_scripts_are_not_kept(launcher):
    notebook = from_dict({"cells": [code("from IPython.display import HTML; HTML('<script>')")]})
    run_notebook(notebook, {}, launcher)
    assert list(notebook.cells[0].outputs[0].data) == ["text/plain"]


def test_a_helper_called_check_is_not_tampering(launcher):
    assert run(launcher, "def check(x): assert x", "check(1)")[1].flags == []


def test_a_dead_template_is_the_machines_fault_and_not_the_students(course):
    [launcher] = confinement.start_launchers(course, True, 1)
    with closing(launcher):
        for process in launch.family(launcher.process.pid):
            process.kill()
        with pytest.raises(OSError):
            run(launcher, "1")


@pytest.mark.parametrize("kind", [launch.Forked, launch.Fresh])
def test_an_unconfined_worker_keeps_its_limits(monkeypatch, kind):
    monkeypatch.setenv("A_SECRET", "1")
    with closing(kind()) as launcher:
        cells = "while True: pass", "import os; print(*os.environ)"
        said, _ = run(launcher, "import ensemble_lab._grader.assignments", *cells, cpu_seconds=0.3)
    assert not launcher.confined
    assert "cannot be imported during grading" in said[0]
    assert "was stopped" in said[1] and "PATH" in said[2] and "A_SECRET" not in said[2]


LOOK_AROUND = """
import json, sys
from pathlib import Path
from nbformat import from_dict
from ensemble_lab._grader.runner.session import run_notebook
from ensemble_lab._teaching.classroom.grade.confinement import start_launchers
from ensemble_lab._teaching.classroom.folder import Course

course, paths = Course(Path(sys.argv[1])), sys.argv[2:]
[launcher] = start_launchers(course, True, 1)
source = f'''
import io, json
from ensemble_lab import datasets
def opens(path, mode):
    try:
        return io.FileIO(path, mode)
    except PermissionError:
        return False
seen, writable = ([path for path in {paths} if opens(path, mode)] for mode in "ra")
print(json.dumps([seen, writable, datasets.__file__]))
'''
notebook = from_dict({"cells": [{"cell_type": "code", "source": source, "metadata": {}}]})
run_notebook(notebook, {}, launcher)
launcher.close()
print(notebook.cells[0].outputs[0].text)
"""


@pytest.mark.parametrize("layout", ["checkout", "wheel"])
def test_the_reference_is_out_of_sight_however_it_is_installed(tmp_path, layout):
    """Each layout is a copy, placed in a folder of libraries, which a worker has to see."""
    libraries = tmp_path / "site-packages"
    home = libraries if layout == "wheel" else libraries / "checkout"
    package, content = home / "ensemble_lab", shutil.ignore_patterns("content")
    shutil.copytree(Path(ensemble_lab.__file__).parent, package, ignore=content)
    exercises = package / "content/exercises" if layout == "wheel" else home / "exercises"
    made = [exercises / "voting.md", home / "course/private-seed.txt", libraries / "library.py"]
    for path in made:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    inside = [
        "voting.py",
        "_grader/assignments/voting/votes.py",
        "__init__.py",
    ]
    paths = made + [package / name for name in inside]
    assert all(path.exists() for path in paths)
    folders = str(home), str(libraries), os.environ["PYTHONPATH"]
    result = subprocess.run(
        [sys.executable, "-c", LOOK_AROUND, home / "course", *paths],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(folders)},
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 0, result.stderr
    seen, writable, datasets = json.loads(result.stdout)
    assert (seen, writable) == ([str(libraries / "library.py")], [])
    assert Path(datasets).is_relative_to(package)


@pytest.mark.parametrize(
    ("body", "work", "errors"),
    [
        ("return 0", DEEP, []),
        ("return entropy(y)", DEEP, ["RecursionError"]),
        ("while True: pass", SLOW, ["stopped after 0.1 s", "less time than usual"]),
    ],
    ids=["ends", "recurses", "loops"],
)
def test_only_an_experiment_with_an_endless_function_is_cut_short(launcher, body, work, errors):
    uses_it = f"entropy\n{work}"
    cells = [code(f"def entropy(y):\n    {body}"), code(uses_it, "above", locked=True), marked("")]
    cells += [code(uses_it), code(work, "other", locked=True), code(uses_it, "last", locked=True)]
    suites = {"test": (Suite("forest"), "entropy")}
    outcome = run_notebook(from_dict({"cells": cells}), suites, launcher, Limits(cpu_seconds=0.4))
    assert list(outcome.errors) == ([5] if errors else [])
    assert all(words in outcome.errors[5] for words in errors)


def test_a_plot_keeps_what_is_drawn_outside_its_figure(launcher):
    plot = "import matplotlib.pyplot as p\nf, _ = p.subplots(figsize=(2, 1), layout='constrained')"
    notebook = from_dict({"cells": [code(plot), code(f"{plot}\nf.text(2, 0, 'a note');")]})
    run_notebook(notebook, {}, launcher)
    pictures = (base64.b64decode(cell.outputs[0].data["image/png"]) for cell in notebook.cells)
    plain, with_note = (Image.open(io.BytesIO(picture)).width for picture in pictures)
    assert plain == 200 and with_note > 400
