"""Error, log loss and time on public tables, beside the peers."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.datasets import COLLECTIONS, folds
from benchmarks.measure import geometric_mean, trial, warm_up
from benchmarks.models import MODELS, OURS, Model
from benchmarks.report import Rows, Run, duration, markdown, note, percent

__all__ = ["MODELS", "SETS", "compare", "record", "report", "summarise"]

SETS = COLLECTIONS
DEFAULT = ("ensemble", "forest", "random_forest", "onedal", "lightgbm")
RIVALS = {
    "ensemble": ("random_forest", "lightgbm", "catboost"),
    "forest": ("random_forest", "onedal"),
    "subspace": ("random_forest",),
}
LABELS = {key: model.label for key, model in MODELS.items()}
TIMES = {"fit_s": "Fit", "batch_s_per_row": "Batch, per row", "one_row_s": "One row"}
# The offsets keep sets with almost no errors from ruling a ratio.
RATIOS = {"error": ("Error ratio", 0.005), "log_loss": ("Log-loss ratio", 0.01)}
FIGURES = [*RATIOS, "brier", "oob_gap", *TIMES]

_warm: set[str] = set()  # The models that this process has fitted.


def record(run: Run) -> None:
    """Cross-validate the models. The collection `large` runs only if it is named."""
    models = run.choose(MODELS, DEFAULT)
    for collection in COLLECTIONS:
        if collection != "large" or run.sets:
            run.fill(_cell, collection, models)


def _cell(
    key: str, model: Model, collection: str, X: Any, y: np.ndarray, threads: int
) -> Rows:
    if key not in _warm:
        warm_up(model, threads)
        _warm.add(key)
    splits = folds(collection, y)
    budget = 0.05 / len(splits)
    return [
        trial(model, X, y, split, threads, seed, budget)[1]
        for seed, split in enumerate(splits)
    ]


def summarise(means: pd.DataFrame) -> pd.DataFrame:
    """Average each model's figures over sets. Ratios are to the random forest's."""
    table = pd.DataFrame({"Error %": means["error"].mean().map(percent)})
    table["Log loss"] = means["log_loss"].mean().map("{:.3f}".format)
    table["Brier"] = means["brier"].mean().map("{:.4f}".format)
    if "random_forest" in table.index:
        for figure, (title, offset) in RATIOS.items():
            values = means[figure] + offset
            ratios = values.div(values["random_forest"], axis=0).apply(geometric_mean)
            table[title] = ratios.map("{:.3f}".format)
    gaps = 100 * means["oob_gap"].mean()
    table["Out-of-bag gap"] = gaps.map("{:+.2f}".format, na_action="ignore")
    for figure, title in TIMES.items():
        table[title] = means[figure].apply(geometric_mean).map(duration)
    return table


def compare(means: pd.DataFrame, ours: str, rival: str) -> dict[str, Any]:
    """Count the sets with fewer and more errors than a rival, and divide the times."""
    # Errors that are level to a hundredth of a point make a tie.
    gain = (means["error", rival] - means["error", ours]).round(4)
    row = {"Wins": (gain > 0).sum(), "Losses": (gain < 0).sum()}
    speed = {figure: means[figure, rival] / means[figure, ours] for figure in TIMES}
    for figure, title in TIMES.items():
        row[title] = f"{geometric_mean(speed[figure]):.2f}x"
    return row | {
        "Worst fit": f"{speed['fit_s'].min():.2f}x ({speed['fit_s'].idxmin()})"
    }


def report(run: Run, saved: pd.DataFrame) -> Iterator[str]:
    """Write the means, the comparisons and `business` by set, and draw the figure."""
    by_set = {
        collection: _by_set(saved[saved["collection"] == collection])
        for collection in COLLECTIONS
        if collection in set(saved["collection"])
    }
    # A mean is fair only over the sets that all of the models have run.
    shared = {
        collection: means[complete]
        for collection, means in by_set.items()
        if (complete := means["error"].notna().all(axis=1)).any()
    }
    pairs = {}
    for collection, means in shared.items():
        title = f"`{collection}`: means over {len(means)} sets"
        yield markdown(title, summarise(means).rename(index=LABELS))
        for ours, rivals in RIVALS.items():
            for rival in rivals:
                if {ours, rival} <= set(means["error"]):
                    label = f"`{collection}`: {LABELS[ours]} against {LABELS[rival]}"
                    pairs[label] = compare(means, ours, rival)
    if pairs:
        title = "Sets won and lost on error, and the rival's time over ours"
        yield markdown(title, pd.DataFrame(pairs).T)
    if (means := by_set.get("business")) is not None:
        errors = means["error"].map(percent, na_action="ignore")
        cells = errors + " (" + means["fit_s"].map(duration, na_action="ignore") + ")"
        title = "`business`: error % (fit time) by set"
        yield markdown(title, cells.rename(columns=LABELS))
    if shared:
        _plot(shared, run.path(".png"))


def _by_set(saved: pd.DataFrame) -> pd.DataFrame:
    """Average the folds: a row for each set, a column for each figure and model."""
    order = [key for key in MODELS if key in set(saved["model"])]
    means = saved.groupby(["set", "model"])[FIGURES].mean().astype(float).unstack()
    return means.reindex(columns=pd.MultiIndex.from_product([FIGURES, order]))


def _plot(collections: dict[str, pd.DataFrame], path: Path) -> None:
    try:
        from matplotlib.figure import Figure
        from matplotlib.ticker import LogLocator
    except ImportError:
        note("Skipping the figure: matplotlib is not installed.")
        return
    # Two panels still read well at the width of a page.
    shown = list(collections.items())[:2]
    figure = Figure(figsize=(4.4 * len(shown) + 1.8, 3.8), layout="constrained")
    panels = figure.subplots(1, len(shown), squeeze=False)[0]
    markers = dict(zip(MODELS, "*oPs^Dv", strict=True))
    handles = {}
    for axes, (collection, means) in zip(panels, shown, strict=True):
        for key, errors in means["error"].items():
            handles[key] = axes.scatter(
                geometric_mean(means["fit_s", key]),
                100 * errors.mean(),
                s=220 if key == "ensemble" else 70,
                marker=markers[key],
                color="tab:red" if key in OURS else "dimgray",
            )
        axes.set(
            title=f"{len(means)} real tables ({collection})",
            xscale="log",
            xlabel="Fit time in seconds (geometric mean)",
            ylabel="Mean test error in percent",
        )
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
        axes.margins(0.15, 0.12)
        axes.set_axisbelow(True)
        axes.grid(alpha=0.3)
    keys = [key for key in MODELS if key in handles]
    figure.legend(
        map(handles.get, keys),
        map(LABELS.get, keys),
        loc="outside right center",
        frameon=False,
        labelspacing=1,
    )
    figure.savefig(path, dpi=130)
    note(f"Wrote {path}")
