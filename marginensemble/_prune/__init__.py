"""Cutting a fitted ensemble down to a few of its members."""

from .classifier import PrunedClassifier, prune

__all__ = ["PrunedClassifier", "prune"]
