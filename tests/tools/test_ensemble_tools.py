"""What each tool does with a MarginEnsembleClassifier, or why it refuses."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from onnxruntime import InferenceSession
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from marginensemble import (
    MarginEnsembleClassifier,
    MarginForestClassifier,
    bounds,
    export,
    margins,
    plot,
    prune,
    theory,
)

ALL, LABELS = make_classification(800, 6, n_informative=4, n_classes=3, random_state=0)
ALL[:, 0], ALL[::7, 1] = np.digitize(ALL[:, 0], [-1, 0, 1]), np.nan
X, y, X_new, y_new = ALL[:400], LABELS[:400], ALL[400:], LABELS[400:]


def fit(*families, X=X, y=y, **parameters):
    model = MarginEnsembleClassifier(random_state=0, **parameters)
    return model.set_params(families=families or model.families).fit(X, y)


@pytest.fixture(scope="module")
def model():
    return fit(categorical_features=[0])


def assert_graph_agrees(model, X, feed=None):
    session = InferenceSession(export.to_onnx(model).SerializeToString())
    labels, probabilities = session.run(None, feed or {"X": X})
    assert_allclose(probabilities, model.predict_proba(X), atol=1e-9)
    assert_array_equal(labels, model.predict(X))


def test_the_graph_of_a_mixture_agrees(model):
    assert np.count_nonzero(list(model.family_weights_.values())) > 1
    assert_graph_agrees(model, X_new)


@pytest.mark.parametrize("family", ["boosted", "kernel", DecisionTreeClassifier()])
def test_the_graph_of_each_family_agrees_on_a_frame(family):
    words = np.array(["a", "b", "c", "d"], dtype=object)[ALL[:, 0].astype(int)]
    frame = pd.DataFrame({"word": words, "u": ALL[:, 1], "v": ALL[:, 2]})
    model = fit(family, X=frame[:400], y=y > 0)
    frame.loc[400], frame.loc[401] = ("unseen", 1e300, 0.0), ("a", 0.0, -1e300)
    feed = {name: column.to_numpy() for name, column in frame[400:].items()}
    assert_graph_agrees(model, frame[400:], feed)


def test_the_graph_of_a_kernel_machine_agrees_on_words():
    rng = np.random.default_rng(0)
    counts = rng.poisson(0.05, (400, 60)).astype(float)
    assert_graph_agrees(fit("kernel", X=sparse.csr_array(counts)), counts[::-1] + 0.0)


def test_margins_come_from_the_shares(model):
    shares = model.predict_shares(X_new)
    own = shares[np.arange(400), y_new]
    rival = np.where(np.eye(3)[y_new], 0, shares).max(axis=1)
    assert_allclose(
        margins.ensemble_margins(model, X_new, y_new), own - rival, atol=1e-12
    )
    assert_array_equal(margins.oob_margins(model, X, y), model.oob_margins_)
    with pytest.raises(ValueError, match="not the rows"):
        margins.oob_margins(model, X_new, y_new)


def test_the_holdout_bound_takes_only_new_rows(model):
    error = 1 - model.score(X_new, y_new)
    assert error < bounds.holdout_bound(model, X_new, y_new) < error + 0.06
    with pytest.raises(ValueError, match="fitted"):
        bounds.holdout_bound(model, X[1:], y[1:])


@pytest.mark.parametrize(
    ("tool", "reason"),
    [
        (lambda m: bounds.oob_bound(m, X, y), "equal voters"),
        (lambda m: prune(m, X, y, 1), "equal voters"),
        (lambda m: theory.expected_error_curve(m, X, y), "equal voters"),
        (lambda m: margins.oob_permutation_importance(m, X, y), "permutation_imp"),
        (export.to_shap, "decision trees"),
        (plot.SubspaceWeightsDisplay.from_estimator, "FamilyWeightsDisplay"),
        (plot.GammaSearchDisplay.from_estimator, "FamilyWeightsDisplay"),
    ],
)
def test_a_tool_that_cannot_apply_says_why(model, tool, reason):
    with pytest.raises((TypeError, ValueError), match=reason):
        tool(model)


def test_a_tool_names_the_family_that_it_cannot_cover():
    model = fit(KNeighborsClassifier())
    with pytest.raises(ValueError, match="family 'KNeighborsClassifier'"):
        export.to_onnx(model)
    with pytest.raises(AttributeError, match="family 'KNeighborsClassifier'"):
        _ = model.feature_importances_


def test_the_plot_shows_weights_beside_errors(model):
    display = plot.FamilyWeightsDisplay.from_estimator(model, ax=Figure().subplots())
    for bars, values in [
        (display.bars_, model.family_weights_),
        (display.error_bars_, model.family_errors_),
    ]:
        assert [bar.get_width() for bar in bars] == list(values.values())
    labels = display.axes_[0].get_yticklabels()
    assert [label.get_text() for label in labels] == list(model.family_weights_)
    with pytest.raises(TypeError, match="has no families"):
        plot.FamilyWeightsDisplay.from_estimator(MarginForestClassifier())


def test_the_plot_takes_any_name_and_a_family_that_stepped_aside():
    display = plot.FamilyWeightsDisplay([1, 0], [0.1, np.nan], ["$\\x{$", "b"])
    display.plot(Figure().subplots()).figure_.draw_without_rendering()
    assert [text.get_text() for text in display.axes_[1].texts] == [
        "10.0%",
        "not fitted",
    ]
