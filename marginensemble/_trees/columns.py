"""Ranking and standardising the training table, once for all of its trees."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse

from .._table import Matrix, as_dense
from .codes import category_cells
from .kernels.lanes import WIDTH
from .kernels.table import MISSING, SLOT, Table
from .layout import MAX_SCORE, SCORE_UNIT, starts

_THIN_SHARE = 1 / 16  # a column with fewer non-zero rows than this may be thin
_FEW_THIN = 64  # so few are stored like the others
_KEY_BITS = 15
_CHUNK_CELLS = 2**18


class Columns(NamedTuple):
    """A prepared table, which is never changed. Threads and growers may share it.

    All of it depends on the values alone, not on whether they came in a sparse
    matrix, so the two forms of a table give the same trees.
    """

    n_rows: int
    table: Table
    slot_of: np.ndarray  # int64 (n_features,), -1 for a column of zeros
    cells: np.ndarray  # as in Coder
    level_start: np.ndarray  # these three as in TreeArrays
    centre: np.ndarray
    scale: np.ndarray

    def slots(self, subspace: np.ndarray) -> np.ndarray:
        """Return the ascending slots of some distinct columns."""
        slots = self.slot_of[subspace]
        return np.sort(slots[slots >= 0])


def rank_columns(
    X: Matrix,
    n_levels: np.ndarray,
    folds: np.ndarray,
    n_jobs: int | None = None,
    trends: np.ndarray | None = None,
) -> Columns:
    """Prepare an encoded matrix for growing trees.

    Parameters
    ----------
    X : ndarray or csr_array of shape (n_rows, n_features)
        The encoded matrix.
    n_levels : ndarray of shape (n_features,)
        The number of levels of each categorical column, and zero for the others.
    folds : ndarray of shape (n_rows,)
        Each row's fold, below N_FOLDS, for cross-fitting the category codes.
    n_jobs : int, default=None
        The threads to use.
    trends : ndarray of shape (n_features,), default=None
        The monotonic constraint on each column: 1, -1 or 0.
    """
    n_rows, n_features = X.shape
    if sparse.issparse(X):
        X = sparse.csc_array(X, copy=True)
        X.eliminate_zeros()
        filled = np.diff(X.indptr)
    else:
        filled = np.count_nonzero(X, axis=0)
    coded = np.flatnonzero(n_levels)
    levels = _lines(X, coded)
    used = np.flatnonzero((filled > 0) | (n_levels > 0))
    is_thin = (filled[used] < _THIN_SHARE * n_rows) & (n_levels[used] == 0)
    is_thin &= is_thin.sum() > _FEW_THIN
    stored, thin = used[~is_thin], used[is_thin]
    # A category of one code, such as an identifier, comes last so as to move no other.
    is_constant = np.isin(stored, coded[np.ptp(levels, axis=1) == 0])
    stored = np.append(stored[~is_constant], stored[is_constant])
    width, slot_of = _assign_slots(stored, thin, n_features)
    slots = np.zeros(width + len(thin) + 1, SLOT)
    slots["column"][slot_of[used]] = used
    if trends is not None:
        slots["trend"][slot_of[used]] = trends[used]

    keys = np.zeros((n_rows, width), np.int16)
    scores = np.zeros(n_rows * width + 1, np.int16)
    centre, scale = np.zeros(n_features), np.zeros(n_features)
    n_values = np.zeros(len(slots), np.int64)

    # Room for the worst case. Pages that are never written cost no memory.
    numeric = stored[n_levels[stored] == 0]
    values = np.empty(n_rows * len(numeric) + filled[thin].sum() + len(thin))
    low_bits = np.empty(n_rows * len(numeric) * (n_rows > 2**_KEY_BITS), np.uint16)

    def store(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fill the cells of numeric columns, and return their values and low bits."""
        block, own = _lines(X, columns), slot_of[columns]
        ranks, ordered, is_new = _rank(block)
        n_values[own] = is_new.sum(axis=1)
        shifts = np.maximum(np.frexp(n_values[own] - 1)[1] - _KEY_BITS, 0)
        slots["shift"][own] = shifts
        slots["has_missing"][own] = ordered[:, -1] == np.inf
        keys[:, own] = (ranks >> shifts[:, None]).T
        centre[columns], scale[columns] = _centre_and_scale(ordered)
        scale[columns] *= slots["trend"][own] == 0  # keeps it out of directions
        lines = _score(block, centre[columns], scale[columns])
        scores[:-1].reshape(n_rows, width)[:, own] = lines.T
        kept = (1 << shifts[shifts > 0, None]) - 1
        return ordered[is_new], (ranks[shifts > 0] & kept).ravel()

    size = max(1, _CHUNK_CELLS // n_rows)
    chunks = [numeric[i : i + size] for i in range(0, len(numeric), size)]
    parts: Iterable[tuple[np.ndarray, np.ndarray]] = map(store, chunks)
    if len(chunks) > 1:
        threads = Parallel(
            n_jobs, prefer="threads", require="sharedmem", return_as="generator"
        )
        parts = threads(delayed(store)(chunk) for chunk in chunks)
    n_listed = n_low = 0
    for distinct, bits in parts:
        values[n_listed : n_listed + len(distinct)] = distinct
        low_bits[n_low : n_low + len(bits)] = bits
        n_listed, n_low = n_listed + len(distinct), n_low + len(bits)
    is_coarse = slots["shift"] > 0
    slots["stop"] = n_rows * is_coarse.cumsum()
    slots["start"] = slots["stop"] - n_rows * is_coarse

    thin_part = _list_entries(X, thin, slots[width:-1], n_values[width:-1], width)
    thin_values, *entries = thin_part
    slots["value_stop"] = n_values.cumsum()
    slots["value_start"] = slots["value_stop"] - n_values
    values = values[: n_values.sum()]
    values[n_listed:] = thin_values
    table = Table(
        width, slots, keys.ravel(), scores, low_bits[:n_low], values, *entries
    )
    cells = category_cells(levels.T, n_levels[coded], folds)
    return Columns(n_rows, table, slot_of, cells, starts(n_levels), centre, scale)


def _assign_slots(
    stored: np.ndarray, thin: np.ndarray, n_features: int
) -> tuple[int, np.ndarray]:
    """Return the number of stored slots, and the slot of each column or -1."""
    # The groups are made equal in size, so that each column is tried equally often.
    n_groups = max(-(-len(stored) // WIDTH), 1)
    groups = np.arange(len(stored)) * n_groups // max(len(stored), 1)
    lanes = np.arange(len(stored)) - np.searchsorted(groups, groups)
    width, slot_of = WIDTH * n_groups, np.full(n_features, -1)
    slot_of[stored] = WIDTH * groups + lanes
    slot_of[thin] = width + np.arange(len(thin))
    return width, slot_of


def _lines(X: Any, columns: np.ndarray) -> np.ndarray:
    """Return some columns as the lines of a dense array."""
    return np.ascontiguousarray(as_dense(X[:, columns].T))


def _rank(block: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the keys of each line, the sorted lines, and where a value is new."""
    missing = np.isnan(block)
    block = np.where(missing, np.inf, block + 0.0)  # NaN would slow the sort down
    order = np.argsort(block, axis=1)
    order += np.arange(len(block))[:, None] * block.shape[1]
    ordered = block.take(order)
    is_new = ordered < np.inf
    is_new[:, 1:] &= ordered[:, 1:] != ordered[:, :-1]
    keys = np.empty(block.shape, dtype=np.int32)
    keys.ravel()[order] = is_new.cumsum(axis=1, dtype=np.int32) - 1
    keys[missing] = MISSING
    return keys, ordered, is_new


def _list_entries(
    X: Any, thin: np.ndarray, slots: np.ndarray, n_values: np.ndarray, first_slot: int
) -> tuple[np.ndarray, ...]:
    """Describe the thin columns in their `slots` and `n_values`.

    Returns their distinct values, then the last four arrays of a Table.
    """
    if not len(thin):
        dtypes = (np.float64, np.uint32, np.int32, np.int64, np.uint32)
        return tuple(np.empty(0, dtype) for dtype in dtypes)
    entries = sparse.csc_array(X[:, thin])
    entries.sort_indices()
    places, n_entries = np.arange(len(thin)), entries.nnz
    # Each column gets one more entry, a zero, so that zero is ranked too.
    owners = np.concatenate([np.repeat(places, np.diff(entries.indptr)), places])
    data = np.concatenate([entries.data, np.zeros(len(thin))])
    order = np.argsort(data)
    order = order[np.argsort(owners[order], kind="stable")]
    ordered, ordered_owners = data[order], owners[order]
    is_new = ~np.isnan(ordered)
    is_new[1:] &= (ordered[1:] != ordered[:-1]) | (np.diff(ordered_owners) > 0)
    n_values[:] = np.bincount(ordered_owners[is_new])
    keys = np.empty(len(data), dtype=np.int32)
    keys[order] = is_new.cumsum() - starts(n_values)[ordered_owners] - 1
    keys[np.isnan(data)] = MISSING
    slots["has_missing"][owners[np.isnan(data)]] = True
    slots["start"], slots["stop"] = entries.indptr[:-1], entries.indptr[1:]
    slots["zero_key"] = keys[n_entries:]
    by_row = entries.tocsr()
    return (
        ordered[is_new],
        entries.indices.astype(np.uint32),
        keys[:n_entries],
        by_row.indptr.astype(np.int64),
        (by_row.indices + first_slot).astype(np.uint32),
    )


def _centre_and_scale(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Standardise sorted lines, which end in infinities where values are missing.

    Values far outside the central 80% are pulled in first, so that a few outliers
    do not squeeze all the other rows into one score.
    """
    last = np.maximum((ordered < np.inf).sum(axis=1, keepdims=True) - 1, 0)
    places = np.rint(last * np.linspace(0, 1, 101)).astype(np.intp)
    percentiles = np.take_along_axis(ordered, places, axis=1)
    low, middle, high = (percentiles[:, [i]] for i in (10, 50, 90))
    with np.errstate(all="ignore"):
        reach = np.where(high > low, 3 * (high - low), np.inf)
        offsets = np.clip(percentiles, low - reach, high + reach) - middle
        size = np.abs(offsets).max(axis=1)
        offsets /= size[:, None]
        centre = middle[:, 0] + size * offsets.mean(axis=1)
        scale = SCORE_UNIT / (size * offsets.std(axis=1))
    varies = np.isfinite(centre) & np.isfinite(scale)
    return np.where(varies, centre, 0.0), np.where(varies, scale, 0.0)


def _score(block: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Standardise lines to the very scores that prediction will compute."""
    with np.errstate(over="ignore", invalid="ignore"):
        scaled = (block - centre[:, None]) * scale[:, None]
    scaled[np.isnan(scaled)] = 0.0
    return np.rint(scaled.clip(-MAX_SCORE, MAX_SCORE, out=scaled), out=scaled)
