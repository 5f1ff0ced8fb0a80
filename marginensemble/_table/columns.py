"""One column of values, whichever library it came from."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from .cells import EXACT_INTEGERS, CellTypeError

_PLAIN_NUMBERS = {float, int, bool, type(None), np.float64, np.float32}


@dataclass(slots=True)
class Column:
    """A column as a typed array, or as its distinct values and each row's choice.

    Work in Python is then done once for each distinct value, not for each row.
    """

    values: Any
    """Array of numbers or times, one for each row, or list of distinct objects."""
    index: np.ndarray | None = None
    """Position of each row's value in the list; -1 is a missing value."""
    declared: bool = False
    """Whether the user asked for categories."""

    def factorised(self) -> tuple[list[Any], np.ndarray]:
        """Give the distinct values and each row's position among them."""
        if self.index is not None:
            return self.values, self.index
        distinct, index = np.unique(self.values, return_inverse=True)
        times = distinct.dtype.kind in "mM"
        return list(distinct) if times else distinct.tolist(), index


def count_rows(index: np.ndarray, n_values: int, keep: np.ndarray | None) -> list[int]:
    """Count the kept rows of each distinct value, and last those that have none."""
    kept = index if keep is None else index[keep]
    counts = np.bincount(kept + 1, minlength=n_values + 1).tolist()
    counts.append(counts.pop(0))
    return counts


def is_instance(value: object, library: str, *types: str) -> bool:
    """Test for a type of a library without importing that library."""
    module = sys.modules.get(library)
    return module is not None and any(
        isinstance(value, getattr(module, name, ())) for name in types
    )


def as_array(data: Any) -> np.ndarray:
    """Make an array without turning numbers into text or rounding integers."""
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        if data.dtype.kind == "f":
            return data.filled(np.nan)
        return np.where(data.mask, np.array(None), data.data.astype(object))
    if not isinstance(data, list | tuple):
        return np.asarray(data)
    first = data[0] if data else None
    cells = first if isinstance(first, list | tuple) else [first]
    if not any(isinstance(cell, str) for cell in cells):
        array = np.asarray(data)
        if array.dtype.kind not in "USf" or _is_exact(array):
            return array
    return np.array(data, dtype=object)


def _is_exact(array: np.ndarray) -> bool:
    """Tell whether these are floats of which none can be a rounded integer."""
    if array.dtype.kind != "f" or array.itemsize < 8:
        return array.dtype.kind == "f"
    return bool(np.isinf(array[np.abs(array) >= EXACT_INTEGERS]).all())


def factorise(cells: list[Any]) -> tuple[list[Any], np.ndarray]:
    """Give the distinct objects of a list and each cell's position among them."""
    try:
        distinct = list(dict.fromkeys(cells))
    except TypeError:
        culprit = next((cell for cell in cells if cell.__hash__ is None), cells[0])
        raise CellTypeError(culprit) from None
    position = dict(zip(distinct, range(len(distinct)), strict=True))
    return distinct, np.fromiter(map(position.__getitem__, cells), np.intp, len(cells))


def from_list(cells: list[Any], declared: bool = False) -> Column:
    """Read a list of Python objects as a feature."""
    if type(cells[0]) in _PLAIN_NUMBERS and set(map(type, cells)) <= _PLAIN_NUMBERS:
        numbers = np.array(cells, dtype=np.float64)
        if _is_exact(numbers):
            return Column(numbers, declared=declared)
    return Column(*factorise(cells), declared)


def from_array(array: np.ndarray) -> Column:
    """Read a one-dimensional array as a feature."""
    if array.dtype.kind in "biufmM":
        return Column(array)
    if array.dtype.kind == "S":
        array = np.char.decode(array, errors="backslashreplace")
    return from_list(array.tolist())


def from_pandas(series: Any) -> Column:
    """Read a pandas series as a feature."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return from_array(series.to_numpy())
    array = series.array
    name = dtype.name
    if name == "category":
        return Column(dtype.categories.tolist(), array.codes.astype(np.intp), True)
    if name.startswith("period"):
        return Column(array.to_timestamp().to_numpy())
    if name.startswith("datetime64"):
        return Column(array.tz_convert(None).to_numpy())
    if dtype.kind in "mM" and name.endswith("[pyarrow]"):
        return from_array(np.asarray(array.__arrow_array__()))
    if dtype.kind in "iu" and not series.hasnans:
        return Column(series.to_numpy(np.dtype(f"{dtype.kind}8")))
    if dtype.type is not str and dtype.kind not in "iu":
        cells = array.to_numpy(dtype=object, na_value=None).tolist()
        return from_list(cells, declared=name.startswith("dictionary"))
    index, distinct = array.factorize()
    return Column(np.asarray(distinct, dtype=object).tolist(), index)


def from_polars(series: Any) -> Column:
    """Read a polars series as a feature."""
    name = type(series.dtype).__name__
    exact = name in ("Int64", "UInt64") and not series.null_count()
    if exact or name in ("Date", "Datetime", "Duration"):
        return Column(series.to_numpy())
    return from_list(series.to_list(), declared=name in ("Categorical", "Enum"))
