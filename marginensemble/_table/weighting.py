"""Sample weights and class weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .limits import check_length, check_size

_BALANCED = ("balanced", "balanced_subsample")


def read_sample_weight(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    """Give the rows' weights as a new float64 array, or None if there are none."""
    if sample_weight is None:
        return None
    check_size(sample_weight, "sample_weight")
    weights = _as_weights(sample_weight, "sample_weight")
    weights = weights if weights.ndim else np.full(n_rows, weights)
    check_length("sample_weight", len(weights), n_rows)
    if not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return weights


def read_class_weight(
    class_weight: Any, classes: np.ndarray, y: np.ndarray, sample_weight: Any
) -> np.ndarray | None:
    """Give the weight of each class, or None if there are none. `y` holds indices.

    Balanced weights give every class the same total sample weight, unless it has none.
    """
    if class_weight is None:
        return None
    scaled = None if sample_weight is None else sample_weight / sample_weight.max()
    totals = np.bincount(y, scaled, len(classes))
    if isinstance(class_weight, str) and class_weight in _BALANCED:
        n_present = np.count_nonzero(totals)
        return totals.sum() / (n_present * np.where(totals, totals, np.inf))
    if not isinstance(class_weight, Mapping):
        raise ValueError(
            "class_weight must be 'balanced', 'balanced_subsample', a dict from label "
            f"to weight, or None; got {class_weight!r}."
        )
    labels = dict.fromkeys(classes.tolist())
    unknown = [key for key in class_weight if key not in labels]
    unlisted = [label for label in labels if label not in class_weight]
    if unknown and unlisted:  # An unknown key alone may be a class that a fold lacks.
        raise ValueError(
            f"The classes, {unlisted[:10]}, are not in class_weight, whose keys "
            f"{unknown[:10]} are not in y. Key class_weight by the labels of y."
        )
    weights = _as_weights([class_weight.get(c, 1.0) for c in labels], "class_weight")
    if not weights[totals > 0].any():
        raise ValueError(
            "class_weight is zero for every class that has weighted rows. Give at "
            "least one of them a positive weight."
        )
    return weights


def _as_weights(data: Any, name: str) -> np.ndarray:
    try:
        if (array := np.asarray(data)).dtype.kind in "cmM" or array.ndim > 1:
            raise TypeError(f"got {array.dtype} of shape {array.shape}")
        weights = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must be 1D and hold real numbers, with none missing: {error}"
        ) from error
    if not np.isfinite(weights).all():
        raise ValueError(f"Input {name} contains NaN or infinity. Use finite weights.")
    if (weights < 0).any():
        raise ValueError(f"Negative values in data passed to {name}. Use 0 or more.")
    return weights
