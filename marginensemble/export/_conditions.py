"""A tree's splits as conditions on the user's columns, levels and units."""

import math
from datetime import timedelta
from typing import Any

import numpy as np

from .._method.model import Model
from .._table import FIRST_LEVEL, MISSING, OTHER
from .._table.names import shown_names
from .._table.times import Time, write_fraction
from .._trees.layout import MAX_SCORE, SCORE_UNIT, TreeArrays

Reachable = dict[int, frozenset[int]]  # by column, the codes that a path lets through
Side = tuple[str, Reachable]

_SECONDS = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}


def quote(value: Any) -> str:
    """Write a label or a level. Text is quoted, with line breaks and such escaped."""
    return repr(str(value)) if isinstance(value, str) else str(value)


def _show(rule: Any, encoded: float) -> str:
    """Write an encoded number or time in the user's own terms."""
    if not math.isfinite(encoded) or not (rule.origin or isinstance(rule, Time)):
        return repr(float(encoded)).removesuffix(".0")
    whole, fraction = rule.origin + math.floor(encoded), write_fraction(encoded % 1)
    if rule.kind == "number":
        return str(whole)
    if rule.kind == "duration":
        return f"{timedelta(seconds=whole)}{fraction}"
    text = f"{np.datetime64(whole, 's')}{fraction}".replace("T", " ")
    return f"{text} UTC" if rule.zoned else text.removesuffix(" 00:00:00")


class Conditions:
    """Words the splits of one tree, and keeps track of the columns that sums read."""

    def __init__(self, model: Model, tree: TreeArrays) -> None:
        self._model, self._schema, self._tree = model, model.schema, tree
        self._names = shown_names(model.schema.names, model.schema.n_features)
        self._summed: set[int] = set()
        self._spreads: dict[int, float] = {}

    def of_split(self, split: int, reachable: Reachable) -> tuple[Side, Side]:
        """Return the conditions for going left and right, and the codes they leave."""
        tree, threshold = self._tree, float(self._tree.threshold[split])
        terms = slice(tree.term_start[split], tree.term_start[split + 1])
        columns, weights = tree.term_column[terms], tree.term_weight[terms]
        if len(columns) == 1 and self._schema.n_levels[columns[0]]:
            column = int(columns[0])
            goes_right = self._codes(column) * int(weights[0]) > threshold
            return self._of_levels(column, goes_right, reachable)
        if len(columns):
            left, right = self._of_sum(columns.tolist(), weights.tolist(), threshold)
        else:
            column = int(tree.column[split])
            left, right = self._of_value(column, threshold, tree.missing_right[split])
        return (left, reachable), (right, reachable)

    def notes(self) -> list[str]:
        """Return lines that say what each column counts as in the sums so far."""
        lines = [f"  {self._note(column)}" for column in sorted(self._summed)]
        return ["", "In sums:", *lines] if lines else []

    def _of_value(
        self, column: int, threshold: float, missing_right: bool
    ) -> tuple[str, str]:
        name, rule = self._name(column), self._schema.describe(column)
        # A level that fit never saw has no place in an order.
        missing = "missing or unseen" if rule.kind == "ordinal" else "missing"
        if threshold == math.inf and missing_right:
            return f"{name} is not {missing}", f"{name} is {missing}"
        if column not in self._spreads:
            cuts = self._model.committee.thresholds(column)
            self._spreads[column] = np.ptp(
                np.append(cuts[np.isfinite(cuts)], threshold)
            )
        value = self._value(column, threshold, self._spreads[column])
        left, right = f"{name} <= {value}", f"{name} > {value}"
        if missing_right:
            return left, f"{right} or {missing}"
        return f"{left} or {missing}", right

    def _of_levels(
        self, column: int, goes_right: np.ndarray, reachable: Reachable
    ) -> tuple[Side, Side]:
        codes = reachable.get(column, frozenset(range(len(goes_right))))
        right = codes.intersection(np.flatnonzero(goes_right).tolist())
        left = codes - right
        return (
            (self._membership(column, left, right), reachable | {column: left}),
            (self._membership(column, right, left), reachable | {column: right}),
        )

    def _membership(self, column: int, own: frozenset, others: frozenset) -> str:
        """Word one side. That of the unseen levels is told by what it lacks."""
        name, levels = self._name(column), self._schema.describe(column).levels
        if own == {MISSING}:
            return f"{name} is missing"
        if others == {MISSING}:
            return f"{name} is not missing"
        verb, listed = ("not in", others) if OTHER in own else ("in", own)
        codes = sorted(listed - {MISSING})
        shown = ", ".join(quote(levels[code - FIRST_LEVEL]) for code in codes)
        return f"{name} {verb} {{{shown}}}" + " or missing" * (MISSING in own)

    def _of_sum(
        self, columns: list[int], weights: list[int], threshold: float
    ) -> tuple[str, str]:
        """Undo the scores, in units that make the largest term a standard deviation."""
        self._summed.update(columns)
        largest = max(map(abs, weights))
        # A projection is an integer, so the boundary lies halfway to the next one.
        limit, text = (math.floor(threshold) + 0.5) / largest / SCORE_UNIT, ""
        for column, weight in zip(columns, weights, strict=True):
            variable, scale, centre = self._variable(column)
            factor = float(f"{weight / largest * scale:.4g}")
            limit += factor * centre
            text += f" {'-' if factor < 0 else '+'} {abs(factor):.4g} * {variable}"
        text = text[3:] if text.startswith(" +") else f"-{text[3:]}"
        return f"{text} <= {limit:.4f}", f"{text} > {limit:.4f}"

    def _variable(self, column: int) -> tuple[str, float, float]:
        """Return what stands for a column in sums, with its scale and its centre."""
        name, rule = self._name(column), self._schema.describe(column)
        if rule.kind == "category":
            return f"code({name})", 1.0, 0.0
        scale, centre = self._tree.scale[column] / SCORE_UNIT, self._tree.centre[column]
        if rule.kind == "ordinal":
            return f"rank({name})", scale, centre
        if isinstance(rule, Time):
            unit = next((u for u in _SECONDS if _SECONDS[u] * scale <= 1), "seconds")
            length = _SECONDS[unit]
            return f"{unit}({name} - {_show(rule, 0)})", scale * length, centre / length
        return f"({name} - {rule.origin})" if rule.origin else name, scale, centre

    def _note(self, column: int) -> str:
        name, rule = self._name(column), self._schema.describe(column)
        if rule.kind == "category":
            levels = ["missing", "unseen", *map(quote, rule.levels)]
            pairs = zip(levels, self._codes(column) / SCORE_UNIT, strict=True)
            listed = ", ".join(f"{level}: {code:g}" for level, code in pairs)
            return f"code({name}) is {{{listed}}}"
        centre, scale = self._tree.centre[column], self._tree.scale[column]
        reach = MAX_SCORE / scale if scale else math.inf
        numbers = (centre - reach, centre + reach, centre)
        if rule.kind == "ordinal":
            name = f"rank({name}) counts {', '.join(map(quote, rule.levels))} from 0,"
            low, high, middle = (f"{number:.6g}" for number in numbers)
        else:
            low, high, middle = (self._value(column, x, reach) for x in numbers)
        return f"{name} is held between {low} and {high}, and is {middle} if missing"

    def _value(self, column: int, encoded: float, spread: float) -> str:
        """Write a number finely enough for its own size and the column's spread."""
        rule = self._schema.describe(column)
        if rule.kind == "ordinal" and 0 <= encoded < len(rule.levels):
            return quote(rule.levels[math.floor(encoded)])
        if isinstance(rule, Time) and math.isfinite(encoded) and spread > 1e4:
            return _show(rule, math.floor(encoded))
        size = min(abs(encoded) or math.inf, spread or math.inf, 1e4)
        return _show(rule, round(float(encoded), 5 - math.floor(math.log10(size))))

    def _codes(self, column: int) -> np.ndarray:
        first, stop = self._tree.level_start[column : column + 2]
        return self._tree.codes[0, first:stop].astype(int)

    def _name(self, column: int) -> str:
        """Name a column, in quotes unless it could be the name of a variable."""
        name = self._names[column]
        return name if name.isidentifier() else quote(name)
