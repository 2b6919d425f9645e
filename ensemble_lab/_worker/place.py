"""Where a worker lives. Its launcher decides that, and passes it on in the environment."""

import json
import os
import sys
from dataclasses import dataclass
from typing import Self

from ensemble_lab._worker import own_files

_VARIABLE = "ENSEMBLE_LAB_PLACE"


@dataclass(frozen=True)
class Place:
    """The folders of one worker."""

    #: A temporary folder that holds the worker's home.
    root: str
    #: The files and folders that it may look into; None if it is not confined.
    shown: list[str] | None = None
    #: Folders that it may not read, although they may lie inside those.
    hidden: list[str] | None = None
    #: Whether it runs under an account that has no other use.
    own_account: bool = False

    @property
    def home(self) -> str:
        """The one folder that a confined worker can write to."""
        return os.path.join(self.root, "home")

    @property
    def signals(self) -> str:
        """The named pipe on which a confined worker asks its supervisor to send a signal."""
        return os.path.join(self.root, "signals")

    def environment(self) -> dict[str, str]:
        """The variable that `inherited` reads."""
        return {_VARIABLE: json.dumps(vars(self))}

    @classmethod
    def inherited(cls) -> Self:
        """The place that this process was given."""
        return cls(**json.loads(os.environ[_VARIABLE]))

    def enter(self) -> None:
        """Make ordinary code work here. It is the system that confines, and none of this."""
        own_files.start_moving(self.home, self.shown)
        if self.shown is not None and sys.platform == "linux":
            from ensemble_lab._worker import own_processes

            own_processes.install(self.signals)
