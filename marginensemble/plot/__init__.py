"""Plots in the style of scikit-learn's displays. They need the ``plot`` extra."""

from ._families import FamilyWeightsDisplay
from ._importance import PermutationImportanceDisplay
from ._margins import ExpectedErrorDisplay, MarginDistributionDisplay
from ._weights import GammaSearchDisplay, SubspaceWeightsDisplay

__all__ = [
    "ExpectedErrorDisplay",
    "FamilyWeightsDisplay",
    "GammaSearchDisplay",
    "MarginDistributionDisplay",
    "PermutationImportanceDisplay",
    "SubspaceWeightsDisplay",
]
