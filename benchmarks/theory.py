"""Measure the expected error, pruning and the confidence bounds against test rows.

Every model has 101 members and default parameters, and is fitted in each of four folds;
MarginSubspaceClassifier, which takes longest, in the first two of them.
With --data, eight numeric sets of the "wider" collection are used (the layout is in
benchmarks/datasets.py); without it, data bundled with scikit-learn.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from benchmarks.datasets import folds, load_suite
from benchmarks.report import environment, markdown, note
from marginensemble import (
    MarginForestClassifier,
    MarginSubspaceClassifier,
    bounds,
    prune,
    theory,
)
from marginensemble._fitted import count_votes, read

SETS = (
    "banknote",
    "kc1",
    "letter",
    "magic",
    "optdigits",
    "phoneme",
    "satimage",
    "spambase",
)
BUNDLED_SETS = ("digits", "wine")
MODELS = {
    "MarginForestClassifier": MarginForestClassifier(n_estimators=101, random_state=0),
    "MarginSubspaceClassifier": MarginSubspaceClassifier(
        n_estimators=101, random_state=0
    ),
    "RandomForestClassifier": RandomForestClassifier(101, random_state=0),
}
BOUNDED = "MarginSubspaceClassifier"
SIZES = (1, 5, 21, 101)
PRUNED_SIZES = (5, 21)

Rows = tuple[np.ndarray, np.ndarray]
Records = Iterator[dict[str, Any]]


def random_committee_error(model: Any, test: Rows, k: int) -> float:
    """Return the mean test error of the hard votes of 20 random sets of k members."""
    ensemble, rng = read(model), np.random.default_rng(0)
    matrix, labels = ensemble.encode_labelled(*test)
    committee = ensemble.committee
    draws = [np.sort(rng.choice(len(committee), k, replace=False)) for _ in range(20)]
    counts = [committee.take(drawn).shares(matrix, "hard") for drawn in draws]
    return float(np.mean(np.argmax(counts, axis=2) != labels))


def expected_errors(model: Any, train: Rows, test: Rows) -> Records:
    """Predict the error at each size from out-of-bag votes, and measure it."""
    counts, labels = count_votes(model, *train, oob=True)
    estimates = theory.expected_error(counts, labels, SIZES).error
    plug_ins = np.nanmean(theory.plurality_error(counts, labels, SIZES, ties="fair"), 0)
    for k, estimate, plug_in in zip(SIZES, estimates, plug_ins, strict=True):
        measured = random_committee_error(model, test, k)
        yield {"k": k, "test": measured, "estimate": estimate, "plug-in": plug_in}


def pruned_errors(model: Any, train: Rows, test: Rows) -> Records:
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


def confidence_bounds(model: Any, train: Rows, test: Rows) -> Records:
    """Bound the error out of bag, and by refitting without a fifth of the rows."""
    X, held_X, y, held_y = train_test_split(*train, test_size=0.2, random_state=0)
    smaller = clone(model).fit(X, y)
    yield {
        "test error": 1 - model.score(*test),
        "oob_bound": bounds.oob_bound(model, *train),
        "test error, fitted on 80%": 1 - smaller.score(*test),
        "holdout_bound": bounds.holdout_bound(smaller, held_X, held_y),
    }


def measure(data: Path | None) -> list[pd.DataFrame]:
    """Return the records of the three benchmarks, one for each fold, model and size."""
    found: dict[Any, list[dict[str, Any]]] = {
        task: [] for task in (expected_errors, pruned_errors, confidence_bounds)
    }
    suite = load_suite("wider", data, BUNDLED_SETS if data is None else SETS)
    for name, (frame, y) in suite.items():
        note(name)
        X = frame.to_numpy(dtype=float)
        for key, unfitted in MODELS.items():
            for _, train, test in folds("wider", y)[: 2 if key == BOUNDED else None]:
                model = clone(unfitted).fit(X[train], y[train])
                for task, records in found.items():
                    if task is not confidence_bounds or key == BOUNDED:
                        rows = task(model, (X[train], y[train]), (X[test], y[test]))
                        records += [{"set": name, "model": key} | row for row in rows]
    return [pd.DataFrame(records) for records in found.values()]


def tables(
    expected: pd.DataFrame, pruned: pd.DataFrame, bounded: pd.DataFrame
) -> Iterator[str]:
    """Write the means over the folds, in percent."""
    by_set = expected.groupby(["model", "k", "set"]).mean()
    summary = by_set.groupby(["model", "k"]).mean()
    for column in ("estimate", "plug-in"):
        gaps = (by_set[column] - by_set["test"]).abs()
        summary[f"{column}, mean gap"] = gaps.groupby(["model", "k"]).mean()
    yield _table("Expected and measured error", _percent(summary))

    by_set = pruned.groupby(["model", "k", "set"]).mean()
    summary = _percent(by_set.groupby(["model", "k"]).mean())
    for column in ("on training rows", "on held-out rows"):
        wins = (by_set[column] < by_set["random"]).groupby(["model", "k"])
        summary[column] += wins.agg(lambda won: f" ({won.sum()}/{len(won)})")
    yield _table("Error after pruning (sets on which it beats random)", summary)

    by_set = bounded.drop(columns="model").groupby("set").mean()
    yield _table(f"Bounds at 95% confidence for {BOUNDED}", _percent(by_set))


def _percent(table: pd.DataFrame) -> pd.DataFrame:
    return table.map(lambda share: f"{100 * share:.1f}")


def _table(title: str, table: pd.DataFrame) -> str:
    flat = table.reset_index()
    return markdown(title, flat.set_index(flat.columns[0]), corner=flat.columns[0])


def main(argv: list[str] | None = None) -> None:
    """Run the command line."""
    parser = argparse.ArgumentParser("python -m benchmarks.theory", description=__doc__)
    parser.add_argument("--data", type=Path, metavar="DIR")
    data = parser.parse_args(argv).data
    try:
        with threadpool_limits(1):
            records = measure(data)
    except FileNotFoundError as error:
        parser.error(f"--data lacks {error.filename}; see benchmarks/datasets.py")
    if records[0].empty:
        parser.error(f"--data holds none of the sets {', '.join(SETS)}")
    print(*tables(*records), f"Measured on {environment()}.", sep="\n\n")


if __name__ == "__main__":
    main()
