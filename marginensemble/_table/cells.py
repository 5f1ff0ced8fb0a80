"""Reading one value of any type as a number, a time or a categorical level."""

import math
import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np

Kind: TypeAlias = Literal["number", "datetime", "duration", "category", "empty"]
Level: TypeAlias = int | float | str

EXACT_INTEGERS = 2**53  # float64 holds every integer below this

NUMBER = re.compile(
    r"\s*[+-]?(?:(?P<integer>\d{1,300})|(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?"
    r"|inf(?:inity)?)\s*",
    re.IGNORECASE,
)
_CLOCK = r"(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d+))?)?"
DATE = re.compile(
    r"\s*(?P<year>\d{4})(?P<mark>[-/])(?P<month>0?[1-9]|1[0-2])(?P=mark)"
    rf"(?P<day>0?[1-9]|[12]\d|3[01])(?:[T ](?P<hour>[01]?\d|2[0-3]):{_CLOCK}"
    r" ?(?:Z|UTC|(?P<sign>[+-])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)?\s*"
)
DURATION = re.compile(
    rf"\s*(?:(?P<days>-?\d{{1,9}}) days?,? \+?)?(?P<hour>\d{{1,4}}):{_CLOCK}\s*"
)

_BOOLEANS = {"false": 0, "true": 1}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EPOCH_DAY = _EPOCH.toordinal()


class CellError(ValueError):
    """A column's values cannot be used. The caller adds the column's name."""


class CellTypeError(TypeError):
    """A column holds containers. The caller adds the column's name."""

    def __init__(self, value: object) -> None:
        super().__init__(
            f"holds a {type(value).__name__}, but each argument must be a string, a "
            "number, a date or a missing value. Spread it over several columns, or "
            "drop the column."
        )


def is_missing(value: Any) -> bool:
    """Tell whether a value is None, NaN, NaT or pandas' NA."""
    # NA compares to NA, which is neither true nor false.
    unequal = value != value
    return value is None or not (unequal is False or unequal is np.False_)


def is_blank(value: Any) -> bool:
    """Tell whether a feature's value is missing, or text with nothing in it."""
    return not value.strip() if isinstance(value, str) else is_missing(value)


def is_void(value: Any) -> bool:
    """Tell whether a value among numbers or times stands for a missing one."""
    if isinstance(value, str):
        return value.strip().lower() in ("", "nan", "nat")
    return is_missing(value)


def kind_of(value: Any) -> Kind:
    """Say what a value that is not missing is, or spells."""
    if isinstance(value, str):
        if NUMBER.fullmatch(value):
            return "number"
        if DATE.fullmatch(value):
            return "datetime"
        return "duration" if DURATION.fullmatch(value) else "category"
    if isinstance(value, date | np.datetime64):
        return "datetime"
    if isinstance(value, timedelta | time | np.timedelta64):
        return "duration"
    if isinstance(value, float | int | np.bool_ | Decimal | Real):
        return "number"
    if isinstance(value, complex | np.complexfloating):
        raise CellError(
            "holds complex numbers. Complex data not supported: pass the real and "
            "imaginary parts as two columns."
        )
    return "category"


def as_number(value: Any) -> int | float | None:
    """Read a number, keeping integers exact. Give NaN if missing, else None."""
    if type(value) is float or type(value) is int:
        return value
    if isinstance(value, str):
        if match := NUMBER.fullmatch(value):
            return int(value) if match["integer"] else float(value)
        return math.nan if is_void(value) else _BOOLEANS.get(value.strip().lower())
    if is_missing(value):
        return math.nan
    if kind_of(value) != "number":
        return None
    if isinstance(value, float | np.floating) or not math.isfinite(value):
        return float(value)
    return int(value) if value == int(value) else float(value)


def split_seconds(values: Any) -> tuple[np.ndarray, np.ndarray]:
    """Split NumPy times into whole seconds and the fraction, which is NaN for NaT."""
    whole = values.astype(f"{values.dtype.kind}8[s]")
    return whole.astype(np.int64), (values - whole) / np.timedelta64(1, "s")


def as_seconds(value: Any, kind: Kind) -> tuple[int, float] | None:
    """Read a datetime or a duration as whole seconds and the fraction.

    Datetimes count from 1970 in UTC, which is also the zone of those that name
    none. The fraction is NaN if the value is missing. Give None if it is not of
    this kind.
    """
    if isinstance(value, str):
        match = (DATE if kind == "datetime" else DURATION).fullmatch(value)
        if match:
            return _parse_seconds(match)
    if is_void(value):
        return 0, math.nan
    if kind_of(value) != kind:
        return None
    if hasattr(value, "to_numpy"):  # pandas' scalars, which carry nanoseconds
        value = value.to_numpy()
    if isinstance(value, np.generic):
        whole, fraction = split_seconds(value)
        return int(whole), float(fraction)
    if isinstance(value, time):
        value = datetime.combine(_EPOCH, value, tzinfo=UTC)
    if isinstance(value, datetime):
        value = (value if value.tzinfo else value.replace(tzinfo=UTC)) - _EPOCH
    elif isinstance(value, date):
        value = value - _EPOCH.date()
    return value.days * 86400 + value.seconds, value.microseconds / 10**6


def _parse_seconds(match: re.Match[str]) -> tuple[int, float] | None:
    """Read text that matched ``DATE`` or ``DURATION``."""
    hour, minute, second, digits = match.group("hour", "minute", "second", "fraction")
    seconds = int(hour) * 3600 + int(minute) * 60 + int(second or 0) if hour else 0
    fraction = float("0." + digits) if digits else 0.0
    if match.re is DURATION:
        return int(match["days"] or 0) * 86400 + seconds, fraction
    if match["sign"]:
        zone = int(match["zone_hour"]) * 3600 + int(match["zone_minute"] or 0) * 60
        seconds += zone if match["sign"] == "-" else -zone
    try:
        day = date(int(match["year"]), int(match["month"]), int(match["day"]))
    except ValueError:
        return None
    return (day.toordinal() - _EPOCH_DAY) * 86400 + seconds, fraction


def as_level(value: Any) -> Level | None:
    """Give the plain number or text that stands for a category; None if missing.

    Equal values of different types, such as 1 and 1.0, give the same level.
    """
    if is_blank(value):
        return None
    if isinstance(value, str):
        return str.__str__(value)
    kind = kind_of(value)
    if kind == "number":
        number = as_number(value)
        if number in (math.inf, -math.inf):
            raise infinity_error()
        whole = isinstance(number, float) and number.is_integer()
        return int(value) if whole else number
    if kind != "category" and (seconds := as_seconds(value, kind)):
        fraction = f"{seconds[1]:.9f}"[1:].rstrip("0.")
        if kind == "duration":
            return f"{seconds[0]}{fraction} s"
        return f"{np.datetime64(seconds[0], 's')}{fraction}".removesuffix("T00:00:00")
    return str(value)


def infinity_error() -> CellError:
    """Make the error for an infinite feature."""
    return CellError(
        "contains infinity or a value too large for float64. Replace it with NaN, "
        "which counts as missing, or with a finite number."
    )
