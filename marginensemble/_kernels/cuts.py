"""Finding the best place to cut a node's rows, given one integer key for each.

Keys are counted into at most 64 buckets that span the node's own range, and the
gaps between occupied buckets are scored. That is exact while the range is small,
and the grower zooms in on the winning cut where it is not.
"""

from typing import Any, NamedTuple

import numpy as np

from .jit import step

N_BUCKETS = 64  # one bit of a mask each
MISSING_KEY = 0
BEYOND_KEYS = 2**31 - 1
# Bucket 0 takes missing keys. Buckets 1 and 63 take those outside the range in view.
_FIRST_BUCKET = 2
_N_IN_VIEW = N_BUCKETS - 3
_POINT = 31  # binary places of a zoom: buckets per key, in fixed point
_DE_BRUIJN = 0x03F79D71B4CB0A89
_BIT_OF_PRODUCT = np.argsort([(_DE_BRUIJN << bit) % 2**64 >> 58 for bit in range(64)])


class Sample(NamedTuple):
    """Rows to be cut. The last entry stands for as many as `n_rows` leaves over."""

    keys: np.ndarray  # int32
    labels: np.ndarray  # uint16, indices into totals
    weights: np.ndarray  # int64, so that sums and differences are exact
    totals: np.ndarray  # int64, the weight of each class present
    n_rows: int


class Histogram(NamedTuple):
    """Scratch. `weights` and `sizes` are all zeros between searches."""

    weights: np.ndarray  # int64 (N_BUCKETS * n_classes,)
    sizes: np.ndarray  # int64 (N_BUCKETS,), rows in each bucket
    occupied: np.ndarray  # uint8 (N_BUCKETS,), the buckets in use
    sums: np.ndarray  # float64 (4, N_BUCKETS), for scoring the gaps


class Cut(NamedTuple):
    """Keys below `key` go left. `low` to `high` spans the buckets beside it."""

    score: float  # higher is purer; -inf if there is no cut
    key: int
    missing_right: bool
    coarse: bool  # whether a better cut may hide in those buckets
    low: int
    high: int


@step
def no_cut() -> Cut:
    return Cut(-np.inf, 0, False, False, 0, 0)


@step
def key_range(keys: np.ndarray) -> tuple[int, int, bool]:
    """Return the least and greatest keys not missing, and whether all are equal."""
    least, low, high = BEYOND_KEYS, BEYOND_KEYS, 0
    for i in range(len(keys)):
        key = keys[i]
        least = min(least, key)
        low = min(low, key if key != MISSING_KEY else BEYOND_KEYS)
        high = max(high, key)
    return low, high, least == high


@step
def zoom_onto(low: int, high: int) -> int:
    """Return the zoom that spreads a range of keys over the buckets in view."""
    if high - low < _N_IN_VIEW:
        return 1 << _POINT
    return (_N_IN_VIEW << _POINT) // (high - low + 1)


@step
def search(
    sample: Sample, low: int, zoom: int, rules: Any, histogram: Histogram
) -> Cut:
    """Return the best cut between buckets, the first of which starts at `low`.

    A zoom of 1 leaves two buckets, and so scores the cut at `low` alone.
    """
    mask = _count(sample, low, zoom, histogram)
    occupied = histogram.occupied[: _list_buckets(mask, histogram.occupied)]
    has_missing = histogram.sizes[0] > 0
    score, gap = _best_gap(sample, occupied, rules, histogram)
    missing_right = False
    if has_missing:  # they came first so far; try them last
        _rotate(occupied)
        other_score, other_gap = _best_gap(sample, occupied, rules, histogram)
        if other_score >= score:
            score, gap, missing_right = other_score, other_gap, True
        else:
            gap = max(gap - 1, 0)
    cut = no_cut()
    if score > -np.inf:
        cut = _cut_after(occupied, gap, score, missing_right, low, zoom, histogram)
    _clear(occupied, len(sample.totals), histogram)
    return cut


@step
def _count(sample: Sample, low: int, zoom: int, histogram: Histogram) -> np.uint64:
    """Fill the histogram, and return a mask of the occupied buckets."""
    mask, bucket = np.uint64(0), np.uint64(0)
    for i in range(len(sample.keys)):
        key = sample.keys[i]
        place = _FIRST_BUCKET + ((key - low) * zoom >> _POINT)
        bucket = np.uint64(min(max(place, 1), N_BUCKETS - 1) * (key != MISSING_KEY))
        cell = np.uint64(sample.labels[i]) * np.uint64(N_BUCKETS) + bucket
        histogram.weights[cell] += sample.weights[i]
        histogram.sizes[bucket] += 1
        mask |= np.uint64(1) << bucket
    histogram.sizes[bucket] += sample.n_rows - len(sample.keys)
    return mask


@step
def _list_buckets(mask: np.uint64, buckets: np.ndarray) -> int:
    count = 0
    while mask:
        rest = mask & (mask - np.uint64(1))
        product = (mask ^ rest) * np.uint64(_DE_BRUIJN)  # names the bit taken off
        buckets[count] = _BIT_OF_PRODUCT[product >> np.uint64(58)]
        mask, count = rest, count + 1
    return count


@step
def _rotate(buckets: np.ndarray) -> None:
    first = buckets[0]
    for i in range(len(buckets) - 1):
        buckets[i] = buckets[i + 1]
    buckets[len(buckets) - 1] = first


@step
def purity_term(weight: float, entropy: bool) -> float:
    """Return what a class of this weight adds to the argument of `purity`."""
    if entropy:
        return weight * np.log(weight) if weight > 0 else 0.0
    return weight * weight


@step
def purity(terms: float, weight: float, entropy: bool) -> float:
    """Return minus the impurity times the weight, up to a multiple of the weight."""
    return terms - weight * np.log(weight) if entropy else terms / weight


@step
def _best_gap(
    sample: Sample, buckets: np.ndarray, rules: Any, histogram: Histogram
) -> tuple[float, int]:
    """Score sending ``buckets[:gap + 1]`` left, for each gap, and return the best."""
    best_score, best_gap, n_left = -np.inf, 0, 0
    n_classes = len(sample.totals)
    running = histogram.weights[len(histogram.weights) - n_classes :]
    for label in range(n_classes):
        running[label] = 0
    for gap in range(len(buckets) - 1):
        bucket = buckets[gap]
        n_left += histogram.sizes[bucket]
        left_weight = right_weight = left_terms = right_terms = 0.0
        for label in range(n_classes):
            running[label] += histogram.weights[label * N_BUCKETS + bucket]
            left = float(running[label])
            right = float(sample.totals[label] - running[label])
            left_weight += left
            right_weight += right
            left_terms += purity_term(left, rules.entropy)
            right_terms += purity_term(right, rules.entropy)
        score = purity(left_terms, left_weight, rules.entropy)
        score += purity(right_terms, right_weight, rules.entropy)
        allowed = min(n_left, sample.n_rows - n_left) >= rules.min_leaf
        if allowed & (score > best_score):
            best_score, best_gap = score, gap
    return best_score, best_gap


@step
def _first_key(bucket: int, low: int, zoom: int) -> int:
    """Return the least key that falls into this bucket or a later one."""
    if bucket < _FIRST_BUCKET:
        return MISSING_KEY + 1
    offset = (((bucket - _FIRST_BUCKET) << _POINT) + zoom - 1) // zoom
    return min(low + offset, BEYOND_KEYS)


@step
def _cut_after(
    buckets: np.ndarray,
    gap: int,
    score: float,
    missing_right: bool,
    low: int,
    zoom: int,
    histogram: Histogram,
) -> Cut:
    left, right = int(buckets[gap]), int(buckets[gap + 1])
    if right == 0:
        return Cut(score, BEYOND_KEYS, True, False, 0, 0)
    key = _first_key(right, low, zoom)
    if zoom == 1 << _POINT or histogram.sizes[left] + histogram.sizes[right] == 2:
        return Cut(score, key, missing_right, False, 0, 0)
    start = max(_first_key(left, low, zoom), low)
    stop = _first_key(right + 1, low, zoom)
    return Cut(score, key, missing_right, True, start, stop - 1)


@step
def _clear(buckets: np.ndarray, n_classes: int, histogram: Histogram) -> None:
    for bucket in buckets:
        histogram.sizes[bucket] = 0
    for label in range(n_classes):
        for bucket in buckets:
            histogram.weights[label * N_BUCKETS + bucket] = 0
