"""The decision trees that MarginSubspaceClassifier bags unless it is given others."""

from math import isqrt
from typing import Any, NamedTuple

import numpy as np
from sklearn.tree import DecisionTreeClassifier

_RARE_SHARE = 0.02  # of the mean size of a class
_MOST_SKEW = 10


class TreeRecipe(NamedTuple):
    """A kind of tree, whose parameters follow from its subspace and its bag."""

    splitter: str
    share: float  # of the subspace's columns, tried at each node
    most_roots: int  # but at most this many times the root of their number
    min_leaf: int = 1

    def under_skew(self, skew: float) -> "TreeRecipe":
        """Give up random cuts if so few rows count that they cannot average out."""
        if self.splitter == "random" and skew > _MOST_SKEW:
            return TreeRecipe("best", 1 / 2, 4)
        return self

    def tree(self, n_columns: int, n_rows: int, y: np.ndarray) -> Any:
        """Return an unfitted tree for a bag with these labels, out of `n_rows`."""
        root = isqrt(n_columns)
        n_tries = min(max(int(self.share * n_columns), root), self.most_roots * root)
        # Large leaves would leave a tiny table unsplit, and a rare class without votes.
        min_leaf = min(self.min_leaf, max(n_rows // 10, 1))
        if min_leaf > 1 and _has_rare_class(y):
            min_leaf = 1
        return DecisionTreeClassifier(
            splitter=self.splitter, min_samples_leaf=min_leaf, max_features=n_tries
        )


RECIPES = {
    "random": TreeRecipe("random", 1, 8),
    "greedy": TreeRecipe("best", 1 / 3, 2),
    "coarse": TreeRecipe("best", 0, 1, min_leaf=5),
}


def _has_rare_class(y: np.ndarray) -> bool:
    sizes = np.bincount(y)
    return bool(sizes[sizes > 0].min() < _RARE_SHARE * len(y) / np.count_nonzero(sizes))
