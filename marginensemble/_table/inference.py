"""Deciding what a column of text or objects holds.

The danger is a measurement that reached us as text: read as categories, it
would lose its order and most of its values without anyone noticing.
"""

import re
import warnings
from typing import Any

from .cells import DATE, DURATION, NUMBER, CellError, Kind, is_void, kind_of

FEW_LEVELS = 16  # so few values are harmless as categories, and all are kept
MANY_LEVELS = 100  # more integer codes than this may well be a measurement
_FEW_UNITS = 3  # more suffixes than this make codes, such as seat numbers

_DIGIT = re.compile(r"\d")
_CLEAN_INTEGER = re.compile(r"-?\d+")
_FRACTION = re.compile(r"\d[.,]\d")
_SIGN = r"[-+\u2212\u2013]?"
_CURRENCY = r"(?:[A-Z]{0,2}[$\xa2-\xa5\u20a0-\u20bf]|USD|EUR|GBP|CHF|JPY|INR|Rs\.?|kr)"
_DRESSED_NUMBER = re.compile(
    rf"""
    (?!\d+[A-H]$)  # not a room or a seat
    (?:=?["'])? [(<>~\u2264\u2265]?=?\s? {_SIGN} (?:{_CURRENCY}\s*)? \(?{_SIGN}
    (?: \d{{1,3}} (?:,\d\d)* (?:[,.'\u2019\s_]\d{{3}})+ (?:[.,]\d+)?  # thousands
      | \d+ (?:[.,]\d*)? | [.,]\d+ ) (?:[eE][-+]?\d+)?
    \s* (?P<unit> [^\d\s()+*"'-]{{1,12}} (?:(?<=m)[23])? )? [-+)*"']?
    """,
    re.VERBOSE,
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_LOCAL_DATE = re.compile(
    rf"""
    (?:[a-z]{{3,9}},?\s)?  # the day of the week
    (?: \d\d?[-/]\d\d?[-/]\d\d(?:\d\d)? | \d\d?\.\s?\d\d?\.\s?\d{{4}}
      | \d\d\.\d\d\.\d\d | \d{{4}}[-/.]\d\d?[-/.]\d\d?
      | \d\d?(?:st|nd|rd|th|\.)?[-/\s]?{_MONTH}[-/,\s]*\d{{2,4}}
      | {_MONTH}[-/\s]\d\d?(?:st|nd|rd|th)?[-/,\s]+\d{{2,4}} )
    (?:[,\sT].*)?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_KEEP_AS_CATEGORIES = (
    "If the values are categories, list the column in categorical_features or give "
    "it a category dtype."
)


def infer_kind(values: list[Any], n_rows: int, in_frame: bool, title: str) -> Kind:
    """Choose the kind of a column from its distinct values.

    Parameters
    ----------
    values : list
        The distinct values.
    n_rows : int
        How many rows hold them.
    in_frame : bool
        Whether the column is a data frame's. There text is a choice of dtype,
        while an array of text has no other way to hold numbers.
    title : str
        The column's name in a warning.
    """
    all_text = set(map(type, values)) == {str}
    if all_text and not _DIGIT.search("".join(values)) and not is_void(values[0]):
        return "category"
    values = [value for value in values if not is_void(value)]
    if not values:
        return "empty"
    kind = kind_of(values[0])
    if kind == "category" or any(kind_of(value) != kind for value in values):
        _check_categories([str(value).strip() for value in values], n_rows, title)
        return "category"
    if in_frame and all(
        isinstance(value, str) and _CLEAN_INTEGER.fullmatch(value) for value in values
    ):
        if len(values) > MANY_LEVELS:
            warnings.warn(
                f"{title} holds {len(values):,} different integers as text, such as "
                f"{values[0]!r}, and is read as categories. If it is a measurement, "
                "convert it to numbers (pandas.to_numeric, or cast in polars). "
                + _KEEP_AS_CATEGORIES,
                UserWarning,
                stacklevel=2,
            )
        return "category"
    return kind


def _check_categories(texts: list[str], n_rows: int, title: str) -> None:
    """Speak up if what would become categories looks like numbers or dates."""
    hardly_repeats = len(texts) > 5 and 2 * len(texts) > n_rows
    if len(texts) <= FEW_LEVELS and not hardly_repeats:
        return
    if (strays := _strays(texts, _DRESSED_NUMBER)) is not None:
        _check_numbers(texts, strays)
    elif strays := _strays(texts, DATE) or _strays(texts, DURATION):
        raise CellError(
            f"holds dates or times, but also the text {strays[0]!r}. Mark missing "
            "values when reading (na_values= in pandas.read_csv, null_values= in "
            "polars.read_csv), or convert the column with pandas.to_datetime. "
            + _KEEP_AS_CATEGORIES
        )
    elif _strays(texts, _LOCAL_DATE) is not None:
        warnings.warn(
            f"{title} looks like dates, such as "
            f"{next(filter(_LOCAL_DATE.fullmatch, texts))!r}, but not in the "
            "form 2024-12-31, so it is read as categories, which have no order. "
            "Convert it with pandas.to_datetime(column, format=...) or polars' "
            "str.to_date. " + _KEEP_AS_CATEGORIES,
            UserWarning,
            stacklevel=2,
        )


def _strays(texts: list[str], pattern: re.Pattern[str]) -> list[str] | None:
    """List the texts that do not match, or give None if they are not a few."""
    allowed = min(5 + len(texts) // 10, len(texts) // 3)
    strays = []
    for text in texts:
        if not pattern.fullmatch(text):
            strays.append(text)
            if len(strays) > allowed:
                return None
    return strays


def _check_numbers(texts: list[str], strays: list[str]) -> None:
    """Refuse a column of mostly numbers, unless the rest show them to be codes."""
    matches = [match for match in map(_DRESSED_NUMBER.fullmatch, texts) if match]
    if 2 * sum(1 for text in texts if _FRACTION.search(text)) < len(texts):
        n_codes = sum(1 for text in strays if _DIGIT.search(text))
        units = {match["unit"].lower() for match in matches if match["unit"]}
        if n_codes > max(2, len(texts) // 100) or len(units) > _FEW_UNITS:
            return
    dressed = [match[0] for match in matches if not NUMBER.fullmatch(match[0])]
    if dressed:
        example = dressed[0]
        remedy = (
            "Read the file with its own notation (decimal= and thousands= in "
            "pandas.read_csv, decimal_comma= in polars.read_csv), or strip signs and "
            "units and convert the column with pandas.to_numeric."
        )
    else:
        example = strays[0]
        remedy = (
            f"If that marks a missing value, pass na_values=[{example!r}] to "
            f"pandas.read_csv or null_values=[{example!r}] to polars.read_csv, or "
            "convert the column with pandas.to_numeric(column, errors='coerce'). If it "
            "comes from a title or a row of units, skip that row when reading."
        )
    raise CellError(
        f"looks like numbers, but holds text such as {example!r}. {remedy} "
        + _KEEP_AS_CATEGORIES
    )
