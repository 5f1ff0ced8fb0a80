"""Dates in text, which dateutil parses, and the order of their day and month.

dateutil also finds a date in most short codes, fills in what is absent, and swaps day
and month when the order it was told does not fit. So a result counts only if it
accounts for the numbers in the text, in the order asked for.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

from dateutil import parser

from .cells import CONVERT_DATES, KEEP_AS_CATEGORIES, CellError

Moment = tuple[int, float, bool]  # whole seconds, their fraction, and if it has a zone

EPOCH = datetime(1970, 1, 1)
_ORDERS = {"dmy": "the day first", "mdy": "the month first", "ymd": "the year first"}
_ANY_ORDER = (None, *_ORDERS)  # None is that of a column which settled none
_CLOCK = re.compile(r"(?<!\d)(\d{1,4}):([0-5]\d)(?::([0-5]\d)([.,]\d+)?)?(?![\d:])")
_DAYS = re.compile(r"\s*(?:(-?\d{1,9}) days?,? \+?)?")
_OFFSET = re.compile(r"(?:GMT|UTC|(?<!\S)|(?<=[AaPp][Mm]))([+-]\d[\d:]*)")
_NUMBERS = re.compile(r"\d+(?!\d*\s?[ap]\.?m)", re.IGNORECASE)  # not the 2 of 2 pm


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
    before, hours, seconds, fraction, after = _split_clock(text)
    if hours is None or not (days := _DAYS.fullmatch(before)):
        return None
    if after.strip():
        afternoon = _CALENDAR.ampm(after.strip().replace(".", ""))
        if afternoon is None or hours > 12:
            return None
        hours = hours % 12 + 12 * afternoon
    return (int(days[1] or 0) * 24 + hours) * 3600 + seconds, fraction, False


def read_date(text: str, order: str | None) -> Moment | None:
    """Read a date, in the order of day and month that fit has settled, if any."""
    found, seconds, fraction = _read(text)
    if not found:
        return None
    if order not in found:
        if order in ("dmy", "mdy"):
            raise _mixed_error(text, order)
        order = _agreed(text, _likely(set(found)), "fit saw no date like it")
    return found[order][0] + seconds, fraction, found[order][1]


def is_date(text: str) -> bool:
    """Tell whether text is a date in some order of day and month."""
    return bool(_read(text)[0])


def settle_order(texts: list[str]) -> str | None:
    """Find the one order of day, month and year that fits all dates of a column."""
    days = {_CLOCK.sub("0:00", text): text for text in texts if not text[:4].isdigit()}
    orders, unclear = set(_ORDERS), []
    for text in days.values():
        if found := _read(text)[0]:
            if orders.isdisjoint(found):
                raise _mixed_error(text, min(orders))
            orders &= found.keys()
        if len(set(found.values())) > 1:
            unclear.append(text)
    numbers = [_NUMBERS.findall(_CLOCK.sub(" / ", text)) for text in unclear]
    firsts, lasts = ({row[place] for row in numbers} for place in (0, 2))
    # The last number may be a day if it varies as days do, or starts every month.
    starts_months = lasts == {"01"} and len(firsts) <= 12 < len(unclear)
    if len(lasts) <= max(12, 2 * len(firsts)) and not starts_months:
        orders = _likely(orders)
    for text in unclear:
        _agreed(text, orders, "no other value settles it")
    return orders.pop() if len(orders) == 1 else None


def _likely(orders: set[str]) -> set[str]:
    """Put a year of two digits last if it can be, as most people do."""
    return orders - {"ymd"} or orders


def _agreed(text: str, orders: set[str], cause: str) -> str:
    """Give one of some orders, if they all read the text alike."""
    if len({_read(text)[0][order] for order in orders}) > 1:
        choices = " or ".join(_ORDERS[order] for order in sorted(orders))
        raise CellError(
            f"holds the ambiguous date {text!r}, which may have {choices}, and "
            f"{cause}. {CONVERT_DATES} {KEEP_AS_CATEGORIES}"
        )
    return min(orders)


def _mixed_error(text: str, order: str) -> CellError:
    problem = f"has dates with {_ORDERS[order]}, but holds {text!r}."
    return CellError(f"{problem} {CONVERT_DATES}")


def _split_clock(text: str) -> tuple[str, int | None, int, float, str]:
    """Cut text around its clock: the hours, the seconds since, and their fraction."""
    if len(parts := _CLOCK.split(text, 1)) == 1:
        return text, None, 0, 0.0, ""
    before, hours, minutes, seconds, digits, after = parts
    fraction = float("." + digits[1:]) if digits else 0.0
    return before, int(hours), int(minutes) * 60 + int(seconds or 0), fraction, after


def _read(text: str) -> tuple[dict[Any, tuple[int, bool]], int, float]:
    """Give the readings of the half day that text lies in, and the time since then.

    Parsing is slow, and a million timestamps share a few thousand half days.
    """
    before, hours, seconds, fraction, after = _split_clock(text)
    if hours is None:
        return _read_half_day(text, "", ""), 0, 0.0
    clock = ("00:00", "12:00", "invalid")[min(hours // 12, 2)]
    return _read_half_day(before, clock, after), hours % 12 * 3600 + seconds, fraction


@lru_cache(maxsize=2**16)
def _read_half_day(before: str, clock: str, after: str) -> dict[Any, tuple[int, bool]]:
    """For each order that fits, give the seconds and whether there is a zone."""
    if clock:  # Logs join it on with a colon, and browsers add a remark in brackets.
        before, after = re.sub("[:_]$", " ", before), after.partition("(")[0]
    text = before + clock + _OFFSET.sub(r"\1", after)  # To dateutil, GMT+1 is behind.
    day = f"{before} {_OFFSET.sub('', after)}"
    return {
        order: (since_epoch(moment) // timedelta(seconds=1), moment.tzinfo is not None)
        for order, moment in _parse(text.replace(",", ", ").strip(), day).items()
    }


def _parse(text: str, day: str) -> dict[Any, datetime]:
    """Parse text in each order. `day` is its part without the clock and the offset."""
    if (text[4:5] == "-" and text[10:11] in ("", "T", " ")) or text[8:9] in ("T", " "):
        with suppress(ValueError):
            return dict.fromkeys(_ANY_ORDER, datetime.fromisoformat(text))
    if re.fullmatch(r"[A-Za-z]+(?:[-/]| ?')\d\d", text):  # a spreadsheet's Mar-24
        text = day = "1-" + re.sub("/| ?'", "-", text)
    elif re.fullmatch(r"\d{4}[- /]?Q[1-4]|Q[1-4][- /]?\d{4}", text):  # its first month
        quarter, year = sorted(map(int, _NUMBERS.findall(text)))
        text = day = f"{3 * quarter - 2}/{year}"
    numbers, words = _NUMBERS.findall(day), re.findall(r"[^\W\d]+", text)
    names_month, found = any(map(_CALENDAR.month, words)), {}
    is_code = text[:1].isalpha() and _CALENDAR.weekday(words[0]) is None
    if not numbers or len(text) > 80 or (is_code and not names_month):
        return {}
    for order in _ORDERS:
        layout = order.replace("m", "") if names_month else order
        layout = layout.replace("d", "") if len(numbers) < len(layout) else layout
        if len(numbers) == len(layout) and (moment := _parse_as(text, numbers, layout)):
            if len(layout) < 3 or len(numbers[0]) == 4:  # There is no order to settle.
                return dict.fromkeys(_ANY_ORDER, moment)
            found[order] = moment
    return found


def _parse_as(text: str, numbers: list[str], layout: str) -> datetime | None:
    """Parse text whose numbers must be the year, month and day that `layout` lists."""
    fields = dict(zip(layout, numbers, strict=True))
    year, has_day = fields.pop("y"), "d" in fields
    is_year = len(year) == 4 or (len(year) == 2 and has_day)  # 10-12 is a range
    if not is_year or max(map(len, fields.values()), default=0) > 2:
        return None
    order = {"dayfirst": layout[0] == "d", "yearfirst": layout[0] == "y"}
    try:
        moment = _PARSER.parse(text, default=EPOCH, tzinfos=_zone, **order)
    except (ValueError, OverflowError):
        return None
    found = {"y": moment.year % 10 ** len(year), "m": moment.month, "d": moment.day}
    if [found[field] for field in layout] != list(map(int, numbers)):
        return None
    # Codes such as 4711-03 are no dates, but 0001 and 9999 often stand for "never".
    is_usual = 1700 <= moment.year <= 2200 or (has_day and moment.year in (1, 9999))
    return moment if is_usual or layout == "ymd" else None


def _zone(name: str | None, offset: int | None) -> int | None:
    """Refuse a name such as CST, which has several meanings, and offsets over a day."""
    if (name and offset is None) or abs(offset or 0) >= 86400:
        raise ValueError(name)
    return offset
