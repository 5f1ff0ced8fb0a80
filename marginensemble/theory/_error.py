"""The chance that a randomly drawn committee errs on one row."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betainc


def binomial_error(margin: ArrayLike, k: ArrayLike) -> NDArray[np.float64]:
    """Return B(margin, k), the chance that at least half of k votes are wrong."""
    margin, k = np.asarray(margin, dtype=np.float64), np.asarray(k)
    return betainc((k + 1) // 2, k // 2 + 1, np.clip((1 - margin) / 2, 0, 1))
