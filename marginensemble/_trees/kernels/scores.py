"""Scores: values standardised to small integers, on which projections are exact."""

import numpy as np

from ..layout import MAX_SCORE
from .jit import step


@step
def score(value: float, centre: float, scale: float) -> int:
    """Standardise a value to a small integer. A missing one sits at the centre."""
    scaled = (value - centre) * scale
    scaled = scaled if scaled == scaled else 0.0
    return int(np.rint(min(max(scaled, -MAX_SCORE), MAX_SCORE)))


@step
def dot(first: np.ndarray, second: np.ndarray) -> np.int32:
    """Multiply two int16 vectors whose product fits an int32."""
    total = np.int32(0)
    for i in range(len(first)):
        total = np.int32(total + first[i] * second[i])
    return total
