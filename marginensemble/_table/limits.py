"""The sizes that are accepted, checked before anything of that size is made."""

from collections.abc import Sequence
from typing import Any

MAX_ROWS = 2**31 - 1  # rows are indexed with int32
MAX_COLUMNS = 2**24
MAX_CLASSES = 10_000
MAX_LEVELS = 1_000_000  # stored levels of one column

_LIMITS = (
    ("rows", MAX_ROWS, "Fit on a sample of them, and predict in batches."),
    ("columns", MAX_COLUMNS, "Select features first, or hash them into fewer."),
)


def check_shape(shape: tuple[int, ...]) -> None:
    """Refuse a table that is not two-dimensional, or is empty."""
    if len(shape) != 2:
        raise ValueError(
            f"Expected a 2D array or a data frame for X, got {len(shape)}D input of "
            f"shape {shape}. Reshape your data to one row per sample: X.reshape(-1, 1) "
            "for a single feature, X.reshape(1, -1) for a single sample."
        )
    if 0 in shape:
        raise ValueError(
            f"Found array with 0 {'feature' if shape[0] else 'sample'}(s) "
            f"(shape={shape}) while a minimum of 1 is required."
        )


def check_size(data: Any, name: str) -> None:
    """Refuse a table or a vector that is too large, without converting it."""
    shape = getattr(data, "shape", ())
    if isinstance(data, Sequence) and len(data):
        shape = (len(data), len(data[0]) if isinstance(data[0], list | tuple) else 1)
    for size, (unit, most, remedy) in zip(shape or (), _LIMITS, strict=False):
        if type(size) is int and size > most:
            raise ValueError(
                f"{name} has {size:,} {unit}; the limit is {most:,}. {remedy}"
            )


def check_length(name: str, length: int, n_rows: int) -> None:
    """Refuse a vector that does not have one entry for each row."""
    if length != n_rows:
        raise ValueError(
            "Found input variables with inconsistent numbers of samples: "
            f"[{n_rows}, {length}]. Give {name} one entry for each row of X."
        )
