"""The saved state: plain, under public names, and refused when damaged or too new."""

import copy
import pickle
import re

import numpy as np
import pytest
import skops.io
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from sklearn.ensemble import RandomForestClassifier

from marginensemble import MarginForestClassifier, prune
from marginensemble._saving.arrays import compress, expand
from tests.saving.format1_cases import ROWS, WEIGHTED, labels, mixed, numbers

y = labels(ROWS)


def restored(cls, state):
    model = cls.__new__(cls)
    model.__setstate__(state)
    return model


def entries(state):
    """Yield each container in a state with each of its keys."""
    if isinstance(state, dict | list):
        for key in list(state) if isinstance(state, dict) else range(len(state)):
            yield state, key
            yield from entries(state[key])


def test_a_file_names_no_class_of_the_package_but_the_estimators(make_any):
    forest = RandomForestClassifier(5).fit(numbers(ROWS), y)
    for model in (make_any().fit(mixed(ROWS), y), prune(forest, numbers(ROWS), y, 3)):
        assert re.findall(rb"marginensemble[\w.]*", pickle.dumps(model, 0)) == [
            b"marginensemble"
        ]
        types = skops.io.get_untrusted_types(data=skops.io.dumps(model))
        own = [name for name in types if not name.startswith("sklearn.")]
        assert own == [f"marginensemble.{type(model).__name__}"]


def test_a_later_format_asks_for_an_upgrade(make):
    state = make().__getstate__() | {"format_version": 3}
    with pytest.raises(ValueError, match=r"format 3.*Upgrade"):
        restored(type(make()), state)


def test_any_entry_that_is_lost_or_changed_is_noticed():
    model = MarginForestClassifier(3, n_subspaces=3, class_weight="balanced")
    state = copy.deepcopy(model.fit(mixed(ROWS), y, **WEIGHTED).__getstate__())
    places = [(state, key) for key in state] + list(entries(state["model"]))
    assert len(places) > 70
    for container, key in places:
        value = container[key]
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.size:
            container[key] = value.copy()
            container[key].view(np.uint8).flat[-1] ^= 1
        else:
            container[key] = "damaged"
        with pytest.raises(ValueError, match="is damaged"):
            restored(type(model), state)
        container[key] = value
    assert restored(type(model), state).oob_score_ == model.oob_score_


@pytest.mark.parametrize("state", [{}, None, {"model": None}, {"format_version": 0}])
def test_what_is_no_state_at_all_is_refused(state):
    with pytest.raises(ValueError, match="is damaged"):
        restored(MarginForestClassifier, state)


class Noting(MarginForestClassifier):
    def fit(self, X, y):
        super().fit(X, y)
        self.note_ = len(y)
        return self


class NotingFirst(MarginForestClassifier):
    def fit(self, X, y):
        self.note_ = len(y)
        return super().fit(X, y)


def test_fit_keeps_what_a_subclass_has_set_but_nothing_of_the_last_model():
    model = NotingFirst(3).fit(numbers(ROWS), y)
    assert (model.note_, hasattr(model, "oob_score_")) == (len(y), True)
    model.set_params(oob_score=False).fit(numbers(ROWS), y)
    assert (model.note_, hasattr(model, "oob_score_")) == (len(y), False)


def test_a_subclass_keeps_its_own_attributes():
    model = pickle.loads(pickle.dumps(Noting(3).fit(numbers(ROWS), y)))
    assert (type(model), model.note_, len(model.estimators_)) == (Noting, len(y), 3)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    arrays.arrays(
        st.sampled_from(["f4", "f8", "i2", "i8", "u8"]),
        st.sampled_from([(3,), (400,), (200, 2)]),
    )
)
def test_compressing_loses_nothing(array):
    with np.errstate(invalid="ignore"):
        (after,) = expand(compress([array]))
    np.testing.assert_array_equal(after, array, strict=True)


def test_small_numbers_and_zeros_take_little_room():
    state = {"small": np.arange(10_000) % 200 * 1.0, "zeros": np.zeros(10**6)}
    assert len(pickle.dumps(compress(state))) < 11_000
