"""Datetimes and durations, which become seconds from the column's middle value."""

import math
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from itertools import compress
from typing import Any

import numpy as np

from .cells import CellError, is_void, kind_of_type
from .columns import Column
from .dates import EPOCH, Moment, read_date, read_duration, settle_order, since_epoch
from .encoding import Encoding, middle, subtract

TIME_KINDS = {"M": "datetime", "m": "duration"}  # by the kind of a NumPy dtype


@dataclass(frozen=True)
class Time(Encoding):
    """A time becomes ``seconds - origin``, and a missing one NaN.

    A datetime counts from 1970, in UTC if it has a zone. A time of day is a duration.
    """

    kind: str = "datetime"
    origin: int = 0
    zoned: bool | None = None  # whether the values must have a zone; None allows both
    order: str | None = None  # of day, month and year, if the training rows settled it

    @classmethod
    def learn(
        cls, kind: str, column: Column, kept: np.ndarray
    ) -> tuple["Time", np.ndarray]:
        """Learn from the kept values of a column, and encode all its rows."""
        order = None
        if kind == "datetime" and column.places is not None:
            values = compress(column.values, kept)
            order = settle_order([value for value in values if isinstance(value, str)])
        whole, fraction, zoned = cls(kind, order=order)._read(column)
        present = kept & ~np.isnan(fraction)
        if zoned[present].any() != zoned[present].all():
            raise CellError(
                "mixes times that have a time zone with times that have none. Give "
                "them all one, as pandas.to_datetime(column, utc=True) does."
            )
        rule = cls(kind, middle(whole[present]), bool(zoned[present].any()), order)
        return rule, column.by_row(subtract(whole, rule.origin) + fraction)

    def encode(self, column: Column) -> np.ndarray:
        if column.places is None and column.values.dtype.kind not in TIME_KINDS:
            return super().encode(column)
        whole, fraction, zoned = self._read(column)
        for flag in np.unique(zoned[~np.isnan(fraction)]).tolist():
            self._check_zone(flag)
        return column.by_row(subtract(whole, self.origin) + fraction)

    def encode_cell(self, value: Any) -> float:
        whole, fraction, zoned = self._read_cell(value)
        if not math.isnan(fraction):
            self._check_zone(zoned)
        return (whole - self.origin) + fraction

    def _read(self, column: Column) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give the parts of a `Moment` for each of a column's values."""
        values = column.values
        if column.places is None and TIME_KINDS[values.dtype.kind] == self.kind:
            return *_split_seconds(values), np.full(len(values), column.zoned)
        moments = np.fromiter(map(self._read_cell, values), "i8,f8,?", len(values))
        return moments["f0"], moments["f1"], moments["f2"]

    def _read_cell(self, value: Any) -> Moment:
        if isinstance(value, str):
            is_date = self.kind == "datetime"
            moment = read_date(value, self.order) if is_date else read_duration(value)
            if moment:
                return moment
        if is_void(value):
            return 0, math.nan, False
        if kind_of_type(value) != self.kind:
            raise self.wrong_kind(value)
        return as_moment(value)

    def _check_zone(self, zoned: bool) -> None:
        if self.zoned is not None and zoned != self.zoned:
            now, then = ("a", "none") if zoned else ("no", "one")
            raise CellError(
                f"has {now} time zone, but had {then} at fit, so its times could be "
                "hours off. Add or remove the zone with dt.tz_localize in pandas, or "
                "dt.replace_time_zone in polars."
            )


def as_moment(value: Any) -> Moment:
    """Read a datetime or a duration of Python, NumPy or pandas."""
    if isinstance(value, time):
        value = datetime.combine(EPOCH, value, tzinfo=None)
    zoned = getattr(value, "tzinfo", None) is not None
    if hasattr(value, "to_timestamp"):  # a pandas period
        value = value.to_timestamp()
    if hasattr(value, "to_numpy"):  # pandas' scalars, which carry nanoseconds
        value = value.to_numpy()
    if isinstance(value, np.generic):
        whole, fraction = _split_seconds(value)
        return int(whole), float(fraction), zoned
    if isinstance(value, datetime):
        value = since_epoch(value)
    elif not isinstance(value, timedelta):
        value = value - EPOCH.date()
    return value.days * 86400 + value.seconds, value.microseconds / 10**6, zoned


def write_fraction(fraction: float) -> str:
    """Write the digits that follow the whole seconds, if there are any."""
    return f"{min(fraction, 1 - 1e-9):.9f}"[1:].rstrip("0.")


def _split_seconds(values: Any) -> tuple[np.ndarray, np.ndarray]:
    """Split NumPy times into whole seconds and the fraction, which is NaN for NaT."""
    whole = values.astype(f"{values.dtype.kind}8[s]")
    return whole.astype(np.int64), (values - whole) / np.timedelta64(1, "s")
