"""Checks that the arguments of a formula lie in its domain."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

# Mixed vote shares miss [-1, 1] by rounding, in single precision too.
_ROUNDING = 1e-6


def refuse(values: NDArray[Any], bad: ArrayLike, requirement: str) -> None:
    """Raise an error that shows the first bad value, if there is one."""
    if np.any(bad):
        value = np.broadcast_to(values, np.shape(bad))[np.asarray(bad)][0]
        raise ValueError(f"{requirement}; got {value}.")


def as_integers(values: ArrayLike, name: str, minimum: int = 1) -> Integers:
    """Return whole numbers of at least `minimum`."""
    array = np.asarray(values)
    requirement = f"{name} must be a whole number of at least {minimum}"
    if array.dtype.kind not in "iuf":
        raise ValueError(f"{requirement}; got values of type {array.dtype}.")
    if array.dtype.kind == "f":
        refuse(array, ~np.isfinite(array) | (array != np.floor(array)), requirement)
    refuse(array, array < minimum, requirement)
    return array.astype(np.int64, copy=False)


def as_integer(value: ArrayLike, name: str, minimum: int = 1) -> int:
    """Return one whole number of at least `minimum`."""
    if np.ndim(value):
        raise ValueError(f"{name} must be a single number; got {value!r}.")
    return int(as_integers(value, name, minimum))


def as_positive(values: ArrayLike, name: str) -> Floats:
    """Return finite numbers above zero."""
    array = np.asarray(values, dtype=np.float64)
    bad = ~np.isfinite(array) | (array <= 0)
    refuse(array, bad, f"{name} must be positive and finite")
    return array


def as_delta(delta: ArrayLike) -> Floats:
    """Return failure probabilities, strictly between 0 and 1."""
    array = np.asarray(delta, dtype=np.float64)
    refuse(
        array,
        ~((array > 0) & (array < 1)),
        "delta must lie strictly between 0 and 1 (0.05 for 95% confidence)",
    )
    return array


def as_margins(margin: ArrayLike) -> Floats:
    """Return vote margins in [-1, 1], letting NaN through."""
    array = np.asarray(margin, dtype=np.float64)
    refuse(array, np.abs(array) > 1 + _ROUNDING, "A vote margin must lie in [-1, 1]")
    return np.clip(array, -1, 1)


def as_sample(margins: ArrayLike) -> Floats:
    """Return one margin for each row, leaving out the rows that have none."""
    array = np.asarray(margins, dtype=np.float64)
    if array.ndim != 1:
        raise ValueError(
            f"margins must hold one number for each row; got shape {array.shape}."
        )
    array = array[~np.isnan(array)]
    if not array.size:
        raise ValueError("margins must hold at least one number that is not NaN.")
    return array


def ties_are_fair(ties: str) -> bool:
    """Return whether a tie is settled by lot rather than counted as an error."""
    if ties not in ("error", "fair"):
        raise ValueError(f"ties must be 'error' or 'fair'; got {ties!r}.")
    return ties == "fair"


def split_votes(votes: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    """Return each row's votes for its class, and the table with those zeroed."""
    rivals = np.array(votes, dtype=np.float64)
    y = as_integers(y, "A class index in y", minimum=0)
    if rivals.ndim != 2 or y.shape != rivals.shape[:1]:
        raise ValueError(
            "The votes must have shape (n_rows, n_classes) and y shape (n_rows,); "
            f"got {rivals.shape} and {y.shape}."
        )
    bad = (rivals < 0) | (rivals == np.inf)
    refuse(rivals, bad, "Votes must be finite and not negative")
    n_classes = rivals.shape[1]
    refuse(y, y >= n_classes, f"y must hold class indices below {n_classes}")
    rows = np.arange(len(y))
    own = rivals[rows, y]
    rivals[rows, y] = 0
    return own, rivals
