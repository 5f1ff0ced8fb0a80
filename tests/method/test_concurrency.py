"""One seed gives one model, however and wherever it is fitted."""

import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV

from marginensemble import MarginEnsembleClassifier
from marginensemble._method import growing

X, y = make_classification(400, 8, n_informative=5, n_classes=3, random_state=0)
X[:, 0] = np.digitize(X[:, 0], [-1, 0, 1])
MANY = np.tile(X, (100, 1))  # enough rows for prediction to be shared out


def outcome(model):
    if "voting" in model.get_params():
        model.set_params(voting="soft")
    model.set_params(categorical_features=[0]).fit(X, y)
    parts = (
        model.predict_proba(MANY),
        getattr(model, "subspace_weights_", np.empty(0)),
        model.oob_decision_function_,
    )
    return np.concatenate([part.ravel() for part in parts])


@pytest.mark.parametrize(
    ("backend", "n_jobs"), [("threading", 3), ("loky", 2), ("multiprocessing", 2)]
)
def test_any_backend_gives_the_same_bits(make_any, backend, n_jobs):
    expected = outcome(make_any())
    with joblib.parallel_config(backend, max_nbytes=100):  # read-only in the workers
        np.testing.assert_array_equal(outcome(make_any(n_jobs=n_jobs)), expected)


def test_several_threads_fit_at_once(make_any):
    with ThreadPoolExecutor(3) as pool:
        results = list(
            pool.map(outcome, [make_any(), make_any(n_jobs=2), make_any(n_jobs=-1)])
        )
    np.testing.assert_array_equal(results, [outcome(make_any())] * 3)


@pytest.mark.skipif(
    "fork" not in multiprocessing.get_all_start_methods(), reason="no fork"
)
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
@pytest.mark.filterwarnings("ignore:Using fork")
def test_a_forked_child_fits_after_its_parent(make_any):
    expected = outcome(make_any(n_jobs=2))
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        result = pool.submit(outcome, make_any(n_jobs=2)).result(timeout=120)
    np.testing.assert_array_equal(result, expected)


def test_a_parallel_search_scores_as_a_serial_one(make):
    serial, parallel = (
        GridSearchCV(make(n_jobs=n), {"subspace_size": [3, 6]}, cv=2, n_jobs=n).fit(
            X, y
        )
        for n in (None, 2)
    )
    np.testing.assert_array_equal(
        *(s.cv_results_["mean_test_score"] for s in (serial, parallel))
    )


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_only_n_jobs_takes_members_off_the_calling_thread(make, monkeypatch, n_jobs):
    grow, threads = growing._grow_batch, []

    def spy(*args):
        threads.append(threading.current_thread())
        return grow(*args)

    monkeypatch.setattr(growing, "_grow_batch", spy)
    make(n_jobs=n_jobs).fit(X, y)
    assert {thread is threading.current_thread() for thread in threads} == {
        n_jobs is None
    }


def test_an_interrupt_between_batches_stops_the_rest(make, monkeypatch):
    calls = []

    def interrupt(grower, bags, batch, spaces, seeds):
        calls.append(len(spaces))
        raise KeyboardInterrupt

    monkeypatch.setattr(growing, "_grow_batch", interrupt)
    with pytest.raises(KeyboardInterrupt):
        make(n_pilot_estimators=40, max_pilot_samples=None).fit(MANY, np.tile(y, 100))
    assert len(calls) == 1
    assert calls[0] < 40


def test_joblib_may_prefer_processes(make):
    expected = outcome(make())
    with joblib.parallel_config(prefer="processes"):
        np.testing.assert_array_equal(outcome(make(n_jobs=2)), expected)


def test_a_prediction_during_a_refit_is_made_by_one_model(make):
    model = make().fit(X, y)
    expected = model.predict(X)

    class RowsThatRefit:
        def __array__(self, dtype=None, copy=None):
            model.set_params(categorical_features=[0]).fit(X[:, :2], y == 1)
            return X

    np.testing.assert_array_equal(model.predict(RowsThatRefit()), expected)
    assert model.n_features_in_ == 2


def test_an_interrupt_stops_boosting_and_leaves_no_model(monkeypatch):
    calls = []

    def interrupt(booster, chances, weights, turns, seed):
        calls.append(len(turns))
        raise KeyboardInterrupt

    monkeypatch.setattr("marginensemble._trees.boosting.Booster.boost", interrupt)
    model = MarginEnsembleClassifier(["boosted"])
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert len(calls) == 1
    assert calls[0] < 40
    assert not hasattr(model, "classes_")
