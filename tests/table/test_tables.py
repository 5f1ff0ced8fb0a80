"""The input layer turns any table into the same matrix, by value."""

import datetime as dt
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from marginensemble._table import (
    MISSING,
    digest,
    read_table,
)
from tests.table.samples import (
    FORMS,
    MIXED,
    NAN,
    as_records,
    column,
    encoded,
    mixed_table,
)


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize("fit_form", FORMS)
def test_every_form_of_a_table_gives_the_same_matrix(fit_form):
    X = FORMS[fit_form](mixed_table())
    assert_array_equal(encoded(X), MIXED)
    schema, _ = read_table(X)
    assert_array_equal(schema.n_levels, [0, 0, 0, 4, 0])
    for form in FORMS.values():
        assert_array_equal(schema.encode(form(mixed_table())), MIXED)


@pytest.mark.parametrize(
    "X",
    [
        column([1, None, 0], "Int8"),
        column([1, None, 0], "UInt64"),
        column([1, None, 0], "Float32"),
        column([True, None, False], "boolean"),
        column([1, pd.NA, 0], object),
        column([1, pd.NaT, np.False_], object),
        column([Decimal(1), Decimal("NaN"), Fraction(0)], object),
        column([1, NAN, 0], "Sparse[float]"),
        column([1, NAN, 0]).astype(pd.SparseDtype(float, pd.NA)),
        column([1, None, 0], pd.SparseDtype(object, pd.NA)),
        column([1, None, 0], "int16[pyarrow]"),
        pa.table({"a": [True, None, False]}),
        pa.table({"a": pa.array([1, None, 0], pa.uint8())}),
        pa.table({"a": pa.chunked_array([[1.0, None], [0.0]])}),
        pa.table({"a": [Decimal(1), None, Decimal(0)]}),
        [{"a": 1}, {}, {"a": 0}],
        pl.DataFrame({"a": [1, None, 0]}, schema={"a": pl.Int128}),
        pl.DataFrame({"a": [True, None, False]}),
        pl.DataFrame({"a": [Decimal("1.0"), None, Decimal("0.0")]}),
        pl.DataFrame({"a": [1, None, 0]}, schema={"a": pl.UInt8}),
        np.ma.masked_equal([[1], [9], [0]], 9),
        np.ma.masked_equal([[1.0], [9.0], [0.0]], 9),
        np.array([[1], [NAN], [0]], dtype=">f4"),
        np.array([[b"1"], [b"nan"], [b"0"]]),
    ],
)
def test_every_spelling_of_missing_is_nan(X):
    assert_array_equal(encoded(X)[:, 0], [1, NAN, 0])


@pytest.mark.parametrize("form", FORMS)
def test_few_rows_and_many_are_read_alike(form):
    X = FORMS[form]({name: cells * 600 for name, cells in mixed_table().items()})
    schema, matrix = read_table(X)
    assert_array_equal(matrix, MIXED * 600)
    for n_rows in (1, 3, 200):
        assert_array_equal(schema.encode(X[:n_rows]), matrix[:n_rows])


def test_uuids_are_the_same_levels_in_arrow():
    ids = [UUID(int=i) for i in (3, 1, 2)]
    schema, matrix = read_table(column(ids))
    X = pa.table({"a": pa.array([each.bytes for each in ids], pa.uuid())})
    for table in (X, X.to_pandas(types_mapper=pd.ArrowDtype)):
        assert_array_equal(schema.encode(table), matrix)


def test_a_float64_array_is_not_copied():
    X = np.array([[1e30, NAN], [1.0, NAN]])
    X.flags.writeable = False
    schema, matrix = read_table(X)
    assert matrix is X
    assert schema.encode(X) is X


def test_recoding_a_float64_array_leaves_it_untouched():
    X = np.array([[7.0, 1.0], [5.0, 2.0]])
    assert_array_equal(encoded(X, categorical_features=[0]), [[3, 1], [2, 2]])
    assert_array_equal(X, [[7, 1], [5, 2]])


@pytest.mark.parametrize("dtype", [float, object, str, "Float64", "category"])
def test_infinity_is_refused_by_column(dtype):
    good = pd.DataFrame({"a": [1.5, 2.5], "b": [1.5, 2.5]}).astype({"b": dtype})
    bad = pd.DataFrame({"a": [1.5, 2.5], "b": [-np.inf, 2.5]}).astype({"b": dtype})
    schema, _ = read_table(good)
    for read, X in [(read_table, bad), (schema.encode, bad), (schema.encode, bad[:1])]:
        with pytest.raises(ValueError, match="Column 'b' of X contains infinity"):
            read(X)


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        (column([[1], [2]]), TypeError, "'a' of X holds a list"),
        (pl.DataFrame({"a": [{"x": 1}] * 2}), TypeError, "'a' of X holds a dict"),
        (column([1j, 2j]), ValueError, "'a' of X .* Complex data"),
        ([[10**400], [1]], ValueError, "Column 0 of X .* too large"),
        ([[1, 2], [3]], ValueError, "same number of values"),
        ([["a", "b"], ["c"]], ValueError, "same number of values"),
        (pd.Series([1, 2]), ValueError, "Reshape your data"),
        (np.zeros((2, 2, 2)), ValueError, "got 3D"),
        (pl.LazyFrame({"a": [1]}), TypeError, "collect"),
        (pd.DataFrame({"a": [1], 0: [1]}), TypeError, "astype"),
        ({"a": [1, 2]}, TypeError, "dict of columns"),
        ([{0: 1}], TypeError, "must be strings"),
        ([{"a": 1}, [2]], ValueError, "mixes dicts"),
        (pd.DataFrame([[1, 2, 3]], columns=list("aba")), ValueError, "'a' 2 times"),
        (pa.table([[1], [2]], names=["a", "a"]), ValueError, "'a' 2 times"),
    ],
)
def test_what_cannot_be_used_is_named(X, error, message):
    with pytest.raises(error, match=message):
        read_table(X)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_large_integers_are_rounded_once_after_the_origin_is_subtracted(dtype, seed):
    rng = np.random.default_rng(seed)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    centre = int(rng.integers(2**60, high - 100, dtype=dtype))
    values = [low, high, *range(centre, centre + 9)]
    origin = sorted(values)[5]
    expected = [float(value - origin) for value in values]
    array = np.array(values, dtype=dtype)
    nullable = pd.array(array)
    for X in (
        array[:, None],
        [[value, 0.5] for value in values],
        np.array(values, dtype=str)[:, None],
        [{"a": value} for value in values],
        pa.table({"a": array, "b": np.full(11, 0.5)}),
        pd.DataFrame({"a": array, "b": 0.5}),
        pd.DataFrame({"a": nullable, "b": ["x", "y"] * 5 + ["x"]}),
        pl.DataFrame({"a": array, "b": np.full(11, 0.5)}),
    ):
        assert_array_equal(encoded(X)[:, 0], expected)


def test_one_row_of_arrow_numbers_that_share_no_type_is_read():
    table = pa.table({"a": [2**60 + 1, 2**60 + 2], "b": [0.5, 1.5]})
    X = table.to_pandas(types_mapper=pd.ArrowDtype)
    assert_array_equal(encoded(X), [[-1, 0.5], [0, 1.5]])


def test_floats_meet_the_origin_of_large_integers():
    schema, _ = read_table([[2**60 + 1], [2**60 + 2], [2**60 + 3]])
    assert_array_equal(schema.encode(np.array([[2.0**60], [NAN]])), [[-2], [NAN]])


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_the_digest_follows_values_order_and_labels(container):
    def checksum(rows, labels):
        return digest(read_table(container(rows))[1], np.array(labels))

    rows = [[0.0, 1.0], [NAN, 2.0]]
    assert checksum(rows, [0, 1]) == checksum([[-0.0, 1.0], [-NAN, 2.0]], [0, 1])
    changes = [
        (rows, [0, 1]),
        (rows, [1, 0]),
        (rows[::-1], [0, 1]),
        ([[1.0, 0.0], [NAN, 2.0]], [0, 1]),
        ([[0.0, 1.0], [NAN, np.nextafter(2, 3)]], [0, 1]),
    ]
    assert len({checksum(*change) for change in changes}) == len(changes)


def test_frames_need_neither_pyarrow_nor_the_other_library():
    script = """
import datetime, sys
sys.modules["pyarrow"] = None
import pandas, polars
from marginensemble._table import read_labels, read_table
data = {"a": ["x", None, "y"], "b": [1, None, 2], "c": [datetime.date.today()] * 3}
for library in (pandas, polars):
    assert read_table(library.DataFrame(data))[1][:, 0].tolist() == [2, 0, 3]
    assert read_labels(library.Series(["b", "a"]))[1].tolist() == [1, 0]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_nothing_needs_pandas():
    script = """
import sys
sys.modules["pandas"] = None
import polars
from marginensemble._table import read_table
rows = [{"day": "13.03.2024", "city": "Oslo"}, {"day": "14.03.2024", "city": "Bern"}]
for X in (rows, polars.DataFrame(rows)):
    assert read_table(X)[1].tolist() == [[-86400, 3], [0, 2]]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.filterwarnings("error")
def test_dicts_are_read_by_name():
    rows = as_records(mixed_table())
    assert_array_equal(encoded(rows), MIXED)
    schema, _ = read_table(pd.DataFrame(mixed_table()))
    backwards = [dict(reversed(row.items())) for row in rows]
    assert_array_equal(schema.encode(backwards), MIXED)
    assert_array_equal(schema.encode(backwards[1]), MIXED[1:2])
    assert_array_equal(schema.encode([{}]), [[NAN, NAN, NAN, MISSING, NAN]])
    assert read_table(rows[1:])[0].names.tolist()[:3] == ["int", "bool", "day"]


def test_an_array_in_a_single_row_is_not_taken_for_a_gap():
    with pytest.raises(ValueError, match="'a' of X is a column of numbers"):
        read_table(column([1.5]))[0].encode([{"a": np.ones(2)}])


def test_polars_names_are_not_taken_for_patterns():
    X = pl.DataFrame({"^a$": ["x", "y"], "*": [1.0, 2.0], "": ["v", "u"]})
    for n in (1, 1500):
        assert_array_equal(
            read_table(pl.concat([X] * n))[1], [[2, 1, 3], [3, 2, 2]] * n
        )


def test_levels_that_no_row_has_are_not_read():
    schema, matrix = read_table(column([1.5, 2.5]))
    X = column(pd.Categorical(["1.5", "2.5"], ["2.5", "n/a", "1.5"]))
    assert_array_equal(schema.encode(X), matrix)


def test_dicts_need_known_names():
    schema, _ = read_table([{"age": 1, "city": "Oslo"}])
    for rows in ([{"agee": 1}], [{"age": 1}, {"agee": 1}]):
        with pytest.raises(ValueError, match=r"key 'agee'.*Did you mean 'age'"):
            schema.encode(rows)
    with pytest.raises(ValueError, match="fitted without feature names"):
        read_table([[1, 2]])[0].encode([{"age": 1, "size": 2}])


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize("form", [*FORMS.values(), as_records])
def test_the_cells_of_a_table_are_its_own_values(form):
    schema, _ = read_table(pd.DataFrame(mixed_table()))
    cells = np.array(schema.open(form(mixed_table()), "model").rows(), object)
    assert cells[0].tolist() == [1.5, 3, True, "b", dt.date(2024, 1, 3)]
    assert_array_equal(schema.encode(cells), MIXED)
