"""Time, error, model size and memory on generated data, each in a fresh process."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.datasets import Data, make_table, make_text
from benchmarks.measure import in_fresh_process, measure, trial, warm_up
from benchmarks.models import MODELS, OURS
from benchmarks.report import Run, duration, markdown, note, number, percent

__all__ = ["MODELS", "SETS", "record", "report"]


@dataclass(frozen=True)
class Case:
    """Data, how many of its rows are for testing, and who runs on it by default."""

    label: str
    load: Callable[[], Data]
    n_test: int
    models: tuple[str, ...]
    threads: int | None = None


def _table(n_rows: int, *models: str, threads: int | None = None) -> Case:
    label = f"{n_rows:,} x 30" + (f", {threads} threads" if threads else "")
    load = partial(make_table, n_rows + 20_000, 30)
    return Case(label, load, 20_000, models, threads)


CASES = {
    "20k": _table(20_000, *OURS, "random_forest", "onedal", "lightgbm"),
    "100k": _table(100_000, "ensemble", "forest", "onedal", "lightgbm"),
    "100k_two_threads": _table(100_000, "ensemble", "forest", threads=2),
    "500k": _table(500_000, "ensemble", "onedal", "lightgbm"),
    "million": _table(1_000_000, "forest", "onedal"),
    "sparse": Case(
        "Sparse text, 20,000 x 50,000",
        partial(make_text, 25_000, 50_000),
        5000,
        ("forest", "random_forest"),
    ),
}
SLOW = ("500k", "million")  # These run only when they are named.
SETS = (*CASES, "start")
START_MODELS = {key: MODELS[key] for key in (*OURS, "random_forest")}

FIRST_FIT = """
from sklearn.datasets import load_iris
from {module} import {name}
X, y = load_iris(return_X_y=True)
{name}().fit(X, y).predict(X)
"""


def record(run: Run) -> None:
    """Measure each case. Naming both sets and models runs exactly those pairs."""
    for name, case in CASES.items():
        if not run.wants(name) or (name in SLOW and not run.sets):
            continue
        for key in run.choose(MODELS, case.models):
            if (name, key) == ("sparse", "onedal"):
                note("Skipping onedal: it takes no sparse matrix.")
            elif key in case.models or run.sets:
                threads = case.threads or run.threads
                run.save(name, key, [in_fresh_process(_row, case, key, threads)])
    if run.wants("start"):
        for key in run.choose(START_MODELS, START_MODELS):
            run.save("start", key, [_start_row(key)])


def _row(case: Case, key: str, threads: int) -> dict[str, float]:
    X, y = case.load()
    test, train = np.split(np.random.default_rng(0).permutation(len(y)), [case.n_test])
    with threadpool_limits(threads):
        warm_up(MODELS[key], threads, X, y)
        fitted, figures = trial(MODELS[key], X, y, (train, test), threads, budget=0.2)
    return figures | {"pickle_mb": len(pickle.dumps(fitted, protocol=5)) / 1e6}


def _start_row(key: str) -> dict[str, float]:
    """Time whole processes, the interpreter's start and all imports included."""
    module = "marginensemble" if key in OURS else "sklearn.ensemble"
    script = FIRST_FIT.format(module=module, name=type(MODELS[key].make()).__name__)
    with tempfile.TemporaryDirectory() as cache:
        env = os.environ | {"NUMBA_CACHE_DIR": cache}
        fit = partial(
            subprocess.run, [sys.executable, "-c", script], env=env, check=True
        )
        return {figure: measure(fit, 0)[1] for figure in START_FIGURES}


FIGURES = {
    "error": ("Error %", percent),
    "fit_s": ("Fit", duration),
    "peak_mb": ("Peak MB added", "{:,.0f}".format),
    "pickle_mb": ("Pickled MB", number),
    "batch_s_per_row": ("Batch, per row", duration),
    "one_row_s": ("One row", duration),
}
START_FIGURES = {"first_s": "Empty numba cache", "later_s": "Filled cache"}


def report(run: Run, saved: pd.DataFrame) -> Iterator[str]:
    """Write a row for each case and model, then the times of new processes."""
    cells = saved.set_index(["set", "model"])
    order = [(name, key) for name in SETS for key in MODELS]
    fits, starts = [], []
    for name, key in filter(cells.index.__contains__, order):
        cell, label = cells.loc[name, key], MODELS[key].label
        if name == "start":
            row = {title: duration(cell[f]) for f, title in START_FIGURES.items()}
            starts.append({"Model": label} | row)
            continue
        row = {title: form(cell[f]) for f, (title, form) in FIGURES.items()}
        if name == "100k_two_threads" and ("100k", key) in cells.index:
            gain = cells.loc[("100k", key), "fit_s"] / cell["fit_s"]
            row["Fit"] += f" ({gain:.2f}x)"
        fits.append({"Data": CASES[name].label, "Model": label} | row)
    if fits:
        yield markdown("Generated data", pd.DataFrame(fits).set_index("Data"))
    if starts:
        title = "A new process that imports, fits iris and predicts"
        yield markdown(title, pd.DataFrame(starts).set_index("Model"))
