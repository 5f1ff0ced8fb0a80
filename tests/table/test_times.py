"""Typed datetimes, durations and periods become exact seconds."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from tests.table.samples import (
    NAN,
    column,
    encoded,
)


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
