"""Column names: scikit-learn's rules for them, and finding columns by them."""

import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

import numpy as np


def feature_names(labels: list[Any]) -> list[str] | None:
    """Give a frame's column labels if they are all text, and None if none is."""
    types = set(map(type, labels))
    if str not in types:
        return None
    if len(types) > 1:
        raise TypeError(
            "Feature names are only supported if all input features have string "
            f"names, but your input has {sorted(t.__qualname__ for t in types)} as "
            "feature name / column name types. Convert them all to strings with "
            "X.columns = X.columns.astype(str)."
        )
    return labels


def check_names(fitted: Any, given: list[str] | None, owner: str, warn: bool) -> None:
    """Compare a table's names with those at fit, in scikit-learn's words."""
    if fitted is not None and given is not None:
        if fitted.tolist() != given:
            raise _mismatch_error(fitted.tolist(), given)
    elif warn and (fitted is not None or given is not None):
        has = "does not have valid" if given is None else "has"
        fit = "with" if given is None else "without"
        warnings.warn(
            f"X {has} feature names, but {owner} was fitted {fit} feature names",
            UserWarning,
            stacklevel=5,
        )


def unknown_key_error(key: Any, names: list[str]) -> ValueError:
    """Make the error for a row with a key that is not a column."""
    return ValueError(
        f"A row of X has the key {key!r}, which was not a column at fit. "
        + _hint(str(key), names, "Remove it from the row.")
    )


def _hint(name: str, names: Any, otherwise: str) -> str:
    close = get_close_matches(name, names, n=1)
    return f"Did you mean {close[0]!r}?" if close else otherwise


def _mismatch_error(fitted: list[str], given: list[str]) -> ValueError:
    differences = {
        "unseen at fit time": sorted(set(given) - set(fitted)),
        "seen at fit time, yet now missing": sorted(set(fitted) - set(given)),
    }
    lines = ["The feature names should match those that were passed during fit."]
    for heading, names in differences.items():
        if names:
            shown = names if len(names) <= 5 else [*names[:5], "..."]
            lines += [f"Feature names {heading}:", *(f"- {name}" for name in shown)]
    if len(lines) == 1:
        lines.append("Feature names must be in the same order as they were in fit.")
    return ValueError("\n".join(lines) + "\n")


def shown_names(names: Any, n_columns: int) -> list[str]:
    """Give the columns' names for display: x0, x1, ... if the table had none."""
    return [f"x{j}" for j in range(n_columns)] if names is None else list(names)


def column_title(names: Any, index: int) -> str:
    """Name a column at the start of a message."""
    return f"Column {index if names is None else repr(names[index])} of X"


def resolve_columns(columns: Any, n_columns: int, names: Any, what: str) -> np.ndarray:
    """Turn indices, names or a boolean mask into indices, in the order given."""
    expected = f"{what} takes a list of column indices or names, or a boolean mask"
    if isinstance(columns, str | bytes) or not isinstance(columns, Iterable):
        raise TypeError(f"{expected}; got {columns!r}. For one column, use a list.")
    if isinstance(columns, np.ndarray) and columns.ndim == 1:
        entries = columns.tolist()
    else:
        entries = list(columns)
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
    if any(issubclass(t, str) for t in types):
        entries = _positions(entries, names, what)
    for index in (min(entries, default=0), max(entries, default=0)):
        if not -n_columns <= index < n_columns:
            raise ValueError(
                f"{what} holds the index {index}, but X has {n_columns} columns. "
                f"Use indices from 0 to {n_columns - 1}."
            )
    return np.array(entries, dtype=np.intp) % n_columns


def _positions(entries: list[Any], names: Any, what: str) -> list[int]:
    """Replace the names among some entries with their columns' indices."""
    position = {name: j for j, name in enumerate(() if names is None else names)}
    for entry in entries:
        if isinstance(entry, str) and entry not in position:
            problem = f"{what} names the column {str(entry)!r}, but X has"
            if names is None:
                raise ValueError(
                    f"{problem} no column names. Pass a data frame, or use indices."
                )
            hint = _hint(entry, list(position), "See X.columns.")
            raise ValueError(f"{problem} none of that name. {hint}")
    return [position.get(entry, entry) for entry in entries]
