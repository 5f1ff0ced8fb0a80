"""Table 3 of Cai, Zhang and Peng (2008), measured again beside the printed figures."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    RandomForestClassifier,
)
from sklearn.tree import DecisionTreeClassifier

import marginensemble
from benchmarks import models
from benchmarks.datasets import folds
from benchmarks.measure import trial
from benchmarks.models import Model, as_given, one_hot, one_hot_filled
from benchmarks.report import Rows, Run, markdown

__all__ = ["MODELS", "SETS", "mark", "record", "report"]

SETS = ("paper",)
# The paper's errors in percent.
PRINTED = pd.DataFrame(
    {
        "balance": (18.70, 15.54, 14.34, 7.91, 5.89, 5.75),
        "breast_wisc": (3.31, 4.41, 3.53, 3.76, 2.79, 2.73),
        "bupa": (30.43, 26.66, 28.09, 28.06, 26.57, 25.80),
        "credit_g": (25.23, 25.70, 24.61, 24.06, 22.87, 23.24),
        "crx": (13.72, 13.75, 14.28, 13.49, 11.62, 12.14),
        "echocardio": (11.10, 9.42, 9.59, 10.17, 9.33, 8.50),
        "glass": (11.70, 17.27, 12.83, 13.47, 12.27, 11.37),
        "hayes_roth": (23.11, 21.00, 22.09, 23.46, 18.39, 18.10),
        "heart_cleve": (19.06, 21.21, 18.81, 17.76, 15.58, 16.39),
        "hepatitis": (16.19, 17.12, 16.30, 16.38, 13.06, 13.25),
        "horse_colic": (17.12, 14.49, 15.52, 20.97, 14.60, 14.34),
        "house_votes": (4.90, 3.24, 3.52, 5.60, 2.96, 3.21),
        "ionosphere": (6.01, 7.29, 6.60, 5.74, 5.49, 5.65),
        "pima": (26.21, 24.26, 24.12, 25.27, 23.73, 23.89),
        "promoters": (8.53, 12.55, 9.39, 8.55, 6.73, 6.55),
        "sonar": (13.52, 23.43, 16.29, 20.43, 18.76, 17.20),
        "tic_tac_toe": (0.89, 3.93, 2.79, 11.17, 3.44, 3.48),
        "vehicle": (1.72, 4.68, 2.28, 2.80, 1.75, 1.38),
        "yeast": (37.26, 32.31, 32.53, 33.01, 32.42, 32.02),
    },
    index=[
        "adaboost",
        "bagging",
        "random_forest",
        "random_subspace",
        "published",
        "estimate",
    ],
).T


def _adaboost(n_jobs: int, random_state: int) -> AdaBoostClassifier:
    # A full tree makes no training error, which ends boosting after one round.
    tree = DecisionTreeClassifier(min_samples_leaf=5)
    return AdaBoostClassifier(tree, n_estimators=100, random_state=random_state)


def _published(**changes: Any) -> Any:
    return marginensemble.MarginSubspaceClassifier(
        DecisionTreeClassifier(),
        include_full_space=False,
        n_estimators=100,
        n_pilot_estimators=100,
        max_pilot_samples=None,
    ).set_params(**changes)


class _Regrown:
    """Fresh members in the subspaces that the members of a fitted model have."""

    def __init__(self, source: Any, n_jobs: int, random_state: int) -> None:
        counts = Counter(map(tuple, source.estimators_features_))
        seeds = np.random.default_rng(random_state).integers(2**31, size=len(counts))
        # With a single subspace there is nothing to weigh, so the pilot is a token.
        self.parts = [
            _published(
                subspaces=[list(subspace)],
                n_estimators=count,
                n_pilot_estimators=2,
                gammas=[1.0],
                n_jobs=n_jobs,
                random_state=int(seed),
            )
            for (subspace, count), seed in zip(counts.items(), seeds, strict=True)
        ]

    def fit(self, X: Any, y: np.ndarray) -> "_Regrown":
        for part in self.parts:
            self.classes_ = part.fit(X, y).classes_
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        votes = sum(np.rint(p.n_estimators * p.predict_shares(X)) for p in self.parts)
        return votes / votes.sum(axis=1, keepdims=True)


_bagging = partial(BaggingClassifier, n_estimators=100)
MODELS = {
    "adaboost": Model("AdaBoost", _adaboost, one_hot_filled),
    "bagging": Model("Bagging", _bagging, one_hot),
    "random_forest": Model("Random forest", RandomForestClassifier, one_hot),
    "random_subspace": Model(
        "Random subspaces",
        partial(_bagging, bootstrap=False, max_features=0.5),
        one_hot,
    ),
    "published": Model("Published method", _published, as_given),
    "all_rows": Model("Margins from all rows (leaks)", _published, as_given),
    "subspace": models.MODELS["subspace"],
    "forest": models.MODELS["forest"],
    "ensemble": models.MODELS["ensemble"],
}
RIVALS = {
    "adaboost": "A",
    "bagging": "B",
    "random_forest": "F",
    "random_subspace": "R",
    "estimate": "E",
}
LABELS = {key: model.label for key, model in MODELS.items()}
LABELS["estimate"] = "E (training score)"
COLUMNS = [*list(MODELS)[:5], "estimate", *list(MODELS)[5:]]


def record(run: Run) -> None:
    """Cross-validate every column on every set."""
    run.fill(_cell, "paper", run.choose(MODELS, MODELS))


def _cell(
    key: str, model: Model, collection: str, X: Any, y: np.ndarray, threads: int
) -> Rows:
    results, fold_model = [], model
    for fold, split in enumerate(folds(collection, y)):
        repeat, place = divmod(fold, 10)
        if key == "all_rows" and place == 0:
            # This column looks at the test rows by design, once in each repeat.
            source = model.make(n_jobs=threads, random_state=repeat).fit(X, y)
            fold_model = replace(model, make=partial(_Regrown, source))
        fitted, figures = trial(fold_model, X, y, split, threads, seed=fold)
        estimate = fitted.gamma_search_.objective if key == "published" else np.nan
        results.append({"fold": fold, "error": figures["error"], "estimate": estimate})
    return results


def mark(errors: Any, rival: Any) -> str:
    """Return "+" or "-" if a paired t-test at 95% finds fewer or more errors."""
    gain = np.asarray(rival) - np.asarray(errors)
    critical = stats.t.ppf(0.975, len(gain) - 1)
    if abs(gain.mean()) <= critical * stats.sem(gain):
        return "0"
    return "+" if gain.mean() > 0 else "-"


def report(run: Run, saved: pd.DataFrame) -> Iterator[str]:
    """Write the means, the errors by set and the t-test marks."""
    by_fold = saved.set_index(["set", "fold", "model"])
    errors = 100 * by_fold["error"].unstack()
    if "published" in errors:
        errors["estimate"] = 100 * by_fold["estimate"].unstack()["published"]
    errors = errors[[key for key in COLUMNS if key in errors]]
    means, deviations = errors.groupby("set").mean(), errors.groupby("set").std()
    printed = PRINTED.reindex(index=means.index, columns=means.columns)

    overall = {"Measured": means, "Printed in the paper": printed}
    table = pd.DataFrame({k: v.mean(skipna=False) for k, v in overall.items()})
    table = _text(table.dropna(axis=1, how="all"), "{:.2f}").rename(index=LABELS)
    yield markdown(f"Mean error in percent over {len(means)} sets", table)

    cells = _text(means, "{:.1f}") + _text(deviations, " ± {:.1f}")
    cells += _text(printed, " [{:.1f}]").fillna("")
    title = "Error in percent ± standard deviation over folds [as printed]"
    yield markdown(title, cells.rename(columns=LABELS))

    marks = {
        f"{LABELS[key]} against {'/'.join(map(RIVALS.get, rivals))}": _marks(
            errors, key, rivals
        )
        for key in ("published", "all_rows", *reversed(models.OURS))
        if key in errors and (rivals := _rivals(errors, key))
    }
    if marks:
        yield markdown("Paired t-tests at 95%", pd.DataFrame(marks))


def _rivals(errors: pd.DataFrame, key: str) -> list[str]:
    """E estimates the published method's error, so only that is tested against it."""
    present = [rival for rival in RIVALS if rival in errors]
    return [rival for rival in present if rival != "estimate" or key == "published"]


def _marks(errors: pd.DataFrame, key: str, rivals: list[str]) -> pd.Series:
    marks = {
        name: [mark(part[key], part[rival]) for rival in rivals]
        for name, part in errors[[key, *rivals]].dropna().groupby("set")
    }
    by_rival = list(zip(*marks.values(), strict=True))
    for label, sign in (("Wins", "+"), ("Losses", "-")):
        marks[label] = [str(column.count(sign)) for column in by_rival]
    index = [*errors.index.unique("set"), "Wins", "Losses"]
    return pd.Series({name: "/".join(row) for name, row in marks.items()}, index)


def _text(table: pd.DataFrame, form: str) -> pd.DataFrame:
    return table.map(form.format, na_action="ignore").astype(object)
