"""Error, AUC, Brier score and fit time under cross-validation, beside the peers."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.datasets import folds, load_suite
from benchmarks.measure import error_ratio, geometric_mean, quality, rows, warm_up
from benchmarks.models import MODELS, OURS, Model
from benchmarks.report import Run, duration, markdown, note

__all__ = ["MODELS", "fit_fold", "record", "report", "summarise"]

COLLECTIONS = ("paper", "wider")
DEFAULT = (*OURS, "random_forest", "extra_trees", "onedal", "ydf", "lightgbm")


def fit_fold(
    model: Model, X: Any, y: np.ndarray, split: tuple[Any, Any], **common: int
) -> tuple[Any, dict[str, float]]:
    """Encode and fit on the training rows of a split, and score on its test rows."""
    train, test = split
    X_train, X_test = model.encode(rows(X, train), rows(X, test))
    estimator = model.make(**common)
    start, cpu_start = time.perf_counter(), time.process_time()
    estimator.fit(X_train, y[train])
    times = {
        "fit_s": time.perf_counter() - start,
        "fit_cpu_s": time.process_time() - cpu_start,
    }
    proba = estimator.predict_proba(X_test)
    return estimator, quality(y[test], proba, estimator.classes_) | times


def record(run: Run) -> None:
    """Cross-validate every model on every set."""
    keys = run.choose(MODELS, DEFAULT)
    for key in keys:
        warm_up(MODELS[key], run.threads)
    for collection in COLLECTIONS:
        for name, (X, y) in load_suite(collection, run.data, run.sets).items():
            for key in keys:
                results = []
                for fold, (_, *split) in enumerate(folds(collection, y)):
                    _, scores = fit_fold(
                        MODELS[key], X, y, split, n_jobs=run.threads, random_state=fold
                    )
                    results.append({"collection": collection, "fold": fold, **scores})
                run.save(name, key, results)


def summarise(saved: pd.DataFrame) -> pd.DataFrame:
    """Compare the models on one collection, over the sets that all of them ran.

    Errors are compared with the random forest's and times with MarginForest's.
    """
    means = _by_set(saved).dropna()
    error, seconds = means["error"], means["fit_s"]
    table = pd.DataFrame(
        {
            "Error %": error.mean().map(lambda value: f"{100 * value:.2f}"),
            "AUC": means["auc"].mean().map("{:.4f}".format),
            "Brier": means["brier"].mean().map("{:.4f}".format),
            "Fit": seconds.apply(geometric_mean).map(duration),
        }
    )
    if "random_forest" in error:
        reference = error["random_forest"]
        gain = error.rsub(reference, axis=0).round(4)  # Level to 0.01% is a tie.
        ratio = error.apply(error_ratio, reference=reference)
        table["Error ratio"] = ratio.map("{:.3f}".format)
        table["Wins"], table["Losses"] = (gain > 0).sum(), (gain < 0).sum()
    if "forest" in seconds:
        speed = seconds.div(seconds["forest"], axis=0).drop(columns="forest")
        for key, ratios in speed.items():
            table.loc[key, "Speed ratio"] = f"{geometric_mean(ratios):.2f}"
            table.loc[key, "Lowest"] = f"{ratios.min():.2f} ({ratios.idxmin()})"
    return table


def report(run: Run, saved: pd.DataFrame) -> Iterator[str]:
    """Write a summary and the figures by set for each collection, and draw the plot."""
    yield (
        "Fit is the geometric mean over sets. Error ratio, wins and losses are against "
        "the random forest. Speed ratio is a model's fit time over MarginForest's, and "
        "Lowest names the set on which MarginForest compares worst."
    )
    labels = {key: model.label for key, model in MODELS.items()}
    means = {}
    for collection, part in saved.groupby("collection"):
        by_set = _by_set(part)
        if len(shared := by_set.dropna()):
            means[collection] = shared
            title = f"`{collection}`: means over {len(shared)} sets"
            yield markdown(title, summarise(part).rename(index=labels))
        errors = (100 * by_set["error"]).map("{:.2f}".format, na_action="ignore")
        cells = errors + " (" + by_set["fit_s"].map(duration, na_action="ignore") + ")"
        title = f"`{collection}`: error % (fit time) by set"
        yield markdown(title, cells.rename(columns=labels))
    totals = saved.groupby("model")[["fit_cpu_s", "fit_s"]].sum()
    for key, cores in (totals["fit_cpu_s"] / totals["fit_s"]).items():
        if cores > 1.1 * run.threads:
            yield f"Warning: {labels[key]} kept {cores:.1f} cores busy."
    if means:
        _plot(means, run.path(".png"))


def _by_set(saved: pd.DataFrame) -> pd.DataFrame:
    """Average the folds: a row for each set, a column for each figure and model."""
    figures = ["error", "auc", "brier", "fit_s"]
    order = [key for key in MODELS if key in set(saved["model"])]
    means = saved.groupby(["set", "model"])[figures].mean().unstack()
    return means.reindex(columns=pd.MultiIndex.from_product([figures, order]))


def _plot(means: dict[str, pd.DataFrame], path: Path) -> None:
    try:
        from matplotlib.figure import Figure
        from matplotlib.ticker import LogLocator
    except ImportError:
        note("Skipping the plot: matplotlib is not installed.")
        return
    figure = Figure(figsize=(4.2 * len(means) + 2, 3.8), layout="constrained")
    panels = figure.subplots(1, len(means), squeeze=False)[0]
    keys = dict.fromkeys(key for by_set in means.values() for key in by_set["error"])
    styles = {
        key: {"marker": marker, "color": "tab:red" if key in OURS else "dimgray"}
        for key, marker in zip(keys, "o*s^DvPXh<>", strict=False)
    }
    for axes, (collection, by_set) in zip(panels, means.items(), strict=True):
        for key, errors in by_set["error"].items():
            point = geometric_mean(by_set["fit_s"][key]), 100 * errors.mean()
            axes.scatter(*point, s=70, label=MODELS[key].label, **styles[key])
        axes.set(
            title=f"{collection}: {len(by_set)} sets",
            xscale="log",
            xlabel="Fit time in seconds (geometric mean)",
            ylabel="Mean test error in percent",
        )
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
        axes.margins(0.18, 0.1)
        axes.grid(alpha=0.3)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    figure.savefig(path, dpi=130)
    note(f"Wrote {path}")
