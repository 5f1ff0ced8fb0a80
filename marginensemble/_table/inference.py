"""Deciding at fit what a column holds, and learning its rule.

The danger is a measurement that reached us as text: read as categories, it would lose
its order and most of its values without anyone noticing.
"""

import re
import warnings
from collections.abc import Sequence
from itertools import chain, compress
from typing import Any, TypeAlias

import numpy as np

from .cells import (
    KEEP_AS_CATEGORIES,
    NUMBER,
    CellError,
    find_twins,
    is_void,
    kind_of_type,
    tidy,
)
from .columns import Column, count_rows
from .dates import is_date, read_duration, settle_order
from .encoding import Empty, Encoding, Number
from .levels import FEW_LEVELS, Category, Ordinal
from .times import TIME_KINDS, Time

_Learnt: TypeAlias = tuple[Encoding, np.ndarray]  # a rule, and the encoded rows

_MANY_LEVELS = 100  # more integer codes than this may well be a measurement
_FEW_UNITS = 3  # more suffixes than this make codes, such as seat numbers
_SAMPLE = 200  # so many values are enough to tell dates from other text

_DIGIT = re.compile(r"\d")
_INTEGER = re.compile(r"-?\d+")
_LEADING_ZERO = re.compile(r"\b0\d")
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
_DATE_OR_CODE = re.compile(r"(?:\d\d?[-. ]|\d{4}\.)\d\d?[-. ]\d\d?")
_TICKETS = re.compile(r"(\D+-)\d\d( \1\d\d)*")  # DEC-17 DEC-18, all of one "month"
_UNREAD_DATE = re.compile(
    r"""\d\d? \W+ \w{1,10} \W+ (?:19|20)\d\d\b  # 2. Mai 2024
    | (?:19|20)\d\d [-/.:_\u2013] \d\d [-/.:_\u2013] \d\d (?![-/.:\d])  # 2024:05:02
    | \d\d? - [A-Za-z]{3} - \d\d \s  # 02-MAY-24 02.30.00 PM
    """,
    re.VERBOSE,
)


def learn_column(
    column: Column, declared: bool, keep: np.ndarray | None, typed: bool, title: str
) -> _Learnt:
    """Learn a column's rule from the kept rows, and encode every row.

    ``declared`` says that ``categorical_features`` lists the column, ``typed`` is the
    table's attribute, and ``title`` names the column in a warning.
    """
    if declared:
        values, index = column.factorised()
        category, codes = Category.learn(values, count_rows(index, len(values), keep))
        return category, codes[index]
    if column.order is not None:
        rule = Ordinal.from_order(column.order)
        return rule, rule.encode(column)
    if column.index is None:
        return _learn_from_dtype(column, keep)
    return _learn_from_values(column, keep, typed, title)


def _learn_from_dtype(column: Column, keep: np.ndarray | None) -> _Learnt:
    """Learn an array of numbers or of times."""
    kept = np.ones(len(column.values), dtype=bool) if keep is None else keep
    kind = TIME_KINDS.get(column.values.dtype.kind)
    if kind and not np.isnat(column.values[kept]).all():
        return Time.learn(kind, column, kept)
    rule = Empty() if kind else Number.learn(column.values[kept])
    return rule, rule.encode(column)


def _learn_from_values(
    column: Column, keep: np.ndarray | None, typed: bool, title: str
) -> _Learnt:
    """Learn a column of text or other objects."""
    values, index = column.factorised()
    counts = count_rows(index, len(values), keep)
    present, kind = list(compress(values, counts)), "category"
    if not column.categorical:
        kind = _infer_kind(present, sum(counts[:-1]), typed, title)
    if kind in TIME_KINDS.values():
        return Time.learn(kind, column, np.array(counts[:-1]) > 0)
    if kind != "category":
        rule = Empty() if kind == "empty" else Number.learn(present)
        return rule, rule.encode(column)
    category, codes = Category.learn(values, counts)
    _warn_of_free_text(values, counts, title)
    if not column.categorical:
        _warn_of_twins(category.levels, title)
    return category, codes[index]


def _infer_kind(values: list[Any], n_rows: int, typed: bool, title: str) -> str:
    """Choose the kind of a column from the distinct values of `n_rows` rows."""
    values = [value for value in values if not is_void(value)]
    if not values:
        return "empty"
    sample = values[:: 1 + len(values) // _SAMPLE]
    kinds = list(map(_kind_of, sample))
    if set(kinds) == {"number"} and all(_kind_of(v) == "number" for v in values):
        return "category" if _are_integer_codes(values, typed, title) else "number"
    dates = [
        value.strip()
        for value, kind in zip(sample, kinds, strict=True)
        if kind == "datetime" and isinstance(value, str)
    ]
    if dates and _are_codes(dates):
        kinds = ["category"] * len(sample)
    if len(set(kinds)) == 1 and kinds[0] in TIME_KINDS.values():
        return kinds[0]
    hardly_repeats = len(values) > 5 and 2 * len(values) > n_rows
    if hardly_repeats or len(values) > FEW_LEVELS:
        _check_numbers([str(value).strip() for value in values])
        _check_times([str(value).strip() for value in sample], kinds, title)
    return "category"


def _kind_of(value: Any) -> str:
    """Say what a value that is not missing is, or spells."""
    if not isinstance(value, str):
        return kind_of_type(value)
    if not _DIGIT.search(value) or NUMBER.fullmatch(value):
        return "number" if NUMBER.fullmatch(value) else "category"
    if ":" in value and read_duration(value):
        return "duration"
    return "datetime" if is_date(value) else "category"


def _are_integer_codes(values: list[Any], typed: bool, title: str) -> bool:
    """Tell postcodes and the like, which are text on purpose, from measurements."""
    if not all(isinstance(v, str) and _INTEGER.fullmatch(v.strip()) for v in values):
        return False
    if any(map(_LEADING_ZERO.search, values)):
        return True
    if not (typed and all(map(_INTEGER.fullmatch, values))):
        return False
    if len(values) > _MANY_LEVELS:
        _warn(
            f"{title} holds {len(values):,} different integers as text, such as "
            f"{values[0]!r}, and is read as categories. If it is a measurement, "
            "convert it to numbers (pandas.to_numeric, or cast in polars)."
        )
    return True


def _are_codes(dates: list[str]) -> bool:
    """Tell whether texts that each could be a date are better taken as codes."""
    if len(dates) > 1 and all(map(_is_season, dates)):
        return True
    if any(re.fullmatch(r"\d{4}-\d", date) for date in dates):  # a year's cases
        return True
    if len(dates) > FEW_LEVELS and _TICKETS.fullmatch(" ".join(dates)):
        return True
    if not all(map(_DATE_OR_CODE.fullmatch, dates)):
        return False
    # Version numbers are not padded with zeros, and do not start as variously as days.
    fields = [re.split(r"\D", date) for date in dates]
    numbers = set(chain.from_iterable(fields))
    if min(map(len, numbers)) < 2 or min(numbers) > "09":
        places = (0,) if "." in dates[0] else (0, 1)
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


def _warn_of_twins(levels: Sequence[Any], title: str) -> None:
    if twins := find_twins(levels, tidy):
        _warn(
            f"{title} has the levels {twins}, which differ only in spaces or Unicode "
            "form. If they are one level, spell it one way."
        )


def _warn_of_free_text(values: list[Any], counts: list[int], title: str) -> None:
    """Speak up if many of a column's values are sentences that occur only once."""
    single = [value for value, count in zip(values, counts, strict=False) if count == 1]
    if len(single) <= 5 or 3 * len(single) <= np.count_nonzero(counts):
        return
    texts = [str(value).strip() for value in single[:: 1 + len(single) // _SAMPLE]]
    sentences = list(filter(_is_sentence, texts))
    if 2 * len(sentences) > len(texts):
        _warn(
            f"{title} holds free text, such as {sentences[0][:60]!r}, which as "
            "categories says next to nothing. Turn it into features first, for "
            "example with TfidfVectorizer in a ColumnTransformer, or drop it."
        )


def _is_sentence(text: str) -> bool:
    """Tell sentences from names and addresses, most of whose words have capitals."""
    words = text.split()
    evidence = sum(map(str.islower, words)) + text.endswith((".", "!", "?"))
    return len(words) > 7 or evidence > 2 or "\u3002" in text


def _few_strays(n_values: int) -> int:
    """Give how many values may be out of place in a column that has a kind."""
    return min(5 + n_values // 10, n_values // 3)


def _check_times(texts: list[str], kinds: list[str], title: str) -> None:
    """Speak up if what would become categories looks like dates or times."""
    for kind in TIME_KINDS.values():
        strays = [text for text, k in zip(texts, kinds, strict=True) if k != kind]
        if len(strays) <= _few_strays(len(texts)):
            raise CellError(
                f"holds dates or times, but also the text {strays[0]!r}. Mark missing "
                "values when reading (na_values= in pandas.read_csv, null_values= in "
                "polars.read_csv), or convert the column with pandas.to_datetime. "
                + KEEP_AS_CATEGORIES
            )
    unread = [
        text
        for text, kind in zip(texts, kinds, strict=True)
        if kind != "datetime" and _UNREAD_DATE.match(text)
    ]
    if unread and len(unread) + kinds.count("datetime") > 0.9 * len(texts):
        _warn(
            f"{title} looks like dates, but {unread[0]!r} cannot be read as one for "
            "certain, so it is read as categories, which have no order. Convert it "
            "with pandas.to_datetime(column, format=...) or polars' str.to_datetime."
        )


def _check_numbers(texts: list[str]) -> None:
    """Refuse a column of mostly numbers, unless the rest show them to be codes."""
    matches, strays, allowed = [], [], _few_strays(len(texts))
    for text in texts:
        if match := _DRESSED_NUMBER.fullmatch(text):
            matches.append(match)
        else:
            strays.append(text)
            if len(strays) > allowed:
                return
    if 2 * sum(1 for text in texts if _FRACTION.search(text)) < len(texts):
        n_codes = sum(1 for text in strays if _DIGIT.search(text))
        units = {match["unit"].lower() for match in matches if match["unit"]}
        if n_codes > max(2, len(texts) // 100) or len(units) > _FEW_UNITS:
            return
    if dressed := [match[0] for match in matches if not NUMBER.fullmatch(match[0])]:
        example = dressed[0]
        remedy = (
            "Read the file with its own notation (decimal= and thousands= in "
            "pandas.read_csv, decimal_comma= in polars.read_csv), or strip signs and "
            "units and convert the column with pandas.to_numeric."
        )
    elif strays:
        example = strays[0]
        remedy = (
            f"If that marks a missing value, pass na_values=[{example!r}] to "
            f"pandas.read_csv or null_values=[{example!r}] to polars.read_csv, or "
            "convert the column with pandas.to_numeric(column, errors='coerce'). If it "
            "comes from a title or a row of units, skip that row when reading."
        )
    else:
        return
    raise CellError(
        f"looks like numbers, but holds text such as {example!r}. {remedy} "
        + KEEP_AS_CATEGORIES
    )


def _warn(message: str) -> None:
    remedy = "To keep it as it is, list the column in categorical_features."
    warnings.warn(f"{message} {remedy}", UserWarning, stacklevel=3)
