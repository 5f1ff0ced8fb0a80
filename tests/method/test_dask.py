"""Fitting on a dask cluster of two processes on loopback."""

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB

from marginensemble import MarginEnsembleClassifier
from marginensemble._members.forest import ForestGrower
from marginensemble._members.learner_grower import LearnerGrower
from marginensemble._trees.boosting import Booster

GROWERS = (ForestGrower, LearnerGrower)


def watch(dask_worker):
    """Make a worker note each copy of the data it gets and each batch it grows."""
    dask_worker.noted = noted = []

    def arrive(grower, state):
        vars(grower).update(state)
        noted.append(("copy", 1))

    def noting(grow):
        def noted_grow(grower, spaces, counts, seeds):
            noted.append(("members", len(spaces)))
            return grow(grower, spaces, counts, seeds)

        return noted_grow

    for grower in GROWERS:
        grower.__setstate__, grower.grow = arrive, noting(grower.grow)


def collect(dask_worker):
    noted = dask_worker.noted.copy()
    dask_worker.noted.clear()
    return noted


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path_factory.mktemp("dask")),
    )
    with cluster, Client(cluster) as client:
        client.run(watch)
        yield client


@pytest.mark.parametrize("max_pilot_samples", [None, 200], ids=["all rows", "a sample"])
def test_workers_grow_the_same_model_from_one_copy_a_stage(
    make, client, monkeypatch, max_pilot_samples
):
    X, y = make_classification(600, 8, n_informative=5, n_classes=3, random_state=0)
    X[:, 0], X[::9, 1] = np.round(X[:, 0]), np.nan
    weights = np.random.default_rng(0).uniform(1, 2, len(y))
    settings = {"max_pilot_samples": max_pilot_samples, "categorical_features": [0]}
    local = make(**settings).fit(X, y, weights)

    client.run(collect)
    for grower in GROWERS:
        monkeypatch.delattr(grower, "grow")  # nothing can be grown in this process
    with joblib.parallel_config(backend="dask"):
        remote = make(**settings).fit(X, y, weights)
        probabilities = remote.predict_proba(X + 0.1)

    n_members = 0
    for noted in client.run(collect).values():
        assert noted.count(("copy", 1)) <= 2
        n_members += sum(count for what, count in noted if what == "members")
    n_pilots = len(local.subspaces_) * local.n_pilot_estimators
    assert n_members == n_pilots + local.n_estimators
    assert_array_equal(remote.subspace_weights_, local.subspace_weights_)
    assert_array_equal(remote.oob_decision_function_, local.oob_decision_function_)
    assert_array_equal(probabilities, local.predict_proba(X + 0.1))
    for pair in zip(*(m._model.committee.trees for m in (remote, local)), strict=True):
        assert_array_equal(*pair, strict=True)


def test_workers_fit_the_same_families(client, monkeypatch):
    X, y = make_classification(200, 5, flip_y=0.3, random_state=0)
    model = MarginEnsembleClassifier(
        ["boosted", "kernel", GaussianNB()], random_state=0
    )
    local = model.fit(X, y).predict_proba(X + 0.1), model.family_errors_
    monkeypatch.delattr(Booster, "_grow")  # nothing can be boosted in this process
    with joblib.parallel_config(backend="dask"):
        model.fit(X, y)
    assert_array_equal(model.predict_proba(X + 0.1), local[0])
    assert model.family_errors_ == local[1]
