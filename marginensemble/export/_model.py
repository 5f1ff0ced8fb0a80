"""What every export reads from a fitted model."""

import warnings
from typing import Any

from .._fitted import read_own
from .._method.model import Model
from .._table import Schema
from .._table.names import column_title


def read_model(estimator: Any) -> Model:
    """Return the fitted model of one of this package's classifiers."""
    return read_own(estimator, "cannot be exported")


def warn_of_rounding(schema: Schema, column: int, remedy: str) -> None:
    """Warn the caller of an export that a column will arrive as floats."""
    warnings.warn(
        f"{column_title(schema.names, column)} holds integers beyond 2**53, which "
        "floats round. The export agrees with predict_proba on the rounded values, "
        f"and may differ on the exact ones. {remedy}",
        UserWarning,
        stacklevel=3,
    )
