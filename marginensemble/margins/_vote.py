"""Margins of a plurality vote."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def vote_margins(votes: ArrayLike, y: ArrayLike) -> NDArray[np.float64]:
    """Return the true class's share of the votes less its strongest rival's."""
    rivals = np.array(votes, dtype=np.float64)
    rows, y = np.arange(len(rivals)), np.asarray(y)
    total, own = rivals.sum(axis=1), rivals[rows, y]
    rivals[rows, y] = 0
    with np.errstate(invalid="ignore"):
        return (own - rivals.max(axis=1)) / total
