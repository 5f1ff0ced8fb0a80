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
ONE_CUT = 1
# Bucket 0 takes missing keys. Buckets 1 and 63 take those outside the range in view.
_FIRST_BUCKET = 2
_N_IN_VIEW = N_BUCKETS - 3
_POINT = 31  # binary places of a zoom: buckets per key, in fixed point
_DE_BRUIJN = 0x03F79D71B4CB0A89
_BIT_OF_PRODUCT = np.argsort([(_DE_BRUIJN << bit) % 2**64 >> 58 for bit in range(64)])


class Sample(NamedTuple):
    """Rows to be cut, with one entry for each unless the column is thin.

    Then the zeros of each class share an entry, and the last counts for all of them.
    """

    keys: np.ndarray  # int32
    labels: np.ndarray  # uint16, indices into totals
    weights: np.ndarray  # int64, so that sums and differences are exact
    totals: np.ndarray  # int64, the weight of each class present
    n_rows: int
    is_whole: bool  # whether the entries are the node's rows, in order of class
    low: int  # the least key that is not missing
    high: int
    has_missing: bool
    varies: bool


class Histogram(NamedTuple):
    """Scratch. `weights` and `sizes` are all zeros between searches."""

    weights: np.ndarray  # int64 (n_classes * N_BUCKETS,)
    sizes: np.ndarray  # int64 (N_BUCKETS,), rows in each bucket
    buckets: np.ndarray  # uint8 (n_rows + n_classes,), that of each entry
    occupied: np.ndarray  # uint8 (N_BUCKETS,), the buckets in use
    left: np.ndarray  # int64 (n_classes,), the weights on the left of a cut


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

    With the zoom ONE_CUT there are only two buckets: below `low`, and from it on.
    """
    if zoom == ONE_CUT and sample.is_whole and not sample.has_missing:
        return _cut_at(sample, low, rules, histogram)
    mask = _count(sample, low, zoom, histogram)
    occupied = histogram.occupied[: _list_buckets(mask, histogram.occupied)]
    score, gap, missing_right = -np.inf, 0, False
    for is_last in range(1 + sample.has_missing):  # missing keys come first, then last
        if is_last:
            _rotate(occupied)
        trial_score, trial_gap = _best_gap(sample, occupied, rules, histogram)
        if trial_score >= score:
            score, gap, missing_right = trial_score, trial_gap, is_last == 1
        elif gap:
            gap -= 1  # the same gap after rotating
    cut = no_cut()
    if score > -np.inf:
        cut = _cut_after(occupied, gap, score, missing_right, low, zoom, histogram)
    _clear(occupied, len(sample.totals), histogram)
    return cut


@step
def _cut_at(sample: Sample, key: int, rules: Any, histogram: Histogram) -> Cut:
    """Score one cut of rows that are in order of class, none of them missing."""
    keys, is_left, left = sample.keys, histogram.buckets, histogram.left
    n_left = weight = 0
    for i in range(len(keys)):
        is_left[i] = keys[i] < key
    for i in range(len(keys)):  # apart, or the comparison would become a branch
        n_left += is_left[i]
        weight += sample.weights[i] * is_left[i]
        left[sample.labels[i]] = weight  # up to the end of this class
    if min(n_left, sample.n_rows - n_left) < rules.min_leaf:
        return no_cut()
    for label in range(len(sample.totals) - 1, 0, -1):
        left[label] -= left[label - 1]
    return Cut(_score(left, sample.totals, rules.entropy), key, False, False, 0, 0)


@step
def _count(sample: Sample, low: int, zoom: int, histogram: Histogram) -> np.uint64:
    """Fill the histogram, and return a mask of the occupied buckets."""
    keys, buckets, mask = sample.keys, histogram.buckets, np.uint64(0)
    for i in range(len(keys)):  # apart, so that this loop is vectorised
        place = _FIRST_BUCKET + ((keys[i] - low) * zoom >> _POINT)
        bucket = min(max(place, 1), N_BUCKETS - 1) * (keys[i] != MISSING_KEY)
        buckets[i] = bucket
        mask |= np.uint64(1) << np.uint64(bucket)
    for i in range(len(keys)):
        cell = sample.labels[i] * np.uint64(N_BUCKETS) + buckets[i]
        histogram.weights[cell] += sample.weights[i]
        histogram.sizes[buckets[i]] += 1
    histogram.sizes[buckets[len(keys) - 1]] += sample.n_rows - len(keys)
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
def _score(left: np.ndarray, totals: np.ndarray, entropy: bool) -> float:
    """Return the sum of both sides' purities, given the class weights on the left."""
    if len(totals) == 2 and not entropy:  # the usual case, without a loop
        a, b = float(left[0]), float(left[1])
        c, d = float(totals[0] - left[0]), float(totals[1] - left[1])
        return (a * a + b * b) / (a + b) + (c * c + d * d) / (c + d)
    left_weight = right_weight = left_terms = right_terms = 0.0
    for label in range(len(totals)):
        on_left, on_right = float(left[label]), float(totals[label] - left[label])
        left_weight += on_left
        right_weight += on_right
        left_terms += purity_term(on_left, entropy)
        right_terms += purity_term(on_right, entropy)
    right_purity = purity(right_terms, right_weight, entropy)
    return purity(left_terms, left_weight, entropy) + right_purity


@step
def _best_gap(
    sample: Sample, buckets: np.ndarray, rules: Any, histogram: Histogram
) -> tuple[float, int]:
    """Score sending ``buckets[:gap + 1]`` left, for each gap, and return the best."""
    best_score, best_gap, n_left = -np.inf, 0, 0
    left, weights, n_classes = histogram.left, histogram.weights, len(sample.totals)
    first = second = 0  # two classes are always there, and stay in registers
    for label in range(2, n_classes):
        left[label] = 0
    for gap in range(len(buckets) - 1):
        bucket = buckets[gap]
        n_left += histogram.sizes[bucket]
        first += weights[bucket]
        second += weights[N_BUCKETS + bucket]
        for label in range(2, n_classes):
            left[label] += weights[label * N_BUCKETS + bucket]
        left[0], left[1] = first, second
        score = _score(left, sample.totals, rules.entropy)
        is_allowed = min(n_left, sample.n_rows - n_left) >= rules.min_leaf
        is_best = is_allowed & (score > best_score)
        best_score = score if is_best else best_score
        best_gap = gap if is_best else best_gap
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
    is_exact = zoom == ONE_CUT or zoom >= 1 << _POINT
    if is_exact or histogram.sizes[left] + histogram.sizes[right] == 2:
        return Cut(score, key, missing_right, False, 0, 0)
    start = max(_first_key(left, low, zoom), low)
    stop = _first_key(right + 1, low, zoom)
    return Cut(score, key, missing_right, True, start, stop - 1)


@step
def _clear(buckets: np.ndarray, n_classes: int, histogram: Histogram) -> None:
    for bucket in buckets:
        histogram.sizes[bucket] = 0
        histogram.weights[bucket] = histogram.weights[N_BUCKETS + bucket] = 0
        for label in range(2, n_classes):
            histogram.weights[label * N_BUCKETS + bucket] = 0
