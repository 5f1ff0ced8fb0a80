"""Solving the program at one target margin, and choosing among several."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._formulas.error import binomial_error
from .._table import read_sample_weight
from ._constraint import Constraint
from ._program import Program


@dataclass(frozen=True, eq=False)
class GammaSearch:
    """The outcome of :func:`search_gammas`.

    Its objectives were minimised on the rows that they describe. They are training
    scores, not estimates of the error.

    Attributes
    ----------
    weights : ndarray of shape (n_spaces,)
        The best weights.
    gamma : float
        The margin that gave them, or NaN if equal weights did better than all.
    objective : float
        Their mean of ``B(margin, k)``.
    gammas : ndarray of shape (n_gammas,)
        The margins tried.
    objectives : ndarray of shape (n_gammas,)
        The mean of ``B(margin, k)`` for each.
    uniform_objective : float
        The same for equal weights.
    """

    weights: np.ndarray
    gamma: float
    objective: float
    gammas: np.ndarray
    objectives: np.ndarray
    uniform_objective: float


def solve_program(
    votes: ArrayLike,
    y: ArrayLike,
    gamma: float,
    *,
    sample_weight: ArrayLike | None = None,
    constraint: Constraint | None = None,
) -> tuple[np.ndarray, float]:
    """Find the mixture of spaces whose margins fall least short of `gamma`.

    This is program (41) of Cai, Zhang and Peng. With more than two classes, a row's
    shortfall is the largest over all of its rival classes.

    Parameters
    ----------
    votes : array-like of shape (n_spaces, n_rows, n_classes)
        Counts or shares of votes.
    y : array-like of shape (n_rows,)
        The index of each row's class.
    gamma : float
        The margin to reach, in [0, 1].
    sample_weight : array-like of shape (n_rows,), default=None
        What each row's shortfall counts.
    constraint : Constraint, default=None
        Sets of spaces that must keep some weight.

    Returns
    -------
    weights : ndarray of shape (n_spaces,)
        Non-negative, with a sum of one. Others may be just as good.
    shortfall : float
        The minimised sum over rows of ``max(gamma - margin, 0)``.

    Examples
    --------
    >>> votes = [[[8, 0], [3, 5], [6, 2]], [[2, 6], [6, 2], [5, 3]]]
    >>> weights, shortfall = solve_program(votes, [0, 0, 0], gamma=0.25)
    >>> weights.round(3), round(shortfall, 3)
    (array([0.5, 0.5]), 0.125)
    """
    program = _program(votes, y, sample_weight, constraint)
    weights = program.solve(_check_gammas([gamma])[0])
    return weights, program.total(np.maximum(gamma - program.margins(weights), 0))


def search_gammas(
    votes: ArrayLike,
    y: ArrayLike,
    gammas: ArrayLike,
    k: int,
    *,
    sample_weight: ArrayLike | None = None,
    constraint: Constraint | None = None,
    callback: Callable[[int], object] | None = None,
) -> GammaSearch:
    """Solve the program for each gamma, and keep the least mean ``B(margin, k)``.

    Equal weights are a candidate too, and win a tie. With more than two classes the
    objective ranks candidates, but is not an error rate.

    Parameters
    ----------
    votes : array-like of shape (n_spaces, n_rows, n_classes)
        Counts or shares of votes.
    y : array-like of shape (n_rows,)
        The index of each row's class.
    gammas : array-like of shape (n_gammas,)
        The margins to try, in [0, 1].
    k : int
        The size of the committee.
    sample_weight : array-like of shape (n_rows,), default=None
        What each row counts.
    constraint : Constraint, default=None
        Sets of spaces that must keep some weight. It binds every candidate: equal
        weights are moved towards the spaces in all sets until they meet it.
    callback : callable, default=None
        Called with the number of programs solved since the last call.

    Returns
    -------
    GammaSearch
        The best weights, and the objective of every candidate.
    """
    program, grid = _program(votes, y, sample_weight, constraint), _check_gammas(gammas)
    candidates = [program.constraint.equal_weights()]
    for gamma in grid:
        candidates.append(program.solve(gamma))
        if callback is not None:
            callback(1)
    errors = (binomial_error(program.margins(weights), k) for weights in candidates)
    objectives = np.array([program.mean(error) for error in errors])
    best = int(np.argmin(objectives))  # the first, if no row has a vote
    return GammaSearch(
        weights=candidates[best],
        gamma=float(grid[best - 1]) if best else np.nan,
        objective=float(objectives[best]),
        gammas=grid,
        objectives=objectives[1:],
        uniform_objective=float(objectives[0]),
    )


def _program(
    votes: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    constraint: Constraint | None,
) -> Program:
    votes, y = np.asarray(votes, dtype=np.float64), np.asarray(y)
    if votes.ndim != 3 or 0 in votes.shape or y.shape != votes.shape[1:2]:
        raise ValueError(
            "votes must have shape (n_spaces, n_rows, n_classes) and y shape "
            f"(n_rows,); got {votes.shape} and {y.shape}."
        )
    if not 0 <= votes.min() <= votes.max() < np.inf:
        raise ValueError("votes must be finite and non-negative counts or shares.")
    if y.dtype.kind not in "iu" or y.min() < 0 or y.max() >= votes.shape[2]:
        raise ValueError(f"y must hold class indices from 0 to {votes.shape[2] - 1}.")
    costs = read_sample_weight(sample_weight, len(y))
    constraint = constraint or Constraint(np.empty((0, len(votes))), 0)
    if constraint.sets.shape[1] != len(votes):
        raise ValueError(
            f"The constraint is for {constraint.sets.shape[1]} spaces, and the votes "
            f"for {len(votes)}."
        )
    return Program(votes, y, np.ones(len(y)) if costs is None else costs, constraint)


def _check_gammas(gammas: ArrayLike) -> np.ndarray:
    grid = np.array(gammas, dtype=np.float64)
    if grid.ndim != 1 or not grid.size or not ((grid >= 0) & (grid <= 1)).all():
        raise ValueError(f"Each gamma must be a number in [0, 1]; got {gammas!r}.")
    return grid
