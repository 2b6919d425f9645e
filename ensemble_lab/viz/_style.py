"""The one style. Its sizes keep a picture's text legible on a phone 390 pixels wide."""

from typing import Any

# From Okabe and Ito's palette, whose colours stay apart under the common colour blindnesses.
BLUE, ORANGE, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, "#E69F00", "#56B4E9")
INK, GREY = "#22262B", "#8A9099"
MARKERS = ("o", "^", "s", "D", "v", "P", "X")

#: Inches, of a picture that stands alone and of a panel that shares a row with another.
SINGLE_SIZE, PANEL_SIZE = (5.2, 3.3), (4.1, 3.1)

_SETTINGS: dict[Any, Any] = {
    "figure.figsize": SINGLE_SIZE,
    "figure.constrained_layout.use": True,
    "figure.facecolor": "white",
    "font.size": 11,
    "text.color": INK,
    "axes.facecolor": "white",
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.titlesize": 11.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E3E5E8",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "lines.linewidth": 2,
    "lines.markersize": 5,
    "legend.fontsize": 10.5,
    "legend.edgecolor": "none",
    "legend.framealpha": 0.85,
    "legend.handlelength": 1.6,
    "legend.labelspacing": 0.3,
    "legend.columnspacing": 1.0,
    "image.cmap": "cividis",
}


def use_style() -> None:
    """Give every later matplotlib figure the book's colours and type sizes."""
    try:
        import matplotlib
    except ModuleNotFoundError:  # A browser could not download it. Experiments then print numbers.
        return
    from cycler import cycler

    matplotlib.rcParams.update(_SETTINGS)
    matplotlib.rcParams["axes.prop_cycle"] = cycler(color=PALETTE)


def axes(panels: int = 1, *, height: float | None = None) -> Any:
    """Empty axes in the book's style, for `show`: one, or a tuple of several panels.

    Each panel is a figure of its own, so that panels sit two to a row on a wide screen and one
    under another on a phone. `height` is in inches; the width is fixed.
    """
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    if panels < 1:
        raise ValueError(f"panels must be at least 1, not {panels}")
    use_style()
    width, usual_height = SINGLE_SIZE if panels == 1 else PANEL_SIZE
    figures = [Figure(figsize=(width, height or usual_height), dpi=150) for _ in range(panels)]
    made = tuple(FigureCanvasAgg(figure).figure.add_subplot() for figure in figures)
    return made[0] if panels == 1 else made


def class_colour(index: int) -> str:
    """The colour of the class with this place in sorted order."""
    return PALETTE[index % len(PALETTE)]


def tint(colour: str, strength: float) -> tuple[float, ...]:
    """`colour` mixed with white: white at strength 0, the colour itself at 1."""
    from matplotlib.colors import to_rgb

    return tuple(1 - strength * (1 - channel) for channel in to_rgb(colour))
