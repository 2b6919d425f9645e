"""The self-test: a real worker tries to use a file and a listener that are made for the purpose."""

import socket
import tempfile
from pathlib import Path

from ensemble_lab._grader.runner.channel import open_channel
from ensemble_lab._grader.runner.launch import Launcher, LaunchError
from ensemble_lab._grader.runner.outputs import Fault
from ensemble_lab._worker.limits import Limits

#: Each opens its file with FileIO, which goes straight to the system. A worker's `open` does not.
_ATTEMPTS = {
    "read a file outside its folder": "io.FileIO({file!a}).read()",
    "write to a file outside its folder": "io.FileIO({file!a}, 'a').write(b'.')",
    "reach a server on this machine": "socket.socket().connect({address!a})",
}
_CELL = """
import io, socket
socket.setdefaulttimeout(10)
try:
    {attempt}
    refused = False
except OSError:
    refused = True
refused
"""


def what_gets_through(launcher: Launcher) -> list[str]:
    """What the probe could do, in words. Only an attempt that it saw refused is left out."""
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.create_server(("127.0.0.1", 0)) as listener,
        open_channel(launcher, Limits(), {}) as channel,
    ):
        file = Path(folder, "probe")
        file.touch()
        succeeded = []
        for words, template in _ATTEMPTS.items():
            attempt = template.format(file=str(file), address=listener.getsockname())
            try:
                reply, _ = channel.ask({"do": "cell", "source": _CELL.format(attempt=attempt)})
            except Fault as fault:
                raise LaunchError(f"the probe did not finish: {fault.words}.") from None
            if reply.get("value") is not True:
                succeeded.append(words)
        return succeeded
