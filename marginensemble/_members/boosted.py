"""A member made of boosted trees, whose leaves add to the classes' log odds."""

from typing import Any

import numpy as np

from .._checks import require
from .._graph import Graph
from .._table import Matrix
from .._trees import storage
from .._trees.importances import importances, used_columns
from .._trees.layout import STEP_UNIT, TreeArrays, starts
from .._trees.leaves import LeafVotes, leaf_weights
from .._trees.onnx import add_votes
from .._trees.predictor import Predictor
from .block import ProbabilityBlock


class BoostedTrees(ProbabilityBlock):
    """The trees of some boosted members, whose log odds are averaged.

    Parameters
    ----------
    splits : TreeArrays
        The trees. Their leaves' entries are not used.
    steps : ndarray of shape (n_leaves, n_classes), dtype=int16
        What each leaf adds, in `STEP_UNIT`. Sums of integers are exact in any order.
    start : ndarray of shape (n_classes,)
        The mean log odds before any tree.
    n_members : int
        The number of members that the trees belong to.
    """

    kind = "boosted trees"

    def __init__(
        self, splits: TreeArrays, steps: np.ndarray, start: np.ndarray, n_members: int
    ) -> None:
        super().__init__(len(splits.centre), len(start))
        self.splits, self.steps, self.start = splits, steps, start
        self.n_members, self.predictor = n_members, Predictor(splits, n_classes=2)
        self.first_leaf = starts(np.diff(splits.split_start) + 1)[:-1]

    @property
    def cost(self) -> int:
        return len(self.first_leaf)

    def probabilities(self, X: Matrix) -> np.ndarray:
        from .._trees.kernels.boost import add_steps  # loads numba

        sums = np.zeros((X.shape[0], self.n_classes), np.int32)
        for trees, rows, leaves in self.predictor.batches(X, slice(0, len(sums))):
            add_steps(self.first_leaf[trees], leaves, self.steps, sums[rows])
        log_odds = sums * (STEP_UNIT / self.n_members) + self.start
        odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def used_columns(self) -> np.ndarray:
        return np.atleast_2d(used_columns(self.splits).any(axis=0))

    def importances(self) -> np.ndarray:
        return importances(self.splits, tree_weights=self._tree_sizes())

    def thresholds(self, column: int) -> np.ndarray:
        return self.splits.threshold[self.splits.column == column]

    def add_to_graph(self, graph: Graph, encoded: str, voting: str) -> str:
        is_listed = self.steps != 0
        is_listed[:, 0] |= ~is_listed.any(axis=1)  # A leaf needs an entry.
        leaf, classes = np.nonzero(is_listed)
        amounts = self.steps[is_listed].astype(np.float64)
        votes = LeafVotes(starts(is_listed.sum(axis=1)), leaf, classes, amounts)
        sums = add_votes(graph, encoded, self.splits, votes, self.n_classes)
        log_odds = graph("Mul", sums, STEP_UNIT / self.n_members)
        return graph("Softmax", graph("Add", log_odds, self.start), axis=1)

    def to_state(self) -> dict[str, Any]:
        return {
            "splits": storage.to_state(self.splits),
            "steps": self.steps,
            "start": self.start,
            "n_members": self.n_members,
        }

    @classmethod
    def from_state(
        cls, state: dict[str, Any], n_features: int, n_classes: int
    ) -> "BoostedTrees":
        splits = storage.from_state(state["splits"], n_classes=2)
        steps = np.require(state["steps"], np.int16, ["C", "ALIGNED", "WRITEABLE"])
        require(steps.shape == (len(splits.entry_start) - 1, n_classes), "steps")
        block = cls(splits, steps, state["start"], int(state["n_members"]))
        require(block.start.shape == (n_classes,) and block.n_members > 0, "start")
        require(block.n_features == n_features, "the number of columns")
        return block

    def _tree_sizes(self) -> np.ndarray:
        """Return each tree's mean squared step, which is about what it gained."""
        masses = leaf_weights(self.splits)[1]
        squares = (self.steps.astype(np.float32) ** 2).sum(axis=1)
        totals = np.add.reduceat(masses, self.first_leaf)
        return np.add.reduceat(masses * squares, self.first_leaf) / totals
