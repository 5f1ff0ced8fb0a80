"""Saved models give the same bits when they are loaded in another process."""

import copy
import pickle
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from marginensemble import (
    MarginEnsembleClassifier,
    MarginForestClassifier,
    MarginSubspaceClassifier,
)

# Run here before saving, and in the new process after loading.
OBSERVE = """
def observe(model, X):
    if hasattr(model, "family_weights_"):
        return {
            "probabilities": model.predict_proba(X),
            "out of bag": model.oob_decision_function_,
            "families": [model.family_weights_, model.family_errors_],
            "importances": model.feature_importances_,
        }
    member, columns = model.estimators_[0], model.estimators_features_[0]
    return {
        "probabilities": model.predict_proba(X),
        "labels": model.predict(X),
        "one row": model.predict_proba(X[:1]),
        "member": member.predict_proba(X.iloc[:, columns]),
        "bags": list(model.estimators_samples_),
        "margins": model.oob_margins_,
        "weights": model.subspace_weights_,
        "names": model.feature_names_in_,
    }
"""
LOAD = """
import pathlib, pickle, sys
import joblib, skops.io

for folder in map(pathlib.Path, sys.argv[1:]):
    X, trusted = pickle.loads((folder / "inputs").read_bytes())
    models = {
        "pickle": pickle.loads((folder / "pickle").read_bytes()),
        "joblib": joblib.load(folder / "joblib"),
        "memory-mapped": joblib.load(folder / "joblib", mmap_mode="r"),
        "skops": skops.io.load(folder / "skops", trusted=trusted),
    }
    seen = {form: observe(model, X) for form, model in models.items()}
    (folder / "seen").write_bytes(pickle.dumps(seen))
"""


def table(seed):
    """Make a table with every kind of column, and its labels."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "x": rng.normal(size=150),
            "gaps": np.where(rng.random(150) < 0.2, np.nan, rng.random(150)),
            "city": [f"city{i}" for i in rng.zipf(1.5, 150)],
            "size": pd.Categorical(rng.choice([1, 2.5, 4], 150)),
            "key": rng.integers(2**62, 2**62 + 99, size=150),
            "time": pd.to_datetime(rng.integers(10**18, size=150)),
            "empty": None,
        }
    )
    return X, pd.Series(np.where(X.city == "city1", "a", np.where(X.x > 0, "b", "c")))


SMALL = {
    "n_estimators": 7,
    "n_subspaces": 5,
    "n_pilot_estimators": 2,
    "random_state": 0,
}
MODELS = {
    "ensemble": MarginEnsembleClassifier(random_state=0),
    "kernel": MarginEnsembleClassifier(["kernel"], random_state=0),
    "boosted": MarginEnsembleClassifier(["boosted"], random_state=0),
    "forest": MarginForestClassifier(class_weight="balanced", **SMALL),
    "trees": MarginSubspaceClassifier(class_weight="balanced", **SMALL),
    "pipelines": MarginSubspaceClassifier(
        estimator=make_pipeline(StandardScaler(), LogisticRegression()), **SMALL
    ),
}


@pytest.fixture(scope="module")
def observations(tmp_path_factory):
    """Give what each model does before saving, and after loading in each format."""
    namespace, before = {}, {}
    exec(OBSERVE, namespace)
    folders = {name: tmp_path_factory.mktemp(name) for name in MODELS}
    new, rows = table(1)[0], np.arange(150)
    for name, folder in folders.items():
        model = MODELS[name].fit(*table(0), sample_weight=rows % 5, groups=rows // 2)
        before[name] = namespace["observe"](model, new)
        (folder / "pickle").write_bytes(pickle.dumps(model))
        joblib.dump(model, folder / "joblib")
        skops.io.dump(model, folder / "skops")
        trusted = skops.io.get_untrusted_types(file=folder / "skops")
        assert all(t.startswith(("marginensemble.", "sklearn.")) for t in trusted)
        (folder / "inputs").write_bytes(pickle.dumps((new, trusted)))
    subprocess.run(
        [sys.executable, "-c", OBSERVE + LOAD, *folders.values()], check=True
    )
    return {
        name: (before[name], pickle.loads((folder / "seen").read_bytes()))
        for name, folder in folders.items()
    }


@pytest.mark.parametrize("form", ["pickle", "joblib", "memory-mapped", "skops"])
@pytest.mark.parametrize("name", MODELS)
def test_a_model_round_trips_exactly_in_a_new_process(observations, name, form):
    before, after = observations[name]
    assert_equal(after[form], before)


def test_predicting_does_not_change_what_is_saved(make_any):
    model = make_any().fit(*table(0))
    before = joblib.hash(model)
    expected = model.predict_proba(table(1)[0])
    assert joblib.hash(model) == before
    assert_equal(copy.deepcopy(model).predict_proba(table(1)[0]), expected)


def test_a_saved_model_does_not_hold_the_training_table(make):
    X = np.random.default_rng(0).normal(size=(2000, 50))
    X[:, :25] = np.sign(X[:, :1])
    model = make(n_estimators=3, n_subspaces=2).fit(X, X[:, 0] > 0)
    assert len(pickle.dumps(model)) < X.nbytes / 4
