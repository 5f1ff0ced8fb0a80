"""The one place where users' tables, labels, weights and groups are read.

``tables`` and ``columns`` hide which container a table came in. At fit,
``inference`` decides what each column holds, and ``encoding``, ``levels`` or
``times`` learns the rule that turns it into floats. ``schema`` keeps the rules
and applies them to later rows, about which nothing is guessed.
"""

from .encoding import Encoding
from .labels import (
    check_rows,
    check_spelling,
    label_indices,
    label_positions,
    read_groups,
    read_labels,
)
from .levels import FIRST_LEVEL, MISSING, OTHER
from .matrix import Matrix, as_dense, digest
from .schema import Schema, read_table
from .weighting import read_class_weight, read_sample_weight

__all__ = [
    "FIRST_LEVEL",
    "MISSING",
    "OTHER",
    "Encoding",
    "Matrix",
    "Schema",
    "as_dense",
    "check_rows",
    "check_spelling",
    "digest",
    "label_indices",
    "label_positions",
    "read_class_weight",
    "read_groups",
    "read_labels",
    "read_sample_weight",
    "read_table",
]
