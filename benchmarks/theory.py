"""The expected error, pruning and the confidence bounds, measured against test rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import train_test_split

from benchmarks import measure, models
from benchmarks.datasets import WIDER_MAX_ROWS, folds
from benchmarks.report import Rows, Run, markdown
from marginensemble import bounds, prune, theory
from marginensemble._fitted import read

__all__ = ["MODELS", "SETS", "record", "report"]

MODELS = {key: models.MODELS[key] for key in ("forest", "subspace", "random_forest")}
SETS = ("business",)
BOUNDED = "subspace"  # Only its bags allow the out-of-bag bound.
SIZES = (1, 5, 21, 101)
PRUNED_SIZES = (5, 21)

Labelled = tuple[Any, np.ndarray]
Records = Iterator[dict[str, Any]]


def random_committee_error(model: Any, test: Labelled, k: int) -> float:
    """Return the mean test error of the hard votes of 20 random sets of k members."""
    ensemble, rng = read(model), np.random.default_rng(0)
    matrix, labels = ensemble.encode_labelled(*test)
    committee = ensemble.committee
    draws = [np.sort(rng.choice(len(committee), k, replace=False)) for _ in range(20)]
    counts = [committee.take(drawn).shares(matrix, "hard") for drawn in draws]
    return float(np.mean(np.argmax(counts, axis=2) != labels))


def expected_errors(model: Any, train: Labelled, test: Labelled) -> Records:
    """Predict the error at each size from out-of-bag votes, and measure it."""
    counts, labels = read(model).count_votes(*train, oob=True)
    estimates = theory.expected_error_curve(model, *train, SIZES).error
    plug_ins = np.nanmean(theory.plurality_error(counts, labels, SIZES, ties="fair"), 0)
    for k, estimate, plug_in in zip(SIZES, estimates, plug_ins, strict=True):
        measured = random_committee_error(model, test, k)
        yield {"k": k, "test": measured, "estimate": estimate, "plug-in": plug_in}


def pruned_errors(model: Any, train: Labelled, test: Labelled) -> Records:
    """Prune on the training rows, or on half of the test rows to score the rest."""
    halves = [(test[0][start::2], test[1][start::2]) for start in (0, 1)]
    for k in PRUNED_SIZES:
        scores = [
            prune(model, *seen, k).score(*unseen)
            for seen, unseen in (halves, halves[::-1])
        ]
        yield {
            "k": k,
            "random": random_committee_error(model, test, k),
            "on training rows": 1 - prune(model, *train, k).score(*test),
            "on held-out rows": 1 - np.mean(scores),
            "whole model": 1 - model.score(*test),
        }


def confidence_bounds(model: Any, train: Labelled, test: Labelled) -> Records:
    """Bound the error out of bag, and by refitting without a fifth of the rows."""
    X, held_X, y, held_y = train_test_split(*train, test_size=0.2, random_state=0)
    smaller = clone(model).fit(X, y)
    yield {
        "test error": 1 - model.score(*test),
        "oob_bound": bounds.oob_bound(model, *train),
        "test error, fitted on 80%": 1 - smaller.score(*test),
        "holdout_bound": bounds.holdout_bound(smaller, held_X, held_y),
    }


def record(run: Run) -> None:
    """Measure the models on the first rows of each table."""
    run.fill(_cell, "business", run.choose(MODELS, MODELS))


def _cell(
    key: str, model: models.Model, _: str, X: Any, y: np.ndarray, threads: int
) -> Rows:
    results = []
    for train, test in folds("wider", y[:WIDER_MAX_ROWS])[:2]:
        X_train, X_test = model.encode(measure.rows(X, train), measure.rows(X, test))
        fitted = model.make(n_estimators=max(SIZES), n_jobs=threads, random_state=0)
        fitted.fit(X_train, y[train])
        tasks = [expected_errors, pruned_errors]
        if key == BOUNDED and not fitted.bag_dependence_:  # Categories rule it out.
            tasks.append(confidence_bounds)
        for task in tasks:
            records = task(fitted, (X_train, y[train]), (X_test, y[test]))
            results += [{"task": task.__name__} | record for record in records]
    return results


def report(run: Run, saved: pd.DataFrame) -> Iterator[str]:
    """Write the means over folds and sets, in percent."""
    by_set = _means(saved, expected_errors, ["Model", "k", "set"])
    summary = by_set.groupby(["Model", "k"]).mean()
    for column in ("estimate", "plug-in"):
        gaps = (by_set[column] - by_set["test"]).abs()
        summary[f"{column}, mean gap"] = gaps.groupby(["Model", "k"]).mean()
    yield _table("Expected and measured error", _percent(summary))

    by_set = _means(saved, pruned_errors, ["Model", "k", "set"])
    summary = _percent(by_set.groupby(["Model", "k"]).mean())
    for column in ("on training rows", "on held-out rows"):
        wins = (by_set[column] < by_set["random"]).groupby(["Model", "k"])
        summary[column] += wins.agg(lambda won: f" ({won.sum()}/{len(won)})")
    yield _table("Error after pruning (sets on which it beats random)", summary)

    if BOUNDED in set(saved["model"]):
        title = f"Bounds at 95% confidence for {MODELS[BOUNDED].label}"
        yield _table(title, _percent(_means(saved, confidence_bounds, ["set"])))


def _means(saved: pd.DataFrame, task: Any, keys: list[str]) -> pd.DataFrame:
    """Average one task's records, without the columns that only the others fill."""
    part = saved[saved["task"] == task.__name__].dropna(axis=1, how="all")
    part = part.assign(Model=[MODELS[key].label for key in part["model"]])
    if "k" in keys:
        part = part.astype({"k": int})
    return part.groupby(keys).mean(numeric_only=True)


def _percent(table: pd.DataFrame) -> pd.DataFrame:
    return table.map(lambda share: f"{100 * share:.1f}")


def _table(title: str, table: pd.DataFrame) -> str:
    flat = table.reset_index()
    return markdown(title, flat.set_index(flat.columns[0]), corner=flat.columns[0])
