"""The versioned state in which pickle, joblib and skops save an estimator."""

from .state import SavedEstimator

__all__ = ["SavedEstimator"]
