"""A level is recognised in any spelling, and levels that fit told apart stay apart."""

import io
from datetime import time

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from marginensemble._table import FIRST_LEVEL, OTHER, read_table

pytestmark = pytest.mark.filterwarnings("error")

SIZES = ["XS", "S", "M", "L", "XL"]


def frame(cells):
    return pd.DataFrame({"a": cells})


def read_as(fitted, asked):
    """Give the level that each asked cell means, the same in every container."""
    schema, _ = read_table(frame(fitted), ["a"])
    X = frame(asked)
    codes = schema.encode(X)
    coded = X.astype("category")
    for other in (pl.from_pandas(X), coded, *map(pa.Table.from_pandas, (X, coded))):
        assert_array_equal(schema.encode(other), codes)
        for row, code in enumerate(codes):
            assert schema.encode(other[row : row + 1]) == code
    levels = [None, None, *schema.describe(0).levels]
    return [levels[int(code)] for code in codes[:, 0]]


@pytest.mark.parametrize(
    ("level", "spellings"),
    [
        ("New York", ["NEW YORK", " new york\t", "New\xa0York", "New  York\0"]),
        ("Straße", ["STRASSE", "straße"]),
        ("Köln", ["Ko\u0308ln", "KO\u0308LN ", "\ufeffKöln"]),
        ("abc", ["\uff21\uff22\uff23"]),
        ("True", ["true", "TRUE"]),
        ("True", [True]),
        ("12", ["12.0", "+12", "012", "1.2e1", "\uff11\uff12"]),
        ("007", ["7", "7.00"]),
        ("007", [7]),
        ("0.50", [".5", "5e-1"]),
        (str(2**60 + 1), [f"0{2**60 + 1}"]),
    ],
)
def test_another_spelling_means_the_same_level(level, spellings):
    assert read_as([level, "else", str(2**60)], spellings) == [level] * len(spellings)


def test_a_new_word_is_unseen():
    asked = ["Koln", "Kö ln", "Köln.", "12.5", "1e999", "nan"]
    assert read_as(["Köln", "12"], asked) == [None] * 6


@pytest.mark.parametrize("n_others", [0, 30])
@pytest.mark.parametrize("twins", [["mW", "MW"], ["7", "007"], ["a", "a "]])
def test_spellings_that_fit_told_apart_stay_apart(twins, n_others):
    fitted = [twins[0], *twins, *(f"other {i}" for i in range(n_others))]
    assert read_as(fitted, twins) == twins


def test_levels_that_look_the_same_get_a_warning():
    with pytest.warns(UserWarning, match=r"'a'.*'New York' and 'New\\xa0York'"):
        read_table(frame(["New York", "New\xa0York"]))
    read_table(frame(["mW", "MW"]))


def test_a_spelling_between_two_levels_means_neither_unless_only_padded():
    fitted = ["mW", "MW", "07", "007"]
    assert read_as(fitted, ["mw", " MW", "7", "07 "]) == [None, "MW", None, "07"]


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.lists(st.text(" aA01.é\u0301", max_size=3), min_size=1, max_size=60))
def test_training_rows_get_their_own_codes_again_and_share_none(cells):
    X = frame([*cells, "x", "y", "x"])
    schema, matrix = read_table(X, ["a"])
    assert_array_equal(schema.encode(X), matrix)
    for cell, code in zip(cells, matrix[:, 0].astype(int), strict=False):
        if code >= FIRST_LEVEL:
            assert schema.describe(0).levels[code - FIRST_LEVEL] == cell


@pytest.mark.parametrize("codes", [[0, 1], [1.0, np.nan], [True, False], ["Oslo", 2]])
@pytest.mark.parametrize("ordered", [False, True])
def test_codes_in_place_of_words_are_refused(codes, ordered):
    schema, _ = read_table(frame(pd.Categorical(["Oslo", "Lima"], ordered=ordered)))
    for X in (frame(codes), frame(pd.Categorical(codes)), [{"a": codes[0] == 1}]):
        with pytest.raises(ValueError, match=r"'a' of X holds the number .* words"):
            schema.encode(X)
    assert read_as(["Oslo", "Lima"], ["0", "1"]) == [None, None]
    assert read_as(["Oslo", "Lima"], [np.nan]) == [None]


def test_a_number_is_no_error_where_fit_saw_one_or_stored_nothing():
    rare = [f"PC {i}" for i in range(20)]
    assert read_as(["A", "A", "B", "B", "113803", *rare], [113803, 5]) == [None, None]
    schema, _ = read_table(pd.DataFrame({"id": rare, "x": 1.0}))
    assert schema.encode([{"id": 7}])[0, 0] == OTHER


@pytest.mark.parametrize("levels", [[0.1, 0.7, 1 / 3], [100_000_001, 200_000_003]])
def test_levels_match_in_float32(levels):
    assert read_as(levels, np.float32(levels)) == levels


def test_levels_from_float32_match_in_float64():
    narrow = np.float32([0.1, 0.7, 1 / 3])
    assert read_as(narrow, [0.1, 0.7, 1 / 3]) == narrow.tolist()


def test_a_nearby_number_is_not_a_level():
    asked = [0.1 + 1e-12, 0.5 + 1e-12, 100_000_000.0]
    assert read_as([0.1, 0.5, 100_000_001], asked) == [None] * 3


def ordered(cells, order=SIZES):
    return frame(pd.Categorical(cells, order, ordered=True))


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame.copy,
        pa.Table.from_pandas,
        lambda X: pa.Table.from_pandas(X).to_pandas(types_mapper=pd.ArrowDtype),
    ],
)
def test_an_ordered_category_is_its_place_in_the_order(convert):
    schema, matrix = read_table(convert(ordered(["XL", "S", None])))
    assert (schema.kinds[0], schema.n_levels[0]) == ("ordinal", 0)
    assert_array_equal(matrix[:, 0], [4, 1, np.nan])
    for X in (frame(["m", "XS", "XXL"]), ordered(["M", "XS", None], SIZES[::-1])):
        assert_array_equal(schema.encode(convert(X))[:, 0], [2, 0, np.nan])


def test_ordered_numbers_and_intervals_follow_the_declared_order():
    schema, _ = read_table(ordered([30, 10], [30, 20, 10]))
    assert_array_equal(schema.encode(frame([10.0, 20.0]))[:, 0], [2, 1])
    bins = frame(pd.cut([50, 1], [0, 5, 10, 100]))
    assert_array_equal(read_table(bins)[1][:, 0], [2, 0])


def test_an_enum_or_a_listed_column_is_a_plain_category():
    enum = pl.DataFrame({"a": pl.Series(["S", "M"], dtype=pl.Enum(SIZES))})
    assert read_table(enum)[0].kinds[0] == "category"
    assert read_table(ordered(["S", "M"]), ["a"])[0].kinds[0] == "category"


def test_arrow_dictionaries_may_differ_by_chunk_and_hold_nulls():
    chunks = [
        pa.DictionaryArray.from_arrays([0, 1, None], [20, 10]),
        pa.DictionaryArray.from_arrays([1, 0], [30, 20]),
    ]
    _, matrix = read_table(pa.table({"a": pa.chunked_array(chunks)}))
    assert_array_equal(matrix[:, 0], [3, 2, 0, 3, 4])
    nulls = pa.array(["x", None, "y"]).dictionary_encode(null_encoding="encode")
    assert_array_equal(read_table(pa.table({"a": nulls}))[1][:, 0], [2, 0, 3])


@pytest.mark.parametrize(
    ("fitted", "asked"),
    [
        (["0.1", "0.123456789", "none"], np.float32([0.1, 0.123456789])),
        (["1,000", "12 500.5", "none"], [1000, 12500.5]),
        (["1000", "-3", "none"], ["1,000", "\u22123"]),
        ([b"Oslo", "Tromsø".encode()], ["Oslo", "Tromsø"]),
        (["Oslo", "Tromsø"], [b"Oslo", "Tromsø".encode()]),
        (["Oslo", "Lima"], ["\u200eOslo", "Lima\u2060"]),
        (["Oslo", None], ["Oslo", "nan"]),
        (
            pd.to_datetime(["2024-01-13 00:00", "2024-02-14 10:30"]),
            ["2024-01-13T00:00:00.000", "2024-02-14 10:30:00"],
        ),
        (
            ["2024-01-13 00:00:00", "2024-02-14 10:30:00"],
            pd.to_datetime(["2024-01-13 00:00", "2024-02-14 10:30"]),
        ),
        (
            pd.date_range("2024-01-13", periods=2, tz="Asia/Tokyo"),
            ["2024-01-13 00:00:00+09:00", "2024-01-13T15:00:00Z"],
        ),
    ],
)
def test_a_level_is_found_after_an_export_has_rewritten_it(fitted, asked):
    schema, expected = read_table(pd.DataFrame({"c": fitted}), ["c"])
    X = pd.DataFrame({"c": asked})
    for table in (X, pl.from_pandas(X), X.to_dict("records")):
        assert_array_equal(schema.encode(table), expected[:2])
        assert_array_equal(schema.encode(table[1:]), expected[1:2])


@pytest.mark.parametrize(
    "cells",
    [
        pd.cut([10, 30, np.nan, 50], [0, 18, 40, 65]),
        pd.period_range("2024-01", periods=4, freq="M"),
        pd.period_range("2024Q1", periods=4, freq="Q"),
        pd.to_timedelta([0, 1, 30, 49], "h"),
        [time(9), time(14, 30), time(0), time(23, 59, 59)],
    ],
)
def test_intervals_and_times_as_levels_match_their_own_exports(cells):
    X = frame(cells)
    saved = pd.read_csv(io.StringIO(X.assign(b=1).to_csv()))[["a"]]
    for fitted in (X, saved):
        schema, matrix = read_table(fitted, ["a"])
        assert len(np.unique(matrix)) == 4
        for asked in (X, saved, X.to_dict("records")):
            assert_array_equal(schema.encode(asked), matrix)
            assert_array_equal(schema.encode(asked[:1]), matrix[:1])


def test_dicts_are_read_by_name_from_an_array_or_a_series():
    rows = [{"a": 1, "b": "x"}, {"b": "y", "a": 2}]
    schema, expected = read_table(rows)
    for X in (np.array(rows), pd.Series(rows, index=[5, 3])):
        assert_array_equal(schema.encode(X), expected)
        assert_array_equal(read_table(X)[1], expected)
