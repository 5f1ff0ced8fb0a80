"""The encoded matrix, dense or sparse, and scans of it that make no big copy."""

import zlib
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import coo_array, csr_array, dia_array

from .cells import EXACT_INTEGERS

Matrix: TypeAlias = np.ndarray | csr_array

_BLOCK_CELLS = 2**15
_SAMPLED_ROWS = 2**16  # finer differences than among so many rows decide no split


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


def empty_columns(matrix: np.ndarray, keep: np.ndarray | None) -> list[int]:
    """Find the columns that are NaN in every kept row."""
    columns = np.arange(matrix.shape[1])
    for rows in _row_blocks(matrix):
        block = matrix[rows] if keep is None else matrix[rows][keep[rows]]
        columns = columns[np.isnan(block[:1, columns]).all(axis=0)]
        columns = columns[np.isnan(block[:, columns]).all(axis=0)]
        if not len(columns):
            break
    return columns.tolist()


def merged_by_float32(
    matrix: Matrix, keep: np.ndarray | None, origin: int = 0
) -> list[int]:
    """Find the columns of ``matrix + origin`` in which float32 merges most values."""
    matrix = matrix if keep is None else matrix[np.flatnonzero(keep)]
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
        source = _checked_csr(X)
    except (ValueError, OverflowError) as error:
        raise ValueError(
            f"X is a damaged sparse matrix ({error}). Build it again, with a shape "
            "that covers its indices."
        ) from None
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


def _checked_csr(X: Any) -> Any:
    """Convert to CSR, having checked the indices, which SciPy's loops trust."""
    if X.format == "coo":  # this constructor and the next check their arguments
        return coo_array((X.data, X.coords), shape=X.shape).tocsr()
    if X.format == "dia":
        return dia_array((X.data, X.offsets), shape=X.shape).tocsr()
    if X.format == "lil":
        sizes = list(map(len, X.rows))
        if len(sizes) != X.shape[0] or sizes != list(map(len, X.data)):
            raise ValueError("its rows and data differ in length")
    if X.format in ("lil", "dok"):
        X = X.tocsr()
    height, width = X.blocksize if X.format == "bsr" else (1, 1)
    lines, length = X.shape[0] // height, X.shape[1] // width
    if X.format == "csc":
        lines, length = length, lines
    # SciPy's own check_format changes the matrix, and skips one that ends in zero.
    starts = X.indptr
    if len(starts) != lines + 1 or starts[0] or (starts[1:] < starts[:-1]).any():
        raise ValueError(f"indptr must be {lines + 1} numbers that rise from 0")
    if not starts[-1] <= len(X.indices) == len(X.data):
        raise ValueError("indptr, indices and data differ in their number of entries")
    indices = X.indices[: starts[-1]]
    if len(indices) and not 0 <= indices.min() <= indices.max() < length:
        raise ValueError("an index is out of range")
    return X.tocsr()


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
