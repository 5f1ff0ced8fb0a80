"""Solving program (41) through its dual."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

_TOLERANCE = 1e-7


class Program:
    def __init__(self, votes: np.ndarray, y: np.ndarray, costs: np.ndarray) -> None:
        self.n_spaces = len(votes)
        n_votes = votes.sum(axis=2)
        kept = n_votes.any(axis=0) & (costs > 0)
        votes, n_votes, y = votes[:, kept], n_votes[:, kept], y[kept]
        self.costs = costs[kept]
        own = (np.arange(len(y)), y)
        is_rival = votes.any(axis=0)
        is_rival[own] = False
        unopposed = ~is_rival.any(axis=1)
        is_rival[own] = unopposed
        self.rows, rivals = np.nonzero(is_rival)
        leads = (
            votes[:, *own][:, self.rows]
            - votes[:, self.rows, rivals] * ~unopposed[self.rows]
        )
        n_votes = n_votes[:, self.rows]
        voted = n_votes > 0
        leads /= np.where(voted, n_votes, 1)
        self.leads = np.where(
            voted, leads, leads.sum(axis=0) / voted.sum(axis=0)
        ).T.copy()
        self.first = np.flatnonzero(np.diff(self.rows, prepend=-1))

    def total(self, values):
        return float((values * self.costs).sum())

    def mean(self, values):
        return self.total(values) / self.costs.sum() if len(values) else np.nan

    def margins(self, weights):
        return np.minimum.reduceat(
            np.einsum("ps,s", self.leads, weights), self.first
        ).clip(-1, 1)

    def solve(self, gamma):
        w = np.full(self.n_spaces, 1 / self.n_spaces)
        use = np.flatnonzero(self.leads.min(axis=1) < gamma)
        if not len(use):
            return w
        rows = self.rows[use]
        c = self.costs / self.costs.mean()
        multi = np.flatnonzero(np.bincount(rows)[rows] > 1)
        ur, inv = np.unique(rows[multi], return_inverse=True)
        A = sparse.vstack(
            [
                sparse.csr_array(np.c_[self.leads[use].T, -np.ones(self.n_spaces)]),
                sparse.csr_array(
                    (np.ones(len(multi)), (inv, multi)), shape=(len(ur), len(use) + 1)
                ),
            ]
        )
        r = linprog(
            np.r_[np.full(len(use), -gamma), 1],
            A,
            np.r_[np.zeros(self.n_spaces), c[ur]],
            bounds=np.c_[np.r_[np.zeros(len(use)), -np.inf], np.r_[c[rows], np.inf]],
            method="highs-ds",
            options={"presolve": False},
        )
        w = np.maximum(-r.ineqlin.marginals[: self.n_spaces], 0)
        return w / w.sum()
