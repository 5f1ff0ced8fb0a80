"""Recognising training rows by their hashes, in any order or subset."""

from typing import NamedTuple

import numpy as np
from sklearn.utils import gen_batches

from .._table import Matrix

_MOST_HASHES = 2**14  # A larger table keeps only its smallest hashes.
_BATCH_CELLS = 2**16
_LEVEL = 1e-4  # of Fisher's exact test


class SeenRows(NamedTuple):
    """Hashes of training rows with their labels."""

    hashes: np.ndarray  # uint32, in ascending order and with repeats
    largest: int  # Every training row whose hash is at most this is listed.

    @classmethod
    def of(cls, X: Matrix, labels: np.ndarray) -> "SeenRows":
        """Hash the rows of an encoded matrix."""
        hashes = np.sort(_hash_rows(X, labels))
        if len(hashes) <= _MOST_HASHES:
            return cls(hashes, 2**32 - 1)
        largest = int(hashes[_MOST_HASHES]) - 1
        return cls(hashes[hashes <= largest], largest)

    def include(self, X: Matrix, labels: np.ndarray) -> bool:
        """Return whether most of the given rows are training rows, beyond chance.

        In discrete data a new row may equal a training row too, about as often as one
        training row equals another. Where that is the rule, equality shows nothing.
        """
        from scipy.stats import hypergeom  # slow to import, and fitting never needs it

        given = _hash_rows(X, labels)
        given = given[given <= self.largest]
        n_given, n_seen = len(given), len(self.hashes)
        n_new = n_given - np.count_nonzero(np.isin(given, self.hashes))
        n_unique = np.count_nonzero(np.unique(self.hashes, return_counts=True)[1] == 1)
        if 2 * n_unique <= n_seen or 2 * n_new * n_seen >= n_unique * n_given:
            return False
        chance = hypergeom.cdf(n_new, n_given + n_seen, n_new + n_unique, n_given)
        return bool(chance < _LEVEL)


def _hash_rows(X: Matrix, labels: np.ndarray) -> np.ndarray:
    """Hash each row as a sum over its cells, to which a zero adds nothing."""
    if isinstance(X, np.ndarray):
        factors, sums = _mix(np.arange(1, X.shape[1] + 1)), np.empty(len(X), np.uint64)
        for rows in gen_batches(len(X), _BATCH_CELLS // X.shape[1] + 1):
            sums[rows] = _bits(X[rows]) @ factors
    else:
        totals = np.zeros(X.nnz + 1, np.uint64)
        np.cumsum(_bits(X.data) * _mix(X.indices + 1), out=totals[1:])
        sums = np.diff(totals[X.indptr])
    return (_mix(sums + labels.astype(np.uint64)) >> np.uint64(32)).astype(np.uint32)


def _bits(values: np.ndarray) -> np.ndarray:
    """Round to float32, since a transformer's last digits vary with the batch."""
    with np.errstate(over="ignore"):
        rounded = values.astype(np.float32) + np.float32(0)  # There is only one zero.
    np.putmask(rounded, np.isnan(rounded), np.nan)
    return rounded.view(np.uint32).astype(np.uint64)


def _mix(values: np.ndarray) -> np.ndarray:
    """Scatter integers over 64 bits, as the last step of SplitMix64 does."""
    bits = values.astype(np.uint64)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
