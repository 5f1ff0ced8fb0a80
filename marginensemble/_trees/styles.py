"""The styles of tree, and how a user's settings change them."""

from collections.abc import Callable
from functools import partial
from math import ceil, isqrt, log2
from numbers import Integral
from typing import Any, NamedTuple, get_type_hints

import numpy as np

MAX_TERMS = 16
UNLIMITED = 2**31


class Rules(NamedTuple):
    """How one tree is grown. No number may exceed UNLIMITED."""

    n_tries: int  # columns tried at a node
    n_terms: int = 0  # columns in its oblique direction, up to MAX_TERMS; 0 for none
    n_pivots: int = 1  # pairs of random cuts tried in each column
    refine: bool = True  # whether the best column then gets sixteen cuts
    n_zooms: int = 0  # times that it gets sixteen more around the best, in large nodes
    exhaustive: bool = False  # whether each stored column gets a full search instead
    sample_rows: int = 256  # a node of over twice as many is searched on a sample
    # A sample is trusted if its best cut removes a share of the impurity of at least
    # this over its number of rows. If not, the search is repeated on a larger one.
    evidence: float = 8.0
    min_leaf: int = 1  # distinct rows
    min_split: int = 2
    min_leaf_share: float = 0.0  # of the bag's weight
    max_depth: int = UNLIMITED
    entropy: bool = False
    monotonic: bool = False  # whether the table's trends hold; for two classes only


RULES = np.dtype(list(get_type_hints(Rules).items()), align=True)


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


def tree_rules(style: Style, width: int, n_rows: int, settings: Settings) -> Rules:
    """Return the rules for a style in a subspace of this width."""
    n_tries = min(max(round(0.8 * width), 1), 48)
    n_terms, exhaustive = min(style.n_terms(width), 12), False
    if settings.max_features != "style":
        n_tries = _count_features(settings.max_features, width)
        n_terms = min(n_tries, MAX_TERMS) if n_terms else 0
        exhaustive = style is STYLES["greedy"]
    min_leaf = style.leaf_size(n_rows)
    if settings.min_samples_leaf is not None:
        min_leaf = _count_rows(settings.min_samples_leaf, n_rows)
    rules = Rules(
        n_tries=n_tries,
        n_terms=n_terms,
        refine=not style.random,
        min_leaf=min_leaf,
        min_split=max(_count_rows(settings.min_samples_split, n_rows), 2 * min_leaf),
        max_depth=min(settings.max_depth or n_rows, n_rows),
        entropy=settings.criterion != "gini",
    )
    if exhaustive:
        return rules._replace(exhaustive=True, sample_rows=UNLIMITED)
    # A rough cut does no harm only if there is depth left to make up for it.
    if rules.max_depth < log2(n_rows):
        rules = rules._replace(n_pivots=4, refine=True, n_zooms=2)
        rules = rules._replace(sample_rows=2048, evidence=25.0)
        if settings.max_features == "style":  # Shallow trees must differ by columns.
            rules = rules._replace(n_tries=style.n_tries(width))
    return rules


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


class Recipe(NamedTuple):
    """How a member is boosted.

    Trees deepen and the rate rises from turn to turn. A noisy table stops early, with
    small trees and short steps, while one on which many trees gain can bear larger.
    """

    styles: tuple[Rules, ...]  # One is drawn for each tree.
    first_depth: int  # of the first tree; that of its style is the greatest
    rate: float  # the share of a Newton step that the first tree takes
    n_draws: float  # rows for each tree

    def style_at(self, turn: int, rng: np.random.Generator) -> Rules:
        style = self.styles[rng.integers(len(self.styles))]
        depth = min(self.first_depth + turn // 50, style.max_depth)
        return style._replace(max_depth=depth)

    def rate_at(self, turn: int) -> float:
        return self.rate * (1 + turn / 100)
