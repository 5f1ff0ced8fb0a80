"""Further rows of the program, which keep weight on some sets of spaces."""

import numpy as np
from numpy.typing import ArrayLike


class Constraint:
    """A least total weight for each of some sets of spaces.

    Parameters
    ----------
    sets : array-like of bool of shape (n_sets, n_spaces)
        The spaces in each set. At least one space must be in all of them.
    least : float
        The weight that each set must have, in [0, 1].
    """

    def __init__(self, sets: ArrayLike, least: float) -> None:
        self.sets, self.least = np.asarray(sets, dtype=bool), float(least)
        if self.sets.ndim != 2 or not self.sets.all(axis=0).any():
            raise ValueError(
                "sets must have shape (n_sets, n_spaces), with at least one space "
                "that is in every set."
            )
        if not 0 <= self.least <= 1:
            raise ValueError(f"least must lie in [0, 1]; got {least!r}.")

    def shortfalls(self, weights: np.ndarray) -> np.ndarray:
        """Return how much weight each set lacks; negative if it has more."""
        return self.least - np.einsum("ns,s->n", self.sets, weights)

    def equal_weights(self) -> np.ndarray:
        """Return equal weights, with just enough moved to the spaces in every set."""
        common = self.sets.all(axis=0)
        equal = np.full(common.size, 1 / common.size)
        lack = self.shortfalls(equal).max(initial=0)
        moved = lack / (lack + 1 - self.least) if lack > 0 else 0.0
        return (1 - moved) * equal + moved * common / common.sum()
