"""What a single value is: missing, a number, or a spelling of some text."""

import math
import re
from collections.abc import Callable, Iterable
from datetime import date, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any
from unicodedata import normalize

import numpy as np

EXACT_INTEGERS = 2**53  # float64 holds every integer below this
NARROW_FLOATS = (np.float32, np.float16)
NUMBER = re.compile(
    r"\s*[+-]?(?:(?P<integer>\d{1,300})|(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?"
    r"|inf(?:inity)?)\s*",
    re.IGNORECASE,
)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(?:[, ]\d{3})+(?:\.\d+)?")
_PADDING = " \0\u200b\u200e\u200f\u2060\ufeff"  # the others are invisible
_BOOLEANS = {"false": 0, "true": 1}

INFINITE = (
    "contains infinity or a value too large for float64. Replace it with NaN, which "
    "counts as missing, or with a finite number."
)
KEEP_AS_CATEGORIES = (
    "If the values are categories, list the column in categorical_features."
)
CONVERT_DATES = (
    "Convert the column with pandas.to_datetime(column, format=...) or polars' "
    "str.to_datetime, or write the dates like 2024-12-31."
)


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
    unequal = value != value  # NA compares to NA, which is neither true nor false.
    if unequal is False or unequal is np.False_:
        return value is None
    return not isinstance(unequal, np.ndarray)


def is_void(value: Any) -> bool:
    """Tell whether a value among numbers or times stands for a missing one."""
    if isinstance(value, str):
        return value.strip().lower() in ("", "nan", "nat")
    return is_missing(value)


def kind_of_type(value: Any) -> str:
    """Give the kind of column that a value belongs in, going by its type alone."""
    if isinstance(value, date | np.datetime64) or hasattr(value, "to_timestamp"):
        return "datetime"
    if isinstance(value, timedelta | time | np.timedelta64):
        return "duration"
    if isinstance(value, complex | np.complexfloating):
        raise CellError(
            "holds complex numbers. Complex data not supported: pass the real and "
            "imaginary parts as two columns."
        )
    return "number" if isinstance(value, np.bool_ | Decimal | Real) else "category"


def as_number(value: Any) -> int | float | None:
    """Read a number, keeping integers exact. Give NaN if missing, else None."""
    if type(value) in (float, int, np.float64, np.int64):
        return float(value) if isinstance(value, float) else int(value)
    if isinstance(value, str):
        if match := NUMBER.fullmatch(value):
            return int(value) if match["integer"] else float(value)
        return math.nan if is_void(value) else _BOOLEANS.get(value.strip().lower())
    if is_missing(value):
        return math.nan
    if kind_of_type(value) != "number":
        return None
    if isinstance(value, float | np.floating) or not math.isfinite(value):
        return float(value)
    return int(value) if value == int(value) else float(value)


def tidy(text: str, form: Any = "NFC") -> str:
    """Remove the differences that a reader cannot see: padding and Unicode form."""
    return " ".join(normalize(form, text).strip(_PADDING).split())


def spells_number(text: str) -> bool:
    """Tell whether text is a number, or true or false."""
    is_number = NUMBER.fullmatch(text) or _THOUSANDS.fullmatch(text)
    return bool(is_number) or text.strip().lower() in _BOOLEANS


def find_twins(values: Iterable[Any], key: Callable[[str], Any]) -> str | None:
    """Show the first two texts that have the same key."""
    seen: dict[Any, str] = {}
    for text in (value for value in values if isinstance(value, str)):
        if (first := seen.setdefault(key(text), text)) != text:
            # Unicode forms look alike until their characters are spelt out.
            write = repr if first.strip() == text.strip() else ascii
            return f"{write(first)} and {write(text)}"
    return None
