"""Decision trees as plain arrays: growing them, reading scikit-learn's, voting."""

from .layout import MAX_SCORE, PROJECTION, TreeArrays
from .packed import PackedTrees

__all__ = ["MAX_SCORE", "PROJECTION", "PackedTrees", "TreeArrays"]
