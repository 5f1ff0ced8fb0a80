"""The encoded matrix, dense or sparse, and scans of it that make no big copy."""

import zlib
from collections.abc import Iterator
from copy import copy
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array, issparse

from .cells import EXACT_INTEGERS

Matrix: TypeAlias = np.ndarray | csr_array

_BLOCK_CELLS = 2**15
_SAMPLED_ROWS = 2**16  # finer differences than among so many rows decide no split


def as_dense(matrix: Any) -> np.ndarray:
    """Give a sparse matrix as an array, and an array as it is."""
    return matrix.toarray() if issparse(matrix) else matrix


def _row_blocks(array: np.ndarray) -> Iterator[slice]:
    """Cut an array's rows into runs that fit in the processor's cache."""
    step = max(1, _BLOCK_CELLS * len(array) // max(1, array.size))
    for start in range(0, len(array), step):
        yield slice(start, start + step)


def huge_columns(matrix: np.ndarray) -> set[int]:
    """Find the columns that hold an infinity or may hold a rounded integer."""
    columns: set[int] = set()
    for rows in _row_blocks(matrix):
        huge = np.abs(matrix[rows]) >= float(EXACT_INTEGERS)
        if np.count_nonzero(huge):
            columns.update(np.flatnonzero(huge.any(axis=0)).tolist())
    return columns


def merged_by_float32(matrix: Matrix, origin: int = 0) -> list[int]:
    """Find the columns of ``matrix + origin`` in which float32 merges most values."""
    if matrix.shape[0] > _SAMPLED_ROWS:
        matrix = matrix[:: 1 + matrix.shape[0] // _SAMPLED_ROWS]
    with np.errstate(all="ignore"):
        if isinstance(matrix, np.ndarray):
            changed = matrix.astype(np.float32) != matrix
            columns = np.flatnonzero(changed.any(axis=0) | bool(origin))
            lines = matrix.T[columns]
        else:  # only the well filled columns can be made dense
            changed = matrix.data.astype(np.float32) != matrix.data
            columns, counts = np.unique(matrix.indices[changed], return_counts=True)
            columns = columns[8 * counts > matrix.shape[0]]
            lines = matrix[:, columns].T.toarray()
        lines.sort(axis=1)
        # Values as close as 0.1 + 0.2 and 0.3 are the same, so merging them is no loss.
        noise = 1e-11 * (np.fmax.reduce(lines, axis=1) - lines[:, 0])
        before = np.count_nonzero(np.diff(lines) > noise[:, None], axis=1)
        rounded = (lines + float(origin)).astype(np.float32)
        after = np.count_nonzero(np.diff(rounded) > 0, axis=1)
    return columns[2 * (after + 1) < before + 1].tolist()


def canonical_csr(X: Any) -> csr_array:
    """Convert sparse input to float64 CSR with sorted, distinct, nonzero entries.

    Indices are 32-bit where they fit, as scikit-learn's trees require. Buffers
    that are already right are shared with ``X`` and never written to.
    """
    try:
        matrix = csr_array(_checked(X))
    except (ValueError, OverflowError) as error:
        raise ValueError(
            f"X is a damaged sparse matrix ({error}). Build it again, with a shape "
            "that covers its indices."
        ) from None
    index_type = np.int32 if matrix.nnz < 2**31 else np.int64
    matrix.data = np.ascontiguousarray(matrix.data, np.float64)
    matrix.indices = np.ascontiguousarray(matrix.indices, index_type)
    matrix.indptr = np.ascontiguousarray(matrix.indptr, index_type)
    if not (matrix.has_canonical_format and matrix.data.all()):
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    return matrix


def _checked(X: Any) -> Any:
    """Have SciPy check the indices of a sparse matrix, which its loops trust."""
    if X.format in ("coo", "dia"):
        return type(X)(X)  # Their constructors do.
    if X.format == "lil":
        sizes = list(map(len, X.rows))
        if len(sizes) != X.shape[0] or sizes != list(map(len, X.data)):
            raise ValueError("its rows and data differ in length")
    X = X.tocsr() if X.format in ("lil", "dok") else copy(X)  # The check may edit it.
    X.check_format(full_check=True)
    if not X.nnz and X.indptr.any():  # The check then skips this.
        raise ValueError("indptr must not fall")
    return X


def digest(encoded: Matrix, y_indices: np.ndarray) -> int:
    """Checksum an encoded matrix and its class indices, in the order of the rows.

    It guards against passing other data by mistake, not against forgery.
    """
    if isinstance(encoded, np.ndarray):
        floats, integers = encoded, [y_indices]
    else:
        floats, integers = encoded.data, [y_indices, encoded.indptr, encoded.indices]
    checksum = zlib.crc32(repr(encoded.shape).encode())
    for rows in _row_blocks(floats):
        # Equal values must have equal bits: one zero and one NaN.
        block = np.add(floats[rows], 0.0, order="C")
        np.putmask(block, np.isnan(block), np.nan)
        checksum = zlib.crc32(block.astype("<f8", copy=False).data, checksum)
    for array in integers:
        for rows in _row_blocks(array):
            checksum = zlib.crc32(array[rows].astype("<i4").data, checksum)
    return checksum
