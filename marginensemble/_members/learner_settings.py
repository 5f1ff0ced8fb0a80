"""What the parameters and tags of a user's learner say about the input it needs."""

from collections.abc import Iterator, Mapping
from numbers import Number
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

_GRIDS = ("param_grid", "param_distributions")
# Parameters of scikit-learn and of the boosting libraries, by what they refer to.
_CATEGORY_COLUMNS = {
    "cat_features",
    "categorical_feature",
    "categorical_features",
    "feature_types",
}
_COLUMNS = _CATEGORY_COLUMNS | {
    "categories",
    "discrete_features",
    "feature_contri",
    "feature_weights",
    "ignored_features",
    "interaction_constraints",
    "interaction_cst",
    "length_scale",
    "min_categories",
    "monotone_constraints",
    "monotonic_cst",
    "n_bins",
    "transformers",
}
_PRIORS = {"class_prior", "priors"}
_LABELS = {"constant", "outlier_label", "pos_label"}
# These name no column and no class.
_KEYWORDS = {"auto", "from_dtype", "most_frequent", "no_interactions", "pairwise"}


def settings(estimator: Any) -> Iterator[tuple[str, Any]]:
    """Yield the name and value of every parameter, at any depth and in any grid."""
    for path, value in estimator.get_params().items():
        yield _name(path), value
        for grid in _grids(path, value):
            for key, candidates in grid.items():
                for candidate in candidates if _is_list(candidates) else ():
                    yield _name(key), candidate
                    if _is_estimator(candidate):
                        yield from settings(candidate)


def names_columns(estimator: Any) -> bool:
    """Tell whether a parameter refers to columns, by their places or their names."""
    return any(
        name in _COLUMNS and _is_set(value) and not isinstance(value, Number)
        for name, value in settings(estimator)
    )


def needs_names(estimator: Any, names: np.ndarray) -> bool:
    """Tell whether a parameter picks columns by name, or by a function of a frame."""
    from sklearn.compose import make_column_selector

    known = set(names.tolist())

    def has_name(value: Any) -> bool:
        if isinstance(value, slice):
            value = [value.start, value.stop]
        if _is_list(value) or isinstance(value, Mapping | set):
            return any(map(has_name, value))
        if isinstance(value, str):
            return value in known
        return isinstance(value, make_column_selector)

    for name, value in settings(estimator):
        if name == "transformers":
            value = [columns for _, _, columns in value]
        if name in _COLUMNS and has_name(value):
            return True
    return False


def needs_whole_codes(estimator: Any) -> bool:
    """Tell whether any part takes a column for categories, or for counts."""
    for name, value in [("", estimator), *settings(estimator)]:
        if name == "categories" or (name in _CATEGORY_COLUMNS and _is_set(value)):
            return True
        if _has_tags(value) and get_tags(value).input_tags.positive_only:
            return True
        if name == "score_func" and getattr(value, "__name__", "") == "chi2":
            return True
    return False


def names_labels(estimator: Any) -> bool:
    """Tell whether a parameter holds a label, which no index may stand in for."""
    return any(
        (name in _LABELS and _is_set(value))
        or (name == "class_weight" and isinstance(value, Mapping))
        for name, value in settings(estimator)
    )


def predicts_a_constant(estimator: Any) -> bool:
    """Tell a learner that may vote for a class which it insists on having seen."""
    return any(
        name in ("constant", "outlier_label") and _is_set(value)
        for name, value in settings(estimator)
    )


def takes_missing_values(estimator: Any) -> bool:
    """Tell whether NaN is imputed, or accepted by each part that it would reach."""
    if not _is_estimator(estimator):  # "passthrough" or "drop"
        return True
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            if not takes_missing_values(step):
                return False
            if _imputes(step):
                break
        return True
    if parts := _parts_given_the_input(estimator):
        return all(map(takes_missing_values, parts))
    return _has_tags(estimator) and get_tags(estimator).input_tags.allow_nan


def cut_to_classes(
    estimator: Any, classes: np.ndarray, present: np.ndarray, encoded: bool = False
) -> Any:
    """Return a copy whose priors and class weights cover only the present classes.

    `present` holds indices into `classes`. An `encoded` estimator is part of an
    ensemble that gives it indices in place of labels.
    """
    from sklearn import ensemble  # slow to import, and seldom needed

    encoders = (
        ensemble.BaggingClassifier,
        ensemble.StackingClassifier,
        ensemble.VotingClassifier,
    )
    estimator = clone(estimator)
    parameters = estimator.get_params()
    encoded = encoded or isinstance(estimator, encoders)
    inside = tuple(f"{p}__" for p, v in parameters.items() if isinstance(v, encoders))

    def cut(path: str, value: Any) -> Any:
        name, by_index = _name(path), encoded or path.startswith(inside)
        if name == "class_weight" and isinstance(value, Mapping):
            old = present if by_index else classes[present]
            new = range(len(present)) if by_index else old.tolist()
            weights = (value.get(key, 1.0) for key in old.tolist())
            return dict(zip(new, weights, strict=True))
        is_by_class = _is_list(value) and len(value) == len(classes)
        if is_by_class and name in _PRIORS | {"class_weights"}:
            kept = np.asarray(value, dtype=np.float64)[present]
            return (kept / kept.sum() if name in _PRIORS else kept).tolist()
        return value

    def cut_candidates(path: str, candidates: Any) -> Any:
        if not _is_list(candidates):  # a distribution
            return candidates
        by_index = encoded or path.startswith(inside)
        return [
            cut_to_classes(each, classes, present, by_index)
            if _is_estimator(each)
            else cut(path, each)
            for each in candidates
        ]

    changes = {}
    for path, value in parameters.items():
        if grids := _grids(path, value):
            searched = path.removesuffix(_name(path)) + "estimator__"
            changes[path] = [
                {key: cut_candidates(searched + key, grid[key]) for key in grid}
                for grid in grids
            ]
        elif (kept := cut(path, value)) is not value:
            changes[path] = kept
    return estimator.set_params(**changes)


def _parts_given_the_input(estimator: Any) -> list[Any]:
    """Return the estimators to which a wrapper hands its input without checking it."""
    from sklearn import calibration, compose, ensemble, model_selection, pipeline

    if isinstance(estimator, compose.ColumnTransformer):
        return [part for _, part, _ in estimator.transformers] + [estimator.remainder]
    if isinstance(estimator, pipeline.FeatureUnion):
        return [part for _, part in estimator.transformer_list]
    if isinstance(estimator, ensemble.VotingClassifier):
        return [part for _, part in estimator.estimators]
    wrappers = (
        calibration.CalibratedClassifierCV,
        model_selection.FixedThresholdClassifier,
        model_selection.GridSearchCV,
        model_selection.RandomizedSearchCV,
        model_selection.TunedThresholdClassifierCV,
    )
    if not isinstance(estimator, wrappers) or estimator.estimator is None:
        return []
    # A search may swap in steps of which the searched estimator says nothing.
    own = {id(value) for value in estimator.get_params().values()}
    others = (value for _, value in settings(estimator) if id(value) not in own)
    return [estimator.estimator, *filter(_is_estimator, others)]


def _imputes(step: Any) -> bool:
    return _is_estimator(step) and any(
        name == "missing_values" and value != value for name, value in settings(step)
    )


def _grids(path: str, value: Any) -> list[Mapping[str, Any]]:
    if _name(path) not in _GRIDS:
        return []
    grids = value if _is_list(value) else [value]
    return [grid for grid in grids if isinstance(grid, Mapping)]


def _name(path: str) -> str:
    return path.rpartition("__")[2]


def _is_set(value: Any) -> bool:
    return value is not None and not (isinstance(value, str) and value in _KEYWORDS)


def _is_list(value: Any) -> bool:
    is_array = hasattr(value, "__array__") and np.ndim(value) > 0
    return is_array or isinstance(value, list | tuple)


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def _has_tags(value: Any) -> bool:
    return _is_estimator(value) and hasattr(value, "__sklearn_tags__")
