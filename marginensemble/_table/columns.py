"""One column of values, whichever container it came from."""

from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from .cells import EXACT_INTEGERS, NARROW_FLOATS, CellTypeError

_PLAIN_NUMBERS = {float, int, bool, type(None), np.float64, np.int64}
_SHORT = 2000  # Up to so many texts, Python is done before polars has started.


class Column(NamedTuple):
    """A column as a typed array, or as its distinct values and each row's choice.

    Work in Python is then done once for each distinct value, not for each row.
    A list ends in None if some row has the place -1.
    """

    values: Any  # an array of numbers or times, or a list of distinct objects
    places: np.ndarray | None = None  # of each row's value in the list
    categorical: bool = False  # whether its dtype says that it holds categories
    order: list[Any] | None = None  # an ordered dtype's levels, used or not
    zoned: bool = False  # whether an array of datetimes had a zone; it is then in UTC

    def factorised(self) -> "Column":
        """Give the column as distinct values."""
        if self.places is not None:
            return self
        distinct, places = np.unique(self.values, return_inverse=True)
        return Column(_as_list(distinct), places)

    def by_row(self, array: np.ndarray) -> np.ndarray:
        """Turn an entry for each of `values` into one for each row."""
        return array if self.places is None else array[self.places]

    def counts(self, keep: np.ndarray | None = None) -> np.ndarray:
        """Count the kept rows of each of `values`."""
        if self.places is None:
            return np.ones(len(self.values), bool) if keep is None else keep
        kept = self.places if keep is None else self.places[keep]
        counts = np.bincount(kept + 1, minlength=len(self.values) + 1)
        return np.append(counts[1:-1], counts[-1] + counts[0])


def as_array(data: Any) -> np.ndarray:
    """Make an array without turning numbers into text or rounding integers."""
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        if data.dtype.kind == "f":
            return data.filled(np.nan)
        return np.where(data.mask, np.array(None), data.data.astype(object))
    if not isinstance(data, list | tuple):
        return np.asarray(data)
    first = data[0] if data and isinstance(data[0], list | tuple) else data[:1]
    if not any(isinstance(cell, str) for cell in first):
        array = np.asarray(data)
        if array.dtype.kind not in "US" and _is_exact(array):
            return array
    return np.array(data, dtype=object)


def factorise(cells: list[Any]) -> Column:
    """Find the distinct objects of a list."""
    try:
        place = {cell: i for i, cell in enumerate(dict.fromkeys(cells))}
    except TypeError:
        culprit = next((cell for cell in cells if cell.__hash__ is None), cells[0])
        raise CellTypeError(culprit) from None
    return Column(list(place), np.fromiter(map(place.get, cells), np.intp, len(cells)))


def from_array(array: np.ndarray) -> Column:
    """Read a one-dimensional array."""
    if array.dtype.kind in "biufmM":
        return Column(array)
    if array.dtype.kind == "S":
        array = np.char.decode(array, errors="backslashreplace")
    return _from_list(array.tolist())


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
        return Column(series.to_numpy(), zoned=bool(getattr(dtype, "time_zone", None)))
    is_integer = dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)
    if is_integer and _is_exact(numbers := series.to_numpy()):
        return Column(numbers.astype(float) if numbers.dtype.kind == "f" else numbers)
    if in_pandas:  # narwhals has no call as quick as this one
        places, distinct = native.array.factorize()
        return Column([*_as_list(np.asarray(distinct)), None], places)
    return _from_texts(series) if dtype == nw.String else _from_list(series.to_list())


def _from_list(cells: list[Any]) -> Column:
    is_plain = (
        type(cells[0]) in _PLAIN_NUMBERS and {*map(type, cells)} <= _PLAIN_NUMBERS
    )
    if is_plain and _is_exact(numbers := np.array(cells, dtype=np.float64)):
        return Column(numbers)
    return factorise(cells)


def _from_texts(series: nw.Series) -> Column:
    if len(series) <= _SHORT:
        return factorise(series.to_list())
    series = series.alias("text").cast(nw.String)  # polars takes names for patterns
    texts = series.fill_null("")
    distinct = texts.unique(maintain_order=True).to_list()
    numbers = list(range(len(distinct)))
    places = texts.replace_strict(distinct, numbers, return_dtype=nw.Int32).to_numpy()
    if series.null_count():
        places = np.where(series.is_null().to_numpy(), -1, places)
    return Column([*distinct, None], places)


def _from_categories(series: nw.Series) -> Column:
    """Read a categorical dtype, whose codes narwhals does not give."""
    native = series.to_native()
    if series.implementation.is_pandas_like():
        levels, codes = native.dtype.categories, native.array.codes.astype(np.intp)
        narrow, ordered = levels.dtype.type in NARROW_FLOATS, native.dtype.ordered
    elif series.implementation.is_pyarrow():
        whole = native.combine_chunks()
        levels, codes = whole.dictionary, whole.indices.cast("int64").fill_null(-1)
        narrow, ordered = levels.type == "float", whole.type.ordered
    else:  # a polars Enum lists its levels in some order, which may mean nothing
        return _from_texts(series)._replace(categorical=True)
    # A level that no row has is not to cost time, nor to be found fault with.
    used = np.bincount(np.add(codes, 1), minlength=len(levels) + 1)[1:] > 0
    places = np.append(np.cumsum(used) - 1, -1)[codes]
    values = levels.take(np.flatnonzero(used)).tolist()
    values = np.array(values, np.float32) if narrow else values
    return Column([*values, None], places, True, levels.tolist() if ordered else None)


def _is_exact(array: np.ndarray) -> bool:
    """Tell whether no value of an array can be an integer that was rounded."""
    is_double = array.dtype == np.float64
    return not is_double or np.isinf(array[np.abs(array) >= EXACT_INTEGERS]).all()


def _as_list(array: np.ndarray) -> list[Any]:
    """List an array's values. Times and float32 would lose their type in `tolist`."""
    keeps_type = array.dtype.kind in "mM" or array.dtype.type in NARROW_FLOATS
    return list(array) if keeps_type else array.tolist()
