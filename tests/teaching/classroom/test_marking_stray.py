"""The marking page shows stray work, and opens what was handed in without letting it act."""

import base64
import io
import re
import zipfile
from html import unescape

import pytest
from axe_playwright_python.sync_playwright import Axe
from nbformat.v4 import new_code_cell, new_output, new_raw_cell
from playwright.sync_api import expect

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.marking import files
from tests.teaching.classroom.marking import PIXEL, SECOND, Marker, hand_in
from tests.teaching.classroom.marking_page import LAPTOP, enter, press, serving, shows
from tests.teaching.site.browser import CHROMIUM, Tab, chromium

PHOTO = base64.b64decode(PIXEL)
SCRIPT = "<script>window.acted = top.acted = true</script>"
WORD = b"""<w:document xmlns:w="w" xmlns:m="m"><w:body>
<w:p><w:r><w:t>The errors &lt;b&gt;</w:t></w:r><w:del><w:delText>never</w:delText></w:del></w:p>
<w:p><w:t>are shared by </w:t><m:oMath><m:t>1</m:t><m:t>2</m:t></m:oMath></w:p>
</w:body></w:document>"""


def zipped(entries):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, entry in entries.items():
            archive.writestr(name, entry)
    return content.getvalue()


def listed(html):
    return re.findall(r'href="(file/\w+)"', html)


def opened(marker, address, names=False):
    return marker.ask("file", file=address, names=names)["html"]


def test_stray_cells_stand_beside_every_question_and_only_once(graded):
    drawn = new_output("display_data", {"image/png": PIXEL})
    cells = [
        new_raw_cell("The members share their rows, so <b>."),
        new_code_cell("# The vote cannot mend the errors that they all make.", outputs=[drawn]),
    ]
    hand_in(graded, {"s1": None}, cells=cells)
    for marker in Marker(graded), Marker(graded, question=SECOND):
        work = marker.open("s1")["work"]
        shown = work["html"] + work["stray"]
        assert shown.count("share their rows, so &lt;b&gt;") == shown.count("cannot mend") == 1
        assert "YOUR ANSWER" not in shown and not marker.answer["blank"]
        [notebook] = listed(work["stray"])
        assert PIXEL in opened(marker, notebook)


@pytest.mark.parametrize(
    "link",
    [
        "![](scans/my%20page.png)",
        "![](<./My Page.PNG>)",
        r'<img src="C:\Users\me\my page.png" width="200">',
    ],
)
def test_a_linked_photo_that_was_handed_in_is_shown(graded, link):
    answer = f"{link} ![](../../../private-seed.txt) ![](absent.png)"
    hand_in(graded, {"s1": answer}, files={"scans/my page.png": PHOTO})
    marker = Marker(graded)
    html = marker.open("s1")["work"]["html"]
    [address] = re.findall(r'<img src="([^"]+)"', html)
    assert marker.assignment.tickets.file(address).read() == PHOTO
    assert html.count("A picture that is not in the notebook") == 2


def test_documents_and_zips_are_opened_without_their_names(graded):
    word = zipped({"word/document.xml": WORD, "word/media/a.png": PHOTO})
    inner = {"../maria.txt": "Три <i>".encode("utf-16"), "__MACOSX/._a": "", "maria.docx": word}
    hand_in(graded, {"s1": None}, files={"maria.zip": zipped(inner), "notes.maria": b"\1\2\3\0"})
    marker = Marker(graded)
    assert "maria.zip" in marker.open("s1")["work"]["stray"]
    stray = marker.ask("open", answer=marker.answer["id"], move="stay")["answer"]["work"]["stray"]
    bundle, unknown = listed(stray)
    text, document = listed(contents := opened(marker, bundle))
    assert "maria" not in stray + contents and "maria.docx" in opened(marker, bundle, names=True)
    assert "Три &lt;i&gt;" in opened(marker, text)
    html = opened(marker, document)
    assert "The errors <b>\nare shared by [formula" in unescape(html) and "<b>" not in html
    assert html.count("<img") == 1
    with pytest.raises(UserError, match="Download it"):
        opened(marker, unknown)


def test_a_file_that_cannot_be_shown_says_why(graded, monkeypatch):
    monkeypatch.setattr(files, "MOST_MB", 0.01)
    handed = {"a.zip": zipped({"big.txt": "0" * 10**6}), "b.docx": b"no zip", "c.pdf": b"%PDF"}
    hand_in(graded, {"s1": None}, files=handed | {"d.txt": b"Mine."})
    marker = Marker(graded)
    bundle, damaged, changed, linked = listed(marker.open("s1")["work"]["stray"])
    folder = graded.submitted("voting", "s1")
    (folder / "c.pdf").write_bytes(b"%PDF, and more")
    (folder / "d.txt").unlink()
    (folder / "d.txt").symlink_to(graded.root / "private-seed.txt")
    causes = {listed(opened(marker, bundle))[0]: "over 0.01 MB", damaged: "damaged"}
    causes |= {changed: "has changed", linked: "has changed", "file/../gradebook.db": "Reload"}
    for address, cause in causes.items():
        with pytest.raises(UserError, match=cause):
            opened(marker, address)


@pytest.mark.skipif(CHROMIUM is None, reason="chromium is not installed")
def test_no_file_acts_in_the_page_or_in_a_tab_of_its_own(graded):
    handed = {
        "a.html": f"<p>My answer.</p>{SCRIPT}<img src='/api/open'>".encode(),
        "b.svg": f'<svg xmlns="http://www.w3.org/2000/svg" width="9">{SCRIPT}</svg>'.encode(),
        "c.heic": b"Only some browsers can show this kind.",
    }
    hand_in(graded, {"s1": None}, files=handed)
    with serving(graded) as address, chromium() as browser:
        tab = Tab(browser, LAPTOP)
        page = tab.open(address)
        press(page, "w")
        enter(page, "l", "s1")
        words = page.frame_locator("#stray iframe").locator("p")
        words.click()
        expect(page.locator("#reading")).to_be_focused()
        press(page, "1", "w")
        shows(page, 2)
        page.locator("#stray .file").last.scroll_into_view_if_needed()
        expect(page.locator("#stray .note")).to_contain_text("A picture could not be shown")
        assert page.evaluate("window.acted") is None
        with page.expect_download() as download:
            page.locator("#stray a").last.click()
        assert download.value.suggested_filename == "file-3.heic"
        alone = tab.context.new_page()
        for link in page.locator("#stray a").all()[:2]:
            alone.goto(link.evaluate("link => link.href"))
            assert alone.evaluate("[window.acted, origin]") == [None, "null"]
        options = {"iframes": False}
        assert Axe().run(page, options=options).response["violations"] == []
    assert tab.errors == tab.outside == []
