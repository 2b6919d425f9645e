"""Keeping a notebook's settings for NumPy and for warnings away from a judge in its process."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

#: As in a new process.
_PRINTING: dict[str, Any] = {
    "precision": 8,
    "threshold": 1000,
    "edgeitems": 3,
    "linewidth": 75,
    "suppress": False,
    "sign": "-",
    "floatmode": "maxprec",
    "formatter": None,
    "legacy": False,
}


@contextmanager
def judges_settings() -> Iterator[None]:
    """NumPy's usual way of printing, and no warnings."""
    with (
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
        np.printoptions(**_PRINTING),
    ):
        yield


class NotebookSettings:
    """NumPy's settings as they stand now, and as the notebook's code goes on to change them."""

    def __init__(self) -> None:
        self._read()

    def _read(self) -> None:
        self.errors: dict[str, Any] = dict(np.geterr())
        self.printing: dict[str, Any] = dict(np.get_printoptions())

    @contextmanager
    def in_force(self) -> Iterator[None]:
        """For the notebook's code, within `judges_settings`."""
        with (
            warnings.catch_warnings(),
            np.errstate(**self.errors),
            np.printoptions(**self.printing),
        ):
            yield
            self._read()
