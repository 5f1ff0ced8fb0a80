"""Choosing how to split one node."""

from typing import Any, NamedTuple

import numpy as np

from .._trees.layout import PROJECTION
from .cuts import ONE_CUT, Cut, Histogram, Sample, no_cut, search, zoom_onto
from .jit import outline, step
from .nodes import Node, Table, note_places, read_column, thin_out, whole_sample
from .oblique import Direction, fit_direction, project
from .random import below, uniform

_SAMPLE_ROWS = 256  # a much larger node compares its candidates on about this many


class Workspace(NamedTuple):
    """All that the search of a node reads and writes."""

    table: Table
    histogram: Histogram
    direction: Direction
    room: Node
    keys: np.ndarray  # int32 (2, n_rows + n_classes), the best candidate's and the next
    state: np.ndarray  # uint64 (1,), the tree's random stream


class Split(NamedTuple):
    """A cut in a column, or in the projection of the workspace's first `n_terms`."""

    cut: Cut
    column: int
    n_terms: int
    slot: int  # the line of the workspace's keys that is the candidate's
    is_whole: bool  # whether that line has a key for each row, in order
    n_constant: int  # the leading features known to be constant in the node


@outline
def find_split(
    work: Workspace, node: Node, features: np.ndarray, n_constant: int, rules: Any
) -> Split:
    """Return the node's split, with each row's key in ``work.keys[split.slot]``."""
    quota = max(_SAMPLE_ROWS // len(node.totals), 32, rules.min_leaf)
    is_large = len(node.rows) > 2 * quota * len(node.totals)
    sampled = is_large and work.table.columns.all_stored
    while True:
        trial = thin_out(node, quota, work.room, work.state) if sampled else node
        split = _compare_candidates(work, trial, features, n_constant, rules)
        cut, column, n_terms, slot, is_whole, known = split
        if cut.score > -np.inf and (sampled or cut.coarse or not is_whole):
            keys = work.keys[slot]
            if sampled or not is_whole:
                sample = _read(work, node, column, n_terms, keys, np.True_)
            else:
                sample = whole_sample(node, keys)
            cut = _settle_cut(sample, cut, sampled, rules, work.histogram)
        if cut.score > -np.inf or not sampled:
            return Split(
                cut, column, n_terms, slot, True, n_constant if sampled else known
            )
        sampled = False  # the sample hid what little varies


@outline
def _compare_candidates(
    work: Workspace, node: Node, features: np.ndarray, n_constant: int, rules: Any
) -> Split:
    """Try a direction if the rules have one, then randomly drawn columns.

    As in scikit-learn, a constant column uses up a try, and drawing goes on until
    some cut is found. Constant columns move to the front of `features`, where the
    node's descendants need not read them again.
    """
    table, state, first, n_terms = work.table, work.state, n_constant, 0
    note_places(table, node)
    if rules.n_terms:
        n_terms = fit_direction(
            table, node, features[first:], rules, work.direction, state
        )
    n_tries = rules.n_tries * (len(features) - first) / len(features)
    stop = first + int(n_tries + uniform(state))
    best, best_column, slot, is_whole = no_cut(), PROJECTION, 0, False
    perfect = _perfect_score(node, rules)
    for turn in range(first - (n_terms > 0), len(features)):
        if best.score >= perfect or (turn >= stop and best.score > -np.inf):
            break
        column = PROJECTION if turn < first else _draw_column(features, turn, state)
        sample = _read(work, node, column, n_terms, work.keys[1 - slot], np.False_)
        if sample.varies:
            cut = _try_cut(sample, rules, work.histogram, state)
            if cut.score > best.score:
                best, best_column, slot, is_whole = (
                    cut,
                    column,
                    1 - slot,
                    sample.is_whole,
                )
        elif column != PROJECTION:
            features[turn], features[n_constant] = features[n_constant], column
            n_constant += 1
    return Split(best, best_column, n_terms, slot, is_whole, n_constant)


@step
def _perfect_score(node: Node, rules: Any) -> float:
    """Return, less rounding, the score of two pure sides. No cut can beat it."""
    weight = float(node.totals[0] + node.totals[1])
    if len(node.totals) > 2:
        return np.inf
    return (0.0 if rules.entropy else weight) - 1e-15 * weight


@step
def _draw_column(features: np.ndarray, turn: int, state: np.ndarray) -> int:
    other = turn + below(state, len(features) - turn)
    features[turn], features[other] = features[other], features[turn]
    return features[turn]


@step
def _read(
    work: Workspace,
    node: Node,
    column: int,
    n_terms: int,
    keys: np.ndarray,
    whole: np.bool_,
) -> Sample:
    if column == PROJECTION:
        return project(work.table, node, work.direction, n_terms, keys)
    return read_column(work.table, column, node, keys, whole)


@step
def _try_cut(
    sample: Sample, rules: Any, histogram: Histogram, state: np.ndarray
) -> Cut:
    low, zoom = sample.low, ONE_CUT
    if rules.random:
        low += 1 + below(state, sample.high - low)
    else:
        zoom = zoom_onto(low, sample.high)
    return search(sample, low, zoom, rules, histogram)


@step
def _settle_cut(
    sample: Sample, cut: Cut, sampled: bool, rules: Any, histogram: Histogram
) -> Cut:
    """Redo on all rows a cut found on a sample, then zoom in on it while that helps."""
    best = no_cut() if sampled else cut
    low, high = (sample.low, sample.high) if sampled else (cut.low, cut.high)
    is_worthwhile = sampled or cut.coarse
    while is_worthwhile:
        start, zoom = (
            (cut.key, ONE_CUT) if rules.random else (low, zoom_onto(low, high))
        )
        cut = search(sample, start, zoom, rules, histogram)
        best = cut if cut.score > best.score else best
        is_worthwhile = cut.coarse and 2 * (cut.high - cut.low) <= high - low
        low, high = cut.low, cut.high
    return best
