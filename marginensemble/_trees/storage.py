"""Saving packed trees compactly, and checking them on the way back.

The predictor follows indices without looking, so a damaged file must stop here.
"""

from typing import Any

import numpy as np

from .layout import DTYPES, PROJECTION, TreeArrays, starts

FORMAT_VERSION = 1
_INTEGERS = (np.uint8, np.int8, np.uint16, np.int16, np.int32)


def to_state(trees: TreeArrays, n_classes: int) -> dict[str, Any]:
    """Store boundaries as sizes, and each array in the least dtype that holds it."""
    state: dict[str, Any] = {"format_version": FORMAT_VERSION, "n_classes": n_classes}
    for name, array in trees._asdict().items():
        state[name] = _narrow(np.diff(array) if name.endswith("_start") else array)
    return state


def from_state(state: dict[str, Any]) -> tuple[TreeArrays, int]:
    """Undo `to_state`."""
    version = state.get("format_version")
    if version != FORMAT_VERSION:
        raise ValueError(
            f"This model has storage format {version!r}, and this release of "
            f"marginensemble reads format {FORMAT_VERSION}. Upgrade marginensemble; "
            "if it is up to date, the file is damaged."
        )
    try:
        arrays: dict[str, np.ndarray] = {}
        for name, dtype in DTYPES.items():
            array = state[name]
            if name.endswith("_start"):
                _require(array.ndim == 1 and (array >= 0).all(), name)
                array = starts(array)
            arrays[name] = np.array(array, dtype=dtype, order="C")
        trees, n_classes = TreeArrays(**arrays), int(state["n_classes"])
        _check_shapes(trees)
        _check_contents(trees, n_classes)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(
            f"The saved trees are damaged ({error}). Restore the file from a copy, "
            "or fit the model again."
        ) from error
    return trees, n_classes


def _narrow(array: np.ndarray) -> np.ndarray:
    low, high = array.min(initial=0), array.max(initial=0)
    for dtype in _INTEGERS:
        if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
            narrow = array.astype(dtype)
            exact = array.dtype.kind != "f" or np.array_equal(narrow, array)
            return narrow if exact else array
    return array


def _require(condition: Any, name: str) -> None:
    if not condition:
        raise ValueError(f"{name} is inconsistent")


def _check_shapes(trees: TreeArrays) -> None:
    n_trees, n_splits = len(trees.split_start) - 1, int(trees.split_start[-1])
    _require(n_trees > 0, "split_start")
    shapes = [
        ((n_splits, 2), ["children"]),
        ((n_splits,), ["column", "threshold", "missing_right", "gain"]),
        ((n_splits + 1,), ["term_start"]),
        ((trees.term_start[-1],), ["term_column", "term_weight"]),
        ((n_splits + n_trees + 1,), ["entry_start"]),
        ((trees.entry_start[-1],), ["entry_class", "entry_weight"]),
        ((n_trees, trees.level_start[-1]), ["codes"]),
        ((len(trees.level_start) - 1,), ["centre", "scale"]),
    ]
    for shape, names in shapes:
        for name in names:
            _require(getattr(trees, name).shape == shape, name)


def _check_contents(trees: TreeArrays, n_classes: int) -> None:
    n_features, sizes = len(trees.centre), np.diff(trees.split_start)
    size = np.repeat(sizes.astype(np.int32), sizes)
    own = np.arange(len(size)) - np.repeat(trees.split_start[:-1], sizes)
    for child in trees.children.T:  # each leads onwards, so every descent ends
        is_split, is_leaf = (
            (own < child) & (child < size),
            (child < 0) & (~child <= size),
        )
        _require((is_split | is_leaf).all(), "children")
    columns, weights = trees.column, trees.entry_weight
    _require(((columns >= PROJECTION) & (columns < n_features)).all(), "column")
    _require(not np.isnan(trees.threshold).any(), "threshold")
    _require((trees.term_column < n_features).all(), "term_column")
    _require((np.diff(trees.entry_start) > 0).all(), "entry_start")
    _require((trees.entry_class < n_classes).all(), "entry_class")
    _require(((weights > 0) & (weights < np.inf)).all(), "entry_weight")
    _require(np.isfinite(trees.centre).all(), "centre")
    _require(np.isfinite(trees.scale).all(), "scale")
