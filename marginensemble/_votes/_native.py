"""Reading this package's own classifiers."""

from typing import Any

import numpy as np

from .._table import digest
from ._base import Indices, Mask, Matrix, Voters, not_training_data


class NativeVoters(Voters):
    """The members of a MarginForestClassifier or MarginSubspaceClassifier."""

    def __init__(self, estimator: Any) -> None:
        super().__init__(
            estimator, len(estimator.committee_), len(estimator.subspaces_)
        )

    def encode(self, X: Any) -> Matrix:
        return self.estimator.schema_.encode(X)

    def is_training_data(self, matrix: Matrix, labels: Indices) -> bool:
        return digest(matrix, labels) == self.estimator.training_digest_

    def used_columns(self) -> Mask:
        trees = self.estimator.committee_.trees
        if trees is not None:
            return trees.used_columns()
        used = np.zeros((self.n_members, self.estimator.n_features_in_), dtype=bool)
        for member, columns in enumerate(self.estimator.estimators_features_):
            used[member, columns] = True
        return used

    def bound_obstacles(self, matrix: Matrix, labels: Indices) -> list[str]:
        obstacles = list(self.estimator.bag_dependence_)
        if self.estimator.voting_ != "hard":
            obstacles.append("it votes softly, and the bound is for voting='hard'")
        return obstacles

    def _votes(self, matrix: Matrix, mask: Mask | None) -> Indices:
        return self.estimator.committee_.votes(matrix, mask)

    def _out_of_bag(self, matrix: Matrix, labels: Indices) -> Mask:
        if not self.is_training_data(matrix, labels):
            raise not_training_data()
        return self.estimator.bags_.out_of_bag()
