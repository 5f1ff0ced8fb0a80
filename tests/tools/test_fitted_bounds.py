"""holdout_bound and oob_bound on fitted models: what they cover and refuse."""

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.stats import binom
from sklearn.base import clone
from sklearn.ensemble import (
    BaggingClassifier,
    ExtraTreesClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from marginensemble import MarginForestClassifier, MarginSubspaceClassifier, prune
from marginensemble.bounds import holdout_bound, oob_bound, oob_bound_from_votes

NAN_IS_RELIABLE = not sklearn.__version__.startswith(("1.6.", "1.7.", "1.8."))
SMALL = {"n_estimators": 5, "random_state": 0}
OURS = SMALL | {"n_subspaces": 4, "n_pilot_estimators": 3, "gammas": [0.3]}
COVERED = {
    "forest": RandomForestClassifier(5),
    "extra": ExtraTreesClassifier(bootstrap=True, max_samples=0.5, **SMALL),
    "bagger": BaggingClassifier(max_features=2, **SMALL),
    "pasting": BaggingClassifier(bootstrap=False, max_samples=0.6, **SMALL),
    "subspace": MarginSubspaceClassifier(**OURS),
}
each_covered = pytest.mark.parametrize("model", COVERED.values(), ids=COVERED)


def draw(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n_rows)
    return rng.normal(size=(n_rows, 3)) + 2 * y[:, None], y


X, y = draw(400)


@each_covered
def test_oob_bound_uses_the_members_votes_and_pays_for_every_candidate(model):
    model = clone(model).fit(X, y)
    features = getattr(model, "estimators_features_", [slice(None)] * 5)
    votes = np.array(
        [m.predict(X[:, f]) for m, f in zip(model.estimators_, features, strict=True)],
        dtype=int,
    )
    for cast, bag in zip(votes, model.estimators_samples_, strict=True):
        cast[bag] = -1
    n_spaces = len(getattr(model, "subspaces_", [None]))
    expected = oob_bound_from_votes(votes, y, 0.1, n_spaces=n_spaces)
    assert expected < 0.6
    assert oob_bound(model, X, y, 0.1) == expected


def test_oob_bound_works_for_the_default_subspace_classifier():
    model = MarginSubspaceClassifier(random_state=0).fit(X, y)
    assert 1 - model.score(*draw(5000, seed=1)) < oob_bound(model, X, y) < 0.6


@pytest.mark.parametrize("name", ["forest", "bagger", "subspace"])
def test_both_bounds_fail_less_often_than_delta(name):
    population, delta, oob, holdout = draw(10_000, seed=1000), 0.2, [], []
    for seed in range(30):
        train = draw(300, seed)
        model = clone(COVERED[name]).set_params(random_state=seed).fit(*train)
        truth = 1 - model.score(*population)
        oob.append(oob_bound(model, *train, delta) - truth)
        holdout.append(holdout_bound(model, *draw(200, seed + 100), delta) - truth)
    assert np.mean(np.less(oob, 0)) <= delta
    assert np.sum(np.less(holdout, 0)) <= binom.ppf(0.99, 30, delta)
    assert np.mean(holdout) < 0.03 < np.mean(oob) < 0.5


@pytest.mark.parametrize("name", ["forest", "extra", "bagger", "subspace"])
def test_a_member_is_unchanged_by_the_rows_outside_its_bag(name):
    # The condition on which the proof rests. One subspace fixes the assignment.
    model = clone(COVERED[name]).set_params(random_state=0)
    if name == "subspace":
        model.set_params(subspaces=[[0, 1, 2]])
    first = clone(model).fit(X, y)
    outside = np.setdiff1d(np.arange(len(y)), first.estimators_samples_[0])
    other_X, other_y = X.copy(), y.copy()
    other_X[outside], other_y[outside] = X[outside] * 1e6 + 1e9, 0
    if name != "extra" or NAN_IS_RELIABLE:
        other_X[outside[::3], 0] = np.nan
    second = clone(model).fit(other_X, other_y)
    probe = draw(2000, seed=1)[0][:, : 2 if name == "bagger" else 3]
    old, new = first.estimators_[0], second.estimators_[0]
    assert_allclose(old.predict_proba(probe), new.predict_proba(probe))


def test_sparse_and_dense_rows_give_the_same_bound():
    rows = sparse.csc_matrix(X)
    model = RandomForestClassifier(**SMALL).fit(rows, y)
    assert oob_bound(model, rows, y) == oob_bound(model, X, y) < 1


def test_missing_values_are_covered_only_where_the_trees_keep_to_their_bags():
    rows = np.where((X > 2) & [True, False, False], np.nan, X)
    model = RandomForestClassifier(**SMALL).fit(rows, y)
    if NAN_IS_RELIABLE:
        assert oob_bound(model, rows, y) < 0.6
    else:
        with pytest.raises(ValueError, match=r"scikit-learn 1\.9"):
            oob_bound(model, rows, y)


class Subclass(RandomForestClassifier):
    pass


WEIGHTS = {"sample_weight": 1.0 + y}
REFUSED = [
    (RandomForestClassifier(min_samples_leaf=5, **SMALL), {}, "hard votes"),
    (RandomForestClassifier(class_weight="balanced", **SMALL), {}, "class weights"),
    (RandomForestClassifier(**SMALL), WEIGHTS, "sample weights"),
    (RandomForestClassifier(warm_start=True, **SMALL), {}, "warm_start"),
    (RandomForestClassifier(2), {}, "fewer than three"),
    (Subclass(**SMALL), {}, "subclass"),
    (ExtraTreesClassifier(**SMALL), {}, "none is out of bag"),
    (BaggingClassifier(**SMALL), WEIGHTS, "sample weights"),
    (BaggingClassifier(), {}, "integer random_state"),
    (BaggingClassifier(LogisticRegression(), **SMALL), {}, "not decision trees"),
    (
        BaggingClassifier(DecisionTreeClassifier(class_weight="balanced"), **SMALL),
        {},
        "class weights",
    ),
    (MarginSubspaceClassifier(voting="soft", **OURS), {}, "votes softly"),
    (MarginSubspaceClassifier(**OURS), WEIGHTS, "weight"),
    (MarginSubspaceClassifier(class_weight={0: 3, 1: 1}, **OURS), {}, "weight"),
    (MarginSubspaceClassifier(**OURS), {"groups": np.arange(400) // 4}, "group"),
    (MarginForestClassifier(voting="hard", **OURS), {}, "rows"),
]


@pytest.mark.parametrize(("model", "options", "reason"), REFUSED)
def test_oob_bound_refuses_with_the_reason_and_the_remedy(model, options, reason):
    model = clone(model).fit(X, y, **options)
    with pytest.raises(ValueError, match=f"{reason}.*holdout_bound"):
        oob_bound(model, X, y)


@each_covered
def test_oob_bound_refuses_anything_but_the_training_rows(model):
    model, flipped = clone(model).fit(X, y), y.copy()
    flipped[model.estimators_samples_[-1][0]] ^= 1
    longer = np.vstack([X, X[:50]]), np.append(y, y[:50])
    for rows in (
        draw(400, seed=1),
        (X[::-1], y[::-1]),
        (X, flipped),
        (X, y + 1),
        longer,
    ):
        with pytest.raises(ValueError, match="holdout_bound"):
            oob_bound(model, *rows)


def test_holdout_bound_is_for_the_soft_vote_that_predict_uses():
    model = RandomForestClassifier(max_depth=1, **SMALL).fit(X, y)
    held_X, held_y = draw(500, seed=1)
    held_y[:7] = 2  # a class that fitting never met
    n_errors = np.sum(model.predict(held_X) != held_y)
    bound = holdout_bound(model, held_X, held_y, delta=0.01)
    assert_allclose(binom.cdf(n_errors, 500, bound), 0.01)


@pytest.mark.parametrize(
    "model",
    [
        *COVERED.values(),
        ExtraTreesClassifier(**SMALL),
        RandomForestClassifier(max_depth=2, class_weight="balanced", **SMALL),
        MarginForestClassifier(**OURS),
        make_pipeline(StandardScaler(), "passthrough", RandomForestClassifier(**SMALL)),
        GridSearchCV(RandomForestClassifier(**SMALL), {"max_depth": [3]}, cv=2),
    ],
)
def test_holdout_bound_refuses_the_training_rows(model):
    model = clone(model).fit(X, y)
    with pytest.raises(ValueError, match="fitted or pruned on"):
        holdout_bound(model, X, y)
    assert holdout_bound(model, *draw(400, seed=1)) < 0.2


@each_covered
def test_a_pruned_model_is_bounded_only_on_rows_that_no_step_saw(model):
    first, second = draw(100, seed=1), draw(100, seed=2)
    pruned = prune(prune(clone(model).fit(X, y), *first, 4), *second, 3)
    for seen in ((X, y), first, second):
        with pytest.raises(ValueError, match="fitted or pruned on"):
            holdout_bound(pruned, *seen)
    with pytest.raises(ValueError, match=r"pruned.*holdout_bound"):
        oob_bound(pruned, X, y)
    assert holdout_bound(pruned, *draw(400, seed=3)) < 0.2


def test_holdout_bound_takes_any_classifier_and_nothing_else():
    held_X, held_y = draw(400, seed=1)
    model = LogisticRegression().fit(X, y)
    assert 1 - model.score(held_X, held_y) < holdout_bound(model, held_X, held_y) < 0.1
    with pytest.raises(ValueError, match="No label of y"):
        holdout_bound(model, held_X, held_y.astype(str))
    with pytest.raises(TypeError, match="Expected a classifier"):
        holdout_bound(LinearRegression().fit(X, y), held_X, held_y)
