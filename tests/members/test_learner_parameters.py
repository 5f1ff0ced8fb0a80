"""A learner's parameters mean inside the ensemble what they mean outside it."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer, recall_score
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.naive_bayes import CategoricalNB, GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from marginensemble import MarginSubspaceClassifier

RNG = np.random.default_rng(3)
X = RNG.normal(size=(150, 4))
FRAME = pd.DataFrame(X, columns=list("abcd"))
SIDE = (X[:, 2] - X[:, 0] + RNG.normal(size=150) > 0).astype(int)
WORDS = np.array(["no", "yes"])[SIDE]


def small(estimator, **parameters):
    defaults = {"n_estimators": 5, "n_subspaces": 3, "n_pilot_estimators": 1}
    parameters = defaults | {"gammas": [0.3], "random_state": 0} | parameters
    return MarginSubspaceClassifier(estimator, **parameters)


def assert_members_match(model, table, y, learner_for):
    """Compare each member with a learner that is fitted on its bag directly."""
    model = pickle.loads(pickle.dumps(model))
    for member, bag in zip(model.estimators_, model.estimators_samples_, strict=True):
        twin = clone(learner_for(y[bag])).fit(table[bag], y[bag])
        np.testing.assert_array_equal(member.predict(table), twin.predict(table))
        shares = member.predict_proba(table)[:, np.isin(model.classes_, twin.classes_)]
        np.testing.assert_allclose(shares, twin.predict_proba(table), atol=1e-9)


def naming(first, second):
    weighted = LogisticRegression(class_weight={first: 9})
    recall = make_scorer(recall_score, pos_label=first)
    grid = {"class_weight": [{first: 1, second: 9}, {first: 9, second: 1}]}
    return [
        make_pipeline(StandardScaler(), weighted),
        GridSearchCV(LogisticRegression(), grid, scoring=recall, cv=2),
        FixedThresholdClassifier(GaussianNB(), threshold=0.1, pos_label=first),
        DummyClassifier(strategy="constant", constant=second),
        VotingClassifier(
            [("a", LogisticRegression(class_weight={0: 9}))], voting="soft"
        ),
    ]


@pytest.mark.parametrize("case", range(5))
@pytest.mark.parametrize("labels", [(1, 2), ("no", "yes"), (-1, 0)])
def test_parameters_name_the_users_labels(labels, case):
    learner, y = naming(*labels)[case], np.array(labels)[SIDE]
    model = small(learner, subspace_size=1.0).fit(X, y)
    assert_members_match(model, X, y, lambda _: learner)


def with_classes(priors, weights):
    by_index = dict(enumerate(weights.values()))
    linear = LogisticRegression(class_weight=by_index)
    return [
        GaussianNB(priors=priors),
        GridSearchCV(
            make_pipeline(GaussianNB()), {"gaussiannb__priors": [priors]}, cv=2
        ),
        LogisticRegression(class_weight=weights),
        make_pipeline(VotingClassifier([("a", linear)], voting="soft")),
    ]


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
@pytest.mark.parametrize("case", range(4))
def test_priors_and_weights_keep_their_classes_in_a_bag_that_lacks_one(case):
    y = np.append(["few"] * 4, WORDS[4:])
    whole = with_classes([0.5, 0.1, 0.4], {"few": 2, "no": 1, "yes": 7})[case]
    cut = with_classes([0.2, 0.8], {"no": 1, "yes": 7})[case]
    model = small(whole, subspace_size=1.0, max_samples=30).fit(X, y)
    lacking = ["few" not in y[bag] for bag in model.estimators_samples_]
    assert any(lacking)
    for member, bag in zip(model.estimators_, model.estimators_samples_, strict=True):
        if "few" not in y[bag]:
            expected = clone(cut).fit(X[bag], y[bag]).predict_proba(X)
            np.testing.assert_allclose(member.predict_proba(X)[:, 1:], expected)


def test_a_constant_is_voted_for_even_by_bags_without_it():
    y = np.append("few", WORDS[1:])
    learner = DummyClassifier(strategy="constant", constant="few")
    model = small(learner, max_samples=20).fit(X, y)
    assert {vote for m in model.estimators_ for vote in m.estimator_.predict(X)} == {
        "few"
    }


@pytest.mark.parametrize(
    "learner",
    [
        DummyClassifier(strategy="constant", constant=0),
        LogisticRegression(class_weight={0: 1, 1: 5}),
        DecisionTreeClassifier(class_weight={0: 1, 1: 5}),
    ],
)
def test_a_label_that_is_not_in_y_is_not_taken_for_an_index(learner):
    with pytest.raises(ValueError, match=r"constant|class_weight"):
        small(learner).fit(X, SIDE + 1)


class Numbered(ClassifierMixin, BaseEstimator):
    """Knows classes only as 0, 1, 2 and so on, and may or may not check that."""

    def __init__(self, checks=True):
        self.checks = checks

    def fit(self, X, y):
        self.classes_ = np.arange(len(set(y)))
        if self.checks and set(y) != set(self.classes_):
            raise ValueError("Invalid classes.")
        self.inner_ = GaussianNB().fit(X, y)
        return self

    def predict_proba(self, X):
        return self.inner_.predict_proba(X)

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


@pytest.mark.parametrize("checks", [True, False])
@pytest.mark.parametrize("labels", [["a", "b", "c"], [0, 1, 2], [1, 2, 3]])
def test_a_learner_that_needs_numbered_classes_gets_them(labels, checks):
    y = np.array(labels)[np.append(0, 1 + SIDE[1:])]
    model = small(Numbered(checks), subspace_size=1.0, n_estimators=9).fit(X, y)
    assert any(0 not in bag for bag in model.estimators_samples_)
    assert_members_match(model, X, y, lambda _: GaussianNB())


def boosted(**parameters):
    return HistGradientBoostingClassifier(max_iter=4, min_samples_leaf=3, **parameters)


@pytest.mark.parametrize(
    "learner",
    [
        DecisionTreeClassifier(monotonic_cst=[-1, 0, 0, 0]),
        make_pipeline(StandardScaler(), boosted(monotonic_cst=[-1, 0, 0, 0])),
        boosted(monotonic_cst={"a": -1}, interaction_cst=[{0, 3}]),
        GridSearchCV(boosted(), {"monotonic_cst": [[-1, 0, 0, 0]]}, cv=2),
    ],
)
def test_a_monotonic_constraint_stays_on_its_column(learner):
    subspaces = [[2, 0], [3, 1, 0], [1, 2]]
    model = small(learner, subspaces=subspaces, voting="soft").fit(FRAME, WORDS)
    values = np.linspace(-2, 2, 9)
    chances = [model.predict_proba(FRAME.assign(a=a))[:, 1] for a in values]
    assert np.diff(chances, axis=0).max() < 1e-12
    assert np.diff(chances, axis=0).min() < -0.01


@pytest.mark.parametrize(
    ("table", "picked"),
    [
        (X, [2]),
        (sparse.csr_array(X), [2]),
        (X, slice(2, 3)),
        (FRAME, [False, False, True, False]),
        (FRAME, ["c"]),
        (FRAME, make_column_selector("c")),
    ],
)
def test_a_column_transformer_picks_from_the_whole_table(table, picked):
    pick = make_column_transformer(("passthrough", picked))
    learner = make_pipeline(pick, LogisticRegression(tol=1e-9))
    model = small(learner, subspaces=[[2, 3, 0]], voting="soft", n_estimators=1)
    bag = model.fit(table, WORDS).estimators_samples_[0]
    twin = LogisticRegression(tol=1e-9).fit(X[bag, 2:3], WORDS[bag])
    saved = pickle.loads(pickle.dumps(model))
    own = table.iloc[:, [2, 3, 0]] if table is FRAME else table[:, [2, 3, 0]]
    shares = saved.estimators_[0].predict_proba(own)
    np.testing.assert_allclose(shares, twin.predict_proba(X[:, 2:3]), atol=1e-6)


def test_a_learner_that_names_columns_learns_nothing_outside_its_subspace():
    learner = boosted(interaction_cst=[{0, 2}])
    model = small(learner, subspaces=[[1, 0]], voting="soft")
    expected = model.fit(X, WORDS).predict_proba(X)
    changed = np.column_stack([X[:, :2], SIDE, -X[:, 3]])
    assert (model.fit(changed, WORDS).predict_proba(changed) == expected).all()


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, boosted])
def test_a_constraint_written_for_a_subspace_is_refused(kind):
    with pytest.raises(ValueError, match=r"(?s)(?=.*monotonic_cst).*subspace"):
        small(kind(monotonic_cst=[1, 0, 0]), subspace_size=3).fit(X, WORDS)


def test_a_tree_cannot_be_monotonic_in_categories():
    table = FRAME.assign(b=WORDS)
    with pytest.raises(ValueError, match=r"columns \[1\].*no order"):
        small(DecisionTreeClassifier(monotonic_cst=[0, 1, 0, 0])).fit(table, WORDS)


@pytest.mark.parametrize(
    "learner",
    [
        MultinomialNB(),
        CategoricalNB(),
        boosted(categorical_features=["town"]),
        make_pipeline(
            make_column_transformer((OneHotEncoder(), ["town"])), LinearSVC()
        ),
    ],
)
def test_learners_of_counts_and_categories_get_whole_codes(learner):
    rng = np.random.default_rng(0)
    towns = rng.integers(25, size=400)
    table = pd.DataFrame({"visits": rng.integers(2, 4, 400), "town": towns})
    table["town"] = "t" + table["town"].astype(str)
    model = small(learner, subspace_size=1.0).fit(table, towns % 2)
    assert model.score(table, towns % 2) > 0.8
    assert len(model.predict(table.assign(town="elsewhere"))) == 400


IMPUTER = SimpleImputer(add_indicator=True)


@pytest.mark.parametrize(
    ("learner", "sees_gaps"),
    [
        (make_pipeline(PCA(), DecisionTreeClassifier()), False),
        (make_pipeline(PCA(), IMPUTER, GaussianNB()), False),
        (make_pipeline(SimpleImputer(missing_values=-1), GaussianNB()), False),
        (make_pipeline(StandardScaler(), "passthrough", boosted()), True),
        (make_pipeline(StandardScaler(), IMPUTER, PCA(), LinearSVC()), True),
        (make_pipeline(make_column_transformer((IMPUTER, [0])), LinearSVC()), True),
        (GridSearchCV(make_pipeline(IMPUTER, LinearSVC()), {}, cv=2), True),
    ],
)
def test_missing_values_are_filled_only_if_a_step_would_refuse_them(learner, sees_gaps):
    table = np.column_stack([np.where(SIDE, np.nan, X[:, 1] > 0), X[:, 3]])
    model = small(learner, subspace_size=1.0).fit(table, WORDS)
    assert (model.oob_score_ > 0.97) == sees_gaps


def test_a_member_takes_sparse_rows_with_any_indices():
    table = sparse.csr_array(X)
    model = small(LinearSVC()).fit(table, WORDS)
    own = table[:, model.estimators_features_[0]]
    own.indices, own.indptr = own.indices.astype(np.int64), own.indptr.astype(np.int64)
    member = model.estimators_[0]
    np.testing.assert_array_equal(member.predict(own), member.predict(own.toarray()))


@pytest.mark.parametrize("learner", [None, KNeighborsClassifier(1)])
def test_bags_with_few_rows_to_a_class_raise_no_warning(learner):
    y = np.arange(150) // 2
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model = small(learner, max_samples=0.5, n_estimators=25).fit(
            X + 9 * y[:, None], y
        )
    assert model.score(X + 9 * y[:, None], y) > 0.8
