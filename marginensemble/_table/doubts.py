"""Errors and warnings for text that would be read as categories, but may be none.

The danger is a measurement that reached us as text: read as categories, it would lose
its order and most of its values without anyone noticing.
"""

import re
import warnings
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from .cells import (
    CONVERT_DATES,
    KEEP_AS_CATEGORIES,
    NUMBER,
    CellError,
    find_twins,
    tidy,
)
from .dates import is_date

_MANY_LEVELS = 100  # more integer codes than this may well be a measurement
_FEW_UNITS = 3  # more suffixes than this make codes, such as seat numbers
_SIGN = r"[-+\u2212\u2013]?"
_CURRENCY = r"(?:[A-Z]{0,2}[$\xa2-\xa5\u20a0-\u20bf]|USD|EUR|GBP|CHF|JPY|INR|Rs\.?|kr)"
_FORMATTED_NUMBER = re.compile(
    rf"""(?!\d+[A-H]$)  # not a room or a seat
    (?:=?["'])? [(<>~\u2264\u2265]?=?\s? {_SIGN} (?:{_CURRENCY}\s*)? \(?{_SIGN}
    (?: \d{{1,3}} (?:,\d\d)* (?:[,.'\u2019\s_]\d{{3}})+ (?:[.,]\d+)?  # thousands
      | \d+ (?:[.,]\d*)? | [.,]\d+ ) (?:[eE][-+]?\d+)?
    \s* (?P<unit> [^\d\s()+*"'-]{{1,12}} (?:(?<=m)[23])? )? [-+)*"']?""",
    re.VERBOSE,
)
_UNREAD_DATE = re.compile(
    r"""\d\d? \W+ \w{1,10} \W+ (?:19|20)\d\d\b  # 2. Mai 2024
    | (?:19|20)\d\d (?:[-/.:_\u2013]\d\d){2} (?![-/.:\d])  # 2024:05:02
    | \d\d? - [A-Za-z]{3} - \d\d \s  # 02-MAY-24 02.30.00 PM""",
    re.VERBOSE,
)


def sample_of(values: list[Any]) -> list[Any]:
    """Take enough of a column's distinct values to tell what they look like."""
    return values[:: 1 + len(values) // 200]


def check_numbers(texts: list[str]) -> None:
    """Refuse a column of mostly numbers, unless the rest show them to be codes."""
    matches, strays, allowed = [], [], _few_strays(texts)
    for text in texts:
        if match := _FORMATTED_NUMBER.fullmatch(text):
            matches.append(match)
        else:
            strays.append(text)
            if len(strays) > allowed:
                return
    if 2 * sum(bool(re.search(r"\d[.,]\d", text)) for text in texts) < len(texts):
        n_codes = sum(bool(re.search(r"\d", text)) for text in strays)
        units = {match["unit"].lower() for match in matches if match["unit"]}
        if n_codes > max(2, len(texts) // 100) or len(units) > _FEW_UNITS:
            return
    if example := next((m[0] for m in matches if not NUMBER.fullmatch(m[0])), None):
        raise CellError(
            f"looks like numbers, but holds text such as {example!r}. Read the file "
            "with its own notation (decimal= and thousands= in pandas.read_csv, "
            "decimal_comma= in polars.read_csv), or strip signs and units and convert "
            f"the column with pandas.to_numeric. {KEEP_AS_CATEGORIES}"
        )
    if strays:
        raise _stray_error("numbers", strays[0], "to_numeric")


def check_times(texts: list[str], kinds: list[str], title: str) -> None:
    """Speak up if texts look like dates or times. `kinds` says what each one is."""
    for kind in ("datetime", "duration"):
        strays = [text for text, own in zip(texts, kinds, strict=True) if own != kind]
        if len(strays) <= _few_strays(texts):
            raise _stray_error("dates or times", strays[0], "to_datetime")
    others = compress(texts, (kind != "datetime" for kind in kinds))
    unread = [t for t in others if _UNREAD_DATE.match(t) or _is_date_in_named_zone(t)]
    if unread and len(unread) + kinds.count("datetime") > 0.9 * len(texts):
        _warn(
            f"{title} looks like dates, but {unread[0]!r} cannot be read as one, so it "
            f"is read as categories, which have no order. {CONVERT_DATES}"
        )


def warn_of_integers(texts: list[str], title: str) -> None:
    """Speak up if integers in text are too many to be codes for sure."""
    if len(texts) > _MANY_LEVELS:
        _warn(
            f"{title} holds {len(texts):,} different integers as text, such as "
            f"{texts[0]!r}, and is read as categories. If it is a measurement, "
            "convert it to numbers (pandas.to_numeric, or cast in polars)."
        )


def warn_of_twins(levels: Sequence[Any], title: str) -> None:
    """Speak up if two levels look the same."""
    if twins := find_twins(levels, tidy):
        _warn(
            f"{title} has the levels {twins}, which differ only in spaces or Unicode "
            "form. If they are one level, spell it one way."
        )


def warn_of_free_text(values: list[Any], counts: np.ndarray, title: str) -> None:
    """Speak up if many of a column's values are sentences that occur only once."""
    single = list(compress(values, counts == 1))
    if len(single) <= 5 or 3 * len(single) <= np.count_nonzero(counts):
        return
    texts = [str(value).strip() for value in sample_of(single)]
    if 2 * len(sentences := list(filter(_is_sentence, texts))) > len(texts):
        _warn(
            f"{title} holds free text, such as {sentences[0][:60]!r}, which as "
            "categories says next to nothing. Turn it into features first, for "
            "example with TfidfVectorizer in a ColumnTransformer, or drop it."
        )


def _is_date_in_named_zone(text: str) -> bool:
    rest = re.sub(r" [A-Z]{2,4}T\b", "", text)  # such as EST
    return rest != text and is_date(rest)


def _is_sentence(text: str) -> bool:
    """Tell sentences from names and addresses, most of whose words have capitals."""
    words = text.split()
    evidence = sum(map(str.islower, words)) + text.endswith((".", "!", "?"))
    return len(words) > 7 or evidence > 2 or "\u3002" in text


def _few_strays(texts: list[str]) -> int:
    """Give how many values may be out of place in a column that has a kind."""
    return min(5 + len(texts) // 10, len(texts) // 3)


def _stray_error(kind: str, stray: str, function: str) -> CellError:
    return CellError(
        f"looks like {kind}, but holds text such as {stray!r}. If that marks a missing "
        f"value, pass na_values=[{stray!r}] to pandas.read_csv or null_values="
        f"[{stray!r}] to polars.read_csv, or convert the column with pandas.{function}"
        "(column, errors='coerce'). If it comes from a title or a row of units, skip "
        f"that row when reading. {KEEP_AS_CATEGORIES}"
    )


def _warn(message: str) -> None:
    warnings.warn(f"{message} {KEEP_AS_CATEGORIES}", stacklevel=3)
