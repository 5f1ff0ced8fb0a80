"""The forest takes a random forest's parameters, and means the same by them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score, log_loss

from marginensemble import MarginForestClassifier, bounds, margins, prune
from marginensemble._method.calibration import calibrate
from tests.trees.twins import leaf_of

DATA = make_classification(900, 6, n_informative=4, flip_y=0.1, random_state=0)
(X, y), OTHER, TEST = ((DATA[0][i::3], DATA[1][i::3]) for i in range(3))
OOB = ("oob_score_", "oob_decision_function_", "oob_margins_")


def forest(n_estimators=21, **parameters):
    return MarginForestClassifier(n_estimators, random_state=0, **parameters)


def each_member(model, X):
    members = zip(model, model.estimators_features_, strict=True)
    return np.array(
        [member.predict_proba(X[:, columns]) for member, columns in members]
    )


@pytest.mark.parametrize("oob_score", ["auto", True, False, f1_score])
def test_oob_score_changes_the_attributes_and_no_prediction(oob_score):
    model, default = forest(oob_score=oob_score).fit(X, y), forest().fit(X, y)
    assert_array_equal(model.predict_proba(X), default.predict_proba(X))
    assert model.temperature_ != 1
    assert [hasattr(model, name) for name in OOB] == [oob_score is not False] * 3


def test_a_callable_scores_the_rows_that_have_votes():
    with pytest.warns(UserWarning, match="are in every bag"):
        model = forest(5, oob_score=f1_score).fit(X, np.array(["no", "yes"])[y])
    voted = ~np.isnan(model.oob_margins_)
    assert not voted.all()
    winners = model.oob_decision_function_[voted].argmax(axis=1)
    assert model.oob_score_ == f1_score(y[voted], winners)


@pytest.mark.parametrize("class_weight", [None, {0: 1, 1: 20}])
def test_without_bootstrap_every_tree_gets_every_row(class_weight):
    model = forest(bootstrap=False, class_weight=class_weight, min_samples_leaf=1).fit(
        X, y
    )
    assert_array_equal(model.estimators_samples_, [range(len(y))] * 21)
    assert (each_member(model, X).argmax(axis=2) == y).all()
    assert model.score(*TEST) > 0.75
    assert not any(hasattr(model, name) for name in OOB)
    assert model.temperature_ == 1


def test_without_bootstrap_class_weights_reach_the_trees():
    constant = np.zeros((len(y), 1))
    model = forest(bootstrap=False, class_weight={0: 1, 1: 3}).fit(constant, y)
    expected = 3 * y.sum() / (3 * y.sum() + (1 - y).sum())
    assert model.predict_shares([[0]])[0, 1] == pytest.approx(expected, 1e-3)


@pytest.mark.parametrize(
    "parameters", [{"oob_score": True}, {"oob_score": f1_score}, {"max_samples": 0.5}]
)
def test_what_needs_bags_is_refused_without_bootstrap(parameters):
    with pytest.raises(ValueError, match=f"bootstrap=True or {next(iter(parameters))}"):
        forest(bootstrap=False, **parameters).fit(X, y)


def test_a_warm_start_keeps_its_members_and_scores_all_of_them_out_of_bag():
    model = forest(10, warm_start=True, calibrate=False).fit(X, y)
    before, weights = each_member(model, TEST[0]), model.subspace_weights_
    model = pickle.loads(pickle.dumps(model)).set_params(n_estimators=20).fit(X, y)
    after = each_member(model, TEST[0])
    assert_array_equal(after[:10], before)
    assert len(np.unique(after, axis=0)) == 20
    assert_array_equal(model.subspace_weights_, weights)
    assert_allclose(model.predict_proba(TEST[0]), after.mean(axis=0))

    out = np.array([~np.isin(range(len(y)), bag) for bag in model.estimators_samples_])
    voted = out.any(axis=0)
    sums = (each_member(model, X) * out[:, :, None]).sum(axis=0)
    expected = sums[voted] / out.sum(axis=0)[voted, None]
    assert_allclose(model.oob_decision_function_[voted], expected)


@pytest.mark.parametrize("change", ["rows", "weights"])
def test_a_warm_start_on_other_rows_drops_the_out_of_bag_results(change):
    model = forest(10, warm_start=True, styles="oblique").fit(X, y)
    before = each_member(model, TEST[0])
    other = (
        (OTHER[0] * 3 + 1, OTHER[1]) if change == "rows" else (X, y, np.arange(300) % 3)
    )
    model = pickle.loads(pickle.dumps(model.set_params(n_estimators=15).fit(*other)))
    after = each_member(model, TEST[0])
    assert_array_equal(after[:10], before)
    assert_allclose(model.predict_shares(TEST[0]), after.mean(axis=0))
    assert not any(hasattr(model, name) for name in (*OOB, "estimators_samples_"))
    with pytest.raises(ValueError, match="warm_start"):
        margins.oob_margins(model, *other[:2])
    with pytest.raises(ValueError, match="fitted or pruned on"):
        bounds.holdout_bound(model, *other[:2])
    assert len(prune(model, *other[:2], 3)) == 3


def test_a_warm_start_keeps_the_first_reading_of_columns_and_classes():
    table = pd.DataFrame(
        {"city": np.array(["Oslo", "Lima", "Rome"])[np.arange(60) % 3]}
    )
    labels = np.arange(60) % 3
    model = forest(9, warm_start=True).fit(table, labels)
    model.set_params(n_estimators=11).fit(table[labels > 0], labels[labels > 0])
    assert_array_equal(model.predict(table), labels)
    model.set_params(n_estimators=13)
    with pytest.raises(ValueError, match="not seen at fit"):
        model.fit(table, labels + 1)
    with pytest.raises(ValueError, match="feature names"):
        model.fit(table.assign(more=1), labels)
    assert len(model) == 11


def test_a_warm_start_cannot_shrink_and_warns_if_it_cannot_grow():
    model = forest(9, warm_start=True, oob_score=False).fit(X, y)
    before = model.predict_proba(X)
    with pytest.warns(UserWarning, match="without increasing n_estimators"):
        model.set_params(oob_score=True).fit(X, y)
    assert_array_equal(model.predict_proba(X), before)
    assert model.oob_score_ == forest(9).fit(X, y).oob_score_
    with pytest.raises(ValueError, match="below the 9 members"):
        model.set_params(n_estimators=8).fit(X, y)
    assert len(model.set_params(warm_start=False).fit(X, y)) == 8


def test_a_warm_start_on_more_rows_is_calibrated_and_bounded_by_them_too():
    rows, labels = make_classification(
        3000, 8, n_informative=6, n_classes=6, random_state=0
    )
    train, test = (rows[:1500], labels[:1500]), (rows[1500:], labels[1500:])
    model = forest(5, warm_start=True).fit(rows[:40], labels[:40])
    first_temperature = model.temperature_
    model.set_params(n_estimators=60).fit(*train)
    stale = calibrate(model.predict_shares(test[0]), first_temperature)
    loss = log_loss(test[1], model.predict_proba(test[0]))
    assert loss < 0.9 * log_loss(test[1], stale)
    assert bounds.holdout_bound(model, *test) < 0.5
    with pytest.raises(ValueError, match="look like rows"):
        bounds.holdout_bound(model, rows[1:1500], labels[1:1500])


@pytest.mark.parametrize(
    "later",
    [OTHER, DATA, (X, y, np.arange(300) % 2), (X, y, None, np.arange(300) // 5)],
    ids=["rows", "more rows", "other rows of no weight", "groups"],
)
def test_a_warm_start_that_adds_nothing_scores_only_the_rows_of_its_bags(later):
    model = forest(9, warm_start=True, oob_score=f1_score)
    model.fit(X, y, 1 - np.arange(300) % 2)
    with pytest.warns(UserWarning, match="without increasing n_estimators"):
        model.set_params(voting="hard", calibrate=False).fit(*later)
    assert not any(hasattr(model, name) for name in OOB)
    votes = model.predict_proba(TEST[0]) * 9
    assert_allclose(votes, votes.round())


def test_a_warm_start_remembers_that_its_first_members_were_weighted():
    model = forest(5, warm_start=True).fit(X, y, np.arange(1, 301))
    model.set_params(n_estimators=9).fit(X, y)
    assert "its rows were weighted" in model.bag_dependence_


def test_rows_of_no_weight_affect_no_callable_score_and_no_pruned_temperature():
    counts = np.arange(300) % 2
    models = [
        (forest(oob_score=f1_score).fit(X, labels, counts), labels)
        for labels in (y, np.where(counts, y, 1 - y))
    ]
    assert len({model.oob_score_ for model, _ in models}) == 1
    assert len({prune(m, X, labels, 21).temperature_ for m, labels in models}) == 1


@pytest.mark.parametrize("seed", range(5))
def test_without_bags_memorised_rows_are_still_refused_and_honest_ones_not(seed):
    model = forest(bootstrap=False).set_params(random_state=seed).fit(X, y)
    with pytest.raises(ValueError, match="look like rows"):
        bounds.holdout_bound(pickle.loads(pickle.dumps(model)), X[1:], y[1:])
    assert bounds.holdout_bound(model, *TEST) < 0.3


def test_a_forest_is_a_sequence_of_its_members():
    model = forest(5)
    assert model
    with pytest.raises(NotFittedError):
        len(model)
    assert len(model.fit(X, y)) == len(list(model)) == 5
    assert [repr(member) for member in model[-2:]] == [repr(model[3]), repr(model[4])]


def test_apply_gives_the_leaves_that_a_walk_down_each_tree_reaches():
    model = forest(4, warm_start=True).fit(X, y).set_params(n_estimators=6).fit(*OTHER)
    expected = [
        [leaf_of(block.trees, tree, row) for row in TEST[0][:40]]
        for block in model._model.committee.blocks
        for tree in range(len(block))
    ]
    leaves = model.apply(TEST[0][:40])
    assert leaves.shape == (40, 6)
    assert leaves.min() >= 0
    assert np.ptp(leaves, axis=0).min() > 5
    assert np.ptp(leaves - np.transpose(expected), axis=0).max() == 0


def test_importances_sum_to_one_although_a_warm_start_added_only_leaves():
    model = forest(4, warm_start=True).fit(X, y)
    before = model.feature_importances_
    model.set_params(n_estimators=8).fit(X[y == 1], y[y == 1])
    assert_allclose(model.feature_importances_, before)


def test_many_sparse_rows_reach_the_leaves_of_their_dense_form():
    rows = np.where(np.abs(DATA[0]) < 1, 0, DATA[0])
    model = forest().fit(rows[::3], y)
    assert_array_equal(model.apply(sparse.csr_array(rows)), model.apply(rows))
