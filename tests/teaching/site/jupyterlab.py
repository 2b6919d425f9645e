"""A JupyterLab of the test's own, on loopback, that reads and writes only one folder."""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager

_SETTINGS = {
    # Otherwise only the cells in view are in the page.
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}


@contextmanager
def jupyterlab(folder):
    """Serve `folder`, and yield a function from a notebook's name to its address."""
    home, token = folder / ".jupyter", secrets.token_hex()
    for plugin, values in _SETTINGS.items():
        path = home / "lab" / "user-settings" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(values), encoding="utf-8")
    own = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"]
    command += ["--ip=127.0.0.1", "--port=0", f"--IdentityProvider.token={token}"]
    command += ["--LabApp.extension_manager=readonly"]
    log = home / "log"
    with log.open("wb") as file:
        server = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | dict.fromkeys(own, str(home)),
            stdout=file,
            stderr=file,
        )
    try:
        deadline = time.monotonic() + 180
        while "is running at" not in (said := log.read_text(encoding="utf-8")):
            assert server.poll() is None and time.monotonic() < deadline, said
            time.sleep(0.2)
        port = json.loads(next(home.glob("jpserver-*.json")).read_text(encoding="utf-8"))["port"]
        yield lambda name: f"http://127.0.0.1:{port}/lab/tree/{name}?token={token}"
    finally:
        server.terminate()
        server.wait(60)
