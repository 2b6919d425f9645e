"""Chromium on a built site, with every request that would leave this computer refused."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
#: The same engine without the browser's own windows, which cost more to draw than most pages do.
SHELL = shutil.which("chromium-headless-shell") or CHROMIUM
#: A name for this computer that browsers do not count as secure, like a plain intranet host.
INSECURE_HOST = "course.test"
# No other name resolves, so not even a worker's or a service worker's request can leave.
_CLOSED = f"MAP {INSECURE_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
CLOSED_FLAGS = ["--no-proxy-server", f"--host-resolver-rules={_CLOSED}"]
# A test's page lives for seconds, so it need not collect its garbage often.
_HEAP = "--min-semi-space-size=32 --initial-old-space-size=512"
# JupyterLite and Python run most of their code only once, which does not repay optimising it.
_RUN_ONCE = "--no-opt --no-maglev --wasm-tiering-budget=200000000"
_FLAGS = [*CLOSED_FLAGS, "--disable-gpu"]
FOR_PAGES = {"executable_path": SHELL, "args": [*_FLAGS, f"--js-flags={_HEAP}"]}
FOR_LITE = {"executable_path": SHELL, "args": [*_FLAGS, f"--js-flags={_HEAP} {_RUN_ONCE}"]}
DESKTOP = {"viewport": {"width": 1366, "height": 900}}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True}

# Whatever makes the page scroll sideways or is cut off, unless it sits in a box that scrolls.
_OVERFLOWING = """() => {
  const width = document.documentElement.clientWidth;
  const scrolls = (e) => e.tagName !== "ARTICLE"
    && (/auto|scroll/.test(getComputedStyle(e).overflowX) || scrolls(e.parentElement));
  const wide = [...document.querySelectorAll("article.bd-article *")]
    .filter((e) => !e.closest("mjx-assistive-mml, mjx-stretchy-h, .headerlink"))
    .filter((e) => e.checkVisibility() && e.getBoundingClientRect().right > width + 1)
    .filter((e) => !scrolls(e.parentElement))
    .map((e) => `${e.tagName}: ${(e.closest("p, li") || e).textContent.slice(0, 60)}`);
  return [...new Set(wide)].slice(0, 5)
    .concat(document.documentElement.scrollWidth > width ? ["page"] : []);
}"""


@contextmanager
def chromium(options=FOR_PAGES):
    """A Chromium that can reach only this computer."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(**options)
        yield browser
        browser.close()


def is_outside(url):
    return urlsplit(url).hostname not in (None, "127.0.0.1", INSECURE_HOST)


class Tab:
    """A page, with the outside requests, missing files and script errors that it has met."""

    def __init__(self, browser, device, colours="light"):
        self.context = browser.new_context(**device, color_scheme=colours, reduced_motion="reduce")
        self.outside, self.errors = [], []
        self.context.on("request", self._note)
        self.page = self.context.new_page()
        self.page.set_default_timeout(120_000)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("response", lambda reply: reply.status < 400 or self.errors.append(reply.url))

    def _note(self, request):
        if is_outside(request.url):
            self.outside.append(request.url)

    def open(self, url):
        self.page.goto(url)
        self.page.evaluate("async () => { await window.MathJax?.startup?.promise }")
        self.page.evaluate("async () => { await document.fonts.ready }")
        return self.page

    def overflowing(self):
        return self.page.evaluate(_OVERFLOWING)
