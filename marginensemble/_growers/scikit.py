"""Fitting scikit-learn's estimators on bags."""

import warnings
from collections.abc import Iterator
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

from .._committee import Committee
from .._rows import Rows
from .._scikit_model import ScikitModel, is_tree, subspace_of
from .._spaces import Space
from .._trees.columns import N_FOLDS, whole_weights
from .._trees.float32 import Steps, column_values, fragile_columns, rank_if_needed
from .._trees.kernels.codes import learn_codes
from .._trees.layout import starts
from .._trees.packed import PackedTrees
from .._trees.scikit import pack_scikit_trees
from .._trees.styles import Style

# Of the largest weight. The trees' running sums would lose a smaller one.
_LEAST_WEIGHT = 1e-10
_RARE_SHARE = 0.02  # of the mean size of a class


class ScikitGrower:
    """Fits batches of estimators on one table. Threads may share it."""

    def __init__(
        self,
        rows: Rows,
        spaces: list[Space],
        estimators: list[Any],
        rng: np.random.Generator,
    ) -> None:
        self.X, self.y, self.n_classes = rows.X, rows.y, rows.n_classes
        self.n_levels, self.weights = rows.n_levels, rows.member_weights()
        self.subspaces, self.estimators = [s.columns for s in spaces], estimators
        self.adapts_leaves = isinstance(spaces[0].learner.recipe, Style)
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

    def grow(
        self, spaces: np.ndarray, counts: np.ndarray, seeds: np.ndarray
    ) -> Committee:
        """Fit member ``i`` in ``spaces[i]`` on the rows counted in ``counts[i]``."""
        models, trees, checked = [], None, set()
        with _quiet_about_classes(self.n_classes):
            for space, row_counts, seed in zip(
                spaces, counts, seeds.tolist(), strict=True
            ):
                with config_context(skip_parameter_validation=space in checked):
                    models.append(self._fit(space, row_counts, seed))
                checked.add(space)
        if all(is_tree(model.estimator) for model in models):
            arrays = pack_scikit_trees(models, starts(self.n_levels))
            trees = PackedTrees(arrays, self.n_classes)
        return Committee(self.n_classes, trees, models)

    def _fit(self, space: int, counts: np.ndarray, seed: int) -> ScikitModel:
        bag = np.flatnonzero(counts > 0)
        y, counts = self.y[bag], counts[bag]
        weights = None if self.weights is None else self.weights[bag]
        mass = counts.astype(np.float64) if weights is None else counts * weights
        model = ScikitModel(
            _seeded(self.estimators[space], seed), self.subspaces[space]
        )
        inputs = subspace_of(self.X[bag], model.columns)
        if self.n_levels[model.columns].any():
            self._code_levels(model, inputs, bag, mass, seed)
        if self.adapts_leaves and _has_rare_class(y):
            model.estimator.min_samples_leaf = 1  # or no member would vote for it
        if is_tree(model.estimator):
            _fit_tree(model, inputs, y, mass, self.fragile[model.columns])
        else:
            _fit_other(model, inputs, y, counts, weights, seed)
        return model

    def _code_levels(
        self,
        model: ScikitModel,
        inputs: np.ndarray,
        bag: np.ndarray,
        mass: np.ndarray,
        seed: int,
    ) -> None:
        """Learn the member's codes, and put the cross-fitted ones into `inputs`."""
        places = np.flatnonzero(self.n_levels[model.columns])
        n_levels = self.n_levels[model.columns[places]]
        level_start, y = starts(n_levels), self.y[bag].astype(np.uint16)
        keys = (inputs.T[places] * N_FOLDS + self.folds[bag]).astype(
            np.int32, order="C"
        )
        order = np.argsort(y, kind="stable").astype(np.uint32)
        fold_codes = np.empty(N_FOLDS * level_start[-1], np.int16)
        codes = np.empty(level_start[-1], np.int16)
        learn_codes(
            cells=keys.ravel(),
            cell_start=np.arange(len(places)) * len(bag),
            row_step=1,
            level_start=level_start,
            columns=np.arange(len(places)),
            rows=order,
            labels=y[order],
            weights=whole_weights(mass[order], len(bag)),
            state=np.array([seed], np.uint64),
            targets=np.empty(len(bag)),
            sums=np.empty((N_FOLDS * n_levels.max(), 2)),
            fold_codes=fold_codes,
            codes=codes,
        )
        keys = keys.T + N_FOLDS * level_start[:-1]
        inputs[:, places] = fold_codes[keys] / model.code_unit
        for i, place in enumerate(places.tolist()):
            model.codes[place] = codes[level_start[i] : level_start[i + 1]]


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
    model: ScikitModel,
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
    tree = model.estimator.fit(inputs, y, mass, check_input=needs_checks).tree_
    for place, distinct in ranked.items():
        if distinct is not None:
            model.steps[place] = Steps.at(
                tree.threshold[tree.feature == place], distinct
            )


def _fit_other(
    model: ScikitModel,
    inputs: Any,
    y: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray | None,
    seed: int,
) -> None:
    """Fit on repeated rows. A learner that takes no weights gets a weighted draw."""
    rows, arguments = np.repeat(np.arange(len(y)), counts), {}
    if weights is not None and has_fit_parameter(model.estimator, "sample_weight"):
        arguments["sample_weight"] = weights[rows]
    elif weights is not None:
        chances = weights[rows] / weights[rows].sum()
        rows = np.sort(np.random.default_rng(seed).choice(rows, len(rows), p=chances))
    if np.ptp(y[rows]) == 0:  # many learners refuse a single class
        model.estimator = DummyClassifier()
    elif not sparse.issparse(inputs) and not _minds_own_gaps(model.estimator):
        gaps = np.isnan(inputs)
        model.fills = np.nanmedian(np.where(gaps.all(axis=0), 0.0, inputs), axis=0)
    model.estimator.fit(model.fill(inputs[rows]), y[rows], **arguments)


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
