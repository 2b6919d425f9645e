"""A stand-in for matplotlib that draws nothing, so that the code around a plot can be run."""

import sys
from contextlib import contextmanager
from unittest.mock import MagicMock, patch

import numpy as np

from ensemble_lab import viz

_PARTS = "pyplot", "colors", "figure", "patches", "backends", "backends.backend_agg"


def _blank_axes(*args, **kwargs):
    ax = MagicMock()
    ax.get_xlim.return_value = ax.get_ylim.return_value = 0.0, 1.0
    ax.plot.return_value = [MagicMock()]
    ax.hist.return_value = np.zeros(1), np.zeros(2), MagicMock()
    return ax


def _subplots(rows=1, columns=1, **options):
    panels = [_blank_axes() for _ in range(rows * columns)]
    return MagicMock(), panels if len(panels) > 1 else panels[0]


@contextmanager
def blank_plots():
    modules = {f"matplotlib.{part}": MagicMock() for part in _PARTS}
    modules |= {"matplotlib": MagicMock(), "cycler": MagicMock()}
    modules["matplotlib.pyplot"].subplots = _subplots
    canvas = modules["matplotlib.backends.backend_agg"].FigureCanvasAgg
    canvas.return_value.figure.add_subplot = _blank_axes
    sys.modules.update(modules)
    try:
        with (
            patch.object(viz._display, "picture", lambda ax: ""),
            patch.object(viz._explorer, "picture", lambda ax: ""),
        ):
            yield
    finally:
        for name in modules:
            del sys.modules[name]
