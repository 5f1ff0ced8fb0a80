"""The one way in which margins, bounds, pruning and plots read a fitted ensemble."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from ._base import Indices, Mask, Matrix, UnusableRows, Voters, tally
from ._native import NativeVoters
from ._scikit import ScikitVoters, is_scikit_ensemble

__all__ = [
    "Indices",
    "Mask",
    "Matrix",
    "NativeVoters",
    "UnusableRows",
    "Voters",
    "count_votes",
    "is_supported",
    "read",
    "tally",
]


def is_supported(estimator: Any) -> bool:
    """Return whether `read` can read this fitted estimator."""
    return hasattr(estimator, "training_digest_") or is_scikit_ensemble(estimator)


def read(estimator: Any) -> Voters:
    """Return the members of a fitted ensemble as hard voters."""
    check_is_fitted(estimator)
    if not is_supported(estimator):
        raise TypeError(
            "Expected a fitted MarginForestClassifier, MarginSubspaceClassifier, "
            "RandomForestClassifier, ExtraTreesClassifier or BaggingClassifier; got "
            f"{type(estimator).__name__}. For a pipeline, pass its last step and the "
            "transformed rows; for a search, its best_estimator_."
        )
    native = hasattr(estimator, "training_digest_")
    return NativeVoters(estimator) if native else ScikitVoters(estimator)


def count_votes(
    estimator: Any, X: Any, y: ArrayLike, *, oob: bool
) -> tuple[NDArray[np.int32], Indices]:
    """Return the hard votes for each class on each row, and the class indices."""
    voters = read(estimator)
    matrix, labels = voters.encode_labelled(X, y)
    mask = voters.out_of_bag(matrix, labels) if oob else None
    return tally(voters.votes(matrix, mask), len(voters.classes)), labels
