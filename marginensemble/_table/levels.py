"""Categories and ordinals: which levels are stored, and which values mean them."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any
from uuid import UUID

import numpy as np

from . import cells
from .cells import CellError, tidy
from .dates import Moment, read_date, read_duration
from .encoding import Encoding
from .limits import MAX_LEVELS
from .times import as_moment, write_fraction

MISSING, OTHER, FIRST_LEVEL = 0, 1, 2
FEW_LEVELS = 16  # so few values are harmless as categories, and all are kept
_ISO_DATE = re.compile(r"\d{4}(?:-\d\d(?:-\d\d(?:[t ]|$)|$)|q[1-4]$)")  # or a period


@dataclass(frozen=True)
class Category(Encoding):
    """A value becomes ``FIRST_LEVEL`` plus its level's index, or MISSING or OTHER.

    An "ordinal" becomes its level's place in the declared order, or NaN.

    Attributes
    ----------
    holds : {"numbers", "words", "text"}
        What fit saw. Among words a number is an error; other text may spell one.
    literal : bool
        Whether text must be spelt like its level, apart from spaces around it. It
        is set if training rows with other spellings may have counted as OTHER.
    """

    kind: str = "category"
    levels: Sequence[Any] = ()
    holds: str = "text"
    literal: bool = False

    def __post_init__(self) -> None:
        if len(self.levels) > MAX_LEVELS:
            raise CellError(
                f"has {len(self.levels):,} levels to store; the limit is "
                f"{MAX_LEVELS:,}. Merge the rare levels, or drop the column."
            )

    @classmethod
    def learn(cls, kind: str, values: list[Any], counts: list[int]) -> "Category":
        """Choose the levels to store, from distinct values and their rows' number."""
        levels = list(map(as_level, values))
        types = set(map(type, compress(levels, counts)))
        if str in types and types & {int, float}:
            levels = [level if level is None else str(level) for level in levels]
        totals: dict[Any, int] = defaultdict(int)
        for level, count in zip(levels, counts, strict=True):
            if count and level is not None:
                totals[level] += count
        stored = list(totals)
        if kind == "category" and len(stored) > FEW_LEVELS:
            stored = [level for level, total in totals.items() if total > 1]
            if stored:  # A rare level is stored too if it would be taken for one.
                frequent = cls(levels=stored)
                stored = [level for level in totals if frequent.code(level) != OTHER]
        holds = what_is_held(levels, len(stored))
        return cls(kind, sorted(stored) if kind == "category" else stored, holds)

    def encode_cell(self, value: Any) -> float:
        code = self.code(value)
        if self.kind == "category":
            return code
        return code - FIRST_LEVEL if code >= FIRST_LEVEL else math.nan

    def code(self, value: Any) -> int:
        """Give the code of the level that a value means."""
        try:
            if code := self._codes.get(value):
                return code
        except TypeError:
            raise cells.CellTypeError(value) from None
        if (level := as_level(value)) is None:
            return MISSING
        if level in self._codes or not self.levels:
            return self._codes.get(level, OTHER)
        if isinstance(level, str):
            if self.literal and isinstance(value, str) and self.holds != "numbers":
                return self._find(str.strip, level) or OTHER
            # Format 1 has periods and bytes as their own text, and UUIDs as bytes.
            own = str(value.bytes if isinstance(value, UUID) else value)
            is_nan = level == "nan" and not self.literal  # as astype(str) writes NaN
            code = self._code_of_text(level) or self._codes.get(own)
            return code or (MISSING if is_nan else OTHER)
        if self.holds == "words":
            raise CellError(
                f"holds the number {level}, but its levels are words, such as "
                f"{self.levels[0]!r}. Pass the words themselves, not their codes."
            )
        code = self._code_of_text(str(level)) if self.holds == "text" else None
        if code and code != OTHER:
            return code
        # A whole number can be any other identifier, unless its type shows the loss.
        is_narrow = isinstance(value, np.float32) and abs(level) >= 2**24
        if isinstance(level, int) and not is_narrow:
            return OTHER
        if (rounded := round_to_float32(level)) == level:
            return self._find(_meaning_in_float32, level) or OTHER
        return self.float32_levels.get(rounded, OTHER)

    def _code_of_text(self, text: str) -> int | None:
        """Find the one level that is the same in another spelling, as `_find` does."""
        code = self._codes.get(text) or self._find(meaning, text)
        return (self._find(tidy, text) or OTHER) if code == OTHER else code

    def _find(self, key: Callable[[Any], Any], wanted: Any) -> int | None:
        """Give the code of the level with the same key, or OTHER if several have it."""
        if (table := self._tables.get(key)) is None:
            table = {}
            for code, found in enumerate(map(key, self.levels), FIRST_LEVEL):
                table[found] = OTHER if found in table else code
            self._tables[key] = table
        return table.get(key(wanted))

    @cached_property
    def _tables(self) -> dict[Any, dict[Any, int]]:
        return {}

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {level: code for code, level in enumerate(self.levels, FIRST_LEVEL)}

    @cached_property
    def float32_levels(self) -> dict[float, int]:
        """The codes of the levels that look like a decimal rounded to float32."""
        floats = (level for level in self.levels if isinstance(level, float))
        exact = (x for x in floats if abs(x) < 3.4e38 and x == round_to_float32(x))
        return {x: self._codes[x] for x in exact if x != float(str(np.float32(x)))}


def round_to_float32(number: float) -> float:
    """Round a number to float32, unless it is beyond that type's range."""
    return float(np.float32(number)) if abs(number) < 3.4e38 else number


def _meaning_in_float32(level: Any) -> Any:
    meant = meaning(level)
    return round_to_float32(meant) if isinstance(meant, int | float) else meant


def as_level(value: Any) -> int | float | str | None:
    """Give the plain number or text that stands for a category; None if missing.

    Equal values of different types, such as 1 and 1.0, give the same level.
    """
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    if isinstance(value, str):
        return str.__str__(value) if value.strip() else None
    if cells.is_missing(value):
        return None
    if (kind := cells.kind_of_type(value)) == "category":
        return str(value)
    if kind == "number":
        number: Any = cells.as_number(value)
        # An infinity raises an OverflowError, for which the column is then named.
        return int(number) if number == int(number) else number
    return _time_level(kind, as_moment(value))


def _time_level(kind: str, moment: Moment) -> str:
    whole, fraction = moment[0], write_fraction(moment[1])
    if kind == "duration":
        return f"{whole}{fraction} s"
    return f"{np.datetime64(whole, 's')}{fraction}".removesuffix("T00:00:00")


def meaning(level: Any) -> Any:
    """Give what all spellings of a word, a number, an interval or a time share."""
    if not isinstance(level, str):
        return level
    text = tidy(level, "NFKC").casefold().replace("\u2212", "-")
    if text[:1].isalpha() and text not in ("true", "false"):
        return text
    if cells.spells_number(text):
        number: Any = cells.as_number(re.sub("[, ]", "", text))
        return number if math.isfinite(number) else text
    if text.startswith(("(", "[")):  # Beside a NaN, pandas writes (0, 18] in floats.
        return re.sub(r"\.0(?=[,)\]])", "", text)
    if _ISO_DATE.match(text) and (moment := read_date(text.upper(), "ymd")):
        return _time_level("datetime", moment)
    moment = read_duration(text)
    return _time_level("duration", moment) if moment else text


def what_is_held(levels: list[Any], n_stored: int) -> str:
    """Give ``Category.holds`` for a column with these levels, stored or not."""
    if not (texts := [level for level in levels if isinstance(level, str)]):
        return "numbers"
    # Where no two levels are told apart, a number in their place does no harm.
    return "text" if n_stored < 2 or any(map(cells.spells_number, texts)) else "words"
