"""The models in ``tests/fixtures/format1``, and what is asked of them.

Release 0.1.0 wrote the fixtures by running this file. They are never written again.
"""

import gzip
import pickle
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import skops.io
from scipy import sparse
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from marginensemble import (
    MarginForestClassifier,
    MarginSubspaceClassifier,
    bounds,
    margins,
    prune,
)

FOLDER = Path(__file__).parents[1] / "fixtures" / "format1"
N_ROWS = 90
SMALL = {"n_subspaces": 7, "n_pilot_estimators": 2, "random_state": 0}


def scattered(rows, step):
    """Return whole numbers below 97 that look random, and are the same everywhere."""
    return (rows * rows * step + 7 * rows * step + step) % 97


def labels(rows):
    sums = scattered(rows, 3) + scattered(rows, 5) + 30 * (rows % 4 == 0)
    return np.array(["low", "mid", "top"])[np.digitize(sums, [85, 120])]


def numbers(rows):
    X = np.column_stack([scattered(rows, step) / 8 for step in (3, 5, 11, 13)])
    X[:, 3] += 1.7e9  # float32 would merge these
    return X


def mostly_zeros(rows):
    X = np.column_stack([scattered(rows, step) for step in range(3, 15)])
    return sparse.csr_array(X * (X > 55) / 4)


def mixed(rows):
    a, b, c = (scattered(rows, step) for step in (3, 5, 11))
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(a, unit="D")
    return pd.DataFrame(
        {
            "number": np.where(rows % 7 == 0, np.nan, a / 4),
            "flag": rows % 4 == 0,
            "nullable": pd.array(np.where(rows % 9 == 0, None, b), "Int64"),
            "huge": 2**62 + b,
            "word": np.array(["Oslo", "oslo", "Lima ", None], object)[b // 25],
            "many": [f"level {value}" for value in a // 3],
            "digits": [f"{value:03}" for value in b // 12],
            "category": pd.Categorical(np.array([1, 2.5, 4])[a // 33]),
            "ordered": pd.Categorical.from_codes(b // 33, ["S", "M", "L"], True),
            "code": c % 5,
            "identifier": [f"row {row}" for row in rows],
            "decimal text": [f"{value / 8:.3f}" for value in b],
            "date": days,
            "zoned": days.tz_localize("Asia/Tokyo"),
            "date text": days.strftime("%Y-%m-%d %H:%M"),
            "month text": days.strftime("%b %Y"),
            "duration": pd.to_timedelta(b, unit="min"),
            "clock text": [f"{value // 5}:{value % 60:02}" for value in a],
            "empty": None,
        }
    )


def forest(**parameters):
    return MarginForestClassifier(9, **SMALL, **parameters)


def subspace(estimator=None, **parameters):
    return MarginSubspaceClassifier(estimator, 7, **SMALL, **parameters)


ROWS, NEW_ROWS = np.arange(N_ROWS), np.arange(N_ROWS, N_ROWS + 25)
WEIGHTED = {"sample_weight": ROWS % 5, "groups": ROWS // 2}
CODED = {"categorical_features": ["code"]}
LINEAR = make_pipeline(StandardScaler(), LogisticRegression())

# A name gives the estimator, its table, further arguments of fit, and the pruned size.
CASES = {
    "forest_numbers": (forest(), numbers, {}, None),
    "forest_mixed": (forest(**CODED), mixed, {}, None),
    "forest_sparse": (forest(voting="hard", max_depth=3), mostly_zeros, {}, None),
    "forest_weighted": (forest(class_weight="balanced"), mixed, WEIGHTED, None),
    "forest_pruned": (forest(**CODED), mixed, {}, 3),
    "subspace_numbers": (subspace(), numbers, {}, None),
    "subspace_mixed": (subspace(voting="soft", **CODED), mixed, WEIGHTED, None),
    "subspace_sparse": (subspace(class_weight={"low": 3}), mostly_zeros, {}, None),
    "subspace_learners": (
        subspace([LINEAR, DecisionTreeClassifier()], voting="soft"),
        mixed,
        {},
        None,
    ),
    "subspace_pruned": (subspace(), numbers, {}, 3),
    "random_forest_pruned": (RandomForestClassifier(7, random_state=0), numbers, {}, 3),
    "bagging_pruned": (
        BaggingClassifier(n_estimators=7, max_features=3, random_state=0),
        numbers,
        {},
        3,
    ),
}


def observe(name, model):
    """Return a model's answers as a flat dictionary of arrays."""
    table, pruned_size = CASES[name][1], CASES[name][3]
    X, y, X_new = table(ROWS), labels(ROWS), table(NEW_ROWS)
    seen = {
        "probabilities": model.predict_proba(X_new),
        "labels": model.predict(X_new),
        "margins": margins.ensemble_margins(model, X_new, labels(NEW_ROWS)),
        "bags": np.concatenate(model.estimators_samples_),
        "bag sizes": [len(bag) for bag in model.estimators_samples_],
    }
    for attribute in (
        "classes_",
        "n_features_in_",
        "feature_names_in_",
        "feature_importances_",
        "subspace_styles_",
        "subspace_weights_",
        "gamma_",
        "estimators_spaces_",
        "oob_score_",
        "oob_decision_function_",
        "oob_margins_",
        "selected_",
        "bag_dependence_",
    ):
        if hasattr(model, attribute):
            seen[attribute] = getattr(model, attribute)
    if not pruned_size:
        seen["margins out of bag"] = margins.oob_margins(model, X, y)
    if name == "subspace_numbers":
        seen["bound"] = bounds.oob_bound(model, X, y, delta=0.9)
    if hasattr(model, "subspaces_"):
        seen["subspaces"] = np.concatenate(model.subspaces_)
        seen["objectives"] = model.gamma_search_.objectives
        members = zip(model.estimators_, model.estimators_features_, strict=True)
        seen["members"] = [
            member.predict_proba(getattr(X_new, "iloc", X_new)[:, columns])
            for member, columns in members
        ]
    return {key: _plain(value) for key, value in seen.items()}


def _plain(value):
    array = np.asarray(value)
    return array.astype(str) if array.dtype == object else array


def write_fixtures():
    for name, (estimator, table, arguments, pruned_size) in CASES.items():
        model = estimator.fit(table(ROWS), labels(ROWS), **arguments)
        if pruned_size:
            model = prune(model, table(NEW_ROWS), labels(NEW_ROWS), pruned_size)
        (FOLDER / f"{name}.pickle.gz").write_bytes(gzip.compress(pickle.dumps(model)))
        np.savez_compressed(FOLDER / f"{name}.npz", **observe(name, model))
        if name in ("forest_weighted", "subspace_mixed"):
            joblib.dump(model, FOLDER / f"{name}.joblib")
            skops.io.dump(model, FOLDER / f"{name}.skops", compression=8)
    (FOLDER / "unfitted.pickle").write_bytes(pickle.dumps([forest(), subspace(LINEAR)]))


if __name__ == "__main__":
    write_fixtures()
