"""The encoded matrix, dense or sparse, and scans of it that make no big copy."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from .cells import EXACT_INTEGERS

Matrix: TypeAlias = np.ndarray | csr_array

_BLOCK_CELLS = 2**15
_NO_COLUMNS = np.empty(0, dtype=np.intp)


def row_blocks(array: np.ndarray) -> Iterator[slice]:
    """Cut an array's rows into runs that fit in the processor's cache."""
    step = max(1, _BLOCK_CELLS * len(array) // max(1, array.size))
    for start in range(0, len(array), step):
        yield slice(start, start + step)


def huge_columns(matrix: np.ndarray) -> np.ndarray:
    """Find the columns that hold an infinity or may hold a rounded integer."""
    columns = _NO_COLUMNS
    for rows in row_blocks(matrix):
        huge = np.abs(matrix[rows]) >= float(EXACT_INTEGERS)
        if np.count_nonzero(huge):
            columns = np.union1d(columns, np.flatnonzero(huge.any(axis=0)))
    return columns


def empty_columns(matrix: np.ndarray, keep: np.ndarray | None) -> np.ndarray:
    """Find the columns that are NaN in every kept row."""
    columns = np.arange(matrix.shape[1])
    for rows in row_blocks(matrix):
        block = matrix[rows] if keep is None else matrix[rows][keep[rows]]
        columns = columns[np.isnan(block[:1, columns]).all(axis=0)]
        columns = columns[np.isnan(block[:, columns]).all(axis=0)]
        if not len(columns):
            break
    return columns


def canonical_csr(X: Any) -> csr_array:
    """Convert sparse input to float64 CSR with sorted, distinct, nonzero entries.

    Indices are 32-bit where they fit, as scikit-learn's trees require. Buffers
    that are already right are shared with ``X`` and never written to.
    """
    source = X.tocsr()
    index_type = np.int32 if source.nnz < 2**31 else np.int64
    matrix = csr_array(
        (
            np.ascontiguousarray(source.data, dtype=np.float64),
            np.ascontiguousarray(source.indices, dtype=index_type),
            np.ascontiguousarray(source.indptr, dtype=index_type),
        ),
        shape=source.shape,
    )
    if not (matrix.has_canonical_format and matrix.data.all()):
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    return matrix
