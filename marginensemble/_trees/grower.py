"""The Python side of the compiled grower: it owns all the memory."""

from typing import Any

import numpy as np

from .._table import Matrix
from .columns import rank_columns, whole_weights
from .kernels.cuts import N_BUCKETS, Histogram
from .kernels.grow import Growth, Training, grow_trees
from .kernels.nodes import Node, Table
from .kernels.oblique import MAX_TERMS, ROWS_PER_CLASS, Direction
from .kernels.splits import Workspace
from .layout import DTYPES, N_FOLDS, Columns, TreeArrays, cut_out, join, starts


class TreeGrower:
    """Grows batches of trees on one table. Threads may share it."""

    def __init__(
        self,
        X: Matrix,
        y: np.ndarray,
        *,
        n_classes: int,
        n_levels: np.ndarray,
        weights: np.ndarray | None,
        folds: np.ndarray,
        subspaces: list[np.ndarray],
        rules: np.ndarray,
        n_jobs: int | None,
    ) -> None:
        self.n_classes, labels = n_classes, y.astype(np.uint16)
        self.columns = rank_columns(X, n_levels, folds, n_jobs)
        self.training = Training(
            order=np.argsort(labels, kind="stable").astype(np.uint32),
            labels=labels,
            weights=whole_weights(weights, len(labels)),
            rules=rules,
            feature_start=starts(np.array([len(columns) for columns in subspaces])),
            features=np.concatenate(subspaces, dtype=np.int64),
        )

    def __sizeof__(self) -> int:
        """Tell dask that this is large, so that it sends it to each worker once."""
        parts = (*self.columns, *self.training)
        return sum(part.nbytes for part in parts if isinstance(part, np.ndarray))

    def grow(
        self, spaces: np.ndarray, bags: np.ndarray, seeds: np.ndarray
    ) -> TreeArrays:
        """Grow tree ``t`` in ``spaces[t]`` on the rows counted in ``bags[t]``."""
        self.columns = columns = _writable(self.columns)
        self.training = training = _writable(self.training)
        n_classes, n_rows = self.n_classes, len(training.labels)
        n_levels = np.diff(columns.level_start)
        growth = Growth(
            bag=_room(n_rows + 1, n_classes),
            features=np.empty(len(n_levels), np.int64),
            pending=np.empty((n_rows + 1, 5), np.int64),
            targets=np.empty(n_rows),
            level_sums=np.empty((N_FOLDS * n_levels.max(), 2)),
        )
        n_terms = max(training.rules["n_terms"][spaces].max(), 1)
        trees = _empty_trees(columns, len(bags), int(np.count_nonzero(bags)), n_terms)
        work = _workspace(columns, n_rows, n_classes)
        spaces, seeds = np.array(spaces, np.int64), np.array(seeds, np.uint64)
        grow_trees(training, spaces, bags, seeds, work, growth, trees)
        return join([cut_out(trees, 0, len(bags))])


def _writable(arrays: Any) -> Any:
    """Copy what reached a worker read-only, so that one compiled version serves."""
    return arrays._make(
        np.array(part)
        if isinstance(part, np.ndarray) and not part.flags.writeable
        else part
        for part in arrays
    )


def _room(n_rows: int, n_classes: int) -> Node:
    return Node(
        rows=np.empty(n_rows, np.uint32),
        labels=np.empty(n_rows, np.uint16),
        weights=np.empty(n_rows, np.int64),
        totals=np.empty(n_classes, np.int64),
        class_start=np.empty(n_classes + 1, np.int64),
    )


def _workspace(columns: Columns, n_rows: int, n_classes: int) -> Workspace:
    table = Table(
        columns=columns,
        codes=np.empty(N_FOLDS * columns.level_start[-1], np.int16),
        code_start=N_FOLDS * columns.level_start,
        place=np.zeros(n_rows, np.int32),
        labels=np.empty(n_rows + n_classes, np.uint16),
        weights=np.empty(n_rows + n_classes, np.int64),
    )
    histogram = Histogram(
        weights=np.zeros(N_BUCKETS * n_classes, np.int64),
        sizes=np.zeros(N_BUCKETS, np.int64),
        buckets=np.empty(n_rows + n_classes, np.uint8),
        occupied=np.empty(N_BUCKETS, np.uint8),
        left=np.empty(n_classes, np.int64),
    )
    direction = Direction(
        columns=np.empty(MAX_TERMS, np.uint32),
        weights=np.empty(MAX_TERMS, np.int16),
        rows=np.empty(4 * ROWS_PER_CLASS, np.uint32),
        scores=np.empty((MAX_TERMS, 4 * ROWS_PER_CLASS), np.int16),
        sums=np.empty(MAX_TERMS),
        vector=np.empty(MAX_TERMS),
        matrix=np.empty((MAX_TERMS, MAX_TERMS)),
    )
    room = _room(n_rows + 1, n_classes)
    keys = np.empty((2, n_rows + n_classes), np.int32)
    return Workspace(table, histogram, direction, room, keys, np.empty(1, np.uint64))


def _empty_trees(
    columns: Columns, n_trees: int, n_rows: int, n_terms: int
) -> TreeArrays:
    """Make room for a leaf a row. Pages that are never written cost no memory."""
    shapes = {
        "split_start": n_trees + 1,
        "children": (n_rows, 2),
        "term_column": n_rows * n_terms,
        "term_weight": n_rows * n_terms,
    }
    arrays = {
        name: np.empty(shapes.get(name, n_rows + 1), dtype)
        for name, dtype in DTYPES.items()
    }
    for name in ("split_start", "term_start", "entry_start"):
        arrays[name][0] = 0
    return TreeArrays(**arrays)._replace(
        codes=np.zeros((n_trees, columns.level_start[-1]), np.int16),
        level_start=columns.level_start,
        centre=columns.centre,
        scale=columns.scale,
    )
