"""Margin-weighted subspace ensembles and margin bounds for scikit-learn."""

from . import bounds, export, margins, plot, theory, weights
from ._forest import MarginForestClassifier
from ._prune import prune
from ._subspace import MarginSubspaceClassifier

__version__ = "0.1.0"

__all__ = [
    "MarginForestClassifier",
    "MarginSubspaceClassifier",
    "bounds",
    "export",
    "margins",
    "plot",
    "prune",
    "theory",
    "weights",
]
