"""The Python side of the kernels that give each level of a category a number."""

from typing import TYPE_CHECKING

import numpy as np

from .layout import N_FOLDS, starts

if TYPE_CHECKING:
    from .kernels.codes import Coder
    from .kernels.nodes import Labelled


def category_cells(
    levels: np.ndarray, n_levels: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """Return the cells of a `Coder` for columns of level indices."""
    cells = np.empty(levels.shape, np.uint32)
    np.clip(levels, 0, n_levels - 1, out=cells, casting="unsafe")
    cells += starts(n_levels)[:-1].astype(np.uint32)
    cells *= N_FOLDS
    cells += folds[:, None].astype(np.uint32)
    return cells


def make_coder(
    cells: np.ndarray, n_levels: np.ndarray, slots: np.ndarray, n_classes: int
) -> "Coder":
    """Make room to learn the codes of the categorical columns that have these slots."""
    from .kernels.codes import Coder

    level_start, slots = starts(n_levels), slots.astype(np.int64)
    n_cells = N_FOLDS * level_start[-1]
    sums, targets = np.empty((n_cells, 2)), np.empty(n_classes * len(n_levels))
    return Coder(level_start, slots, cells, sums, np.zeros(n_cells, np.int16), targets)


def sort_by_class(
    rows: np.ndarray, labels: np.ndarray, n_classes: int, weights: np.ndarray | None
) -> "Labelled":
    """Arrange rows, with a label each, and the weights of all rows of their table."""
    from .kernels.nodes import Labelled

    sizes = np.bincount(labels, minlength=n_classes)
    if len(sizes) > n_classes or len(labels) != len(rows):
        raise ValueError(f"Each row needs one label, below {n_classes}.")
    order = rows[np.argsort(labels.astype(np.uint16), kind="stable")]
    weights = np.empty(0) if weights is None else np.array(weights, np.float64)
    return Labelled(order.astype(np.uint32), starts(sizes), weights)


def category_codes(
    levels: np.ndarray,
    n_levels: np.ndarray,
    folds: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    seed: int,
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Learn codes for the columns of ``levels``, which has a row for each of ``y``.

    Returns the cross-fitted code of each cell, to train on, and for each column the
    code of each level, for new rows.
    """
    from .kernels.codes import code_by_class
    from .kernels.nodes import RUN, Node

    n_rows, n_classes = len(y), int(y.max()) + 1
    cells = category_cells(levels, n_levels, folds)
    coder = make_coder(cells, n_levels, np.zeros_like(n_levels), n_classes)
    codes = np.empty(n_levels.sum(), np.int16)
    code_by_class(
        coder,
        sort_by_class(np.arange(n_rows), y, n_classes, weights),
        np.ones(n_rows, np.int32),
        np.empty(n_rows),
        Node(np.empty(n_rows, np.uint32), np.empty(n_classes, RUN), 0.0),
        np.array([seed], np.uint64),
        codes,
    )
    return coder.cell_codes[cells], np.split(codes, coder.level_start[1:-1])
