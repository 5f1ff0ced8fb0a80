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
    to_ints,
    where,
)
from .nodes import Sample, draw_classes, place_at
from .random import below, uniform
from .spaces import NOT_IN_SPACE, Space
from .table import LAST_KEY, MISSING, Table, read_entries

_PRIME = 2**31 + 11  # Its multiples visit all places of a list, in a scattered order.


class Scratch(NamedTuple):
    """Room for the search of one node."""

    block: np.ndarray  # int32 (n_rows + WIDTH, WIDTH), sixteen numbers a row
    keys: np.ndarray  # int32, two lines of n_rows + WIDTH
    left: np.ndarray  # int32 (n_classes, WIDTH)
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
            span = _fill_stored(table, sample.rows, start, scratch.block)
            group = group + 1 if group + 1 < n_groups else 0
            n_stored, n_visits = n_stored - n_lanes, n_visits + 1
        else:
            drawn = scratch.drawn[n_drawn : n_drawn + min(n_thin, WIDTH)]
            n_lanes, turn = _draw_thin(table, space, sample.rows, shuffle, turn, drawn)
            span = _fill_thin(table, sample, drawn[:n_lanes], scratch)
            slots, order = load(scratch.drawn, n_drawn), lane_numbers()
            n_thin, n_drawn = (n_thin - n_lanes) * (turn >= 0), n_drawn + n_lanes
        trend = repeat(0)
        if judge.second_class >= 0:
            for j in range(WIDTH):
                if lane(order, j) < n_lanes:
                    own = table.slots[lane(slots, j)].trend
                    trend = where(lane_numbers() == j, own, trend)
        j, cut = _try_pivots(sample, span, order, n_lanes, trend, rules, judge, scratch)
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
def _fill_stored(
    table: Table, rows: np.ndarray, start: int, block: np.ndarray
) -> tuple[Lanes, Lanes]:
    """Copy the rows' keys in a group to the block. Return their least and greatest."""
    low, high, group = repeat(LAST_KEY), repeat(MISSING), table.keys[start:]
    for i in range(len(rows)):
        keys = load(group, rows[i] * table.width)
        store(block, i * WIDTH, keys)
        low, high = minimum(low, keys), maximum(high, keys)
    return low, high


@step
def _fill_thin(
    table: Table, sample: Sample, slots: np.ndarray, scratch: Scratch
) -> tuple[Lanes, Lanes]:
    """Do what `_fill_stored` does, for up to sixteen thin columns."""
    zero_keys = repeat(0)
    for j in range(len(slots)):
        zero_keys = where(
            lane_numbers() == j, table.slots[slots[j]].zero_key, zero_keys
        )
    for i in range(len(sample.rows)):
        scratch.places[sample.rows[i]] = i
        store(scratch.block, i * WIDTH, zero_keys)
    for j in range(len(slots)):
        column = scratch.block[j:]
        read_entries(table, slots[j], sample.rows, scratch.places, column, WIDTH)
    low, high = repeat(LAST_KEY), repeat(MISSING)
    for i in range(len(sample.rows)):
        keys = load(scratch.block, i * WIDTH)
        low, high = minimum(low, keys), maximum(high, keys)
    return low, high


@step
def _try_pivots(
    sample: Sample,
    span: tuple[Lanes, Lanes],
    order: Lanes,
    n_lanes: int,
    trend: Lanes,
    rules: Any,
    judge: Judge,
    scratch: Scratch,
) -> tuple[int, Cut]:
    """Return the best lane of the block among the first in `order`, and its cut.

    `span` has each lane's least and greatest key. A pivot lies either midway between
    two rows of different classes, or anywhere in that span.
    """
    block, left, state = scratch.block, scratch.left, scratch.state
    low, high = span
    best_lane, best = 0, Cut(NO_CUT, 0, False)
    if first_true((order < n_lanes) & (low < high)) == WIDTH:
        return best_lane, best
    # Ties go to the lane that comes first in the random order.
    handicap = where(order < n_lanes, 1 + to_floats(order) * 2.0**-22, NO_CUT)
    for turn in range(rules.n_cuts):
        bits = below(state, 2**17)
        if (turn & 1) != rules.uniform:
            # Steps of the golden ratio spread the lanes' shares of their spans.
            shares = to_floats((lane_numbers() * 40503 + bits) & 0xFFFF) * 2.0**-16
            pivot = low + to_ints(to_floats(high - low) * shares)
        else:
            one, other = draw_classes(sample, state)
            a = load(block, place_at(sample, one, uniform(state)) * WIDTH)
            b = load(block, place_at(sample, other, uniform(state)) * WIDTH)
            pivot = a + ((b - a) >> 1)
        # Below the greatest key, every column that varies has rows on both sides.
        pivot, missing_right = minimum(pivot, high - 1), bits >= 2**16
        kept_bits, n_left = LAST_KEY if missing_right else -1, repeat(0)
        for c in range(len(sample.classes)):
            weight = repeat(0)
            for i in range(sample.classes[c].start, sample.classes[c].stop):
                is_left = (load(block, i * WIDTH) & kept_bits) <= pivot
                weight = where(is_left, weight + sample.weights[i], weight)
                n_left = where(is_left, n_left + 1, n_left)
            store(left, c * WIDTH, weight)
        trials = losses(sample, left, n_left, trend, judge)
        ranked = (trials + 1e-20) * handicap
        j = first_true(ranked == least(ranked))
        if lane(ranked, j) < best.loss:
            best_lane, best = j, Cut(lane(trials, j), lane(pivot, j), missing_right)
    return best_lane, best
