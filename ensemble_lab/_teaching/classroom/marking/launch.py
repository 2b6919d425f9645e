"""Opening a browser without the token on its command line, which every user can list."""

import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def open_browser(address: str) -> Iterator[None]:
    """The browser is given a private file that leads to the address. It lasts for the block.

    The file is in the home folder, since Ubuntu's browsers can read neither /tmp nor a hidden one.
    """
    with TemporaryDirectory("", "ensemble-lab-", Path.home(), ignore_cleanup_errors=True) as folder:
        page = Path(folder, "marking.html")
        page.touch(0o600)
        page.write_text(f'<!DOCTYPE html><meta http-equiv="refresh" content="0; url={address}">')
        # Some browsers return only when they are closed.
        threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        yield
