"""The one place where users' tables, labels, weights and groups are read.

A table goes through three stages. ``tables`` hides which library made it and
hands out one block of numbers plus the remaining columns; ``inference`` decides
what each of those holds; ``encoding`` turns it into floats. ``schema`` keeps
the decisions, so that rows met later are encoded in the same way.
"""

from .checksum import digest
from .encoding import FIRST_LEVEL, MISSING, OTHER, Encoding
from .labels import label_indices, read_groups, read_labels
from .matrix import Matrix
from .schema import Schema, read_table
from .weighting import read_class_weight, read_sample_weight

__all__ = [
    "FIRST_LEVEL",
    "MISSING",
    "OTHER",
    "Encoding",
    "Matrix",
    "Schema",
    "digest",
    "label_indices",
    "read_class_weight",
    "read_groups",
    "read_labels",
    "read_sample_weight",
    "read_table",
]
