"""Chromium on a built site, with every request that would leave this computer refused."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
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
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser
        browser.close()


class Tab:
    """A page, with the outside requests, missing files and script errors that it has met."""

    def __init__(self, browser, device, colours="light"):
        self.context = browser.new_context(**device, color_scheme=colours, reduced_motion="reduce")
        self.outside, self.errors = [], []
        self.context.route(self._is_outside, self._refuse)
        self.page = self.context.new_page()
        self.page.set_default_timeout(120_000)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("response", lambda reply: reply.status < 400 or self.errors.append(reply.url))

    @staticmethod
    def _is_outside(url):
        return urlsplit(url).hostname not in (None, "127.0.0.1")

    def _refuse(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def open(self, url):
        self.page.goto(url)
        self.page.evaluate("async () => { await window.MathJax?.startup?.promise }")
        self.page.evaluate("async () => { await document.fonts.ready }")
        return self.page

    def overflowing(self):
        return self.page.evaluate(_OVERFLOWING)
