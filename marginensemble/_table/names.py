"""Column names: scikit-learn's rules for them, and finding columns by them."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

import numpy as np

from .cells import INFINITE, CellError, CellTypeError


def feature_names(labels: list[Any]) -> list[str] | None:
    """Give a frame's column labels if they are all text, and None if none is."""
    types = set(map(type, labels))
    if str in types and len(types) > 1:
        raise TypeError(
            "Feature names are only supported if all input features have string "
            f"names, but your input has {sorted(t.__qualname__ for t in types)} as "
            "feature name / column name types. Convert them all to strings with "
            "X.columns = X.columns.astype(str)."
        )
    return labels if str in types else None


def check_names(fitted: list[str], given: list[str], owner: str, warn: bool) -> None:
    """Compare a table's names, if any, with those at fit, in scikit-learn's words."""
    if fitted == given:
        return
    if fitted and given:
        lines = []
        for heading, names in {
            "unseen at fit time": sorted(set(given) - set(fitted)),
            "seen at fit time, yet now missing": sorted(set(fitted) - set(given)),
        }.items():
            if shown := names if len(names) <= 5 else [*names[:5], "..."]:
                lines += [f"Feature names {heading}:", *(f"- {name}" for name in shown)]
        order = "Feature names must be in the same order as they were in fit."
        first = "The feature names should match those that were passed during fit."
        raise ValueError("\n".join([first, *(lines or [order]), ""]))
    if warn:
        has, fit = ("has", "without") if given else ("does not have valid", "with")
        message = f"X {has} feature names, but {owner} was fitted {fit} feature names"
        warnings.warn(message, stacklevel=5)


def closest(name: str, names: list[str]) -> str:
    """Suggest one of some names in place of a misspelt one, if any is like it."""
    return "".join(f"Did you mean {n!r}?" for n in get_close_matches(name, names, 1))


def shown_names(names: Any, n_columns: int) -> list[str]:
    """Give the columns' names for display: x0, x1, ... if the table had none."""
    return [f"x{j}" for j in range(n_columns)] if names is None else list(names)


def column_title(names: Any, index: int) -> str:
    """Name a column at the start of a message."""
    return f"Column {index if names is None else repr(names[index])} of X"


@contextmanager
def naming(names: Any, column: int) -> Iterator[None]:
    """Start the message of an error about some values with their column's name."""
    try:
        yield
    except (CellError, CellTypeError, OverflowError) as error:
        problem = INFINITE if isinstance(error, OverflowError) else error
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{column_title(names, column)} {problem}") from None


def resolve_columns(columns: Any, n_columns: int, names: Any, what: str) -> np.ndarray:
    """Turn indices, names or a boolean mask into indices, in the order given."""
    expected = f"{what} takes a list of column indices or names, or a boolean mask"
    if isinstance(columns, str | bytes) or not isinstance(columns, Iterable):
        raise TypeError(f"{expected}; got {columns!r}. For one column, use a list.")
    entries = columns.tolist() if isinstance(columns, np.ndarray) else list(columns)
    types = set(map(type, entries))
    if types and types <= {bool, np.bool_}:
        if len(entries) != n_columns:
            raise ValueError(
                f"{what} is a boolean mask of {len(entries)} entries, but X has "
                f"{n_columns} columns. Give one entry for each column."
            )
        return np.flatnonzero(entries)
    if bool in types or not all(issubclass(t, int | np.integer | str) for t in types):
        found = ", ".join(sorted(t.__name__ for t in types))
        raise TypeError(f"{expected}; got entries of type {found}.")
    by_name = names is not None and any(issubclass(t, str) for t in types)
    place = {name: j for j, name in enumerate(names)} if by_name else {}
    indices = [place.get(entry, entry) for entry in entries]
    for entry in indices:
        if isinstance(entry, str):
            hint = closest(entry, list(place)) or "Use names of X.columns, or indices."
            raise ValueError(f"{what} names {str(entry)!r}, no column of X. {hint}")
        if not -n_columns <= entry < n_columns:
            raise ValueError(
                f"{what} holds the index {entry}, but X has {n_columns} columns. "
                f"Use indices from 0 to {n_columns - 1}."
            )
    return np.array(indices, dtype=np.intp) % n_columns
