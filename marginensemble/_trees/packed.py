"""Fitted trees, and what can be asked of them."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .._table import Matrix
from .layout import TreeArrays, cut_out, join
from .storage import from_state, to_state

BLOCK_ROWS = 8192  # more share the cost of a split, but outgrow the cache
_BLOCK_CELLS = 2**19


def read_only(array: np.ndarray) -> np.ndarray:
    """Return a read-only view, so that a kernel is compiled for one type only."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


class PackedTrees:
    """Decision trees in plain arrays: the forest's own, or scikit-learn's.

    Attributes
    ----------
    arrays : TreeArrays
        The trees. They read the encoded matrix, with all of its columns.
    n_classes : int
        The width of a vote.
    """

    def __init__(self, arrays: TreeArrays, n_classes: int) -> None:
        self.arrays, self.n_classes = arrays, n_classes

    def __len__(self) -> int:
        return len(self.arrays.split_start) - 1

    def __getstate__(self) -> dict[str, Any]:
        return to_state(self.arrays, self.n_classes)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.arrays, self.n_classes = from_state(state)

    def take(self, indices: Iterable[int]) -> "PackedTrees":
        """Return a copy of some of the trees."""
        parts = [cut_out(self.arrays, index, index + 1) for index in indices]
        return PackedTrees(join(parts), self.n_classes)

    def vote(
        self,
        X: Matrix,
        rows: slice,
        mask: np.ndarray,
        soft: np.ndarray,
        hard: np.ndarray,
        votes: np.ndarray,
    ) -> None:
        """Vote on some rows of an encoded matrix; see `Committee.tally`."""
        from .kernels.predict import Block, vote

        n_features = len(self.arrays.centre)
        if (X.shape[1], soft.shape[1]) != (n_features, self.n_classes):
            raise ValueError(
                f"The trees need {n_features} columns and {self.n_classes} classes, "
                f"not {X.shape[1]} and {soft.shape[1]}. A saved model may be damaged."
            )
        size = min(rows.stop - rows.start, BLOCK_ROWS, _BLOCK_CELLS // n_features + 1)
        width = n_features + -n_features % 32  # whole vector registers
        block = Block(
            scores=np.empty((size, width), np.int16),
            direction=np.zeros(width, np.int16),
            scored_by=np.empty(n_features, np.int32),
            rows=np.empty((2, size), np.uint32),
            sums=np.zeros(size, np.int32),
            pending=np.empty((size, 3), np.int32),
        )
        mask = read_only(mask)
        for first, values in _dense_blocks(X, rows, size):
            vote(self.arrays, values, first, mask, block, soft, hard, votes)

    def used_columns(self) -> np.ndarray:
        """Return a mask of shape (n_trees, n_features) of what each tree reads."""
        splits, columns, _ = self._readings()
        used = np.zeros((len(self), len(self.arrays.centre)), dtype=bool)
        used[self._tree_of_split()[splits], columns] = True
        return used

    def importances(self) -> np.ndarray:
        """Return each column's share of the fall in impurity, as a mean over trees.

        A projection's gain is divided in proportion to the size of its weights.
        """
        splits, columns, shares = self._readings()
        trees, gain = self._tree_of_split(), self.arrays.gain.astype(np.float64)
        totals = np.bincount(trees, gain, len(self))[trees]
        gain = np.divide(gain, totals, out=gain, where=totals > 0)
        credit = np.bincount(columns, gain[splits] * shares, len(self.arrays.centre))
        return credit / (credit.sum() or 1.0)

    def _tree_of_split(self) -> np.ndarray:
        return np.repeat(np.arange(len(self)), np.diff(self.arrays.split_start))

    def _readings(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """List each time that a split reads a column, with its share in the split."""
        trees = self.arrays
        plain = np.flatnonzero(trees.column >= 0)
        n_terms = np.diff(trees.term_start).astype(np.intp)
        owners = np.repeat(np.arange(len(n_terms)), n_terms)
        sizes = np.abs(trees.term_weight).astype(np.float64)
        shares = sizes / np.bincount(owners, sizes)[owners]
        return (
            np.concatenate([plain, owners]),
            np.concatenate([trees.column[plain], trees.term_column], dtype=np.intp),
            np.concatenate([np.ones(len(plain)), shares]),
        )


def _dense_blocks(
    X: Matrix, rows: slice, size: int
) -> Iterator[tuple[int, np.ndarray]]:
    """Yield a first row and a dense block. Sparse rows pass through one buffer."""
    buffer = np.zeros((0 if isinstance(X, np.ndarray) else size, X.shape[1]))
    for first in range(rows.start, rows.stop, size):
        stop = min(first + size, rows.stop)
        if isinstance(X, np.ndarray):
            yield first, read_only(X[first:stop])
            continue
        stored = slice(X.indptr[first], X.indptr[stop])
        lines = np.repeat(np.arange(stop - first), np.diff(X.indptr[first : stop + 1]))
        buffer[lines, X.indices[stored]] = X.data[stored]
        yield first, read_only(buffer[: stop - first])
        buffer[lines, X.indices[stored]] = 0.0
