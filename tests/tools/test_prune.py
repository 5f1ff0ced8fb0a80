"""Pruning: the guarantee on the given rows, and the classifier that results."""

import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_estimator

from marginensemble import (
    MarginForestClassifier,
    MarginSubspaceClassifier,
    PrunedClassifier,
    margins,
    prune,
    theory,
)
from marginensemble._prune.selection import select_members

SIZE = {"n_estimators": 15, "random_state": 0}
OURS = SIZE | {"n_subspaces": 5, "n_pilot_estimators": 4}
MODELS = {
    "forest": RandomForestClassifier(max_depth=3, oob_score=True, **SIZE),
    "bagger": BaggingClassifier(KNeighborsClassifier(), max_features=3, **SIZE),
    "subspace": MarginSubspaceClassifier(voting="soft", **OURS),
    "margin_forest": MarginForestClassifier(max_depth=3, **OURS),
}
pytestmark = pytest.mark.filterwarnings("ignore:Some inputs do not have OOB scores")

X, y = make_classification(400, 8, n_informative=4, flip_y=0.1, random_state=0)
TRAIN, HELD = (X[:200], y[:200]), (X[200:], y[200:])


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return clone(MODELS[request.param]).fit(*TRAIN)


def member_votes(model, X):
    columns = getattr(model, "estimators_features_", [slice(None)] * 15)
    pairs = zip(model.estimators_, columns, strict=False)
    return np.array([member.predict(X[:, own]) for member, own in pairs])


def majority_error(wrong):
    return np.mean(2 * wrong.sum(axis=0) >= len(wrong))


@pytest.mark.parametrize("seed", range(20))
def test_the_chosen_members_meet_proposition_2_at_every_size(seed):
    rng = np.random.default_rng(seed)
    n_members = rng.integers(1, 16)
    wrong = rng.random((n_members, 30)) < rng.random(30)
    for size in range(1, n_members + 1):
        kept = select_members(wrong, size)
        bound = theory.hypergeometric_error(n_members, size, wrong.sum(axis=0)).mean()
        assert len(set(kept)) == size
        assert majority_error(wrong[kept]) <= bound + 1e-12


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5])
def test_each_step_minimises_the_mean_error_over_all_completions(size):
    wrong, chosen = np.random.default_rng(size).random((8, 5000)) < 0.4, []

    def conditional_error(member):
        others = set(range(8)) - {*chosen, member}
        rests = combinations(others, size - len(chosen) - 1)
        return np.mean([majority_error(wrong[[*chosen, member, *r]]) for r in rests])

    for _ in range(size):
        chosen.append(min(set(range(8)) - set(chosen), key=conditional_error))
    assert_array_equal(select_members(wrong, size), sorted(chosen))


@pytest.mark.parametrize("size", [1, 4, 5, 15])
def test_a_pruned_model_meets_the_bound_on_the_given_rows(model, size):
    n_wrong = (member_votes(model, HELD[0]) != HELD[1]).sum(axis=0)
    bound = theory.hypergeometric_error(15, size, n_wrong).mean()
    pruned = prune(model, *HELD, size, voting="hard")
    assert len(pruned.estimators_) == pruned.n_estimators == size
    assert 0 < 1 - pruned.score(*HELD) <= bound + 1e-12


def shares_of(model):
    return getattr(model, "predict_shares", model.predict_proba)(X)


@pytest.mark.parametrize("kind", [RandomForestClassifier, MarginForestClassifier])
def test_soft_voting_averages_the_kept_members_probabilities(kind):
    model = kind(15, max_depth=2, random_state=0).fit(*TRAIN)
    pruned = prune(model, *HELD, 5, voting="soft")
    subspaces = getattr(pruned, "estimators_features_", [slice(None)] * 5)
    members = zip(pruned.estimators_, subspaces, strict=True)
    each = [member.predict_proba(X[:, columns]) for member, columns in members]
    assert_allclose(shares_of(pruned), np.mean(each, axis=0))
    with pytest.raises(ValueError, match="voting must be"):
        prune(model, *HELD, 5, voting="mean")


def test_a_pruned_model_is_the_hard_vote_of_members_of_its_source(model):
    before = pickle.dumps(model.predict_proba(X))
    pruned = pickle.loads(pickle.dumps(prune(model, *HELD, 5, voting="hard")))
    votes, source = member_votes(pruned, X), member_votes(model, X)
    assert_allclose(shares_of(pruned)[:, 1], votes.mean(axis=0))
    assert_array_equal(pruned.predict(X), votes.mean(axis=0) > 0.5)
    for cast, bag in zip(votes, pruned.estimators_samples_, strict=True):
        twins = np.flatnonzero((source == cast).all(axis=1))
        assert any(np.array_equal(bag, model.estimators_samples_[t]) for t in twins)
    assert pickle.dumps(model.predict_proba(X)) == before
    assert len(model.estimators_) == model.n_estimators == 15


def test_a_pruned_model_has_no_out_of_bag_figures(model):
    pruned = prune(model, *TRAIN, 5)
    for name in ("oob_score_", "oob_decision_function_", "oob_margins_"):
        assert not hasattr(pruned, name)
    for tool in (
        margins.oob_margins,
        margins.oob_permutation_importance,
        theory.expected_error_curve,
    ):
        with pytest.raises(ValueError, match="pruned model"):
            tool(pruned, *TRAIN)
    assert len(pickle.dumps(pruned)) < len(pickle.dumps(model))


def test_a_clone_is_unfitted_and_fits_a_committee_of_the_same_size(model):
    twin = clone(prune(model, *HELD, 5, voting="hard"))
    with pytest.raises(NotFittedError):
        twin.predict(X)
    assert len(twin.fit(*TRAIN).estimators_) == 5
    assert set(shares_of(twin).ravel()) <= {i / 5 for i in range(6)}


@pytest.mark.parametrize("name", ["subspace", "margin_forest"])
def test_our_classifiers_keep_their_class_and_refit_as_new(name):
    model = clone(MODELS[name]).fit(*TRAIN)
    pruned = prune(model, *HELD, 5)
    assert type(pruned) is type(model)
    assert (pruned.voting, pruned.voting_, model.voting_) == ("soft", "soft", "soft")
    assert len(pruned.estimators_spaces_) == 5
    assert_allclose(pruned.feature_importances_.sum(), 1)
    assert hasattr(pruned.fit(*TRAIN), "oob_score_")
    assert np.nanmean(margins.oob_margins(pruned, *TRAIN)) > 0


@pytest.mark.parametrize("name", ["forest", "subspace", "margin_forest"])
def test_a_pruned_model_takes_the_input_that_its_source_takes(name):
    frame = pd.DataFrame(np.where(X > 2, np.nan, X)).add_prefix("x")
    if name != "forest":
        frame["x0"] = np.where(X[:, 0] > 0, "high", "low")
    labels = np.array(["no", "yes"])[y]
    pruned = prune(clone(MODELS[name]).fit(frame, labels), frame, labels, 5)
    assert pruned.score(frame, labels) > 0.7
    with pytest.raises(ValueError, match="same order"):
        pruned.predict(frame.iloc[:, ::-1])
    pruned = prune(clone(MODELS[name]).fit(sparse.csr_matrix(X), y), X, y, 5)
    assert_array_equal(pruned.predict(sparse.csc_matrix(X)), pruned.predict(X))


@pytest.mark.parametrize("size", [0, 16, 0.5, [3]])
def test_an_impossible_size_is_refused(model, size):
    with pytest.raises(ValueError, match="n_estimators must be"):
        prune(model, *HELD, size)


def test_the_pruned_classifier_passes_scikit_learns_checks():
    forest = RandomForestClassifier(5, random_state=0)
    results = check_estimator(PrunedClassifier(forest, n_estimators=3), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_a_pruned_forest_of_scikit_learn_checks_sparse_indices():
    rows = np.random.default_rng(0).random((40, 3))
    labels = rows[:, 0] > 0.5
    pruned = prune(RandomForestClassifier(5).fit(rows, labels), rows, labels, 3)
    matrix = sparse.csr_array(rows)
    matrix.indices = matrix.indices.astype(np.int64)
    assert (pruned.predict(matrix) == pruned.predict(rows)).all()
    matrix.indices[0] = 10**8
    with pytest.raises(ValueError, match="damaged sparse matrix"):
        pruned.predict(matrix)
    with pytest.raises(ValueError, match="voting must be"):
        pruned.set_params(voting=None).fit(rows, labels)
