"""Telling a column of codes, each of which could be a date, from one of dates."""

import re
from itertools import chain

from .cells import CellError
from .dates import settle_order
from .levels import FEW_LEVELS

_CASE = re.compile(r"\d{4}-\d")  # 2024-7, where months would be padded
_DAY_RANGE = re.compile(r"\d\d?-\d\d? [A-Za-z]+|[A-Za-z]+ \d\d?-\d\d?")  # 13-19 Mar
_WORD_AND_NUMBER = re.compile(r"(\D+-)(\d\d)")
_THREE_NUMBERS = re.compile(r"(?:\d\d?[-. ]|\d{4}\.)\d\d?[-. ]\d\d?")


def are_codes(dates: list[str]) -> bool:
    """Tell whether the distinct texts of a column are better taken as categories."""
    if any(map(_CASE.fullmatch, dates)) or all(map(_DAY_RANGE.fullmatch, dates)):
        return True
    if all(map(_WORD_AND_NUMBER.fullmatch, dates)):
        # Tickets such as DEC-17 have one word, and the days of Jan-31 fill a month.
        words, numbers = {date[:-2] for date in dates}, {date[-2:] for date in dates}
        are_days = len(numbers) >= 28 and max(numbers) <= "31"
        return are_days or (len(words) == 1 and len(dates) > FEW_LEVELS)
    if all(map(_THREE_NUMBERS.fullmatch, dates)):
        return _are_versions(dates)
    return len(dates) > 1 and all(map(_is_season, dates))


def _are_versions(dates: list[str]) -> bool:
    fields = [re.split(r"\D", date) for date in dates]
    numbers = set(chain.from_iterable(fields))
    is_padded = min(map(len, numbers)) == 2 and min(numbers).startswith("0")
    if not is_padded:  # Then a date must have many values where its day can be.
        places = [2] if len(fields[0][0]) == 4 else [0] if "." in dates[0] else [0, 1]
        return all(len({row[i] for row in fields}) <= FEW_LEVELS for i in places)
    try:
        settle_order(dates)
    except CellError:
        return len(dates) <= FEW_LEVELS
    return False


def _is_season(text: str) -> bool:
    """Tell whether text such as 2010-11 names a year and the next."""
    match = re.fullmatch(r"(\d{4})[-/](\d\d)", text)
    return match is not None and (int(match[1]) + 1) % 100 == int(match[2])
