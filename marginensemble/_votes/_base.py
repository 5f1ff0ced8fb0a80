"""What every kind of ensemble can say about its members."""

from abc import ABC, abstractmethod
from typing import Any

import joblib
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from .._table import label_indices
from .._table.limits import check_length

Matrix = Any  # a dense array, or a sparse one in CSR format
Mask = NDArray[np.bool_]
Indices = NDArray[np.integer[Any]]

_BATCH_ROWS = 2**16


class UnusableRows(ValueError):
    """The rows cannot be matched with the bags of the members."""


class Voters(ABC):
    """The members of a fitted ensemble, each casting one vote for a class index."""

    def __init__(self, estimator: Any, n_members: int, n_spaces: int = 1) -> None:
        self.estimator = estimator
        self.classes = estimator.classes_
        self.n_members = n_members
        self.n_spaces = n_spaces
        self.pruning_digests: tuple[str, ...] = getattr(
            estimator, "pruning_digests_", ()
        )

    @abstractmethod
    def encode(self, X: Any) -> Matrix:
        """Validate the user's rows and return the matrix that the members read."""

    @abstractmethod
    def is_training_data(self, matrix: Matrix, labels: Indices) -> bool:
        """Return whether these are provably the training rows, in their order."""

    @abstractmethod
    def used_columns(self) -> Mask:
        """Return which columns may sway which member: (n_members, n_features)."""

    @abstractmethod
    def bound_obstacles(self, matrix: Matrix, labels: Indices) -> list[str]:
        """Return the reasons why the out-of-bag bound would not cover `predict`."""

    @abstractmethod
    def _votes(self, matrix: Matrix, mask: Mask | None) -> Indices:
        """Return `votes` for one batch of rows."""

    @abstractmethod
    def _out_of_bag(self, matrix: Matrix, labels: Indices) -> Mask:
        """Return `out_of_bag` for an ensemble that was not pruned."""

    def encode_labelled(self, X: Any, y: ArrayLike) -> tuple[Matrix, Indices]:
        """Return the members' matrix and the index of each row's class."""
        matrix = self.encode(X)
        try:
            labels = label_indices(y, self.classes)
        except ValueError as error:
            raise UnusableRows(str(error)) from None
        check_length("y", len(labels), matrix.shape[0])
        return matrix, labels

    def votes(self, matrix: Matrix, mask: Mask | None = None) -> Indices:
        """Return the votes, (n_members, n_rows), and -1 where `mask` is false."""
        n_rows = matrix.shape[0]
        votes = np.empty(
            (self.n_members, n_rows), dtype=np.min_scalar_type(-len(self.classes))
        )
        for start in range(0, n_rows, _BATCH_ROWS):
            rows = slice(start, start + _BATCH_ROWS)
            votes[:, rows] = self._votes(
                matrix if n_rows <= _BATCH_ROWS else matrix[rows],
                None if mask is None else np.ascontiguousarray(mask[:, rows]),
            )
        return votes

    def out_of_bag(self, matrix: Matrix, labels: Indices) -> Mask:
        """Return which training rows each member never saw: (n_members, n_rows)."""
        if self.pruning_digests:
            raise UnusableRows(
                "A pruned model has no out-of-bag rows, because its members were "
                "chosen by looking at the data. Measure it on unseen rows."
            )
        mask = self._out_of_bag(matrix, labels)
        if not mask.any():
            raise UnusableRows(
                "Every member was fitted on every row, so none is out of bag. Fit "
                "with bootstrap=True, or measure on unseen rows."
            )
        return mask

    @staticmethod
    def digest(matrix: Matrix, labels: Indices) -> str:
        """Return a fingerprint by which the same rows are recognised later."""
        if sparse.issparse(matrix):
            parts = [matrix.data, matrix.indices.astype(int), matrix.indptr.astype(int)]
        else:
            parts = [np.ascontiguousarray(matrix)]
        return joblib.hash([*parts, labels], coerce_mmap=True)


def not_training_data() -> UnusableRows:
    """Return the error for out-of-bag figures asked of other rows."""
    return UnusableRows(
        "X and y are not the rows that the estimator was fitted on. Out-of-bag "
        "figures need exactly those rows, in the same order."
    )


def tally(votes: Indices, n_classes: int) -> NDArray[np.int32]:
    """Count the votes for each class on each row: (n_rows, n_classes)."""
    counts = np.empty((votes.shape[1], n_classes), dtype=np.int32)
    step, width = 4096, n_classes + 1  # the extra column collects the -1s
    for start in range(0, len(counts), step):
        block = votes[:, start : start + step]
        cells = block + np.arange(1, block.shape[1] * width, width)
        table = np.bincount(cells.ravel(), minlength=block.shape[1] * width)
        counts[start : start + step] = table.reshape(-1, width)[:, 1:]
    return counts
