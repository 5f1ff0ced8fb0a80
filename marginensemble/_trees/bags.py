"""The Python side of the kernel that draws bags."""

import numpy as np


def count_draws(
    n_rows: int,
    seeds: np.ndarray,
    shares: np.ndarray,
    replace: np.ndarray,
    units: np.ndarray | None,
    survival: np.ndarray | None,
) -> np.ndarray:
    """Return how often each row is in each bag, as `kernels.bags.draw_bags` counts."""
    from .kernels.bags import draw_bags

    counts = np.empty((len(seeds), n_rows), dtype=np.int32)
    units = np.array([] if units is None else units, dtype=np.uint32)
    draw_bags(
        np.array(seeds, dtype=np.uint64),
        np.array(shares, dtype=np.float64),
        np.array(replace, dtype=np.bool_),
        units,
        np.array([] if survival is None else survival, dtype=np.float64),
        np.empty(units.max(initial=0) + 1, dtype=np.int32),
        counts,
    )
    return counts
