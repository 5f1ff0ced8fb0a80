"""Arrays, lists, dicts, data frames and sparse matrices behind one small interface."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy.sparse import issparse

from .cells import NARROW_FLOATS, is_missing
from .columns import Column, as_array, from_array, from_series
from .limits import check_shape, check_size
from .names import closest, feature_names


class Table:
    """The user's array or sparse matrix, which is never written to.

    It is `typed` if a column could have held numbers, so that text is there on purpose.
    """

    def __init__(self, data: Any, names: list[str] | None, typed: bool = True) -> None:
        check_shape(data.shape)
        self.data, self.shape, self.names, self.typed = data, data.shape, names, typed

    def numbers(self) -> tuple[Any, list[int]]:
        """Give the columns that can be cast to floats at once, and list the others."""
        if self.data.dtype.kind in "biuf":
            return self.data, []
        return None, list(range(self.shape[1]))

    def column(self, j: int) -> Column:
        """Read one column without any rounding."""
        return from_array(self.data[:, j])

    def rows(self) -> Any:
        """Give the values as the user has them, row by row."""
        return self.data

    def single_row(self, exact: list[int]) -> Any:
        """Give the only row, if that is quicker to read and keeps `exact` columns."""
        kinds = "biufOU" if exact else "OU"
        is_dense = isinstance(self.data, np.ndarray)
        return self.data[0] if is_dense and self.data.dtype.kind in kinds else None

    def is_float32(self, j: int) -> bool:
        """Tell whether a column holds floats of fewer than 64 bits."""
        values = self.data if issparse(self.data) else self.column(j).values
        types = map(type, values) if isinstance(values, list) else [values.dtype.type]
        return any(each in NARROW_FLOATS for each in types)


class Frame(Table):
    """A data frame of any library that narwhals knows."""

    def __init__(self, frame: nw.DataFrame) -> None:
        self.labels = frame.columns
        self.in_pandas = frame.implementation.is_pandas_like()
        super().__init__(frame, feature_names(self.labels))

    def numbers(self) -> tuple[Any, list[int]]:
        if not self.in_pandas:
            common = {nw.Float64, nw.Float32, nw.Int64, nw.Int32}
            if set(map(type, self.data.schema.values())) <= common:
                return self.data.to_numpy(), []
            return None, list(range(self.shape[1]))
        frame = self.data.to_native()  # narwhals would visit each column, slowly
        dtypes = frame.dtypes.tolist()
        mask = np.array([isinstance(d, np.dtype) and d.kind in "biuf" for d in dtypes])
        chosen = frame if mask.all() else frame.take(np.flatnonzero(mask), axis=1)
        return chosen.to_numpy(np.float64), np.flatnonzero(~mask).tolist()

    def column(self, j: int) -> Column:
        return from_series(self.data.get_column(self.labels[j]))

    def rows(self) -> Any:
        return self.data.rows()

    def single_row(self, exact: list[int]) -> Any:
        if not exact:  # Numbers alone are quicker at once.
            return None
        dtypes = () if self.in_pandas else self.data.schema.values()
        if any(getattr(dtype, "time_unit", "") == "ns" for dtype in dtypes):
            return None  # Python's own times, which the row would hold, are coarser.
        try:
            cells = self.data.row(0) if self.in_pandas else self.rows()[0]
        except ValueError:  # pandas found no type that holds all the cells
            return None
        # A large float may have been an integer or a float32 in its own column.
        floats = (cells[j] for j in exact if isinstance(cells[j], float | np.floating))
        return None if any(abs(x) >= 2**24 for x in floats) else cells


def open_table(X: Any, known: list[str] | None = None) -> Table:
    """Wrap the user's table, once its shape is known to be acceptable.

    At prediction, `known` lists the names seen in fit, by which dicts are then read.
    """
    check_size(X, "X")
    if isinstance(X, Mapping) and not issparse(X):
        if any(np.ndim(cell) for cell in X.values() if not np.isscalar(cell)):
            raise TypeError("X is a dict of columns. Make a data frame of it first.")
        X = [X]
    is_list = isinstance(X, list | tuple)
    is_vector = is_list or getattr(X, "ndim", None) == 1
    if is_vector and isinstance(next(iter(X), None), Mapping):
        return _open_dicts(X, known)
    is_array = isinstance(X, np.ndarray) or issparse(X)
    if not (is_list or is_array) and (table := _open_frame(X, known or [])):
        return table
    array = X if issparse(X) else _as_rows(X)
    if array.dtype.kind == "c":
        raise ValueError(
            "Complex data not supported: pass the real and imaginary parts of X as "
            "separate columns."
        )
    dtype = X.dtype if is_array else array.dtype  # Masks would make objects of text.
    return Table(array, None, typed=dtype == "O" and not is_list)


def _as_rows(X: Any) -> np.ndarray:
    try:
        array = as_array(X)
        if array.ndim != 1 or not isinstance(next(iter(array), None), list | tuple):
            return array
    except ValueError:
        pass
    raise ValueError(
        "X cannot be read as a table. Give every row the same number of values, with "
        "None or NaN for the missing ones."
    )


def _open_dicts(rows: Any, known: list[str] | None) -> Table:
    if not all(isinstance(row, dict | Mapping) for row in rows):
        raise ValueError("X mixes dicts with other rows. Make every row a dict.")
    keys = dict.fromkeys(chain.from_iterable(rows))
    if not all(isinstance(key, str) for key in keys):
        raise TypeError("The keys of the dicts in X must be strings, to be names.")
    names = list(keys) if known is None else known
    if known == []:
        raise ValueError(
            "X holds dicts, which are read by name, but the model was fitted without "
            "feature names. Pass each row as a list."
        )
    if unknown := keys.keys() - names:
        raise ValueError(
            f"A row of X has the key {min(unknown)!r}, which was not a column at fit. "
            + (closest(min(unknown), names) or "Remove it from the row.")
        )
    cells = chain.from_iterable(map(row.get, names) for row in rows)
    array = np.fromiter(cells, object, len(rows) * len(names))
    return Table(array.reshape(len(rows), len(names)), names)


def _open_frame(X: Any, known: list[str]) -> Table | None:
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
    if not isinstance(frame, nw.DataFrame):
        return None
    native = frame.to_native()
    if frame.implementation.is_pyarrow():
        # Table.from_pandas adds an index, such as a shuffled one, as a column.
        index = (native.schema.pandas_metadata or {}).get("index_columns", ())
        frame = frame.drop([c for c in frame.columns if c in index and c not in known])
    table = Frame(frame)
    if frame.implementation.is_pandas() and all(map(_is_sparse, native.dtypes)):
        return Table(native.sparse.to_coo(), table.names)
    return table


def _is_sparse(dtype: Any) -> bool:
    """Tell whether a pandas dtype stores only the numbers that are not zero."""
    fill = getattr(dtype, "fill_value", None)
    return dtype.kind in "biuf" and not is_missing(fill) and fill == 0
