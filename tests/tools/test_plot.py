"""The displays draw the numbers of the functions behind them, and names as text."""

import io
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibrationDisplay
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import PartialDependenceDisplay
from sklearn.metrics import ConfusionMatrixDisplay, RocCurveDisplay

from marginensemble import MarginSubspaceClassifier, margins, plot, theory

matplotlib.use("agg")

# The first is broken mathematics, on which matplotlib raises unless it stays text.
NAMES = [r"$\frac$", "from $5 to $10", "_hidden", "long " * 40 + "end"]
X, indices = make_classification(300, 8, n_informative=6, n_classes=12, random_state=0)
X = pd.DataFrame(X, columns=[*NAMES, *"abcd"])
y = np.array([*NAMES, *"abcdefgh"])[indices]


@pytest.fixture(scope="module")
def model():
    return MarginSubspaceClassifier(
        n_estimators=41, n_subspaces=6, n_pilot_estimators=5, random_state=0
    ).fit(X, y)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def drawn(display):
    """Render the figure and return it as SVG, in which plain text stays whole."""
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        display.figure_.savefig(svg := io.StringIO(), format="svg")
    return svg.getvalue()


@pytest.mark.parametrize("oob", [True, False])
def test_the_margin_curve_is_the_distribution_of_the_margins(oob):
    forest = RandomForestClassifier(15, random_state=0).fit(X, y)
    sample = (margins.oob_margins if oob else margins.ensemble_margins)(forest, X, y)
    sample = sample[~np.isnan(sample)]
    ax = pyplot.subplots()[1]
    display = plot.MarginDistributionDisplay.from_estimator(
        forest, X, y, oob=oob, ax=ax, color="red"
    )
    steps, heights = display.line_.get_data()
    assert_allclose(heights, np.mean(sample <= steps[:, None], axis=1))
    assert (display.ax_, display.line_.get_color()) == (ax, "red")


def test_of_many_classes_the_worst_are_drawn(model):
    display = plot.MarginDistributionDisplay.from_estimator(model, X, y, by_class=True)
    errors = pd.Series(margins.oob_margins(model, X, y) <= 0).groupby(y).mean()
    assert len(display.class_lines_) == 8
    assert f"{errors.max():.1%}" in display.class_lines_[0].get_label()
    assert "the 8 worst of 12 classes" in drawn(display)


def test_names_stay_text_and_leave_room_for_the_plot(model):
    for display in (
        plot.SubspaceWeightsDisplay.from_estimator(model, by="feature"),
        plot.PermutationImportanceDisplay.from_estimator(model, X, y),
        plot.MarginDistributionDisplay.from_estimator(
            model, X, y, by_class=True, max_classes=12
        ),
    ):
        svg = drawn(display)
        assert all(name in svg for name in NAMES[:3])
        assert "long end" in svg
        assert display.ax_.get_position().width > 0.5


def test_the_error_curve_is_dotted_where_the_votes_run_out(model):
    display = plot.ExpectedErrorDisplay.from_estimator(model, X, y, [101, 1, 3])
    curve = theory.expected_error_curve(model, X, y, [1, 3, 101])
    assert_array_equal(display.line_.get_xdata(), [1, 3])
    assert_allclose(display.line_.get_ydata(), curve.error[:2])
    assert f"Extrapolated from about {curve.effective_k[2]:.0f}" in drawn(display)
    assert "one standard error" in drawn(display)


@pytest.mark.parametrize("by", ["subspace", "feature", "style"])
def test_a_bar_sums_the_weights_of_its_subspaces(model, by):
    owners = {
        "subspace": [[index] for index in range(6)],
        "feature": model.subspaces_,
        "style": [[style] for style in model.subspace_styles_],
    }[by]
    totals = {}
    for keys, weight in zip(owners, model.subspace_weights_, strict=True):
        for key in keys:
            totals[key] = totals.get(key, 0) + weight
    display = plot.SubspaceWeightsDisplay.from_estimator(model, by=by, max_bars=5)
    lengths = [total for total in totals.values() if total or by != "subspace"]
    assert_allclose(display.bars_.datavalues, sorted(lengths, reverse=True)[:5])
    assert ("not its importance" in drawn(display)) == (by == "feature")


def test_subspaces_of_weight_zero_are_counted_and_not_drawn():
    display = plot.SubspaceWeightsDisplay([0, 0.3, 0, 0.7, 0], list("abcde")).plot()
    assert [label.get_text() for label in display.ax_.get_yticklabels()] == ["d", "b"]
    assert "Not shown: 3 with no weight" in drawn(display)


def test_the_most_important_columns_are_drawn_in_order(model):
    display = plot.PermutationImportanceDisplay.from_estimator(
        model, X, y, n_repeats=3, random_state=0, max_bars=3
    )
    result = margins.oob_permutation_importance(
        model, X, y, n_repeats=3, random_state=0
    )
    best = pd.Series(result.importances_mean, X.columns).nlargest(3)
    assert_allclose(display.bars_.datavalues, best)
    assert display.ax_.get_yticklabels()[0].get_text()[:5] == best.index[0][:5]
    assert "Not shown: 5" in drawn(display)
    with pytest.raises(ValueError, match="a row for each name"):
        plot.PermutationImportanceDisplay(result.importances.T, X.columns).plot()


def test_the_displays_of_scikit_learn_draw_our_models(make):
    table, answers = (
        X[list("abcd")].assign(size=y),
        (indices % 2) | (X["a"] > 1).to_numpy(),
    )
    fitted = make().fit(table, answers)
    reliability = CalibrationDisplay.from_estimator(fitted, table, answers)
    assert_allclose(reliability.y_prob, fitted.predict_proba(table)[:, 1])
    assert RocCurveDisplay.from_estimator(fitted, table, answers).roc_auc > 0.9
    confusion = ConfusionMatrixDisplay.from_estimator(fitted, table, answers)
    assert confusion.confusion_matrix.trace() == sum(fitted.predict(table) == answers)
    dependence = PartialDependenceDisplay.from_estimator(
        fitted, table, ["a"], grid_resolution=3
    )
    grid, means = dependence.lines_[0, 0].get_data()
    assert_allclose(
        means[0], fitted.predict_proba(table.assign(a=grid[0]))[:, 1].mean()
    )


def test_the_gamma_search_is_labelled_as_a_training_score(model):
    display = plot.GammaSearchDisplay.from_estimator(model)
    assert_allclose(display.line_.get_ydata(), model.gamma_search_.objectives)
    assert "not an error estimate" in drawn(display)
    assert "Chosen" in drawn(plot.GammaSearchDisplay([0.1], [0.2], 0.3, 0.1).plot())
    uniform = plot.GammaSearchDisplay([0.1], [0.3], 0.2, np.nan).plot()
    assert "Equal weights (chosen)" in drawn(uniform)


def test_bad_requests_are_refused_before_a_figure_opens(model):
    forest = RandomForestClassifier(3).fit(X, y)
    with pytest.raises(TypeError, match="learns no subspace weights"):
        plot.GammaSearchDisplay.from_estimator(forest)
    with pytest.raises(ValueError, match="by must be"):
        plot.SubspaceWeightsDisplay.from_estimator(model, by="tree")
    assert not pyplot.get_fignums()


def test_without_matplotlib_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="'plot' extra"):
        plot.MarginDistributionDisplay([0.5]).plot()
