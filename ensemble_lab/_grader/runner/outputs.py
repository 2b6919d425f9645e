"""From a worker's untrusted reply to a cell's outputs. Only text and pictures get through."""

import re
from typing import Any, NamedTuple

from nbformat import NotebookNode, from_dict

from ensemble_lab._grader.runner.reading import IMAGE_TYPES, printable
from ensemble_lab._worker.limits import MB, Limits, out_of_time

_BASE64 = re.compile(r"[A-Za-z0-9+/=\n]*")
_MAX_OUTPUTS = 500


class Fault(Exception):
    """No reply came, and the worker is lost. `kind` is "timeout", "memory" or "crashed"."""

    def __init__(self, kind: str, words: str, by_clock: bool = False) -> None:
        super().__init__(words)
        self.kind = kind
        self.words = words
        self.by_clock = by_clock


class CellError(NamedTuple):
    """Why a cell did not run to its end. `kind` is a key of `verdict.GENERAL`."""

    kind: str
    name: str
    message: str
    lines: tuple[str, ...] = ()
    line: int | None = None

    def __str__(self) -> str:
        """The error, with the cell's line if it is known."""
        return f"{self._heading()}, on line {self.line}" if self.line else self._heading()

    def _heading(self) -> str:
        return f"{self.name}: {self.message.rstrip('.')}" if self.message else self.name

    def output(self) -> NotebookNode:
        return NotebookNode(
            output_type="error",
            ename=self.name,
            evalue=self.message,
            traceback=[*self.lines, self._heading()],
        )


def reported_error(reply: dict[str, Any]) -> CellError | None:
    """The exception that a cell raised, if any."""
    error = reply.get("error")
    if not isinstance(error, dict):
        return None
    name = short_text(error.get("name"))
    line = error.get("line")
    lines = tuple(map(short_text, _list(error.get("lines"))[:10]))
    kind = "memory" if name == "MemoryError" else "cell-error"
    message = short_text(error.get("message")).removeprefix(f"{name}: ")
    return CellError(kind, name, message, lines, line if type(line) is int else None)


def stopped_cell(seconds: float, where: Any) -> CellError:
    """The error of a cell that ran out of time, with the function and line that it was in."""
    words = out_of_time(seconds)
    if isinstance(where, dict):
        if inside := short_text(where.get("inside")):
            words += f", in `{inside}`"
        if line := short_text(where.get("line")):
            words += f", at `{line}`"
    return CellError("timeout", "Stopped", words)


def printed(text: str, stream: str = "stdout") -> NotebookNode:
    """An output as from `print`."""
    return NotebookNode(output_type="stream", name=stream, text=printable(text))


def shown(data: dict[str, str], result: bool = False) -> NotebookNode:
    """An output as from `display`, or the value of a cell's last line."""
    output = from_dict({"output_type": "display_data", "data": data, "metadata": {}})
    if result:
        output.update(output_type="execute_result", execution_count=None)
    return output


class Allowance:
    """How much more output a notebook may keep."""

    def __init__(self, limits: Limits) -> None:
        self.per_cell = int(limits.text_kb * 1024) + 100  # and the note that it was cut
        self.left = int(limits.output_mb * MB)

    def outputs(self, reply: dict[str, Any]) -> list[NotebookNode]:
        """The well-formed outputs in a reply, as far as they fit."""
        kept = []
        text_left = self.per_cell
        for item in _list(reply.get("outputs"))[:_MAX_OUTPUTS]:
            if not isinstance(item, dict) or not isinstance(text := item.get("text"), str):
                continue
            kind = item.get("kind")
            if kind in IMAGE_TYPES:
                if len(text) > self.left or not _BASE64.fullmatch(text):
                    continue
                kept.append(shown({kind: text, "text/plain": "<Figure>"}))
            elif text := printable(text[: min(text_left, self.left)]):
                text_left -= len(text)
                if kind in ("stdout", "stderr"):
                    kept.append(printed(text, kind))
                else:
                    kept.append(shown({"text/plain": text}, result=kind == "result"))
            self.left -= len(text)
        return kept


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def short_text(value: Any) -> str:
    """A string from a worker, cut to a length that can be shown. Anything else is empty."""
    return printable(value[:1000]) if isinstance(value, str) else ""
