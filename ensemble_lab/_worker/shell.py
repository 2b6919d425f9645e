"""In the worker: an IPython shell that keeps a cell's outputs as a notebook would."""

import base64
import io
import re
import subprocess
import sys
import tempfile
from typing import Any, Literal, NoReturn

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.pylabtools import print_figure
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from traitlets.config import Config

from ensemble_lab._worker.blocked_modules import Placeholder
from ensemble_lab._worker.student_code import describe

_KEPT_TYPES = ["text/plain", "image/png", "image/jpeg"]
_SESSION_MAGICS = ("matplotlib", "config", "load_ext", "reload_ext", "autoreload", "autosave")
_NO_REFERENCE = "The course's own implementation, which this may need, does not run in grading."
_INSTALLS = re.compile(r"\b(pip3?|conda|mamba|apt|apt-get|uv)\b.*\b(install|uninstall|add)\b")


class Outputs:
    """One cell's outputs, cut off at the limits. Printing goes on, but is no longer kept."""

    def __init__(self) -> None:
        self.text_limit = 0
        self.text_left = 0
        self.image_left = 10**6
        self.items: list[dict[str, Any]] = []
        self.cut = False

    def take(self) -> list[dict[str, Any]]:
        """Hand over what was kept, and start on the next cell."""
        items = self.items
        if self.cut:
            items.append({"kind": "stdout", "text": "\n[The rest of the output was not kept.]\n"})
        self.items = []
        self.text_left = self.text_limit
        self.cut = False
        return items

    def text(self, kind: str, text: str) -> None:
        if len(text) > self.text_left:
            self.cut = True
        if text := text[: self.text_left]:
            self.text_left -= len(text)
            if kind.startswith("std") and self.items and self.items[-1]["kind"] == kind:
                self.items[-1]["text"] += text
            else:
                self.items.append({"kind": kind, "text": text})

    def rich(self, kind: str, data: dict[str, Any]) -> None:
        mime = next((mime for mime in _KEPT_TYPES[1:] if mime in data), None)
        if mime is None:
            self.text(kind, str(data.get("text/plain", "")))
            return
        image = data[mime] if isinstance(data[mime], str) else base64.b64encode(data[mime]).decode()
        if len(image) > self.image_left:
            self.cut = True
        else:
            self.image_left -= len(image)
            self.items.append({"kind": mime, "text": image})


class Stream(io.TextIOBase):
    """Standard output or standard error."""

    encoding = "utf-8"

    def __init__(self, kind: str, outputs: Outputs) -> None:
        self.kind = kind
        self.outputs = outputs

    def writable(self) -> bool:
        return True

    def write(self, text: str) -> int:
        self.outputs.text(self.kind, text)
        return len(text)

    def fileno(self) -> int:
        return 1 if self.kind == "stdout" else 2

    def close(self) -> None:
        """Stay open for the next cell."""


class _Publisher(DisplayPublisher):
    def publish(self, data: Any, *args: Any, **kwargs: Any) -> None:
        OUTPUTS.rich("display", data)

    def clear_output(self, wait: bool = False) -> None:
        OUTPUTS.items.clear()


class _Hook(DisplayHook):
    def write_output_prompt(self) -> None:
        """A notebook has no prompt."""

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        OUTPUTS.rich("result", format_dict)


class Shell(InteractiveShell):
    """IPython with nobody at the keyboard."""

    #: Whether an error ends only its statement: always, or once a placeholder may be the cause.
    after_error: Literal["stop", "go on", "go on without reference"] = "stop"

    async def run_code(self, code_obj: Any, result: Any = None, *, async_: bool = False) -> bool:
        """Run one statement of a cell, and say whether the cell must stop."""
        earlier_error = result.error_in_exec if result else None
        failed = await super().run_code(code_obj, result, async_=async_)
        if not failed or result is None or not isinstance(result.error_in_exec, Exception):
            return failed
        if self.after_error == "go on without reference" and Placeholder.was_used:
            print(f"Skipped: {describe(result.error_in_exec)['name']}. {_NO_REFERENCE}")
            result.error_in_exec = None
            return False
        result.error_in_exec = earlier_error or result.error_in_exec
        return self.after_error != "go on"

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        """A magic that only the student's kernel or its extensions have does nothing here."""
        known = self.find_line_magic(magic_name) or magic_name in self.magics_manager.lazy_magics
        if not known:
            print(f"%{magic_name} does nothing during grading.")
            return None
        return super().run_line_magic(magic_name, line, _stack_depth + 1)

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        """Errors are reported from a cell's result, which is far quicker."""

    def showsyntaxerror(self, *args: Any, **kwargs: Any) -> None:
        """See `showtraceback`."""

    def showindentationerror(self) -> None:
        """See `showtraceback`."""

    def ask_exit(self) -> NoReturn:
        raise SystemExit("exit() was called")

    def enable_gui(self, gui: Any = None) -> None:
        """There is no screen."""

    def init_virtualenv(self) -> None:
        """The launcher has chosen the search path."""

    def system(self, cmd: str) -> None:
        """Run `!cmd`. IPython's own way needs a terminal, which a confined worker cannot open."""
        if _INSTALLS.search(cmd):
            _skip_install()
            return
        command = self.var_expand(cmd, depth=1)
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output:
            status = subprocess.call(command, shell=True, stdout=output, stderr=output)
            output.seek(0)
            print(output.read(), end="")
        self.user_ns["_exit_code"] = status


OUTPUTS = Outputs()


def start_shell() -> Shell:
    """A shell with inline plots, in which the magics that set up a session do no harm."""
    config = Config()
    config.HistoryManager.enabled = False
    config.InteractiveShell.update(display_page=True, colors="nocolor", cache_size=3)
    shell = Shell.instance(config=config, displayhook_class=_Hook, display_pub_class=_Publisher)
    shell.enable_matplotlib("inline")
    assert shell.display_formatter
    shell.display_formatter.active_types = _KEPT_TYPES
    shell.display_formatter.formatters["image/png"].for_type(Figure, _picture)
    magics = shell.magics_manager.magics["line"]
    magics |= dict.fromkeys(("pip", "conda", "mamba", "micromamba", "uv"), _skip_install)
    magics |= dict.fromkeys(_SESSION_MAGICS, lambda line: None)
    return shell


def _picture(figure: Figure) -> bytes | None:
    """A figure as a PNG. IPython draws it twice to find its margins, which few figures need."""
    if figure.axes and figure.get_constrained_layout() and type(figure.canvas) is FigureCanvasAgg:
        file = io.BytesIO()
        figure.canvas.print_png(file)
        if all(figure.bbox_inches.contains(*xy) for xy in figure.get_tightbbox().corners()):
            return file.getvalue()
    return print_figure(figure)


def capture_streams() -> None:
    """Send what is printed to the cell's outputs, whatever an earlier cell did to the streams."""
    sys.stdout, sys.stderr = Stream("stdout", OUTPUTS), Stream("stderr", OUTPUTS)


def _skip_install(line: str = "") -> None:
    print("Nothing is installed during grading.")
