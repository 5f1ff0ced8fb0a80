"""The rule that turns a column into floats, and the rules for numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from .cells import EXACT_INTEGERS, INFINITE, CellError, as_number
from .columns import Column


class Encoding:
    """What was learnt about a column at fit. Each kind of column is a subclass."""

    kind: str  # "number", "empty", "category", "ordinal", "datetime" or "duration"
    origin: int = 0  # subtracted exactly from numbers or seconds, before rounding
    levels: Sequence[Any] = ()  # of a category or an ordinal: all numbers, or all text

    @property
    def passes_numbers(self) -> bool:
        """Whether a number is its own encoding."""
        return isinstance(self, Number) and not self.origin

    def encode(self, column: Column) -> np.ndarray:
        """Encode a column, to the same bits as ``encode_cell`` gives for each row."""
        column = column.factorised()
        return column.by_row(np.fromiter(map(self.encode_cell, column.values), float))

    def encode_cell(self, value: Any) -> float:
        """Encode one value."""
        raise NotImplementedError

    def __getstate__(self: Any) -> dict[str, Any]:
        """Give what was learnt, without the look-up tables that are made from it."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def wrong_kind(self, value: Any) -> CellError:
        """Make the error for a value that does not belong in the column."""
        shown = value.item() if isinstance(value, np.number | np.str_) else value
        return CellError(
            f"is a column of {self.kind}s, but holds {shown!r}. Correct that value, or "
            "replace it with a missing one (None or NaN; na_values= in "
            "pandas.read_csv, null_values= in polars.read_csv)."
        )


@dataclass(frozen=True)
class Number(Encoding):
    """A number becomes ``value - origin``, and a missing one NaN.

    In an "empty" column, which had no value at fit, anything else is NaN too.
    """

    kind: str = "number"
    origin: int = 0

    @classmethod
    def learn(cls, values: np.ndarray | list[Any]) -> "Number":
        """Choose an origin, if the values are integers that float64 would round."""
        if isinstance(values, list):
            integers = [n for n in map(as_number, values) if isinstance(n, int)]
            values = np.array(integers, dtype=object)
        if values.dtype.kind not in "iuO" or not len(values):
            return cls()
        largest = max(int(values.max()), -int(values.min()))
        return cls(origin=middle(values) if largest > EXACT_INTEGERS else 0)

    def encode(self, column: Column) -> np.ndarray:
        if column.places is not None or column.values.dtype.kind not in "biuf":
            return super().encode(column)
        if column.values.dtype.kind in "iu" and self.origin:
            return subtract(column.values, self.origin)
        floats = column.values.astype(np.float64)
        if np.isinf(floats).any():
            raise CellError(INFINITE)
        return self._shift(floats) if self.origin else floats

    def encode_cell(self, value: Any) -> float:
        if (number := as_number(value)) is None:
            if self.kind == "empty":
                return math.nan
            raise self.wrong_kind(value)
        if isinstance(number, int):
            return float(number - self.origin)
        if math.isinf(number):
            raise CellError(INFINITE)
        return self._shift(number) if self.origin else number

    def _shift(self, floats: Any) -> Any:
        rounded = float(self.origin)
        return (floats - rounded) - float(self.origin - int(rounded))


def middle(integers: np.ndarray) -> int:
    """Give the middle distinct value, which a sentinel such as 0 cannot drag away."""
    ordered = np.sort(integers)
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    return int(distinct[len(distinct) // 2])


def subtract(integers: np.ndarray, origin: int) -> np.ndarray:
    """Subtract an integer from an array of integers with a single rounding."""
    # The difference may not fit in 64 bits, but those of the halves are exact.
    wide = integers if integers.itemsize == 8 else integers.astype(np.int64)
    high = (wide >> 32).astype(np.float64) - float(origin >> 32)
    low = (wide & 0xFFFFFFFF).astype(np.float64) - float(origin & 0xFFFFFFFF)
    return high * 2.0**32 + low
