"""The rule that turns a column into floats, and the rules for numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from .cells import EXACT_INTEGERS, INFINITE, CellError, as_number
from .columns import Column


class Encoding:
    """What was learnt about a column at fit. Each kind of column is a subclass.

    Attributes
    ----------
    kind : {"number", "empty", "category", "ordinal", "datetime", "duration"}
    origin : int
        Subtracted exactly from numbers or seconds, before rounding to float64.
    levels : list
        The known values of a category or an ordinal: all numbers, or all text.
    """

    kind: str
    origin: int = 0
    levels: Sequence[Any] = ()

    @property
    def passes_numbers(self) -> bool:
        """Whether a number is its own encoding."""
        return False

    def encode(self, column: Column) -> np.ndarray:
        """Encode a column, to the same bits as ``encode_cell`` gives for each row."""
        values, index = column.factorised()
        codes = [*map(self.encode_cell, values), self.encode_cell(None)]
        return np.array(codes, dtype=np.float64)[index]

    def encode_cell(self, value: Any) -> float:
        """Encode one value."""
        raise NotImplementedError

    def show(self, encoded: float) -> str:
        """Write an encoded value, or a threshold, in the user's own terms."""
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
    """A number becomes ``value - origin``, and a missing one NaN."""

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

    @property
    def passes_numbers(self) -> bool:
        return not self.origin

    def encode(self, column: Column) -> np.ndarray:
        if column.index is None and column.values.dtype.kind in "biuf":
            return subtract(column.values, self.origin)
        return super().encode(column)

    def encode_cell(self, value: Any) -> float:
        number = as_number(value)
        if number is None:
            raise self.wrong_kind(value)
        if isinstance(number, int):
            return float(number - self.origin)
        if math.isinf(number):
            raise CellError(INFINITE)
        return _subtract_from_floats(number, self.origin)

    def show(self, encoded: float) -> str:
        if self.origin and math.isfinite(encoded):
            return str(self.origin + math.floor(encoded))
        return repr(float(encoded)).removesuffix(".0")


@dataclass(frozen=True)
class Empty(Number):
    """A column that had no value at fit. Numbers pass, and anything else is NaN."""

    kind: str = "empty"

    def encode_cell(self, value: Any) -> float:
        return math.nan if as_number(value) is None else super().encode_cell(value)


def middle(integers: np.ndarray) -> int:
    """Give the middle distinct value, which a sentinel such as 0 cannot drag away."""
    ordered = np.sort(integers)
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    return int(distinct[len(distinct) // 2])


def subtract(values: np.ndarray, origin: int) -> np.ndarray:
    """Subtract an integer from an array of numbers with a single rounding."""
    if values.dtype.kind not in "iu" or not origin:
        floats = values.astype(np.float64)
        if np.isinf(floats).any():
            raise CellError(INFINITE)
        return _subtract_from_floats(floats, origin)
    # The difference may not fit in 64 bits, but those of the halves are exact.
    wide = values if values.itemsize == 8 else values.astype(np.int64)
    high = (wide >> 32).astype(np.float64) - float(origin >> 32)
    low = (wide & 0xFFFFFFFF).astype(np.float64) - float(origin & 0xFFFFFFFF)
    return high * 2.0**32 + low


def _subtract_from_floats(values: Any, origin: int) -> Any:
    if not origin:
        return values
    rounded = float(origin)
    return (values - rounded) - float(origin - int(rounded))
