"""The graph reads each kind of column as predict_proba does."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from marginensemble import export
from tests.tools.test_export_onnx import assert_agrees, start

DRAWS = np.random.default_rng(0).integers(4, size=(3, 400))
Y = (DRAWS.sum(axis=0) > 4).astype(int)
DOSES = np.array([0.1, 0.2, 1 / 3, 0.7])


def types(model, **options):
    return [port.type for port in start(model, **options).get_inputs()]


@pytest.mark.parametrize(
    ("order", "unseen"),
    [
        (["S", " M", "L", "XL", "XXL"], "XS"),
        ([30, 0.5, 10, 20, -1], 15),
        ([2**60 + i for i in (3, 1, 2, 0, 4)], 2**60 + 9),
    ],
)
def test_an_ordinal_is_passed_as_its_levels(make, order, unseen):
    size = pd.Categorical.from_codes(DRAWS[0], order, ordered=True)
    X = pd.DataFrame({"size": size, "weight": DRAWS[1] + DRAWS[2]})
    model = make().fit(X.assign(size=X["size"].mask(X.index % 9 == 0)), Y)
    assert model.feature_kinds_[0] == "ordinal"
    assert model.feature_importances_[0] > 0
    cells = pd.array([*order, unseen, None] * 10).astype(
        object if isinstance(unseen, str) else "Int64" if unseen > 99 else float
    )
    assert_agrees(model, X[:70].assign(size=cells), by_column=True)


@pytest.mark.parametrize("by_column", [False, True])
@pytest.mark.parametrize("asked", [np.float32, np.float64])
@pytest.mark.parametrize("fitted", [np.float32, np.float64])
def test_levels_that_are_numbers_match_in_either_type(make, fitted, asked, by_column):
    X = np.column_stack([DOSES[DRAWS[0]], DRAWS[1] * 10**8 + 1, DRAWS[2]])
    model = make(categorical_features=[0, 1]).fit(X.astype(fitted), Y)
    X[::7, 0] = 0.15
    assert_agrees(model, X.astype(asked), dtype=asked, by_column=by_column)
    if asked is np.float32:
        assert_allclose(
            model.predict_proba(X.astype(asked)), model.predict_proba(X.astype(fitted))
        )


def test_an_unused_category_keeps_the_type_of_its_values(make):
    X = pd.DataFrame({"x": DRAWS[0], "serial": pd.Categorical(range(400))})
    assert types(make().fit(X, Y)) == ["tensor(double)"]
    model = make().fit(X.assign(name=[f"n{i}" for i in range(400)]), Y)
    assert types(model) == ["tensor(double)", "tensor(double)", "tensor(string)"]


@pytest.mark.parametrize("by_column", [False, True])
def test_float32_is_refused_for_a_column_that_needs_more_digits(make, by_column):
    model = make().fit(pd.DataFrame({"stamp": 1.7e9 + np.arange(400)}), Y)
    with pytest.raises(ValueError, match="'stamp' of X is in float32"):
        export.to_onnx(model, dtype=np.float32, by_column=by_column)


@pytest.mark.parametrize(("form", "doc"), [("", "1970;"), (" +02:00", "in UTC;")])
def test_dates_that_were_text_are_passed_as_times(make, form, doc):
    days = pd.Timestamp("2024-03-11") + pd.to_timedelta(DRAWS.sum(axis=0), "D")
    X = pd.DataFrame({"day": days.strftime(f"%d/%m/%Y %H:%M{form}")})
    model = make().fit(X, Y)
    assert doc in export.to_onnx(model).graph.input[0].doc_string
    ticks = (
        (days - pd.Timedelta(hours=2 * bool(form))).to_numpy("M8[us]").view(np.int64)
    )
    _, probabilities = start(model).run(None, {"day": ticks})
    assert_allclose(probabilities, model.predict_proba(X), rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    "levels",
    [list(pd.date_range("2024", periods=4, freq="12h")), [True, False, "a", "b"]],
)
def test_levels_that_were_objects_may_be_passed_as_they_print(make, levels):
    cells = np.array(levels, dtype=object)[DRAWS[0]]
    X = pd.DataFrame({"c": cells})
    model = make(categorical_features=["c"]).fit(X, DRAWS[0] % 2)
    _, probabilities = start(model).run(None, {"c": cells})
    assert_allclose(probabilities, model.predict_proba(X), rtol=0, atol=1e-12)
