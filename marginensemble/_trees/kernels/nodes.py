"""The rows of a node: listing, sampling, reading and dividing them.

Rows are kept in order of class, so each class is one range of a node.
"""

from typing import NamedTuple

import numpy as np

from ..layout import MAX_SCORE, Columns
from .cuts import BEYOND_KEYS, MISSING_KEY, Cut, Sample, purity, purity_term
from .jit import step
from .random import below

CODE_TO_KEY = MAX_SCORE + 1


class Node(NamedTuple):
    """Some rows of a bag, or room for them. Labels count the classes present."""

    rows: np.ndarray  # uint32
    labels: np.ndarray  # uint16
    weights: np.ndarray  # int64
    totals: np.ndarray  # int64 (n_present,), the weight of each class
    class_start: np.ndarray  # int64 (n_present + 1,), where its rows begin


class Table(NamedTuple):
    """The columns as one tree sees them, with scratch for reading them."""

    columns: Columns
    codes: np.ndarray  # int16, this tree's code for each key of a categorical column
    code_start: np.ndarray  # int64 (n_features + 1,), into codes
    place: np.ndarray  # int32 (n_rows,), where each row was last seen in a node
    labels: np.ndarray  # uint16 (n_rows + n_classes,), of a thin column's entries
    weights: np.ndarray  # int64, the same length


@step
def open_node(bag: Node, start: int, stop: int) -> Node:
    """Total the classes of a range of the bag, and number them from zero."""
    labels, weights = bag.labels[start:stop], bag.weights[start:stop]
    n_present = i = 0
    while i < len(labels):
        bag.class_start[n_present] = i
        label, total = labels[i], 0
        while i < len(labels) and labels[i] == label:
            labels[i] = n_present
            total += weights[i]
            i += 1
        bag.totals[n_present] = total
        n_present += 1
    bag.class_start[n_present] = len(labels)
    totals, class_start = bag.totals[:n_present], bag.class_start[: n_present + 1]
    return Node(bag.rows[start:stop], labels, weights, totals, class_start)


@step
def total_weight(node: Node) -> int:
    total = 0
    for weight in node.totals:
        total += weight
    return total


@step
def node_purity(node: Node, entropy: bool) -> float:
    """Return the score of leaving the node uncut."""
    terms = 0.0
    for total in node.totals:
        terms += purity_term(float(total), entropy)
    return purity(terms, float(total_weight(node)), entropy)


@step
def thin_out(node: Node, quota: int, room: Node, state: np.ndarray) -> Node:
    """Take about `quota` evenly spaced rows of each class, weighted up to match."""
    count = 0
    for label in range(len(node.totals)):
        start, stop = node.class_start[label], node.class_start[label + 1]
        stride = max((stop - start) // quota, 1)
        room.class_start[label], total = count, 0
        for i in range(start + below(state, stride), stop, stride):
            room.rows[count] = node.rows[i]
            room.labels[count] = label
            room.weights[count] = node.weights[i] * stride
            total += room.weights[count]
            count += 1
        room.totals[label] = total
    n_present = len(node.totals)
    room.class_start[n_present] = count
    return Node(
        room.rows[:count],
        room.labels[:count],
        room.weights[:count],
        room.totals[:n_present],
        room.class_start[: n_present + 1],
    )


@step
def note_places(table: Table, node: Node) -> None:
    """Let thin columns find the node's rows."""
    if len(table.columns.thin_rows):
        for i in range(len(node.rows)):
            table.place[node.rows[i]] = i


@step
def is_categorical(table: Table, column: int) -> bool:
    return table.code_start[column + 1] > table.code_start[column]


@step
def whole_sample(node: Node, keys: np.ndarray) -> Sample:
    """Pair the node's rows with their keys."""
    n_rows = len(node.rows)
    return _sample(keys[:n_rows], node.labels, node.weights, node, True)


@step
def _sample(
    keys: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    node: Node,
    is_whole: bool,
) -> Sample:
    least, low, high = np.int32(BEYOND_KEYS), np.uint32(BEYOND_KEYS - 1), np.int32(0)
    for i in range(len(keys)):
        least, high = min(least, keys[i]), max(high, keys[i])
        low = min(low, np.uint32(keys[i] - 1))  # a missing key wraps round
    span = (int(low + 1), int(high), bool(least == MISSING_KEY), bool(least < high))
    return Sample(keys, labels, weights, node.totals, len(node.rows), is_whole, *span)


@step
def read_column(
    table: Table, column: int, node: Node, keys: np.ndarray, whole: np.bool_
) -> Sample:
    """Return the node's keys in a column: one for each row, at least if `whole`."""
    columns = table.columns
    n_entries = columns.thin_start[column + 1] - columns.thin_start[column]
    is_stored = columns.cell_start[column] >= 0
    is_short = columns.zero_key[column] > 0 and n_entries < len(node.rows)
    if not whole and (is_short or not is_stored):
        return _read_thin(table, column, node, keys)
    if is_stored:
        _read_stored(table, column, node.rows, keys)
    else:
        _spread_thin(table, column, node, keys)
    return whole_sample(node, keys)


@step
def _read_stored(table: Table, column: int, rows: np.ndarray, keys: np.ndarray) -> None:
    cells = table.columns.keys[table.columns.cell_start[column] :]
    row_step = np.uint64(table.columns.row_step)
    if is_categorical(table, column):
        codes = table.codes[table.code_start[column] :]
        for i in range(len(rows)):
            keys[i] = codes[np.uint32(cells[rows[i] * row_step])] + CODE_TO_KEY
    else:
        for i in range(len(rows)):
            keys[i] = cells[rows[i] * row_step]


@step
def read_scores(
    table: Table, column: int, rows: np.ndarray, scores: np.ndarray
) -> None:
    """Write the rows' scores in a stored column."""
    columns, row_step = table.columns, np.uint64(table.columns.row_step)
    if is_categorical(table, column):
        cells = columns.keys[columns.cell_start[column] :]
        codes = table.codes[table.code_start[column] :]
        for i in range(len(rows)):
            scores[i] = codes[np.uint32(cells[rows[i] * row_step])]
    else:
        stored = columns.scores[columns.cell_start[column] :]
        for i in range(len(rows)):
            scores[i] = stored[rows[i] * row_step]


@step
def _find(table: Table, node: Node, row: int) -> int:
    """Return the row's place in the node, or -1."""
    place = min(table.place[row], len(node.rows) - 1)
    return place if node.rows[np.uint32(place)] == row else -1


@step
def _spread_thin(table: Table, column: int, node: Node, keys: np.ndarray) -> None:
    columns = table.columns
    for i in range(len(node.rows)):
        keys[i] = columns.zero_key[column]
    for entry in range(columns.thin_start[column], columns.thin_start[column + 1]):
        place = _find(table, node, columns.thin_rows[entry])
        if place >= 0:
            keys[place] = columns.thin_keys[entry]


@step
def _read_thin(table: Table, column: int, node: Node, keys: np.ndarray) -> Sample:
    """List the node's non-zero rows, then one entry a class for all of its zeros."""
    columns, count = table.columns, 0
    first, stop = columns.thin_start[column], columns.thin_start[column + 1]
    rows, thin_keys = columns.thin_rows[first:stop], columns.thin_keys[first:stop]
    for entry in range(len(rows)):
        place = _find(table, node, rows[entry])
        if place >= 0:
            keys[count] = thin_keys[entry]
            table.labels[count] = node.labels[place]
            table.weights[count] = node.weights[place]
            count += 1
    n_listed = count
    if 0 < n_listed < len(node.rows):
        for label in range(len(node.totals)):
            keys[count] = columns.zero_key[column]
            table.labels[count] = label
            table.weights[count] = node.totals[label]
            count += 1
        for i in range(n_listed):
            table.weights[n_listed + table.labels[i]] -= table.weights[i]
    labels, weights = table.labels[:count], table.weights[:count]
    return _sample(keys[:count], labels, weights, node, False)


@step
def neighbours(keys: np.ndarray, cut: Cut) -> tuple[int, int, bool]:
    """Return the nearest keys below and above a cut, and whether any is missing.

    The upper key is MISSING_KEY if only missing values go right.
    """
    lower, upper, least = MISSING_KEY, BEYOND_KEYS, BEYOND_KEYS
    for i in range(len(keys)):
        key = keys[i]
        lower = max(lower, key if key < cut.key else MISSING_KEY)
        upper = min(upper, key if key >= cut.key else BEYOND_KEYS)
        least = min(least, key)
    return lower, upper if upper < BEYOND_KEYS else MISSING_KEY, least == MISSING_KEY


@step
def divide(node: Node, keys: np.ndarray, cut: Cut, room: Node) -> int:
    """Move the rows that go left to the front, keeping order, and return their number.

    Every row is written to both sides and only one side advances, since a branch
    here could not be predicted.
    """
    n_left = n_right = np.uint64(0)
    for i in range(len(keys)):
        row, label, weight = node.rows[i], node.labels[i], node.weights[i]
        node.rows[n_left] = room.rows[n_right] = row
        node.labels[n_left] = room.labels[n_right] = label
        node.weights[n_left] = room.weights[n_right] = weight
        right = (keys[i] >= cut.key) | ((keys[i] == MISSING_KEY) & cut.missing_right)
        n_right += np.uint64(right)
        n_left += np.uint64(not right)
    for j in range(n_right):
        node.rows[n_left + j] = room.rows[j]
        node.labels[n_left + j] = room.labels[j]
        node.weights[n_left + j] = room.weights[j]
    return int(np.int64(n_left))
