"""The styles of tree, and how a user's settings change them."""

from collections.abc import Callable
from functools import partial
from math import ceil, isqrt, log2
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

RULES = np.dtype(
    [
        ("n_tries", np.int64),  # columns tried at a node
        ("n_terms", np.int64),  # columns in its oblique direction; 0 for none
        ("min_leaf", np.int64),
        ("min_split", np.int64),
        ("max_depth", np.int64),
        ("random", np.bool_),
        ("entropy", np.bool_),
    ],
    align=True,
)


class Style(NamedTuple):
    """A way to grow a tree. The functions take the width of the subspace."""

    n_tries: Callable[[int], int]
    n_terms: Callable[[int], int] = lambda width: 0
    min_leaf: int = 1
    random: bool = False
    bootstrap: bool = True

    def leaf_size(self, n_rows: int) -> int:
        """Return `min_leaf`, or less if that would keep a tiny table from any split."""
        return min(self.min_leaf, max(n_rows // 10, 1))


def _tries(share: float, most_roots: int, width: int) -> int:
    """Return a share of the width, kept between one and several times its root."""
    return min(max(int(share * width), isqrt(width)), most_roots * isqrt(width))


# In the order that they are dealt, so that a few spaces get the best all-rounders.
STYLES = {
    "oblique": Style(isqrt, int.bit_length, bootstrap=False),
    "random": Style(partial(_tries, 2 / 3, 5), random=True, bootstrap=False),
    "greedy": Style(partial(_tries, 1 / 2, 4), bootstrap=False),
    "wide_oblique": Style(isqrt, partial(min, 16), random=True, bootstrap=False),
    "coarse": Style(isqrt, min_leaf=5),
}


class Settings(NamedTuple):
    """RandomForestClassifier's tree parameters, which override a style's own."""

    criterion: str
    max_depth: int | None
    min_samples_split: float
    min_samples_leaf: float | None
    max_features: Any


def tree_rules(style: Style, width: int, n_rows: int, settings: Settings) -> tuple:
    """Return the record of RULES for a style in a subspace of this width."""
    from .kernels.oblique import MAX_TERMS

    n_tries, n_terms = style.n_tries(width), style.n_terms(width)
    if settings.max_features != "style":
        n_features = _count_features(settings.max_features, width)
        n_tries = min(n_tries, n_features) if n_terms else n_features
        n_terms = min(n_features, MAX_TERMS) if n_terms else 0
    min_leaf = style.leaf_size(n_rows)
    if settings.min_samples_leaf is not None:
        min_leaf = _count_rows(settings.min_samples_leaf, n_rows)
    min_split = max(_count_rows(settings.min_samples_split, n_rows), 2 * min_leaf)
    max_depth = min(settings.max_depth or n_rows, n_rows)
    # A random cut does no harm only if there is depth left to make up for it.
    random = style.random and max_depth >= log2(n_rows)
    entropy = settings.criterion != "gini"
    return n_tries, n_terms, min_leaf, min_split, max_depth, random, entropy


def _count_rows(size: float, n_rows: int) -> int:
    return min(int(size) if isinstance(size, Integral) else ceil(size * n_rows), 2**31)


def _count_features(max_features: Any, width: int) -> int:
    if max_features is None:
        return width
    if isinstance(max_features, str):
        count = isqrt(width) if max_features == "sqrt" else log2(width)
    else:
        count = max_features * (1 if isinstance(max_features, Integral) else width)
    return min(max(int(count), 1), width)
