"""Saved trees come back whole, or are refused before the predictor reads them."""

import numpy as np
import pytest

from marginensemble import MarginForestClassifier
from marginensemble._members.trees import Trees
from marginensemble._method.committee import Committee
from marginensemble._trees.storage import from_state, to_state


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=(80, 3)), rng.integers(5, size=80)]
    X[::7, 0] = np.nan
    model = MarginForestClassifier(10, categorical_features=[3], random_state=0)
    model = model.fit(X, rng.integers(3, size=80))._model
    return model.committee.trees, model.encode(X)


def test_every_array_comes_back_with_its_values_and_dtype(fitted):
    for before, after in zip(
        fitted[0], from_state(to_state(fitted[0]), 3), strict=True
    ):
        np.testing.assert_array_equal(before, after, strict=True)


def test_a_shortened_array_is_refused(fitted):
    state = to_state(fitted[0])
    for name, array in state.items():
        with pytest.raises(ValueError, match="inconsistent"):
            from_state(state | {name: array[1:]}, 3)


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
    state = to_state(fitted[0])
    array = state[name].astype(type(value))
    array.flat[0] = value
    with pytest.raises(ValueError, match="inconsistent"):
        from_state(state | {name: array}, 3)


def test_random_damage_is_refused_or_still_gives_probabilities(fitted):
    state, rng, n_refused = to_state(fitted[0]), np.random.default_rng(0), 0
    for name in rng.choice(list(state), 600):
        array = state[name].copy()
        array.view(np.uint8).flat[rng.integers(array.nbytes)] = rng.integers(256)
        try:
            trees = from_state(state | {name: array}, 3)
        except ValueError:
            n_refused += 1
        else:
            shares = Committee.of(Trees(trees, 3)).shares(fitted[1], "soft")
            np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert 100 < n_refused < 500
