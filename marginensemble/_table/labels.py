"""Class labels and group labels."""

import warnings
from itertools import compress
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import column_or_1d

from .cells import CellTypeError, find_twins, is_missing, tidy
from .columns import Column, as_array, factorise, from_series
from .levels import meaning
from .limits import MAX_CLASSES, check_length, check_size

_TEXT = (nw.String, nw.Categorical, nw.Enum)
_ONE_TARGET = (
    "Multi-output and multilabel targets are not supported: fit one model for each "
    "target, for example with sklearn.multioutput.MultiOutputClassifier. For one-hot "
    "labels, pass y.argmax(axis=1)."
)


def check_rows(X: Any, **vectors: Any) -> None:
    """Check the sizes of the arguments of a fit, and that their rows are in step."""
    first_name, first = "", None
    for name, data in {"X": X, **vectors}.items():
        check_size(data, name)
        index: Any = getattr(data, "index", None)
        if not hasattr(index, "nlevels"):
            continue
        if first is None:
            first_name, first = name, index
        elif (
            len(index) == len(first)
            and not index.equals(first)
            and {*index} == {*first}
        ):
            warnings.warn(
                f"{first_name} and {name} have the same pandas index in different "
                "orders, but rows are paired by position. If one was sorted or "
                f"shuffled alone, pass {name}.loc[{first_name}.index]; if they are in "
                f"step, pass {name}.to_numpy().",
                stacklevel=4,
            )


def read_labels(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Give the sorted classes of a target, and each row's position among them."""
    if y is None:
        raise ValueError(
            "A classifier requires y to be passed, but the target y is None."
        )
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
    if twins := find_twins(classes.tolist(), tidy):
        raise ValueError(
            f"y has the labels {twins}, which differ only in spaces or Unicode form. "
            "Spell each class one way, as y.str.strip().str.normalize('NFC') does."
        )
    if twins := find_twins(classes.tolist(), lambda label: meaning(label.rstrip(". "))):
        warnings.warn(
            f"y has the labels {twins}, which differ only in case or notation but are "
            "two classes. If they are one, spell it one way, as y.str.lower() does.",
            stacklevel=4,
        )


def label_positions(y: Any, classes: np.ndarray) -> np.ndarray:
    """Give each label's position among the classes of a fitted model, or -1."""
    labels, indices = read_labels(y)
    position = {label: index for index, label in enumerate(classes.tolist())}
    return np.array([position.get(c, -1) for c in labels.tolist()], np.intp)[indices]


def label_indices(y: Any, classes: np.ndarray) -> np.ndarray:
    """Give `label_positions`, and refuse a label that is not among the classes."""
    positions = label_positions(y, classes)
    if (is_unseen := positions < 0).any():
        labels, indices = read_labels(y)
        unseen = labels.tolist()[indices[is_unseen].min()]
        raise ValueError(
            f"y contains labels that were not seen at fit, such as {unseen!r}. The "
            f"classes are {np.array2string(classes, threshold=20)}; drop or relabel "
            "the other rows."
        )
    return positions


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
    # narwhals takes the dtype of objects from the first few, which proves nothing.
    is_typed = isinstance(series, nw.Series) and len(series) and series.dtype in _TEXT
    if is_typed and not isinstance(getattr(data, "dtype", None), np.dtype):
        return _sort_labels(from_series(series), name)
    array = data if issparse(data) else as_array(data)
    if issparse(array) or array.shape[1:] not in ((), (1,)) or not array.ndim:
        raise ValueError(
            f"{name} should be a 1d array, got {type(data).__name__} of shape "
            f"{array.shape} instead. {_ONE_TARGET if name == 'y' else 'Flatten it.'}"
        )
    array = column_or_1d(array, warn=name == "y") if array.ndim == 2 else array
    if array.dtype.kind not in "OUST":
        if (gaps := array != array).any():
            raise _missing_error(name, gaps)
        return (labels := np.unique(array)), np.searchsorted(labels, array)
    try:
        labels, indices = _sort_labels(factorise(array.tolist()), name)
    except CellTypeError:
        raise ValueError(
            f"Unknown label type: {name} holds collections. Give each row one number "
            "or string."
        ) from None
    if isinstance(data, list | tuple) and len(labels) and isinstance(labels[0], str):
        return labels.astype(str), indices
    return labels.astype(array.dtype) if array.dtype.kind in "US" else labels, indices


def _sort_labels(column: Column, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Sort the distinct objects that occur, and renumber the rows to match."""
    values, occurs = column.values, column.counts() > 0
    missing = np.fromiter(map(is_missing, values), bool)
    if (missing & occurs).any():
        raise _missing_error(name, column.by_row(missing))
    try:
        order = sorted(compress(range(len(values)), occurs), key=values.__getitem__)
    except TypeError:
        types = sorted({type(value).__name__ for value in compress(values, occurs)})
        raise ValueError(
            f"Unknown label type: {name} mixes {' and '.join(types)}, which cannot be "
            f"sorted. Convert the labels to one type, such as with {name}.astype(str)."
        ) from None
    rank = np.zeros(len(values), dtype=np.intp)
    rank[order] = np.arange(len(order))
    labels = np.fromiter((values[position] for position in order), object)
    if all(isinstance(label, int | float | np.number | np.bool_) for label in labels):
        labels = as_array(labels.tolist())  # Metrics refuse numbers that are objects.
    return labels, column.by_row(rank)


def _missing_error(name: str, missing: np.ndarray) -> ValueError:
    return ValueError(
        f"Input {name} contains NaN or another missing value, in {missing.sum()} "
        f"row(s), first at position {missing.argmax()}. Drop or label those rows."
    )
