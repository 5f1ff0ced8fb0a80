"""Choosing a column: rows are compared with a *pivot* row, in sixteen columns at once.

One comparison tries a cut in every column, so there is no histogram to clear and walk.
"""

from typing import Any, NamedTuple

import numpy as np

from .cuts import Cut
from .impurity import NO_CUT, Judge, losses
from .jit import step
from .lanes import (
    WIDTH,
    Lanes,
    first_true,
    lane,
    lane_numbers,
    least,
    load,
    maximum,
    minimum,
    repeat,
    store,
    to_floats,
    where,
)
from .nodes import Sample, draw_classes, place_at
from .random import below, uniform
from .spaces import NOT_IN_SPACE, Space
from .table import LAST_KEY, MISSING, Table, read_entries

_PRIME = 2**31 + 11  # Its multiples visit all places of a list, in a scattered order.


class Scratch(NamedTuple):
    """Room for the search of one node."""

    block: np.ndarray  # int32 (n_rows * WIDTH,), sixteen keys or scores a row
    keys: np.ndarray  # int32, two lines of n_rows + WIDTH
    left: np.ndarray  # int32, two lines of n_classes * WIDTH
    places: np.ndarray  # uint32 (n_rows,)
    drawn: np.ndarray  # int32 (n_slots + WIDTH,), the thin slots tried at this node
    lanes: np.ndarray  # int32 (WIDTH,)
    matrix: np.ndarray  # float32 ((WIDTH + 1) * WIDTH,)
    state: np.ndarray  # uint64 (1,), the tree's random stream


@step
def screen(
    table: Table,
    space: Space,
    sample: Sample,
    n_stored: int,
    rules: Any,
    judge: Judge,
    scratch: Scratch,
) -> tuple[int, Cut]:
    """Try `n_stored` stored columns and the space's share of thin ones.

    As in scikit-learn, more are tried until some cut is found. Returns the best
    one's slot and its cut.
    """
    best_slot, best = 0, Cut(NO_CUT, 0, False)
    n_groups, n_thin = len(space.groups), space.n_thin_tries
    group, n_visits = below(scratch.state, n_groups), 0
    shuffle = below(scratch.state, 2**30) if n_thin else 0
    turn = n_drawn = 0
    while best.loss > 0:
        if n_stored == n_thin == 0:
            if best.loss < NO_CUT:
                break
            if n_visits < n_groups and not rules.exhaustive:
                n_stored = space.n_stored_tries
            elif space.n_thin_tries and turn >= 0:
                n_thin = min(space.n_thin_tries, WIDTH)
            else:
                break
        if n_stored:
            start, size = space.groups[group].start, space.groups[group].size
            slots, n_lanes = lane_numbers() + start, min(n_stored, size)
            order = load(space.rank, start) + below(scratch.state, size)
            order = where(order >= size, order - size, order)
            for i in range(len(sample.rows)):
                keys = load(table.keys, sample.rows[i] * table.width + start)
                store(scratch.block, i * WIDTH, keys)
            group = group + 1 if group + 1 < n_groups else 0
            n_stored, n_visits = n_stored - n_lanes, n_visits + 1
        else:
            drawn = scratch.drawn[n_drawn : n_drawn + min(n_thin, WIDTH)]
            n_lanes, turn = _draw_thin(table, space, sample.rows, shuffle, turn, drawn)
            _fill_thin(table, sample, drawn[:n_lanes], scratch)
            slots, order = load(scratch.drawn, n_drawn), lane_numbers()
            n_thin, n_drawn = (n_thin - n_lanes) * (turn >= 0), n_drawn + n_lanes
        trend = repeat(0)
        if judge.second_class >= 0:
            for j in range(WIDTH):
                if lane(order, j) < n_lanes:
                    own = table.slots[lane(slots, j)].trend
                    trend = where(lane_numbers() == j, own, trend)
        j, cut = _try_pivots(sample, order, n_lanes, trend, rules, judge, scratch)
        if cut.loss < best.loss:
            best_slot, best = lane(slots, j), cut
    for i in range(n_drawn):
        space.rank[scratch.drawn[i]] = 0
    key = ((best.key + 1) << table.slots[best_slot].shift) - 1
    return best_slot, Cut(best.loss, min(key, LAST_KEY - 1), best.missing_right)


@step
def _draw_thin(
    table: Table,
    space: Space,
    rows: np.ndarray,
    shuffle: int,
    turn: int,
    drawn: np.ndarray,
) -> tuple[int, int]:
    """Fill `drawn` with thin columns in which some of the rows are not zero.

    The rows take turns to offer their next entry. A column leaves the space once it
    is drawn. Returns how many were, and the next turn or -1 if no entry is left.
    """
    count = n_idle = 0
    while count < len(drawn):
        if n_idle == len(rows):
            return count, -1
        lap, place = turn // len(rows), turn % len(rows)
        row = rows[(place * _PRIME + shuffle) % len(rows)]
        start = table.row_start[row]
        size = table.row_start[row + 1] - start
        turn, n_idle = turn + 1, n_idle + 1
        if lap < size:
            slot, n_idle = table.row_slots[start + (lap * _PRIME + shuffle) % size], 0
            if space.rank[slot] != NOT_IN_SPACE:
                drawn[count], space.rank[slot] = slot, NOT_IN_SPACE
                count += 1
    return count, turn


@step
def _fill_thin(
    table: Table, sample: Sample, slots: np.ndarray, scratch: Scratch
) -> None:
    zero_keys = repeat(0)
    for j in range(len(slots)):
        zero_keys = where(
            lane_numbers() == j, table.slots[slots[j]].zero_key, zero_keys
        )
    for i in range(len(sample.rows)):
        scratch.places[sample.rows[i]] = i
        store(scratch.block, i * WIDTH, zero_keys)
    for j in range(len(slots)):
        keys = scratch.block[j:]
        read_entries(table, slots[j], sample.rows, scratch.places, keys, WIDTH)


@step
def _try_pivots(
    sample: Sample,
    order: Lanes,
    n_lanes: int,
    trend: Lanes,
    rules: Any,
    judge: Judge,
    scratch: Scratch,
) -> tuple[int, Cut]:
    """Return the best lane of the block among the first in `order`, and its cut.

    Pivots come in pairs. One lies midway between two rows of different classes, with
    missing values on its left. The other is a row, with missing values on its right.
    """
    block, left, state = scratch.block, scratch.left, scratch.state
    low, high = repeat(LAST_KEY), repeat(MISSING)
    for i in range(len(sample.rows)):
        keys = load(block, i * WIDTH)
        low, high = minimum(low, keys), maximum(high, keys)
    best_lane, best = 0, Cut(NO_CUT, 0, False)
    if first_true((order < n_lanes) & (low < high)) == WIDTH:
        return best_lane, best
    line = len(sample.classes) * WIDTH
    # Ties go to the lane that comes first in the random order.
    handicap = where(order < n_lanes, 1 + to_floats(order) * 2.0**-22, NO_CUT)
    for _ in range(rules.n_pivots):
        one, other = draw_classes(sample, state)
        a = load(block, place_at(sample, one, uniform(state)) * WIDTH)
        b = load(block, place_at(sample, other, uniform(state)) * WIDTH)
        c = load(block, place_at(sample, one, uniform(state)) * WIDTH)
        # Below the greatest key, every column that varies has rows on both sides.
        first, second = minimum(a + ((b - a) >> 1), high - 1), minimum(c, high - 1)
        n_first = n_second = repeat(0)
        for k in range(len(sample.classes)):
            in_first = in_second = repeat(0)
            for i in range(sample.classes[k].start, sample.classes[k].stop):
                keys, weight = load(block, i * WIDTH), sample.weights[i]
                is_left = keys <= first
                in_first = where(is_left, in_first + weight, in_first)
                n_first = where(is_left, n_first + 1, n_first)
                is_left = (keys & LAST_KEY) <= second
                in_second = where(is_left, in_second + weight, in_second)
                n_second = where(is_left, n_second + 1, n_second)
            store(left, k * WIDTH, in_first)
            store(left, line + k * WIDTH, in_second)
        of_first = losses(sample, left, n_first, trend, judge)
        of_second = losses(sample, left[line:], n_second, trend, judge)
        trials = (minimum(of_first, of_second) + 1e-20) * handicap
        if least(trials) < best.loss:
            best_lane = first_true(trials == least(trials))
            is_second = of_second < of_first
            loss = lane(minimum(of_first, of_second), best_lane)
            key = lane(where(is_second, second, first), best_lane)
            best = Cut(loss, key, lane(is_second, best_lane))
    return best_lane, best
