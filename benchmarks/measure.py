"""Measuring quality, time and memory."""

import ctypes
import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.datasets import make_table
from benchmarks.models import Model

__all__ = [
    "geometric_mean",
    "in_fresh_process",
    "measure",
    "quality",
    "rows",
    "trial",
    "warm_up",
]

LEAST_PROBABILITY = 0.001  # Keeps one row from making the log loss infinite.


def geometric_mean(values: Any) -> float:
    """Return the geometric mean, the right average for ratios."""
    return float(np.exp(np.mean(np.log(values))))


def quality(y: np.ndarray, proba: np.ndarray, classes: np.ndarray) -> dict[str, float]:
    """Score probabilities whose columns belong to the class indices ``classes``.

    The Brier score is summed over all classes, so it lies between 0 and 2.
    """
    full = np.zeros((len(y), max(y.max(), classes.max()) + 1))
    full[:, classes] = proba
    truth = y[:, None] == np.arange(full.shape[1])
    return {
        "error": float(np.mean(full.argmax(axis=1) != y)),
        "log_loss": float(-np.mean(np.log(full[truth].clip(LEAST_PROBABILITY)))),
        "brier": float(np.mean(np.sum((full - truth) ** 2, axis=1))),
    }


def rows(X: Any, index: Any) -> Any:
    """Select rows of a frame, an array or a sparse matrix."""
    return X.iloc[index] if isinstance(X, pd.DataFrame) else X[index]


def measure(
    call: Callable[[], Any], budget: float = 0.3, threads: int | None = None
) -> tuple[Any, float, float]:
    """Repeat a call until more than ``budget`` seconds have passed.

    A call on one of ``threads`` is timed by the processor's clock, which leaves out
    other programs and counts any thread that a library adds unasked.

    Returns
    -------
    result : object
        What the first call returned.
    seconds : float
        The mean time of a call.
    peak_mb : float
        How far the first call raised resident memory. NaN except on Linux.
    """
    clock = time.process_time if threads == 1 else time.perf_counter
    before = _reset_peak_mb()
    start = clock()
    result = call()
    seconds, n_calls = clock() - start, 1
    peak_mb = _peak_mb() - before
    while seconds <= budget:
        start = clock()
        call()
        seconds += clock() - start
        n_calls += 1
    return result, seconds / n_calls, peak_mb


def trial(
    model: Model,
    X: Any,
    y: np.ndarray,
    split: tuple[Any, Any],
    threads: int,
    seed: int = 0,
    budget: float = 0.0,
) -> tuple[Any, dict[str, float]]:
    """Encode and fit on a split's training rows, and score and time its test rows.

    Returns the fitted classifier and its figures. Predictions are repeated for
    ``budget`` seconds.
    """
    train, test = split
    X_train, X_test = model.encode(rows(X, train), rows(X, test))
    y_train, one_row = y[train], rows(X_test, slice(1))
    fitted = model.make(n_jobs=threads, random_state=seed)
    _, fit_s, peak_mb = measure(lambda: fitted.fit(X_train, y_train), 0, threads)
    fitted.predict_proba(one_row)  # A model may prepare itself in its first call.
    proba, batch_s, _ = measure(lambda: fitted.predict_proba(X_test), budget, threads)
    _, one_row_s, _ = measure(lambda: fitted.predict_proba(one_row), budget, threads)
    figures = quality(y[test], proba, fitted.classes_)
    return fitted, figures | {
        "oob_gap": getattr(fitted, "oob_score_", np.nan) - (1 - figures["error"]),
        "fit_s": fit_s,
        "peak_mb": peak_mb,
        "batch_s_per_row": batch_s / len(test),
        "one_row_s": one_row_s,
    }


def warm_up(model: Model, threads: int, X: Any = None, y: Any = None) -> None:
    """Import, compile and start threads by fitting a few rows of ``X`` or any table."""
    if X is None:
        X, y = make_table(90, 8, 3, levels=(3,), missing=0.1)
    # Three classes are enough, and spare boosters a model for each of the others.
    few = np.concatenate([np.flatnonzero(y == c)[:30] for c in np.unique(y)[:3]])
    trial(model, X, y, (few, few), threads)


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
