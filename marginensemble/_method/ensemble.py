"""What the tools know of a fitted ensemble, whether it is ours or scikit-learn's."""

from abc import ABC, abstractmethod
from typing import Any

import joblib
import numpy as np
from numpy.typing import ArrayLike

from .._formulas.domain import Floats, Integers, Mask
from .._formulas.margins import vote_margins
from .._table import Matrix, check_rows, label_indices
from .._table.limits import check_length
from .committee import Committee

NOT_TRAINING_DATA = (
    "X and y are not the rows that the estimator was fitted on. Out-of-bag figures "
    "need exactly those rows, in the same order."
)


class Ensemble(ABC):
    """A committee, with the way that it reads rows and what it knows of its bags."""

    classes: np.ndarray
    committee: Committee
    pruning_digests: tuple[str, ...]  # of the rows that the members were chosen on

    @property
    def n_spaces(self) -> int:
        """The number of candidates among which the data chose each member's space."""
        return 1

    @abstractmethod
    def encode(self, X: Any) -> Matrix:
        """Check the user's rows, and return the matrix that the members read."""

    @abstractmethod
    def is_training_data(self, matrix: Matrix, labels: Integers) -> bool:
        """Return whether these are provably the training rows, in their order."""

    @abstractmethod
    def bound_obstacles(self, matrix: Matrix, labels: Integers) -> list[str]:
        """Return the reasons why the out-of-bag bound would not cover `predict`."""

    @abstractmethod
    def _out_of_bag(self, matrix: Matrix, labels: Integers) -> Mask:
        """Return `out_of_bag` for an ensemble that was not pruned."""

    def encode_labelled(self, X: Any, y: ArrayLike) -> tuple[Matrix, Integers]:
        """Return the members' matrix and the index of each row's class."""
        check_rows(X, y=y)
        matrix, labels = self.encode(X), label_indices(y, self.classes)
        check_length("y", len(labels), matrix.shape[0])
        return matrix, labels

    def out_of_bag(self, matrix: Matrix, labels: Integers) -> Mask:
        """Return which training rows each member never saw: (n_members, n_rows)."""
        if self.pruning_digests:
            raise ValueError(
                "A pruned model has no out-of-bag rows, because its members were "
                "chosen by looking at the data. Measure it on unseen rows."
            )
        mask = self._out_of_bag(matrix, labels)
        if not mask.any():
            raise ValueError(
                "Every member was fitted on every row, so none is out of bag. Fit "
                "with bootstrap=True, or measure on unseen rows."
            )
        return mask

    def margins(self, X: Any, y: ArrayLike, *, oob: bool) -> tuple[Floats, Integers]:
        """Return the rows' margins and class indices."""
        votes, labels = self._margin_votes(X, y, oob)
        return vote_margins(votes, labels), labels

    def count_votes(
        self, X: Any, y: ArrayLike, *, oob: bool
    ) -> tuple[Integers, Integers]:
        """Return each row's hard votes for each class, and its class index."""
        self.committee.check_divisible()
        return self._margin_votes(X, y, oob)

    def _margin_votes(
        self, X: Any, y: ArrayLike, oob: bool
    ) -> tuple[np.ndarray, Integers]:
        matrix, labels = self.encode_labelled(X, y)
        mask = self.out_of_bag(matrix, labels) if oob else None
        return self.committee.margin_votes(matrix, mask), labels

    def has_memorised(self, matrix: Matrix, labels: Integers) -> bool:
        """Return whether these rows are evidently among the training rows."""
        return False

    def fingerprint(self, matrix: Matrix, labels: Integers) -> str:
        """Return a digest by which the same rows are recognised later."""
        if isinstance(matrix, np.ndarray):
            parts = [np.ascontiguousarray(matrix)]
        else:
            parts = [matrix.data, matrix.indices.astype(int), matrix.indptr.astype(int)]
        return joblib.hash([*parts, labels], coerce_mmap=True)
