"""Arrays, lists, data frames and sparse matrices behind one small interface."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import issparse

from .columns import Column, as_array, from_array, from_pandas, from_polars, is_instance
from .limits import check_shape
from .names import feature_names

_NUMPY_NUMBERS = {type(np.dtype(code)) for code in "?bhilqBHILQefd"}
_RAGGED = (
    "X cannot be read as a table. Give every row the same number of values, with "
    "None or NaN for the missing ones."
)


class Table:
    """A two-dimensional array or sparse matrix, and the base of the data frames.

    Attributes
    ----------
    data : object
        The user's table, which is never written to.
    names : list of str or None
        Column names, by scikit-learn's rules.
    """

    is_frame = False

    def __init__(self, data: Any, names: list[str] | None = None) -> None:
        self.data = data
        self.names = names
        self.n_rows, self.n_columns = data.shape

    def numbers(self) -> tuple[np.ndarray, list[int]]:
        """Convert the columns of numeric dtype at once, and list the others.

        With no others the float64 matrix may be the user's own memory.
        Otherwise it is new, and holds zeros in their places.
        """
        others = self._other_columns()
        if not others:
            return np.ascontiguousarray(self._floats(None), dtype=np.float64), others
        matrix = np.zeros((self.n_rows, self.n_columns))
        if len(others) < self.n_columns:
            numeric = np.delete(np.arange(self.n_columns), others)
            matrix[:, numeric] = self._floats(numeric)
        return matrix, others

    def columns(self, indices: list[int]) -> Iterator[Column]:
        """Read some columns, given in increasing order, without any rounding."""
        return (from_array(self.data[:, j]) for j in indices)

    def single_row(self) -> list[Any] | None:
        """Give the cells of a one-row table, if that is exact and saves time."""
        one_row = self.n_rows == 1 and self.data.dtype.kind in "OU"
        return self.data[0].tolist() if one_row else None

    def _other_columns(self) -> list[int]:
        return [] if self.data.dtype.kind in "biuf" else list(range(self.n_columns))

    def _floats(self, indices: np.ndarray | None) -> np.ndarray:
        return self.data


class PandasTable(Table):
    """A pandas data frame."""

    is_frame = True

    def __init__(self, data: Any, names: list[str] | None, dtypes: list[Any]) -> None:
        super().__init__(data, names)
        self._dtypes = dtypes
        self._all_plain = set(map(type, dtypes)) <= _NUMPY_NUMBERS

    def columns(self, indices: list[int]) -> Iterator[Column]:
        """Read some columns, given in increasing order, without any rounding."""
        whole = len(indices) == self.n_columns
        frame = self.data if whole else self.data.take(indices, axis=1)
        return (from_pandas(series) for _, series in frame.items())

    def single_row(self) -> list[Any] | None:
        """Give the cells of a one-row table, if that is exact and saves time."""
        if self.n_rows > 1 or any(hasattr(dtype, "freq") for dtype in self._dtypes):
            return None
        # Quicker, but only beside text does it leave each value's type alone.
        if any(map(_holds_text, self._dtypes)):
            return self.data.iloc[0].tolist()
        return self.data.to_numpy(dtype=object)[0].tolist()

    def _other_columns(self) -> list[int]:
        if self._all_plain:
            return []
        return [j for j, dtype in enumerate(self._dtypes) if dtype.kind not in "biuf"]

    def _floats(self, indices: np.ndarray | None) -> np.ndarray:
        frame = self.data if indices is None else self.data.take(indices, axis=1)
        if not self._all_plain and any(
            not isinstance(dtype, np.dtype) and dtype.kind in "biuf"
            for dtype in self._dtypes
        ):
            return frame.to_numpy(dtype=np.float64, na_value=np.nan)
        return frame.to_numpy(dtype=np.float64)


def _holds_text(dtype: Any) -> bool:
    if hasattr(dtype, "categories"):
        dtype = dtype.categories.dtype
    return dtype.type in (str, np.object_)


class PolarsTable(Table):
    """A polars data frame."""

    is_frame = True

    def __init__(self, data: Any, names: list[str] | None) -> None:
        super().__init__(data, names)
        self._dtypes = data.dtypes
        self._types = [type(dtype).__name__ for dtype in self._dtypes]

    def columns(self, indices: list[int]) -> Iterator[Column]:
        """Read some columns, given in increasing order, without any rounding."""
        return (from_polars(self.data.to_series(j)) for j in indices)

    def single_row(self) -> list[Any] | None:
        """Give the cells of a one-row table, if that is exact and saves time."""
        # Python's own times, which polars would give, have no nanoseconds.
        if self.n_rows > 1 or any(
            getattr(dtype, "time_unit", None) == "ns" for dtype in self._dtypes
        ):
            return None
        return list(self.data.row(0))

    def _other_columns(self) -> list[int]:
        numeric = ("Float", "Int", "UInt", "Boolean")
        return [j for j, name in enumerate(self._types) if not name.startswith(numeric)]

    def _floats(self, indices: np.ndarray | None) -> np.ndarray:
        if indices is None and set(self._types) <= {"Float64", "Float32", "Int64"}:
            return self.data.to_numpy(order="c")
        frame = self.data if indices is None else self.data[:, indices.tolist()]
        return frame.cast(sys.modules["polars"].Float64).to_numpy(order="c")


def open_table(X: Any) -> Table:
    """Wrap the user's table, once its shape is known to be acceptable."""
    if type(X) is np.ndarray or issparse(X):
        return _open_array(X, None)
    if is_instance(X, "pandas", "DataFrame"):
        return _open_pandas(X)
    if is_instance(X, "polars", "DataFrame"):
        check_shape(X.shape)
        return PolarsTable(X, X.columns)
    if is_instance(X, "polars", "LazyFrame"):
        raise TypeError("X is a polars LazyFrame. Pass X.collect() instead.")
    if isinstance(getattr(X, "shape", None), tuple) and len(X.shape) == 2:
        check_shape(X.shape)
    try:
        array = as_array(X)
    except ValueError as error:
        raise ValueError(_RAGGED) from error
    if array.ndim == 1 and any(isinstance(row, list | tuple) for row in array[:1]):
        raise ValueError(_RAGGED)
    labels = getattr(X, "column_names", getattr(X, "columns", []))
    return _open_array(array, feature_names(list(labels)))


def _open_array(array: Any, names: list[str] | None) -> Table:
    check_shape(array.shape)
    if array.dtype.kind == "c":
        raise ValueError(
            "Complex data not supported: pass the real and imaginary parts of X as "
            "separate columns."
        )
    return Table(array, names)


def _open_pandas(frame: Any) -> Table:
    check_shape(frame.shape)
    names = feature_names(frame.columns.tolist())
    dtypes = frame.dtypes.tolist()
    if all(
        hasattr(dtype, "fill_value") and dtype.kind in "biuf" and dtype.fill_value == 0
        for dtype in dtypes
    ):
        return Table(frame.sparse.to_coo(), names)
    return PandasTable(frame, names, dtypes)
