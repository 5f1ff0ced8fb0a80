"""One column of values, whichever container it came from."""

from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .cells import EXACT_INTEGERS, NARROW_FLOATS, CellTypeError

_PLAIN_NUMBERS = {float, int, bool, type(None), np.float64, np.int64}


@dataclass(slots=True)
class Column:
    """A column as a typed array, or as its distinct values and each row's choice.

    Work in Python is then done once for each distinct value, not for each row.
    """

    values: Any
    """Array of numbers or times, one for each row, or list of distinct objects."""
    index: np.ndarray | None = None
    """Position of each row's value in the list; -1 is a missing value."""
    categorical: bool = False
    """Whether the column's dtype says that it holds categories."""
    order: list[Any] | None = None
    """All the levels of an ordered dtype, also those that no row has."""
    zoned: bool = False
    """Whether an array of datetimes had a time zone. It is then in UTC."""

    def factorised(self) -> tuple[list[Any], np.ndarray]:
        """Give the distinct values and each row's position among them."""
        if self.index is not None:
            return self.values, self.index
        distinct, index = np.unique(self.values, return_inverse=True)
        return _as_list(distinct), index

    def by_row(self, floats: np.ndarray) -> np.ndarray:
        """Turn a float for each of `values` into one for each row."""
        return floats if self.index is None else np.append(floats, np.nan)[self.index]

    def is_float32(self) -> bool:
        """Tell whether some value is a float of fewer than 64 bits."""
        if self.index is None:
            return self.values.dtype.type in NARROW_FLOATS
        return any(type(value) in NARROW_FLOATS for value in self.values)


def count_rows(index: np.ndarray, n_values: int, keep: np.ndarray | None) -> list[int]:
    """Count the kept rows of each distinct value, and last those that have none."""
    kept = index if keep is None else index[keep]
    missing, *counts = np.bincount(kept + 1, minlength=n_values + 1).tolist()
    return [*counts, missing]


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
        if array.dtype.kind not in "US" and _is_exact(array):
            return array
    return np.array(data, dtype=object)


def _is_exact(array: np.ndarray) -> bool:
    """Tell whether no value of an array can be an integer that was rounded."""
    if array.dtype != np.float64:
        return True
    return bool(np.isinf(array[np.abs(array) >= EXACT_INTEGERS]).all())


def _as_list(array: np.ndarray) -> list[Any]:
    """List an array's values. Times and float32 would lose their type in `tolist`."""
    keeps_type = array.dtype.kind in "mM" or array.dtype.type in NARROW_FLOATS
    return list(array) if keeps_type else array.tolist()


def factorise(cells: list[Any]) -> tuple[list[Any], np.ndarray]:
    """Give the distinct objects of a list and each cell's position among them."""
    try:
        distinct = list(dict.fromkeys(cells))
    except TypeError:
        culprit = next((cell for cell in cells if cell.__hash__ is None), cells[0])
        raise CellTypeError(culprit) from None
    position = dict(zip(distinct, range(len(distinct)), strict=True))
    return distinct, np.fromiter(map(position.__getitem__, cells), np.intp, len(cells))


def from_list(cells: list[Any]) -> Column:
    """Read a list of Python objects."""
    if type(cells[0]) in _PLAIN_NUMBERS and set(map(type, cells)) <= _PLAIN_NUMBERS:
        numbers = np.array(cells, dtype=np.float64)
        if _is_exact(numbers):
            return Column(numbers)
    return Column(*factorise(cells))


def from_array(array: np.ndarray) -> Column:
    """Read a one-dimensional array."""
    if array.dtype.kind in "biufmM":
        return Column(array)
    if array.dtype.kind == "S":
        array = np.char.decode(array, errors="backslashreplace")
    return from_list(array.tolist())


def from_series(series: nw.Series) -> Column:
    """Read a column of a data frame."""
    native = series.to_native()
    if in_pandas := series.implementation.is_pandas_like():
        if isinstance(native.dtype, np.dtype):
            return from_array(native.to_numpy())
        if hasattr(native.dtype, "pyarrow_dtype"):
            arrow = native.array.__arrow_array__()
            return from_series(nw.from_native(arrow, series_only=True))
    dtype = series.dtype
    if dtype in (nw.Categorical, nw.Enum):
        return _from_categories(series)
    if dtype in (nw.Datetime, nw.Date, nw.Duration) or dtype.is_float():
        zoned = getattr(dtype, "time_zone", None) is not None
        return Column(series.to_numpy(), zoned=zoned)
    if dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128):
        numbers = series.to_numpy()
        if numbers.dtype.kind != "f":
            return Column(numbers)
        if _is_exact(numbers):
            return Column(numbers.astype(np.float64))
    if in_pandas:  # narwhals has no call as quick as this one
        index, distinct = native.array.factorize()
        return Column(_as_list(np.asarray(distinct)), index)
    if dtype == nw.String:
        texts = series.alias("text").cast(nw.String).fill_null("")
        distinct = texts.unique(maintain_order=True).to_list()
        places = list(range(len(distinct)))
        index = texts.replace_strict(distinct, places, return_dtype=nw.Int32).to_numpy()
        if series.null_count():
            index = np.where(series.is_null().to_numpy(), -1, index)
        return Column(distinct, index)
    return from_list(series.to_list())


def _from_categories(series: nw.Series) -> Column:
    """Read a categorical dtype, whose codes narwhals does not give."""
    native = series.to_native()
    if series.implementation.is_pandas_like():
        levels, index = native.dtype.categories, native.array.codes.astype(np.intp)
        narrow, ordered = levels.dtype.type in NARROW_FLOATS, native.dtype.ordered
    elif series.implementation.is_pyarrow():
        whole = native.combine_chunks()
        levels, index = whole.dictionary, whole.indices.cast("int64").fill_null(-1)
        narrow, ordered = levels.type == "float", whole.type.ordered
    else:  # a polars Enum lists its levels in some order, which may mean nothing
        texts = series.alias("text").cast(nw.String)
        return Column(*from_series(texts).factorised(), categorical=True)
    # A level that no row has is not to cost time, nor to be found fault with.
    index = np.asarray(index)
    used = np.bincount(index + 1, minlength=len(levels) + 1)[1:] > 0
    index = np.append(np.cumsum(used) - 1, -1)[index]
    values = levels.take(np.flatnonzero(used)).tolist()
    values = list(np.array(values, np.float32)) if narrow else values
    return Column(values, index, True, levels.tolist() if ordered else None)
