"""The styles of tree, and how a user's settings change them."""

from math import ceil, isqrt, log2, sqrt
from numbers import Integral
from typing import Any, NamedTuple, get_type_hints

import numpy as np

from .pruning import Pruning

MAX_TERMS = 16
UNLIMITED = 2**31
_MOST_TRIES = 48  # unless the root of the number of columns is more
_ROWS_FOR_ALL_TRIES = 1500


class Rules(NamedTuple):
    """How one tree is grown. No number may exceed UNLIMITED."""

    n_tries: int = UNLIMITED  # columns tried at a node; but see n_thin_tries
    n_terms: int = 0  # columns in its oblique direction, up to MAX_TERMS; 0 for none
    n_thin_tries: int = 16  # thin columns tried, among those not all zero in the node
    n_cuts: int = 1  # single pivots tried in each column; their two kinds take turns
    uniform: bool = False  # whether the first is anywhere, or else between two classes
    refine: bool = True  # whether the best column then gets sixteen cuts
    n_zooms: int = 0  # times that it gets sixteen more around the best, in large nodes
    exhaustive: bool = False  # whether each stored column gets a full search instead
    # A direction is fitted to the rows that judge it. To win, it must remove a larger
    # share of the impurity than any column: by this, times its terms over the rows.
    caution: float = 0.0
    min_oblique: int = 16  # the fewest rows for which a direction is fitted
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
    """A way to grow a tree."""

    share: float  # of the columns that a node tries; never fewer than their root
    rules: Rules  # apart from those that depend on the table or on the settings


# In the order that they are dealt, so that a few spaces get the best all-rounders.
STYLES = {
    "oblique": Style(0.8, Rules(n_terms=8, n_cuts=2, caution=1.0, min_oblique=8)),
    "random": Style(1.0, Rules(uniform=True, refine=False)),
    "greedy": Style(0.4, Rules(n_thin_tries=32)),
    "wide_oblique": Style(
        0.4, Rules(n_terms=16, refine=False, caution=0.05, min_oblique=4)
    ),
    "coarse": Style(0.8, Rules(refine=False, min_split=30)),
}


class Settings(NamedTuple):
    """RandomForestClassifier's tree parameters, which override a style's own."""

    criterion: str
    max_depth: int | None
    min_samples_split: float
    min_samples_leaf: float | None
    min_weight_fraction_leaf: float
    max_features: Any
    max_leaf_nodes: int | None
    min_impurity_decrease: float
    ccp_alpha: float
    monotonic_cst: Any

    def pruning(self) -> Pruning:
        """Return the limits that are applied to grown trees."""
        return Pruning(*(getattr(self, name) for name in Pruning._fields))


def tree_rules(style: Style, width: int, n_rows: int, settings: Settings) -> Rules:
    """Return the rules for a style in a subspace of this width."""
    # On few rows, the best of many columns is mostly luck.
    share = style.share * min(sqrt(n_rows / _ROWS_FOR_ALL_TRIES), 1.0)
    # A style's own limit must not keep a tiny table from any split.
    min_leaf, min_split = 1, min(style.rules.min_split, n_rows // 10)
    if settings.min_samples_leaf is not None:
        min_leaf, min_split = _count_rows(settings.min_samples_leaf, n_rows), 2
    least_split = _count_rows(settings.min_samples_split, n_rows)
    most_leaves = settings.max_leaf_nodes or n_rows + 1
    rules = style.rules._replace(
        n_tries=max(min(round(share * width), _MOST_TRIES), isqrt(width), 1),
        n_terms=min(style.rules.n_terms, width),
        min_leaf=min_leaf,
        min_split=min(max(min_split, least_split, 2 * min_leaf), UNLIMITED),
        min_leaf_share=settings.min_weight_fraction_leaf,
        max_depth=min(settings.max_depth or n_rows, n_rows, most_leaves - 1),
        entropy=settings.criterion != "gini",
        monotonic=settings.monotonic_cst is not None,
    )
    # A rough cut does no harm only if later splits can make up for it.
    is_shallow = rules.max_depth < log2(n_rows) or rules.min_leaf_share > 0
    if is_shallow or settings.pruning() != Pruning():
        rules = rules._replace(n_cuts=8, refine=True, n_zooms=2)
        rules = rules._replace(sample_rows=2048, evidence=25.0)
        # Small trees that all saw the best column would all be alike.
        rules = rules._replace(n_tries=isqrt(width))
    if settings.max_features != "style":
        n_tries = _count_features(settings.max_features, width)
        n_terms = min(n_tries, MAX_TERMS) if rules.n_terms else 0
        rules = rules._replace(n_tries=n_tries, n_thin_tries=n_tries, n_terms=n_terms)
        if style.rules.refine and not n_terms:
            rules = rules._replace(exhaustive=True, sample_rows=UNLIMITED)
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
    ramp: int  # the trees over which the rate rises by as much again
    n_draws: float  # rows for each tree

    def style_at(self, turn: int, rng: np.random.Generator) -> Rules:
        style = self.styles[rng.integers(len(self.styles))]
        depth = min(self.first_depth + turn // 50, style.max_depth)
        return style._replace(max_depth=depth)

    def rate_at(self, turn: int) -> float:
        return self.rate * min(1 + turn / self.ramp, 7)
