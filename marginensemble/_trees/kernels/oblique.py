"""Choosing the direction of an oblique split, and projecting rows onto it."""

from typing import NamedTuple

import numpy as np

from ..layout import SCORE_UNIT
from .jit import step
from .lanes import (
    WIDTH,
    Lanes,
    greatest,
    lane,
    lane_numbers,
    load,
    maximum,
    repeat,
    store,
    to_floats,
    to_ints,
    totals,
    where,
)
from .nodes import Sample, draw_classes, place_at
from .random import below, draw_into, uniform
from .screen import Scratch
from .spaces import NOT_IN_SPACE, Space
from .table import Table

MAX_WEIGHT = 127
PROJECTION_TO_KEY = 2**24  # more than WIDTH * MAX_WEIGHT * MAX_SCORE
ROWS_PER_CLASS = 40  # few enough that sums of products of scores fit an int32
_ROWS_AT_ONCE = 8 * WIDTH
_LEAST_FOR_COVARIANCE = 8  # rows; with fewer, the direction joins the two means
_RIDGE = 0.001 * SCORE_UNIT**2


class Direction(NamedTuple):
    """Whole weights on sixteen columns. Lane ``j`` is slot ``j + starts[j]``."""

    first: int  # `starts` holds only these two values
    second: int
    starts: Lanes
    weights: Lanes


@step
def fit_direction(
    table: Table, space: Space, sample: Sample, n_terms: int, scratch: Scratch
) -> tuple[Direction, bool]:
    """Fit Fisher's discriminant between two classes, and tell whether there is one."""
    state, block, terms = scratch.state, scratch.block, scratch.lanes
    first, second, starts = _draw_columns(space, state)
    is_second = starts != first
    ranks = where(is_second, load(space.rank, second), load(space.rank, first))

    classes, n_rows, sums, gap = draw_classes(sample, state), 0, repeat(0), repeat(0.0)
    for side in range(2):
        c = classes[side]
        size = min(sample.classes[c].stop - sample.classes[c].start, ROWS_PER_CLASS)
        offset, spacing, own = 0.01 + 0.98 * uniform(state), 1.0 / size, repeat(0)
        for i in range(size):
            cell = (
                sample.rows[place_at(sample, c, (i + offset) * spacing)] * table.width
            )
            scores = load(table.scores, cell + first)
            scores = where(is_second, load(table.scores, cell + second), scores)
            store(block, (n_rows + i) * WIDTH, scores)
            own += scores
        n_rows, sums, gap = n_rows + size, sums + own, to_floats(own) / size - gap

    store(terms, 0, where((gap != 0) & (ranks != NOT_IN_SPACE), 1, 0))
    count = 0
    for j in range(WIDTH):
        is_useful = terms[j]
        terms[count] = j
        count += is_useful
    n_terms = min(n_terms, count)
    if n_terms == 0:
        return Direction(first, second, starts, repeat(0)), False
    for j in range(n_terms):
        draw_into(terms[:count], j, state)

    if n_rows < _LEAST_FOR_COVARIANCE:
        solution = repeat(0.0)
        for j in range(n_terms):
            solution = where(lane_numbers() == terms[j], gap, solution)
    else:
        _covariance(block, n_rows, sums, terms[:n_terms], scratch.matrix)
        store(scratch.matrix, n_terms * WIDTH, gap)
        solution = solve(scratch.matrix, terms[:n_terms])
    scaled = solution * (MAX_WEIGHT / greatest(maximum(solution, 0 - solution)))
    weights = to_ints(scaled + (MAX_WEIGHT + 1.5)) - (MAX_WEIGHT + 1)
    return Direction(first, second, starts, weights), True


@step
def _draw_columns(space: Space, state: np.ndarray) -> tuple[int, int, Lanes]:
    """Draw two groups, and take each lane's column from either of them."""
    n_groups = len(space.groups)
    if n_groups == 1:
        first = space.groups[0].start
        return first, first, repeat(first)
    one = below(state, n_groups)
    other = below(state, n_groups - 1)
    first, second = space.groups[one].start, space.groups[other + (other >= one)].start
    # With a shift, two columns that have the same lane in their groups can meet too.
    shift = below(state, 2)
    coins = (repeat(below(state, 2**WIDTH)) >> lane_numbers()) & 1
    is_second = (coins == 1) | (load(space.rank, first) == NOT_IN_SPACE)
    is_second &= load(space.rank, second + shift) != NOT_IN_SPACE
    is_second &= lane_numbers() + shift < WIDTH
    return first, second + shift, where(is_second, second + shift, first)


@step
def _covariance(
    block: np.ndarray, n_rows: int, sums: Lanes, terms: np.ndarray, matrix: np.ndarray
) -> None:
    """Write a column for each term, with a diagonal that grows as rows become few."""
    share = 1.0 / n_rows
    means, inflation = to_floats(sums) * share, 1.05 + 0.5 * len(terms) * share
    for j in range(len(terms)):
        term, products = terms[j], repeat(0)
        for cell in range(0, n_rows * WIDTH, WIDTH):
            products += load(block, cell) * block[cell + term]
        column = to_floats(products) * share - means * lane(means, term)
        column = where(lane_numbers() == term, column * inflation + _RIDGE, column)
        store(matrix, j * WIDTH, column)


@step
def solve(matrix: np.ndarray, terms: np.ndarray) -> Lanes:
    """Solve a positive definite system by Gauss-Jordan elimination.

    `matrix` has a column for each term, then the right-hand side. Only the terms'
    lanes count, and the others are zero in the solution.
    """
    is_term = lane_numbers() < 0
    for j in range(len(terms)):
        is_pivot, pivots = lane_numbers() == terms[j], load(matrix, j * WIDTH)
        inverse = np.float32(1) / matrix[j * WIDTH + terms[j]]
        for k in range(j + 1, len(terms) + 1):
            factor = matrix[k * WIDTH + terms[j]] * inverse
            column = load(matrix, k * WIDTH) - pivots * factor
            store(matrix, k * WIDTH, where(is_pivot, factor, column))
        is_term |= is_pivot
    return where(is_term, load(matrix, len(terms) * WIDTH), 0.0)


@step
def project(
    table: Table,
    direction: Direction,
    rows: np.ndarray,
    block: np.ndarray,
    keys: np.ndarray,
) -> None:
    """Write the rows' projections as keys. `block` is scratch."""
    is_second = direction.starts != direction.first
    first, second = table.scores[direction.first :], table.scores[direction.second :]
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[start : min(start + _ROWS_AT_ONCE, len(rows))]
        for i in range(len(some)):
            cell = some[i] * table.width
            scores = where(is_second, load(second, cell), load(first, cell))
            store(block, i * WIDTH, scores * direction.weights)
        for i in range(0, len(some), WIDTH):
            store(keys, start + i, totals(block, i * WIDTH) + PROJECTION_TO_KEY)
