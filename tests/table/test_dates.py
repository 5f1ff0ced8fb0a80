"""Dates in text mean what a date column means, and other text is no date."""

from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from marginensemble._table import read_table

pytestmark = pytest.mark.filterwarnings("error")

MONTHS = pd.date_range("1998-01-01", periods=60, freq="MS")
DAYS = pd.date_range("1998-01-05", periods=90, freq="11D")
MINUTES = pd.date_range("2023-01-05", periods=90, freq="10159min")
ZONED = MINUTES.tz_localize("UTC").tz_convert("Europe/Oslo")


def frame(cells):
    return pd.DataFrame({"when": cells})


def write(dates, form):
    """Like strftime, but {d}, {m} and {h} are not padded with zeros."""
    return [
        date.strftime(form.format(d=date.day, m=date.month, h=date.hour % 12 or 12))
        for date in dates
    ]


def forms(dates, *texts):
    return [pytest.param(dates, text, id=text) for text in texts]


FORMS = [
    *forms(MONTHS, "%Y-%m", "%Y/%m", "{m}/%Y", "%b %Y", "%B, %Y", "%b-%y", "%b '%y"),
    *forms(DAYS, "%d/%m/%Y", "{m}/{d}/%Y", "{m}/{d}/%y", "%d-%m-%y", "{m}-{d}-%y"),
    *forms(DAYS, "%d.%m.%Y", "{d}. {m}. %Y", "%d.%m.%y", "{d}.{m}.%y", "%Y.%m.%d"),
    *forms(DAYS, "%Y/{m}/{d}", "%y/%m/%d", "%Y年{m}月{d}日", "{d} %b %Y", "{d}-%b-%y"),
    *forms(
        DAYS, "%d%b%Y", "%B {d}, %Y", "%b. {d},%Y", "%A, {d}th %B %Y", " %a %d/%m/%Y "
    ),
    *forms(MINUTES, "{m}/{d}/%Y {h}:%M %p", "{m}/{d}/%y, {h}:%M:%S\u202f%p"),
    *forms(MINUTES, "%d.%m.%Y, %H:%M", "%a %b %d %H:%M:%S %Y", "%Y%m%dT%H%M%S"),
    *forms(MINUTES, "%B {d}, %Y at {h}:%M%p", "{h}:%M %p %m-%d-%Y", "%d%b%Y:%H:%M:%S"),
    *forms(MINUTES, "{m}/{d}/%y {h}:%M%p", "%d.%m.%y {h}:%M%p", "%Y%m%d %H:%M"),
    *forms(MINUTES, "%H:%M on %d.%m.%Y"),
    *forms(MONTHS, "%b/%y"),
    *forms(DAYS, "%Y.{m}.{d}"),
    *forms(ZONED, "%d %b %Y {h}:%M%p%z"),
    *forms(ZONED, "%Y-%m-%dT%H:%M:%S%z", "%a, %d %b %Y %H:%M:%S %z"),
    *forms(ZONED, "%a %b %d %Y %H:%M:%S GMT%z (Central European Time)"),
    *forms(ZONED.tz_convert("UTC"), "%Y/%m/%d %H:%M UTC", "%d %b %Y %H:%M GMT"),
]


@pytest.mark.parametrize(("dates", "form"), FORMS)
def test_written_dates_are_read_as_the_dates(dates, form):
    _, expected = read_table(frame(dates))
    texts = write(dates, form)
    schema, matrix = read_table(frame(texts))
    assert_array_equal(matrix, expected)
    for X in (frame(dates), pl.DataFrame({"when": texts}), pa.table({"when": texts})):
        assert_array_equal(schema.encode(X), expected)
    alone = [schema.encode([{"when": text}])[0] for text in texts]
    assert_array_equal(alone, expected)


@pytest.mark.parametrize("form", ["%YQ%q", "%Y-Q%q", "Q%q %Y", "Q%q/%Y"])
def test_a_quarter_is_its_first_day(form):
    quarters = pd.period_range("2019Q3", periods=9, freq="Q")
    schema, matrix = read_table(frame(quarters.strftime(form)))
    assert_array_equal(matrix, read_table(frame(quarters.to_timestamp()))[1])
    assert_array_equal(schema.encode(frame(quarters)), matrix)


def test_whole_days_as_pandas_writes_them_are_read_in_a_column_of_durations():
    spans = pd.to_timedelta([-1, 0, 1, 30], "D")
    schema, matrix = read_table(frame(spans))
    assert_array_equal(schema.encode(frame(spans.astype(str))), matrix)


def test_forms_may_be_mixed_within_a_column():
    texts = ["2024-03-02", "3 Mar 2024", "04/03/2024", "13.03.2024 12:00 AM", " "]
    assert_array_equal(
        read_table(frame(texts))[1][:, 0] / 86400, [-2, -1, 0, 9, np.nan]
    )


def days(schema, matrix):
    seconds = matrix[:, 0].astype(np.int64) + schema.describe(0).origin
    return seconds.astype("M8[s]").astype("M8[D]").astype(str).tolist()


def test_a_year_of_two_digits_is_from_1950_to_2049():
    schema, matrix = read_table(frame(["13/1/50", "13/1/49"]))
    assert days(schema, matrix) == ["1950-01-13", "2049-01-13"]


def test_dates_that_stand_for_never_are_dates():
    schema, matrix = read_table(frame(["31.12.9999", "01.01.0001", "02.03.2024"]))
    assert days(schema, matrix) == ["9999-12-31", "0001-01-01", "2024-03-02"]


def test_text_keeps_its_nanoseconds():
    texts = [f"13/3/2024 0:00:00.00000000{i}" for i in range(3)]
    assert_array_equal(read_table(frame(texts))[1][:, 0], np.arange(3) / 1e9)


def test_a_clock_with_am_and_pm_is_a_time_of_day():
    texts = ["12:15 AM", "9:15am", "12:15 PM", "9:15 p.m.", "21:15"]
    assert_array_equal(read_table(frame(texts))[1][:, 0] / 3600, [-12, -3, 0, 9, 9])


@pytest.mark.parametrize(
    ("settling", "meant"), [("13/01/2024", "2024-03-02"), ("01/13/2024", "2024-02-03")]
)
def test_one_row_settles_the_order_for_good(settling, meant):
    unclear = write(
        pd.date_range("2024-01-01", periods=288, freq="h"), "%d/%m/%Y %H:%M"
    )
    schema, _ = read_table(frame([*unclear, settling]))
    asked = schema.encode(frame(["02/03/2024", "2.3.24", meant]))
    assert asked[0] == asked[1] == asked[2]
    swapped = settling[3:6] + settling[:3] + "2024"
    for X in (frame([swapped]), frame([swapped, swapped])):
        with pytest.raises(ValueError, match=f"'when'.* first, but holds '{swapped}'"):
            schema.encode(X)


@pytest.mark.parametrize(
    "texts",
    [
        ["01/02/2024", "01/03/2024"],
        ["01.02.2024", "13 Mar 2024", "2024-03-14"],
        write(MONTHS, "%d.%m.%y"),
        write(pd.date_range("2022", periods=36, freq="MS"), "%y/%m/%d"),
        write(pd.date_range("2024-01-01", periods=60), "%y-%m-%d"),
    ],
)
def test_a_column_that_cannot_settle_the_order_is_refused(texts):
    with pytest.raises(ValueError, match=r"'when'.*ambiguous.*to_datetime"):
        read_table(frame(texts))
    assert read_table(frame(texts * 2), ["when"])[0].kinds[0] == "category"


def test_a_column_with_both_orders_is_refused():
    with pytest.raises(ValueError, match=r"day first, but holds '01/14/2024'"):
        read_table(frame(["13/01/2024", "01/14/2024"]))


def test_a_row_of_no_weight_does_not_settle_the_order():
    with pytest.raises(ValueError, match="ambiguous"):
        read_table(frame(["01/02/2024", "13/02/2024"]), keep=np.array([True, False]))


@pytest.mark.parametrize("fitted", [DAYS, ["01/01/2023", "01/01/2024"]])
def test_the_order_is_not_guessed_from_the_batch(fitted):
    schema, _ = read_table(frame(fitted))
    clear = schema.encode(frame(["13/03/2024", "3/13/2024", "2024-03-13"]))
    assert clear[0] == clear[1] == clear[2]
    with pytest.raises(ValueError, match="ambiguous date '02/03/2024'"):
        schema.encode(frame(["13/03/2024", "02/03/2024"]))


@pytest.mark.parametrize("text", ["March", "10-12", "1.2.3", "2024", "14:30", "2 Mar"])
def test_part_of_a_date_is_not_filled_in(text):
    with pytest.raises(ValueError, match=f"datetimes, but holds '{text}'"):
        read_table(frame(DAYS))[0].encode(frame([text]))


def test_a_stray_far_down_a_long_column_is_refused():
    texts = write(pd.date_range("2000", periods=1000), "%d/%m/%Y")
    texts[701] = "31/02/2001"
    with pytest.raises(ValueError, match=r"'when'.*'31/02/2001'.*na_values"):
        read_table(frame(texts))


def grid(form, *ranges):
    return [form.format(*numbers) for numbers in product(*ranges)]


NOT_DATES = {
    "versions": grid("{}.{}.{}", range(1, 4), range(1, 13), range(15)),
    "late versions": grid("{}.{}.{}", range(10, 16), range(10, 13), range(10, 14)),
    "patches": grid("{}.{}.{}", range(1, 4), range(1, 5), range(10, 14)),
    "yearly versions": grid("{}.{}.{}", range(2020, 2025), range(1, 4), range(1, 4)),
    "releases": grid("{}.{:02}.{}", [18, 20, 22], [4, 10], range(1, 6)),
    "ranges": grid("{}-{}", range(1, 13), range(10, 30)),
    "weeks": [f"{day}-{day + 6} Mar" for day in range(6, 25, 7)],
    "days of no year": write(pd.date_range("2023", periods=365), "%b-%d"),
    "few ranges": ["1-3", "10-12"],
    "seasons": [f"{year}-{(year + 1) % 100:02}" for year in range(2000, 2017)],
    "month names": write(MONTHS[:12], "%B"),
    "weekdays": write(DAYS[:7], "%a"),
    "sort codes": grid("{:02}-{:02}-{:02}", range(5, 60, 7), range(1, 40, 5), [1, 21]),
    "sections": grid("{:02}.{:02}.{:02}", [1, 2], [1, 2], [1, 2, 3]),
    "shelves": grid("{}-{}-{}", range(1, 5), range(1, 5), range(10, 14)),
    "accounts": grid("{}-{:02}", range(4000, 4010), range(1, 9)),
    "cases": grid("{}-{}", [2023, 2024], range(1, 15)),
    "invoices": grid("ON-{}-{:02}", [2023, 2024], range(1, 12)),
    "orders": grid("2024-03-{:02}-{:02}", range(1, 9), range(1, 9)),
    "tickets": grid("DEC-{}", range(1, 60)),
    "parts": grid("MAR-{}", range(1000, 1030)),
    "digits": write(DAYS, "%Y%m%d"),
    "streets": grid("{} May Street", range(1, 40)),
    "terms": ["30 days", "60 days"],
    "chips": grid("Q{}-{}", [1, 2], [6600, 9550]),
    "quarters of no year": ["Q1", "Q2"],
    "places": ["1st", "2nd", "3rd"],
}


@pytest.mark.parametrize("name", NOT_DATES)
def test_other_text_stays_categories(name):
    schema, _ = read_table(frame(NOT_DATES[name] * 2))
    assert schema.describe(0).levels == sorted(NOT_DATES[name])


@pytest.mark.parametrize(
    "texts",
    [
        write(MINUTES, "%Y-%m-%d %H:%M CST"),
        write(MINUTES, "%Y:%m:%d %H:%M:%S"),
        write(MINUTES, "%d-%b-%y %I.%M.%S %p"),
        write(MINUTES, "%a %b %d %H:%M:%S EST %Y"),
        write(MINUTES, "%d/%m/%y %H:%M CEST"),
        grid("{}. {} 2024", range(1, 20), ["März", "April", "Mai"]),
    ],
)
def test_dates_that_cannot_be_read_get_a_warning(texts):
    with pytest.warns(UserWarning, match="'when'.* looks like dates.*to_datetime"):
        read_table(frame(texts * 2))


def in_every_form(dates):
    X = frame(dates)
    texts = frame([date.isoformat() for date in dates])
    tables = [X, X.astype(object), texts, pl.from_pandas(X), pa.Table.from_pandas(X)]
    tables += [X.convert_dtypes(dtype_backend="pyarrow"), X.to_dict("records")]
    return tables + [table[:1] for table in tables]


@pytest.mark.parametrize(("fitted", "asked"), [(ZONED, MINUTES), (MINUTES, ZONED)])
def test_a_time_zone_on_one_side_only_is_refused(fitted, asked):
    for X in in_every_form(fitted):
        schema, _ = read_table(X)
        for other in in_every_form(asked[:2]):
            with pytest.raises(ValueError, match=r"'when' of X has (a|no) time zone"):
                schema.encode(other)
    assert np.isnan(schema.encode(frame(asked[:2].where([False, False])))).all()


def test_times_with_and_without_a_zone_in_one_column_are_refused():
    with pytest.raises(ValueError, match="'when' of X mixes times"):
        read_table(frame(["2024-03-02 14:30", "2024-03-02 14:30Z"]))
