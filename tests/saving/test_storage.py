"""The stored form of packed trees: whole when sound, an error when damaged."""

import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from marginensemble import MarginForestClassifier
from marginensemble._trees import PROJECTION, PackedTrees

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=(80, 3)), rng.integers(5, size=80)]
    X[::7, 0] = np.nan
    model = MarginForestClassifier(10, categorical_features=[3], random_state=0)
    return model.fit(X, rng.integers(3, size=80)), X


def restored(state):
    trees = PackedTrees.__new__(PackedTrees)
    trees.__setstate__(state)
    return trees


def test_every_array_comes_back_with_its_values_and_dtype(fitted):
    trees = fitted[0].committee_.trees
    state = trees.__getstate__()
    assert state["children"].itemsize < trees.arrays.children.itemsize
    for before, after in zip(trees.arrays, restored(state).arrays, strict=True):
        np.testing.assert_array_equal(before, after, strict=True)


def test_a_later_format_asks_for_an_upgrade(fitted):
    state = fitted[0].committee_.trees.__getstate__() | {"format_version": 2}
    with pytest.raises(ValueError, match=r"format 2.*Upgrade"):
        restored(state)


def test_a_missing_or_shortened_array_is_refused(fitted):
    state = fitted[0].committee_.trees.__getstate__()
    for name in fitted[0].committee_.trees.arrays._fields:
        for damaged in (state | {name: state[name][1:]}, state | {name: None}):
            with pytest.raises(ValueError, match="damaged"):
                restored(damaged)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("children", 0),  # a cycle
        ("children", 10**6),
        ("children", -(10**6)),
        ("column", 4),
        ("term_column", -1),
        ("entry_class", 3),
        ("entry_weight", 0),
        ("threshold", np.nan),
        ("split_start", -1),
        ("scale", np.inf),
    ],
)
def test_a_value_that_would_lead_the_predictor_astray_is_refused(fitted, name, value):
    state = fitted[0].committee_.trees.__getstate__()
    array = state[name].astype(type(value))
    array.flat[0] = value
    with pytest.raises(ValueError, match="damaged"):
        restored(state | {name: array})


def test_random_damage_is_refused_or_still_gives_probabilities(fitted):
    model, X = copy.deepcopy(fitted)
    trees, rng, n_refused = model.committee_.trees, np.random.default_rng(0), 0
    state = trees.__getstate__()
    for name in rng.choice(trees.arrays._fields, 600):
        array = state[name].copy()
        array.view(np.uint8).flat[rng.integers(array.nbytes)] = rng.integers(256)
        try:
            trees.__setstate__(state | {name: array})
        except ValueError:
            n_refused += 1
        else:
            np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert 100 < n_refused < 500


def test_a_forest_saved_in_format_1_opens_whole():
    """The fixture is never regenerated: a release that cannot open it must migrate."""
    model = pickle.loads((FIXTURES / "forest_format_1.pickle").read_bytes())
    expected = json.loads((FIXTURES / "forest_format_1.json").read_text())
    table = pd.DataFrame(expected.pop("table"))
    trees = model.committee_.trees.arrays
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
