"""Numbering the levels of a categorical column from the labels in one bag.

A level's code is the smoothed mean, over its rows, of a number given to each class.
Among many small levels such a code would hand the learner each row's own label, so
their rows are trained on the code from the other folds, and new rows get that of the
whole bag. Few or large levels keep a single code, by which a tree can single them out.
"""

from typing import Any, cast

import numpy as np

from ..layout import N_FOLDS, SCORE_UNIT
from .jit import kernel, step
from .random import uniform
from .scores import score

_FEW_LEVELS = 18  # 16 and the two reserved codes
_LARGE_LEVEL = 30.0  # rows
_PRIOR_ROWS = 2.0  # rows of the bag's mean that every level starts with
_JITTER = 0.1  # keeps levels of equal mean apart, for splits further down


@step
def code_levels(
    cells: np.ndarray,
    cell_start: np.ndarray,
    row_step: int,
    level_start: np.ndarray,
    columns: np.ndarray,
    rows: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    state: np.ndarray,
    targets: np.ndarray,
    sums: np.ndarray,
    fold_codes: np.ndarray,
    codes: np.ndarray,
) -> None:
    """Code the categorical ones among `columns`, for a bag in order of class.

    `cells`, `cell_start`, `row_step` and `level_start` are as in `Columns`. The
    results go to ``fold_codes[N_FOLDS * level + fold]`` and ``codes[level]``.
    `targets`, with an entry for each row, and `sums`, of shape
    ``(N_FOLDS * most levels, 2)``, are scratch.
    """
    prior, drawn = 0.0, False
    for column in columns:
        first, stop = level_start[column], level_start[column + 1]
        if first == stop:
            continue
        if not drawn or labels[len(labels) - 1] > labels[0] + 1:
            prior = _PRIOR_ROWS * _draw_targets(labels, weights, state, targets)
            drawn = True
        level_sums = sums[: N_FOLDS * (stop - first)]
        keys = cells[cell_start[column] :]
        _add_up(keys, np.uint64(row_step), rows, weights, targets, level_sums)
        _average(level_sums, prior, state, fold_codes[N_FOLDS * first :], codes[first:])


learn_codes = kernel(cast(Any, code_levels).py_func)


@step
def _draw_targets(
    labels: np.ndarray, weights: np.ndarray, state: np.ndarray, targets: np.ndarray
) -> float:
    """Give each class a random number, standardise, and return the mean weight."""
    value = total = first_moment = second_moment = 0.0
    for i in range(len(labels)):
        if i == 0 or labels[i] != labels[i - 1]:
            value = uniform(state)
        targets[i] = value
        total += weights[i]
        first_moment += weights[i] * value
        second_moment += weights[i] * value * value
    mean = first_moment / total
    variance = second_moment / total - mean * mean
    scale = variance**-0.5 if variance > 0 else 0.0
    for i in range(len(labels)):
        targets[i] = (targets[i] - mean) * scale * weights[i]
    return total / len(labels)


@step
def _add_up(
    keys: np.ndarray,
    row_step: np.uint64,
    rows: np.ndarray,
    weights: np.ndarray,
    targets: np.ndarray,
    sums: np.ndarray,
) -> None:
    for key in range(len(sums)):
        sums[key, 0] = sums[key, 1] = 0.0
    for i in range(len(rows)):
        cell = np.uint32(keys[rows[i] * row_step])
        sums[cell, 0] += targets[i]
        sums[cell, 1] += weights[i]


@step
def _level_sums(sums: np.ndarray, level: int) -> tuple[float, float]:
    target = weight = 0.0
    for key in range(N_FOLDS * level, N_FOLDS * (level + 1)):
        target += sums[key, 0]
        weight += sums[key, 1]
    return target, weight


@step
def _average(
    sums: np.ndarray,
    prior: float,
    state: np.ndarray,
    fold_codes: np.ndarray,
    codes: np.ndarray,
) -> None:
    """Turn sums into codes with a standard deviation of about SCORE_UNIT."""
    n_levels = len(sums) // N_FOLDS
    total = squares = 0.0
    for level in range(n_levels):
        target, weight = _level_sums(sums, level)
        total += weight
        squares += weight * (target / (weight + prior)) ** 2
    spread = np.sqrt((squares + prior) / total)
    for level in range(n_levels):
        target, weight = _level_sums(sums, level)
        jitter = _JITTER * (uniform(state) - 0.5) if weight > 0 else 0.0
        codes[level] = _code(target / (weight + prior) / spread + jitter)
        is_small = weight < prior * (_LARGE_LEVEL / _PRIOR_ROWS)
        is_cross_fitted = is_small and n_levels > _FEW_LEVELS
        for key in range(N_FOLDS * level, N_FOLDS * (level + 1)):
            fold_codes[key] = codes[level]
            if is_cross_fitted and sums[key, 1] > 0:
                mean = (target - sums[key, 0]) / (weight - sums[key, 1] + prior)
                fold_codes[key] = _code(mean / spread + jitter)


@step
def _code(standardised: float) -> int:
    return score(standardised, 0.0, SCORE_UNIT)
