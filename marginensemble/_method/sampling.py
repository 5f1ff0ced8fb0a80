"""Taking a few rows in place of many, without bias."""

import numpy as np


def priority_sample(
    weights: np.ndarray, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw `size` distinct rows, the heavy ones for sure, and give them new weights.

    Any weighted sum over the sample is then an unbiased estimate of that over all
    rows (Duffield, Lund and Thorup, 2007). The indices are in ascending order.
    """
    if len(weights) <= size:
        return np.arange(len(weights)), weights
    priorities = weights / (1 - rng.random(len(weights)))
    order = np.argpartition(-priorities, size)
    kept = np.sort(order[:size])
    return kept, np.maximum(weights[kept], priorities[order[size]])
