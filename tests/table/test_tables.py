"""The input layer turns any table into the same matrix, by value."""

import datetime as dt
import pickle
import subprocess
import sys
import tracemalloc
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
    OTHER,
    Schema,
    digest,
    levels,
    limits,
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


def test_floats_meet_the_origin_of_large_integers():
    schema, _ = read_table([[2**60 + 1], [2**60 + 2], [2**60 + 3]])
    assert_array_equal(schema.encode(np.array([[2.0**60], [NAN]])), [[-2], [NAN]])


def test_datetimes_are_the_same_in_any_unit_zone_or_library():
    text = ["2024-03-31 00:59:59.250", None, "2024-03-31 01:00:00", "2024-04-01"]
    times = pd.Series(pd.to_datetime(text, format="ISO8601"))
    berlin = times.dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin")
    frames = [column(times.dt.as_unit(unit)) for unit in ("ms", "us", "ns")]
    frames += [column(berlin), column(berlin.astype(object), object), column(text)]
    frames += [pl.from_pandas(frame) for frame in frames[:4]]
    frames += [pa.Table.from_pandas(frame) for frame in frames[:4]]
    frames.append(column([None if pd.isna(t) else t.isoformat() for t in berlin]))
    frames.append(column([t.to_pydatetime() for t in berlin], object))
    frames.append(frames[3].convert_dtypes(dtype_backend="pyarrow"))
    for X in frames:
        assert_array_equal(encoded(X)[:, 0], [-0.75, NAN, 0, 23 * 3600])


@pytest.mark.parametrize("to_frame", [column, lambda t: pl.DataFrame({"a": t})])
def test_nanoseconds_stay_apart(to_frame):
    times = np.datetime64("2024-01-01", "ns") + np.arange(5)
    assert_array_equal(encoded(to_frame(times))[:, 0], np.arange(5) / 1e9)


@pytest.mark.parametrize(
    "X",
    [
        column(pd.to_timedelta([60, None, 90.5, 3600], unit="s")),
        column(["00:01", None, "0:01:30.5", "0 days 01:00:00"]),
        pl.DataFrame(
            {"a": [dt.time(0, 1), None, dt.time(0, 1, 30, 500000), dt.time(1)]}
        ),
        np.array([[60_000], ["NaT"], [90_500], [3_600_000]], dtype="m8[ms]"),
    ],
)
def test_durations_and_times_of_day_are_seconds(X):
    assert_array_equal(encoded(X)[:, 0], [-30, NAN, 0.5, 3510])


def test_periods_are_their_first_moments():
    months = column(pd.period_range("2023-01", periods=3, freq="M"))
    assert_array_equal(encoded(months)[:, 0], np.array([-31, 0, 28]) * 86400)


@pytest.mark.parametrize(
    ("fit", "later", "message"),
    [
        ([1.5, 2.5], ["3.5", "oops"], "numbers, but holds 'oops'"),
        ([1.5, 2.5], pd.to_datetime(["2024", "2025"]), "numbers, but holds"),
        (pd.to_datetime(["2024", "2025"]), [1.5, 2.5], "datetimes, but holds 1.5"),
    ],
)
def test_a_column_cannot_change_kind_after_fit(fit, later, message):
    schema, _ = read_table(column(fit))
    with pytest.raises(ValueError, match=f"'a' of X is a column of {message}"):
        schema.encode(column(later))


@pytest.mark.parametrize("nothing", [[NAN, NAN], [None, None], [pd.NaT, pd.NaT]])
def test_an_empty_column_fits_any_kind(nothing):
    schema, _ = read_table(column(nothing))
    for later in (["x", "y"], pd.to_datetime(["2024", "2025"])):
        assert np.isnan(schema.encode(column(later))).all()
        fitted, _ = read_table(column(later))
        expected = MISSING if fitted.n_levels[0] else NAN
        assert_array_equal(fitted.encode(column(nothing)), expected)


@pytest.mark.parametrize(
    ("fit", "later", "codes"),
    [
        ([10, 2, 1], [1.0, 10.0, 2.5, NAN], [2, 4, OTHER, MISSING]),
        ([1.0, 2.5], ["2.5", "1", "x", " "], [3, 2, OTHER, MISSING]),
        (["2", "4", "5more"], [4, 2, 5], [3, 2, OTHER]),
        (["007", "7", "08"], [7, 8], [4, 3]),
        (["007", "08"], ["7", "08", "9"], [2, 3, OTHER]),
        ([2, "2", "x"], [2, "2", "x"], [2, 2, 3]),
        (["False", "True", "maybe"], [True, False], [3, 2]),
        ([" a", " b"], ["b", "a ", "c"], [3, 2, OTHER]),
        (pd.to_datetime(["2025", "2024"]), ["2024-01-01", "2026-01-01"], [2, OTHER]),
        (pd.cut([1, 9], [0, 5, 10]), pd.cut([7, 2], [0, 5, 10]), [3, 2]),
    ],
)
def test_levels_match_by_value(fit, later, codes):
    schema, _ = read_table(column(fit), categorical_features=["a"])
    assert_array_equal(schema.encode(column(later))[:, 0], codes)
    assert schema.encode(column(later)[:1]) == codes[0]


@pytest.mark.parametrize(("n_single", "stored"), [(14, 16), (15, 2)])
def test_single_rows_are_pooled_beyond_sixteen_levels(n_single, stored):
    X = column(["a", "a", "b", "b", *(f"once{i}" for i in range(n_single))])
    schema, _ = read_table(X)
    assert len(schema.describe(0).levels) == stored
    assert (encoded(X) == OTHER).sum() == n_single + 2 - stored


def test_an_identifier_is_unusable_and_takes_no_room():
    X = pd.DataFrame({"id": [f"row{i}" for i in range(5000)], "one": "x", "c": 1.0})
    schema, _ = read_table(X)
    assert_array_equal(schema.usable, [False, False, True])
    assert len(pickle.dumps(schema)) < 2000


def test_rows_that_are_not_kept_teach_nothing():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "level": [f"v{i}" for i in rng.integers(40, size=60)],
            "big": 2**60 + rng.integers(1000, size=60),
            "time": pd.date_range("2024", periods=60),
            "text time": pd.date_range("2024", periods=60).astype(str),
            "constant": ["a", "b"] * 30,
            "empty": [NAN, 1.0] * 30,
        }
    )
    keep = np.arange(60) % 2 == 0
    schema, matrix = read_table(X, keep=keep)
    alone, _ = read_table(X[keep])
    assert schema.encodings == alone.encodings != read_table(X)[0].encodings
    assert_array_equal(schema.usable, alone.usable)
    assert_array_equal(matrix, alone.encode(X))
    with pytest.raises(ValueError, match="inconsistent numbers of samples"):
        read_table(X, keep=keep[1:])


@pytest.mark.parametrize(
    "columns", [[1], [-1], ["b"], [False, True], np.array([1]), pd.Index(["b"]), {"b"}]
)
def test_categorical_features_takes_indices_names_and_masks(columns):
    schema, _ = read_table(pd.DataFrame({"a": [1, 2], "b": [1, 2]}), columns)
    assert_array_equal(schema.n_levels, [0, 4])


@pytest.mark.parametrize(
    ("columns", "error", "message"),
    [
        (["agee"], ValueError, "Did you mean 'age'"),
        ([2], ValueError, "index 2, but X has 2 columns"),
        ([True], ValueError, "mask of 1 entries"),
        ([0.5], TypeError, "type float"),
        ("age", TypeError, "use a list"),
    ],
)
def test_bad_column_references_are_explained(columns, error, message):
    with pytest.raises(error, match=f"categorical_features .*{message}"):
        read_table(pd.DataFrame({"age": [1], "b": [1]}), columns)


@pytest.mark.filterwarnings("error")
def test_a_selection_encodes_its_columns_named_or_not():
    X = pd.DataFrame(mixed_table())
    schema, matrix = read_table(X)
    part = schema.select(np.array([4, 0, 3]))
    for table in (X.iloc[:, [4, 0, 3]], X.to_numpy()[:, [4, 0, 3]]):
        assert_array_equal(part.encode(table), matrix[:, [4, 0, 3]])


@pytest.mark.parametrize(
    "shape", [(limits.MAX_ROWS + 1, 1), (1, limits.MAX_COLUMNS + 1)]
)
def test_too_large_a_table_is_refused_before_allocating(shape):
    for X in (np.broadcast_to(np.int8(1), shape), sparse.coo_array(shape)):
        tracemalloc.start()
        with pytest.raises(ValueError, match="the limit is"):
            read_table(X)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 10**6


@pytest.mark.parametrize("name", ["X", "y", "sample_weight", "groups"])
def test_too_many_rows_in_any_argument_are_refused_unconverted(make, name):
    arguments = {"X": np.ones((4, 1)), "y": [0, 1] * 2}
    n_rows = limits.MAX_ROWS + 1
    for vast in (np.broadcast_to(1.0, (n_rows, 1)), range(n_rows)):
        with pytest.raises(ValueError, match=f"{name} has 2,147,483,648 rows"):
            make().fit(**arguments | {name: vast})


def test_too_many_levels_are_refused(monkeypatch):
    monkeypatch.setattr(levels, "MAX_LEVELS", 20)
    with pytest.raises(ValueError, match=r"'a' of X has 21 levels .* limit is 20"):
        read_table(column(list(range(21)) * 2), categorical_features=[0])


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


def as_records(data):
    """Turn columns into dicts that leave out what is missing."""
    rows = [zip(data, row, strict=True) for row in zip(*data.values(), strict=True)]
    return [{key: cell for key, cell in row if cell is not None} for row in rows]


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


def every_kind():
    return pd.DataFrame(
        {
            "number": [1.7e9, 1.7e9 + 1, 1.7e9 + 2.5],
            "huge": 2**60 + np.arange(3),
            "category": ["b", "a", "b"],
            "ordinal": pd.Categorical(["S", "L", "M"], ["S", "M", "L"], ordered=True),
            "day": ["13/01/2024", "14/01/2024", "15/01/2024"],
            "moment": pd.date_range("2024", periods=3, freq="500ms", tz="Asia/Tokyo"),
            "wait": pd.to_timedelta([30, 90, 90000], unit="s"),
            "id": "same",
            "empty": NAN,
        }
    )


def test_a_schema_is_saved_whole_and_is_not_changed_by_use():
    X = every_kind()
    schema, matrix = read_table(X)
    saved = pickle.dumps(schema.to_state())
    schema.encode(X.assign(category="A ", ordinal="s"))
    assert pickle.dumps(schema.to_state()) == saved
    loaded = Schema.from_state(schema.to_state())
    assert loaded.encodings == schema.encodings
    assert loaded.need_float64 == schema.need_float64 == [0, 1]
    assert_array_equal(loaded.kinds, schema.kinds)
    assert_array_equal(loaded.encode(X), matrix)


@pytest.mark.parametrize(
    "damage", [{"n_features": 3}, {"names": '["a"]'}, {"unusable": np.array([-1])}]
)
def test_a_state_whose_parts_disagree_is_refused(damage):
    with pytest.raises(ValueError, match="the schema"):
        Schema.from_state(read_table(every_kind())[0].to_state() | damage)


def test_empty_sparse_columns_take_no_room_in_the_state():
    schema, _ = read_table(sparse.csr_array(([1.5], ([0], [7])), shape=(2, 2**20)))
    assert len(pickle.dumps(schema.to_state())) < 1000


def test_feature_kinds_say_how_each_column_was_read(make):
    model = make().fit(every_kind(), [0, 1, 0])
    assert model.feature_kinds_.tolist() == [
        *("number", "number", "category", "ordinal", "datetime", "datetime"),
        *("duration", "unused", "unused"),
    ]
    assert not hasattr(make(), "feature_kinds_")
