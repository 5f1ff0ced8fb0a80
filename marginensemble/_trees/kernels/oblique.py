"""Choosing the direction of an oblique split, and projecting rows onto it."""

from typing import Any, NamedTuple

import numpy as np

from ..layout import SCORE_UNIT
from .cuts import Sample
from .jit import step
from .nodes import Node, Table, read_scores, whole_sample
from .random import below, draw_into
from .scores import dot

MAX_TERMS = 32
MAX_WEIGHT = 127
# A direction is fitted on under twice this many rows of each class, so that sums of
# products of their scores fit an int32.
ROWS_PER_CLASS = 64
PROJECTION_TO_KEY = 2**24  # more than MAX_TERMS * MAX_WEIGHT * MAX_SCORE
_ROWS_PER_BLOCK = 256
_RIDGE = 0.001 * SCORE_UNIT**2


class Direction(NamedTuple):
    """The terms of a projection, and scratch for fitting them."""

    columns: np.ndarray  # uint32 (MAX_TERMS,)
    weights: np.ndarray  # int16 (MAX_TERMS,)
    rows: np.ndarray  # uint32 (4 * ROWS_PER_CLASS,)
    scores: np.ndarray  # int16 (MAX_TERMS, 4 * ROWS_PER_CLASS)
    sums: np.ndarray  # float64 (MAX_TERMS,)
    vector: np.ndarray  # float64 (MAX_TERMS,)
    matrix: np.ndarray  # float64 (MAX_TERMS, MAX_TERMS)


@step
def fit_direction(
    table: Table,
    node: Node,
    candidates: np.ndarray,
    rules: Any,
    direction: Direction,
    state: np.ndarray,
) -> int:
    """Fit Fisher's discriminant between two classes, and return its number of terms."""
    first, second = _draw_classes(node, state)
    n_first = _take_rows(node, first, direction.rows, state)
    n_rows = n_first + _take_rows(node, second, direction.rows[n_first:], state)
    rows = direction.rows[:n_rows]
    n_terms = _draw_terms(table, rows, n_first, candidates, rules, direction, state)
    _covariance(direction, n_terms, n_rows)
    solve(direction.matrix, direction.vector[:n_terms])
    return _round_weights(direction, n_terms)


@step
def _draw_classes(node: Node, state: np.ndarray) -> tuple[int, int]:
    """Return the classes of two random rows that differ in class."""
    first = node.labels[below(state, len(node.rows))]
    start, stop = node.class_start[first], node.class_start[first + 1]
    other = below(state, len(node.rows) - (stop - start))
    return first, node.labels[other if other < start else other + stop - start]


@step
def _take_rows(node: Node, label: int, rows: np.ndarray, state: np.ndarray) -> int:
    start, stop = node.class_start[label], node.class_start[label + 1]
    stride, count = 1, 0
    if stop - start >= 2 * ROWS_PER_CLASS:
        stride = (stop - start) // ROWS_PER_CLASS
        start += below(state, stride)
    for i in range(start, stop, stride):
        rows[count] = node.rows[i]
        count += 1
    return count


@step
def _draw_terms(
    table: Table,
    rows: np.ndarray,
    n_first: int,
    candidates: np.ndarray,
    rules: Any,
    direction: Direction,
    state: np.ndarray,
) -> int:
    """Draw columns in which the two classes' means differ, and note the differences."""
    n_terms = 0
    for i in range(min(len(candidates), 4 * rules.n_terms)):
        draw_into(candidates, i, state)
        column = candidates[i]
        if table.columns.cell_start[column] < 0:
            continue
        scores = direction.scores[n_terms, : len(rows)]
        read_scores(table, column, rows, scores)
        first, second = _sum(scores[:n_first]), _sum(scores[n_first:])
        difference = first / n_first - second / (len(rows) - n_first)
        if difference != 0:
            direction.columns[n_terms] = column
            direction.vector[n_terms] = difference
            direction.sums[n_terms] = first + second
            n_terms += 1
            if n_terms == rules.n_terms:
                break
    return n_terms


@step
def _sum(scores: np.ndarray) -> int:
    total = 0
    for i in range(len(scores)):
        total += scores[i]
    return total


@step
def _covariance(direction: Direction, n_terms: int, n_rows: int) -> None:
    """Fill the lower triangle, with a diagonal that grows as rows become few."""
    scores, sums, matrix = direction.scores, direction.sums, direction.matrix
    share = 1.0 / n_rows
    for a in range(n_terms):
        for b in range(a + 1):
            products = dot(scores[a, :n_rows], scores[b, :n_rows])
            matrix[a, b] = (products - sums[a] * sums[b] * share) * share
        matrix[a, a] = matrix[a, a] * (1.05 + 0.5 * n_terms * share) + _RIDGE


@step
def solve(matrix: np.ndarray, vector: np.ndarray) -> None:
    """Solve a positive definite system in place, given its lower triangle."""
    size = len(vector)
    for pivot in range(size):
        inverse = 1.0 / matrix[pivot, pivot]
        for row in range(pivot + 1, size):
            matrix[pivot, row] = matrix[row, pivot]
            factor = matrix[row, pivot] * inverse
            vector[row] -= factor * vector[pivot]
            for column in range(pivot + 1, row + 1):
                matrix[row, column] -= factor * matrix[pivot, column]
    for row in range(size - 1, -1, -1):
        rest = vector[row]
        for column in range(row + 1, size):
            rest -= matrix[row, column] * vector[column]
        vector[row] = rest / matrix[row, row]


@step
def _round_weights(direction: Direction, n_terms: int) -> int:
    """Scale the solution to small integers, dropping the terms that round to zero."""
    largest, count = 0.0, 0
    for term in range(n_terms):
        largest = max(largest, abs(direction.vector[term]))
    for term in range(n_terms):
        weight = int(np.rint(direction.vector[term] / largest * MAX_WEIGHT))
        direction.columns[count] = direction.columns[term]
        direction.weights[count] = weight
        count += weight != 0
    return count


@step
def project(
    table: Table, node: Node, direction: Direction, n_terms: int, keys: np.ndarray
) -> Sample:
    """Return the rows' projections as keys, working on a cacheful of rows at a time."""
    for start in range(0, len(node.rows), _ROWS_PER_BLOCK):
        rows = node.rows[start : start + _ROWS_PER_BLOCK]
        sums, scores = keys[start:], direction.scores[0]
        for i in range(len(rows)):
            sums[i] = PROJECTION_TO_KEY
        for term in range(n_terms):
            read_scores(table, direction.columns[term], rows, scores)
            weight = direction.weights[term]
            for i in range(len(rows)):
                sums[i] += weight * scores[i]
    return whole_sample(node, keys)
