"""Dates and times that are written as text.

dateutil parses the dates. It also finds a date in most short codes, fills in what is
absent, and swaps day and month when the order it was told does not fit. So a result
counts only if it accounts for the numbers in the text, in the order asked for.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import TypeAlias

from dateutil import parser

from .cells import KEEP_AS_CATEGORIES, CellError

Moment: TypeAlias = tuple[int, float, bool]
"""Whole seconds, the fraction of a second, and whether there was a time zone."""

EPOCH = datetime(1970, 1, 1)
ORDERS = {"dmy": "the day first", "mdy": "the month first", "ymd": "the year first"}
_ANY_ORDER = ""
_USUAL_YEARS = range(1700, 2201)
_CONVERT = (
    "Convert the column with pandas.to_datetime(column, format=...) or polars' "
    "str.to_datetime, or write the dates like 2024-12-31."
)

_CLOCK = re.compile(
    r"(?<!\d)(\d{1,4}):([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)?(?![\d:])", re.ASCII
)
_DAYS = re.compile(r"\s*(?:(-?\d{1,9}) days?,? \+?)?")
_OFFSET = re.compile(r"(?:GMT|UTC)?([+-]\d[\d:]*)")
_NUMBERS = re.compile(r"\d+(?!\d*\s?[ap]\.?m)", re.IGNORECASE)  # not the 2 of 2 pm
_WORDS = re.compile(r"[^\W\d]+")
_MONTH_AND_SHORT_YEAR = re.compile(r"[A-Za-z]+(?:[-/]| ?')\d\d")  # Mar-24
_QUARTER = re.compile(r"\d{4}[- /]?Q[1-4]|Q[1-4][- /]?\d{4}")


class _Calendar(parser.parserinfo):
    JUMP = (*parser.parserinfo.JUMP, "年", "月", "日")

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        # dateutil's century depends on today's date, which a saved model must not.
        return year if century_specified or year > 99 else 1950 + (year - 50) % 100


_CALENDAR = _Calendar()
_PARSER = parser.parser(_CALENDAR)


def since_epoch(moment: datetime) -> timedelta:
    """Measure from 1970, in UTC if the moment has a time zone."""
    return moment - (EPOCH if moment.tzinfo is None else EPOCH.replace(tzinfo=UTC))


def read_duration(text: str) -> Moment | None:
    """Read text such as 14:30, 2:30 PM or 1 day, 0:00:03.5."""
    if text.endswith((" day", " days")):  # pandas leaves out a clock of zeros
        text += " 0:00"
    parts = _CLOCK.split(text, 1)
    if len(parts) == 1 or not (days := _DAYS.fullmatch(parts[0])):
        return None
    hours = int(parts[1])
    if after := parts[5].strip():
        afternoon = _CALENDAR.ampm(after.replace(".", ""))
        if afternoon is None or hours > 12:
            return None
        hours = hours % 12 + 12 * afternoon
    seconds, fraction = _within_the_hour(parts)
    return (int(days[1] or 0) * 24 + hours) * 3600 + seconds, fraction, False


def read_date(text: str, order: str | None) -> Moment | None:
    """Read a date, in the order of day and month that fit has settled, if any."""
    readings, seconds, fraction = _read(text)
    reading = readings.get(_ANY_ORDER) or readings.get(order or _ANY_ORDER)
    if readings and not reading:
        if order in ("dmy", "mdy"):
            raise CellError(
                f"has dates with {ORDERS[order]}, but holds {text!r}. {_CONVERT}"
            )
        reading, *others = {readings[key] for key in _likely(set(readings))}
        if others:
            raise _unsettled_error(text, set(readings), "fit saw no date like it")
    return reading and (reading[0] + seconds, fraction, reading[1])


def is_date(text: str) -> bool:
    """Tell whether text is a date in some order of day and month."""
    return bool(_read(text)[0])


def settle_order(texts: list[str]) -> str | None:
    """Find the one order of day, month and year that fits all dates of a column."""
    days = {_CLOCK.sub("0:00", text): text for text in texts if not text[:4].isdigit()}
    orders, unclear = set(ORDERS), {}
    for day, text in days.items():
        readings = _read(day)[0]
        if not readings or _ANY_ORDER in readings:
            continue
        if orders.isdisjoint(readings):
            raise CellError(
                f"holds dates with {ORDERS[min(orders)]}, but also {text!r}. {_CONVERT}"
            )
        orders &= readings.keys()
        unclear[text] = readings
    if not unclear:
        return None
    if not _ends_in_days(list(unclear)):
        orders = _likely(orders)
    for text, readings in unclear.items():
        if len({readings[order] for order in orders}) > 1:
            raise _unsettled_error(text, orders, "no other value settles it")
    return orders.pop() if len(orders) == 1 else None


def _likely(orders: set[str]) -> set[str]:
    """Put a year of two digits last if it can be, as most people do."""
    return orders - {"ymd"} or orders


def _ends_in_days(texts: list[str]) -> bool:
    """Tell whether the last number of dates varies as days do, and the first little."""
    numbers = [_NUMBERS.findall(_CLOCK.sub(" / ", text)) for text in texts]
    firsts, lasts = ({row[place] for row in numbers} for place in (0, 2))
    return len(lasts) > max(12, 2 * len(firsts))


def _unsettled_error(text: str, orders: set[str], cause: str) -> CellError:
    choices = " or ".join(ORDERS[order] for order in sorted(orders))
    return CellError(
        f"holds the ambiguous date {text!r}, which may have {choices}, and {cause}. "
        f"{_CONVERT} {KEEP_AS_CATEGORIES}"
    )


def _within_the_hour(parts: list[str]) -> tuple[int, float]:
    _, _, minutes, seconds, digits, _ = parts
    return int(minutes) * 60 + int(seconds or 0), float("0." + (digits or "0"))


def _read(text: str) -> tuple[dict[str, tuple[int, bool]], int, float]:
    """Give the readings of the half day that text lies in, and the time since then.

    Parsing is slow, and a million timestamps share a few thousand half days.
    """
    parts = _CLOCK.split(text, 1)
    if len(parts) == 1:
        return _read_half_day(text, "", ""), 0, 0.0
    half, hours = divmod(int(parts[1]), 12)
    seconds, fraction = _within_the_hour(parts)
    clock = ("00:00", "12:00", "invalid")[min(half, 2)]
    return _read_half_day(parts[0], clock, parts[5]), hours * 3600 + seconds, fraction


@lru_cache(maxsize=2**16)
def _read_half_day(before: str, clock: str, after: str) -> dict[str, tuple[int, bool]]:
    """For each order that fits, give the seconds and whether there is a zone."""
    if clock:  # logs join it on with a colon, and browsers add a remark in brackets
        before, after = re.sub(r"[:_]$", " ", before), after.partition("(")[0]
    if before.strip():
        day = f"{before} {_OFFSET.sub('', after)}"
        after = _OFFSET.sub(r"\1", after)  # dateutil takes GMT+1 to be behind UTC
    else:
        day = re.sub(r"(?i)^\s*[ap]\.?m", "", after)
    text = f"{before}{clock}{after}".replace(",", ", ")
    moments = _parse(text.strip(), day.strip())
    return {
        order: (since_epoch(moment) // timedelta(seconds=1), moment.tzinfo is not None)
        for order, moment in moments.items()
    }


def _parse(text: str, day: str) -> dict[str, datetime]:
    """Parse text, of which `day` is the part without the clock and the zone."""
    if (text[4:5] == "-" and text[10:11] in ("", "T", " ")) or text[8:9] in ("T", " "):
        with suppress(ValueError):
            return {_ANY_ORDER: datetime.fromisoformat(text)}
    if _QUARTER.fullmatch(text):
        quarter, year = sorted(map(int, _NUMBERS.findall(text)))
        is_usual = year in _USUAL_YEARS
        return {_ANY_ORDER: datetime(year, 3 * quarter - 2, 1)} if is_usual else {}
    numbers, words = _NUMBERS.findall(day), _WORDS.findall(day)
    if not 0 < len(numbers) <= 3 or len(text) > 80:
        return {}
    if _MONTH_AND_SHORT_YEAR.fullmatch(text):
        text, numbers = "1-" + re.sub("/| ?'", "-", text), ["1", *numbers]
    if any(map(_CALENDAR.month, words)):
        layouts = ["dy", "yd"] if len(numbers) == 2 else ["y"]
    elif day[0].isalpha() and _CALENDAR.weekday(words[0]) is None:
        return {}
    elif len(numbers) < 3:
        layouts = ["ym", "my"]
    elif len(numbers[0]) == 4:
        layouts = ["ymd"]
    else:
        found = {order: _parse_as(text, numbers, order) for order in ORDERS}
        return {order: moment for order, moment in found.items() if moment}
    moments = filter(None, (_parse_as(text, numbers, layout) for layout in layouts))
    return {_ANY_ORDER: moment} if (moment := next(moments, None)) else {}


def _parse_as(text: str, numbers: list[str], layout: str) -> datetime | None:
    """Parse text whose numbers must be the year, month and day that `layout` lists."""
    fields = dict(zip(layout, numbers, strict=False))
    year = fields.pop("y", "")
    if len(layout) != len(numbers) or len(year) not in (2, 4):
        return None
    if any(len(n) > 2 for n in fields.values()) or int(fields.get("m", 1)) > 12:
        return None
    try:
        moment = _PARSER.parse(
            text,
            default=EPOCH,
            tzinfos=_zone,
            dayfirst=layout[0] == "d",
            yearfirst=layout[0] == "y",
        )
    except (ValueError, OverflowError):
        return None
    found = {"y": moment.year % 10 ** len(year), "m": moment.month, "d": moment.day}
    if [found[field] for field in layout] != [int(number) for number in numbers]:
        return None
    if "d" not in layout and len(year) == 2:  # a range, such as 10-12
        return None
    # Codes such as 4711-03 are no dates, but 0001 and 9999 often stand for "never".
    usual = moment.year in _USUAL_YEARS or (moment.year in (1, 9999) and "d" in layout)
    return moment if usual or layout == "ymd" else None


def _zone(name: str | None, offset: int | None) -> int | None:
    """Refuse a name such as CST, which has several meanings, and offsets over a day."""
    if (name and offset is None) or abs(offset or 0) >= 86400:
        raise ValueError(name)
    return offset
