"""Turning the members' mean vote into probabilities, with one temperature."""

import numpy as np
from scipy.optimize import minimize_scalar

from .._graph import Graph
from .sampling import priority_sample

_FLOOR = 0.01  # shared among the classes, so that no probability is zero
_LOG_RANGE = (-2.0, 3.5)  # of the temperature; within it no power underflows
_MOST_CELLS = 2**15  # that a temperature is fitted on
_LEAST_ROWS = 1000
_PRIOR_VOTES = 0.4  # gave the best temperature for committees of 11 to 101 members


def calibrate(shares: np.ndarray, temperature: float | None) -> np.ndarray:
    """Return ``softmax(temperature * log(shares + 0.01 / n_classes))``.

    A row keeps its most probable class. With no temperature it is left as it is.
    """
    if temperature is None:
        return shares
    powers = (shares + _FLOOR / shares.shape[1]) ** temperature
    powers /= powers.sum(axis=1, keepdims=True)
    # Rounding can level two shares that differ in their last digit.
    winners = shares.argmax(axis=1)
    for row in (powers.argmax(axis=1) != winners).nonzero()[0]:
        powers[row, winners[row]] = np.nextafter(powers[row].max(), 1)
    return powers


def calibrate_in_graph(
    graph: Graph, shares: str, n_classes: int, temperature: float | None
) -> str:
    """Add the ONNX nodes that do what `calibrate` does."""
    if temperature is None:
        return shares
    powers = graph("Pow", graph("Add", shares, _FLOOR / n_classes), temperature)
    return graph("Div", powers, graph("ReduceSum", powers, [1]))


def soften(shares: np.ndarray, n_votes: np.ndarray, n_members: int) -> np.ndarray:
    """Move the shares of a few out-of-bag votes towards those of all the members.

    A few votes are unanimous, and wrongly so, more often than all would be. Fitted to
    them as they are, a temperature is too low, above all for a small committee.
    """
    missing = 1 / np.maximum(n_votes, 1) - 1 / n_members
    added = _PRIOR_VOTES * missing[:, None]
    return (shares + added / shares.shape[1]) / (1 + added)


def fit_temperature(
    shares: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None
) -> float:
    """Return the temperature of the least weighted log loss.

    The shares must come from members that were not fitted on the rows. Rows of NaN
    are left out. A penalty on its logarithm keeps the result near 1 if rows are few.
    """
    rows = np.flatnonzero(~np.isnan(shares[:, 0]))
    if not len(rows) or shares.shape[1] == 1:
        return 1.0
    weights = np.ones(len(rows)) if weights is None else weights[rows]
    n_effective_rows = weights.sum() ** 2 / (weights**2).sum()

    # Rows that the members doubt decide the result, so a sample favours them.
    doubt = 1.02 - shares[rows, y[rows]]
    size = max(_MOST_CELLS // shares.shape[1], _LEAST_ROWS)
    kept, importance = priority_sample(weights * doubt, size, np.random.default_rng(0))
    rows, weights = rows[kept], importance / doubt[kept] / weights.sum()

    logs = np.log(shares[rows] + _FLOOR / shares.shape[1])
    leads = np.ascontiguousarray(logs.T - logs[np.arange(len(rows)), y[rows]])

    def loss(log_temperature: float) -> float:
        losses = np.log(np.exp(np.exp(log_temperature) * leads).sum(axis=0))
        return (losses * weights).sum() + log_temperature**2 / n_effective_rows

    best = minimize_scalar(loss, bounds=_LOG_RANGE, options={"xatol": 0.01})
    # Rounded, the result does not depend on a processor's last digit of exp and log.
    return round(float(np.exp(best.x)), 3)
