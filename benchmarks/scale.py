"""Time, error, model size and memory over many shapes, each in a fresh process."""

import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import load_breast_cancer

from benchmarks.datasets import Data, loaders, make_table, make_text
from benchmarks.measure import in_fresh_process, measure, rows, warm_up
from benchmarks.models import MODELS, OURS
from benchmarks.report import Run, duration, markdown, note, number

__all__ = ["MODELS", "cases", "record", "report"]

FAST = ("forest", "onedal", "lightgbm")
FORESTS = (*FAST, "random_forest", "extra_trees")
ALL = (*FORESTS, "ydf", "subspace")
DENSE_ONLY = ("onedal", "ydf")


@dataclass(frozen=True)
class Case:
    """Data, how many of its rows are for testing, and who runs on it by default."""

    load: Callable[[], Data]
    n_test: float  # A count, or a share if below 1.
    models: tuple[str, ...]
    threads: int | None = None


def _generated(
    n_rows: int,
    *shape: int,
    models: tuple[str, ...],
    threads: int | None = None,
    **kind,
) -> Case:
    n_test = int(np.clip(n_rows, 2000, 20_000))
    load = partial(make_table, n_rows + n_test, *shape, **kind)
    return Case(load, n_test, models, threads)


def _growth(
    rows: int = 2000, columns: int = 20, classes: int = 10, levels: int = 100
) -> Case:
    return _generated(rows, columns, classes, levels=[levels] * 4, models=OURS)


GROWTH = {
    "growth_base": _growth(),
    "growth_rows": _growth(rows=20_000),
    "growth_columns": _growth(columns=200),
    "growth_classes": _growth(classes=100),
    "growth_levels": _growth(levels=1000),
}
THREADS = {
    f"threads_{n}": _generated(100_000, 30, models=("forest", "onedal"), threads=n)
    for n in (1, 2)
}


def cases(data_dir: Path | None) -> dict[str, Case]:
    """List the cases. By default, slow models sit out the cases that take minutes."""
    with_bagging = (*ALL, "subspace_bagging")
    cancer = partial(load_breast_cancer, return_X_y=True)
    text = partial(make_text, 25_000, 50_000)
    large = loaders("large", data_dir)
    return {
        "tiny": _generated(150, 4, 3, models=ALL),
        "breast_cancer": Case(cancer, 0.25, with_bagging),
        "20k": _generated(20_000, 20, models=with_bagging),
        "100k": _generated(100_000, 30, models=FORESTS),
        "wide": _generated(1000, 5000, models=ALL),
        "many_classes": _generated(5000, 30, 100, models=FORESTS),
        "categorical": _generated(10_000, 20, levels=[4, 20, 100] * 4, models=ALL),
        "missing": _generated(10_000, 20, missing=0.2, models=ALL),
        "sparse": Case(text, 5000, ("forest", "random_forest", "lightgbm")),
        **{name: Case(load, 0.25, FORESTS) for name, load in large.items()},
        **GROWTH,
        **THREADS,
        "million": _generated(1_000_000, 20, models=FAST),
    }


def record(run: Run) -> None:
    """Measure each case. Naming both sets and models runs exactly those pairs."""
    for name, case in cases(run.data).items():
        for key in run.choose(MODELS, case.models) if run.wants(name) else ():
            if name == "sparse" and key in DENSE_ONLY:
                note(f"Skipping {key}: it takes no sparse matrix.")
            elif key in case.models or run.sets:
                threads = case.threads or run.threads
                run.save(name, key, [in_fresh_process(_row, case, key, threads)])


def _row(case: Case, key: str, threads: int) -> dict[str, float | str]:
    model = MODELS[key]
    X, y = case.load()
    n_test = int(case.n_test if case.n_test >= 1 else case.n_test * len(y))
    test, train = np.split(np.random.default_rng(0).permutation(len(y)), [n_test])
    shape = f"{len(train):,} x {X.shape[1]:,}, {len(np.unique(y))} classes"
    warm_up(model, threads, X, y)
    X_train, X_test = model.encode(rows(X, train), rows(X, test))
    y_train = y[train]

    fitted, fit_s, peak_mb = measure(
        lambda: model.make(n_jobs=threads, random_state=0).fit(X_train, y_train)
    )
    one_row = rows(X_test, slice(1))
    fitted.predict_proba(one_row)
    proba, batch_s, _ = measure(lambda: fitted.predict_proba(X_test))
    return {
        "shape": shape + (", sparse" if sparse.issparse(X) else ""),
        "fit_s": fit_s,
        "batch_s_per_row": batch_s / n_test,
        "one_row_s": measure(lambda: fitted.predict_proba(one_row), 0.1)[1],
        "error": np.mean(fitted.classes_[proba.argmax(axis=1)] != y[test]),
        "pickle_mb": len(pickle.dumps(fitted, protocol=5)) / 1e6,
        "peak_mb": peak_mb,
    }


FIGURES = {
    "fit_s": ("Fit", duration),
    "error": ("Test error in percent", lambda error: f"{100 * error:.2f}"),
    "batch_s_per_row": ("Batch prediction, time per row", duration),
    "one_row_s": ("Prediction of one row", duration),
    "pickle_mb": ("Pickled size in MB", number),
    "peak_mb": ("Peak memory added by the fit, in MB", lambda mb: f"{mb:,.0f}"),
}


def report(run: Run, saved: pd.DataFrame) -> Iterator[str]:
    """Write a table for each figure, then the ratios."""
    shapes = saved.groupby("set")["shape"].last()
    names = [name for name in cases(run.data) if name in shapes]
    keys = [key for key in MODELS if key in set(saved["model"])]
    grids = {
        figure: saved.pivot(index="set", columns="model", values=figure).loc[
            names, keys
        ]
        for figure in FIGURES
    }
    labels = {key: model.label for key, model in MODELS.items()}

    def table(title: str, grid: pd.DataFrame, form: Callable[[float], str]) -> str:
        grid = grid.dropna(how="all").dropna(axis=1, how="all")
        cells = grid.map(form, na_action="ignore").rename(columns=labels)
        return markdown(title, cells) if grid.size else ""

    main = [name for name in names if name not in GROWTH and name not in THREADS]
    yield table("Cases", shapes[main].to_frame("Training data"), str)
    for figure, (title, form) in FIGURES.items():
        yield table(title, grids[figure].loc[main], form)

    times = "{:.2f}x".format
    fit = grids["fit_s"]
    if "forest" in fit:
        for figure in ("fit_s", "batch_s_per_row"):
            grid = grids[figure].loc[main]
            ratios = grid.div(grid["forest"], axis=0).drop(columns="forest")
            yield table(f"{FIGURES[figure][0]}, over MarginForest's", ratios, times)
    if {"subspace", "subspace_bagging"} <= set(fit):
        ratios = fit[["subspace_bagging"]].div(fit["subspace"], axis=0)
        yield table("Fit, over MarginSubspace's", ratios, times)
    if set(THREADS) <= set(names):
        gain = (fit.loc["threads_1"] / fit.loc["threads_2"]).to_frame("Speed-up").T
        yield table(f"Two threads against one: {shapes['threads_1']}", gain, times)
    if "growth_base" in names:
        grown = {name: name.replace("growth_", "10 x ") for name in list(GROWTH)[1:]}
        ratios = {}
        for figure, what in (("fit_s", "time"), ("peak_mb", "memory")):
            grid = grids[figure]
            for key in keys:
                ratio = grid[key].reindex(list(grown)) / grid.loc["growth_base", key]
                ratios[f"{labels[key]} {what}"] = ratio.rename(grown)
        title = f"Growth of the fit from {shapes['growth_base']}, 4 x 100 levels"
        yield table(title, pd.DataFrame(ratios), times)
