"""Class labels and group labels."""

import warnings
from itertools import compress
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.exceptions import DataConversionWarning

from .cells import CellTypeError, is_missing
from .columns import as_array, count_rows, factorise, from_pandas, is_instance
from .limits import MAX_CLASSES, check_length

_ONE_TARGET = (
    "Multi-output and multilabel targets are not supported: fit one model for each "
    "target, for example with sklearn.multioutput.MultiOutputClassifier. For one-hot "
    "labels, pass y.argmax(axis=1)."
)


def read_labels(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Read a classification target.

    Returns
    -------
    classes : ndarray of shape (n_classes,)
        The distinct labels, sorted.
    indices : ndarray of shape (n_rows,), dtype=intp
        Each row's position in ``classes``.
    """
    if y is None:
        raise ValueError(
            "This classifier requires y to be passed, but the target y is None."
        )
    if issparse(y):
        raise ValueError(f"y should be a 1d array, but is sparse. {_ONE_TARGET}")
    classes, indices = _read_vector(y, "y")
    if classes.dtype.kind == "c":
        raise ValueError("Complex data not supported in y. Pass class labels.")
    if classes.dtype.kind == "f":
        if np.isinf(classes).any():
            raise ValueError("Input y contains infinity. Drop or relabel those rows.")
        if len(fractional := classes[classes != np.floor(classes)]):
            raise ValueError(
                f"Unknown label type: continuous. y holds {fractional[0]}, but a "
                "classifier needs discrete classes. Use a regressor, or bin y; if "
                "these numbers are the classes, convert them to strings."
            )
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"y has {len(classes):,} classes; the limit is {MAX_CLASSES:,}. Merge the "
            "rare classes, or use a regressor if y is a quantity."
        )
    return classes, indices


def label_indices(y: Any, classes: np.ndarray) -> np.ndarray:
    """Give each label's position among the classes of a fitted model."""
    labels, indices = read_labels(y)
    position = {label: index for index, label in enumerate(classes.tolist())}
    unseen = [label for label in labels.tolist() if label not in position]
    if unseen:
        raise ValueError(
            f"y contains labels that were not seen at fit, such as {unseen[0]!r}. "
            f"The classes are {np.array2string(classes, threshold=20)}; drop or "
            "relabel the other rows."
        )
    return np.array([position[label] for label in labels.tolist()], np.intp)[indices]


def read_groups(groups: Any, n_rows: int) -> np.ndarray | None:
    """Number the groups from zero, in the order of their labels."""
    if groups is None:
        return None
    _, codes = _read_vector(groups, "groups")
    check_length("groups", len(codes), n_rows)
    return codes


def _read_vector(data: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Give the sorted distinct labels of a vector, and each row's position."""
    if is_instance(data, "pandas", "Series") and (
        data.dtype.name == "category" or data.dtype.type is str
    ):
        column = from_pandas(data)
        return _sort_labels(*column.factorised(), name)
    polars = is_instance(data, "polars", "Series")
    array = _flatten(data.to_numpy() if polars else as_array(data), name)
    if array.dtype.kind in "OUST":
        try:
            labels, indices = _sort_labels(*factorise(array.tolist()), name)
        except CellTypeError:
            raise ValueError(
                f"Unknown label type: {name} holds collections. Give each row one "
                "number or string."
            ) from None
        if array.dtype.kind in "US":
            labels = labels.astype(array.dtype)
        elif isinstance(data, list | tuple) and isinstance(labels[0], str):
            labels = labels.astype(str)
        return labels, indices
    labels = np.unique(array)
    if len(labels) and is_missing(labels[-1]):
        raise _missing_error(name, array != array)
    return labels, np.searchsorted(labels, array)


def _flatten(array: np.ndarray, name: str) -> np.ndarray:
    if array.ndim == 1:
        return array
    if array.shape[1:] != (1,):
        remedy = _ONE_TARGET if name == "y" else "Give each row a single label."
        raise ValueError(
            f"{name} should be a 1d array, got an array of shape {array.shape} "
            f"instead. {remedy}"
        )
    if name == "y":
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected. Please change "
            "the shape of y to (n_samples,), for example using ravel().",
            DataConversionWarning,
            stacklevel=5,
        )
    return array[:, 0]


def _sort_labels(
    values: list[Any], index: np.ndarray, name: str
) -> tuple[np.ndarray, np.ndarray]:
    """Sort the distinct objects that occur, and renumber the rows to match."""
    counts = count_rows(index, len(values), None)
    missing = [*map(is_missing, values), True]
    if any(compress(missing, counts)):
        raise _missing_error(name, np.array(missing)[index])
    try:
        order = sorted(compress(range(len(values)), counts), key=values.__getitem__)
    except TypeError:
        types = sorted({type(value).__name__ for value in values})
        raise ValueError(
            f"Unknown label type: {name} mixes {' and '.join(types)}, which cannot be "
            f"sorted. Convert the labels to one type, such as with {name}.astype(str)."
        ) from None
    rank = np.zeros(len(values), dtype=np.intp)
    rank[order] = np.arange(len(order))
    labels = np.fromiter((values[position] for position in order), object, len(order))
    if all(isinstance(label, int | float | np.number | np.bool_) for label in labels):
        # scikit-learn's metrics refuse numbers in an array of objects.
        labels = as_array(labels.tolist())
    return labels, rank[index]


def _missing_error(name: str, missing: np.ndarray) -> ValueError:
    return ValueError(
        f"Input {name} contains NaN or another missing value, in {missing.sum()} "
        f"row(s), first at position {missing.argmax()}. Drop those rows or give them "
        "a label."
    )
