"""One cold build for the tests of the site. ENSEMBLE_LAB_SITE names a built site to use instead."""

import fcntl
import os
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.teaching.site.browser import CHROMIUM, DESKTOP, Tab, chromium


class _QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    if built := os.environ.get("ENSEMBLE_LAB_SITE"):
        return Path(built).resolve()
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:  # each process has its own folder inside the run's
        shared = shared.parent
    folder, failure = shared / "book", shared / "book.failure"
    with open(shared / "book.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            folder.mkdir()
            command = [sys.executable, "-m", "ensemble_lab", "book", "--out", "site"]
            done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
            if done.returncode:
                failure.write_text(done.stdout + done.stderr, encoding="utf-8")
    assert not failure.exists(), failure.read_text(encoding="utf-8")
    assert [path.name for path in folder.iterdir()] == ["site"]
    return folder / "site"


@pytest.fixture(scope="module")
def address(site):
    """The site served under a path, as GitHub Pages serves it."""
    handler = partial(_QuietFiles, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{site.name}"
        server.shutdown()


@pytest.fixture(scope="module", params=["served", "from disk"])
def top(request, site, address):
    """Each of the two addresses at which a reader meets the site."""
    return address if request.param == "served" else site.as_uri()


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("chromium is not on PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def warm_tab(browser):
    return Tab(browser, DESKTOP)


@pytest.fixture
def tab(warm_tab):
    """A reader with nothing stored. A page opens in half the time in a tab that has seen others."""
    warm_tab.outside.clear()
    warm_tab.errors.clear()
    yield warm_tab
    if warm_tab.page.url != "about:blank":
        warm_tab.page.wait_for_load_state()
        warm_tab.page.evaluate("localStorage.clear(), sessionStorage.clear()")
    assert not warm_tab.outside and not warm_tab.errors
