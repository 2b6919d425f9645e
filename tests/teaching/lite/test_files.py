"""No action destroys a notebook. Only the last test starts Python."""

import json
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.teaching.lite.student import notebook_text

# All that the released site had put in IndexedDB after an upload, two edits, Ctrl+S, a new folder
# and two uploads to the list of files. Never record it again.
RELEASED = json.loads(Path(__file__).with_name("stored_by_84e4978.json").read_text("utf-8"))
FILL_DATABASE = """([name, { version, stores }]) => new Promise((resolve) => {
  const request = indexedDB.open(name, version);
  request.onupgradeneeded = () => {
    for (const [store, entries] of Object.entries(stores)) {
      const made = request.result.createObjectStore(store);
      for (const [key, value] of Object.entries(entries)) made.put(value, key);
    }
  };
  request.onsuccess = () => resolve(request.result.close());
})"""
# The tab hears nothing from the others, like one that a phone has put to sleep.
ASLEEP = "window.BroadcastChannel = class extends EventTarget { postMessage() {} close() {} }"
PYTHON_WRITES = """\
import json, os
from pathlib import Path
os.mkdir("data")
Path("data/100%.bin").write_bytes(bytes(range(256)))
Path("helper.py").write_text("WORD = 'é'")
from helper import WORD
print(WORD, Path("data/100%.bin").read_bytes() == bytes(range(256)))
print(json.loads(Path("closed.ipynb").read_text())["cells"][0]["source"], *Path("data").iterdir())
Path("closed.ipynb").write_text("gone")
os.remove("closed.ipynb")
open("open.ipynb", "w").close()"""
FILL_VERSIONS = """async () => {
  const { contents } = jupyterapp.serviceManager;
  const notebook = (source) => ({ cells: [{ cell_type: "raw", metadata: {}, source }] });
  for (let number = 0; number < 15; number += 1) {
    const content = notebook(`${number}`.padEnd(4_900_000, number % 2 ? "a" : "b"));
    await contents.save("large.ipynb", { format: "json", content });
    await contents.save("data.csv", { format: "text", content: `${number}`.padEnd(990_000) });
  }
  const { readVersions } = await import(document.querySelector("script[src*='page.js']").src
    .replace("page.js", "files.js"));
  return readVersions();
}"""


def test_no_action_in_the_list_of_files_destroys_a_notebook(student, top, tmp_path):
    page = student.page
    student.open_files(top)
    student.upload_notebook("voting.ipynb", "first")
    student.upload_notebook("my work.ipynb", "second")

    student.item("my work.ipynb").click()
    page.keyboard.press("F2")
    page.locator(".jp-DirListing-editor").fill("voting.ipynb")
    page.keyboard.press("Enter")
    student.sees("#course-notice", "is kept as voting-earlier-1.ipynb")
    student.type("second", "second, edited")
    student.wait_until_saved()
    expected = {"voting-earlier-1.ipynb": "first", "voting.ipynb": "second, edited"}
    assert student.stored() == expected

    large = "x" * 2_500_000  # JupyterLab uploads this in three parts.
    dropped = {"my work.ipynb": "é", "my%20work.ipynb": "third", "100%.ipynb": large}
    for name, source in dropped.items():
        (tmp_path / name).write_text(notebook_text(source), encoding="utf-8")
        student.drop(tmp_path / name)
        student.item(name).wait_for()
    expected |= dropped
    for text, notice in ('{"cells": [', "cut off"), (notebook_text("fourth"), "is kept as"):
        (tmp_path / "my work.ipynb").write_text(text, encoding="utf-8")
        student.drop(tmp_path / "my work.ipynb")
        page.locator(".jp-Dialog .jp-mod-accept").click()
        student.sees("#course-notice", notice)
    expected |= {"my work.ipynb": "fourth", "my work-earlier-1.ipynb": "é"}
    assert student.stored() == expected

    student.contents("rename", "my work.ipynb", "Untitled.ipynb")
    assert student.contents("newUntitled", {"type": "notebook"})["path"] == "Untitled1.ipynb"
    student.contents("delete", "Untitled1.ipynb")
    student.contents("save", "week 1", {"type": "directory"})
    student.contents("rename", "Untitled.ipynb", "week 1/a.ipynb")
    expected["week 1/a.ipynb"] = expected.pop("my work.ipynb")
    for refused in [
        ("rename", "week 1", "week 1/inner"),
        ("rename", "week 1", "voting.ipynb"),
        ("rename", "voting.ipynb", "week 1"),
        ("rename", "week 1/a.ipynb", "voting.ipynb/a.ipynb"),
        ("save", "week 1", {"format": "text", "content": "x"}),
    ]:
        with pytest.raises(Exception, match="itself|in use|folder"):
            student.contents(*refused)
    assert student.stored() == expected

    student.item("week 1").click()
    page.keyboard.press("Delete")
    page.locator(".jp-Dialog .jp-mod-accept").click()
    student.item("week 1").wait_for(state="detached")
    student.restore("week 1/a.ipynb (deleted)", "Deleted")
    student.cell("fourth").wait_for()
    assert student.stored() == expected


def test_a_fresh_copy_is_of_what_was_uploaded_and_an_edit_can_be_undone(student, top):
    page = student.page
    student.open_files(top)
    assert page.locator("#course-file").get_attribute("accept") is None  # For an iPad.
    student.upload_notebook("voting.ipynb.txt", "from_my_instructor")
    student.type("from_my_instructor", "an_hour_of_work")
    student.wait_until_saved()
    student.type("an_hour_of_work", "slip")
    student.restore("voting.ipynb", "an_hour_of_work")
    student.cell("an_hour_of_work").wait_for()

    # The delete comes before the save is due.
    student.type("an_hour_of_work", "last_keys")
    page.evaluate("jupyterapp.commands.execute('docmanager:delete-file', {path: 'voting.ipynb'})")
    page.reload()
    student.sees("#course-notice", "has the voting.ipynb that was deleted")
    student.cell("def majority_vote").wait_for()
    student.restore("voting.ipynb", "Deleted")
    student.cell("last_keys").wait_for()

    student.contents("rename", "voting.ipynb", "mine.ipynb")
    student.press("Get a fresh copy")
    student.sees("#course-notice", "a fresh copy of the file that you uploaded")
    expected = {"mine.ipynb": "from_my_instructor", "mine-earlier-1.ipynb": "last_keys"}
    assert student.stored() == expected


def test_two_tabs_that_do_not_hear_each_other_overwrite_nothing(student, top):
    student.context.add_init_script(ASLEEP)
    first = student.page
    student.open_files(top)
    student.upload_notebook("a.ipynb", "start")
    second = student.page = student.context.new_page()
    second.goto(first.url)
    student.type("start", "newer")
    student.wait_until_saved()

    student.page = first
    first.evaluate("""() => {
      const { context } = jupyterapp.shell.currentWidget;
      context.model.cells.get(0).outputs.add({ output_type: "stream", name: "stdout", text: "1" });
    }""")
    student.cell("newer").wait_for()
    student.type("newer", "in_first")
    student.wait_until_saved()
    student.page = second
    student.type("newer", "in_second")
    student.sees("#course-notice", "Both are kept")
    student.type("in_second", "in_second, and more")
    student.wait_until_saved()
    assert student.stored() == {"a.ipynb": "in_first", "a-other-1.ipynb": "in_second, and more"}


def test_versions_fit_their_space_and_push_out_no_other_notebooks(student, top):
    student.open_files(top)
    student.upload_notebook("small.ipynb", "precious")
    student.contents("delete", "small.ipynb")
    versions = student.page.evaluate(FILL_VERSIONS)
    for ending, limit in (".ipynb", 50e6), (".csv", 10e6):
        assert 0.9 < sum(v["size"] for v in versions if v["path"].endswith(ending)) / limit <= 1
    student.restore("small.ipynb (deleted)", "Deleted")
    student.cell("precious").wait_for()


def test_work_that_the_released_site_stored_opens(student, top):
    page = student.page
    page.goto(f"{top}/book/assignments.html")
    page.evaluate(FILL_DATABASE, [f"JupyterLite Storage - {urlsplit(top).path}/lite/", RELEASED])
    page.goto(f"{top}/lite/lab/index.html?notebook=voting.ipynb")
    student.cell('my_answer = "é"').wait_for()
    student.sees("#course-storage", "Not downloaded yet")
    for name, text in ("helpers.py", "def helper"), ("my work.ipynb", 'from_the_list = "ü"'):
        student.item(name).dblclick()
        expect(page.locator(".cm-content:visible")).to_contain_text(text)
    assert "week 1/Untitled.ipynb" in student.stored()

    student.restore("voting.ipynb", "Saved by you")
    student.cell("first_try").wait_for()
    student.press("Get a fresh copy")
    student.sees("#course-notice", "does not know where voting.ipynb came from")
    student.press("It came from the book")
    student.cell("def majority_vote").wait_for()
    student.restore("voting-earlier-1.ipynb", "Before a restore")
    student.cell('my_answer = "é"').wait_for()


def test_python_uses_the_files_and_cannot_destroy_a_notebook(student, hosted):
    student.open_files(hosted)
    student.upload_notebook("open.ipynb", "start")
    closed = {"format": "text", "content": notebook_text("precious")}
    student.contents("save", "closed.ipynb", closed)
    student.wait_for_python()
    student.type("start", PYTHON_WRITES)
    assert student.run("import json").split() == ["é", "True", "precious", "data/100%.bin"]
    student.sees("#course-notice", "saved again from this page")
    assert student.stored() == {"open.ipynb": PYTHON_WRITES}
    student.restore("closed.ipynb (deleted)", "Overwritten")
    assert student.stored()["closed.ipynb"] == "precious"

    student.item("open.ipynb").dblclick()
    student.press("Get a fresh copy")
    student.sees("#course-notice", "kept as open-earlier-1.ipynb")
    student.type("start", "print('Path' in dir())")
    assert student.run("in dir()").strip() == "False"
