"""A kind of member that the package has never heard of works with all of it."""

import pickle
from copy import copy
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnxruntime import InferenceSession
from sklearn.datasets import load_iris

from marginensemble import MarginForestClassifier, export, margins, prune, theory
from marginensemble._members.block import Block
from marginensemble._method.committee import Committee

X, y = load_iris(return_X_y=True)


class Constants(Block):
    """Members that each give the same probabilities to every row."""

    kind = "constants of a test"

    def __init__(self, table):
        super().__init__(X.shape[1], table.shape[1])
        self.table = table

    def __len__(self):
        return len(self.table)

    def vote(self, X, rows, mask, tally):
        for member, shares in enumerate(self.table):
            asked = np.arange(rows.start, rows.stop)
            asked = asked[mask[member, rows]] if mask.size else asked
            if tally.soft.size:
                tally.soft[asked] += shares
            if tally.hard.size:
                tally.hard[asked, shares.argmax()] += 1
            if tally.votes.size:
                tally.votes[member, asked] = shares.argmax()

    def take(self, indices):
        return type(self)(self.table[indices])

    def used_columns(self):
        return np.zeros((len(self), self.n_features), dtype=bool)

    def importances(self):
        return np.zeros(self.n_features)

    def add_to_graph(self, graph, encoded, voting):
        return graph("Identity", self.table.sum(axis=0))

    def to_state(self):
        return {"table": self.table}

    @classmethod
    def from_state(cls, state, n_features, n_classes):
        return cls(state["table"])


class Indivisible(Constants):
    kind = "indivisible constants of a test"
    is_divisible = False


TABLE = np.array([[0.5, 0.3, 0.2], [0.1, 0.2, 0.7]])


@pytest.fixture(scope="module")
def forest():
    return MarginForestClassifier(9, calibrate=False, random_state=0).fit(X, y)


def with_last_two_replaced(forest, block, weights=None):
    blocks = (forest._model.committee.take(range(7)).blocks[0], block)
    committee = Committee(blocks, weights) if weights else Committee.of(*blocks)
    model = copy(forest)
    model._set_model(replace(forest._model, committee=committee))
    return pickle.loads(pickle.dumps(model))


def first_seven(forest):
    pairs = zip(forest.estimators_[:7], forest.estimators_features_, strict=False)
    return np.array([member.predict_proba(X[:, columns]) for member, columns in pairs])


def test_voters_of_a_new_kind_are_saved_counted_pruned_and_exported(forest):
    model = with_last_two_replaced(forest, Constants(TABLE))
    each = np.concatenate([first_seven(forest), TABLE[:, None].repeat(len(y), axis=1)])
    assert_allclose(model.predict_proba(X), each.mean(axis=0))
    counts = (each.argmax(axis=2)[..., None] == np.arange(3)).sum(axis=0)
    assert_allclose(
        margins.ensemble_margins(model, X, y), margins.vote_margins(counts, y)
    )
    assert_array_equal(
        model.estimators_[8].predict(X[:2, model.estimators_features_[8]]), 2
    )
    assert prune(model, X, np.full(len(y), 2), 1).predict(X).min() == 2
    session = InferenceSession(export.to_onnx(model).SerializeToString())
    assert_allclose(session.run(["probabilities"], {"X": X})[0], each.mean(axis=0))


@pytest.mark.parametrize("kind", [Constants, Indivisible])
def test_blocks_count_by_their_weights(forest, kind):
    model = with_last_two_replaced(forest, kind(TABLE), (0.25, 0.75))
    expected = 0.25 * first_seven(forest).mean(axis=0) + 0.75 * TABLE.mean(axis=0)
    assert_allclose(model.predict_proba(X), expected)
    assert_allclose(
        margins.ensemble_margins(model, X, y), margins.vote_margins(expected, y)
    )

    out = np.array([~np.isin(range(len(y)), bag) for bag in model.estimators_samples_])
    unscored = ~out[:7].any(axis=0) | ~out[7:].any(axis=0)
    assert 0 < unscored.mean() < 1
    assert_array_equal(np.isnan(margins.oob_margins(model, X, y)), unscored)


def test_tools_that_need_voters_refuse_a_block_that_has_none(forest):
    model = with_last_two_replaced(forest, Indivisible(TABLE))
    with pytest.raises(ValueError, match="equal voters"):
        prune(model, X, y, 3)
    with pytest.raises(ValueError, match="equal voters"):
        theory.expected_error_curve(model, X, y)
