"""The rows that members learn from, with their labels, weights and groups."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._table import Matrix


@dataclass(frozen=True)
class Rows:
    """Training rows, all of positive weight."""

    X: Matrix
    y: np.ndarray  # class indices
    classes: np.ndarray  # the labels, some of which may have no row
    n_levels: np.ndarray  # the number of codes of each column; 0 if it is no category
    sample_weight: np.ndarray | None  # (n_rows,)
    class_weight: np.ndarray | None  # (n_classes,)
    groups: np.ndarray | None  # codes of the groups, which must not straddle a bag
    names: np.ndarray | None = None  # of the columns

    def __len__(self) -> int:
        return len(self.y)

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    def take(self, indices: np.ndarray) -> "Rows":
        """Return some of the rows."""
        weight, groups = self.sample_weight, self.groups
        return replace(
            self,
            X=self.X[indices],
            y=self.y[indices],
            sample_weight=None if weight is None else weight[indices],
            groups=None if groups is None else groups[indices],
        )

    def units(self) -> np.ndarray | None:
        """Number the groups from zero, if there are any."""
        if self.groups is None:
            return None
        return np.unique(self.groups, return_inverse=True)[1]

    def folds(self, n_folds: int, rng: np.random.Generator) -> np.ndarray:
        """Deal the rows into random folds, keeping each group in one."""
        folds, units = rng.integers(n_folds, size=len(self)), self.units()
        return folds if units is None else folds[units]

    def weights(self) -> np.ndarray | None:
        """Return what each row counts in the program and the out-of-bag score."""
        weights, factors = _unless_equal(self.sample_weight), self._class_factors()
        if weights is None or factors is None:
            return factors if weights is None else weights
        return _unless_equal(weights * factors)

    def skew(self) -> float:
        """Return the number of rows over that which sample weights leave in effect."""
        weights = _unless_equal(self.sample_weight)
        return 1.0 if weights is None else float(np.mean(weights**2))

    def survival(self) -> np.ndarray | None:
        """Return the chance that a draw of each row stays in its bag.

        Fully grown trees all but ignore weights, so class weights must change the
        bags. Lest a very rare class make the bags tiny, they take only the square
        root, and the second largest class keeps at least half of its draws.
        """
        factors = self._class_factors()
        if factors is None:
            return None
        second = np.argsort(np.bincount(self.y), kind="stable")[-2]
        roots = np.sqrt(factors)
        unthinned = min(roots.max(), 2 * roots[np.argmax(self.y == second)])
        return np.minimum(roots / unthinned, 1.0)

    def member_weights(self) -> np.ndarray | None:
        """Return what a surviving draw weighs: the rest of the row's weight."""
        weights, survival = self.weights(), self.survival()
        if survival is None:
            return weights
        return _unless_equal((1.0 if weights is None else weights) / survival)

    def check_trends(self, monotonic_cst: Any) -> np.ndarray:
        """Return monotonic constraints as an array, if they suit these rows."""
        trends = np.asarray(monotonic_cst)
        if self.n_classes > 2:
            raise ValueError(
                "Monotonicity constraints are not supported with multiclass "
                f"classification, and y has {self.n_classes} classes. Set "
                "monotonic_cst=None, or fit one class against the rest."
            )
        if trends.shape != self.n_levels.shape:
            raise ValueError(
                f"monotonic_cst has shape {trends.size} but the input data X has "
                f"{len(self.n_levels)} features. Give -1, 0 or 1 for each column of X; "
                "each member takes those of its subspace."
            )
        if unordered := np.flatnonzero((trends != 0) & (self.n_levels > 0)).tolist():
            raise ValueError(
                f"monotonic_cst constrains the columns {unordered}, whose categories "
                "have no order. Give them 0, or make them numbers or ordered."
            )
        return trends

    def _class_factors(self) -> np.ndarray | None:
        weights = self.class_weight
        return None if weights is None else _unless_equal(weights[self.y])


def _unless_equal(weights: np.ndarray | None) -> np.ndarray | None:
    """Scale weights to a mean of one. Equal weights are no weights."""
    if weights is None or weights.min() == weights.max():
        return None
    # Without their last digits, weights in the same ratios break ties the same way.
    digits, exponents = np.frexp(np.maximum(weights / weights.max(), 1e-100))
    weights = np.ldexp(np.rint(digits * 2**32), exponents - 32)
    return weights / weights.mean()
