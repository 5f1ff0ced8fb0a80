"""What is known about the training columns, and reading tables by it."""

import json
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import issparse

from .assembly import naming, read_dense, read_sparse
from .cells import CellError, CellTypeError
from .encoding import Empty, Encoding, Number
from .inference import learn_column
from .levels import FIRST_LEVEL, Category, Ordinal, round_to_float32
from .limits import check_length, check_shape
from .matrix import Matrix, canonical_csr, empty_columns, merged_by_float32
from .names import check_names, column_title, resolve_columns
from .tables import Records, Table, open_table
from .times import Time

_NUMBER = Number()
_RULES = {rule.kind: rule for rule in (Number, Empty, Category, Ordinal, Time)}
_RULES["duration"] = Time


@dataclass(frozen=True, eq=False)
class Schema:
    """The columns seen at fit, and how each one is encoded. It is never changed.

    Attributes
    ----------
    n_features : int
        Number of columns.
    names : ndarray of shape (n_features,), dtype=object, or None
        Column names, if the table had them and all were text.
    encodings : dict of int to Encoding
        The rule of each column that is not a plain number; see ``describe``.
    unusable : list of int
        The categorical columns whose training rows all got one code.
    need_float64 : list of int
        The columns in which float32 would merge most of the training values.
    expects_names : bool
        Whether to warn when only one of two tables has names.
    """

    n_features: int
    names: np.ndarray | None
    encodings: dict[int, Encoding]
    unusable: list[int]
    need_float64: list[int]
    expects_names: bool = True

    @cached_property
    def n_levels(self) -> np.ndarray:
        """Each column's number of codes, with MISSING and OTHER; 0 if no category."""
        counts = np.zeros(self.n_features, dtype=np.int32)
        for j, rule in self.encodings.items():
            if rule.kind == "category":
                counts[j] = FIRST_LEVEL + len(rule.levels)
        return counts

    @cached_property
    def usable(self) -> np.ndarray:
        """A mask of the columns that are not ``unusable``."""
        mask = np.ones(self.n_features, dtype=bool)
        mask[self.unusable] = False
        return mask

    @property
    def kinds(self) -> np.ndarray:
        """How each column is read, as ``feature_kinds_`` reports it."""
        kinds = np.full(self.n_features, "number", dtype=object)
        for j, rule in self.encodings.items():
            kinds[j] = "unused" if rule.kind == "empty" else rule.kind
        kinds[self.unusable] = "unused"
        return kinds

    @cached_property
    def _recoded(self) -> list[int]:
        return [j for j, rule in self.encodings.items() if not rule.passes_numbers]

    def describe(self, column: int) -> Encoding:
        """Give the rule of a column."""
        return self.encodings.get(column, _NUMBER)

    def resolve(self, columns: Any, what: str = "subspaces") -> np.ndarray:
        """Turn indices, names or a mask, from the parameter ``what``, into indices."""
        return resolve_columns(columns, self.n_features, self.names, what)

    def select(self, columns: Any) -> "Schema":
        """Give the schema of a table of only these columns, named or not."""
        indices = np.asarray(columns, dtype=np.intp)

        def places(chosen: Collection[int]) -> list[int]:
            return np.flatnonzero(np.isin(indices, list(chosen))).tolist()

        return Schema(
            len(indices),
            None if self.names is None else self.names[indices],
            {j: self.encodings[int(indices[j])] for j in places(self.encodings)},
            places(self.unusable),
            places(self.need_float64),
            expects_names=False,
        )

    def encode(self, X: Any, owner: str = "estimator") -> Matrix:
        """Check a table against the training columns, and encode it in float64.

        The result is C-contiguous or canonical CSR. It may share memory with ``X``, and
        may be read-only. ``owner`` is the estimator's name in messages.
        """
        table = self._open(X, owner)
        self.refuse_float32(table.is_float32)
        if issparse(table.data):
            return read_sparse(table, self.names, self._recoded)
        by_cell = table.shape[0] == 1 and (self._recoded or isinstance(table, Records))
        if by_cell and (cells := table.single_row(self._recoded)):
            return self._encode_row(cells)

        def encode_column(j: int) -> np.ndarray:
            return self.describe(j).encode(table.column(j))

        return read_dense(table, self.names, self._recoded, encode_column)

    def cells(self, X: Any, owner: str = "estimator") -> np.ndarray:
        """Give a table's own values as an array of objects, in the order of `names`."""
        table = self._open(X, owner)
        if issparse(table.data):
            return canonical_csr(table.data).toarray().astype(object)
        columns = (table.cells(j) for j in range(self.n_features))
        return np.column_stack([np.fromiter(cells, object) for cells in columns])

    def refuse_float32(self, is_float32: Callable[[int], bool]) -> None:
        """Raise an error if a column that needs float64 comes in float32."""
        for j in filter(is_float32, self.need_float64):
            raise ValueError(
                f"{column_title(self.names, j)} is in float32, which has too few "
                "digits to tell most of its training values apart. Keep it in float64 "
                "from its source on."
            )

    def to_state(self) -> dict[str, Any]:
        """Give the schema as plain data. skops spends many bytes on each list item."""
        rules = [[j, rule.__getstate__()] for j, rule in self.encodings.items()]
        return {
            "n_features": self.n_features,
            "names": json.dumps(None if self.names is None else self.names.tolist()),
            "encodings": json.dumps(rules),
            "unusable": np.array(self.unusable, dtype=np.int32),
            "need_float64": np.array(self.need_float64, dtype=np.int32),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Schema":
        """Undo ``to_state``, and check that the parts fit together."""
        n_features, names = int(state["n_features"]), json.loads(state["names"])
        check_shape((1, n_features))
        rules = json.loads(state["encodings"])
        schema = cls(
            n_features,
            None if names is None else np.array(names, dtype=object),
            {j: _RULES[rule["kind"]](**rule) for j, rule in rules},
            state["unusable"].tolist(),
            state["need_float64"].tolist(),
        )
        listed = [*schema.encodings, *schema.unusable, *schema.need_float64]
        if not all(0 <= j < n_features for j in listed):
            raise ValueError("the schema lists a column that the table lacks")
        if names is not None and len(names) != n_features:
            raise ValueError("the schema has not one name for each column")
        return schema

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _open(self, X: Any, owner: str) -> Table:
        table = open_table(X, self.names)
        if isinstance(table, Records) and self.names is None:
            raise ValueError(
                f"X holds dicts, which are read by name, but {owner} was fitted "
                "without feature names. Pass each row as a list."
            )
        check_names(self.names, table.names, owner, self.expects_names)
        if table.shape[1] != self.n_features:
            raise ValueError(
                f"X has {table.shape[1]} features, but {owner} is expecting "
                f"{self.n_features} features as input."
            )
        return table

    def _encode_row(self, cells: list[Any]) -> np.ndarray:
        """Encode a single row, for which work by the column would cost more."""
        row: list[float] = []
        try:
            for j, cell in enumerate(cells):
                row.append(self.encodings.get(j, _NUMBER).encode_cell(cell))
        except (CellError, CellTypeError, OverflowError):
            with naming(self.names, len(row)):
                raise
        return np.array([row], dtype=np.float64)


def read_table(
    X: Any, categorical_features: Any = None, keep: np.ndarray | None = None
) -> tuple[Schema, Matrix]:
    """Learn the schema of a training table, and give ``schema.encode(X)`` beside it.

    ``categorical_features`` lists columns to read as categories, beside those that are
    so by dtype. ``keep`` is a mask of the rows to learn from; all rows are encoded.
    """
    table = open_table(X)
    n_rows, n_columns = table.shape
    if keep is not None:
        check_length("y and sample_weight", len(keep), n_rows)
    names = None if table.names is None else np.array(table.names, dtype=object)
    declared: set[int] = set()
    if categorical_features is not None:
        what = "categorical_features"
        declared.update(resolve_columns(categorical_features, n_columns, names, what))
    rules: dict[int, Encoding] = {}
    unusable: list[int] = []

    def learn(j: int) -> np.ndarray:
        column, title = table.column(j), column_title(names, j)
        rule, values = learn_column(column, j in declared, keep, table.typed, title)
        if rule != _NUMBER:
            rules[j] = rule
        kept = values if keep is None else values[keep]
        if rule.kind == "category" and kept.min() == kept.max():
            unusable.append(j)
        return values

    if issparse(table.data):
        matrix = read_sparse(table, names, declared)
    else:
        matrix = read_dense(table, names, declared, learn)
        rules |= dict.fromkeys(empty_columns(matrix, keep), Empty())
    if len(unusable) == n_columns:
        warnings.warn(
            "No column of X can tell rows apart: each is categorical, with a single "
            "level or with levels that never repeat. If X came from a file, check "
            "its separator (sep= in pandas.read_csv, separator= in polars.read_csv); "
            "turn free text into features first, for example with TfidfVectorizer.",
            UserWarning,
            stacklevel=3,
        )
    merged = _merged_columns(matrix, rules, keep)
    return Schema(n_columns, names, rules, unusable, merged), matrix


def _merged_columns(
    matrix: Matrix, rules: dict[int, Encoding], keep: np.ndarray | None
) -> list[int]:
    """Find the columns whose numbers, as the user has them, float32 would merge."""
    merged = [j for j in merged_by_float32(matrix, keep) if j not in rules]
    for j, rule in rules.items():
        lost = False
        if isinstance(rule, Category):
            levels = rule.levels if rule.holds == "numbers" else ()
            lost = 2 * len(set(map(round_to_float32, levels))) < len(levels)
        elif rule.kind == "number":
            lost = bool(merged_by_float32(matrix[:, [j]], keep, rule.origin))
        if lost:
            merged.append(j)
    return merged
