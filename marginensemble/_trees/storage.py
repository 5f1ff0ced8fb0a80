"""Trees in a saved state, and checking them on the way back.

The predictor follows indices without checking them, so damaged trees must stop here.
"""

import numpy as np

from .._checks import require
from .layout import DTYPES, PROJECTION, TreeArrays, starts


def to_state(trees: TreeArrays) -> dict[str, np.ndarray]:
    """Return the arrays by name. Boundaries become sizes, which are small numbers."""
    return {
        name: np.diff(array) if name.endswith("_start") else array
        for name, array in trees._asdict().items()
    }


def from_state(state: dict[str, np.ndarray], n_classes: int) -> TreeArrays:
    """Undo `to_state`, and check the result."""
    arrays = {}
    for name, dtype in DTYPES.items():
        array = state[name]
        if name.endswith("_start"):
            require(array.ndim == 1 and (array >= 0).all(), name)
            array = starts(array)
        arrays[name] = np.require(array, dtype, ["C", "ALIGNED", "WRITEABLE", "E"])
    return checked(TreeArrays(**arrays), n_classes)


def checked(trees: TreeArrays, n_classes: int) -> TreeArrays:
    """Return the trees, or raise a ValueError if they could mislead the predictor."""
    _check_shapes(trees)
    _check_contents(trees, n_classes)
    return trees


def _check_shapes(trees: TreeArrays) -> None:
    n_trees, n_splits = len(trees.split_start) - 1, int(trees.split_start[-1])
    require(n_trees > 0, "split_start")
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
            require(getattr(trees, name).shape == shape, name)


def _check_contents(trees: TreeArrays, n_classes: int) -> None:
    n_features, sizes = len(trees.centre), np.diff(trees.split_start)
    size = np.repeat(sizes.astype(np.int32), sizes)
    own = np.arange(len(size)) - np.repeat(trees.split_start[:-1], sizes)
    for child in trees.children.T:  # each leads onwards, so every descent ends
        is_split, is_leaf = (
            (own < child) & (child < size),
            (child < 0) & (~child <= size),
        )
        require((is_split | is_leaf).all(), "children")
    is_split = trees.children >= 0
    linked = (trees.children + (np.arange(len(size)) - own)[:, None])[is_split]
    n_parents = np.bincount(linked, minlength=len(size))
    require((n_parents == (own > 0)).all(), "children")
    columns, weights = trees.column, trees.entry_weight
    require(((columns >= PROJECTION) & (columns < n_features)).all(), "column")
    require(not np.isnan(trees.threshold).any(), "threshold")
    require((trees.term_column < n_features).all(), "term_column")
    require((np.diff(trees.entry_start) > 0).all(), "entry_start")
    require((trees.entry_class < n_classes).all(), "entry_class")
    require(((weights > 0) & (weights < np.inf)).all(), "entry_weight")
    require(np.isfinite(trees.centre).all(), "centre")
    require(np.isfinite(trees.scale).all(), "scale")
