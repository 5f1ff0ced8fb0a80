"""Numbering the levels of categorical columns from the targets in one bag.

A level's code is the smoothed mean of its rows' targets. Among many small levels such
a code would hand the learner each row's own label, so their rows are trained on the
code from the other folds, and new rows get that of the whole bag. Few or large levels
keep a single code, by which a tree can single them out.
"""

from typing import NamedTuple

import numpy as np

from ..layout import N_FOLDS, SCORE_UNIT
from .buffers import as_buffers
from .jit import kernel, step
from .nodes import Labelled, Node, open_bag
from .random import uniform
from .scores import score
from .table import CODE_TO_KEY, Table

_FEW_LEVELS = 18  # 16 and the two reserved codes
_LARGE_LEVEL = 30.0  # rows
_PRIOR_ROWS = 2.0  # rows of the bag's mean that every level starts with
_JITTER = 0.1  # keeps levels of equal mean apart, for splits further down


class Coder(NamedTuple):
    """The categorical columns, and room to learn their codes.

    A *cell* is ``N_FOLDS * level + fold``, with the levels of all columns end to end.
    """

    level_start: np.ndarray  # int64 (n_columns + 1,)
    slots: np.ndarray  # int64 (n_columns,), their places in a Table
    cells: np.ndarray  # uint32 (n_rows, n_columns)
    sums: np.ndarray  # float64 (n_cells, 2), of weighted targets and of weights
    cell_codes: np.ndarray  # int16 (n_cells,), for the bag's own rows
    targets: np.ndarray  # float64 (n_classes * n_columns,)


@kernel
def code_by_class(
    coder: Coder,
    labelled: Labelled,
    counts: np.ndarray,
    weights: np.ndarray,
    room: Node,
    state: np.ndarray,
    codes: np.ndarray,
) -> None:
    """Do `learn_from_classes` on the bag of `open_bag`."""
    own = as_buffers((coder, labelled, counts, weights, room, state, codes))
    coder, labelled, counts, weights, room, state, codes = own
    bag, weights = open_bag(labelled, counts, weights, room)
    learn_from_classes(coder, bag, weights, state, codes)


@kernel
def code_by_target(
    coder: Coder,
    rows: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    state: np.ndarray,
    codes: np.ndarray,
) -> None:
    """Fill ``codes[level]`` and ``coder.cell_codes`` from a target for each of `rows`.

    The targets have mean 0 and variance 1.
    """
    own = as_buffers((coder, rows, targets, weights, state, codes))
    coder, rows, targets, weights, state, codes = own
    _clear(coder)
    for i in range(len(rows)):
        for j in range(len(coder.slots)):
            coder.targets[j] = targets[i]
        _add_rows(coder, rows[i : i + 1], coder.targets, weights)
    _average(coder, len(rows), state, codes)


@kernel
def write_codes(table: Table, coder: Coder, rows: np.ndarray) -> None:
    """Do `write_rows`."""
    table, coder, rows = as_buffers((table, coder, rows))
    write_rows(table, coder, rows)


@step
def learn_from_classes(
    coder: Coder,
    bag: Node,
    weights: np.ndarray,
    state: np.ndarray,
    codes: np.ndarray,
) -> None:
    """Fill ``codes[level]`` and ``coder.cell_codes`` from the classes in a bag.

    In each column, the target is a random number given to each class.
    """
    targets, n_columns = coder.targets, len(coder.slots)
    for j in range(n_columns):
        mean = squares = 0.0
        for c in range(len(bag.runs)):
            target = targets[c * n_columns + j] = uniform(state)
            mean += target * bag.runs[c].weight / bag.weight
            squares += target * target * bag.runs[c].weight / bag.weight
        variance = squares - mean * mean
        scale = 1.0 / np.sqrt(variance) if variance > 0 else 0.0
        for c in range(len(bag.runs)):
            targets[c * n_columns + j] = (targets[c * n_columns + j] - mean) * scale
    _clear(coder)
    start = 0
    for c in range(len(bag.runs)):
        rows = bag.rows[start : start + bag.runs[c].size]
        own = targets[c * n_columns : (c + 1) * n_columns]
        _add_rows(coder, rows, own, weights)
        start += len(rows)
    _average(coder, len(bag.rows), state, codes)


@step
def _clear(coder: Coder) -> None:
    for i in range(len(coder.sums)):
        coder.sums[i] = 0.0


@step
def _add_rows(
    coder: Coder,
    rows: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Add up rows that share `targets`, which has one for each column."""
    n_columns = len(coder.slots)
    for i in range(len(rows)):
        cells = coder.cells[rows[i] * n_columns :]
        weight = weights[rows[i]] if len(weights) else 1.0
        for j in range(n_columns):
            pair = coder.sums[2 * cells[j] :]
            pair[0], pair[1] = pair[0] + weight * targets[j], pair[1] + weight


@step
def write_rows(table: Table, coder: Coder, rows: np.ndarray) -> None:
    """Put ``coder.cell_codes`` into the keys and scores of some rows."""
    n_columns = len(coder.slots)
    for i in range(len(rows)):
        cells, first = coder.cells[rows[i] * n_columns :], rows[i] * table.width
        keys, scores = table.keys[first:], table.scores[first:]
        for j in range(n_columns):
            code, slot = coder.cell_codes[cells[j]], coder.slots[j]
            keys[slot], scores[slot] = code + CODE_TO_KEY, code


@step
def _average(coder: Coder, n_rows: int, state: np.ndarray, codes: np.ndarray) -> None:
    """Turn sums into codes with a standard deviation of about SCORE_UNIT."""
    sums = coder.sums
    for j in range(len(coder.slots)):
        start, stop = coder.level_start[j], coder.level_start[j + 1]
        total = squares = 0.0
        for cell in range(N_FOLDS * start, N_FOLDS * stop):
            total += sums[2 * cell + 1]
        prior = _PRIOR_ROWS * total / n_rows
        for level in range(start, stop):
            target, weight = _level_sums(sums, level)
            mean = target / (weight + prior)
            squares += weight * mean * mean
        scale = 1.0 / np.sqrt((squares + prior) / total)
        for level in range(start, stop):
            target, weight = _level_sums(sums, level)
            jitter = _JITTER * (uniform(state) - 0.5) if weight > 0 else 0.0
            code = score(target / (weight + prior) * scale + jitter, 0.0, SCORE_UNIT)
            codes[level] = code
            is_small = weight < prior * (_LARGE_LEVEL / _PRIOR_ROWS)
            is_cross_fitted = is_small and stop - start > _FEW_LEVELS
            for cell in range(N_FOLDS * level, N_FOLDS * (level + 1)):
                coder.cell_codes[cell] = code
                if is_cross_fitted and sums[2 * cell + 1] > 0:
                    rest = weight - sums[2 * cell + 1] + prior
                    mean = (target - sums[2 * cell]) / rest * scale
                    coder.cell_codes[cell] = score(mean + jitter, 0.0, SCORE_UNIT)


@step
def _level_sums(sums: np.ndarray, level: int) -> tuple[float, float]:
    target = weight = 0.0
    for cell in range(N_FOLDS * level, N_FOLDS * (level + 1)):
        target += sums[2 * cell]
        weight += sums[2 * cell + 1]
    return target, weight
