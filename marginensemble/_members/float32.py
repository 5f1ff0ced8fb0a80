"""Keeping apart the values that scikit-learn's trees would merge.

Those trees cast to float32 and take values within 1e-7 for equal, which ruins
timestamps, tiny units and large identifiers. A member is shown the ranks, within its
own bag, of a column that would suffer, and its thresholds are translated back.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .._table import Matrix

LARGEST = 1e30  # leaves room for the sums by which scikit-learn looks for NaN
_LEAST_GAP = np.float32(2e-7)
_MERGED_SHARE = 0.005  # chance alone merges a few neighbours among many values


def fragile_columns(X: Matrix) -> np.ndarray:
    """Return a mask of the columns in which any two values would merge.

    No bag needs ranks in the others, so this saves time and changes no result.
    """
    n_features = X.shape[1]
    if not isinstance(X, np.ndarray):
        owners = np.concatenate([X.indices, np.arange(n_features)])
        values = np.concatenate([X.data, np.zeros(n_features)])
        order = np.lexsort((values, owners))
        owners, values = owners[order], values[order]
        merged = _merged(values) & (owners[1:] == owners[:-1])
        fragile = np.concatenate([owners[1:][merged], owners[_overflows(values)]])
        return np.bincount(fragile, minlength=n_features) > 0
    width, masks = 2**20 // len(X) + 1, []
    for start in range(0, n_features, width):
        block = np.sort(X[:, start : start + width].T, axis=1)
        zero = np.zeros((len(block), 1))
        block = np.sort(np.hstack([block, zero]), axis=1, kind="stable")
        masks.append(_merged(block).any(axis=1) | _overflows(block).any(axis=1))
    return np.concatenate(masks)


def rank_if_needed(values: np.ndarray) -> np.ndarray | None:
    """Replace values by ranks, with zero at zero, if float32 would harm them.

    Returns the distinct values in that case, for `Steps.at`.
    """
    present = ~np.isnan(values)
    with_zero = np.append(values[present], 0.0)
    distinct = np.unique(with_zero)
    n_merged = np.count_nonzero(_merged(distinct))
    if n_merged <= _MERGED_SHARE * len(distinct) and not _overflows(distinct).any():
        return None
    ranks = np.unique(with_zero, return_inverse=True)[1]  # slower, so only now
    values[present] = ranks[:-1] - ranks[-1]
    return distinct


@dataclass(frozen=True, eq=False)
class Steps:
    """As much of a column's ranking as a fitted tree can tell apart.

    A value is within ``cuts[i]`` exactly if its rank is within ``ranks[i]``.
    """

    ranks: np.ndarray
    cuts: np.ndarray

    @classmethod
    def at(cls, thresholds: np.ndarray, distinct: np.ndarray) -> "Steps":
        """Translate a tree's thresholds on ranks to the original units."""
        zero = np.searchsorted(distinct, 0.0)
        places = np.append(np.floor(thresholds) + zero, np.inf)
        places = np.unique(places.clip(0, len(distinct) - 1)).astype(np.intp)
        lower, upper = distinct[places[:-1]], distinct[places[:-1] + 1]
        middle = lower / 2 + upper / 2
        cuts = np.where((lower <= middle) & (middle < upper), middle, lower)
        return cls(places - zero, np.append(cuts, np.inf))

    def replace(self, values: np.ndarray) -> None:
        """Overwrite values with ranks that take the same path through the tree."""
        present = ~np.isnan(values)
        values[present] = self.ranks[np.searchsorted(self.cuts, values[present])]

    def restore(self, thresholds: np.ndarray) -> np.ndarray:
        """Return the cut of each of the tree's thresholds."""
        return self.cuts[np.searchsorted(self.ranks, thresholds, side="right") - 1]


def column_values(inputs: Any, place: int) -> np.ndarray:
    """Return a view of what an array or a CSC matrix stores for one column."""
    if sparse.issparse(inputs):
        return inputs.data[inputs.indptr[place] : inputs.indptr[place + 1]]
    return inputs[:, place]


def widen_thresholds(thresholds: np.ndarray) -> np.ndarray:
    """Return the largest float64 whose float32 is still within each threshold."""
    lower = thresholds.astype(np.float32)
    lower = np.where(
        lower > thresholds, np.nextafter(lower, np.float32(-np.inf)), lower
    )
    middle = (lower.astype(np.float64) + np.nextafter(lower, np.float32(np.inf))) / 2
    rounds_up = middle.astype(np.float32) > lower
    return np.where(rounds_up, np.nextafter(middle, -np.inf), middle)


def _overflows(values: np.ndarray) -> np.ndarray:
    return np.abs(values) > LARGEST


def _merged(ordered: np.ndarray) -> np.ndarray:
    """Tell which neighbours along the last axis differ, but not to such a tree."""
    with np.errstate(over="ignore"):
        narrow = ordered.astype(np.float32)
    differ = ordered[..., 1:] > ordered[..., :-1]
    return differ & (narrow[..., 1:] <= narrow[..., :-1] + _LEAST_GAP)
