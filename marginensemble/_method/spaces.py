"""The candidate spaces, and drawing one for each member."""

from collections.abc import Iterator
from itertools import cycle, islice
from math import comb
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from .._table import Schema
from .._table.names import resolve_columns
from .bags import Bagging


class Learner(NamedTuple):
    """A way to grow a member."""

    name: str
    bagging: Bagging
    recipe: Any  # what the estimator's grower needs to know


class Space(NamedTuple):
    """A feature subspace with a learner: a distribution over classifiers."""

    columns: np.ndarray
    learner: Learner


def given_spaces(
    subspaces: Any, schema: Schema, learners: list[Learner]
) -> list[Space]:
    """Deal the learners over the user's own subspaces."""
    spaces = []
    for subspace, learner in zip(subspaces, cycle(learners)):
        columns = resolve_columns(
            subspace, schema.n_features, schema.names, "subspaces"
        )
        if not len(columns) or len(np.unique(columns)) < len(columns):
            raise ValueError(
                "Each of subspaces must name at least one column, and none twice; "
                f"got {subspace!r}."
            )
        spaces.append(Space(columns, learner))
    return spaces


def draw_spaces(
    columns: np.ndarray,
    n_features: int,
    learners: list[Learner],
    n_subspaces: int,
    subspace_size: float,
    include_full_space: bool,
    rng: np.random.Generator,
) -> list[Space]:
    """Give each learner all the columns, then deal them over distinct subspaces."""
    size = min(_width(subspace_size, len(columns), n_features), len(columns))
    has_full = include_full_space or size == len(columns)
    spaces = [Space(columns, learner) for learner in learners if has_full]
    if size < len(columns):
        drawn = islice(_distinct_subsets(columns, size, rng), n_subspaces)
        spaces += map(Space, drawn, cycle(learners))
    return spaces[:n_subspaces]


def column_coverage(spaces: list[Space]) -> np.ndarray:
    """Return, for each column of the full space, a mask of the drawn ones with it."""
    columns = max((space.columns for space in spaces), key=len)
    holds = np.zeros((len(columns), len(spaces)), dtype=bool)
    for place, space in enumerate(spaces):
        holds[np.searchsorted(columns, space.columns), place] = True
    return holds


def _width(subspace_size: float, n_usable: int, n_features: int) -> int:
    if not isinstance(subspace_size, Integral):
        return max(round(subspace_size * n_usable), 1)
    if int(subspace_size) > n_features:
        raise ValueError(
            f"subspace_size={subspace_size} is more than the n_features={n_features} "
            "of X. Give a smaller number, or a fraction such as 2/3."
        )
    return int(subspace_size)


def _distinct_subsets(
    columns: np.ndarray, size: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield the subsets of this size in random order, until there are no more."""
    n_subsets = comb(len(columns), min(size, len(columns) - size, 16))  # or more
    seen: set[bytes] = set()
    while len(seen) < n_subsets:
        subset = np.sort(rng.permutation(columns)[:size])
        if subset.tobytes() not in seen:
            seen.add(subset.tobytes())
            yield subset


def draw_member_spaces(
    weights: np.ndarray, n_members: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw a space for each member, with the probabilities `weights`.

    The draws are systematic: a space gets its share of the members to within one.
    """
    edges = np.cumsum(weights)
    points = (rng.random() + np.arange(n_members)) / n_members * edges[-1]
    spaces = np.searchsorted(edges, points, side="right")
    return rng.permutation(np.minimum(spaces, np.flatnonzero(weights)[-1]))
