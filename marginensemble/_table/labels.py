"""Class labels and group labels."""

import warnings
from itertools import compress
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy.sparse import issparse
from sklearn.exceptions import DataConversionWarning

from .cells import CellTypeError, find_twins, is_missing, meaning, tidy
from .columns import as_array, count_rows, factorise, from_series
from .limits import MAX_CLASSES, check_length, check_size

_ONE_TARGET = (
    "Multi-output and multilabel targets are not supported: fit one model for each "
    "target, for example with sklearn.multioutput.MultiOutputClassifier. For one-hot "
    "labels, pass y.argmax(axis=1)."
)


def check_rows(X: Any, **vectors: Any) -> None:
    """Check the sizes of the arguments of a fit, and that their rows are in step."""
    for name, data in {"X": X, **vectors}.items():
        check_size(data, name)
    indexed = [(name, data.index) for name, data in vectors.items() if _has_index(data)]
    indexed[:0] = [("X", X.index)] if _has_index(X) else []
    for name, index in indexed[1:]:
        first_name, first = indexed[0]
        if len(index) != len(first) or index.equals(first):
            continue
        if index.nlevels == first.nlevels and set(index) == set(first):
            warnings.warn(
                f"{first_name} and {name} have the same pandas index in different "
                "orders, but rows are paired by position. If one was sorted or "
                f"shuffled alone, pass {name}.loc[{first_name}.index]; if they are in "
                f"step, pass {name}.to_numpy().",
                UserWarning,
                stacklevel=4,
            )


def _has_index(data: Any) -> bool:
    tests = nw.dependencies
    return tests.is_pandas_like_dataframe(data) or tests.is_pandas_like_series(data)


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


def check_spelling(classes: np.ndarray) -> None:
    """Refuse labels that look the same, and warn of those that mean the same."""
    labels = classes.tolist()
    if twins := find_twins(labels, tidy):
        raise ValueError(
            f"y has the labels {twins}, which differ only in spaces or Unicode form. "
            "Spell each class one way, as y.str.strip().str.normalize('NFC') does."
        )
    if twins := find_twins(labels, lambda label: meaning(label.rstrip(". "))):
        warnings.warn(
            f"y has the labels {twins}, which differ only in case or notation but are "
            "two classes. If they are one, spell it one way, as y.str.lower() does.",
            UserWarning,
            stacklevel=4,
        )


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
    check_size(data, name)
    series = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(series, nw.Series) and len(series):
        # narwhals takes the dtype of objects from the first few, which proves nothing.
        objects = isinstance(getattr(data, "dtype", None), np.dtype)
        if not objects and series.dtype in (nw.String, nw.Categorical, nw.Enum):
            return _sort_labels(*from_series(series).factorised(), name)
    array = _flatten(as_array(data), name)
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
