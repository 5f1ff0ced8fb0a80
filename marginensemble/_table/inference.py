"""Deciding at fit what a column holds, and learning its rule."""

import re
from itertools import compress
from typing import Any

import numpy as np

from . import doubts
from .cells import NUMBER, is_void, kind_of_type
from .codes import are_codes
from .columns import Column
from .dates import is_date, read_duration
from .encoding import Encoding, Number
from .levels import FEW_LEVELS, Category
from .times import TIME_KINDS, Time

_LEADING_ZERO = re.compile(r"\b0\d")
_INTEGER = re.compile(r"-?\d+")


def learn_column(
    column: Column, declared: bool, keep: np.ndarray | None, typed: bool, title: str
) -> tuple[Encoding, np.ndarray]:
    """Learn a column's rule from the kept rows, and encode every row.

    ``declared`` says that ``categorical_features`` lists the column, ``typed`` is the
    table's attribute, and ``title`` names the column in a warning.
    """
    column = column.factorised() if declared else column
    values, counts, kind = column.values, column.counts(keep), "category"
    if column.places is None:
        present, kind = values[counts], TIME_KINDS.get(values.dtype.kind, "number")
        kind = "empty" if kind != "number" and np.isnat(present).all() else kind
    elif not (declared or column.categorical):
        is_present = (counts > 0) & ~np.fromiter(map(is_void, values), bool)
        present = list(compress(values, is_present))
        kind = _infer_kind(present, counts[is_present].sum(), typed, title)

    if kind in TIME_KINDS.values():
        return Time.learn(kind, column, counts > 0)
    rule: Encoding
    if kind != "category":
        rule = Number(kind) if kind == "empty" else Number.learn(present)
    elif column.order is not None and not declared:
        rule = Category.learn("ordinal", column.order, [1] * len(column.order))
    else:
        rule = Category.learn(kind, values, counts.tolist())
        if not declared:
            doubts.warn_of_free_text(values, counts, title)
            doubts.warn_of_twins(() if column.categorical else rule.levels, title)
    return rule, rule.encode(column)


def _infer_kind(values: list[Any], n_rows: int, typed: bool, title: str) -> str:
    """Choose the kind of a column from the distinct values of `n_rows` rows."""
    sample = doubts.sample_of(values)
    kinds = list(map(_kind_of, sample))
    pairs = zip(sample, kinds, strict=True)
    dates = [
        x.strip() for x, kind in pairs if kind == "datetime" and isinstance(x, str)
    ]
    if dates and are_codes(dates):
        kinds = ["category"] * len(sample)
    if set(kinds) == {"number"} and all(_kind_of(x) == "number" for x in values):
        return "category" if _are_integer_codes(values, typed, title) else "number"
    if set(kinds) in (set(), {"datetime"}, {"duration"}):
        return kinds[0] if kinds else "empty"
    hardly_repeats = len(values) > 5 and 2 * len(values) > n_rows
    if hardly_repeats or len(values) > FEW_LEVELS:
        doubts.check_numbers([str(value).strip() for value in values])
        doubts.check_times([str(value).strip() for value in sample], kinds, title)
    return "category"


def _kind_of(value: Any) -> str:
    """Say what a value that is not missing is, or spells."""
    if not isinstance(value, str):
        return kind_of_type(value)
    if NUMBER.fullmatch(value):
        return "number"
    if ":" in value and read_duration(value):
        return "duration"
    return "datetime" if is_date(value) else "category"


def _are_integer_codes(values: list[Any], typed: bool, title: str) -> bool:
    """Tell postcodes and the like, which are text on purpose, from measurements."""
    if not all(isinstance(x, str) and _INTEGER.fullmatch(x.strip()) for x in values):
        return False
    if any(map(_LEADING_ZERO.search, values)):
        return True
    if are_bare := typed and all(map(_INTEGER.fullmatch, values)):
        doubts.warn_of_integers(values, title)
    return are_bare
