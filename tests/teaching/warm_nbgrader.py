"""nbgrader's command, forked from a process that has spent the seconds to import it.

That process loads nothing of ours. So each command is a new process in which the course's
`nbgrader_config.py` is the first to import this package, as it is for an instructor.
"""

import atexit
import gc
import json
import os
import signal
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

_SECONDS = 600


@cache
def _server():
    command = [sys.executable, "-m", __name__]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    server = subprocess.Popen(command, cwd=Path(__file__).parents[2], **pipes)
    atexit.register(server.communicate)
    return server


def run_nbgrader(folder, arguments):
    """Run the command in `folder`. Return its status and its log."""
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as log:
        request = [os.path.abspath(folder), list(map(str, arguments)), dict(os.environ), log.name]
        print(json.dumps(request), file=_server().stdin, flush=True)
        return int(_server().stdout.readline()), log.read()


def _become_the_command(folder, arguments, environment, log):
    signal.alarm(_SECONDS)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["nbgrader", *arguments]
    for descriptor, path in enumerate([os.devnull, os.devnull, log]):
        os.dup2(os.open(path, os.O_RDWR), descriptor)


def _serve():
    from nbgrader.apps.nbgraderapp import main
    from sqlalchemy.orm import configure_mappers

    from tests.teaching.shortcuts import shortcuts

    configure_mappers()
    gc.freeze()
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            _become_the_command(*json.loads(line))
            with shortcuts():
                sys.exit(main())
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    _serve()
