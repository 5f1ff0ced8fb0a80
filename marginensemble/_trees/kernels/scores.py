"""Scores: values standardised to small integers, on which projections are exact."""

from typing import Any

import numpy as np

from ..layout import MAX_SCORE, TreeArrays
from .jit import step


@step
def score(value: float, centre: float, scale: float) -> int:
    """Standardise a value to a small integer. A missing one sits at the centre."""
    scaled = (value - centre) * scale
    scaled = scaled if scaled == scaled else 0.0
    scaled = scaled if scaled < MAX_SCORE else MAX_SCORE
    return int(np.rint(scaled if scaled > -MAX_SCORE else -MAX_SCORE))


@step
def term_range(trees: TreeArrays, split: int) -> tuple[Any, Any]:
    """Return where a split's terms start and stop, as signed integers."""
    return np.int64(trees.term_start[split]), np.int64(trees.term_start[split + 1])


@step
def level_index(value: float, start: int, stop: int) -> int:
    """Return a level's place in a row of codes, in range whatever the value is."""
    return start + int(value) if 0 <= value < stop - start else stop - 1
