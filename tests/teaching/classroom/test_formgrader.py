"""A mark typed into the real formgrader reaches the export, and survives a regrade."""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from ensemble_lab._teaching.classroom.plugins.formgrader import inert_markdown
from tests.teaching.classroom.samples import WRITTEN, exported, pages
from tests.teaching.site.browser import CHROMIUM, DESKTOP, Tab, chromium

COMMENT = "Good, but say why the voters’ errors go together."


@contextmanager
def jupyter(folder, scratch):
    """A server in the course folder, on loopback; gives its address and token."""
    token, runtime = secrets.token_hex(16), scratch / "runtime"
    places = {"JUPYTER_RUNTIME_DIR": str(runtime), "JUPYTER_CONFIG_DIR": str(scratch / "config")}
    options = ["--ip=127.0.0.1", "--port=0", "--no-browser", "--allow-root"]
    with (scratch / "server.log").open("wb") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyter_server", *options],
            cwd=folder,
            env=os.environ | places | {"JUPYTER_TOKEN": token},
            stdout=log,
            stderr=log,
        )
    try:
        about = runtime / f"jpserver-{server.pid}.json"
        deadline = time.monotonic() + 300
        while not (about.exists() and about.read_text("utf-8").endswith("}")):
            alive = server.poll() is None and time.monotonic() < deadline
            assert alive, (scratch / "server.log").read_text("utf-8")
            time.sleep(0.2)
        yield json.loads(about.read_text("utf-8"))["url"], token
    finally:
        server.terminate()
        server.wait(60)


def type_in(page, selector, text):
    """Formgrader saves a box when the marker leaves it."""
    with page.expect_response(lambda reply: reply.request.method == "PUT") as saved:
        page.fill(selector, text)
        page.locator(selector).blur()
    assert saved.value.ok


@pytest.mark.skipif(CHROMIUM is None, reason="chromium is not installed")
def test_a_hand_mark_reaches_the_export_and_survives_a_regrade(graded, lab, tmp_path):
    lab("export")
    automatic = float(exported(graded)["102"]["score"])
    with jupyter(graded.root, tmp_path) as (url, token), chromium() as browser:
        tab = Tab(browser, DESKTOP)
        page = tab.page
        page.set_extra_http_headers({"Authorization": f"token {token}"})
        page.goto(f"{url}formgrader/manage_students/102/voting")
        page.goto(f"{url}{page.get_attribute('td.name a', 'href').lstrip('/')}")
        page.wait_for_function("window.formgrader?.grades?.loaded && formgrader.comments?.loaded")
        assert page.locator("img[src^='data:image/png']").count() > 0
        type_in(page, f"#{WRITTEN[0]}", "7.5")
        type_in(page, f"#{WRITTEN[1]}", "4")
        type_in(page, f"#{WRITTEN[0]}-comment", COMMENT)
        assert page.title() != "acted"  # by the script in this student's answers
        assert "document.title" in page.inner_text("body")
        assert "<b>Student</b>" in page.text_content("body")
        assert page.locator("[onerror]").count() == 0
    for regrade in False, True:
        if regrade:
            assert "3 new or changed" in lab("grade", "--force", "--jobs", "1")
        lab("export")
        row = exported(graded)["102"]
        assert (row[WRITTEN[0]], row["status"]) == ("7.5", "marked")
        assert float(row["score"]) == pytest.approx(automatic + 11.5)
        assert COMMENT in row["comments"]
        assert sum(COMMENT in page for page in pages(graded).values()) == 1


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("**So** $a<b$", "<p><strong>So</strong> $a&lt;b$</p>"),
        ("[a](https://example.org)", '<a href="https://example.org" target="_blank"'),
        (
            "[b](page.html) [c](data:text/html,x)",
            '<a target="_blank" rel="noopener noreferrer">b</a> [c]',
        ),
        ("![far](https://example.org/a.png)", "[A picture that is not in the notebook: https:"),
        ("if x <y and z> w", "if x &lt;y and z&gt; w"),
        ("<details><summary>Hint</summary>Sort.</details>", "<summary>Hint</summary>"),
        ('<b id="test_majority_vote" onclick="f()">x</b>', "&lt;b id="),
        ("<script>f()</script>\n\n<iframe src='page.html'></iframe>", "f()"),
        ("![plot](attachment:a.png)", '<img src="data:image/png;base64,AAAA" alt="plot">'),
        ("![lost](attachment:b.png)", "not in the notebook: attachment:b.png"),
        ('<img src="data:image/svg+xml;base64,AAAA" alt="A tree">', "<p>A tree</p>"),
    ],
)
def test_a_written_answer_keeps_its_formatting_and_nothing_that_acts(written, shown):
    cell = {"attachments": {"a.png": {"image/png": "AAAA"}}}
    html = inert_markdown({"cell": cell}, written)
    assert shown in html
    assert "<script" not in html and "<iframe" not in html
