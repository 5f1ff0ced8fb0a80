"""Margin-weighted subspace ensembles and margin bounds for scikit-learn."""

from . import bounds, export, margins, plot, theory, weights
from ._estimators.ensemble import MarginEnsembleClassifier
from ._estimators.forest import MarginForestClassifier
from ._estimators.member import Member
from ._estimators.subspace import MarginSubspaceClassifier
from ._explain import explain
from ._prune import PrunedClassifier, prune
from ._saving.format1 import register_names as _register_names

__version__ = "0.2.0"

__all__ = [
    "MarginEnsembleClassifier",
    "MarginForestClassifier",
    "MarginSubspaceClassifier",
    "Member",
    "PrunedClassifier",
    "bounds",
    "explain",
    "export",
    "margins",
    "plot",
    "prune",
    "theory",
    "weights",
]

_register_names(MarginForestClassifier, MarginSubspaceClassifier, PrunedClassifier)
