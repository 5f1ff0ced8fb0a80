"""Sending the rows of an encoded matrix down trees. This side owns all the memory.

`Predictor.vote` counts the trees' votes. Members whose leaves hold something else, as
boosted trees do, take the leaves' numbers from `Predictor.apply`, or a cacheful at a
time from `Predictor.batches`.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from .._table import Matrix
from .layout import TreeArrays

_LEAVES_PER_BATCH = 2**17
_LEAST_CELLS, _MOST_CELLS = 2**17, 2**22  # in a block of rows
_WIDEST_BLOCK = 1024  # columns; wider rows are walked one by one
_WIDEST_SPARSE_BLOCK = 128  # Up to here, filling in a block's zeros is quicker.
_WIDEST_DIRECTION = 64  # up to here, multiplying a whole row beats picking its terms
_SPLITS_PER_ROW = 32  # With more than this, packing a tree costs more than it saves.
_FEW_WALKS = 8192  # of a row down a tree; they are done before a block is packed
_TREES_PER_WALK = 16
_NO_MASK = np.empty((0, 0), bool)


def read_only(array: np.ndarray, dtype: Any) -> np.ndarray:
    """Return a read-only view, so that a kernel is compiled for one type only."""
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


_NO_INDICES = read_only(np.empty(0), np.int64)


class Predictor:
    """Sends the rows of an encoded matrix down some trees. Threads may share it."""

    def __init__(self, trees: TreeArrays, n_classes: int) -> None:
        self.trees, self.n_classes = trees, n_classes
        self.n_trees, self.n_features = len(trees.split_start) - 1, len(trees.centre)

    def apply(self, X: Matrix) -> np.ndarray:
        """Return the leaf of each row in each tree: int32 (n_trees, n_rows).

        Each tree numbers its leaves from 0. Adding ``split_start[t] + t`` gives the
        number among the leaves of all trees.
        """
        result = np.empty((self.n_trees, X.shape[0]), np.int32)
        for trees, rows, leaves in self.batches(X, slice(0, X.shape[0])):
            result[trees, rows] = leaves
        return result

    def vote(
        self,
        X: Matrix,
        rows: slice,
        mask: np.ndarray,
        soft: np.ndarray,
        hard: np.ndarray,
        votes: np.ndarray,
    ) -> None:
        """Add the trees' votes on some rows to the arrays that are not empty.

        Leaf probabilities are added to ``soft[row]``, and the winning class is
        counted in ``hard[row]`` and noted in ``votes[tree, row]``. Unless the mask is
        empty, a tree votes only where ``mask[tree, row]``, and has -1 elsewhere.
        """
        from .kernels.votes import add_leaves

        for sums in (soft, hard):
            if sums.shape[1] != self.n_classes or 0 < len(sums) < rows.stop:
                raise ValueError(f"The trees vote on {self.n_classes} classes a row.")
        split_start, trees = self.trees.split_start, self.trees
        entries = trees.entry_start, trees.entry_class, trees.entry_weight
        for some, part, leaves in self.batches(X, rows, mask):
            scratch = np.empty(leaves.shape[1] + 1, np.uint32)
            add_leaves(
                split_start,
                entries,
                some.start,
                leaves,
                scratch,
                soft[part],
                hard[part],
            )
            if votes.size:
                votes[some, part] = leaves

    def batches(
        self, X: Matrix, rows: slice, mask: np.ndarray = _NO_MASK
    ) -> Iterator[tuple[slice, slice, np.ndarray]]:
        """Yield some trees, some of the rows, and that part of `apply`.

        A row meets the trees in their order. Unless the mask is empty, a leaf is -1
        where ``mask[tree, row]`` is false.
        """
        if (
            X.shape[1] != self.n_features
            or not 0 <= rows.start <= rows.stop <= X.shape[0]
        ):
            raise ValueError(
                f"The trees need {self.n_features} columns and {rows.stop} rows, "
                f"not {X.shape[1]} and {X.shape[0]}."
            )
        n_rows = rows.stop - rows.start
        n_walks = (
            np.count_nonzero(mask[:, rows]) if mask.size else n_rows * self.n_trees
        )
        is_few = n_walks <= _FEW_WALKS or n_rows * _SPLITS_PER_ROW <= self._most_splits
        widest = _WIDEST_BLOCK if isinstance(X, np.ndarray) else _WIDEST_SPARSE_BLOCK
        is_huge = self.n_features > widest or not 0 < self._most_splits < 2**30
        if is_few or is_huge:
            return self._row_by_row(X, rows, mask)
        return self._tree_by_tree(X, rows, mask)

    @cached_property
    def _most_splits(self) -> int:
        return int(np.diff(self.trees.split_start).max())

    @cached_property
    def _scored(self) -> np.ndarray:
        scaled, level_start = np.flatnonzero(self.trees.scale), self.trees.level_start
        return scaled[level_start[scaled] == level_start[scaled + 1]]

    def _row_by_row(
        self, X: Any, rows: slice, mask: np.ndarray
    ) -> Iterator[tuple[slice, slice, np.ndarray]]:
        from .kernels.walk import WALKER, Scratch, walk_rows

        # Many rows keep a few trees in the cache, which pays for reading them again.
        n_trees = self.n_trees if rows.stop - rows.start < 256 else _TREES_PER_WALK
        scratch = Scratch(
            row=np.zeros(self.n_features),
            scores=np.zeros(self.n_features, np.int16),
            scored=self._scored,
            walkers=np.empty(n_trees, WALKER),
        )
        for part in _parts(rows, _LEAVES_PER_BATCH // n_trees + 1):
            if isinstance(X, np.ndarray):
                data = read_only(X[part].ravel(), np.float64), _NO_INDICES, _NO_INDICES
            else:
                data = _entries(X, part)
            for trees in _parts(slice(0, self.n_trees), n_trees):
                leaves = _asked(mask, trees, part)
                walk_rows(self.trees, *data, trees.start, scratch, leaves)
                yield trees, part, leaves

    def _tree_by_tree(
        self, X: Matrix, rows: slice, mask: np.ndarray
    ) -> Iterator[tuple[slice, slice, np.ndarray]]:
        from .kernels.predict import descend_block

        # More rows share the cost of packing a tree, but outgrow the cache.
        size = max(3 * self._most_splits // 2, _LEAST_CELLS // self.n_features)
        size = min(size, _MOST_CELLS // self.n_features, rows.stop - rows.start)
        for part in _parts(rows, size):
            values = read_only(_dense(X, part), np.float64)
            block = self._block(values)
            for trees in _parts(slice(0, self.n_trees), _LEAVES_PER_BATCH // size + 1):
                leaves = _asked(mask, trees, part)
                descend_block(self.trees, values, trees.start, block, leaves)
                yield trees, part, leaves

    def _block(self, X: np.ndarray) -> Any:
        """Make room to pack these rows, and any one tree."""
        from .kernels.lanes import WIDTH, aligned
        from .kernels.predict import N_MOVING, NODE, Block

        (n_rows, n_features), n_splits = X.shape, self._most_splits
        is_coded = np.diff(self.trees.level_start) > 0
        has_gaps = np.isnan(X.min(axis=0)) & ~is_coded
        cell_of = np.empty((n_features, 2), np.int64)
        cell_of[np.argsort(~is_coded, kind="stable")] = np.arange(n_features)[:, None]
        cell_of[has_gaps, 1] = n_features + np.arange(has_gaps.sum())
        n_coded, n_cells = int(is_coded.sum()), n_features + int(has_gaps.sum()) + 1
        width = n_features + -n_features % WIDTH
        n_directions = n_splits + 1 if width <= _WIDEST_DIRECTION else 0
        directions = aligned(n_directions * width, np.int16)
        directions[:width] = 0
        return Block(
            cell_of=cell_of,
            n_coded=n_coded,
            n_cells=n_cells,
            width=width,
            cells=np.empty((n_rows, n_cells), np.int64),
            scores=aligned(n_rows * width, np.int16),
            levels=np.empty((n_rows, n_coded), np.uint32),
            nodes=np.empty(2 * n_splits + 1, NODE),
            node_of=np.empty(n_splits + 1, np.uint32),
            direction_of=np.empty(2 * n_splits + 1, np.uint32),
            directions=directions,
            rows=np.empty(n_rows + 1, np.uint32),
            moving=np.empty(N_MOVING, np.uint32),
            lines=np.empty(N_MOVING, np.uint32),
            places=np.empty(N_MOVING, np.uint32),
            projections=np.empty(N_MOVING, np.int32),
            products=aligned(N_MOVING * WIDTH, np.int32),
        )


def _parts(whole: slice, most: int) -> Iterator[slice]:
    """Cut a range into the fewest equal parts that have at most `most` each."""
    start, size = int(whole.start), int(whole.stop - whole.start)
    count = -(-size // most)
    for i in range(count):
        yield slice(start + size * i // count, start + size * (i + 1) // count)


def _asked(mask: np.ndarray, trees: slice, rows: slice) -> np.ndarray:
    """Return 0 where a tree is asked about a row, and -1 elsewhere."""
    if mask.size:
        return np.subtract(mask[trees, rows], 1, dtype=np.int32, order="C")
    return np.zeros((trees.stop - trees.start, rows.stop - rows.start), np.int32)


def _dense(X: Matrix, rows: slice) -> np.ndarray:
    """Return some rows as an array."""
    if isinstance(X, np.ndarray):
        return X[rows]
    data, columns, edges = _entries(X, rows)
    block = np.zeros((len(edges) - 1, X.shape[1]))
    block[np.repeat(np.arange(len(block)), np.diff(edges)), columns] = data
    return block


def _entries(X: Any, rows: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the data, columns and boundaries of some rows of a CSR matrix."""
    edges = X.indptr[rows.start : rows.stop + 1]
    data, columns = X.data[edges[0] : edges[-1]], X.indices[edges[0] : edges[-1]]
    is_whole = len(edges) == rows.stop - rows.start + 1 and (np.diff(edges) >= 0).all()
    is_whole = is_whole and len(data) == len(columns) == edges[-1] - edges[0]
    if not is_whole or ((columns < 0) | (columns >= X.shape[1])).any():
        raise ValueError("The sparse matrix has an index out of range.")
    return (
        read_only(data, np.float64),
        read_only(columns, np.int64),
        read_only(edges - edges[0], np.int64),
    )
