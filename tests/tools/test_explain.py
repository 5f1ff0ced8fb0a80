"""explain, against Shapley's formula on predict_proba."""

import io
import pickle
import sys
from itertools import combinations
from math import comb

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import shap
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression

from marginensemble import (
    MarginForestClassifier,
    MarginSubspaceClassifier,
    explain,
    prune,
)
from marginensemble._explain import shapley

matplotlib.use("agg")

# matplotlib raises on broken mathematics, unless it stays text.
PRICE, LEVEL = r"$\frac$", r"$5 to $\frac"


def mixed_table(n_rows=300):
    rng = np.random.default_rng(0)
    draws = rng.integers(4, size=(4, n_rows))
    X = pd.DataFrame(
        {
            PRICE: draws[0] + rng.random(n_rows),
            "band": np.array([LEVEL, "low", "high", None])[draws[1]],
            "day": np.datetime64("2024-02-27") + draws[2],
            "size": pd.Categorical.from_codes(draws[3], list("SMLX"), ordered=True),
        }
    )
    X.loc[::7, PRICE] = np.nan
    return X, np.array(["no", "maybe", "yes"])[np.digitize(draws.sum(axis=0), [5, 8])]


def numbers(n_columns):
    return make_classification(400, n_columns, n_informative=5, random_state=0)


def by_formula(model, row, background):
    """Average each column's gain over all coalitions, in the user's own table."""
    names, n = list(background.columns), background.shape[1]
    coalitions = [own for size in range(n + 1) for own in combinations(names, size)]
    hybrids = [
        background.assign(**{name: row[name] for name in own}) for own in coalitions
    ]
    answers = model.predict_proba(pd.concat(hybrids))
    means = answers.reshape(len(coalitions), len(background), -1).mean(axis=1)
    worth = dict(zip(map(frozenset, coalitions), means, strict=True))
    return [
        sum(
            (worth[own | {name}] - worth[own]) / (n * comb(n - 1, len(own)))
            for own in worth
            if name not in own
        )
        for name in names
    ]


def assert_adds_up(model, X, background):
    explanation = explain(model, X, background)
    totals = explanation.base_values + explanation.values.sum(axis=1)
    assert_allclose(totals, model.predict_proba(X), rtol=0, atol=1e-12)
    assert_allclose(explanation.base_values[0], model.predict_proba(background).mean(0))
    return explanation


@pytest.mark.parametrize("voting", ["soft", "hard"])
def test_few_columns_get_their_exact_shapley_values(make, voting):
    X, y = mixed_table()
    model = make(voting=voting).fit(X, y)
    explanation = assert_adds_up(model, X[:4], X[4:30])
    expected = [by_formula(model, X.iloc[i], X[4:30]) for i in range(4)]
    assert np.abs(expected).max(axis=(0, 2)).min() > 0.01
    assert_allclose(explanation.values, expected, rtol=0, atol=1e-12)


def test_sampled_values_are_near_the_exact_ones():
    X, y = numbers(10)
    X = pd.DataFrame(X, columns=list("abcdefghij"))
    model = MarginForestClassifier(31, random_state=0).fit(X, y)
    values = assert_adds_up(model, X[:3], X[-30:]).values
    expected = np.array([by_formula(model, X.iloc[i], X[-30:]) for i in range(3)])
    assert 1e-6 < np.abs(values - expected).max() < 0.05 * np.abs(expected).max()


def test_a_seed_repeats_a_row_whatever_its_neighbours_and_batches(make, monkeypatch):
    X, y = numbers(14)
    model = make().fit(X, y)
    values = explain(model, X[:3], X[-20:]).values
    assert not np.array_equal(explain(model, X[:3], X[-20:], 1).values, values)
    monkeypatch.setattr(shapley, "_BATCH_CELLS", 3000)
    assert_array_equal(explain(model, X[2:3], X[-20:]).values, values[2:])


@pytest.mark.parametrize("n_columns", [7, 16])
def test_an_unused_column_gets_exactly_zero(make, n_columns):
    X, y = numbers(n_columns)
    model = make().fit(np.where(np.arange(n_columns) == 2, 0.0, X), y)
    values = assert_adds_up(model, X[:3], X[-10:]).values
    assert not values[:, 2].any()
    assert values.any()


def test_other_members_and_pruned_models_add_up(make):
    X, y = numbers(12)
    linear = MarginSubspaceClassifier(LogisticRegression(), 5, n_subspaces=3)
    assert_adds_up(linear.fit(X, y), X[:2], X[-10:])
    assert_adds_up(prune(make().fit(X, y), X, y, 5), X[:2], X[-10:])


def test_sparse_rows_get_the_values_of_dense_ones(make):
    X = sparse.random_array((300, 200), density=0.05, random_state=0).tocsr()
    model = make().fit(X, X[:, :40].sum(axis=1) > 1)
    dense = assert_adds_up(model, X[:2].toarray(), X[-8:].toarray())
    for rows, background in [
        (X[:2], X[-8:].tocsc()),
        (X[:2].tocoo(), X[-8:].toarray()),
        (X[:2].toarray(), X[-8:]),
    ]:
        explanation = explain(model, rows, background)
        assert_allclose(explanation.values, dense.values, rtol=0, atol=1e-12)
        assert_array_equal(explanation.data, X[:2].toarray())


def test_a_row_that_is_the_background_has_nothing_to_explain(make):
    X, y = mixed_table()
    assert not assert_adds_up(make().fit(X, y), X[:1], X[:1]).values.any()


def test_the_explanation_holds_the_users_names_and_values(make):
    X, y = mixed_table()
    model = make().fit(X, y)
    explanation = pickle.loads(pickle.dumps(explain(model, X[1:5], X[-10:])))
    assert isinstance(explanation, shap.Explanation)
    assert explanation.feature_names == list(X.columns)
    assert list(explanation.output_names) == ["maybe", "no", "yes"]
    assert pd.DataFrame(explanation.data).equals(pd.DataFrame(X[1:5].to_numpy(object)))
    chosen = explanation[:, "band", "yes"].values
    assert_array_equal(chosen, explanation.values[:, 1, 2])
    for rows in (pl.from_pandas(X[1:5]), X[1:5].to_dict("records")):
        assert_array_equal(explain(model, rows, X[-10:]).values, explanation.values)


def test_axes_of_one_length_are_not_confused(make):
    X, y = mixed_table()
    X = X.drop(columns="day")
    explanation = explain(make().fit(X, y), X[:3], X[-10:])
    one = explanation[1, :, 2]
    assert_array_equal(one.values, explanation.values[1, :, 2])
    assert one.base_values == explanation.base_values[1, 2]
    assert list(one.feature_names) == list(X.columns)
    assert list(one.data) == list(explanation.data[1])


@pytest.mark.parametrize("kind", ["waterfall", "beeswarm", "bar"])
def test_shaps_plots_draw_the_users_text_as_text(kind):
    X, y = mixed_table()
    model = MarginForestClassifier(15, random_state=0).fit(X, y)
    explanation = explain(model, X[X["band"] == LEVEL][:10], X[-10:])
    pyplot.figure()
    rows = 0 if kind == "waterfall" else slice(None)
    getattr(shap.plots, kind)(explanation[rows, :, 1], show=False)
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        pyplot.savefig(svg := io.StringIO(), format="svg")
    pyplot.close("all")
    assert PRICE in svg.getvalue()
    assert (f"{LEVEL} = band" in svg.getvalue()) == (kind == "waterfall")


def test_bad_arguments_are_named(make, monkeypatch):
    X, y = numbers(8)
    with pytest.raises(NotFittedError):
        explain(make(), X, X)
    with pytest.raises(TypeError, match="RandomForestClassifier cannot be explained"):
        explain(RandomForestClassifier(), X, X)
    model = make().fit(X, y)
    for background in (X[:, :3], X[:0], None):
        with pytest.raises((TypeError, ValueError), match="background must be"):
            explain(model, X[:1], background)
    monkeypatch.setitem(sys.modules, "shap", None)
    with pytest.raises(ImportError, match=r"\[shap\]"):
        explain(model, X[:1], X[:1])
