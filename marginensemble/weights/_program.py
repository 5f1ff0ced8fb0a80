"""Solving program (41) quickly, and exactly, with HiGHS.

A row's shortfall is the largest of a few linear *pieces* in the weights: zero, and
gamma less its lead over each rival. Near any given weights most rows have one clear
largest piece, and so add only a constant to the dual program. The solver is shown the
close contests alone, and again with more pieces if one that was left out turns out
largest. What it is shown never overstates a shortfall, so the last answer is optimal.
A constraint's sets are shown in the same way, once some weights fall short of them.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from ._constraint import Constraint

_TOLERANCE = 1e-9
_CONTESTS = 300  # pieces to add at a time; fewer save little of linprog's overhead
_SETS_AT_ONCE = 64


class Program:
    """The program for one set of votes, to be solved at any gamma."""

    def __init__(
        self,
        votes: np.ndarray,
        y: np.ndarray,
        costs: np.ndarray,
        constraint: Constraint,
    ) -> None:
        self.constraint = constraint
        self._shown_sets = np.arange(len(constraint.sets)) < _SETS_AT_ONCE
        has_votes = votes.max(axis=0) > 0
        kept = np.flatnonzero(has_votes.any(axis=1) & (costs > 0))
        self._costs, y = costs[kept], y[kept]
        # The row's own class stands for the piece that is zero. A rival without votes
        # matters only where no rival has any, and then the lead is 1 in every space.
        is_piece = has_votes[kept]
        is_piece[np.arange(len(y)), y] = True
        self._rows, classes = np.nonzero(is_piece)
        self._first = np.flatnonzero(np.diff(self._rows, prepend=-1))
        self._is_rival = classes != y[self._rows]
        rows = kept[self._rows]
        n_votes = np.einsum("src->rs", votes)[rows]
        leads = (votes[:, rows, y[self._rows]] - votes[:, rows, classes]).T
        voted = n_votes > 0
        leads /= np.where(voted, n_votes, 1)
        pooled = leads.sum(axis=1, keepdims=True) / voted.sum(axis=1, keepdims=True)
        self._leads = np.ascontiguousarray(np.where(voted, leads, pooled))
        self._guess = constraint.equal_weights()

    def margins(self, weights: np.ndarray) -> np.ndarray:
        """Return the margin of each row that counts, in the mixture of spaces."""
        leads = np.where(self._is_rival, self._mix(weights), 1.0)
        return np.minimum.reduceat(leads, self._first).clip(-1, 1)

    def total(self, values: np.ndarray) -> float:
        """Return the weighted sum of a value for each of those rows."""
        return float((values * self._costs).sum())

    def mean(self, values: np.ndarray) -> float:
        """Return the weighted mean, or NaN if there are no rows."""
        return self.total(values) / self._costs.sum() if len(values) else np.nan

    def solve(self, gamma: float) -> np.ndarray:
        """Return optimal weights, starting from those of the last call."""
        weights, targets = self._guess, gamma * self._is_rival
        shown = np.zeros(len(self._rows), dtype=bool)
        while len(shown):
            values = targets - self._mix(weights)
            gaps = np.maximum.reduceat(values, self._first)[self._rows] - values
            hidden = np.minimum.reduceat(np.where(shown, gaps, np.inf), self._first)
            is_feasible = self._show_lacking_sets(weights)
            if is_feasible and hidden.max() <= _TOLERANCE:
                break
            shown |= gaps == 0
            if not shown.all():
                n_close = min(_CONTESTS, int(np.count_nonzero(~shown))) - 1
                shown |= gaps <= np.partition(gaps[~shown], n_close)[n_close]
            pieces = targets[shown, None] - self._leads[shown]
            sets = self.constraint.sets[self._shown_sets]
            weights = _minimise(
                pieces, self._rows[shown], self._costs, sets, self.constraint.least
            )
        self._guess = weights
        return weights

    def _show_lacking_sets(self, weights: np.ndarray) -> bool:
        """Add the sets that lack most weight. Return whether there was none to add."""
        lacks = np.where(self._shown_sets, 0, self.constraint.shortfalls(weights))
        worst = np.argsort(-lacks, kind="stable")[:_SETS_AT_ONCE]
        worst = worst[lacks[worst] > _TOLERANCE]
        self._shown_sets[worst] = True
        return not len(worst)

    def _mix(self, weights: np.ndarray) -> np.ndarray:
        # Not BLAS, which would start threads and may round differently with them.
        return np.einsum("ps,s->p", self._leads, weights)


def _minimise(
    pieces: np.ndarray,
    rows: np.ndarray,
    costs: np.ndarray,
    sets: np.ndarray,
    least: float,
) -> np.ndarray:
    """Minimise over the simplex the sum of each row's cost times its largest piece.

    The dual has one constraint for each space, whose multipliers are the weights. A
    row's first piece is a constant in it, and each further piece is a variable from
    zero to the row's cost. Only a row with several of those adds a constraint. Each
    set that must have the weight `least` is one more variable.
    """
    n_spaces, costs = pieces.shape[1], costs / costs.mean()
    is_first = np.diff(rows, prepend=-1) > 0
    base, owners = pieces[is_first], rows[~is_first]
    excess = pieces[~is_first] - base[owners]
    can_win = excess.max(axis=1) > 0
    excess, owners = excess[can_win], owners[can_win]
    tied = np.flatnonzero(np.bincount(owners)[owners] > 1)
    contested, constraints = np.unique(owners[tied], return_inverse=True)

    spaces = np.vstack([-excess, sets, np.ones(n_spaces)]).T
    entries = np.nonzero(spaces)
    matrix = sparse.coo_array(
        (
            np.concatenate([spaces[entries], np.ones(len(tied))]),
            (np.r_[entries[0], n_spaces + constraints], np.r_[entries[1], tied]),
        ),
        shape=(n_spaces + len(contested), spaces.shape[1]),
    )
    bounds = np.tile([0, np.inf], (spaces.shape[1], 1))
    bounds[: len(owners), 1], bounds[-1, 0] = costs[owners], -np.inf
    result = linprog(
        np.concatenate([np.zeros(len(owners)), np.full(len(sets), -least), [-1.0]]),
        matrix,
        np.concatenate([np.einsum("rs,r->s", base, costs), costs[contested]]),
        bounds=bounds,
        method="highs-ds",
        options={"presolve": False},
    )
    if not result.success:
        raise RuntimeError(f"HiGHS could not weight the spaces: {result.message}")
    weights = -result.ineqlin.marginals[:n_spaces]
    weights[weights < _TOLERANCE] = 0.0
    return weights / weights.sum()
