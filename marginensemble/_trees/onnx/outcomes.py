"""What rows gain by reaching leaves, and its sum over the trees."""

from typing import NamedTuple

import numpy as np

from ..._graph import Graph, Port
from ..leaves import LeafVotes

_BLOCK_CELLS = 2**16
_FEW_CLASSES = 16  # up to here, adding zeros costs less than skipping them


class Outcomes(NamedTuple):
    """Rows of amounts. The leaves that cast one whole vote for a class share a row."""

    of_leaf: np.ndarray  # (n_leaves,)
    classes: np.ndarray  # (n_outcomes, width)
    amounts: np.ndarray  # (n_outcomes, width), padded with zeros
    n_classes: int


def list_outcomes(votes: LeafVotes, n_classes: int) -> Outcomes:
    """Give each leaf a row of amounts, with every class unless that wastes much."""
    sizes = np.diff(votes.start)
    is_whole_vote = (sizes[votes.leaf] == 1) & (votes.shares == 1)
    has_own_row = np.ones(len(sizes), dtype=bool)
    has_own_row[votes.leaf[is_whole_vote]] = False
    of_leaf = n_classes - 1 + has_own_row.cumsum()
    of_leaf[votes.leaf[is_whole_vote]] = votes.classes[is_whole_vote]

    if n_classes <= max(_FEW_CLASSES, 2 * sizes.max()):
        width, places = n_classes, votes.classes
    else:
        width = max(sizes.max(), 1)
        places = np.arange(len(votes.leaf)) - votes.start[votes.leaf]
    shape = (n_classes + has_own_row.sum(), width)
    classes, amounts = np.zeros(shape, np.int32), np.zeros(shape)
    classes[of_leaf[votes.leaf], places] = votes.classes
    amounts[of_leaf[votes.leaf], places] = votes.shares
    return Outcomes(of_leaf, classes, amounts, n_classes)


def sum_outcomes(graph: Graph, reached: str, n_trees: int, outcomes: Outcomes) -> str:
    """Turn the outcomes, of shape (n_rows, n_trees), into each row's sums by class."""
    n_classes, width = outcomes.n_classes, outcomes.amounts.shape[1]

    def add_up(block: str) -> Port:
        if width == n_classes:
            amounts = graph("Gather", outcomes.amounts, graph("Transpose", block))
            sums = graph("ReduceSum", amounts, [0], keepdims=0)
        else:
            classes, amounts = (
                graph("Flatten", graph("Gather", part, block))
                for part in (outcomes.classes, outcomes.amounts)
            )
            zeros = graph.repeat(np.zeros(n_classes), like=block)
            sums = graph(
                "ScatterElements", zeros, classes, amounts, axis=1, reduction="add"
            )
        return Port(sums, np.float64, [None, n_classes])

    return graph.by_blocks(reached, _BLOCK_CELLS // (n_trees * width), add_up)
