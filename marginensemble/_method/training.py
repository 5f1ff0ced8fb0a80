"""Checking and encoding the arguments of ``fit``."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._members.rows import Rows
from .._table import (
    Matrix,
    Schema,
    check_rows,
    check_spelling,
    digest,
    label_indices,
    read_class_weight,
    read_groups,
    read_labels,
    read_sample_weight,
    read_table,
)
from .._table.limits import check_length
from .._table.times import Time
from .seen_rows import SeenRows

_MOST_EMPTY_COLUMNS = 1024


@dataclass(frozen=True)
class TrainingData:
    """All that was passed to ``fit``, and the part of it that carries weight."""

    schema: Schema
    X: Matrix
    y: np.ndarray
    eligible: np.ndarray | None  # the indices of `rows`, unless those are all
    rows: Rows

    def of_rows(self, values: np.ndarray) -> np.ndarray:
        """Cut an array with an entry for each row of `X` to those of `rows`."""
        return values if self.eligible is None else values[self.eligible]

    def mean(self, values: np.ndarray) -> float:
        """Return the weighted mean of a value for each row of `X`, leaving out NaN."""
        values, weights = self.of_rows(values), self.rows.weights()
        known = ~np.isnan(values)
        if not known.any():
            return np.nan
        if weights is not None and self.rows.class_weight is not None:
            # A class keeps its total weight, however few of its rows have a value.
            y = self.rows.y
            totals, of_known = np.bincount(y, weights), np.bincount(y, weights * known)
            weights = weights * (totals / np.where(of_known, of_known, 1))[y]
        weights = None if weights is None else weights[known]
        return float(np.average(values[known], weights=weights))

    @cached_property
    def empty_columns(self) -> np.ndarray:
        """The columns of zeros, if they are most of a wide table, as after hashing.

        A few are harmless, and leaving them out would make the spaces depend on rows.
        """
        X = self.rows.X
        if X.shape[1] <= _MOST_EMPTY_COLUMNS:
            return np.empty(0, dtype=np.intp)
        if isinstance(X, np.ndarray):
            empty = np.flatnonzero(~X.any(axis=0))
        else:
            empty = np.flatnonzero(np.bincount(X.indices, minlength=X.shape[1]) == 0)
        are_most = len(empty) > max(_MOST_EMPTY_COLUMNS, X.shape[1] / 2)
        return empty if are_most else empty[:0]

    @cached_property
    def digest(self) -> int:
        """A checksum by which the same rows are recognised later."""
        return digest(self.X, self.y)

    def description(self) -> dict[str, Any]:
        """Return the fields of a `Model` that tell what it was fitted on."""
        return {
            "classes": self.rows.classes,
            "schema": self.schema,
            "seen": SeenRows.of(self.rows.X, self.rows.y),
            "training_digest": self.digest,
        }

    def usable_columns(self) -> np.ndarray:
        """Return the columns that subspaces are drawn from: at least one."""
        usable = self.schema.usable
        usable[self.empty_columns] = False
        return np.flatnonzero(usable | ~usable.any())

    def dependence(self) -> list[str]:
        """Say what, if anything, makes members depend on more than a uniform bag."""
        # An ordinal's order comes from its dtype, not from the rows.
        rules = self.schema.encodings.values()
        origins = (r.origin or isinstance(r, Time) for r in rules)
        # Sample weights can cancel out of the members and still leave bags thinned.
        weighting = (self.eligible, self.rows.member_weights(), self.rows.survival())
        reasons = {
            "its rows were weighted": any(part is not None for part in weighting),
            "its rows came in groups": self.rows.groups is not None,
            "its empty columns were found from all rows": len(self.empty_columns) > 0,
            "its categories were listed from all rows": self.schema.n_levels.any(),
            "its times or huge integers were shifted using all rows": any(origins),
        }
        return [reason for reason, holds in reasons.items() if holds]


def read_training_data(
    X: Any,
    y: Any,
    sample_weight: Any,
    groups: Any,
    class_weight: Any,
    categorical_features: Any,
    known: tuple[Schema, np.ndarray] | None = None,
) -> TrainingData:
    """Check and encode the arguments of ``fit``. Rows of no weight teach nothing.

    `known` is the schema and the classes of an earlier fit, which are then kept.
    """
    check_rows(X, y=y, sample_weight=sample_weight, groups=groups)
    if known:
        classes, y = known[1], label_indices(y, known[1])
    else:
        classes, y = read_labels(y)
        check_spelling(classes)
    sample_weight = read_sample_weight(sample_weight, len(y))
    class_weight = read_class_weight(class_weight, classes, y, sample_weight)
    keep = np.ones(len(y), dtype=bool)
    if sample_weight is not None:
        keep &= sample_weight > 0
    if class_weight is not None:
        keep &= class_weight[y] > 0
    eligible = None if keep.all() else np.flatnonzero(keep)
    if known:
        schema, X = known[0], known[0].encode(X, "the warm start")
    else:
        kept = None if eligible is None else keep
        schema, X = read_table(X, categorical_features, kept)
    check_length("y", len(y), X.shape[0])
    groups = read_groups(groups, len(y))
    weights = (sample_weight, class_weight)
    rows = Rows(X, y, classes, schema.n_levels, *weights, groups, schema.names)
    rows = rows if eligible is None else rows.take(eligible)
    if rows.groups is not None and np.ptp(rows.groups) == 0:
        raise ValueError(
            "groups puts all rows in one group, so none could ever be out of bag. "
            "Give at least two groups, or leave groups unset."
        )
    return TrainingData(schema, X, y, eligible, rows)
