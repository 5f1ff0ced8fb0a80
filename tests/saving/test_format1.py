"""Models saved by release 0.1.0 open whole, and answer as they did."""

import gzip
import json
import pickle
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
import skops.io
from sklearn.base import clone

from marginensemble._trees.layout import PROJECTION
from tests.saving.format1_cases import CASES, FOLDER, ROWS, labels, numbers, observe


def skip_unless_loadable(name):
    if not name.startswith("forest") and not sklearn.__version__.startswith("1.9."):
        pytest.skip("scikit-learn opens its own estimators only in the same version")


def assert_answers_as_before(name, model):
    seen = observe(name, model)
    with np.load(FOLDER / f"{name}.npz") as before:
        assert set(before) == set(seen)
        for key, expected in before.items():
            if expected.dtype.kind == "f":
                np.testing.assert_allclose(seen[key], expected, 1e-12, err_msg=key)
            else:
                np.testing.assert_array_equal(seen[key], expected, err_msg=key)


@pytest.mark.parametrize("name", CASES)
def test_a_pickle_answers_as_before_and_so_does_its_new_copy(name):
    skip_unless_loadable(name)
    model = pickle.loads(gzip.decompress((FOLDER / f"{name}.pickle.gz").read_bytes()))
    assert_answers_as_before(name, model)
    assert_answers_as_before(name, pickle.loads(pickle.dumps(model)))
    assert type(clone(model)) is type(model)


@pytest.mark.parametrize("name", ["forest_weighted", "subspace_mixed"])
def test_files_of_joblib_and_skops_answer_as_before(name):
    skip_unless_loadable(name)
    for mmap_mode in (None, "r"):
        assert_answers_as_before(
            name, joblib.load(FOLDER / f"{name}.joblib", mmap_mode)
        )
    trusted = skops.io.get_untrusted_types(file=FOLDER / f"{name}.skops")
    assert_answers_as_before(name, skops.io.load(FOLDER / f"{name}.skops", trusted))


def test_unfitted_estimators_open_and_can_be_fitted():
    skip_unless_loadable("subspace")
    for estimator in pickle.loads((FOLDER / "unfitted.pickle").read_bytes()):
        assert estimator.n_subspaces == 7
        X, y = numbers(ROWS), labels(ROWS)
        assert estimator.fit(X, y).score(X, y) > 0.6


def test_a_file_opens_before_the_package_is_imported():
    code = "import joblib, sys; print(len(joblib.load(sys.argv[1]).estimators_))"
    command = [sys.executable, "-c", code, FOLDER / "forest_weighted.joblib"]
    assert subprocess.check_output(command, text=True).split() == ["9"]


def test_every_kind_of_split_is_read_as_before():
    model = pickle.loads((FOLDER / "forest_format_1.pickle").read_bytes())
    expected = json.loads((FOLDER / "forest_format_1.json").read_text())
    table = pd.DataFrame(expected.pop("table"))
    trees = model._model.committee.trees
    n_terms = np.diff(trees.term_start)
    assert set(n_terms.clip(max=2)) == {0, 1, 2}  # on numbers, on levels, and oblique
    assert set(trees.missing_right[trees.column != PROJECTION]) == {False, True}
    assert np.isinf(trees.threshold).any()
    assert model.predict(table).tolist() == expected.pop("labels")
    np.testing.assert_allclose(
        model.predict_proba(table), expected.pop("probabilities")
    )
    assert [bag.tolist() for bag in model.estimators_samples_] == expected.pop("bags")
    for name, value in expected.items():
        np.testing.assert_allclose(
            getattr(model, name), np.array(value, float), rtol=1e-6
        )
    assert "MarginForestClassifier" in repr(model)
