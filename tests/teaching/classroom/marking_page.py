"""The marking page in a browser: starting it, pressing its keys and slowing its server."""

import asyncio
import threading
from contextlib import contextmanager, suppress
from queue import Queue

from playwright.sync_api import expect

from ensemble_lab._teaching.classroom.marking.assignment import Assignment
from ensemble_lab._teaching.classroom.marking.server import listen, serve

LAPTOP = {"viewport": {"width": 1280, "height": 800}}


@contextmanager
def serving(course, name="voting"):
    """The page's address. The server is a thread, which starts sooner than the command."""
    assignment, started = Assignment(course, name), Queue()

    def announce(address):
        started.put((address, asyncio.current_task()))
        return lambda: None

    def run():
        with suppress(asyncio.CancelledError):
            asyncio.run(serve(assignment, listen(0), announce))

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    address, task = started.get(timeout=60)
    try:
        yield address
    finally:
        task.get_loop().call_soon_threadsafe(task.cancel)
        thread.join()


def settle(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def press(page, *keys):
    """As a patient marker does."""
    settle(page)
    for key in keys:
        page.keyboard.press(key)
        settle(page)


def enter(page, key, text):
    press(page, key)
    page.keyboard.type(text)
    press(page, "Enter")


def rush(page, *keys):
    """As a marker does who never waits. Text is given as a list of one string."""
    for key in keys:
        if isinstance(key, list):
            page.keyboard.type(*key)
        else:
            page.keyboard.press(key)


def shows(page, mark, out_of=10):
    expect(page.locator("#mark")).to_have_text(f"{mark} of {out_of}")
    expect(page.locator("#saving")).to_have_text("Saved")


@contextmanager
def stalled(page):
    """No request of the page's reaches the server until the block ends."""
    page.evaluate("""() => {
      const send = window.fetch;
      const resumed = new Promise((resolve) => { window.resume = resolve });
      window.fetch = (...request) => resumed.then(() => send(...request));
    }""")
    yield
    page.evaluate("resume()")
