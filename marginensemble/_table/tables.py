"""Arrays, lists, dicts, data frames and sparse matrices behind one small interface."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy.sparse import issparse

from .cells import NARROW_FLOATS, is_missing
from .columns import Column, as_array, from_array, from_list, from_series
from .limits import check_shape, check_size
from .names import feature_names, unknown_key_error

_RAGGED = (
    "X cannot be read as a table. Give every row the same number of values, with "
    "None or NaN for the missing ones."
)


class Table:
    """A two-dimensional array or sparse matrix, and the base of the other tables.

    Attributes
    ----------
    data : object
        The user's table, which is never written to.
    names : list of str or None
        Column names, by scikit-learn's rules.
    typed : bool
        Whether a column could have held numbers, so that text is there on purpose.
    """

    def __init__(self, data: Any, names: list[str] | None, typed: bool = True) -> None:
        self.data, self.names, self.typed = data, names, typed
        self.shape: tuple[int, int] = data.shape

    def numbers(self) -> tuple[Any, list[int]]:
        """Give the columns that can be cast to floats at once, and list the others."""
        if isinstance(self.data, np.ndarray) and self.data.dtype.kind in "biuf":
            return self.data, []
        return None, list(range(self.shape[1]))

    def column(self, j: int) -> Column:
        """Read one column without any rounding."""
        return from_array(self.data[:, j])

    def cells(self, j: int) -> Any:
        """Give the values of one column as the user has them."""
        return self.data[:, j]

    def is_float32(self, j: int) -> bool:
        """Tell whether a column holds floats of fewer than 64 bits."""
        if (dtype := getattr(self.data, "dtype", None)) is None or dtype.kind == "O":
            return self.column(j).is_float32()
        return dtype.type in NARROW_FLOATS

    def single_row(self, exact: list[int]) -> list[Any] | None:
        """Give the cells of a one-row table, unless the `exact` ones may be rounded."""
        return list(self.data[0]) if self.data.dtype.kind in "biufOU" else None


class Records(Table):
    """A list of dicts, one for each row."""

    def __init__(self, rows: Any, names: list[str] | None) -> None:
        if not all(isinstance(row, dict | Mapping) for row in rows):
            raise ValueError("X mixes dicts with other rows. Make every row a dict.")
        keys = dict.fromkeys(chain.from_iterable(rows))
        if names is not None and (unknown := keys.keys() - names):
            raise unknown_key_error(next(k for k in keys if k in unknown), names)
        if not all(isinstance(key, str) for key in keys):
            raise TypeError("The keys of the dicts in X must be strings, to be names.")
        self.data, self.typed = rows, True
        self.names = self._keys = list(keys) if names is None else names
        self.shape = (len(rows), len(self._keys))
        check_shape(self.shape)

    def column(self, j: int) -> Column:
        return from_list(self.cells(j))

    def cells(self, j: int) -> Any:
        key = self._keys[j]
        return [row.get(key) for row in self.data]

    def single_row(self, exact: list[int]) -> list[Any] | None:
        return list(map(self.data[0].get, self._keys))


class Frame(Table):
    """A data frame of any library that narwhals knows."""

    def __init__(self, frame: nw.DataFrame) -> None:
        self._labels = frame.columns
        super().__init__(frame, feature_names(self._labels))

    def numbers(self) -> tuple[Any, list[int]]:
        if not self.data.implementation.is_pandas_like():
            common = {nw.Float64, nw.Float32, nw.Int64, nw.Int32}
            plain = set(map(type, self.data.schema.values())) <= common
            return (self.data.to_numpy(), []) if plain else super().numbers()
        # narwhals would visit each column, which is slow in a wide frame.
        frame = self.data.to_native()
        dtypes = frame.dtypes.tolist()
        mask = np.array([isinstance(d, np.dtype) and d.kind in "biuf" for d in dtypes])
        chosen = frame if mask.all() else frame.take(np.flatnonzero(mask), axis=1)
        return chosen.to_numpy(np.float64), np.flatnonzero(~mask).tolist()

    def column(self, j: int) -> Column:
        return from_series(self.data.get_column(self._labels[j]))

    def cells(self, j: int) -> Any:
        return self.data.get_column(self._labels[j]).to_list()

    def single_row(self, exact: list[int]) -> list[Any] | None:
        if self.data.implementation.is_pandas_like():
            cells = list(self.data.row(0))
        elif any(
            getattr(d, "time_unit", "") == "ns" for d in self.data.schema.values()
        ):
            return None  # Python's own times, which these would give, are coarser
        else:
            cells = list(self.data.rows()[0])
        # A large float may have been an integer or a float32 in its own column.
        floats = (cells[j] for j in exact if isinstance(cells[j], float | np.floating))
        return None if any(abs(x) >= 2**24 for x in floats) else cells


def open_table(X: Any, names: np.ndarray | None = None) -> Table:
    """Wrap the user's table, once its shape is known to be acceptable.

    Rows that are dicts are read by ``names``, or else by the keys that they have.
    """
    if getattr(X, "ndim", None) == 1 and isinstance(next(iter(X), None), Mapping):
        X = list(X)  # an array or a pandas series of dicts
    if isinstance(X, np.ndarray) or issparse(X):
        check_shape(X.shape)
        return _open_array(X if issparse(X) else as_array(X), X.dtype.kind == "O")
    check_size(X, "X")
    if isinstance(X, Mapping):
        if any(np.ndim(cell) for cell in X.values() if not np.isscalar(cell)):
            raise TypeError("X is a dict of columns. Make a data frame of it first.")
        X = [X]
    if isinstance(X, list | tuple):
        if X and isinstance(X[0], Mapping):
            return Records(X, None if names is None else names.tolist())
    elif (frame := _as_frame(X)) is not None:
        return _open_frame(frame, names)
    try:
        array = as_array(X)
    except ValueError as error:
        raise ValueError(_RAGGED) from error
    if array.ndim == 1 and any(isinstance(row, list | tuple) for row in array[:1]):
        raise ValueError(_RAGGED)
    check_shape(array.shape)
    return _open_array(array, array.dtype == "O" and not isinstance(X, list | tuple))


def _open_array(array: Any, typed: bool) -> Table:
    if array.dtype.kind == "c":
        raise ValueError(
            "Complex data not supported: pass the real and imaginary parts of X as "
            "separate columns."
        )
    return Table(array, None, typed)


def _as_frame(X: Any) -> nw.DataFrame | None:
    try:
        frame = nw.from_native(X, pass_through=True)
        if frame is X and hasattr(X, "column_names"):  # an Arrow record batch
            frame = nw.from_arrow(X, backend="pyarrow")
    except nw.exceptions.DuplicateError as error:
        raise ValueError(
            f"X repeats a column name. {error}\nRename or drop the repeats."
        ) from None
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("X is a lazy frame. Pass X.collect() or X.compute() instead.")
    return frame if isinstance(frame, nw.DataFrame) else None


def _open_frame(frame: nw.DataFrame, names: np.ndarray | None) -> Table:
    native = frame.to_native()
    if frame.implementation.is_pyarrow():
        # Table.from_pandas adds an index, such as a shuffled one, as a column.
        index = (native.schema.pandas_metadata or {}).get("index_columns", ())
        fitted = () if names is None else names
        frame = frame.drop([c for c in frame.columns if c in index and c not in fitted])
    check_shape(frame.shape)
    table = Frame(frame)
    if frame.implementation.is_pandas() and all(map(_is_sparse, native.dtypes)):
        return Table(native.sparse.to_coo(), table.names)
    return table


def _is_sparse(dtype: Any) -> bool:
    """Tell whether a pandas dtype stores only the numbers that are not zero."""
    fill = getattr(dtype, "fill_value", None)
    return dtype.kind in "biuf" and not is_missing(fill) and fill == 0
