"""The Python side of the kernel that gives each level of a category a number."""

import numpy as np

from .columns import whole_weights
from .layout import N_FOLDS, starts


def category_codes(
    levels: np.ndarray,
    n_levels: np.ndarray,
    folds: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    seed: int,
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Learn codes for the columns of ``levels``, which has a row for each of ``y``.

    Returns the cross-fitted code of each cell, to train on, and for each column the
    code of each level, for new rows.
    """
    from .kernels.codes import learn_codes

    level_start, y = starts(n_levels), y.astype(np.uint16)
    keys = (levels.T * N_FOLDS + folds).astype(np.int32, order="C")
    order = np.argsort(y, kind="stable").astype(np.uint32)
    fold_codes = np.empty(N_FOLDS * level_start[-1], np.int16)
    codes = np.empty(level_start[-1], np.int16)
    learn_codes(
        cells=keys.ravel(),
        cell_start=np.arange(len(n_levels)) * len(y),
        row_step=1,
        level_start=level_start,
        columns=np.arange(len(n_levels)),
        rows=order,
        labels=y[order],
        weights=whole_weights(weights[order], len(y)),
        state=np.array([seed], np.uint64),
        targets=np.empty(len(y)),
        sums=np.empty((N_FOLDS * n_levels.max(), 2)),
        fold_codes=fold_codes,
        codes=codes,
    )
    cells = fold_codes[keys.T + N_FOLDS * level_start[:-1]]
    return cells, np.split(codes, level_start[1:-1])
