"""What the displays share: axes, and users' names drawn as plain text."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._extras import import_extra
from .._table.names import shown_names

# Without these, matplotlib reads "$" and "\" in a name as mathematics.
LITERAL = {"parse_math": False, "usetex": False}


def get_axes(ax: Any, height: float | None = None) -> Any:
    """Return `ax`, or the axes of a new figure that has room for its labels."""
    if ax is not None:
        return ax
    pyplot = import_extra("matplotlib.pyplot", "plot")
    width, default_height = pyplot.rcParams["figure.figsize"]
    size = (width, height or default_height)
    return pyplot.subplots(figsize=size, layout="constrained")[1]


def shorten(name: object, width: int = 40) -> str:
    """Return a name on one line, cut in the middle, since names differ at the ends."""
    text = " ".join(str(name).split())
    if len(text) <= width:
        return text
    return f"{text[: width // 2]}\N{HORIZONTAL ELLIPSIS}{text[1 - (width + 1) // 2 :]}"


def feature_names(estimator: Any) -> list[str]:
    """Return the names of a fitted estimator's columns, or x0, x1, ..."""
    names = getattr(estimator, "feature_names_in_", None)
    return shown_names(names, estimator.n_features_in_)


def draw_bars(ax: Any, lengths: np.ndarray, names: ArrayLike, **style: Any) -> tuple:
    """Draw named bars from the top down, in a new figure if `ax` is None."""
    ax, rows = get_axes(ax, 1.7 + 0.2 * len(lengths)), np.arange(len(lengths))
    bars = ax.barh(rows, lengths, **style)
    labels = [shorten(name) for name in np.asarray(names, dtype=object)]
    ax.set_yticks(rows, labels, fontsize="small", **LITERAL)
    ax.set_ylim(len(lengths) - 0.4, -0.6)
    return ax, bars


def add_note(ax: Any, note: str) -> None:
    """Say above the axes, beside any title, what the picture leaves out."""
    ax.set_title(note, loc="left", fontsize="small")


def show_percentages(axis: Any) -> None:
    """Label an axis of shares in percent."""
    axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def add_legend(ax: Any, location: str, **options: Any) -> None:
    """List the labelled lines and bands of the axes, with labels as plain text."""
    drawn = [*ax.lines, *ax.collections]
    items = [item for item in drawn if not item.get_label().startswith("_child")]
    # Labels are set afterwards because matplotlib drops those that start with "_".
    legend = ax.legend(
        items, ["label"] * len(items), loc=location, fontsize="small", **options
    )
    for text, item in zip(legend.get_texts(), items, strict=True):
        text.set(text=item.get_label(), **LITERAL)
