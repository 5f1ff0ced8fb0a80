"""What is known about the training columns, and reading tables by it."""

import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from .cells import CellError, CellTypeError, infinity_error
from .columns import Column
from .encoding import FIRST_LEVEL, Encoding, learn_encoding
from .limits import check_length
from .matrix import Matrix, canonical_csr, empty_columns, huge_columns
from .names import column_title, mismatch_error, resolve_columns, warn_of_absent_names
from .tables import Table, open_table

_NUMBER = Encoding()


@dataclass(eq=False)
class Schema:
    """The columns seen at fit, and how each one is encoded.

    Attributes
    ----------
    n_features : int
        Number of columns.
    names : ndarray of shape (n_features,), dtype=object, or None
        Column names, if the table had them and all were text.
    encodings : dict of int to Encoding
        The rule of each column that is not a plain number; see ``describe``.
    n_levels : ndarray of shape (n_features,), dtype=int32
        Number of codes of a categorical column, with those for missing and
        other values. Zero for the rest.
    usable : ndarray of shape (n_features,), dtype=bool
        False for a categorical column whose training rows all got one code.
    expects_names : bool
        Whether to warn when only one of two tables has names.
    """

    n_features: int
    names: np.ndarray | None
    encodings: dict[int, Encoding]
    n_levels: np.ndarray
    usable: np.ndarray
    expects_names: bool = True

    def to_state(self) -> dict[str, Any]:
        """Return the schema as plain arrays, strings and numbers."""
        return {
            "names": None if self.names is None else self.names.tolist(),
            "encodings": [[j, e.__getstate__()] for j, e in self.encodings.items()],
            "n_levels": self.n_levels,
            "unusable": np.flatnonzero(~self.usable),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Schema":
        """Undo `to_state`."""
        names, n_levels = state["names"], state["n_levels"]
        encodings = {column: Encoding() for column, _ in state["encodings"]}
        for column, encoding in state["encodings"]:
            encodings[column].__setstate__(encoding)
        usable = np.ones(len(n_levels), dtype=bool)
        usable[state["unusable"]] = False
        names = None if names is None else np.array(names, dtype=object)
        return cls(len(n_levels), names, encodings, n_levels, usable)

    def describe(self, column: int) -> Encoding:
        """Give the kind, levels and origin of a column."""
        return self.encodings.get(column, _NUMBER)

    def resolve(self, columns: Any, what: str = "subspaces") -> np.ndarray:
        """Turn indices, names or a mask, from the parameter ``what``, into indices."""
        return resolve_columns(columns, self.n_features, self.names, what)

    def select(self, columns: Any) -> "Schema":
        """Give the schema of a table of only these columns, named or not."""
        indices = np.asarray(columns, dtype=np.intp)
        special = np.flatnonzero(np.isin(indices, list(self.encodings))).tolist()
        return replace(
            self,
            n_features=len(indices),
            names=None if self.names is None else self.names[indices],
            encodings={j: self.encodings[int(indices[j])] for j in special},
            n_levels=self.n_levels[indices],
            usable=self.usable[indices],
            expects_names=False,
        )

    def encode(self, X: Any, owner: str = "estimator") -> Matrix:
        """Check a table against the training columns and encode it.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            The table.
        owner : str
            The estimator's name in messages.

        Returns
        -------
        ndarray or csr_array of shape (n_rows, n_features), dtype=float64
            C-contiguous or canonical. It may share memory with ``X``, and may be
            read-only.
        """
        table = open_table(X)
        self._check_columns(table, owner)
        recoded = [j for j, rule in self.encodings.items() if not rule.passes_numbers]
        if issparse(table.data):
            return _read_sparse(table, self, recoded)
        if recoded and (cells := table.single_row()):
            return self._encode_row(cells)
        return _read_dense(table, self, recoded, self._encode_column)

    def _encode_column(self, j: int, column: Column) -> np.ndarray:
        return self.describe(j).encode(column)

    def _encode_row(self, cells: list[Any]) -> np.ndarray:
        """Encode a single row, for which work by the column would cost more."""
        row: list[float] = []
        try:
            for j, cell in enumerate(cells):
                row.append(self.encodings.get(j, _NUMBER).encode_cell(cell))
        except (CellError, CellTypeError, OverflowError):
            with _naming(self.names, len(row)):
                raise
        return np.array([row], dtype=np.float64)

    def _check_columns(self, table: Table, owner: str) -> None:
        if self.names is not None and table.names is not None:
            if self.names.tolist() != table.names:
                raise mismatch_error(self.names.tolist(), table.names)
        elif self.expects_names and (self.names is not None or table.names):
            warn_of_absent_names(self.names is not None, owner)
        if table.n_columns != self.n_features:
            raise ValueError(
                f"X has {table.n_columns} features, but {owner} is expecting "
                f"{self.n_features} features as input."
            )


def read_table(
    X: Any, categorical_features: Any = None, keep: np.ndarray | None = None
) -> tuple[Schema, Matrix]:
    """Learn the schema of a training table and encode it.

    Parameters
    ----------
    X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
        The table.
    categorical_features : list of int, str or bool, optional
        Columns to read as categories, beside those that are so by dtype.
    keep : ndarray of shape (n_rows,), dtype=bool, optional
        The rows to learn from. All rows are encoded.

    Returns
    -------
    schema : Schema
        Encodes later tables.
    encoded : ndarray or csr_array of shape (n_rows, n_features), dtype=float64
        The same as ``schema.encode(X)``.
    """
    table = open_table(X)
    if keep is not None:
        check_length("y and sample_weight", len(keep), table.n_rows)
    schema = Schema(
        n_features=table.n_columns,
        names=None if table.names is None else np.array(table.names, dtype=object),
        encodings={},
        n_levels=np.zeros(table.n_columns, dtype=np.int32),
        usable=np.ones(table.n_columns, dtype=bool),
    )
    declared: set[int] = set()
    if categorical_features is not None:
        indices = schema.resolve(categorical_features, "categorical_features")
        declared.update(indices.tolist())
    if issparse(table.data):
        return schema, _read_sparse(table, schema, declared)

    def learn_column(j: int, column: Column) -> np.ndarray:
        column.declared |= j in declared
        encoding, values, schema.usable[j] = learn_encoding(
            column, keep, table.is_frame, column_title(table.names, j)
        )
        if not encoding.passes_numbers:
            schema.encodings[j] = encoding
        if encoding.kind == "category":
            schema.n_levels[j] = FIRST_LEVEL + len(encoding.levels)
        return values

    matrix = _read_dense(table, schema, declared, learn_column)
    for j in empty_columns(matrix, keep).tolist():
        schema.encodings[j] = Encoding("empty")
    if not schema.usable.any():
        warnings.warn(
            "No column of X can tell rows apart: each is categorical, with a single "
            "level or with levels that never repeat. If X came from a file, check "
            "its separator (sep= in pandas.read_csv, separator= in polars.read_csv); "
            "turn free text into features first, for example with TfidfVectorizer.",
            UserWarning,
            stacklevel=3,
        )
    return schema, matrix


def _read_dense(
    table: Table,
    schema: Schema,
    recoded: Collection[int],
    encode_column: Callable[[int, Column], np.ndarray],
) -> np.ndarray:
    """Cast the plain numbers at once, then encode the other columns one by one."""
    matrix, others = table.numbers()
    pending = sorted({*others, *recoded, *huge_columns(matrix).tolist()})
    if not pending:
        return matrix
    may_be_the_users = not others
    columns = table.columns(pending)
    for j in pending:
        with _naming(schema.names, j):
            values = encode_column(j, next(columns))
        if may_be_the_users:
            if schema.describe(j).passes_numbers:
                continue
            matrix, may_be_the_users = matrix.copy(), False
        matrix[:, j] = values
    return matrix


def _read_sparse(table: Table, schema: Schema, recoded: Collection[int]) -> csr_array:
    """Read sparse input, in which no column can be given another encoding."""
    if recoded:
        raise ValueError(
            f"{column_title(schema.names, min(recoded))} holds categories, times or "
            "very large integers, which sparse input cannot carry. Pass a dense array "
            "or a data frame, or one-hot encode the categories and leave "
            "categorical_features unset."
        )
    matrix = canonical_csr(table.data)
    infinite = np.isinf(matrix.data)
    if infinite.any():
        with _naming(schema.names, int(matrix.indices[infinite.argmax()])):
            raise infinity_error()
    return matrix


@contextmanager
def _naming(names: Any, column: int) -> Iterator[None]:
    """Start the message of an error about some values with their column's name."""
    try:
        yield
    except CellError as error:
        raise ValueError(f"{column_title(names, column)} {error}") from None
    except OverflowError:
        raise ValueError(f"{column_title(names, column)} {infinity_error()}") from None
    except CellTypeError as error:
        raise TypeError(f"{column_title(names, column)} {error}") from None
