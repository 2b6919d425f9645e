"""The installed Firefox, driven by WebDriver BiDi, with every outside request refused."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import closing, contextmanager

import websocket

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
CONTROL, END = "\ue009", "\ue010"
_PATIENCE = 120
#: With no graphics card, drawing is most of Firefox's work. A test's scripts are too short-lived to
#: repay optimising, and nobody opens the pages that Firefox would get ready.
_THRIFTY = {
    "layout.frame_rate": 20,
    "ui.caretBlinkTime": 0,
    "ui.prefersReducedMotion": 1,
    "javascript.options.ion": False,
    "browser.cache.disk.enable": False,
    "browser.newtabpage.enabled": False,
    "browser.newtab.preload": False,
    "dom.ipc.processPrelaunch.enabled": False,
}


def wait_until(condition):
    deadline = time.monotonic() + _PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return value


class Window:
    def __init__(self, connection, process, first=True):
        self.connection, self.process = connection, process
        if first:
            self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.create", type="tab")["context"]
        size = {"width": 1366, "height": 900}
        self.send("browsingContext.setViewport", context=self.context, viewport=size)

    def new_tab(self):
        return Window(self.connection, self.process, first=False)

    def send(self, method, **params):
        self.connection.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(self.connection.recv())
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def evaluate(self, script):
        """The script's value, if that is a number, a string or a boolean."""
        options = {"target": {"context": self.context}, "awaitPromise": True}
        done = self.send("script.evaluate", expression=script, userActivation=True, **options)
        assert done["type"] == "success", done
        return done["result"].get("value")

    def press(self, *chords):
        """Press each chord, whose letters are held down together."""
        actions = [
            {"type": move, "value": key}
            for chord in chords
            for move in ("keyDown", "keyUp")
            for key in chord
        ]
        keyboard = {"type": "key", "id": "keyboard", "actions": actions}
        self.send("input.performActions", context=self.context, actions=[keyboard])

    def wait_for(self, script):
        return wait_until(lambda: self.evaluate(script))


@contextmanager
def firefox(profile, downloads):
    # Firefox sends all but local requests to this proxy, which is ours and never answers.
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        settings = _THRIFTY | {"network.proxy.type": 1, "network.proxy.failover_direct": False}
        for scheme in "http", "ssl":
            settings[f"network.proxy.{scheme}"] = "127.0.0.1"
            settings[f"network.proxy.{scheme}_port"] = proxy.getsockname()[1]
        settings |= {"network.dns.disabled": True, "network.proxy.allow_bypass": False}
        settings |= {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
        lines = [f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in settings.items()]
        (profile / "user.js").write_text("".join(lines), encoding="utf-8")
        command = [FIREFOX, "--headless", "--profile", profile, "--remote-debugging-port=0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
            try:
                address = next(line for line in process.stderr if "ws://" in line).split()[-1]
                options = {"timeout": _PATIENCE, "suppress_origin": True, "http_no_proxy": ["*"]}
                with closing(websocket.create_connection(f"{address}/session", **options)) as link:
                    yield Window(link, process)
            finally:
                process.terminate()
