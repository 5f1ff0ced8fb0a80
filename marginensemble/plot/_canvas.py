"""What the displays share: axes, and users' names drawn as plain text."""

from typing import Any

from .._extras import require

# Without these, matplotlib reads "$" and "\" in a name as mathematics.
LITERAL = {"parse_math": False, "usetex": False}


def get_axes(ax: Any, height: float | None = None) -> Any:
    """Return `ax`, or the axes of a new figure that has room for its labels."""
    if ax is not None:
        return ax
    pyplot = require("matplotlib.pyplot", "plot")
    width, default_height = pyplot.rcParams["figure.figsize"]
    size = (width, height or default_height)
    return pyplot.subplots(figsize=size, layout="constrained")[1]


def shorten(name: object, width: int = 40) -> str:
    """Return a name on one line, cut in the middle, since names differ at the ends."""
    text = " ".join(str(name).split())
    if len(text) <= width:
        return text
    return f"{text[: width // 2]}\N{HORIZONTAL ELLIPSIS}{text[1 - (width + 1) // 2 :]}"


def add_legend(ax: Any, location: str, **options: Any) -> None:
    """List the labelled lines of the axes, with their labels as plain text."""
    lines = [line for line in ax.lines if not line.get_label().startswith("_child")]
    # Labels are set afterwards because matplotlib drops those that start with "_".
    legend = ax.legend(
        lines, ["label"] * len(lines), loc=location, fontsize="small", **options
    )
    for text, line in zip(legend.get_texts(), lines, strict=True):
        text.set(text=line.get_label(), **LITERAL)
