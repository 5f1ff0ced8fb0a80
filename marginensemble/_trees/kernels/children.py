"""Carrying out a split, and keeping the nodes that wait for their turn."""

from typing import Any, NamedTuple

import numpy as np

from ..layout import PROJECTION
from .cuts import key_range, nearest_keys, send_missing
from .jit import step
from .nodes import Node, divide
from .screen import Scratch
from .splits import Split, read_candidate
from .table import Table

PENDING = np.dtype(
    [
        ("start", np.int64),  # of the node's rows, among those of all nodes
        ("n_rows", np.int64),
        ("first_run", np.int64),
        ("n_runs", np.int64),
        ("weight", np.float64),
        ("depth", np.int64),
        ("link", np.int64),  # its place in the flattened `children`; -1 for the root
        ("low", np.float64),  # as in Judge
        ("high", np.float64),
    ]
)


class Children(NamedTuple):
    """The two sides of a split."""

    left: Node
    right: Node
    start: int  # of their rows, among those of all nodes
    lower: int  # the greatest key on the left
    upper: int  # the least key on the right
    missing_right: bool
    trend: int  # the monotonic constraint on the column


@step
def node_of(item: Any, nodes: Node) -> Node:
    """Return the node of a PENDING record."""
    rows = nodes.rows[item.start : item.start + item.n_rows]
    runs = nodes.runs[item.first_run : item.first_run + item.n_runs]
    return Node(rows, runs, item.weight)


@step
def make_children(
    table: Table,
    item: Any,
    split: Split,
    weights: np.ndarray,
    nodes: Node,
    scratch: Scratch,
) -> Children:
    """Divide a node into the other half of `nodes`, which leaves it as it was."""
    node, slot, (_, cut, missing_right) = node_of(item, nodes), split.slot, split.cut
    n_rows, keys = len(node.rows), scratch.keys[split.line if split.line > 0 else 0 :]
    if split.line < 0:
        read_candidate(table, slot, split.direction, node.rows, scratch, keys)
    has_missing = slot != PROJECTION and table.slots[slot].has_missing
    if has_missing:
        lowest, highest, has_missing = key_range(keys, n_rows)
        if cut < lowest:  # Missing values that are split off go right.
            cut, missing_right = highest, True
        send_missing(keys, n_rows, missing_right)

    half = len(nodes.rows) >> 1
    start = item.start + half if item.start < half else item.start - half
    stop = start + n_rows
    room = Node(nodes.rows[start:stop], nodes.runs[start:stop], 0.0)
    left, right = divide(node, keys, cut, weights, room)
    lower, upper = nearest_keys(keys, n_rows, cut)
    if not has_missing:  # Any that are met later follow the side with more rows.
        missing_right = len(right.rows) > len(left.rows)
    trend = 0 if slot == PROJECTION else table.slots[slot].trend
    return Children(left, right, start, lower, upper, missing_right, trend)


@step
def are_allowed(children: Children, item: Any, least_weight: float, rules: Any) -> bool:
    """Check the limits exactly, since what held for a sample need not hold for all."""
    left, right = children.left, children.right
    allowed = (len(left.rows) >= rules.min_leaf) & (len(right.rows) >= rules.min_leaf)
    allowed &= (left.weight >= least_weight) & (right.weight >= least_weight)
    if allowed and children.trend:
        a, b = second_share(left), second_share(right)
        allowed = (
            (item.low <= a) & (a <= item.high) & (item.low <= b) & (b <= item.high)
        )
        allowed &= (b - a) * children.trend >= 0
    return allowed


@step
def push_children(pending: np.ndarray, children: Children, index: int) -> None:
    """Replace the first record, of split `index`, by those of its two children."""
    left, right, start = children.left, children.right, children.start
    depth, low, high = pending[0].depth + 1, pending[0].low, pending[0].high
    left_range = right_range = (low, high)
    if children.trend:  # No leaf on one side may pass a leaf on the other.
        middle = (second_share(left) + second_share(right)) / 2
        left_range = (low, middle) if children.trend > 0 else (middle, high)
        right_range = (middle, high) if children.trend > 0 else (low, middle)
    edge = start + len(left.rows)
    first_run = edge + len(right.rows) - len(right.runs)
    push(pending[0], right, edge, first_run, depth, 2 * index + 1, right_range)
    push(pending[1], left, start, start, depth, 2 * index, left_range)


@step
def push(
    item: Any,
    node: Node,
    start: int,
    first_run: int,
    depth: int,
    link: int,
    share_range: tuple[float, float],
) -> None:
    """Fill in a PENDING record."""
    item.start, item.n_rows, item.weight = start, len(node.rows), node.weight
    item.first_run, item.n_runs = first_run, len(node.runs)
    item.depth, item.link = depth, link
    item.low, item.high = share_range


@step
def second_share(node: Node) -> float:
    """Return the second class's share of a node's weight."""
    weight = 0.0
    for c in range(len(node.runs)):
        weight += node.runs[c].weight * (node.runs[c].label == 1)
    return weight / node.weight
