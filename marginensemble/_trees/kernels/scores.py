"""Scores: values standardised to small integers, on which projections are exact."""

import numpy as np

from ..layout import MAX_SCORE
from .jit import kernel, step


@step
def score(value: float, centre: float, scale: float) -> int:
    """Standardise a value to a small integer. A missing one sits at the centre."""
    scaled = (value - centre) * scale
    scaled = scaled if scaled == scaled else 0.0
    return int(np.rint(min(max(scaled, -MAX_SCORE), MAX_SCORE)))


@kernel
def score_columns(
    values: np.ndarray, centre: np.ndarray, scale: np.ndarray, scores: np.ndarray
) -> None:
    """Standardise ``values[column, row]`` exactly as prediction will."""
    for column in range(values.shape[0]):
        for row in range(values.shape[1]):
            scores[column, row] = score(
                values[column, row], centre[column], scale[column]
            )


@step
def dot(first: np.ndarray, second: np.ndarray) -> np.int32:
    """Multiply two int16 vectors whose product fits an int32."""
    total = np.int32(0)
    for i in range(len(first)):
        total = np.int32(total + first[i] * second[i])
    return total
