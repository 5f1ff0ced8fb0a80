"""The one way in which margins, bounds, pruning, plots and exports read a model."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from .._estimators.base import BaseClassifier
from .._method.ensemble import Ensemble
from .._method.model import Model
from .._saving import SavedEstimator
from .scikit import ScikitEnsemble, scikit_ensemble_types

_UNWRAP = (
    "For a pipeline, pass its last step and the transformed rows; for a search, its "
    "best_estimator_."
)


def is_supported(estimator: Any) -> bool:
    """Return whether `read` can read this estimator once it is fitted."""
    return isinstance(estimator, (SavedEstimator, *scikit_ensemble_types()))


def read(estimator: Any) -> Ensemble:
    """Return what the tools need to know of a fitted ensemble."""
    check_is_fitted(estimator)
    if isinstance(estimator, SavedEstimator):
        return estimator._model
    if isinstance(estimator, scikit_ensemble_types()):
        return ScikitEnsemble(estimator)
    raise TypeError(
        "Expected a fitted classifier of marginensemble, or a RandomForestClassifier, "
        f"ExtraTreesClassifier or BaggingClassifier; got {type(estimator).__name__}. "
        + _UNWRAP
    )


def read_own(estimator: Any, problem: str) -> Model:
    """Return the model of one of our classifiers, or state the `problem` of another."""
    if not isinstance(estimator, BaseClassifier):
        raise TypeError(
            f"{type(estimator).__name__} {problem}. Pass a fitted classifier of "
            f"marginensemble, such as a MarginForestClassifier. {_UNWRAP}"
        )
    return estimator._fitted_model()
