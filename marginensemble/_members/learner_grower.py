"""Fitting scikit-learn's estimators on bags."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from .._trees.codes import category_codes
from .._trees.layout import N_FOLDS
from .block import Block
from .fitted_learner import FittedLearner, is_tree, subspace_of
from .float32 import Steps, column_values, fragile_columns, rank_if_needed
from .learners import Learners, TreeLearners, block_of_learners
from .rows import Rows

# Of the largest weight. The trees' running sums would lose a smaller one.
_LEAST_WEIGHT = 1e-10
_RARE_SHARE = 0.02  # of the mean size of a class


class LearnerGrower:
    """Fits batches of estimators on one table. Threads may share it."""

    def __init__(
        self,
        rows: Rows,
        subspaces: list[np.ndarray],
        estimators: list[Any],
        rng: np.random.Generator,
        adapts_leaves: bool,
    ) -> None:
        self.X, self.y, self.n_classes = rows.X, rows.y, rows.n_classes
        self.n_levels, self.weights = rows.n_levels, rows.member_weights()
        self.subspaces, self.estimators = subspaces, estimators
        self.adapts_leaves = adapts_leaves
        self.folds = rows.folds(N_FOLDS, rng)
        self.fragile = np.zeros(len(self.n_levels), dtype=bool)
        if any(map(is_tree, estimators)):
            if sparse.issparse(self.X) and np.isnan(self.X.data).any():
                raise ValueError(
                    "X is sparse and contains NaN, which scikit-learn's trees cannot "
                    "take. Fill the gaps, pass a dense table, or use "
                    "MarginForestClassifier."
                )
            self.fragile = fragile_columns(self.X) & (self.n_levels == 0)

    def __sizeof__(self) -> int:
        """Tell dask that this is large, so that it sends it to each worker once."""
        return 8 * (self.X.size + len(self.y))

    def grow(self, spaces: np.ndarray, counts: np.ndarray, seeds: np.ndarray) -> Block:
        """Fit member ``i`` in ``spaces[i]`` on the rows counted in ``counts[i]``."""
        learners, checked = [], set()
        with _quiet_about_classes(self.n_classes):
            for space, row_counts, seed in zip(
                spaces, counts, seeds.tolist(), strict=True
            ):
                with config_context(skip_parameter_validation=space in checked):
                    learners.append(self._fit(space, row_counts, seed))
                checked.add(space)
        return block_of_learners(learners, self.n_levels, self.n_classes)

    def join(self, batches: Iterable[Learners | TreeLearners]) -> Block:
        """Put batches of learners into one block."""
        learners = [learner for batch in batches for learner in batch.learners]
        return block_of_learners(learners, self.n_levels, self.n_classes)

    def _fit(self, space: int, counts: np.ndarray, seed: int) -> FittedLearner:
        bag = np.flatnonzero(counts > 0)
        y, counts = self.y[bag], counts[bag]
        weights = None if self.weights is None else self.weights[bag]
        mass = counts.astype(np.float64) if weights is None else counts * weights
        learner = FittedLearner(
            _seeded(self.estimators[space], seed), self.subspaces[space]
        )
        inputs = subspace_of(self.X[bag], learner.columns)
        if self.n_levels[learner.columns].any():
            self._code_levels(learner, inputs, bag, mass, seed)
        if self.adapts_leaves and _has_rare_class(y):
            learner.estimator.min_samples_leaf = 1  # or no member would vote for it
        if is_tree(learner.estimator):
            _fit_tree(learner, inputs, y, mass, self.fragile[learner.columns])
        else:
            _fit_other(learner, inputs, y, counts, weights, seed)
        return learner

    def _code_levels(
        self,
        learner: FittedLearner,
        inputs: np.ndarray,
        bag: np.ndarray,
        mass: np.ndarray,
        seed: int,
    ) -> None:
        """Learn the member's codes, and put the cross-fitted ones into `inputs`."""
        places = np.flatnonzero(self.n_levels[learner.columns])
        n_levels = self.n_levels[learner.columns[places]]
        cells, codes = category_codes(
            inputs[:, places], n_levels, self.folds[bag], self.y[bag], mass, seed
        )
        inputs[:, places] = cells / learner.code_unit
        learner.codes.update(zip(places.tolist(), codes, strict=True))


@contextmanager
def _quiet_about_classes(n_classes: int) -> Iterator[None]:
    """Keep each member from taking a bag with few rows a class for a regression."""
    if n_classes <= 10:  # too few for that warning; the filters are shared by threads
        yield
        return
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes is greater")
        yield


def _seeded(estimator: Any, seed: int) -> Any:
    """Copy an unfitted estimator, and seed whatever is random in it."""
    if is_tree(estimator):  # clone would take as long as growing a small tree
        tree = copy(estimator)
        tree.random_state = seed % 2**32
        return tree
    names = [n for n in estimator.get_params() if n.split("__")[-1] == "random_state"]
    seeds = {name: (seed + i) % 2**31 for i, name in enumerate(sorted(names))}
    return clone(estimator).set_params(**seeds)


def _has_rare_class(y: np.ndarray) -> bool:
    sizes = np.bincount(y)
    return bool(sizes[sizes > 0].min() < _RARE_SHARE * len(y) / np.count_nonzero(sizes))


def _fit_tree(
    learner: FittedLearner,
    inputs: Any,
    y: np.ndarray,
    mass: np.ndarray,
    fragile: np.ndarray,
) -> None:
    ranked = {
        place: rank_if_needed(column_values(inputs, place))
        for place in np.flatnonzero(fragile).tolist()
    }
    inputs = inputs.astype(np.float32)
    mass = np.maximum(mass, _LEAST_WEIGHT * mass.max())
    needs_checks = sparse.issparse(inputs) or bool(np.isnan(inputs).any())
    tree = learner.estimator.fit(inputs, y, mass, check_input=needs_checks).tree_
    for place, distinct in ranked.items():
        if distinct is not None:
            learner.steps[place] = Steps.at(
                tree.threshold[tree.feature == place], distinct
            )


def _fit_other(
    learner: FittedLearner,
    inputs: Any,
    y: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray | None,
    seed: int,
) -> None:
    """Fit on repeated rows. A learner that takes no weights gets a weighted draw."""
    rows, arguments = np.repeat(np.arange(len(y)), counts), {}
    if weights is not None and has_fit_parameter(learner.estimator, "sample_weight"):
        arguments["sample_weight"] = weights[rows]
    elif weights is not None:
        chances = weights[rows] / weights[rows].sum()
        rows = np.sort(np.random.default_rng(seed).choice(rows, len(rows), p=chances))
    if np.ptp(y[rows]) == 0:  # many learners refuse a single class
        learner.estimator = DummyClassifier()
    elif not sparse.issparse(inputs) and not _minds_own_gaps(learner.estimator):
        gaps = np.isnan(inputs)
        learner.fills = np.nanmedian(np.where(gaps.all(axis=0), 0.0, inputs), axis=0)
    learner.estimator.fit(learner.fill(inputs[rows]), y[rows], **arguments)


def _minds_own_gaps(estimator: Any) -> bool:
    """Tell a learner that takes missing values, or a pipeline that imputes them."""
    if isinstance(estimator, Pipeline):
        imputes = any(
            name.endswith("__missing_values") for name in estimator.get_params()
        )
        return imputes or _minds_own_gaps(estimator[-1])
    return (
        hasattr(estimator, "__sklearn_tags__")
        and get_tags(estimator).input_tags.allow_nan
    )
