"""A student at Chromium, on a site that is served under a path by a plain file server."""

import json
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

from playwright.sync_api import expect

from tests.teaching.site.browser import CHROMIUM, CLOSED_FLAGS, DESKTOP, chromium, is_outside

#: Milliseconds. It is long because a busy machine can take minutes over what takes seconds.
PATIENCE = 600_000
_REMEMBER = """
window.saidAboutPython = new Set();
addEventListener("DOMContentLoaded", () => {
  const line = document.querySelector("#course-python p");
  const remember = () => saidAboutPython.add(line.textContent);
  if (line) new MutationObserver(remember).observe(line, { childList: true });
});
"""


def notebook_text(*sources):
    """A notebook's file, with a code cell for each source."""
    empty = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [empty | {"source": source} for source in sources]
    kernel = {"name": "python", "display_name": "Python"}
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {"kernelspec": kernel}}
    return json.dumps(notebook | {"cells": cells}, ensure_ascii=False)


class _QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128  # JupyterLite asks for many files at once.


@contextmanager
def served(site):
    """Yield the address of the folder `site`."""
    with _Server(("127.0.0.1", 0), partial(_QuietFiles, directory=site.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{quote(site.name)}"
        server.shutdown()


def closed_chromium():
    """The whole browser with its usual settings, which is the one to measure."""
    return chromium({"executable_path": CHROMIUM, "args": CLOSED_FLAGS})


class Student:
    """One browser profile, with the requests that it has made."""

    def __init__(self, browser, device=DESKTOP):
        self.context = browser.new_context(**device)
        self.context.set_default_timeout(PATIENCE)
        self.requests = []
        self.context.on("request", lambda request: self.requests.append(request.url))
        self.context.add_init_script(_REMEMBER)
        self.page = self.context.new_page()

    @property
    def outside(self):
        return list(filter(is_outside, self.requests))

    @property
    def notebook(self):
        return self.page.locator(".jp-NotebookPanel:visible")

    def sees(self, selector, words):
        expect(self.page.locator(selector)).to_contain_text(words, timeout=PATIENCE)

    def wait_for_python(self):
        self.sees("#course-python", "Python is ready")

    def said_about_python(self):
        """All that the line about Python has said since the page was loaded."""
        return " ".join(self.page.evaluate("[...saidAboutPython]"))

    def button(self, name):
        return self.page.locator("#course-bar").get_by_role("button", name=name)

    def press(self, name):
        self.button(name).click()

    def cell(self, words):
        """The first code cell that has these words in its code."""
        editor = self.page.locator(".jp-InputArea-editor", has_text=words)
        return self.notebook.locator(".jp-CodeCell", has=editor).first

    def type(self, words, source):
        """Replace the code of the cell that has `words`."""
        self.cell(words).locator(".cm-content").click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(source)

    def run(self, words):
        """Run the cell that has `words`, and return its output."""
        cell = self.cell(words)
        prompt = cell.locator(".jp-InputPrompt")
        before = prompt.text_content()
        cell.locator(".cm-content").click()
        self.page.keyboard.press("ControlOrMeta+Enter")
        handle = prompt.element_handle()
        done = (
            "([prompt, before]) => /\\d/.test(prompt.textContent) && prompt.textContent != before"
        )
        self.page.wait_for_function(done, arg=[handle, before])
        return cell.locator(".jp-OutputArea").text_content()

    def wait_until_saved(self):
        self.sees("#course-saved", "Saved")
        self.page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")

    def upload(self, path):
        with self.page.expect_file_chooser() as chooser:
            self.press("Upload a notebook")
        chooser.value.set_files(path)

    def download(self, button, folder):
        """Press `button`, and return the path of the file that it gives."""
        with self.page.expect_download() as started:
            button.click()
        path = folder / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def open_files(self, top):
        self.page.goto(f"{top}/lite/lab/index.html")

    def upload_notebook(self, name, source):
        self.upload({"name": name, "mimeType": "", "buffer": notebook_text(source).encode()})
        self.cell(source).wait_for()
        self.wait_until_saved()

    def item(self, name):
        """The row of a file in the list of files."""
        return self.page.locator(".jp-DirListing-content").get_by_text(name, exact=True)

    def drop(self, path):
        """Drag a file from the desktop to the list of files."""
        box = self.page.locator(".jp-DirListing-content").bounding_box()
        data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
        event = {"x": box["x"] + 50, "y": box["y"] + box["height"] - 20, "data": data}
        browser = self.context.new_cdp_session(self.page)
        for kind in "dragEnter", "dragOver", "drop":
            browser.send("Input.dispatchDragEvent", event | {"type": kind})

    def restore(self, file, words):
        """Restore the newest version of `file` whose row has `words`."""
        self.press("Earlier versions")
        history = self.page.locator("#course-history")
        history.get_by_label("File").select_option(label=file)
        history.locator("summary", has_text=words).first.click()
        history.get_by_role("button", name="Restore this version").click()
        self.sees("#course-notice", "is restored")

    def contents(self, method, *values):
        """Call the service through which JupyterLab and Python reach the files."""
        call = "([method, values]) => jupyterapp.serviceManager.contents[method](...values)"
        return self.page.evaluate(call, [method, list(values)])

    def stored(self, folder=""):
        """The source of each stored notebook, by path."""
        found = {}
        for file in self.contents("get", folder, {"content": True})["content"]:
            if file["type"] == "directory":
                found |= self.stored(file["path"])
            elif file["type"] == "notebook":
                cells = self.contents("get", file["path"], {"content": True})["content"]["cells"]
                found[file["path"]] = "".join(cell["source"] for cell in cells)
        return found
