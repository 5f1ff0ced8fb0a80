"""The Python side of the compiled predictor: it owns all the memory."""

from collections.abc import Iterator

import numpy as np

from .._table import Matrix
from .layout import TreeArrays

BLOCK_ROWS = 8192  # more share the cost of a split, but outgrow the cache
_BLOCK_CELLS = 2**19


def read_only(array: np.ndarray) -> np.ndarray:
    """Return a read-only view, so that a kernel is compiled for one type only."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


class Predictor:
    """Sends the rows of an encoded matrix down some trees."""

    def __init__(self, trees: TreeArrays, n_classes: int) -> None:
        self.trees, self.n_classes = trees, n_classes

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
        empty, a tree votes only where ``mask[tree, row]``.
        """
        from .kernels.predict import Block, vote

        n_features = len(self.trees.centre)
        if (X.shape[1], soft.shape[1]) != (n_features, self.n_classes):
            raise ValueError(
                f"The trees need {n_features} columns and {self.n_classes} classes, "
                f"not {X.shape[1]} and {soft.shape[1]}."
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
            vote(self.trees, values, first, mask, block, soft, hard, votes)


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
