"""Writing splits and leaves to the trees' arrays, in the user's columns and units."""

import numpy as np

from ..layout import PROJECTION, TreeArrays
from .children import Children, second_share
from .jit import step
from .lanes import WIDTH, lane
from .nodes import Node
from .oblique import PROJECTION_TO_KEY
from .splits import Split
from .table import CODE_TO_KEY, LAST_KEY, Table


@step
def record_leaf(node: Node, trees: TreeArrays, leaf: int) -> None:
    """Write a leaf's classes in ascending order, whichever way its runs lie."""
    first, last = trees.entry_start[leaf], len(node.runs) - 1
    is_reversed = node.runs[0].label > node.runs[last].label
    for c in range(last + 1):
        entry = first + (last - c if is_reversed else c)
        trees.entry_class[entry] = node.runs[c].label
        trees.entry_weight[entry] = node.runs[c].weight
    trees.entry_start[leaf + 1] = first + last + 1


@step
def clip_leaf(
    node: Node, low: float, high: float, trees: TreeArrays, leaf: int
) -> None:
    """Rewrite the last leaf so that its second class's share is within a range."""
    share, entry = second_share(node), trees.entry_start[leaf]
    if low <= share <= high:
        return
    share = low if share < low else high
    for label in range(2):
        weight = node.weight * (share if label else 1 - share)
        trees.entry_class[entry], trees.entry_weight[entry] = label, weight
        entry += weight > 0
    trees.entry_start[leaf + 1] = entry


@step
def record_split(
    table: Table, split: Split, children: Children, trees: TreeArrays, index: int
) -> None:
    """Write a split whose threshold lies midway between the children's keys."""
    lower, upper = children.lower, children.upper
    trees.missing_right[index] = children.missing_right
    term, column, threshold = np.int64(trees.term_start[index]), PROJECTION, 0.0
    if split.slot == PROJECTION:
        threshold = ((lower + upper) >> 1) - PROJECTION_TO_KEY
        for j in range(WIDTH):
            place = j + lane(split.direction.starts, j)
            weight = trees.term_weight[term] = lane(split.direction.weights, j)
            trees.term_column[term] = table.slots[place].column
            term += weight != 0
    else:
        slot = table.slots[split.slot]
        if slot.value_start == slot.value_stop:
            threshold = ((lower + upper) >> 1) - CODE_TO_KEY
            trees.term_column[term], trees.term_weight[term] = slot.column, 1
            term += 1
        elif upper == LAST_KEY:
            column, threshold = slot.column, np.inf
        else:
            values = table.values[slot.value_start :]
            column, threshold = slot.column, _midpoint(values[lower], values[upper])
    trees.column[index], trees.threshold[index] = column, threshold
    trees.term_start[index + 1] = term


@step
def _midpoint(lower: float, upper: float) -> float:
    """Return a threshold that separates two values, even if they are adjacent."""
    middle = lower / 2 + upper / 2
    return middle if lower <= middle < upper else lower
