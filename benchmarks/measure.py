"""Measuring quality, time and memory."""

import ctypes
import multiprocessing
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.datasets import make_table
from benchmarks.models import Model

__all__ = [
    "error_ratio",
    "geometric_mean",
    "in_fresh_process",
    "measure",
    "quality",
    "rows",
    "warm_up",
]

ERROR_OFFSET = 0.005  # Keeps sets with almost no errors from ruling the ratio.


def geometric_mean(values: Any) -> float:
    """Return the geometric mean, the right average for ratios."""
    return float(np.exp(np.mean(np.log(values))))


def error_ratio(errors: Any, reference: Any) -> float:
    """Return the geometric mean over sets of the ratio of two offset errors."""
    return geometric_mean((errors + ERROR_OFFSET) / (reference + ERROR_OFFSET))


def quality(y: np.ndarray, proba: np.ndarray, classes: np.ndarray) -> dict[str, float]:
    """Score probabilities whose columns belong to the class indices ``classes``.

    The AUC is the mean one-against-rest AUC of the classes present in ``y``. The
    Brier score is summed over all classes, so it lies between 0 and 2.
    """
    full = np.zeros((len(y), max(y.max(), classes.max()) + 1))
    full[:, classes] = proba
    truth = y[:, None] == np.arange(full.shape[1])
    aucs = [roc_auc_score(truth[:, c], full[:, c]) for c in np.unique(y)]
    return {
        "error": float(np.mean(full.argmax(axis=1) != y)),
        "auc": float(np.mean(aucs)),
        "brier": float(np.mean(np.sum((full - truth) ** 2, axis=1))),
    }


def rows(X: Any, index: Any) -> Any:
    """Select rows of a frame, an array or a sparse matrix."""
    return X.iloc[index] if isinstance(X, pd.DataFrame) else X[index]


def measure(call: Callable[[], Any], budget: float = 0.3) -> tuple[Any, float, float]:
    """Repeat a call until ``budget`` seconds have passed, and at least once.

    Returns
    -------
    result : object
        What the first call returned.
    seconds : float
        The median time of a call.
    peak_mb : float
        How far the first call raised resident memory. NaN except on Linux.
    """
    before = _reset_peak_mb()
    start = time.perf_counter()
    result = call()
    times = [time.perf_counter() - start]
    peak = _peak_mb() - before
    deadline = start + budget
    while (start := time.perf_counter()) < deadline:
        call()
        times.append(time.perf_counter() - start)
    return result, statistics.median(times), peak


def warm_up(model: Model, threads: int, X: Any = None, y: Any = None) -> None:
    """Import, compile and start threads by fitting a few rows of ``X`` or any table."""
    if X is None:
        X, y = make_table(90, 8, 3, levels=(3,), missing=0.1)
    # Three classes are enough, and spare boosters a model for each of the others.
    few = np.concatenate([np.flatnonzero(y == c)[:30] for c in np.unique(y)[:3]])
    X, _ = model.encode(rows(X, few), rows(X, few))
    model.make(n_jobs=threads, random_state=0).fit(X, y[few]).predict_proba(X)


def in_fresh_process(function: Callable[..., Any], *args: Any) -> Any:
    """Call a function in a process that has fitted nothing and freed no memory."""
    if "forkserver" in multiprocessing.get_all_start_methods():
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([__name__])
    else:
        context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, mp_context=context) as pool:
        return pool.submit(function, *args).result()


def _reset_peak_mb() -> float:
    try:
        # Freed memory that the allocator still holds would be reused unseen.
        ctypes.CDLL("libc.so.6").malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        return np.nan
    return _peak_mb()


def _peak_mb() -> float:
    try:
        status = Path("/proc/self/status").read_text()
    except OSError:
        return np.nan
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
