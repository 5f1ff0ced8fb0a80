"""Members that are decision trees in plain arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._checks import require
from .._graph import Graph
from .._table import Matrix
from .._trees import storage
from .._trees.importances import importances, used_columns
from .._trees.layout import TreeArrays, join, take
from .._trees.leaves import leaf_votes
from .._trees.onnx import add_votes
from .._trees.predictor import Predictor
from .block import Block, Tally


class Trees(Block):
    """Decision trees, each of which is one voter."""

    kind = "trees"
    releases_gil = True
    trees: TreeArrays

    def __init__(self, trees: TreeArrays, n_classes: int) -> None:
        super().__init__(len(trees.centre), n_classes)
        self.trees, self.predictor = trees, Predictor(trees, n_classes)

    def __len__(self) -> int:
        return len(self.trees.split_start) - 1

    def vote(self, X: Matrix, rows: slice, mask: np.ndarray, tally: Tally) -> None:
        self.predictor.vote(X, rows, mask, *tally)

    def take(self, indices: Sequence[int]) -> Block:
        return Trees(take(self.trees, indices), self.n_classes)

    def used_columns(self) -> np.ndarray:
        return used_columns(self.trees)

    def importances(self) -> np.ndarray:
        return importances(self.trees)

    def thresholds(self, column: int) -> np.ndarray:
        return self.trees.threshold[self.trees.column == column]

    def add_to_graph(self, graph: Graph, encoded: str, voting: str) -> str:
        votes = leaf_votes(self.trees, voting)
        return add_votes(graph, encoded, self.trees, votes, self.n_classes)

    def to_state(self) -> dict[str, Any]:
        return storage.to_state(self.trees)

    @classmethod
    def from_state(
        cls, state: dict[str, Any], n_features: int, n_classes: int
    ) -> Block:
        block = Trees(storage.from_state(state, n_classes), n_classes)
        require(block.n_features == n_features, "the number of columns")
        return block


def with_more_trees(blocks: Sequence[Block], more: Block) -> list[Block]:
    """Append a block of trees, to the last block if both scale the columns alike."""
    last, new = blocks[-1].trees, more.trees
    if (
        last is None
        or new is None
        or not np.array_equal((last.centre, last.scale), (new.centre, new.scale))
    ):
        return [*blocks, more]
    return [*blocks[:-1], Trees(join([last, new]), more.n_classes)]
