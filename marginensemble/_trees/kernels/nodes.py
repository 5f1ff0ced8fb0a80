"""The rows of a node: sampling them, and dividing them between two children.

The rows of each class lie together, as a *run*.
"""

from typing import Any, NamedTuple

import numpy as np

from .jit import step
from .random import uniform
from .table import LAST_KEY, last_at_most

RUN = np.dtype(
    [("weight", np.float64), ("size", np.uint32), ("label", np.uint32)], align=True
)
SAMPLED_CLASS = np.dtype(
    [("start", np.int64), ("stop", np.int64), ("weight", np.int64)], align=True
)
_LEAST_PER_CLASS = 16


class Node(NamedTuple):
    """Some rows of a bag."""

    rows: np.ndarray  # uint32
    runs: np.ndarray  # RUN records, in the order of the rows
    weight: float


class Labelled(NamedTuple):
    """The rows that bags are drawn from."""

    order: np.ndarray  # uint32, the rows in order of class
    class_start: np.ndarray  # int64 (n_classes + 1,), into `order`
    weights: np.ndarray  # float64 for each row of the table; empty if all weigh 1


class Sample(NamedTuple):
    """The rows on which a node compares cuts, or room for them.

    Weights are whole numbers, so that their sums are exact.
    """

    rows: np.ndarray  # uint32
    weights: np.ndarray  # int32
    weight_before: np.ndarray  # int32, that of the earlier rows of the same class
    classes: np.ndarray  # SAMPLED_CLASS records, one for each run of the node
    weight: int
    is_weighted: bool  # if not, the rows of a class weigh the same


@step
def open_bag(
    labelled: Labelled, counts: np.ndarray, weights: np.ndarray, room: Node
) -> tuple[Node, np.ndarray]:
    """List the rows with a positive count, and write their weights to `weights`.

    Returns the node, and `weights`, or none of it if all rows weigh 1.
    """
    n_rows = n_runs = most = 0
    for row in range(len(weights)):
        most |= counts[row] if counts[row] > 0 else 0
    is_weighted = len(labelled.weights) > 0
    weights = weights[: len(weights) if most > 1 or is_weighted else 0]
    for row in range(len(weights)):
        weights[row] = counts[row] * (labelled.weights[row] if is_weighted else 1.0)
    weight = 0.0
    for label in range(len(labelled.class_start) - 1):
        first = n_rows
        for i in range(labelled.class_start[label], labelled.class_start[label + 1]):
            row = room.rows[n_rows] = labelled.order[i]
            n_rows += counts[row] > 0
        if n_rows > first:
            rows = room.rows[first:n_rows]
            weight += _describe_run(room.runs[n_runs], rows, label, weights)
            n_runs += 1
    return Node(room.rows[:n_rows], room.runs[:n_runs], weight), weights


@step
def take_sample(
    node: Node,
    quota: int,
    weights: np.ndarray,
    room: Sample,
    ones: np.ndarray,
    state: np.ndarray,
) -> Sample:
    """Take all rows of a small node, or else about `quota`, equally from each class.

    A row's chance follows its weight, and each class keeps its weight in the node.
    `weights` has an entry for each row of the table, or none if all weigh 1.
    """
    n_rows, n_classes, is_weighted = len(node.rows), len(node.runs), len(weights) > 0
    classes = room.classes[:n_classes]
    if n_rows <= 2 * quota and not is_weighted:
        start = 0
        for c in range(n_classes):
            size = node.runs[c].size
            classes[c].start, classes[c].stop = start, start + size
            classes[c].weight = size
            start += size
        return Sample(node.rows, ones, ones, classes, n_rows, False)

    most = n_rows if n_rows <= 2 * quota else max(quota // n_classes, _LEAST_PER_CLASS)
    scale = min(2**30, LAST_KEY - 1 - n_rows) / node.weight
    start = count = total = 0
    for c in range(n_classes):
        run, first, taken = node.runs[c], count, 0
        rows = node.rows[start : start + run.size]
        if run.size <= most:
            for i in range(len(rows)):
                weight = weights[rows[i]] if is_weighted else 1.0
                room.rows[count], room.weights[count] = rows[i], int(weight * scale) + 1
                count += 1
        else:
            unit = int(run.weight * scale / most) + 1
            count += _thin_out(
                rows, run.weight, weights, most, unit, room, count, state
            )
        for i in range(first, count):
            room.weight_before[i] = taken
            taken += room.weights[i]
        classes[c].start, classes[c].stop, classes[c].weight = first, count, taken
        start, total = start + run.size, total + taken
    rows = room.rows[:count]
    return Sample(rows, room.weights, room.weight_before, classes, total, is_weighted)


@step
def _thin_out(
    rows: np.ndarray,
    weight: float,
    weights: np.ndarray,
    n_draws: int,
    unit: int,
    room: Sample,
    first: int,
    state: np.ndarray,
) -> int:
    """Draw rows at equal steps of weight, each draw worth `unit`, and count them."""
    position = 0.01 + 0.98 * uniform(state)  # Rounding must not add or lose a draw.
    if len(weights) == 0:
        stride = len(rows) / n_draws
        for i in range(n_draws):
            room.rows[first + i] = rows[int((position + i) * stride)]
            room.weights[first + i] = unit
        return n_draws
    draws_per_weight, count, n_drawn = n_draws / weight, 0, 0
    for i in range(len(rows)):
        position += weights[rows[i]] * draws_per_weight
        n_new = int(position) - n_drawn
        room.rows[first + count], room.weights[first + count] = rows[i], n_new * unit
        count, n_drawn = count + (n_new > 0), n_drawn + n_new
    return count


@step
def draw_classes(sample: Sample, state: np.ndarray) -> tuple[int, int]:
    """Draw two different classes by weight, and return their places in the sample."""
    if len(sample.classes) == 2:
        first = int(uniform(state) * sample.weight >= sample.classes[0].weight)
        return first, 1 - first
    point, first = int(uniform(state) * sample.weight), 0
    for c in range(len(sample.classes) - 1):
        point -= sample.classes[c].weight
        first += point >= 0
    rest = sample.weight - sample.classes[first].weight
    point, second = int(uniform(state) * rest), 0
    for c in range(len(sample.classes) - 1):
        point -= sample.classes[c].weight * (c != first)
        second += point >= 0
    return first, second


@step
def place_at(sample: Sample, c: int, share: float) -> int:
    """Return the place of the row that lies this share of the way through a class."""
    members = sample.classes[c]
    if sample.is_weighted:
        before = sample.weight_before[members.start : members.stop]
        return members.start + last_at_most(before, int(share * members.weight))
    return members.start + int(share * (members.stop - members.start))


@step
def divide(
    node: Node, keys: np.ndarray, cut: int, weights: np.ndarray, room: Node
) -> tuple[Node, Node]:
    """Copy the rows whose keys are at most `cut`, and the others, into two new nodes.

    They fill a `room` of the node's size from its two ends.
    """
    n_rows, rows, runs = len(node.rows), room.rows, room.runs
    n_left = n_left_runs = start = 0
    first_right_run, left_weight, right_weight = n_rows, 0.0, 0.0
    for c in range(len(node.runs)):
        label, stop, before = (
            int(np.int64(node.runs[c].label)),
            start + node.runs[c].size,
            n_left,
        )
        for i in range(start, stop):
            # A row is written to both sides, since a branch could not be predicted.
            rows[n_left] = rows[n_rows - 1 - i + n_left] = node.rows[i]
            n_left += keys[i] <= cut
        part = rows[before:n_left]
        if len(part):
            left_weight += _describe_run(runs[n_left_runs], part, label, weights)
            n_left_runs += 1
        part = rows[n_rows - stop + n_left : n_rows - start + before]
        if len(part):
            first_right_run -= 1
            right_weight += _describe_run(runs[first_right_run], part, label, weights)
        start = stop
    return (
        Node(rows[:n_left], runs[:n_left_runs], left_weight),
        Node(rows[n_left:], runs[first_right_run:], right_weight),
    )


@step
def _describe_run(run: Any, rows: np.ndarray, label: int, weights: np.ndarray) -> float:
    """Fill in the record of a run, and return its weight."""
    weight = float(len(rows))
    if len(weights):
        weight = 0.0
        for i in range(len(rows)):
            weight += weights[rows[i]]
    run.weight, run.size, run.label = weight, len(rows), label
    return weight
