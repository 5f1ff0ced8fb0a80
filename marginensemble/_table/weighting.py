"""Sample weights and class weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .limits import check_length, check_size


def read_sample_weight(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    """Give the rows' weights as a new float64 array, or None if there are none."""
    if sample_weight is None:
        return None
    check_size(sample_weight, "sample_weight")
    weights = _as_weights(sample_weight, "sample_weight")
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.ndim != 1:
        raise ValueError(
            "Sample weights must be 1D array or scalar, got an array of shape "
            f"{weights.shape}. Give one weight for each row."
        )
    check_length("sample_weight", len(weights), n_rows)
    if not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return weights


def read_class_weight(
    class_weight: Any,
    classes: np.ndarray,
    y_indices: np.ndarray,
    sample_weight: np.ndarray | None,
) -> np.ndarray | None:
    """Give the weight of each class, or None if there are none.

    Balanced weights give every class the same total sample weight. A class
    whose rows all weigh nothing gets zero.
    """
    if class_weight is None:
        return None
    if sample_weight is not None:
        sample_weight = sample_weight / sample_weight.max()  # sums cannot overflow
    totals = np.bincount(y_indices, sample_weight, minlength=len(classes))
    present = totals > 0
    if isinstance(class_weight, Mapping):
        weights = _weights_by_label(class_weight, classes.tolist())
        if not weights[present].any():
            raise ValueError(
                "class_weight is zero for every class that has weighted rows. Give "
                "at least one of them a positive weight."
            )
        return weights
    if not (
        isinstance(class_weight, str)
        and class_weight in ("balanced", "balanced_subsample")
    ):
        raise ValueError(
            "class_weight must be 'balanced', 'balanced_subsample', a dict from label "
            f"to weight, or None; got {class_weight!r}."
        )
    weights = np.zeros(len(classes))
    weights[present] = totals.sum() / (present.sum() * totals[present])
    return weights


def _weights_by_label(class_weight: Mapping[Any, Any], labels: list[Any]) -> np.ndarray:
    """Look the classes up; one that is not listed weighs 1."""
    known = set(labels)
    unknown = [key for key in class_weight if key not in known]
    unlisted = [label for label in labels if label not in class_weight]
    # An unknown key alone is no mistake: a fold may lack a rare class.
    if unknown and unlisted:
        raise ValueError(
            f"The classes, {unlisted[:10]}, are not in class_weight, whose keys "
            f"{unknown[:10]} are not in y. Key class_weight by the labels of y."
        )
    weights = _as_weights([class_weight.get(c, 1.0) for c in labels], "class_weight")
    if weights.ndim != 1:
        raise ValueError("class_weight must give each label a single number.")
    return weights


def _as_weights(data: Any, name: str) -> np.ndarray:
    try:
        array = np.asarray(data)
        if array.dtype.kind in "cmM":
            raise TypeError(f"got values of type {array.dtype}")
        weights = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must hold real numbers, with none missing: {error}"
        ) from error
    if not np.isfinite(weights).all():
        raise ValueError(
            f"Input {name} contains NaN or infinity. Use finite weights, with 0 for "
            "what should be ignored."
        )
    if (weights < 0).any():
        raise ValueError(
            f"Negative values in data passed to {name}. Use weights of 0 or more."
        )
    return weights
