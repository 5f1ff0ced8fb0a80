"""Drawing bags."""

import numpy as np

from .buffers import as_buffers
from .jit import kernel, step
from .random import below, uniform

WITHHELD = -1


@kernel
def draw_bags(
    seeds: np.ndarray,
    shares: np.ndarray,
    replace: np.ndarray,
    units: np.ndarray,
    survival: np.ndarray,
    unit_counts: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Fill ``counts[bag, row]`` with the times that the row is in the bag.

    If ``replace[bag]``, a bag draws ``shares[bag]`` times the number of units, with
    replacement. Otherwise it takes each unit with that probability. ``units`` gives
    the unit of each row, and is empty if rows are their own units. Unless
    ``survival`` is empty, a draw of a row then survives with that probability. A row
    with no draw left is ``WITHHELD`` if its unit has other rows, because they may be
    in the bag.
    """
    n_rows = counts.shape[1]
    own = as_buffers((seeds, shares, replace, units, survival, unit_counts, counts))
    seeds, shares, replace, units, survival, unit_counts, counts = own
    for bag in range(len(seeds)):
        state = seeds[bag : bag + 1]
        row_counts = counts[bag * n_rows : (bag + 1) * n_rows]
        while True:
            drawn = unit_counts if len(units) else row_counts
            _draw_units(state, shares[bag], replace[bag], drawn)
            for row in range(len(units)):
                row_counts[row] = unit_counts[units[row]]
            _thin(state, survival, WITHHELD if len(units) else 0, row_counts)
            if _holds_a_row(row_counts):
                break


@step
def _draw_units(
    state: np.ndarray, share: float, replace: bool, counts: np.ndarray
) -> None:
    if not replace:
        for unit in range(len(counts)):
            counts[unit] = uniform(state) < share
        return
    for unit in range(len(counts)):
        counts[unit] = 0
    for _ in range(max(int(np.rint(share * len(counts))), 1)):
        counts[below(state, len(counts))] += 1


@step
def _thin(
    state: np.ndarray, survival: np.ndarray, emptied: int, counts: np.ndarray
) -> None:
    for row in range(len(survival)):
        if counts[row] > 0:
            survivors = 0
            for _ in range(counts[row]):
                survivors += uniform(state) < survival[row]
            counts[row] = survivors if survivors else emptied


@step
def _holds_a_row(counts: np.ndarray) -> bool:
    row = 0
    while row < len(counts) and counts[row] <= 0:
        row += 1
    return row < len(counts)
