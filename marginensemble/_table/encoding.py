"""How one column becomes floats, and learning that from the training rows."""

import json
import math
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from .cells import (
    EXACT_INTEGERS,
    CellError,
    CellTypeError,
    Kind,
    Level,
    as_level,
    as_number,
    as_seconds,
    infinity_error,
    split_seconds,
)
from .columns import Column, count_rows
from .inference import FEW_LEVELS, infer_kind
from .limits import MAX_LEVELS

MISSING, OTHER, FIRST_LEVEL = 0, 1, 2

_TIME_KINDS: dict[str, Kind] = {"M": "datetime", "m": "duration"}


@dataclass(frozen=True)
class Encoding:
    """The rule that turns the values of one column into floats.

    Attributes
    ----------
    kind : {"number", "datetime", "duration", "category", "empty"}
        A number becomes ``value - origin``. A datetime (counted from 1970 in
        UTC) or a duration becomes ``seconds - origin``. A missing one is NaN. A
        category becomes ``FIRST_LEVEL + levels.index(value)``, or ``MISSING``
        or ``OTHER``. An empty column had no value at fit: numbers pass, and
        anything else is NaN.
    levels : list
        The stored categories in increasing order: all numbers, or all text.
    origin : int
        Subtracted exactly, before the result is rounded to float64.
    """

    kind: Kind = "number"
    levels: list[Any] = field(default_factory=list)
    origin: int = 0

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the look-up tables, and pack the levels into one string.

        skops would spend hundreds of bytes on each item of a list.
        """
        levels = json.dumps(self.levels, ensure_ascii=False)
        return {"kind": self.kind, "levels": levels, "origin": self.origin}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Unpack the levels."""
        vars(self).update(state, levels=json.loads(state["levels"]))

    @property
    def passes_numbers(self) -> bool:
        """Whether a number is its own encoding."""
        return self.kind in ("number", "empty") and not self.origin

    def encode(self, column: Column) -> np.ndarray:
        """Encode a column."""
        if column.index is None and self.kind != "category":
            dtype_kind = column.values.dtype.kind
            if _TIME_KINDS.get(dtype_kind) == self.kind:
                whole, fraction = split_seconds(column.values)
                return _subtract(whole, self.origin) + fraction
            if dtype_kind in "biuf" and self.kind in ("number", "empty"):
                return _subtract(column.values, self.origin)
        values, index = column.factorised()
        return np.array([*map(self.encode_cell, values), self.encode_cell(None)])[index]

    def encode_cell(self, value: Any) -> float:
        """Encode one value, to the same bits as ``encode`` would."""
        if self.kind == "category":
            try:
                return self._codes.get(value) or self._find_code(value)
            except TypeError:
                raise CellTypeError(value) from None
        if self.kind in ("datetime", "duration"):
            if seconds := as_seconds(value, self.kind):
                return (seconds[0] - self.origin) + seconds[1]
        elif (number := as_number(value)) is not None:
            if isinstance(number, int):
                return float(number - self.origin)
            if math.isinf(number):
                raise infinity_error()
            return _subtract_from_floats(number, self.origin)
        elif self.kind == "empty":
            return math.nan
        raise _wrong_kind(value, self.kind)

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {level: code for code, level in enumerate(self.levels, FIRST_LEVEL)}

    @cached_property
    def _codes_by_meaning(self) -> dict[Level, int]:
        # Of "07" and "7", the shorter wins.
        levels = sorted(self.levels, key=lambda level: -len(str(level)))
        return {_meaning(level): self._codes[level] for level in levels}

    def _find_code(self, value: Any) -> int:
        """Look a value up in the other forms that its level may take.

        A reader chooses dtypes file by file, so the level "4" of a column that
        also held "5more" comes back as the number 4 in a batch that does not.
        """
        level = as_level(value)
        if level is None:
            return MISSING
        if level in self._codes or not self.levels:
            return self._codes.get(level, OTHER)
        if isinstance(level, str) and isinstance(self.levels[0], str):
            # As text, "007" and "7" are different codes.
            return self._codes_by_text.get(level.strip(), OTHER)
        return self._codes_by_meaning.get(_meaning(level), OTHER)

    @cached_property
    def _codes_by_text(self) -> dict[str, int]:
        return {level.strip(): code for level, code in self._codes.items()}


def _wrong_kind(value: Any, kind: Kind) -> CellError:
    return CellError(
        f"is a column of {kind}s, but holds {value!r}. Correct that value, or "
        "replace it with a missing one (None or NaN)."
    )


def _meaning(level: Level) -> Level:
    number = as_number(level)
    return level if number is None else number


def _subtract(values: np.ndarray, origin: int) -> np.ndarray:
    """Subtract an integer from an array of numbers with a single rounding."""
    if values.dtype.kind not in "iu" or not origin:
        floats = values.astype(np.float64)
        if np.isinf(floats).any():
            raise infinity_error()
        return _subtract_from_floats(floats, origin)
    # The difference may not fit in 64 bits, but those of the halves are exact.
    wide = values if values.itemsize == 8 else values.astype(np.int64)
    high = (wide >> 32).astype(np.float64) - float(origin >> 32)
    low = (wide & 0xFFFFFFFF).astype(np.float64) - float(origin & 0xFFFFFFFF)
    return high * 2.0**32 + low


def _subtract_from_floats(values: Any, origin: int) -> Any:
    rounded = float(origin)
    return (values - rounded) - float(origin - int(rounded)) if origin else values


def learn_encoding(
    column: Column, keep: np.ndarray | None, in_frame: bool, title: str
) -> tuple[Encoding, np.ndarray, bool]:
    """Learn a column's encoding from the kept rows, and encode every row.

    The last result is False for categories that give all kept rows one code.
    """
    if column.index is None and not column.declared:
        encoding = _learn_typed(column.values if keep is None else column.values[keep])
        return encoding, encoding.encode(column), True
    values, index = column.factorised()
    counts = count_rows(index, len(values), keep)
    kind: Kind = "category"
    if not column.declared:
        present = list(compress(values, counts))
        kind = infer_kind(present, sum(counts[:-1]), in_frame, title)
    if kind == "category":
        encoding, codes = _learn_levels(values, counts)
        usable = len(set(compress(codes, counts))) > 1
        return encoding, np.array(codes, dtype=np.float64)[index], usable
    if kind in ("datetime", "duration"):
        return *_learn_times(kind, column, counts), True
    numbers = [as_number(value) for value in present]
    encoding = Encoding(kind, origin=_integer_origin(numbers))
    return encoding, encoding.encode(column), True


def _learn_typed(values: np.ndarray) -> Encoding:
    """Learn the encoding of an array of numbers or times."""
    if values.dtype.kind in _TIME_KINDS:
        seconds, _ = split_seconds(values[~np.isnat(values)])
        kind = _TIME_KINDS[values.dtype.kind] if len(seconds) else "empty"
        return Encoding(kind, origin=_middle(seconds))
    if values.dtype.kind in "iu" and len(values):
        largest = max(int(values.max()), -int(values.min()))
        return Encoding(origin=_middle(values) if largest > EXACT_INTEGERS else 0)
    return Encoding()


def _learn_times(
    kind: Kind, column: Column, counts: list[int]
) -> tuple[Encoding, np.ndarray]:
    """Learn the origin of times given as text or objects, reading each only once."""
    whole = np.empty(len(counts), dtype=np.int64)
    fraction = np.empty(len(counts))
    for position, value in enumerate([*column.values, None]):
        if (seconds := as_seconds(value, kind)) is None:
            raise _wrong_kind(value, kind)
        whole[position], fraction[position] = seconds
    origin = _middle(whole[(np.array(counts) > 0) & ~np.isnan(fraction)])
    return Encoding(kind, origin=origin), (whole - origin + fraction)[column.index]


def _integer_origin(numbers: list[Any]) -> int:
    integers = {number for number in numbers if isinstance(number, int)}
    if max(map(abs, integers), default=0) <= EXACT_INTEGERS:
        return 0
    return sorted(integers)[len(integers) // 2]


def _middle(integers: np.ndarray) -> int:
    """Give the middle distinct value, which a sentinel such as 0 cannot drag away."""
    if not len(integers):
        return 0
    ordered = np.sort(integers)
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    return int(distinct[len(distinct) // 2])


def _learn_levels(values: list[Any], counts: list[int]) -> tuple[Encoding, list[float]]:
    """Choose the levels to store. Give each value's code, and last ``MISSING``."""
    levels = [
        value if type(value) is str and value.strip() else as_level(value)
        for value in values
    ]
    types = set(map(type, compress(levels, counts)))
    if str in types and (int in types or float in types):
        levels = [level if level is None else str(level) for level in levels]
    totals: dict[Any, int] = {}
    for level, count in zip(levels, counts, strict=False):
        if count and level is not None:
            totals[level] = totals.get(level, 0) + count
    least = 1 if len(totals) <= FEW_LEVELS else 2
    stored = [level for level, total in totals.items() if total >= least]
    if len(stored) > MAX_LEVELS:
        raise CellError(
            f"has {len(stored):,} levels that occur more than once; the limit is "
            f"{MAX_LEVELS:,}. Merge the rare levels, or drop the column."
        )
    encoding = Encoding("category", sorted(stored))
    if not stored:  # an identifier: there is nothing to look up
        return encoding, [MISSING if v is None else OTHER for v in [*levels, None]]
    return encoding, [*map(encoding.encode_cell, values), MISSING]
