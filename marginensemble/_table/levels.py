"""Categories and ordinals: which levels are stored, and which values mean them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any
from uuid import UUID

import numpy as np

from .cells import (
    INFINITE,
    CellError,
    CellTypeError,
    as_number,
    is_missing,
    kind_of_type,
    meaning,
    spells_number,
    tidy,
)
from .encoding import Encoding
from .limits import MAX_LEVELS
from .times import as_moment, write_fraction

MISSING, OTHER, FIRST_LEVEL = 0, 1, 2
FEW_LEVELS = 16  # so few values are harmless as categories, and all are kept


@dataclass(frozen=True)
class Category(Encoding):
    """A value becomes ``FIRST_LEVEL`` plus its level's index, or MISSING or OTHER.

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

    @classmethod
    def learn(
        cls, values: list[Any], counts: list[int]
    ) -> tuple["Category", np.ndarray]:
        """Choose the levels to store. Also give each value's code, and last MISSING."""
        levels = _as_levels(values, counts)
        totals: dict[Any, int] = defaultdict(int)
        for level, count in zip(levels, counts, strict=False):
            if count and level is not None:
                totals[level] += count
        least = 1 if len(totals) <= FEW_LEVELS else 2
        stored = [level for level, total in totals.items() if total >= least]
        _check_count(stored)
        if stored and len(stored) < len(totals):
            # A rare level is stored too if it would be taken for one of these.
            frequent = cls(levels=stored)
            stored = [level for level in totals if frequent.code(level) != OTHER]
        holds = what_is_held(levels, len(stored))
        rule = cls(levels=sorted(stored), holds=holds)
        codes = [
            rule._codes.get(level, OTHER) if level in totals else rule.code(value)
            for level, value in zip(levels, values, strict=True)
        ]
        return rule, np.array([*codes, MISSING], dtype=np.float64)

    def code(self, value: Any) -> int:
        """Give the code of the level that a value means."""
        try:
            if code := self._codes.get(value):
                return code
        except TypeError:
            raise CellTypeError(value) from None
        level = as_level(value)
        if level is None:
            return MISSING
        if level in self._codes or not self.levels:
            return self._codes.get(level, OTHER)
        if isinstance(level, str):
            return self._code_by_meaning(level, value)
        if self.holds == "words":
            raise CellError(
                f"holds the number {level}, but its levels are words, such as "
                f"{self.levels[0]!r}. Pass the words themselves, not their codes."
            )
        if self.holds == "text":
            code = self._codes.get(str(level)) or self._code_by_meaning(
                str(level), value
            )
            if code != OTHER:
                return code
        return self._code_in_float32(level, isinstance(value, np.float32))

    def encode_cell(self, value: Any) -> float:
        return self.code(value)

    def show(self, encoded: float) -> str:
        if encoded < FIRST_LEVEL:
            return "(missing)" if encoded == MISSING else "(other)"
        return str(self.levels[int(encoded) - FIRST_LEVEL])

    def _code_by_meaning(self, text: str, value: Any) -> int:
        """Find the one level that is the same word or number in another spelling."""
        matches = self._by_meaning.get(meaning(text))
        if matches is None:
            if text == "nan" and not self.literal:  # as astype(str) writes NaN
                return MISSING
            # The level of a pandas period, or of bytes, may be the object's own text.
            # Format 1 holds the UUIDs of an Arrow column as such bytes.
            own = value.bytes if isinstance(value, UUID) else value
            return self._codes.get(str(own), OTHER)
        if self.literal and isinstance(value, str) and self.holds != "numbers":
            matches = [level for level in matches if level.strip() == text.strip()]
        elif len(matches) > 1:
            matches = [level for level in matches if tidy(level) == tidy(text)]
        return self._codes[matches[0]] if len(matches) == 1 else OTHER

    def _code_in_float32(self, number: float, is_float32: bool) -> int:
        """Match a number to its level when one of the two went through float32."""
        # A whole number can be any other identifier, unless its type shows the loss.
        if isinstance(number, int) and not (is_float32 and abs(number) >= 2**24):
            return OTHER
        rounded = round_to_float32(number)
        codes = self._by_float32 if rounded == number else self.float32_levels
        return codes.get(rounded, OTHER)

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {level: code for code, level in enumerate(self.levels, FIRST_LEVEL)}

    @cached_property
    def _by_meaning(self) -> dict[Any, list[Any]]:
        groups = defaultdict(list)
        for level in self.levels:
            groups[meaning(level) if isinstance(level, str) else level].append(level)
        return dict(groups)

    @cached_property
    def _by_float32(self) -> dict[float, int]:
        groups: dict[float, list[Any]] = defaultdict(list)
        for number, levels in self._by_meaning.items():
            if isinstance(number, int | float):
                groups[round_to_float32(number)] += levels
        return {
            x: self._codes[found[0]] for x, found in groups.items() if len(found) == 1
        }

    @cached_property
    def float32_levels(self) -> dict[float, int]:
        """The codes of the levels that look like a decimal rounded to float32."""
        return {
            level: code
            for level, code in self._codes.items()
            if isinstance(level, float)
            and level == round_to_float32(level) != float(str(np.float32(level)))
        }


@dataclass(frozen=True)
class Ordinal(Category):
    """A value becomes its level's place in the declared order. Any other is NaN."""

    kind: str = "ordinal"

    @classmethod
    def from_order(cls, values: list[Any]) -> "Ordinal":
        """Take all the levels of an ordered dtype, whether or not a row has them."""
        _check_count(values)
        found = _as_levels(values, [1] * len(values))
        levels = [level for level in dict.fromkeys(found) if level is not None]
        return cls(levels=levels, holds=what_is_held(levels, len(levels)))

    def encode_cell(self, value: Any) -> float:
        code = self.code(value)
        return code - FIRST_LEVEL if code >= FIRST_LEVEL else math.nan

    def show(self, encoded: float) -> str:
        if not 0 <= encoded < len(self.levels):
            return repr(float(encoded))
        return str(self.levels[math.floor(encoded)])


def round_to_float32(number: float) -> float:
    """Round a number to float32, unless it is beyond that type's range."""
    return float(np.float32(number)) if abs(number) < 3.4e38 else number


def as_level(value: Any) -> int | float | str | None:
    """Give the plain number or text that stands for a category; None if missing.

    Equal values of different types, such as 1 and 1.0, give the same level.
    """
    if isinstance(value, str):
        return str.__str__(value) if value.strip() else None
    if isinstance(value, bytes):
        return as_level(value.decode(errors="backslashreplace"))
    if is_missing(value):
        return None
    kind = kind_of_type(value)
    if kind == "category":
        return str(value)
    if kind == "number":
        number: Any = as_number(value)
        if number in (math.inf, -math.inf):
            raise CellError(INFINITE)
        return int(number) if number == int(number) else number
    whole, part, _ = as_moment(value)
    fraction = write_fraction(part)
    if kind == "duration":
        return f"{whole}{fraction} s"
    return f"{np.datetime64(whole, 's')}{fraction}".removesuffix("T00:00:00")


def _as_levels(values: list[Any], counts: list[int]) -> list[Any]:
    """Give each value's level. Numbers become text if they are among text."""
    levels = list(map(as_level, values))
    types = set(map(type, compress(levels, counts)))
    if str in types and (int in types or float in types):
        return [level if level is None else str(level) for level in levels]
    return levels


def what_is_held(levels: list[Any], n_stored: int) -> str:
    """Give ``Category.holds`` for a column with these levels, stored or not."""
    texts = [level for level in levels if isinstance(level, str)]
    if not texts:
        return "numbers"
    # Where no two levels are told apart, a number in their place does no harm.
    return "text" if n_stored < 2 or any(map(spells_number, texts)) else "words"


def _check_count(levels: list[Any]) -> None:
    if len(levels) > MAX_LEVELS:
        raise CellError(
            f"has {len(levels):,} levels to store; the limit is {MAX_LEVELS:,}. Merge "
            "the rare levels, or drop the column."
        )
