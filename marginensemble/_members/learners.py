"""Members that are fitted scikit-learn estimators."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from .._checks import require
from .._table import Matrix
from .._trees.layout import TreeArrays, join, starts
from .._trees.storage import checked
from .block import Block, Tally
from .fitted_learner import FittedLearner, is_tree
from .scikit_trees import pack_scikit_trees
from .trees import Trees

_NODES_PACKED_AT_ONCE = 2**17  # which limits the memory that packing takes


class Learners(Block):
    """Any classifiers, which are asked for their votes one after another."""

    kind = "learners"

    def __init__(
        self, learners: list[FittedLearner], n_features: int, n_classes: int
    ) -> None:
        super().__init__(n_features, n_classes)
        self.learners = learners

    def __len__(self) -> int:
        return len(self.learners)

    def vote(self, X: Matrix, rows: slice, mask: np.ndarray, tally: Tally) -> None:
        everyone = np.arange(rows.start, rows.stop)
        for member, learner in enumerate(self.learners):
            asked = everyone[mask[member, rows]] if mask.size else everyone
            if not len(asked):
                continue
            inputs = learner.read(X[asked] if mask.size else X[rows])
            if tally.soft.size:
                tally.soft[asked] += learner.probabilities(inputs, self.n_classes)
            if tally.hard.size or tally.votes.size:
                winners = learner.winners(inputs)
                if tally.hard.size:
                    tally.hard[asked, winners] += 1
                if tally.votes.size:
                    tally.votes[member, asked] = winners

    def take(self, indices: Sequence[int]) -> Block:
        learners = [self.learners[index] for index in indices]
        return Learners(learners, self.n_features, self.n_classes)

    def used_columns(self) -> np.ndarray:
        used = np.zeros((len(self), self.n_features), dtype=bool)
        for member, learner in enumerate(self.learners):
            used[member, learner.columns] = True
        return used

    def importances(self) -> np.ndarray:
        credit = np.zeros(self.n_features)
        for learner in self.learners:
            credit[learner.columns] += learner.importances()
        return credit / (credit.sum() or 1.0)

    def learner(self, index: int) -> Any:
        return self.learners[index].estimator

    def to_state(self) -> dict[str, Any]:
        return {"learners": [learner.to_state() for learner in self.learners]}

    @classmethod
    def from_state(
        cls, state: dict[str, Any], n_features: int, n_classes: int
    ) -> Block:
        return cls(_load_learners(state, n_features), n_features, n_classes)


class TreeLearners(Trees):
    """scikit-learn's decision trees, which vote and are exported as plain arrays.

    The arrays follow from the learners, so they are not saved.
    """

    kind = "tree learners"

    def __init__(
        self, learners: list[FittedLearner], n_levels: np.ndarray, n_classes: int
    ) -> None:
        super().__init__(_pack(learners, n_levels), n_classes)
        self.learners, self.n_levels = learners, n_levels

    def take(self, indices: Sequence[int]) -> Block:
        learners = [self.learners[index] for index in indices]
        return TreeLearners(learners, self.n_levels, self.n_classes)

    def learner(self, index: int) -> Any:
        return self.learners[index].estimator

    def to_state(self) -> dict[str, Any]:
        learners = [learner.to_state() for learner in self.learners]
        return {"learners": learners, "n_levels": self.n_levels}

    @classmethod
    def from_state(
        cls, state: dict[str, Any], n_features: int, n_classes: int
    ) -> Block:
        require(state["n_levels"].shape == (n_features,), "n_levels")
        block = cls(_load_learners(state, n_features), state["n_levels"], n_classes)
        checked(block.trees, n_classes)
        return block


def block_of_learners(
    learners: list[FittedLearner], n_levels: np.ndarray, n_classes: int
) -> Learners | TreeLearners:
    """Return the block that gets the votes of these learners most quickly."""
    if all(is_tree(learner.estimator) for learner in learners):
        return TreeLearners(learners, n_levels, n_classes)
    return Learners(learners, len(n_levels), n_classes)


def _pack(learners: list[FittedLearner], n_levels: np.ndarray) -> TreeArrays:
    level_start = starts(n_levels)
    most_nodes = max(learner.estimator.tree_.node_count for learner in learners)
    batches = gen_batches(len(learners), _NODES_PACKED_AT_ONCE // most_nodes + 1)
    return join(pack_scikit_trees(learners[batch], level_start) for batch in batches)


def _load_learners(state: dict[str, Any], n_features: int) -> list[FittedLearner]:
    learners = [FittedLearner.from_state(each) for each in state["learners"]]
    for learner in learners:
        require(
            0 <= learner.columns.min() <= learner.columns.max() < n_features, "columns"
        )
    return learners
