"""Putting a table's encoded columns together as one matrix."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from .cells import INFINITE, CellError, CellTypeError
from .matrix import canonical_csr, huge_columns
from .names import column_title
from .tables import Table


def read_dense(
    table: Table,
    names: np.ndarray | None,
    recoded: Collection[int],
    encode_column: Callable[[int], np.ndarray],
) -> np.ndarray:
    """Cast the plain numbers at once, then encode the other columns one by one."""
    numbers, others = table.numbers()
    matrix = np.zeros(table.shape) if others else np.ascontiguousarray(numbers, float)
    if others and numbers is not None:
        matrix[:, np.delete(np.arange(table.shape[1]), others)] = numbers
    # An array of float64 is used as it is, and copied only if a column must change.
    may_be_the_users = not others
    for j in sorted({*others, *map(int, recoded), *huge_columns(matrix)}):
        with naming(names, j):
            values = encode_column(j)
        if may_be_the_users:
            if np.array_equal(values, matrix[:, j], equal_nan=True):
                continue
            matrix, may_be_the_users = matrix.copy(), False
        matrix[:, j] = values
    return matrix


def read_sparse(table: Table, names: Any, recoded: Collection[int]) -> csr_array:
    """Read sparse input, in which no column can be given another encoding."""
    if recoded:
        raise ValueError(
            f"{column_title(names, min(recoded))} holds categories, times or "
            "very large integers, which sparse input cannot carry. Pass a dense array "
            "or a data frame, or one-hot encode the categories and leave "
            "categorical_features unset."
        )
    matrix = canonical_csr(table.data)
    infinite = np.isinf(matrix.data)
    if infinite.any():
        column = int(matrix.indices[infinite.argmax()])
        raise ValueError(f"{column_title(names, column)} {INFINITE}")
    return matrix


@contextmanager
def naming(names: Any, column: int) -> Iterator[None]:
    """Start the message of an error about some values with their column's name."""
    try:
        yield
    except CellError as error:
        raise ValueError(f"{column_title(names, column)} {error}") from None
    except OverflowError:
        raise ValueError(f"{column_title(names, column)} {INFINITE}") from None
    except CellTypeError as error:
        raise TypeError(f"{column_title(names, column)} {error}") from None
