"""What is known about the training columns, and reading tables by it."""

import json
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import issparse

from .._checks import require
from .cells import INFINITE, CellError
from .encoding import Encoding, Number
from .inference import learn_column
from .levels import FIRST_LEVEL, Category, round_to_float32
from .limits import MAX_COLUMNS, check_length
from .matrix import Matrix, canonical_csr, huge_columns, merged_by_float32
from .names import check_names, column_title, naming, resolve_columns
from .tables import Table, open_table
from .times import Time

_NUMBER = Number()
_RULES = {"number": Number, "empty": Number, "category": Category}
_RULES |= {"ordinal": Category, "datetime": Time, "duration": Time}


@dataclass(frozen=True, eq=False)
class Schema:
    """The columns seen at fit, and how each one is encoded. It is never changed."""

    n_features: int
    names: np.ndarray | None  # if the table had them, and all were text
    encodings: dict[int, Encoding]  # the rules of the columns that are no plain numbers
    unusable: list[int]  # categorical columns whose training rows all got one code
    need_float64: list[int]  # in which float32 would merge most training values
    expects_names: bool = True  # whether to warn if only one of two tables has names

    @cached_property
    def n_levels(self) -> np.ndarray:
        """Each column's number of codes, with MISSING and OTHER; 0 if no category."""
        counts = np.zeros(self.n_features, dtype=np.int32)
        for j, rule in self.encodings.items():
            counts[j] = FIRST_LEVEL + len(rule.levels) if rule.kind == "category" else 0
        return counts

    @property
    def usable(self) -> np.ndarray:
        """A new mask of the columns that are not ``unusable``."""
        return ~np.isin(np.arange(self.n_features), self.unusable)

    @property
    def kinds(self) -> np.ndarray:
        """How each column is read, as ``feature_kinds_`` reports it."""
        kinds = np.full(self.n_features, "number", dtype=object)
        for j, rule in self.encodings.items():
            kinds[j] = "unused" if rule.kind == "empty" else rule.kind
        kinds[self.unusable] = "unused"
        return kinds

    @cached_property
    def recoded(self) -> list[int]:
        """The columns in which a number is not its own encoding."""
        return [j for j, rule in self.encodings.items() if not rule.passes_numbers]

    def describe(self, column: int) -> Encoding:
        """Give the rule of a column."""
        return self.encodings.get(column, _NUMBER)

    def select(self, columns: np.ndarray) -> "Schema":
        """Give the schema of a table of only these columns, named or not."""
        ruled, unusable, need_float64 = (
            np.flatnonzero(np.isin(columns, list(listed))).tolist()
            for listed in (self.encodings, self.unusable, self.need_float64)
        )
        names = None if self.names is None else self.names[columns]
        rules = {j: self.encodings[columns[j]] for j in ruled}
        return Schema(len(columns), names, rules, unusable, need_float64, False)

    def open(self, X: Any, owner: str) -> Table:
        """Check a table against the training columns. `owner` names the estimator."""
        names = [] if self.names is None else self.names.tolist()
        table = open_table(X, names)
        check_names(names, table.names or [], owner, self.expects_names)
        if table.shape[1] != self.n_features:
            raise ValueError(
                f"X has {table.shape[1]} features, but {owner} is expecting "
                f"{self.n_features} features as input."
            )
        self.refuse_float32(table.is_float32)
        return table

    def encode(self, X: Any, owner: str = "estimator") -> Matrix:
        """Give a table as float64, C-contiguous or CSR, which may share its memory."""
        table = self.open(X, owner)
        cells = table.single_row(self.recoded) if table.shape[0] == 1 else None
        if cells is not None:
            row: list[float] = []
            try:
                for j, cell in enumerate(cells):
                    row.append(self.encodings.get(j, _NUMBER).encode_cell(cell))
            except Exception:
                with naming(self.names, len(row)):
                    raise
            return np.array([row], dtype=np.float64)

        def encode(j: int) -> np.ndarray:
            return self.describe(j).encode(table.column(j))

        return _assemble(table, self.names, self.recoded, encode)

    def refuse_float32(self, is_float32: Callable[[int], bool]) -> None:
        """Raise an error if a column that needs float64 comes in float32."""
        for j in self.need_float64:
            with naming(self.names, j):
                if is_float32(j):
                    raise CellError(
                        "is in float32, which has too few digits to tell most of its "
                        "training values apart. Keep it in float64 from its source on."
                    )

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what is cached, so that use does not change a pickle."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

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
        rules = {j: _RULES[r["kind"]](**r) for j, r in json.loads(state["encodings"])}
        unusable, narrow = state["unusable"].tolist(), state["need_float64"].tolist()
        listed = [0, *rules, *unusable, *narrow]
        require(
            0 <= min(listed) <= max(listed) < n_features <= MAX_COLUMNS, "the schema"
        )
        require(names is None or len(names) == n_features, "the schema")
        names = None if names is None else np.array(names, dtype=object)
        return cls(n_features, names, rules, unusable, narrow)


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
    listed = [] if categorical_features is None else categorical_features
    declared = {
        *resolve_columns(listed, n_columns, names, "categorical_features").tolist()
    }
    rules: dict[int, Encoding] = {}

    def learn(j: int) -> np.ndarray:
        column, title = table.column(j), column_title(names, j)
        rule, values = learn_column(column, j in declared, keep, table.typed, title)
        if rule != _NUMBER:
            rules[j] = rule
        return values

    matrix = _assemble(table, names, declared, learn)
    kept = matrix if keep is None else matrix[np.flatnonzero(keep)]
    if isinstance(kept, np.ndarray):
        gaps = np.flatnonzero(np.isnan(kept[0])).tolist()
        rules |= {j: Number("empty") for j in gaps if np.isnan(kept[:, j]).all()}
    coded = [j for j, rule in rules.items() if rule.kind == "category"]
    unusable = [j for j in coded if np.ptp(kept[:, j]) == 0]
    if len(unusable) == n_columns:
        warnings.warn(
            "No column of X can tell rows apart: each is categorical, with a single "
            "level or with levels that never repeat. If X came from a file, check "
            "its separator (sep= in pandas.read_csv, separator= in polars.read_csv); "
            "turn free text into features first, for example with TfidfVectorizer.",
            stacklevel=3,
        )
    merged = _merged_columns(kept, rules)
    return Schema(n_columns, names, rules, unusable, merged), matrix


def _merged_columns(matrix: Matrix, rules: dict[int, Encoding]) -> list[int]:
    """Find the columns whose numbers, as the user has them, float32 would merge."""
    merged = [j for j in merged_by_float32(matrix) if j not in rules]
    for j, rule in rules.items():
        if isinstance(rule, Category) and rule.holds == "numbers":
            if 2 * len(set(map(round_to_float32, rule.levels))) < len(rule.levels):
                merged.append(j)
        elif rule.kind == "number" and merged_by_float32(matrix[:, [j]], rule.origin):
            merged.append(j)
    return merged


def _assemble(
    table: Table, names: Any, recoded: Collection[int], encode: Callable[[int], Any]
) -> Matrix:
    """Cast the plain numbers at once, then encode the other columns one by one."""
    if issparse(table.data):
        if recoded:
            raise ValueError(
                f"{column_title(names, min(recoded))} holds categories, times or "
                "very large integers, which sparse input cannot carry. Pass a dense "
                "array or a data frame, or one-hot encode the categories and leave "
                "categorical_features unset."
            )
        entries = canonical_csr(table.data)
        if len(infinite := entries.indices[np.isinf(entries.data)]):
            raise ValueError(f"{column_title(names, infinite[0])} {INFINITE}")
        return entries
    numbers, others = table.numbers()
    matrix = np.zeros(table.shape) if others else np.ascontiguousarray(numbers, float)
    if others and numbers is not None:
        matrix[:, np.delete(np.arange(table.shape[1]), others)] = numbers
    may_be_the_users = not others  # Such an array is copied only if a column changes.
    for j in sorted({*others, *recoded, *huge_columns(matrix)}):
        with naming(names, j):
            values = encode(j)
        if may_be_the_users:
            if np.array_equal(values, matrix[:, j], equal_nan=True):
                continue
            matrix, may_be_the_users = matrix.copy(), False
        matrix[:, j] = values
    return matrix
