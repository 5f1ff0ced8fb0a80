"""Choosing how to split one node."""

from typing import Any, NamedTuple

import numpy as np

from .._trees.layout import PROJECTION
from .cuts import Cut, Histogram, Sample, key_range, no_cut, search, zoom_onto
from .jit import step
from .nodes import (
    Node,
    Table,
    is_categorical,
    note_places,
    read_column,
    thin_out,
    whole_sample,
)
from .oblique import Direction, fit_direction, project
from .random import below, uniform

_SAMPLE_ROWS = 512  # a much larger node compares its candidates on about this many


class Workspace(NamedTuple):
    """All that the search of a node reads and writes."""

    table: Table
    histogram: Histogram
    direction: Direction
    room: Node
    state: np.ndarray  # uint64 (1,), the tree's random stream


class Split(NamedTuple):
    """A cut in a column, or in the projection of the workspace's first `n_terms`."""

    cut: Cut
    column: int
    n_terms: int
    n_constant: int  # the leading features known to be constant in the node


@step
def find_split(
    work: Workspace, node: Node, features: np.ndarray, n_constant: int, rules: Any
) -> Split:
    """Return the node's split, and leave each row's key in ``work.table.keys``."""
    quota = max(_SAMPLE_ROWS // len(node.totals), 32, rules.min_leaf)
    is_large = len(node.rows) > 2 * quota * len(node.totals)
    sampled = is_large and work.table.columns.all_stored
    while True:
        trial = thin_out(node, quota, work.room, work.state) if sampled else node
        split = _compare_candidates(work, trial, features, n_constant, rules)
        if split.cut.score > -np.inf:
            _read_keys(work, node, split)
            cut = _settle_cut(work, node, split.cut, sampled, rules)
            if cut.score > -np.inf:
                known = n_constant if sampled else split.n_constant
                return Split(cut, split.column, split.n_terms, known)
        if not sampled:
            return split
        sampled = False  # the sample hid what little varies


@step
def _compare_candidates(
    work: Workspace, node: Node, features: np.ndarray, n_constant: int, rules: Any
) -> Split:
    """Try a direction if the rules have one, then randomly drawn columns.

    As in scikit-learn, a constant column uses up a try, and drawing goes on until
    some cut is found. Constant columns move to the front of `features`, where the
    node's descendants need not read them again.
    """
    table, best, best_column, n_terms = work.table, no_cut(), PROJECTION, 0
    note_places(table, node)
    if rules.n_terms:
        candidates = features[n_constant:]
        n_terms = fit_direction(
            table, node, candidates, rules, work.direction, work.state
        )
    n_tries = rules.n_tries * (len(features) - n_constant) / len(features)
    stop = n_constant + int(n_tries + uniform(work.state))
    i = n_constant - (
        n_terms > 0
    )  # the turn before the first column is the direction's
    first = n_constant
    while i < len(features) and (i < stop or best.score == -np.inf):
        if i < first:
            column, sample = PROJECTION, whole_sample(table, node)
            project(table, node.rows, work.direction, n_terms)
        else:
            j = i + below(work.state, len(features) - i)
            features[i], features[j] = features[j], features[i]
            column = features[i]
            sample = read_column(table, column, node, False)
        low, high, is_constant = key_range(sample.keys)
        if len(sample.keys) and not is_constant:
            cut = _try_cut(work, sample, column, low, high, rules)
            if cut.score > best.score:
                best, best_column = cut, column
        elif column != PROJECTION:
            features[i], features[n_constant] = features[n_constant], features[i]
            n_constant += 1
        i += 1
    return Split(best, best_column, n_terms, n_constant)


@step
def _try_cut(
    work: Workspace, sample: Sample, column: int, low: int, high: int, rules: Any
) -> Cut:
    zoom = zoom_onto(low, high)
    if rules.random:
        low, zoom = _draw_key(work, column, low, high), 1
    return search(sample, low, zoom, rules, work.histogram)


@step
def _draw_key(work: Workspace, column: int, low: int, high: int) -> int:
    """Return the first key above a threshold drawn uniformly in the original units."""
    share = uniform(work.state)
    if column == PROJECTION or is_categorical(work.table, column):
        return low + 1 + int(share * (high - low))
    values, start = work.table.columns.values, work.table.columns.value_start[column]
    threshold = values[start + low] * (1 - share) + values[start + high] * share
    while high - low > 1:
        middle = (low + high) // 2
        is_below = values[start + middle] <= threshold
        low = middle if is_below else low
        high = high if is_below else middle
    return high


@step
def _read_keys(work: Workspace, node: Node, split: Split) -> None:
    if split.column == PROJECTION:
        project(work.table, node.rows, work.direction, split.n_terms)
    else:
        read_column(work.table, split.column, node, True)


@step
def _settle_cut(
    work: Workspace, node: Node, cut: Cut, sampled: bool, rules: Any
) -> Cut:
    """Redo on all rows a cut found on a sample, then zoom in on it while that helps."""
    sample = whole_sample(work.table, node)
    low, high = cut.low, cut.high
    if sampled:
        low, high, _ = key_range(sample.keys)
    elif rules.random or not cut.coarse:
        return cut
    best = no_cut() if sampled else cut
    while True:
        start, zoom = (cut.key, 1) if rules.random else (low, zoom_onto(low, high))
        cut = search(sample, start, zoom, rules, work.histogram)
        if cut.score > best.score:
            best = cut
        if rules.random or not cut.coarse or 2 * (cut.high - cut.low) > high - low:
            return best
        low, high = cut.low, cut.high
