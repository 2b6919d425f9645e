"""In the worker: running cells and probes, one request at a time.

Each message is two lines: a JSON header, then a probe's request or observation, or nothing.
"""

import base64
import builtins
import getpass
import json
import numbers
import os
import pkgutil
import random
import site
import sys
import tempfile
from contextlib import nullcontext, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from ensemble_lab._worker import probes
from ensemble_lab._worker.blocked_modules import BlockedModules
from ensemble_lab._worker.checker import Checker
from ensemble_lab._worker.limits import MB, Limits
from ensemble_lab._worker.questions import Questions
from ensemble_lab._worker.recursion import CELL_DEPTH, shallow_stack
from ensemble_lab._worker.reference import watching
from ensemble_lab._worker.shell import OUTPUTS, capture_streams, start_shell
from ensemble_lab._worker.student_code import describe, no_keyboard
from ensemble_lab._worker.time_limit import TimeLimit

_WARM_UP = """
import numpy.random, numpy.testing, matplotlib.pyplot as plt
import ensemble_lab.datasets, ensemble_lab.viz
figure, axes = plt.subplots(layout="constrained")
axes.semilogy([1, 100], "o-", label="a")
axes.legend()
"""
# Taken now, since the slip `np.random.seed = 0` in a notebook overwrites the function.
_GLOBAL_GENERATOR = vars(random)["_inst"]
_seed_numpy = np.random.seed  # noqa: NPY002


class Worker:
    """Runs one student's code. Nothing that it reports is trusted."""

    def __init__(self) -> None:
        site.setquit()
        site.sethelper()
        builtins.input = getpass.getpass = no_keyboard
        self.blocked = BlockedModules()
        for module in pkgutil.iter_modules(probes.__path__):
            import_module(f"{probes.__name__}.{module.name}")
        self.checker = Checker()
        self.shell = start_shell()
        self.limits = Limits()
        self.entropy = random.Random(0)

    def warm_up(self) -> None:
        """Import and draw once, so that the workers forked from this one need not."""
        capture_streams()
        self.shell.run_cell(_WARM_UP)
        self.shell.run_cell("1")
        self.shell.reset()
        self.shell.user_ns["__spec__"] = None  # Resetting removes it, and multiprocessing reads it.
        OUTPUTS.take()

    def serve(self, reading: int, writing: int) -> NoReturn:
        """Answer requests until the judge hangs up."""
        process = os.getpid()
        dumps, loads = json.dumps, json.loads  # The student's code may change the module.
        try:
            with open(reading, "rb") as requests, open(writing, "wb") as replies:
                while line := requests.readline():
                    request = loads(line)
                    payload = requests.readline()
                    reply = getattr(self, request["do"])(request, payload)
                    if os.getpid() != process:
                        break  # The student's code forked, and this is the copy.
                    observation = reply.pop("observation", b"")
                    reply["step"] = request["step"]
                    replies.write(dumps(reply).encode() + b"\n" + observation + b"\n")
                    replies.flush()
        finally:
            os._exit(0)

    def begin(self, request: dict[str, Any], payload: bytes) -> dict[str, Any]:
        """Move into an empty folder, lay out the student's files and take on the limits."""
        self.limits = Limits(**request["limits"])
        folder = tempfile.mkdtemp(dir=os.environ["HOME"])
        os.chdir(folder)
        # As in Jupyter, a module here hides an installed one, but not one of the standard library.
        installed = sys.path.index(os.environ["PYTHONPATH"].partition(os.pathsep)[0])
        sys.path[installed:installed] = ["", folder]
        tempfile.tempdir = os.environ["TMPDIR"] = folder
        for name, data in request["files"].items():
            with suppress(OSError):  # One odd file must not look like a broken machine.
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_bytes(base64.b64decode(data))
        OUTPUTS.text_limit = int(self.limits.text_kb * 1024)
        OUTPUTS.image_left = int(self.limits.output_mb * MB)
        OUTPUTS.take()
        self._replace_entropy()
        self._seed("notebook")
        self.blocked.outline = request["outline"]
        if request["library"]:
            self.blocked.admit_library(base64.b64decode(request["library"]))
        self.questions = Questions(self.shell.user_ns, self.checker.name)
        if sys.platform != "win32":
            _set_limits(self.limits)
        return {}

    def cell(self, request: dict[str, Any], payload: bytes) -> dict[str, Any]:
        """Run a cell. In a test of the instructor's own, answers run, so the reference may not."""
        if request.get("unless_defined") in self.shell.user_ns:
            return {}
        is_test = request.get("is_test", False)
        if is_test:
            self.shell.after_error = "stop"
        else:
            self.shell.after_error = "go on" if request.get("go_on") else "go on without reference"
        capture_streams()
        result = None
        limit = TimeLimit(request.get("seconds", self.limits.cpu_seconds))
        with (
            watching(sys._getframe()) if is_test else nullcontext() as watch,
            shallow_stack(CELL_DEPTH) if request.get("shallow") else nullcontext(),
            limit,
        ):
            result = self.shell.run_cell(request["source"], store_history=True)
        reply = _result_of(result) if result is not None else {}
        del result  # Its traceback may hold much memory.
        if limit.expired:
            reply["timed_out"] = limit.where
        if watch and watch.use:
            reply["reference"] = probes.use_of_reference(watch.use)
        return reply | {"outputs": OUTPUTS.take()} | self._state()

    def reach_test(self, request: dict[str, Any], payload: bytes) -> dict[str, Any]:
        """Note that the notebook has come to a question's test cell."""
        self.questions.reach_test(request["question"])
        return {}

    def probe(self, request: dict[str, Any], payload: bytes) -> dict[str, Any]:
        """Observe one question's function on the judge's inputs."""
        self._seed(request["question"])
        capture_streams()
        observation = self.questions.observe(payload, request["seconds"], request["follow_up"])
        OUTPUTS.take()  # Anything printed here could show the hidden inputs.
        sys.modules["matplotlib.pyplot"].close("all")
        return {"observation": observation} | self._state()

    def _state(self) -> dict[str, Any]:
        """What a step did to the checker and to the memory."""
        return {"replaced": self.checker.restore(), "exhausted": self._exhausted()}

    def _exhausted(self) -> bool:
        """Whether the code holds so much memory that the next step would suffer for it."""
        sys.last_value = sys.last_traceback = None
        try:
            np.empty(int(self.limits.memory_mb * MB / 8), np.uint8)
        except MemoryError:
            return True
        return False

    def _replace_entropy(self) -> None:
        """Make unseeded generators differ from each other, but not from one grading to the next."""
        vars(import_module("numpy.random.bit_generator"))["randbits"] = self.entropy.getrandbits
        seed = random.Random.seed

        def seed_repeatably(generator: random.Random, a: Any = None, version: int = 2) -> None:
            seed(generator, self.entropy.getrandbits(64) if a is None else a, version)

        random.Random.seed = seed_repeatably  # type: ignore[assignment]
        random.seed = _GLOBAL_GENERATOR.seed

    def _seed(self, occasion: str) -> None:
        self.entropy.seed(occasion)
        _GLOBAL_GENERATOR.seed()
        _seed_numpy(self.entropy.getrandbits(32))


def _result_of(result: Any) -> dict[str, Any]:
    """A cell's error, or the number that its last line gives."""
    if not result.success:
        return {"error": describe(result.error_before_exec or result.error_in_exec)}
    if isinstance(result.result, bool | np.bool_):
        return {"value": bool(result.result)}
    if isinstance(result.result, numbers.Real):
        with suppress(OverflowError):
            return {"value": float(result.result)}
    return {}


def _set_limits(limits: Limits) -> None:
    import resource

    wanted = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_FSIZE: limits.file_mb * MB,
        # Ends a runaway worker whose judge was killed.
        resource.RLIMIT_CPU: limits.notebook_seconds + 1,
    }
    if sys.platform == "linux":
        wanted[resource.RLIMIT_AS] = _LIBRARIES + limits.memory_mb * MB
    for kind, value in wanted.items():
        with suppress(ValueError):  # The system's own limit is lower.
            resource.setrlimit(kind, (int(value), int(value)))


def _address_space() -> int:
    """Bytes mapped so far, with room for the libraries and buffers that load later."""
    if sys.platform != "linux":
        return 0
    pages = int(Path("/proc/self/statm").read_text("ascii").split()[0])
    return pages * os.sysconf("SC_PAGE_SIZE") + 256 * MB


# Measured now, because a confined worker cannot read /proc.
_LIBRARIES = _address_space()
