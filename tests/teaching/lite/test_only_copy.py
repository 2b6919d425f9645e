"""The student knows when the only copy is at risk. No Python is started here."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.teaching.lite.student import Student
from tests.teaching.site.browser import PHONE

LEAVING_IS_QUESTIONED = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"
# A test cannot work the system's window for choosing a file. The handle is a real one.
CHOOSE_FILE = """
window.showSaveFilePicker = async ({ suggestedName }) => {
  const folder = await navigator.storage.getDirectory();
  return (window.chosen = await folder.getFileHandle(suggestedName, { create: true }));
}"""
ON_DISK = "chosen.getFile().then((file) => file.text())"


@pytest.mark.parametrize("lasting", [False, True])
def test_the_bar_tells_what_has_changed_since_the_last_download(student, top, tmp_path, lasting):
    page = student.page
    page.add_init_script(f"navigator.storage.persist = async () => {str(lasting).lower()}")
    student.open_files(top)
    student.upload_notebook("a.ipynb", "start")
    student.sees("#course-storage", "No changes since you uploaded it")
    student.type("start", "mine")
    student.wait_until_saved()
    student.sees("#course-storage", "Changed since you uploaded it")
    assert ("may delete it" in page.inner_text("#course-storage")) != lasting
    assert page.evaluate(LEAVING_IS_QUESTIONED) != lasting

    student.download(student.button("Download"), tmp_path)
    student.sees("#course-storage", "No changes since your download")
    student.wait_until_saved()
    assert not page.evaluate(LEAVING_IS_QUESTIONED)
    student.type("mine", "more")
    student.wait_until_saved()
    page.reload()
    student.sees("#course-storage", "Changed since your download")
    student.item("a.ipynb").click(button="right")
    student.download(page.get_by_role("menuitem", name="Download", exact=True), tmp_path)
    student.sees("#course-storage", "No changes since your download")


def test_a_file_on_disk_follows_the_notebook_until_something_else_changes_it(student, top):
    page = student.page
    page.add_init_script(CHOOSE_FILE)
    student.open_files(top)
    student.upload_notebook("a.ipynb", "start")
    student.press("Save to a file")
    student.sees("#course-storage", "Also saved to a.ipynb")
    student.type("start", "mine")
    student.wait_until_saved()
    student.sees("#course-storage", "Also saved to a.ipynb")
    assert '"mine"' in page.evaluate(ON_DISK) and not page.evaluate(LEAVING_IS_QUESTIONED)

    page.evaluate("chosen.createWritable().then((s) => s.write('theirs').then(() => s.close()))")
    student.type("mine", "more")
    student.sees("#course-notice", "something else has changed that file")
    student.sees("#course-storage", "Changed since it was saved to a file")
    assert page.evaluate(ON_DISK) == "theirs"


def test_a_full_or_cleared_storage_takes_nothing_from_the_page(student, top, tmp_path):
    page = student.page
    browser = student.context.new_cdp_session(page)
    origin = {"origin": top.rpartition("/")[0]}
    browser.send("Storage.overrideQuotaForOrigin", origin | {"quotaSize": 1_000_000})
    student.open_files(top)
    student.upload_notebook("a.ipynb", "start")
    page.evaluate("""() => {
      const noise = Array.from({ length: 200_000 }, () => Math.random().toString(36)).join();
      const { sharedModel } = jupyterapp.shell.currentWidget.context.model;
      sharedModel.setMetadata("noise", noise);
    }""")
    student.type("start", "mine")
    student.sees("#course-storage", "NOT SAVED")
    student.sees("#course-notice", "storage is full")
    assert student.stored() == {"a.ipynb": "start"}
    assert '"mine"' in student.download(student.button("Download"), tmp_path).read_text("utf-8")

    browser.send("Storage.overrideQuotaForOrigin", origin)
    browser.send("Storage.clearDataForOrigin", origin | {"storageTypes": "indexeddb"})
    student.type("mine", "more")
    student.wait_until_saved()
    assert student.stored() == {"a.ipynb": "more"}


def test_on_a_phone_the_bar_stays_small_and_everything_is_in_reach(browser, top):
    student = Student(browser, PHONE)
    with student.context:
        page = student.page
        page.goto(f"{top}/lite/lab/index.html?notebook=voting.ipynb")
        student.sees("#course-storage", "No changes yet")
        row = page.locator(".course-row").first
        height = row.bounding_box()["height"]
        student.type("def majority_vote", "mine")
        student.sees("#course-storage", "Not downloaded yet")
        assert row.bounding_box()["height"] == height < 90
        student.press("More")
        student.press("Earlier versions")
        page.locator("#course-versions summary").first.click()
        box = page.get_by_role("button", name="Restore this version").first.bounding_box()
        assert box["x"] + box["width"] < PHONE["viewport"]["width"]
        assert Axe().run(page, "#course-history").response["violations"] == []
