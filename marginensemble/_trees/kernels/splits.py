"""Choosing how to split one node."""

from typing import Any, NamedTuple

import numpy as np

from ..layout import PROJECTION
from .cuts import ONE_CUT, Cut, Histogram, Sample, no_cut, search, zoom_onto
from .jit import outline, step
from .nodes import (
    Node,
    Table,
    node_purity,
    note_places,
    read_column,
    thin_out,
    total_weight,
    whole_sample,
)
from .oblique import Direction, fit_direction, project
from .random import below, draw_into, uniform

_SAMPLE_ROWS = 128  # a much larger node first compares candidates on about this many
_LEAST_EVIDENCE = 2.0  # share of the impurity removed, times the rows sampled
_ROUNDING = 1e-15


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
    n_tries = rules.n_tries * (len(features) - n_constant) / len(features)
    stop = min(n_constant + int(n_tries + uniform(work.state)), len(features))
    n_terms = 0
    if rules.n_terms:
        varying = features[n_constant:]
        n_terms = fit_direction(
            work.table, node, varying, rules, work.direction, work.state
        )
    for turn in range(n_constant, stop):
        draw_into(features, turn, work.state)
    quota = max(_SAMPLE_ROWS // len(node.totals), 32, rules.min_leaf)
    while True:
        is_large = len(node.rows) > 2 * quota * len(node.totals)
        sampled = is_large and work.table.columns.all_stored
        trial = thin_out(node, quota, work.room, work.state) if sampled else node
        best = _compare_candidates(
            work, trial, features, n_constant, stop, n_terms, rules
        )
        cut, column, _, slot, is_whole, known = best
        if cut.score > -np.inf and (sampled or cut.coarse or not is_whole):
            if sampled or not is_whole:
                sample = _read(work, node, column, n_terms, work.keys[slot], np.True_)
            else:
                sample = whole_sample(node, work.keys[slot])
            cut = _settle_cut(sample, cut, sampled, rules, work.histogram)
        if not sampled:
            return Split(cut, column, n_terms, slot, True, known)
        if _is_convincing(cut, node, len(trial.rows), rules):
            return Split(cut, column, n_terms, slot, True, n_constant)
        quota *= 8


@step
def _is_convincing(cut: Cut, node: Node, n_sampled: int, rules: Any) -> bool:
    """Tell whether a sample could see a gain of this size above its own noise.

    If not, it may have hidden a better candidate, such as a rare flag.
    """
    if rules.random:
        return cut.score > -np.inf
    before = node_purity(node, rules.entropy)
    impurity = _pure_score(node, rules) - before
    return (cut.score - before) * n_sampled > _LEAST_EVIDENCE * impurity


@outline
def _compare_candidates(
    work: Workspace,
    node: Node,
    features: np.ndarray,
    n_constant: int,
    stop: int,
    n_terms: int,
    rules: Any,
) -> Split:
    """Try the direction if it has terms, then ``features[n_constant:stop]``.

    As in scikit-learn, a constant column uses up a try, and more are drawn until
    some cut is found. Constant columns move to the front of `features`, where the
    node's descendants need not read them again.
    """
    state, first = work.state, n_constant
    note_places(work.table, node)
    best, best_column, slot, is_whole = no_cut(), PROJECTION, 0, False
    perfect = _pure_score(node, rules) - _ROUNDING * total_weight(node)
    for turn in range(first - (n_terms > 0), len(features)):
        if best.score >= perfect or (turn >= stop and best.score > -np.inf):
            break
        if turn >= stop:
            draw_into(features, turn, state)
        column = PROJECTION if turn < first else features[turn]
        sample = _read(work, node, column, n_terms, work.keys[1 - slot], np.False_)
        if sample.varies:
            cut = _try_cut(sample, rules, work.histogram, state)
            if cut.score > best.score:
                best, best_column = cut, column
                slot, is_whole = 1 - slot, sample.is_whole
        elif column != PROJECTION:
            features[turn], features[n_constant] = features[n_constant], column
            n_constant += 1
    return Split(best, best_column, n_terms, slot, is_whole, n_constant)


@step
def _pure_score(node: Node, rules: Any) -> float:
    """Return the score of a cut that leaves no impurity."""
    return 0.0 if rules.entropy else float(total_weight(node))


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
