"""Placing a cut in one column or projection, sixteen candidates at a time."""

from typing import NamedTuple

import numpy as np

from .impurity import NO_CUT, Judge, losses
from .jit import step
from .lanes import (
    WIDTH,
    Lanes,
    first_true,
    greatest,
    lane,
    lane_numbers,
    least,
    load,
    maximum,
    minimum,
    repeat,
    store,
    to_floats,
    to_ints,
    where,
)
from .nodes import Sample
from .random import below
from .table import LAST_KEY, MISSING


class Cut(NamedTuple):
    """Keys of at most `key` go left."""

    loss: float
    key: int
    missing_right: bool


@step
def key_range(keys: np.ndarray, n_rows: int) -> tuple[int, int, bool]:
    """Return the least and greatest keys that are not missing, and whether any is.

    Missing keys may be MISSING or LAST_KEY.
    """
    low, high, missing = repeat(LAST_KEY), repeat(MISSING), repeat(0)
    for i in range(0, n_rows, WIDTH):
        some = where(lane_numbers() < n_rows - i, load(keys, i), keys[0]) & LAST_KEY
        is_missing = some == LAST_KEY
        low, high = minimum(low, some), maximum(high, where(is_missing, MISSING, some))
        missing = where(is_missing, 1, missing)
    return least(low), greatest(high), first_true(missing == 1) < WIDTH


@step
def nearest_keys(keys: np.ndarray, n_rows: int, cut: int) -> tuple[int, int]:
    """Return the greatest key that is at most `cut`, and the least above it."""
    lower, upper = repeat(MISSING), repeat(LAST_KEY)
    for i in range(0, n_rows, WIDTH):
        some = where(lane_numbers() < n_rows - i, load(keys, i), keys[0])
        lower = where(some <= cut, maximum(lower, some), lower)
        upper = where(some > cut, minimum(upper, some), upper)
    return greatest(lower), least(upper)


@step
def send_missing(keys: np.ndarray, n_rows: int, right: bool) -> None:
    """Make the missing keys the greatest of all, or the least."""
    key = LAST_KEY if right else MISSING
    for i in range(0, n_rows, WIDTH):
        some = load(keys, i)
        store(keys, i, where((some & LAST_KEY) == LAST_KEY, key, some))


@step
def best_cut(
    sample: Sample,
    keys: np.ndarray,
    trend: int,
    n_passes: int,
    n_zooms: int,
    judge: Judge,
    left: np.ndarray,
    state: np.ndarray,
) -> Cut:
    """Try sixteen cuts in each of `n_passes` over the range of the sample's keys.

    Then do the same between the neighbours of the best, up to `n_zooms` times. The
    search is exhaustive if there are no more rows, or keys in the range, than cuts.
    Missing values are tried on both sides. `left` is scratch.
    """
    n_rows, n_cuts = len(sample.rows), WIDTH * n_passes
    lowest, highest, has_missing = key_range(keys, n_rows)
    best = Cut(NO_CUT, 0, False)
    for side in range(1 + has_missing):
        if side:
            send_missing(keys, n_rows, True)
        low, high = lowest, highest + side  # The last cut splits off missing values.
        loss, key, zoom = NO_CUT, 0, 0
        while low < high and zoom <= n_zooms:
            spacing = max((high - low) / n_cuts, 1.0)
            offset = below(state, 16) / 16
            at_rows = n_rows <= n_cuts and n_rows < high - low
            for first in range(
                0, n_rows if at_rows else min(n_cuts, high - low), WIDTH
            ):
                if at_rows:
                    is_row = lane_numbers() < n_rows - first
                    cuts = where(is_row, load(keys, first), LAST_KEY)
                else:
                    steps = to_floats(lane_numbers() + first) + offset
                    cuts = low + to_ints(steps * spacing)
                n_left = _add_up(sample, keys, cuts, left)
                trials = losses(sample, left, n_left, repeat(trend), judge)
                if least(trials) < loss:
                    loss = least(trials)
                    key = lane(cuts, first_true(trials == loss))
            if at_rows or high - low <= n_cuts or loss == NO_CUT:
                break
            low, high = max(key - int(spacing), low), min(key + int(spacing) + 1, high)
            zoom += 1
        if loss < best.loss:
            best = Cut(loss, key, side == 1)
    return best


@step
def _add_up(sample: Sample, keys: np.ndarray, cuts: Lanes, left: np.ndarray) -> Lanes:
    """Write each class's weight on the left of the cuts, and count the rows there."""
    n_left = repeat(0)
    for c in range(len(sample.classes)):
        weight = repeat(0)
        for i in range(sample.classes[c].start, sample.classes[c].stop):
            is_left = cuts >= keys[i]
            weight = where(is_left, weight + sample.weights[i], weight)
            n_left = where(is_left, n_left + 1, n_left)
        store(left, c * WIDTH, weight)
    return n_left
