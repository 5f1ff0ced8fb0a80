"""A checksum that recognises the training data."""

import zlib

import numpy as np

from .matrix import Matrix, row_blocks


def digest(encoded: Matrix, y_indices: np.ndarray) -> int:
    """Checksum an encoded matrix and its class indices, in the order of the rows.

    It guards against passing other data by mistake, not against forgery.
    """
    if isinstance(encoded, np.ndarray):
        floats, integers = encoded, [y_indices]
    else:
        floats, integers = encoded.data, [y_indices, encoded.indptr, encoded.indices]
    checksum = zlib.crc32(repr(encoded.shape).encode())
    for rows in row_blocks(floats):
        # Equal values must have equal bits: one zero and one NaN.
        block = np.add(floats[rows], 0.0, order="C")
        np.putmask(block, np.isnan(block), np.nan)
        checksum = zlib.crc32(block.astype("<f8", copy=False).data, checksum)
    for array in integers:
        for rows in row_blocks(array):
            checksum = zlib.crc32(array[rows].astype("<i4").data, checksum)
    return checksum
