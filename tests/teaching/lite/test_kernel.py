"""Python in the browser: cells that run away, downloads and the self-test.

Starting Python is slow, so the tests of cells share one notebook.
"""

import json
import zipfile

import pytest

from ensemble_lab._teaching.site.lite.app import write_lite
from tests.teaching.lite.pyodide import precompiled, published_packages
from tests.teaching.lite.self_test import self_test
from tests.teaching.lite.student import Student, notebook_text, served
from tests.teaching.site.firefox import FIREFOX, firefox

SETUP = """\
import time
import matplotlib.pyplot as plt
import numpy as np
from IPython.display import HTML, clear_output
x = 5"""
STATUS = "jupyterapp.shell.currentWidget.sessionContext.session.kernel.status"
CELL = "jupyterapp.shell.currentWidget.context.model.cells.get(1).toJSON()"
OPEN = """jupyterapp.serviceManager.contents
  .save("mine.ipynb", { type: "notebook", format: "json", content: %s })
  .then(({ path }) => void jupyterapp.commands.execute("docmanager:open", { path }))"""
HELPER = "open('helper.py', 'w').write('import pandas')\nimport helper\nprint(helper.pandas.NAME)"


class Notebook:
    """An open notebook whose second cell is typed over and run."""

    def __init__(self, student, pyodide):
        self.student, self.page, self.pyodide = student, student.page, pyodide

    def start(self, code):
        self.student.type("# mine", f"{code}\n# mine")
        self.page.keyboard.press("ControlOrMeta+Enter")

    def run(self, code):
        self.student.type("# mine", f"{code}\n# mine")
        return self.student.run("# mine")

    def press_stop(self):
        self.student.notebook.locator('[data-command="notebook:interrupt-kernel"]').click()

    def shows(self, words):
        self.student.cell("# mine").locator(".jp-OutputArea", has_text=words).wait_for()

    def stop(self):
        self.press_stop()
        self.shows("KeyboardInterrupt")
        self.page.wait_for_function(f"{STATUS} === 'idle'")

    def outputs(self):
        return self.page.evaluate(CELL)["outputs"]


@pytest.fixture(scope="module")
def site(published, tmp_path_factory):
    """Only the notebooks' folder, with a Pyodide to which a test may add packages."""
    site = tmp_path_factory.mktemp("kernel") / "our course"
    site.mkdir()
    (site / "_static").symlink_to(published / "_static")
    write_lite(site, precompiled())
    with served(site) as top:
        yield site, top


def test_the_self_test_fails_only_for_what_this_pyodide_lacks(student, site):
    passed, (python, check, *others) = self_test(student.page, site[1])
    assert python.startswith("Passed: Python loads (Python 3.") and check.startswith("Passed")
    for line, package in zip(others, ["matplotlib", "pandas", "scikit-learn"], strict=True):
        assert line.startswith("Failed") and f"{package} could not be downloaded" in line
    assert not passed and not student.outside


def test_the_self_test_names_a_cdn_that_cannot_be_reached(student, published):
    with served(published) as top:
        passed, (python, *others) = self_test(student.page, top)
    assert not passed and "could not be loaded from cdn.jsdelivr.net" in python
    assert [line.split(":")[0] for line in others] == ["Not tried"] * 4


@pytest.fixture(scope="module")
def notebook(browser, site):
    folder, top = site
    (folder / "mine.ipynb").write_text(notebook_text(SETUP, "# mine"), encoding="utf-8")
    student = Student(browser)
    student.page.goto(f"{top}/lite/lab/index.html")
    student.upload(folder / "mine.ipynb")
    student.wait_for_python()
    assert student.run("x = 5") == ""
    assert not [url for url in student.requests if "/matplotlib-" in url]
    yield Notebook(student, folder / "lite/course/pyodide")
    assert not student.outside
    student.context.close()


@pytest.mark.parametrize(
    ("endless", "said"),
    [
        ("print(1)", "prints too much"),
        ("print('x' * 10**6, end='')", "prints too much"),
        ("display(HTML('<b>bold</b>'))", "displays too much"),
        ("clear_output(wait=True); display('frame')", "frame"),
        ("print('asleep'); time.sleep(1000)", "asleep"),
    ],
)
def test_an_endless_cell_stays_small_and_stop_keeps_the_variables(notebook, endless, said):
    notebook.start(f"while True: {endless}")
    notebook.shows(said)
    notebook.student.wait_until_saved()
    notebook.stop()
    assert len(json.dumps(notebook.outputs())) < 250_000
    assert notebook.run("x + 1").endswith("6")


def test_long_output_keeps_its_first_and_its_last_lines(notebook):
    notebook.run("for n in range(3000): print(n)")
    first, note, last = ("".join(output["text"]) for output in notebook.outputs())
    assert first.split() == [str(n) for n in range(len(first.split()))] and "1900" in first
    assert "too much" in note and last.split() == [str(n) for n in range(2970, 3000)]


def test_a_line_that_is_written_over_is_not_cut(notebook):
    assert notebook.run("for n in range(999): print(f'\\r{n:300}', end='')").strip() == "998"


def test_a_huge_result_error_or_array_is_refused(notebook):
    assert len(notebook.run("'x' * 10**7")) < 250_000
    assert len(notebook.run("raise ValueError('x' * 10**6)")) < 250_000
    assert "MemoryError" in notebook.run("np.ones(200_000_000)")
    assert notebook.run("x + 1").endswith("6")


def test_a_package_is_downloaded_for_whatever_imports_it(notebook):
    assert "matplotlib could not be downloaded" in notebook.run("%matplotlib inline")
    assert "pandas could not be downloaded" in notebook.run(HELPER)
    notebook.student.sees("#course-python", "pandas could not be downloaded")
    for name in "pandas", "python-dateutil", "pytz":  # Synthetic, and each has one line.
        entry = published_packages()[name]
        with zipfile.ZipFile(notebook.pyodide / entry["file_name"], "w") as wheel:
            wheel.writestr(f"{entry['imports'][0]}.py", f"NAME = 'synthetic {name}'")
    assert notebook.run(HELPER) == "synthetic pandas\n"
    notebook.student.wait_for_python()


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("print('counting'); sum(iter(int, 1))", "did not stop when asked"),
        ("rows = []\nwhile True: rows.append(bytes(10**6))", "used up Python's memory"),
    ],
)
def test_a_restart_is_explained_and_the_cells_above_can_be_run_again(notebook, code, cause):
    notebook.start(f"x = 0\n{code}")
    if "asked" in cause:
        notebook.shows("counting")
        notebook.press_stop()
    notebook.student.sees("#course-notice", f"{cause}, so Python was restarted")
    assert code in "".join(notebook.page.evaluate(CELL)["source"])
    notebook.student.press("Run the cells above it again")
    assert notebook.run("x + 1").endswith("6")


@pytest.mark.skipif(FIREFOX is None, reason="firefox is not on PATH")
def test_in_firefox_python_reads_files_and_stop_keeps_the_variables(site, tmp_path):
    with firefox(tmp_path, tmp_path) as window:
        window.open(f"{site[1]}/lite/lab/index.html")
        window.wait_for("document.querySelector('#course-upload:enabled') !== null")
        cells = "x = open('mine.ipynb').read()\nwhile True: print(1)", "print('kept', len(x) > 0)"
        window.evaluate(OPEN % notebook_text(*cells))
        for words in "step 3|is ready", "is ready":
            window.wait_for(f"/{words}/.test(document.body.textContent)")
        window.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
        window.wait_for("document.body.textContent.includes('prints too much')")
        window.evaluate("jupyterapp.commands.execute('notebook:interrupt-kernel')")
        window.wait_for("document.body.textContent.includes('KeyboardInterrupt')")
        window.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex = 1")
        window.evaluate("void jupyterapp.commands.execute('notebook:run-cell')")
        window.wait_for("document.body.textContent.includes('kept True')")
