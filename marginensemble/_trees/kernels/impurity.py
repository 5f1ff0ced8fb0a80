"""Scoring cuts. The *loss* of a cut is the mean impurity of its two sides."""

from typing import NamedTuple

import numpy as np

from .jit import step
from .lanes import (
    WIDTH,
    Lanes,
    lane,
    load,
    maximum,
    minimum,
    repeat,
    same_bits,
    to_floats,
    where,
)
from .nodes import Node, Sample

NO_CUT = np.inf  # the loss of a cut that is not allowed


class Judge(NamedTuple):
    """How the cuts of one sample are scored, and which of them are allowed."""

    entropy: bool
    least_rows: int  # of the sample, on each side
    least_share: float  # of the sample's weight, on each side
    second_class: int  # its place in the sample under monotonic constraints, else -1
    low: float  # the range of that class's share on each side of a constrained cut
    high: float


@step
def losses(
    sample: Sample, left: np.ndarray, n_left: Lanes, trend: Lanes, judge: Judge
) -> Lanes:
    """Return the losses of sixteen cuts.

    ``left[c * WIDTH + j]`` is the weight of class ``c`` on the left of cut ``j``.
    Where `trend` is 1 or -1, the second class's share must rise or fall to the right.
    """
    unit = np.float32(1) / np.float32(sample.weight)
    on_left = on_right = left_sum = right_sum = repeat(0.0)
    for c in range(len(sample.classes)):
        weights = load(left, c * WIDTH)
        a = to_floats(weights) * unit
        b = to_floats(sample.classes[c].weight - weights) * unit
        if judge.entropy:
            left_sum += _information(a) + _information(b)
        else:
            # Gini's impurity as a sum over pairs of classes has nothing that cancels.
            left_sum, right_sum = left_sum + a * on_left, right_sum + b * on_right
        on_left, on_right = on_left + a, on_right + b
    if judge.entropy:
        loss = maximum(left_sum - _information(on_left) - _information(on_right), 0)
    else:
        loss = 2 * (left_sum * on_right + right_sum * on_left) / (on_left * on_right)
    allowed = (n_left >= judge.least_rows) & (on_left >= judge.least_share)
    allowed &= n_left <= len(sample.rows) - judge.least_rows
    allowed &= on_right >= judge.least_share
    if judge.second_class >= 0:
        weights = load(left, judge.second_class * WIDTH)
        rest = sample.classes[judge.second_class].weight - weights
        a, b = to_floats(weights) * unit / on_left, to_floats(rest) * unit / on_right
        is_within = (minimum(a, b) >= judge.low) & (maximum(a, b) <= judge.high)
        allowed &= (trend == 0) | (is_within & ((b - a) * to_floats(trend) >= 0))
    return where(allowed, loss, NO_CUT)


@step
def _information(share: Lanes) -> Lanes:
    """Return ``-share * log2(share)``, and zero for a share of zero.

    The C library's logarithm differs between processors, so this sums the series of
    the inverse hyperbolic tangent, on a mantissa between the roots of 1/2 and 2.
    """
    bits = same_bits(share)
    exponent = (bits - 0x3F3504F3) >> 23
    mantissa = same_bits(bits - exponent * 2**23)
    t = (mantissa - 1) / (mantissa + 1)
    square = t * t
    series = t * (1 + square * (1 / 3 + square * (1 / 5 + square * (1 / 7))))
    return 0 - share * (to_floats(exponent) + series * 2.8853900817779268)


@step
def impurity(node: Node, entropy: bool) -> float:
    """Return the Gini impurity of a node, or its entropy in bits."""
    result = earlier = 0.0
    unit = 1.0 / node.weight
    for c in range(len(node.runs)):
        share = node.runs[c].weight * unit
        if entropy:
            result += lane(_information(repeat(share)), 0)
        else:
            result += 2 * share * earlier
        earlier += share
    return result
