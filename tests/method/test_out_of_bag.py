"""Out-of-bag results estimate the whole committee, and expose rows that it has seen."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

from marginensemble import (
    MarginEnsembleClassifier,
    MarginForestClassifier,
    prune,
    theory,
)
from marginensemble._method.seen_rows import SeenRows
from marginensemble.bounds import holdout_bound


@pytest.fixture(scope="module")
def many_classes():
    X, y = make_classification(
        9000, 10, n_informative=8, n_classes=30, n_clusters_per_class=1, random_state=3
    )
    model = MarginForestClassifier(random_state=0).fit(X[:3000], y[:3000])
    return model, (X[:3000], y[:3000]), (X[3000:], y[3000:])


def test_the_score_is_nearer_the_truth_than_that_of_a_fifth_of_the_members(
    many_classes,
):
    model, (_, y), test = many_classes
    truth, of_few = (
        model.score(*test),
        np.mean(model.oob_decision_function_.argmax(1) == y),
    )
    assert truth - of_few > 0.03
    assert abs(truth - model.oob_score_) < 0.65 * (truth - of_few)


def test_the_error_curve_goes_on_to_the_size_of_the_committee(many_classes):
    model, train, test = many_classes
    curve = theory.expected_error_curve(model, *train)
    assert curve.k[-1] == 101 > 40 > curve.effective_k[-1]
    truth = theory.expected_error_curve(model, *test, [19, 101], oob=False).error
    assert abs(curve.error[-1] - truth[1]) < 0.65 * (truth[0] - truth[1])


def test_a_row_with_the_votes_of_all_members_or_of_one_is_not_corrected(make):
    X, y = make_classification(400, 6, flip_y=0.3, random_state=0)
    model = make(n_estimators=2).fit(X, y)
    voted = ~np.isnan(model.oob_margins_)
    right = model.oob_decision_function_[voted].argmax(axis=1) == y[voted]
    assert model.oob_score_ == pytest.approx(right.mean())


NOISY = make_classification(
    5000, 12, n_informative=6, n_classes=3, flip_y=0.3, random_state=0
)


@pytest.mark.parametrize(
    ("data", "n_rows", "n_shown"),
    [(NOISY, 400, 60), (load_breast_cancer(return_X_y=True), 400, 399)],
    ids=["noisy", "easy"],
)
def test_a_shuffled_part_of_the_training_rows_is_refused(make, data, n_rows, n_shown):
    (X, y), rows = data, np.random.default_rng(0).permutation(n_rows)[:n_shown]
    model = make_pipeline(PCA(6), make(n_estimators=51)).fit(X[:n_rows], y[:n_rows])
    with pytest.raises(ValueError, match="better on them than on its own out-of-bag"):
        holdout_bound(model, X[rows] * 1.0001, y[rows])  # These equal no training row.
    assert holdout_bound(model, X[n_rows:], y[n_rows:]) < 0.6


def test_a_pruned_model_still_knows_its_training_rows(make):
    X, y = NOISY
    pruned = prune(
        make(n_estimators=51).fit(X[:400], y[:400]), X[400:800], y[400:800], 7
    )
    with pytest.raises(ValueError, match="out-of-bag rows"):
        holdout_bound(pruned, X[1:400], y[1:400])
    assert holdout_bound(pruned, X[800:], y[800:]) < 0.6


def test_honest_rows_are_not_refused(many_classes):
    X, y = NOISY
    rng = np.random.default_rng(0)
    for seed in range(40):
        train, test = np.split(rng.permutation(len(y))[:1500], [rng.choice([60, 300])])
        model = MarginForestClassifier(41, n_subspaces=2, random_state=seed)
        assert holdout_bound(model.fit(X[train], y[train]), X[test], y[test]) < 0.7
    assert holdout_bound(many_classes[0], *many_classes[2]) < 0.8


@pytest.mark.parametrize(
    "model",
    [
        MarginEnsembleClassifier(random_state=0),
        MarginForestClassifier(11, max_depth=1, bootstrap=False, random_state=0),
    ],
    ids=["ensemble", "stumps"],
)
def test_training_rows_are_refused_even_if_they_were_not_memorised(model):
    X, y = NOISY
    model = make_pipeline(PCA(6), model).fit(X[:300], y[:300])
    for rows in (slice(299, None, -1), slice(40, 50), slice(100, 400)):
        with pytest.raises(ValueError, match="equal its training rows"):
            holdout_bound(model, X[rows], y[rows])
    assert holdout_bound(model, X[300:], y[300:]) < 0.7


@pytest.mark.parametrize("n_values", [2, 4, 6, 7, 9])
def test_new_rows_that_equal_training_rows_by_chance_are_not_recognised(n_values):
    X = np.random.default_rng(0).integers(n_values, size=(30, 2, 1000, 4)).astype(float)
    y = np.zeros(1000, int)
    assert not any(SeenRows.of(old, y).include(new, y) for old, new in X)


def test_a_large_table_is_recognised_by_its_smallest_hashes_dense_or_sparse():
    X = sparse.random(60_000, 20, 0.4, format="csr", random_state=0)
    y = np.arange(60_000) % 2
    seen = SeenRows.of(X[:50_000], y[:50_000])
    assert len(seen.hashes) < 20_000
    assert seen.include(X[:200].toarray(), y[:200])
    assert not seen.include(X[:200], 1 - y[:200])
    assert not seen.include(X[50_000:], y[50_000:])


def test_a_balanced_score_counts_a_tiny_class_of_a_large_table():
    X, y = np.random.default_rng(0).normal(size=(6000, 3)), np.arange(6000) < 5
    model = MarginEnsembleClassifier(
        ["boosted"], class_weight="balanced", random_state=0
    )
    assert model.fit(X, y).oob_score_ == pytest.approx(0.5, abs=0.1)
