"""Fitting one scikit-learn estimator on some of a table's rows and columns."""

import threading
from copy import copy
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import has_fit_parameter

from .._trees.codes import category_codes
from .._trees.layout import SCORE_UNIT
from . import learner_settings as settings
from .fitted_learner import FittedLearner, is_tree, subspace_of
from .float32 import Steps, column_values, rank_if_needed
from .rows import Rows

# Of the largest weight. The trees' running sums would lose a smaller one.
_LEAST_WEIGHT = 1e-10
_UNWARNED_ROWS = 20  # scikit-learn takes so few labels for classes, however many


class _PerThread(threading.local):
    """Making a generator takes a fifth of a small tree's time; seeding one does not."""

    def __init__(self) -> None:
        self.random_state = np.random.RandomState()


_PER_THREAD = _PerThread()


class _Bag(NamedTuple):
    """The distinct rows that a learner is fitted on."""

    indices: np.ndarray
    y: np.ndarray
    counts: np.ndarray
    weights: np.ndarray | None

    @property
    def mass(self) -> np.ndarray:
        return self.counts * (1.0 if self.weights is None else self.weights)


def fit_learner(
    estimator: Any,
    rows: Rows,
    columns: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray | None,
    folds: np.ndarray,
    seed: int,
    fragile: np.ndarray | None = None,
) -> FittedLearner:
    """Fit a copy of a classifier, which learns nothing from the rows not counted.

    Parameters
    ----------
    estimator : classifier
        Its parameters refer to the labels and columns of the whole table.
    rows : Rows
        The table.
    columns : ndarray
        The columns to learn from.
    counts : ndarray of shape (n_rows,)
        How often each row is used.
    weights : ndarray of shape (n_rows,) or None
        What each use of a row weighs.
    folds : ndarray of shape (n_rows,)
        In which category codes are cross-fitted; see `Rows.folds`.
    seed : int
        For all that is random in the learner and in its codes.
    fragile : ndarray of shape (n_features,), default=None
        The result of `fragile_columns`, which saves time with many trees.
    """
    indices = np.flatnonzero(counts > 0)
    weights = None if weights is None else weights[indices]
    bag = _Bag(indices, rows.y[indices], counts[indices], weights)
    learner = FittedLearner(_seeded(estimator, seed), columns)
    inputs = subspace_of(rows.X[indices], columns)
    n_levels = rows.n_levels[columns]
    if n_levels.any():
        _code_levels(learner, inputs, n_levels, folds[indices], bag, seed)
    if is_tree(estimator):
        _translate_tree_parameters(learner.estimator, rows, columns)
        suspects = n_levels == 0
        if fragile is not None:
            suspects &= fragile[columns]
        _fit_tree(learner, inputs, bag, suspects)
    else:
        _fit_other(learner, inputs, bag, rows, np.random.default_rng(seed))
    return learner


def _seeded(estimator: Any, seed: int) -> Any:
    """Copy an unfitted estimator, and seed whatever is random in it."""
    if is_tree(estimator):  # clone would take as long as growing a small tree
        tree = copy(estimator)
        tree.random_state = seed % 2**32
        return tree
    names = [n for n in estimator.get_params() if n.split("__")[-1] == "random_state"]
    seeds = {name: (seed + i) % 2**31 for i, name in enumerate(sorted(names))}
    return clone(estimator).set_params(**seeds)


def _code_levels(
    learner: FittedLearner,
    inputs: np.ndarray,
    n_levels: np.ndarray,
    folds: np.ndarray,
    bag: _Bag,
    seed: int,
) -> None:
    """Learn the member's codes, and put those to train on into `inputs`."""
    places = np.flatnonzero(n_levels)
    levels = inputs[:, places]
    cells, codes = category_codes(
        levels, n_levels[places], folds, bag.y, bag.mass, seed
    )
    if not is_tree(learner.estimator) and settings.needs_whole_codes(learner.estimator):
        cells = np.empty(levels.shape)
        for i, seen in enumerate(levels.T.astype(np.intp)):
            codes[i] = SCORE_UNIT * _ranks_of_levels(codes[i], np.unique(seen))
            cells[:, i] = codes[i][seen]
    inputs[:, places] = cells / learner.code_unit
    learner.codes.update(zip(places.tolist(), codes, strict=True))


def _ranks_of_levels(codes: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Number the seen levels by their codes. The rest join the most neutral one."""
    order = seen[np.argsort(codes[seen], kind="stable")]
    ranks = np.full(len(codes), np.abs(codes[order]).argmin())
    ranks[order] = np.arange(len(order))
    return ranks


def _translate_tree_parameters(tree: Any, rows: Rows, columns: np.ndarray) -> None:
    """Refer to class indices and to the subspace, which is what a tree is given."""
    if isinstance(tree.class_weight, dict):
        labels = rows.classes
        weights = compute_class_weight(tree.class_weight, classes=labels, y=labels)
        tree.class_weight = dict(enumerate(weights.tolist()))
    if tree.monotonic_cst is not None:
        tree.monotonic_cst = rows.check_trends(tree.monotonic_cst)[columns]


def _fit_tree(
    learner: FittedLearner, inputs: Any, bag: _Bag, suspects: np.ndarray
) -> None:
    """Fit on distinct rows, with ranks for those `suspects` that float32 would harm."""
    ranked = {
        place: rank_if_needed(column_values(inputs, place))
        for place in np.flatnonzero(suspects).tolist()
    }
    y, mass = bag.y, bag.mass
    mass = np.maximum(mass, _LEAST_WEIGHT * mass.max())
    if _rows_short(y):  # A tree ignores a second copy of the rows at no weight.
        twice = np.tile(np.arange(len(y)), 2)
        inputs, y, mass = inputs[twice], y[twice], np.append(mass, 0 * mass)
    is_sparse = sparse.issparse(inputs)
    has_gaps = bool(np.isnan(inputs.data if is_sparse else inputs).any())
    if is_sparse and has_gaps:
        raise ValueError(
            "X is sparse and contains NaN, which scikit-learn's trees cannot take. "
            "Fill the gaps, pass a dense table, or use MarginForestClassifier."
        )
    estimator, seed = learner.estimator, learner.estimator.random_state
    estimator.random_state = _PER_THREAD.random_state
    estimator.random_state.seed(seed)
    estimator.fit(inputs.astype(np.float32), y, mass, check_input=is_sparse or has_gaps)
    estimator.random_state, tree = seed, estimator.tree_
    for place, distinct in ranked.items():
        if distinct is not None:
            learner.steps[place] = Steps.at(
                tree.threshold[tree.feature == place], distinct
            )


def _rows_short(y: np.ndarray) -> int:
    """Return how many more rows keep scikit-learn from suspecting a regression.

    It warns if there are under two rows to a class. That says little about a bag, and
    a filter for the warning would be shared by all threads.
    """
    if len(y) <= _UNWARNED_ROWS:
        return 0
    return max(2 * int(np.count_nonzero(np.bincount(y))) - len(y), 0)


def _fit_other(
    learner: FittedLearner, inputs: Any, bag: _Bag, rows: Rows, rng: np.random.Generator
) -> None:
    """Fit on repeated rows. A learner that takes no weights gets a weighted draw."""
    estimator, weights = learner.estimator, bag.weights
    used = np.repeat(np.arange(len(bag.y)), bag.counts)
    if weights is not None and not has_fit_parameter(estimator, "sample_weight"):
        chances = weights[used] / weights[used].sum()
        used, weights = np.sort(rng.choice(used, len(used), p=chances)), None
    if n_more := _rows_short(bag.y[used]):
        used = np.sort(np.append(used, rng.choice(used, n_more, replace=False)))
    y = bag.y[used]
    absent = np.flatnonzero(np.bincount(y, minlength=rows.n_classes) == 0)
    if len(absent) and settings.predicts_a_constant(estimator):
        # The constant must be among the labels, and rows outside the bag are barred.
        used, y = np.append(used, used[:1].repeat(len(absent))), np.append(y, absent)
    elif np.ptp(y) == 0:  # many learners refuse a single class
        learner.estimator = estimator = DummyClassifier()
    elif len(absent):
        estimator = settings.cut_to_classes(estimator, rows.classes, np.unique(y))

    if not sparse.issparse(inputs) and not settings.takes_missing_values(estimator):
        learner.fills = np.nanmedian(_without_empty_columns(inputs), axis=0)
    if settings.names_columns(estimator):
        learner.constants = _typical_row(rows, bag)
        if rows.names is not None and settings.needs_names(estimator, rows.names):
            learner.names = rows.names.tolist()
    arguments = {} if weights is None else {"sample_weight": weights[used]}
    inputs = learner.complete(inputs[used])
    try:
        _fit_on_labels(learner, estimator, inputs, y, rows.classes, arguments)
    except ValueError as error:
        if learner.constants is None:
            raise
        raise ValueError(
            f"{type(estimator).__name__} could not be fitted in a subspace. Since its "
            f"parameters name columns, it got all {len(learner.constants)} columns of "
            f"X as numbers, with those outside the subspace held constant: {error}"
        ) from error


def _fit_on_labels(
    learner: FittedLearner,
    estimator: Any,
    inputs: Any,
    y: np.ndarray,
    classes: np.ndarray,
    arguments: dict[str, Any],
) -> None:
    """Fit on the user's labels or, if the learner cannot, on 0, 1, 2 and so on.

    No tag tells the learners, such as XGBoost, that take only the latter.
    """
    present, numbered = np.unique(y, return_inverse=True)
    try:
        learner.estimator = clone(estimator)
        learner.estimator.fit(inputs, classes[y], **arguments)
        learner.labels, learner.indices = classes, np.arange(len(classes))
        known = getattr(learner.estimator, "classes_", classes[present])
        if not np.isin(present, learner.class_indices(known)).all():
            raise ValueError("The learner's classes_ lacks some of the labels in y.")
    except (IndexError, TypeError, ValueError):
        are_numbered = classes[present].tolist() == list(range(len(present)))
        is_same_fit = are_numbered and classes.dtype.kind in "iu"
        if is_same_fit or settings.names_labels(estimator):
            raise
        learner.estimator = clone(estimator)
        learner.estimator.fit(inputs, numbered, **arguments)
        learner.labels, learner.indices = np.arange(len(present)), present


def _typical_row(rows: Rows, bag: _Bag) -> np.ndarray:
    """Return a value for each column that no step of a learner should refuse."""
    if sparse.issparse(rows.X):
        return np.zeros(len(rows.n_levels))
    values = _without_empty_columns(rows.X[bag.indices])
    return np.nanquantile(values, 0.5, axis=0, method="lower")


def _without_empty_columns(values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values).all(axis=0), 0.0, values)
