"""What a schema learns of each column, keeps after fit, and saves."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from marginensemble._table import (
    MISSING,
    OTHER,
    Schema,
    read_table,
)
from marginensemble.export._conditions import _show
from tests.table.samples import NAN, column, encoded, mixed_table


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


def test_encoded_values_are_shown_as_the_user_would_write_them():
    schema, matrix = read_table(every_kind())
    shown = [_show(schema.describe(j), matrix[1, j]) for j in (0, 1, 4, 5, 6)]
    assert shown == [
        "1700000001",
        str(2**60 + 1),
        "2024-01-14",
        "2023-12-31 15:00:00.5 UTC",
        "0:01:30",
    ]


def test_a_schema_is_saved_whole_and_is_not_changed_by_use():
    X = every_kind()
    schema, matrix = read_table(X)
    saved = pickle.dumps(schema.to_state()), pickle.dumps(schema)
    schema.encode(X.assign(category="A ", ordinal="s"))
    assert (pickle.dumps(schema.to_state()), pickle.dumps(schema)) == saved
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
