"""A browser profile on disk, in Chromium or Firefox, whose tabs can be used in the same way."""

import os
import signal
from contextlib import ExitStack, suppress

from playwright.sync_api import Error, sync_playwright

from tests.teaching.lite.student import PATIENCE
from tests.teaching.site.browser import DESKTOP, FOR_LITE
from tests.teaching.site.firefox import CONTROL, END, firefox


class _Profile(ExitStack):
    """`start` opens the browser. `kill` ends it with no warning, as a crash does."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def kill(self):
        os.kill(self.process_id, signal.SIGKILL)
        with suppress(Error):
            self.close()


class ChromiumTab:
    def __init__(self, page):
        self.page = page
        self.open, self.evaluate, self.show = page.goto, page.evaluate, page.bring_to_front
        self.type, self.close = page.keyboard.type, page.close

    def control(self, key):
        self.page.keyboard.press(f"ControlOrMeta+{key}")


class Chromium(_Profile):
    def start(self):
        launcher = self.enter_context(sync_playwright()).chromium
        self.context = launcher.launch_persistent_context(self.folder, **FOR_LITE, **DESKTOP)
        self.callback(self.context.close)
        self.context.set_default_timeout(PATIENCE)
        session = self.context.browser.new_browser_cdp_session()
        processes = session.send("SystemInfo.getProcessInfo")["processInfo"]
        self.process_id = next(one["id"] for one in processes if one["type"] == "browser")

    def new_tab(self):
        return ChromiumTab(self.context.new_page())


class FirefoxTab:
    def __init__(self, window):
        self.window = window
        self.open, self.evaluate = window.open, window.evaluate

    def show(self):
        self.window.send("browsingContext.activate", context=self.window.context)

    def close(self):
        self.window.send("browsingContext.close", context=self.window.context)

    def type(self, text):
        self.window.press(*text)

    def control(self, key):
        self.window.press(CONTROL + (END if key == "End" else key))


class Firefox(_Profile):
    def start(self):
        self.window = self.enter_context(firefox(self.folder, self.folder))
        self.process_id = self.window.process.pid

    def new_tab(self):
        return FirefoxTab(self.window.new_tab())


BROWSERS = {"chromium": Chromium, "firefox": Firefox}
