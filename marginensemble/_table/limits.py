"""The sizes that are accepted, checked before anything of that size is made."""

from collections.abc import Sequence
from typing import Any

MAX_ROWS = 2**31 - 1  # rows are indexed with int32
MAX_COLUMNS = 2**24
MAX_CLASSES = 10_000
MAX_LEVELS = 1_000_000  # stored levels of one column


def check_shape(shape: tuple[int, ...]) -> None:
    """Refuse a table that is not two-dimensional, is empty or is too large."""
    if len(shape) != 2:
        raise ValueError(
            f"Expected a 2D array or a data frame for X, got {len(shape)}D input of "
            f"shape {shape}. Reshape your data to one row per sample: "
            "X.reshape(-1, 1) for a single feature, X.reshape(1, -1) for a single "
            "sample."
        )
    if 0 in shape:
        lacking = "sample" if shape[0] == 0 else "feature"
        raise ValueError(
            f"Found array with 0 {lacking}(s) (shape={shape}) while a minimum of 1 "
            "is required."
        )
    _check_limits("X", *shape)


def check_size(data: Any, name: str) -> None:
    """Refuse a table or a vector that is too large, without converting it."""
    shape = getattr(data, "shape", None)
    if isinstance(data, Sequence) and len(data):
        shape = (len(data), len(data[0]) if isinstance(data[0], list | tuple) else 1)
    if isinstance(shape, tuple) and shape and all(type(n) is int for n in shape):
        _check_limits(name, *shape[:2])


def _check_limits(name: str, n_rows: int, n_columns: int = 1) -> None:
    if n_rows > MAX_ROWS:
        raise ValueError(
            f"{name} has {n_rows:,} rows; the limit is {MAX_ROWS:,}. Fit on a sample "
            "of them, and predict in batches."
        )
    if n_columns > MAX_COLUMNS:
        raise ValueError(
            f"{name} has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}. Select "
            "features first, or hash them into fewer columns."
        )


def check_length(name: str, length: int, n_rows: int) -> None:
    """Refuse a vector that does not have one entry for each row."""
    if length != n_rows:
        raise ValueError(
            "Found input variables with inconsistent numbers of samples: "
            f"[{n_rows}, {length}]. Give {name} one entry for each row of X."
        )
