"""Text columns, as they arrive from files, are read as what they mean or refused."""

import io
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from marginensemble._table import read_table

pytestmark = pytest.mark.filterwarnings("error")

AMOUNTS = [round(137.31 * i - 900, 2) for i in range(40)]
DAYS = pd.date_range("2024-01-05", periods=40)


@pytest.fixture(params=[pd.read_csv, pl.read_csv], ids=["pandas", "polars"])
def saved(request):
    """Save cells as the column "value" of a CSV file, and read it back."""

    def through_csv(cells):
        lines = [f'{row},"{cell}"' for row, cell in enumerate(cells)]
        return request.param(io.BytesIO("\n".join(["row,value", *lines]).encode()))

    return through_csv


def frame(cells):
    return pd.DataFrame({"row": range(len(cells)), "value": cells})


@pytest.mark.parametrize("spelling", ["{}", " {} ", "{:+.2f}", "{:.6E}", "{}\xa0"])
def test_decimal_numbers_as_text_are_numbers(saved, spelling):
    cells = [spelling.format(amount) for amount in AMOUNTS] + ["", "NaN"]
    for X in (saved(cells), frame(cells)):
        assert_array_equal(read_table(X)[1][:, 1], [*AMOUNTS, np.nan, np.nan])


def test_integers_as_text_are_categories_only_when_clean_and_in_a_frame():
    cells = ["10", "9", "10"]
    assert_array_equal(read_table(frame(cells))[1][:, 1], [2, 3, 2])
    padded = frame([f" {cell}" for cell in cells])
    mixed = frame(["10", 9, 10])
    for X in (padded, mixed, np.array(cells)[:, None], [[cell] for cell in cells]):
        assert_array_equal(read_table(X)[1][:, -1], [10, 9, 10])


def test_an_array_of_objects_is_read_like_a_frame():
    X = frame(["10", "9", "10"])
    assert_array_equal(read_table(X.to_numpy())[1], read_table(X)[1])
    assert_array_equal(read_table(X.to_dict("records"))[1], read_table(X)[1])


def test_a_leading_zero_makes_integers_codes_in_any_container():
    cells = ["90210", "01234", "90210"]
    for X in (frame(cells), np.array(cells)[:, None], [[cell] for cell in cells]):
        assert_array_equal(read_table(X)[1][:, -1], [3, 2, 3])
    assert_array_equal(read_table([["0"], ["10"], ["-3"]])[1][:, 0], [0, 10, -3])


@pytest.mark.parametrize(
    "text",
    [
        "Order {} arrived in one piece.",
        "THE DRIVER LEFT ALL {} OF THE BOXES OUT IN THE RAIN",
        "第{}个包裹到得太晚了。",
    ],
)
def test_free_text_gets_a_warning_with_the_remedy(text):
    X = frame([text.format(i) for i in range(50)])
    with pytest.warns(UserWarning, match="'value'.*free text.*TfidfVectorizer"):
        assert read_table(X)[0].kinds[1] == "unused"
    read_table(X, ["value"])


def test_names_and_repeated_answers_are_not_free_text():
    names = frame([f"Smith, Mrs. Ada Jane {chr(65 + i)}" for i in range(26)])
    answers = frame(["I do not agree at all", "I agree with most of it"] * 20)
    assert [read_table(X)[0].kinds[1] for X in (names, answers)] == [
        "unused",
        "category",
    ]


def test_very_many_integers_as_text_get_a_warning_with_both_remedies():
    X = frame([str(i) for i in range(300)] * 2)
    with pytest.warns(UserWarning, match="'value'.*to_numeric.*categorical_features"):
        schema, _ = read_table(X)
    assert schema.n_levels[1] == 302


SPELLINGS = {
    "decimal comma": lambda x: f"{x}".replace(".", ","),
    "thousands": "{:,.2f}".format,
    "whole thousands": lambda x: f"{round(x * 100):,}",
    "continental": lambda x: f"{x:_.2f}".replace(".", ",").replace("_", "."),
    "spaces": lambda x: f"{x:_.2f}".replace("_", "\u202f"),
    "apostrophes": lambda x: f"{x:_.2f}".replace("_", "'"),
    "dollars": lambda x: f"{'-' * (x < 0)}${abs(x):,.0f}",
    "euros": "{:.2f} €".format,
    "currency code": "USD {:.0f}".format,
    "percent": "{:.0f}%".format,
    "unit": "{:.0f} kg".format,
    "joined unit": "{:.0f}km/h".format,
    "area": "{:.0f} m²".format,
    "magnitudes": lambda x: f"{abs(x):.1f}{'kMB'[int(x) % 3]}",
    "accounting": lambda x: f"({-x})" if x < 0 else f"{x}",
    "minus sign": lambda x: f"{x}".replace("-", "\u2212"),
    "detection limit": lambda x: "<0.5" if x < 0 else f"{x}",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_dressed_numbers_are_refused_with_column_example_and_remedy(saved, spelling):
    cells = [SPELLINGS[spelling](amount) for amount in AMOUNTS]
    with pytest.raises(ValueError, match=r"'value'.*categorical_features") as error:
        read_table(saved(cells))
    assert any(repr(cell) in str(error.value) for cell in cells)
    assert read_table(saved(cells), ["value"])[0].n_levels[1]
    assert read_table(frame(cells).astype({"value": "category"}))[0].n_levels[1]


@pytest.mark.parametrize("token", ["?", "-", "missing", "#DIV/0!", ".", "about 12"])
@pytest.mark.parametrize("numbers", [AMOUNTS, range(40), AMOUNTS[:8]])
@pytest.mark.parametrize("repeats", [1, 3])
def test_a_stray_token_among_numbers_is_refused(saved, token, numbers, repeats):
    cells = [token] * repeats + [str(number) for number in numbers]
    message = rf"'value'.*na_values=\[{re.escape(repr(token))}\]"
    for X in (saved(cells), frame([token, *numbers])):
        with pytest.raises(ValueError, match=message):
            read_table(X)


def test_a_measurement_that_is_mostly_missing_is_still_noticed():
    with pytest.raises(ValueError, match="'n/a'"):
        read_table(frame(["n/a"] * 1000 + [str(amount) for amount in AMOUNTS]))


def test_missing_values_count_as_repeats_in_no_container():
    cells = [f"{i},000" for i in range(1, 9)] + [None] * 30
    X = frame(cells)
    for table in (X, X.astype(object), pl.from_pandas(X), [[cell] for cell in cells]):
        with pytest.raises(ValueError, match="looks like numbers"):
            read_table(table)


CODES = {
    "doors": ["2", "4", "5more"],
    "terms": ["36 months", "60 months"],
    "ranges": [f"{i}-{i + 4}" for i in range(0, 100, 5)],
    "tickets": [*map(str, range(3000, 3075)), *(f"PC {i}" for i in range(170, 195))],
    "diagnoses": [*map(str, range(200, 900)), *(f"V{i}" for i in range(25)), "250.01"],
    "seats": [f"{row}{seat}" for row in range(1, 20) for seat in "ABCDEFJK"],
    "cabins": [f"C{i}" for i in range(50)],
    "addresses": [f"10.0.{i}.{i + 1}" for i in range(50)],
    "postcodes": [f"{1000 + i} {chr(65 + i)}X" for i in range(20)],
    "words": ["nan", "inf", "sup"],
}


@pytest.mark.parametrize("name", CODES)
def test_codes_stay_categories(name):
    schema, _ = read_table(frame(CODES[name] * 3))
    assert schema.describe(1).levels == sorted(CODES[name])


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%Y/%m/%d", " %Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S.%fZ"]
)
def test_year_first_dates_as_text_are_dates(saved, form):
    _, matrix = read_table(saved([*DAYS.strftime(form), ""]))
    assert_array_equal(matrix[:, 1], [*(np.arange(-20, 20) * 86400), np.nan])


@pytest.mark.parametrize("token", ["unknown", "0000-00-00", "2023-02-30"])
def test_a_stray_token_among_dates_is_refused(saved, token):
    with pytest.raises(ValueError, match=f"'value'.*'{token}'"):
        read_table(saved([*DAYS.strftime("%Y-%m-%d"), token]))


@pytest.mark.parametrize("reader", [pd.read_csv, pl.read_csv])
def test_a_file_read_with_the_wrong_separator_gets_a_warning(reader):
    text = frame(AMOUNTS).assign(city="Oslo").to_csv(sep=";", index=False)
    with pytest.warns(UserWarning, match="check its separator"):
        read_table(reader(io.BytesIO(text.encode())))


REVIEWS = [f"Parcel {i} came late!" for i in range(40)]


@pytest.mark.parametrize(
    "cells", [REVIEWS, pd.Categorical(REVIEWS), [*REVIEWS, *["ok"] * 200]]
)
def test_short_sentences_get_a_warning_also_among_stock_answers(cells):
    X = pd.DataFrame({"review": cells, "x": np.arange(len(cells))})
    with pytest.warns(UserWarning, match="'review' of X holds free text"):
        read_table(X)
