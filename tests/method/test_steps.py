"""The five steps, as both estimators take them."""

from math import comb

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine, make_classification
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from marginensemble._estimators import bagging
from marginensemble._method.pilot import _number_classes_by_row, pilot_sample
from marginensemble._method.spaces import draw_member_spaces
from marginensemble._method.training import read_training_data

X, y = load_wine(return_X_y=True)


def planted(n_rows=400):
    table = np.random.default_rng(0).normal(size=(n_rows, 12))
    return table, table[:, 0] + table[:, 1] > 0


@pytest.mark.parametrize(("n_features", "size"), [(1, 1), (2, 1), (4, 3), (13, 9)])
def test_subspaces_are_distinct_and_two_thirds_wide(make, n_features, size):
    model = make(n_subspaces=25, include_full_space=False).fit(X[:, :n_features], y)
    drawn = {tuple(subspace) for subspace in model.subspaces_}
    assert len(drawn) == min(25, comb(n_features, size))
    assert {len(set(subspace)) for subspace in drawn} == {size}


def test_each_learner_is_tried_on_all_columns(make):
    model = make(n_subspaces=25).fit(X, y)
    spaces = zip(model.subspace_styles_, model.subspaces_, strict=True)
    full = [style for style, columns in spaces if len(columns) == X.shape[1]]
    assert sorted(full) == sorted(set(model.subspace_styles_))
    assert len(model.subspaces_) == 25


def test_own_subspaces_are_used_as_given(make):
    frame = pd.DataFrame(X).add_prefix("x")
    model = make(subspaces=[["x3", "x0"], [6]]).fit(frame, y)
    assert [columns.tolist() for columns in model.subspaces_] == [[3, 0], [6]]
    assert set(np.flatnonzero(model.feature_importances_)) <= {0, 3, 6}


def test_weights_move_to_the_informative_subspaces(make):
    subspaces = [[2, 3, 4], [5, 6, 7], [0, 1, 8], [9, 10], [11, 2], [3, 9]]
    model = make(subspaces=subspaces, n_estimators=61, n_pilot_estimators=12)
    # A small gamma is met with 60% of the weight, and leaves the rest to chance.
    model.set_params(gammas=[0.6]).fit(*planted())
    assert model.subspace_weights_[2] > 0.7
    assert model.oob_score_ > 0.85


def test_members_are_drawn_in_proportion_to_the_weights(make):
    model = make(n_estimators=60, n_subspaces=12).fit(X, y)
    counts = np.bincount(model.estimators_spaces_, minlength=12)
    assert np.ptp(model.subspace_weights_) > 0.05
    assert np.abs(counts - 60 * model.subspace_weights_).max() < 1


def test_every_member_has_the_chances_of_the_weights():
    weights, rng = np.array([0.0, 0.15, 0.6, 0.25, 0.0]), np.random.default_rng(0)
    first = [draw_member_spaces(weights, 3, rng)[0] for _ in range(4000)]
    np.testing.assert_allclose(
        np.bincount(first, minlength=5) / 4000, weights, atol=0.02
    )


@pytest.mark.parametrize("voting", ["hard", "soft"])
def test_members_add_up_to_the_committee_and_its_out_of_bag_figures(make, voting):
    rough, labels = X.round(-1), np.array(["c", "a", "b"])[y]  # so leaves are impure
    model = make(voting=voting, calibrate=False).fit(rough, labels)
    members = list(zip(model.estimators_, model.estimators_features_, strict=True))
    hard = np.array(
        [m.predict(rough[:, f])[:, None] == model.classes_ for m, f in members]
    )
    soft = np.array([m.predict_proba(rough[:, f]) for m, f in members])
    assert not np.allclose(hard, soft)
    votes = {"hard": hard, "soft": soft}[voting]
    np.testing.assert_allclose(model.predict_proba(rough), votes.mean(axis=0))

    out = np.array(
        [~np.isin(np.arange(len(y)), bag) for bag in model.estimators_samples_]
    )
    seen, out = out.any(axis=0), out[:, :, None]
    shares = (votes * out).sum(axis=0)[seen] / out.sum(axis=0)[seen]
    np.testing.assert_allclose(model.oob_decision_function_[seen], shares)
    winners = model.classes_[model.oob_decision_function_[seen].argmax(axis=1)]
    assert model.oob_score_ == pytest.approx(np.mean(winners == labels[seen]), abs=0.1)
    shares = (hard * out).sum(axis=0)[seen] / out.sum(axis=0)[seen]
    own = labels[seen, None] == model.classes_
    margins = shares[own] - np.where(own, 0, shares).max(axis=1)
    np.testing.assert_allclose(model.oob_margins_[seen], margins, atol=1e-12)


@pytest.mark.parametrize(("max_samples", "size"), [(40, 40), (0.5, 89), (2.0, 356)])
def test_max_samples_sets_the_size_of_every_bag(make, max_samples, size):
    model = make(max_samples=max_samples).fit(X, y)
    assert {len(bag) for bag in model.estimators_samples_} == {size}


def test_the_program_does_not_grow_with_the_rows(make, monkeypatch):
    search, shapes = bagging.search_gammas, []

    def spy(votes, *args, **kwargs):
        shapes.append(votes.shape[1])
        return search(votes, *args, **kwargs)

    monkeypatch.setattr(bagging, "search_gammas", spy)
    for n_rows in (300, 3000):
        make(max_pilot_samples=200).fit(*planted(n_rows))
    assert shapes == [200, 200]


def test_a_capped_pilot_keeps_rare_classes_and_the_others_in_proportion():
    labels = np.repeat([0, 1, 2], [15_000, 5000, 20])
    rows = read_training_data(
        np.zeros((len(labels), 1)), labels, None, None, None, None
    ).rows
    counts = np.bincount(pilot_sample(rows, 420, np.random.default_rng(0)).y)
    np.testing.assert_allclose(counts, [300, 100, 20], atol=1)


def test_numbering_classes_by_row_keeps_which_votes_agree():
    rng = np.random.default_rng(0)
    votes, labels = rng.integers(-1, 9, size=(6, 200)), rng.integers(9, size=200)
    new_votes, new_labels = _number_classes_by_row(votes, labels)
    before, after = np.vstack([labels, votes]), np.vstack([new_labels, new_votes])
    np.testing.assert_array_equal(before[:, None] == before, after[:, None] == after)
    assert after.max() <= 6


def test_many_classes_are_learnt(make):
    labels = np.repeat(np.arange(150), 6)
    table = (
        np.c_[labels % 10, labels // 10] + np.random.default_rng(0).random((900, 2)) / 3
    )
    assert make().fit(table, labels).score(table + 0.01, labels) > 0.9


@pytest.mark.parametrize("n_levels", [10, 40])
def test_a_level_can_turn_the_effect_of_another_column_round(make, n_levels):
    rng = np.random.default_rng(0)
    level, x = rng.integers(n_levels, size=6000), rng.normal(size=6000)
    table, labels = np.c_[level, x], (x > 0) == level % 2
    model = make(categorical_features=[0]).fit(table[:5000], labels[:5000])
    assert model.score(table[5000:], labels[5000:]) > 0.97


def test_balancing_one_tiny_class_leaves_the_others_their_rows(make):
    table, labels = planted(2000)
    model = make(class_weight="balanced").fit(table, np.r_[2, labels[1:]])
    assert min(map(len, model.estimators_samples_)) > 2000 / 3


def test_thinned_bags_are_declared_even_if_members_get_equal_weights():
    labels = np.arange(40) % 2
    data = read_training_data(X[:40], labels, 2 - labels, None, {0: 1, 1: 4}, None)
    assert data.rows.member_weights() is None
    assert data.dependence() == ["its rows were weighted"]


def test_members_importances_average_to_the_committees(make):
    model, total = make().fit(X, y), np.zeros(X.shape[1])
    for member, columns in zip(
        model.estimators_, model.estimators_features_, strict=True
    ):
        total[columns] += member.feature_importances_ / model.n_estimators
    np.testing.assert_allclose(total, model.feature_importances_)


def test_works_in_a_pipeline_a_search_and_cross_validation(make):
    pipeline = make_pipeline(StandardScaler(), make())
    grid = {f"{pipeline.steps[1][0]}__subspace_size": [0.3, 5]}
    assert GridSearchCV(pipeline, grid, cv=2).fit(X, y).best_score_ > 0.85
    assert cross_val_score(clone(make()), X, y, cv=3).min() > 0.8


def test_seeds_give_different_models_and_one_seed_the_same(make):
    table, labels = make_classification(200, 6, flip_y=0.2, random_state=0)
    first, again, other = (
        make(random_state=seed).fit(table, labels).predict_proba(table)
        for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_an_interrupted_fit_changes_nothing(make, monkeypatch):
    fresh, fitted = make(), make().fit(X, y)
    before = dict(vars(fitted))

    def interrupt(**fields):
        raise KeyboardInterrupt

    monkeypatch.setattr(bagging, "BaggedModel", interrupt)
    for model in (fresh, fitted):
        with pytest.raises(KeyboardInterrupt):
            model.fit(*planted(50))
    assert vars(fitted).keys() == before.keys()
    assert all(getattr(fitted, name) is value for name, value in before.items())
    with pytest.raises(NotFittedError):
        check_is_fitted(fresh)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_estimators", 0),
        ("n_estimators", 2.5),
        ("n_estimators", 10**9),
        ("n_subspaces", True),
        ("subspace_size", 1.5),
        ("subspace_size", 14),
        ("subspaces", [0, 1]),
        ("subspaces", [[]]),
        ("subspaces", [[0, 0]]),
        ("subspaces", [[13]]),
        ("include_full_space", "yes"),
        ("voting", "majority"),
        ("n_pilot_estimators", 0),
        ("max_pilot_samples", 0.5),
        ("gammas", []),
        ("gammas", [0.5, np.nan]),
        ("max_samples", 0),
        ("max_samples", 10**7),
        ("class_weight", "equal"),
        ("categorical_features", [20]),
        ("n_jobs", 0),
        ("random_state", "seed"),
        ("verbose", -1),
    ],
)
def test_a_bad_parameter_is_named(make, name, value):
    with pytest.raises(ValueError, match=name):
        make(**{name: value}).fit(X, y)
