"""Kills and full disks, at any chosen step of a command that runs in this process.

A step is a call that changes a file or a folder, or a commit to the gradebook. What a kill would
leave is a copy of the course, taken just before the step.
"""

import os
import shutil
import sys
from contextlib import contextmanager
from itertools import count

from sqlalchemy import Engine, event

_CHANGES = {"os.rename", "os.mkdir", "os.remove", "os.rmdir", "commit"}
_actions = []


def _watch(name, arguments):
    if _actions and (name in _CHANGES or (name == "open" and arguments[2] & os.O_CREAT)):
        action = _actions.pop()  # The action's own steps do not count.
        try:
            action(name)
        finally:
            _actions.append(action)


sys.addaudithook(_watch)
event.listen(Engine, "commit", lambda _: _watch("commit", ()))


@contextmanager
def before_each_step(action):
    """Call `action` with the name of each step. What it raises, the step raises."""
    _actions.append(action)
    try:
        yield
    finally:
        _actions.pop()


def states_after_kills(root, run):
    """Call `run`, and return a copy of the course at `root` for each step."""
    copies = []

    def copy(_):
        copies.append(shutil.copytree(root, root.with_name(f"{root.name}-killed-{len(copies)}")))

    with before_each_step(copy):
        run()
    return copies


def replace(root, copy):
    """Put a copy in the place of the course."""
    shutil.rmtree(root)
    copy.rename(root)


def kill(root, run, rng):
    """Leave the course as if `run` had been killed at a random step. Return whether it had one."""
    kept, steps = root.with_name(f"{root.name}-killed"), count(1)

    def copy(_):
        if rng.randrange(next(steps)) == 0:  # In the end, each step is equally likely.
            shutil.rmtree(kept, ignore_errors=True)
            shutil.copytree(root, kept)

    with before_each_step(copy):
        run()
    if had_steps := kept.exists():
        replace(root, kept)
    return had_steps
