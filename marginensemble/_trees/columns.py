"""The training table in the form that the grower searches.

A number is replaced by its *key*: its rank among the column's distinct values,
from 1, with 0 for a missing one. No value is merged with another, whatever the
scale. A level's key tells the level and the row's cross-fitting fold.
"""

from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse

from .._table import Matrix
from .layout import N_FOLDS, SCORE_UNIT, Columns, starts

_THIN_SHARE = 1 / 16  # a column with fewer non-zero rows than this is thin
_WEIGHT_TOTAL = 2.0**48  # leaves room to multiply by a row's count and by a stride
_CHUNK_CELLS = 2**18
_SMALL_TABLE = 2**22
_NARROW_TABLE = 64


def rank_columns(
    X: Matrix, n_levels: np.ndarray, folds: np.ndarray, n_jobs: int | None
) -> Columns:
    """Prepare an encoded matrix for the grower."""
    n_rows, n_features = X.shape
    if sparse.issparse(X):
        X = sparse.csc_array(X)
        filled = np.diff(X.indptr)
    else:
        filled = np.count_nonzero(X, axis=0)
    is_thin = (filled < _THIN_SHARE * n_rows) & (n_levels == 0)
    all_stored = n_rows * n_features <= max(_SMALL_TABLE, filled.sum() / _THIN_SHARE)
    stored = np.flatnonzero(all_stored | ~is_thin)
    thin, full = np.flatnonzero(is_thin), np.flatnonzero(~is_thin)

    # A node of a narrow table reads most of each row, so rows are kept together.
    by_row = len(stored) <= _NARROW_TABLE
    shape = (len(stored), n_rows)
    keys = np.empty(shape, np.int32, order="F" if by_row else "C")
    scores = np.zeros_like(keys, np.int16)
    cell_start = np.full(n_features, -1)
    cell_start[stored] = np.arange(len(stored)) * (1 if by_row else n_rows)
    centre, scale = np.zeros((2, n_features))
    n_values = np.zeros(n_features, dtype=np.int64)

    def store(columns: np.ndarray) -> np.ndarray:
        block: Any = X[:, columns].T
        block = np.ascontiguousarray(block.toarray() if sparse.issparse(X) else block)
        places, levels = np.searchsorted(stored, columns), n_levels[columns] > 0
        keys[places[levels]] = block[levels] * N_FOLDS + folds
        block, places, columns = block[~levels], places[~levels], columns[~levels]
        keys[places], ordered, is_new = _rank(block)
        n_values[columns] = is_new.sum(axis=1)
        centre[columns], scale[columns] = _centre_and_scale(ordered)
        scores[places] = _score(block, centre[columns], scale[columns])
        return ordered[is_new]

    width = max(1, _CHUNK_CELLS // n_rows)
    chunks = [full[i : i + width] for i in range(0, len(full), width)]
    threads = Parallel(n_jobs if len(chunks) > 1 else 1, require="sharedmem")
    values = threads(delayed(store)(chunk) for chunk in chunks)

    zero_key = np.zeros(n_features, dtype=np.int32)
    thin_rows, thin_keys = np.zeros(0, np.uint32), np.zeros(0, np.int32)
    if len(thin):
        entries = sparse.csc_array(X[:, thin])
        thin_keys, zero_key[thin], n_values[thin], distinct = _rank_entries(entries)
        thin_rows = entries.indices.astype(np.uint32)
        values.append(distinct)
        if all_stored:
            keys[thin] = zero_key[thin, None]
            keys[np.repeat(thin, filled[thin]), thin_rows] = thin_keys
    value_start, order = np.empty_like(n_values), np.concatenate([full, thin])
    value_start[order] = starts(n_values[order])[:-1] - 1
    return Columns(
        keys=keys.ravel("K"),
        scores=scores.ravel("K"),
        cell_start=cell_start,
        row_step=len(stored) if by_row else 1,
        all_stored=bool(all_stored),
        thin_start=starts(filled * is_thin),
        thin_rows=thin_rows,
        thin_keys=thin_keys,
        zero_key=zero_key,
        value_start=value_start,
        values=np.concatenate(values),
        level_start=starts(n_levels),
        centre=centre,
        scale=scale,
    )


def whole_weights(weights: np.ndarray | None, n_rows: int) -> np.ndarray:
    """Round positive weights to a fine grid of integers, whose sums are exact."""
    if weights is None:
        return np.ones(n_rows, dtype=np.int64)
    scaled = weights * (_WEIGHT_TOTAL / weights.sum())
    return np.maximum(np.rint(scaled), 1).astype(np.int64)


def _rank(block: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the keys of each line, the sorted lines, and where a value is new."""
    missing = np.isnan(block)
    block = np.where(missing, np.inf, block)  # NaN would slow the sort down
    order = np.argsort(block, axis=1)
    order += np.arange(len(block))[:, None] * block.shape[1]
    ordered = block.take(order)
    is_new = ordered < np.inf
    is_new[:, 1:] &= ordered[:, 1:] != ordered[:, :-1]
    keys = np.empty(block.shape, dtype=np.int32)
    keys.ravel()[order] = is_new.cumsum(axis=1, dtype=np.int32)
    keys[missing] = 0
    return keys, ordered, is_new


def _rank_entries(entries: sparse.csc_array) -> tuple[np.ndarray, ...]:
    """Return the keys of the entries and of zero, and counts and distinct values."""
    columns = np.arange(entries.shape[1])
    owners = np.concatenate([np.repeat(columns, np.diff(entries.indptr)), columns])
    data = np.concatenate([entries.data, np.zeros(len(columns))])
    order = np.argsort(data)
    order = order[np.argsort(owners[order], kind="stable")]
    ordered, ordered_owners = data[order], owners[order]
    is_new = ~np.isnan(ordered)
    is_new[1:] &= (ordered[1:] != ordered[:-1]) | (np.diff(ordered_owners) > 0)
    n_values = np.bincount(ordered_owners[is_new])
    keys = np.empty(len(data), dtype=np.int32)
    keys[order] = is_new.cumsum() - starts(n_values)[ordered_owners]
    keys[np.isnan(data)] = 0
    return keys[: entries.nnz], keys[entries.nnz :], n_values, ordered[is_new]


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
    from .kernels.scores import score_columns

    scores = np.empty(block.shape, dtype=np.int16)
    score_columns(block, centre, scale, scores)
    return scores
