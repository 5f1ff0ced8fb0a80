"""MarginSubspaceClassifier with learners of the user's choice."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.ensemble import StackingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from marginensemble import MarginSubspaceClassifier
from marginensemble._members.float32 import widen_thresholds
from marginensemble._members.learners import Learners
from marginensemble._method.committee import Committee

X, y = load_wine(return_X_y=True)
X = StandardScaler().fit_transform(X)


def small(estimator=None, **parameters):
    defaults = {"n_estimators": 9, "n_subspaces": 4, "n_pilot_estimators": 3}
    parameters = defaults | {"gammas": [0.3], "random_state": 0} | parameters
    return MarginSubspaceClassifier(estimator, **parameters)


@pytest.mark.parametrize(
    "learner",
    [
        RidgeClassifier(),  # no probabilities
        KNeighborsClassifier(),  # no sample_weight
        make_pipeline(StandardScaler(), LogisticRegression()),
        make_pipeline(SimpleImputer(), ExtraTreeClassifier()),
        StackingClassifier([("bayes", GaussianNB())], cv=2),  # no predict until fit
        [GaussianNB(), DecisionTreeClassifier()],
    ],
)
def test_any_classifier_takes_gaps_categories_and_weights(learner):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(np.where(rng.random(X.shape) < 0.05, np.nan, X)).add_prefix(
        "x"
    )
    frame["hint"] = np.where(rng.random(len(y)) < 0.5, y.astype(str), "none")
    weights = rng.integers(1, 4, len(y))
    model = small(learner, voting="soft", n_estimators=15).fit(frame, y, weights)
    assert model.oob_score_ > 0.85
    shares = model.predict_proba(frame)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    again = small(learner, voting="soft", n_estimators=15, n_jobs=2).fit(
        frame, y, weights
    )
    np.testing.assert_array_equal(again.predict_proba(frame), shares)


def test_a_learner_without_sample_weight_still_feels_the_weights():
    noise, labels = np.random.default_rng(0).normal(size=(300, 3)), np.arange(300) % 2
    model = small(KNeighborsClassifier()).fit(noise, labels, 1 + 9 * labels)
    assert model.predict(-noise).mean() > 0.9


def test_a_bag_of_one_class_does_not_stop_the_learner():
    model = small(LogisticRegression(), n_estimators=30).fit(X[:6], [0] * 5 + [1])
    assert any(5 not in bag for bag in model.estimators_samples_)
    assert model.predict_proba(X).shape == (len(X), 2)


@pytest.mark.parametrize(("heavy", "other"), [(1, 2), ("b", "a")])
def test_a_learners_own_class_weight_is_keyed_by_label(heavy, other):
    learner = make_pipeline(DecisionTreeClassifier(class_weight={heavy: 50}))
    model = small(learner).fit(np.zeros((60, 1)), [heavy, other, other] * 20)
    assert model.predict([[0]]) == heavy


def test_learners_are_dealt_in_turn():
    model = small([GaussianNB(), RidgeClassifier()], n_subspaces=5).fit(X, y)
    assert model.subspace_styles_ == (["GaussianNB", "RidgeClassifier"] * 3)[:5]
    for member, space in zip(model.estimators_, model.estimators_spaces_, strict=True):
        assert type(member.estimator_).__name__ == model.subspace_styles_[space]
    assert not hasattr(model, "feature_importances_")


def test_a_search_reaches_the_learners_parameters():
    tree = DecisionTreeClassifier()
    search = GridSearchCV(small(tree), {"estimator__max_depth": [1, 3]}, cv=2).fit(X, y)
    depths = {m.estimator_.get_depth() for m in search.best_estimator_.estimators_}
    assert max(depths) == search.best_params_["estimator__max_depth"]
    assert not hasattr(tree, "tree_")


def test_a_member_is_the_tree_that_its_bag_gives():
    model = small(DecisionTreeClassifier(max_depth=3)).fit(X, y)
    members = model.estimators_, model.estimators_features_, model.estimators_samples_
    importances = np.zeros(X.shape[1])
    for member, columns, bag in zip(*members, strict=True):
        twin = DecisionTreeClassifier(**member.estimator_.get_params())
        twin.fit(X[bag][:, columns], y[bag])
        expected = twin.predict_proba(X[:, columns])
        np.testing.assert_allclose(member.predict_proba(X[:, columns]), expected)
        importances[columns] += twin.feature_importances_ / 9
    np.testing.assert_allclose(model.feature_importances_, importances, atol=1e-6)


def test_packed_trees_vote_as_scikit_learn_does_even_beside_thresholds():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(300, 5)) * [1, 1e-12, 1, 1e200, 1] + [0, 0, 1.7e9, 0, 0]
    table[:, 4] = rng.integers(30, size=300)
    table[rng.random(table.shape) < 0.1] = np.nan
    model = small(categorical_features=[4]).fit(table, rng.integers(3, size=300))
    trees, encoded = model._model.committee.trees, model._model.schema.encode(table)
    probes = [encoded]
    splits = np.flatnonzero((trees.column >= 0) & np.isfinite(trees.threshold))
    for nudge in (lambda t: t, lambda t: np.nextafter(t, np.inf)):
        rows = encoded[rng.integers(300, size=30 * len(splits))]
        chosen = np.tile(splits, 30)
        rows[np.arange(len(rows)), trees.column[chosen]] = nudge(
            trees.threshold[chosen]
        )
        probes.append(rows)
    probes = np.vstack(probes)
    packed = model._model.committee
    unpacked = Committee.of(Learners(packed.blocks[0].learners, encoded.shape[1], 3))
    np.testing.assert_array_equal(packed.votes(probes), unpacked.votes(probes))


def test_widened_thresholds_sit_exactly_where_float32_changes_side():
    thresholds = np.r_[np.random.default_rng(0).normal(size=999) * 1e3, 0, 0.5, -2]
    wide = widen_thresholds(thresholds)
    assert (wide.astype(np.float32) <= thresholds).all()
    assert (np.nextafter(wide, np.inf).astype(np.float32) > thresholds).all()


def test_the_published_configuration():
    model = MarginSubspaceClassifier(
        DecisionTreeClassifier(),
        include_full_space=False,
        n_estimators=100,
        n_pilot_estimators=10,
        max_pilot_samples=None,
        random_state=0,
    ).fit(X, y)
    assert [len(columns) for columns in model.subspaces_] == [9] * 25
    np.testing.assert_allclose(model.gamma_search_.gammas, np.arange(1, 21) * 0.05)
    assert model.oob_score_ > 0.93


@pytest.mark.parametrize(
    "learner", ["tree", [], DecisionTreeClassifier, LinearRegression()]
)
def test_what_is_no_classifier_is_refused(learner):
    with pytest.raises(ValueError, match=r"'estimator'.*classifier instance"):
        small(learner).fit(X, y)


def test_a_learners_own_bad_parameter_is_named():
    with pytest.raises(ValueError, match="max_depth"):
        small(DecisionTreeClassifier(max_depth=-1)).fit(X, y)
