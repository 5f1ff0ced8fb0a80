"""One small table in every container, and what the tests of reading share."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from numpy.testing import assert_array_equal

from marginensemble._table import (
    read_table,
)

NAN = np.nan


def encoded(X, **options):
    """Read a table, and check that every route through `encode` gives the same."""
    schema, matrix = read_table(X, **options)
    assert matrix.dtype == np.float64
    assert matrix.flags.c_contiguous
    assert_array_equal(schema.encode(X), matrix)
    for row in range(min(len(matrix), 8)):
        assert_array_equal(schema.encode(X[row : row + 1])[0], matrix[row])
    return matrix


def column(values, dtype=None):
    return pd.DataFrame({"a": pd.Series(values, dtype=dtype)})


def mixed_table():
    return {
        "float": [1.5, None, -2.0, 0.25],
        "int": [3, 1, None, 2],
        "bool": [True, False, None, True],
        "text": ["b", None, "a", "b"],
        "day": [dt.date(2024, 1, 3), dt.date(2024, 1, 1), None, dt.date(2024, 1, 2)],
    }


MIXED = [
    [1.5, 3, 1, 3, 86400],
    [NAN, 1, 0, 0, -86400],
    [-2, NAN, NAN, 2, NAN],
    [0.25, 2, 1, 3, 0],
]


FORMS = {
    "pandas": pd.DataFrame,
    "pandas objects": lambda data: pd.DataFrame(data, dtype=object),
    "pandas nullable": lambda data: pd.DataFrame(data).convert_dtypes(),
    "pandas category": lambda data: pd.DataFrame(data).astype({"text": "category"}),
    "pandas arrow": lambda data: pl.DataFrame(data).to_pandas(
        use_pyarrow_extension_array=True
    ),
    "polars": pl.DataFrame,
    "polars enum": lambda data: pl.DataFrame(data).cast({"text": pl.Enum(list("zba"))}),
    "polars category": lambda data: pl.DataFrame(data).cast({"text": pl.Categorical}),
    "arrow": pa.table,
    "arrow batch": pa.record_batch,
    "arrow dictionary": lambda data: pa.table(
        data | {"text": pa.array(data["text"]).dictionary_encode()}
    ),
    "arrow view": lambda data: pa.table(
        data | {"text": pa.array(data["text"], pa.string_view())}
    ),
    "arrow with index": lambda data: pa.Table.from_pandas(
        pd.DataFrame(data, index=np.arange(len(data["int"]))[::-1] ** 2)
    ),
    "objects": lambda data: np.array(list(data.values()), dtype=object).T,
    "lists": lambda data: [list(row) for row in zip(*data.values(), strict=True)],
}


def as_records(data):
    """Turn columns into dicts that leave out what is missing."""
    rows = [zip(data, row, strict=True) for row in zip(*data.values(), strict=True)]
    return [{key: cell for key, cell in row if cell is not None} for row in rows]
