"""What the last cell needs in a browser: the open notebook, and a button to download it."""

import sys
from typing import NamedTuple

from IPython import get_ipython

IN_BROWSER = sys.platform == "emscripten"
#: The page saves and downloads the notebook when this is pressed.
DOWNLOAD_BUTTON = '<button class="ensemble-lab-hand-in">Download {name} to hand in</button>'


class OpenNotebook(NamedTuple):
    """The notebook as it stands on the page."""

    name: str
    text: str


def open_notebook() -> OpenNotebook | None:
    """The notebook that the page sent with the running cell, if that is the hand-in check.

    The kernel cannot always read the browser's storage, and is not told which file is open.
    """
    if not IN_BROWSER or not get_ipython():
        return None
    sent = get_ipython().kernel.get_parent()["metadata"].get("ensemble_lab_notebook")
    return OpenNotebook(sent["name"], sent["text"]) if sent else None
