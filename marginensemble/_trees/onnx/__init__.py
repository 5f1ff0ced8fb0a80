"""Trees as ONNX nodes.

Axis-aligned trees and small oblique ones go to the runtime's tree operator. Large
oblique trees are walked with general operators. Both only find each row's leaf. What
the leaves add is then summed in the trees' own order, so that the sums round as the
compiled predictor's do, whatever the runtime's threads.
"""

from collections.abc import Callable

import numpy as np

from ..._graph import Graph, Port
from ..layout import TreeArrays, take
from ..leaves import LeafVotes
from . import tree_operator, walk
from .outcomes import list_outcomes, sum_outcomes

# The tree operator is quickest when many rows pass through a tree while it is cached.
_BLOCK_CELLS = 2**22


def add_votes(
    graph: Graph, encoded: str, trees: TreeArrays, votes: LeafVotes, n_classes: int
) -> str:
    """Add the nodes that sum what the trees' leaves add: (n_rows, n_classes).

    A leaf may add any finite amounts, to any number of different classes.
    """
    n_trees, outcomes = len(trees.codes), list_outcomes(votes, n_classes)
    leaf_start = trees.split_start + np.arange(n_trees + 1)
    of_leaves = np.split(outcomes.of_leaf, leaf_start[1:-1])
    is_plain = tree_operator.is_axis_aligned(trees)
    is_small = tree_operator.is_small(trees)
    groups = [
        (method.find_outcomes, members)
        for method, chosen in [
            (tree_operator, is_plain),
            (tree_operator, ~is_plain & is_small),
            (walk, ~is_plain & ~is_small),
        ]
        for members in method.group(trees, np.flatnonzero(chosen))
    ]
    order = np.argsort(np.concatenate([members for _, members in groups]))

    def vote(block: str) -> Port:
        rows = _similar_rows_together(graph, block, trees, *groups[0])
        block = graph("Gather", block, rows)
        found = []
        for find_outcomes, members in groups:
            of_leaf = np.concatenate([of_leaves[index] for index in members])
            reached = find_outcomes(graph, block, take(trees, members), of_leaf)
            found.append(graph("Transpose", reached))
        by_tree = graph("Gather", graph("Concat", *found, axis=0), order)
        sums = sum_outcomes(graph, graph("Transpose", by_tree), n_trees, outcomes)
        sums = graph("ScatterND", sums, graph("Unsqueeze", rows, [1]), sums)
        return Port(sums, np.float64, [None, n_classes])

    widest = max(n_trees, len(trees.centre), n_classes)
    return graph.by_blocks(encoded, _BLOCK_CELLS // widest, vote)


def _similar_rows_together(
    graph: Graph,
    block: str,
    trees: TreeArrays,
    find_outcomes: Callable[..., str],
    members: np.ndarray,
) -> str:
    """Order the rows by their leaves in one tree.

    Neighbours then take similar paths in the others too. The processor mispredicts
    fewer branches, which saves about a fifth of the time.
    """
    tree = take(trees, members[:1])
    leaves = find_outcomes(graph, block, tree, np.arange(len(tree.column) + 1))
    return graph.argsort(graph("Reshape", leaves, [-1]))
