"""What a student's code printed and drew, in forms that are safe to show."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_MAX_TEXT = 4000


class Output(NamedTuple):
    """Text or, where `mime` is set, a picture in base64."""

    content: str
    mime: str = ""


def _text(text: str) -> Output:
    text = re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", text).rstrip()
    return Output(text if len(text) <= _MAX_TEXT else f"{text[:_MAX_TEXT]}\n[cut short]")


def cell_outputs(cell: dict[str, Any]) -> Iterator[Output]:
    """Only pictures and plain text are taken: HTML, scripts and SVG could act."""
    for output in cell.get("outputs", []):
        data = output.get("data", {})
        if mime := next((kind for kind in ("image/png", "image/jpeg") if kind in data), None):
            yield Output(re.sub(r"[^A-Za-z0-9+/=]", "", "".join(data[mime])), mime)
        elif output["output_type"] == "error":
            yield _text(f"{output['ename']}: {output['evalue']}")
        elif (text := "".join(output.get("text") or data.get("text/plain", ""))).strip():
            yield _text(text)
