"""Table 3 of Cai, Zhang and Peng (2008), measured again beside the printed figures."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.tree import DecisionTreeClassifier

import marginensemble
from benchmarks import models
from benchmarks.accuracy import fit_fold
from benchmarks.datasets import folds, load_suite
from benchmarks.models import Model, as_given, one_hot_imputed
from benchmarks.report import Run, markdown

__all__ = ["MODELS", "mark", "record", "report"]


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
        votes = sum(np.rint(p.n_estimators * p.predict_proba(X)) for p in self.parts)
        return votes / votes.sum(axis=1, keepdims=True)


_bagging = partial(BaggingClassifier, n_estimators=100)
MODELS = {
    "adaboost": Model("AdaBoost", _adaboost, one_hot_imputed),
    "bagging": Model("Bagging", _bagging),
    "random_forest": models.MODELS["random_forest"],
    "random_subspace": Model(
        "Random subspaces", partial(_bagging, bootstrap=False, max_features=0.5)
    ),
    "published": Model("Published method", _published, as_given),
    "all_rows": Model("Margins from all rows (leaks)", _published, as_given),
    "subspace": models.MODELS["subspace"],
    "forest": models.MODELS["forest"],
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
    """Cross-validate one column after another."""
    sets = load_suite("paper", run.data, run.sets)
    with Parallel(run.jobs) as parallel:
        for key in run.choose(MODELS, MODELS):
            for name, (X, y) in sets.items():
                splits = folds("paper", y)
                by_repeat = {
                    repeat: _model(key, X, y, n_jobs=run.threads, random_state=repeat)
                    for repeat in {split[0] for split in splits}
                }
                results = parallel(
                    delayed(_row)(key, by_repeat[repeat], X, y, split, fold, run)
                    for fold, (repeat, *split) in enumerate(splits)
                )
                run.save(name, key, results)


def _model(key: str, X: Any, y: np.ndarray, **common: int) -> Model:
    """Return a column's model. Only "all_rows" looks at the data, by design."""
    if key != "all_rows":
        return MODELS[key]
    source = MODELS[key].make(**common).fit(X, y)
    return replace(MODELS[key], make=partial(_Regrown, source))


def _row(
    key: str, model: Model, X: Any, y: np.ndarray, split: Any, fold: int, run: Run
) -> dict[str, float]:
    fitted, scores = fit_fold(model, X, y, split, n_jobs=run.threads, random_state=fold)
    estimate = fitted.gamma_search_.objective if key == "published" else np.nan
    return {"fold": fold, "error": scores["error"], "estimate": estimate}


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
    printed = _printed(run).reindex(index=means.index, columns=means.columns)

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


def _printed(run: Run) -> pd.DataFrame:
    if run.data is None or not (path := run.data / "paper" / "table3.csv").exists():
        return pd.DataFrame(dtype=float)
    names = {"proposed": "published", "estimated": "estimate"}
    return pd.read_csv(path, index_col="dataset").rename(columns=names)


def _text(table: pd.DataFrame, form: str) -> pd.DataFrame:
    return table.map(form.format, na_action="ignore").astype(object)
