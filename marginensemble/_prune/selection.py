"""Choosing a small subcommittee that votes nearly as well as the whole."""

import numpy as np
from scipy import sparse

from .._formulas.domain import Floats, Integers, Mask
from .._formulas.error import log_binomial


def select_members(wrong: Mask, size: int) -> Integers:
    """Choose `size` members, in ascending order, by conditional expectations.

    A candidate's vote on a row changes the expected error only if it is pivotal:
    the other members of the finished subcommittee are one wrong vote short of half.
    So the best candidate is the one whose wrong votes are least likely to be pivotal.
    """
    n_members, fatal = len(wrong), (size + 1) // 2
    n_errors = wrong.sum(axis=1)
    wrong = wrong[:, wrong.sum(axis=0) >= fatal]  # other rows cannot be lost
    mistakes = sparse.csr_array(wrong).astype(np.float64)
    wrong_left, short = wrong.sum(axis=0), np.full(wrong.shape[1], fatal - 1)
    free = np.ones(n_members, dtype=bool)
    for step in range(size):
        risk = mistakes @ _pivotality(wrong_left, short, n_members - step, size - step)
        best = np.lexsort((n_errors, np.where(free, risk, np.inf)))[0]
        free[best] = False
        wrong_left, short = wrong_left - wrong[best], short - wrong[best]
    return np.flatnonzero(~free)


def _pivotality(
    wrong_left: Integers, short: Integers, n_left: int, n_places: int
) -> Floats:
    """Return, up to a factor, the chance that the other places take `short` mistakes.

    They are filled from the members left, less one that is wrong on the row and one
    that is right: the candidate, and the member that it is compared with.
    """
    in_pool = wrong_left - 1
    log_ways = log_binomial(in_pool, short)
    log_ways += log_binomial(n_left - 2 - in_pool, n_places - 1 - short)
    largest = log_ways.max(initial=-np.inf)
    return np.exp(log_ways - (largest if np.isfinite(largest) else 0))
