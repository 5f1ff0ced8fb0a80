"""The exact error of a plurality vote among any number of classes.

A committee wins with more than half of the votes, and may win with j <= k / 2 if no
rival gets more. Both functions take the two-class error and subtract those narrow
wins, counted by a product of one polynomial for each rival, cut off at degree j.
Weighting the term of degree j by u marks a tie: u = 0 makes it an error, and the
integral over u in [0, 1] shares the win equally among the tied classes.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy.special import gammaln, roots_sh_legendre, xlogy
from sklearn.utils import gen_batches

from .domain import Floats, Integers, as_integers, refuse, split_votes, ties_are_fair
from .error import binomial_error, hypergeometric_error, log_binomial

# Beyond this many drawn wrong votes the scaled coefficients overflow a double.
MAX_CONTESTED_SIZE = 1000
_BATCH_CELLS = 2**16
_NEGLIGIBLE = 1e-18


def plurality_error(
    shares: ArrayLike, y: ArrayLike, k: ArrayLike, *, ties: str = "error"
) -> Floats:
    """Return the error of a plurality of k independent votes on each row.

    Parameters
    ----------
    shares : array-like of shape (n_rows, n_classes)
        The probability that a member votes for each class. Rows are normalised.
    y : array-like of int of shape (n_rows,)
        The index of each row's class.
    k : int or array-like of int
        Committee sizes.
    ties : {"error", "fair"}, default="error"
        Whether a tie for first place counts as an error or is settled by lot.

    Returns
    -------
    ndarray of shape (n_rows,) + k.shape
        The probability of a wrong decision, exact up to an absolute rounding error
        of about 1e-13. NaN for a row without votes.

    Examples
    --------
    >>> plurality_error([[0.4, 0.3, 0.3]], [0], 3, ties="fair")
    array([0.576])
    """
    fair, sizes = ties_are_fair(ties), as_integers(k, "k")
    own, rivals = split_votes(shares, y)
    total = own + rivals.sum(axis=1)
    voted = total > 0
    own, rivals, inverse = _distinct_rows(
        own[voted] / total[voted], rivals[voted] / total[voted, None]
    )
    distinct = binomial_error(2 * own[:, None] - 1, sizes.ravel())
    for rows, width in _groups(rivals, int(sizes.max(initial=1)) ** 0.5 * 5 + 13):
        for column, size in enumerate(sizes.flat):
            distinct[rows, column] -= _independent_narrow_wins(
                own[rows], rivals[rows, :width], int(size), fair
            )
    errors = np.full((len(total), sizes.size), np.nan)
    errors[voted] = np.clip(distinct, 0, 1)[inverse]
    return errors.reshape(total.shape + sizes.shape)


def subcommittee_error(
    counts: ArrayLike, y: ArrayLike, k: ArrayLike, *, ties: str = "error"
) -> Floats:
    """Return the error of a plurality of k of each row's votes, drawn at random.

    If the counted votes are independent, this is an unbiased estimate of
    :func:`plurality_error`.

    Parameters
    ----------
    counts : array-like of int of shape (n_rows, n_classes)
        The votes for each class.
    y : array-like of int of shape (n_rows,)
        The index of each row's class.
    k : int or array-like of int
        Subcommittee sizes, at most any row's number of votes. At most 1000 where a
        row has over 1000 wrong votes spread over several classes.
    ties : {"error", "fair"}, default="error"
        Whether a tie for first place counts as an error or is settled by lot.

    Returns
    -------
    ndarray of shape (n_rows,) + k.shape
        The probability of a wrong decision.

    Examples
    --------
    >>> subcommittee_error([[3, 2, 1]], [0], 3, ties="fair")
    array([0.4])
    """
    sizes = as_integers(k, "k")
    own, rivals, inverse = distinct_counts(counts, y)
    total = own + rivals.sum(axis=1)
    refuse(total, total < sizes.max(initial=0), "Every row needs at least k votes")
    table = np.broadcast_to(sizes.ravel(), (len(own), sizes.size))
    errors = drawn_errors(own, rivals, table, ties)
    return errors[inverse].reshape(inverse.shape + sizes.shape)


def distinct_counts(
    counts: ArrayLike, y: ArrayLike
) -> tuple[Integers, Integers, Integers]:
    """Check a table of vote counts, and return `_distinct_rows` of it."""
    counts = as_integers(counts, "A vote count", minimum=0)
    own, rivals, inverse = _distinct_rows(*split_votes(counts, y))
    return own.astype(np.int64), rivals.astype(np.int64), inverse


def drawn_errors(own: Integers, rivals: Integers, k: Integers, ties: str) -> Floats:
    """Return the error of k[i, s] votes drawn from row i of `distinct_counts`."""
    fair, wrong = ties_are_fair(ties), rivals.sum(axis=1)
    contested = rivals[:, 0] < wrong
    errors = np.empty(k.shape)
    for rows, rule in ((~contested, ties), (contested, "error")):
        errors[rows] = hypergeometric_error(
            (own + wrong)[rows, None], k[rows], wrong[rows, None], ties=rule
        )
    degrees = np.minimum(wrong, k.max(axis=1, initial=1)) * contested
    refuse(
        k,
        (degrees[:, None] > MAX_CONTESTED_SIZE) & (k > MAX_CONTESTED_SIZE),
        f"With wrong votes for several classes, k can be at most {MAX_CONTESTED_SIZE}",
    )
    # Rows of like degree go together, so that little of a batch is padding.
    order = np.flatnonzero(contested)[np.argsort(degrees[contested])]
    for start in range(0, len(order), 1024):
        rows = order[start : start + 1024]
        errors[rows] -= _drawn_narrow_wins(own[rows], rivals[rows], k[rows], fair)
    return np.clip(errors, 0, 1)


def _distinct_rows(own: Floats, rivals: Floats) -> tuple[Floats, Floats, Integers]:
    """Merge rows that are alike once the rivals are sorted, strongest first."""
    rivals = -np.sort(-rivals, axis=1)
    width = max(1, np.count_nonzero(rivals.any(axis=0)))
    table = np.column_stack([own, rivals[:, :width]])
    order = np.lexsort(table.T)
    table = table[order]
    first = np.ones(len(table), dtype=bool)
    first[1:] = (table[1:] != table[:-1]).any(axis=1)
    inverse = np.empty(len(table), dtype=np.intp)
    inverse[order] = np.cumsum(first) - 1
    return table[first, 0], table[first, 1:], inverse


def _groups(rivals: Floats, cells: float) -> list[tuple[Integers, int]]:
    """Return batches of rows with equally many rivals, each with that number."""
    widths = np.count_nonzero(rivals, axis=1)
    groups = []
    for width in np.unique(widths[widths > 0]):
        rows = np.flatnonzero(widths == width)
        batches = gen_batches(len(rows), 1 + int(_BATCH_CELLS / (cells * width)))
        groups += [(rows[batch], int(width)) for batch in batches]
    return groups


def _tie_weights(n_tied: int, fair: bool) -> tuple[Floats, Floats]:
    """Return values of u and their weights, exact for ties with `n_tied` rivals."""
    return roots_sh_legendre(n_tied // 2 + 1) if fair else (np.zeros(1), np.ones(1))


def _poisson(j: int, mean: Floats | float) -> Floats:
    return np.exp(xlogy(j, mean) - mean - gammaln(j + 1))


def _independent_narrow_wins(own: Floats, rivals: Floats, k: int, fair: bool) -> Floats:
    """Return the chance of winning with at most half of k independent votes.

    The votes are independent Poisson counts, given that they sum to k. The
    polynomials are multiplied at roots of unity, and few are needed: the sum is
    never as far from k as their number, so no other degree aliases degree k.
    """
    n_roots = int(9 * k**0.5) + 25
    angles = 2j * np.pi * np.arange(n_roots // 2 + 1) / n_roots
    wins = np.zeros((len(own), len(angles)), dtype=np.complex128)
    below = _poisson(0, k * rivals)[:, :, None] * np.ones_like(angles)
    for j in range(1, k // 2 + 1):
        level = _poisson(j, k * rivals)[:, :, None] * np.exp(j * angles)
        chance = _poisson(j, k * own)
        rows = np.flatnonzero(chance > _NEGLIGIBLE)
        if rows.size and j * (rivals.shape[1] + 1) >= k:
            own_term = chance[rows, None] * np.exp((j - k) * angles)
            n_tied = min(rivals.shape[1], k // j - 1)
            for u, weight in zip(*_tie_weights(n_tied, fair), strict=True):
                product = (below[rows] + u * level[rows]).prod(axis=1)
                wins[rows] += weight * own_term * product
        below += level
    return np.fft.irfft(wins, n_roots)[:, 0] / _poisson(k, k)


def _drawn_narrow_wins(
    own: Integers, rivals: Integers, k: Integers, fair: bool
) -> Floats:
    """Return the chance of winning with at most half of k[i, s] drawn votes.

    The polynomials do not depend on k, so one product serves every size.
    """
    wrong = rivals.sum(axis=1)
    degree = np.minimum(wrong, k.max(axis=1))
    n_terms = int(degree.max()) + 1
    log_choose = log_binomial(np.arange(wrong.max() + 1)[:, None], np.arange(n_terms))
    # Scaling the variable so that the end coefficients are 1 keeps all in range.
    tilt = np.outer(log_choose[wrong, degree] / degree, np.arange(n_terms, dtype=float))
    log_draws = log_binomial((own + wrong)[:, None], k)
    wins = np.zeros(k.shape)
    for j in range(1, min(own.max(), k.max() // 2) + 1):
        rows = np.flatnonzero((own >= j) & (wrong >= j))
        if not rows.size:
            break
        ways = _ways_to_stay_behind(rivals[rows], j, log_choose, tilt[rows], fair)
        rest = k[rows] - j
        at, size = np.nonzero((rest >= j) & (rest <= degree[rows, None]))
        row, rest = rows[at], rest[at, size]
        log_own = log_binomial(own[rows], j)[at]
        scale = np.exp(log_own + tilt[row, rest] - log_draws[row, size])
        wins[row, size] += ways[at, rest] * scale
    return wins


def _ways_to_stay_behind(
    rivals: Integers, j: int, log_choose: Floats, tilt: Floats, fair: bool
) -> Floats:
    """Count, for each t, the draws of t wrong votes that lose to j right ones."""
    # Rivals with fewer than j votes cannot catch up, so they act as one pool.
    strong = rivals >= j
    pool = np.exp(log_choose[np.where(strong, 0, rivals).sum(axis=1)] - tilt)
    n_strong = int(strong.sum(axis=1).max())
    nodes, weights = _tie_weights(n_strong, fair)
    padded = np.zeros((len(rivals), len(nodes), j + pool.shape[1]))
    padded[:, :, j:] = pool[:, None]
    for rival in range(n_strong):
        rows = np.flatnonzero(strong[:, rival])
        terms = np.exp(log_choose[rivals[rows, rival], j::-1] - tilt[rows, j::-1])
        windows = sliding_window_view(padded[rows], j + 1, axis=2)
        tied = terms[:, :1, None] * nodes[:, None] * windows[..., 0]
        behind = np.einsum("ruti,ri->rut", windows[..., 1:], terms[:, 1:])
        padded[rows, :, j:] = tied + behind
    return np.einsum("rut,u->rt", padded[:, :, j:], weights)
