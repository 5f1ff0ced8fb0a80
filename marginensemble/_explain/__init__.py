"""SHAP values of any of this package's classifiers."""

from .explanation import explain

__all__ = ["explain"]
