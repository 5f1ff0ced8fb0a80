"""Which coalitions of columns to try, and the Shapley values that their worths give.

The game is between one row and one background row. A coalition is the set of columns
that take the row's values, and its worth is the probabilities of that hybrid. The
worths of the empty and of the full coalition are known, so neither is listed.
"""

from functools import cache
from typing import Protocol

import numpy as np
from scipy.special import comb

from .._formulas.domain import Floats, Mask

MOST_EXACT_COLUMNS = 8


class Coalitions(Protocol):
    """Some coalitions, from whose worths the Shapley values follow."""

    def __len__(self) -> int:
        """Return the number of coalitions."""

    def members(self, start: int, stop: int) -> Mask:
        """Return a range of the coalitions: (n_coalitions, n_columns)."""

    def values(self, empty: Floats, worths: Floats, full: Floats) -> Floats:
        """Return values of shape (n_columns, n_classes) that sum to full - empty."""


class AllCoalitions:
    """Every coalition, which gives the exact values."""

    def __init__(self, n_columns: int) -> None:
        self._members, self._weights = _shapley_formula(n_columns)

    def __len__(self) -> int:
        return len(self._members) - 2

    def members(self, start: int, stop: int) -> Mask:
        return self._members[1:-1][start:stop]

    def values(self, empty: Floats, worths: Floats, full: Floats) -> Floats:
        worths = np.vstack([empty, worths, full])
        # Differences come first, so a column that changes nothing gets exactly zero.
        gains = np.array([worths[has] - worths[~has] for has in self._members.T])
        return self._weights @ gains


@cache
def _shapley_formula(n_columns: int) -> tuple[Mask, Floats]:
    """List the coalitions, and weigh those of the other columns that one can join."""
    members = (np.arange(2**n_columns)[:, None] >> np.arange(n_columns)) % 2 == 1
    n_others = members[~members[:, 0]].sum(axis=1)
    return members, 1 / (n_columns * comb(n_columns - 1, n_others))


class Orders:
    """The coalitions that form as columns join in some orders, and in their reverses.

    With its reverse, one order is exact where columns interact only in pairs.
    """

    def __init__(self, n_columns: int, n_orders: int, rng: np.random.Generator) -> None:
        turns = rng.permuted(np.tile(np.arange(n_columns), (n_orders, 1)), axis=1)
        self._turns = np.vstack([turns, n_columns - 1 - turns])
        self._n_steps = n_columns - 1

    def __len__(self) -> int:
        return len(self._turns) * self._n_steps

    def members(self, start: int, stop: int) -> Mask:
        order, step = np.divmod(np.arange(start, min(stop, len(self))), self._n_steps)
        return self._turns[order] <= step[:, None]

    def values(self, empty: Floats, worths: Floats, full: Floats) -> Floats:
        paths = np.empty((len(self._turns), self._n_steps + 2, len(full)))
        paths[:, 0], paths[:, -1] = empty, full
        paths[:, 1:-1] = worths.reshape(len(paths), self._n_steps, -1)
        gains = paths[:, 1:] - paths[:, :-1]
        return gains[np.arange(len(paths))[:, None], self._turns].mean(axis=0)
