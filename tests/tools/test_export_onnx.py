"""The ONNX graph, run by onnxruntime, against predict_proba."""

import sys

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_iris, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.naive_bayes import GaussianNB

from marginensemble import (
    MarginForestClassifier,
    MarginSubspaceClassifier,
    export,
    prune,
)

DTYPES = {
    "tensor(double)": np.float64,
    "tensor(float)": np.float32,
    "tensor(int64)": np.int64,
    "tensor(uint64)": np.uint64,
    "tensor(string)": object,
}
IRIS = load_iris(return_X_y=True)


def start(model, **options):
    graph = export.to_onnx(model, **options)
    assert isinstance(graph, onnx.ModelProto)
    onnx.checker.check_model(graph, full_check=True)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(graph.SerializeToString(), settings)


def feed(session, X, unit="us"):
    inputs = session.get_inputs()
    if len(inputs[0].shape) == 2:
        return {"X": np.asarray(X)}
    values = {}
    for port, (_, column) in zip(inputs, pd.DataFrame(X).items(), strict=True):
        if column.dtype.kind in "mM":
            column = pd.Series(
                column.to_numpy(f"{column.dtype.kind}8[{unit}]").view(int)
            )
        elif column.dtype.name in ("Int64", "UInt64"):
            column = column.fillna(-(2**63) if column.dtype == "Int64" else 2**64 - 1)
        values[port.name] = column.to_numpy(DTYPES[port.type])
    return values


def assert_agrees(model, X, **options):
    session = start(model, **options)
    values = feed(session, X, options.get("time_unit", "us"))
    labels, probabilities = session.run(["label", "probabilities"], values)
    assert_allclose(probabilities, model.predict_proba(X), rtol=0, atol=1e-12)
    assert_array_equal(labels, model.predict(X))
    return labels


def numbers(n_classes=3, missing=0.1):
    X, y = make_classification(
        1500, 7, n_informative=5, n_classes=n_classes, flip_y=0.1, random_state=0
    )
    X[np.random.default_rng(0).random(X.shape) < missing] = np.nan
    return X, y


def mixed_table(n_rows, seed):
    rng = np.random.default_rng(seed)
    draws = rng.integers(6, size=(8, n_rows))
    ticks = draws[3] * 10**6 + rng.integers(10**6, size=n_rows)
    X = pd.DataFrame(
        {
            "number": draws[0] + rng.random(n_rows),
            "text": np.array(["a", " b", "ü", "4", "日本", "x y"])[draws[1]],
            "grade": pd.Categorical(draws[2] / 2 - 1),
            "when": np.datetime64("1969-12-31T23:59:57") + ticks.astype("m8[us]"),
            "wait": (draws[4] * 1500 - 4000).astype("m8[ms]"),
            "serial": pd.array(2**62 + draws[5], dtype="Int64"),
            "account": pd.Categorical(2**60 + draws[6]),
            "flag": draws[7] > 2,
            "identifier": [f"row {seed} {i}" for i in range(n_rows)],
            "empty": np.nan,
        }
    )
    for name in X.columns[:6]:
        X.loc[rng.random(n_rows) < 0.1, name] = None
    return X, np.digitize(draws.sum(axis=0), [17, 23])


@pytest.mark.parametrize("voting", ["hard", "soft"])
@pytest.mark.parametrize("n_classes", [2, 7])
def test_a_matrix_with_missing_values_gets_the_same_answers(make, voting, n_classes):
    X, y = numbers(n_classes)
    assert_agrees(make(voting=voting).fit(X[:300], y[:300]), X[299:])


@pytest.mark.parametrize(
    "styles", [None, ["random"], ["oblique"], ["wide_oblique", "coarse"]]
)
def test_every_style_handles_gaps_first_met_at_prediction(styles):
    X, y = numbers(missing=0)
    model = MarginForestClassifier(31, styles=styles, n_subspaces=5, random_state=0)
    assert_agrees(model.fit(X[:300], y[:300]), np.vstack([numbers()[0], X * 1e300]))


@pytest.mark.parametrize(
    ("scale", "shift"), [(1, 0), (1, 1.7e9), (1e30, 0), (1e-30, 0)]
)
def test_rows_on_and_beside_thresholds_take_the_same_side(make, scale, shift):
    X, y = numbers()
    X = X[:200] * scale + shift
    model = make().fit(X, y[:200])
    trees = model._model.committee.trees
    splits = np.flatnonzero((trees.column >= 0) & np.isfinite(trees.threshold))
    rows = np.tile(X[splits % len(X)], (3, 1, 1))
    cuts = trees.threshold[splits]
    for block, towards in zip(rows, [-np.inf, cuts, np.inf], strict=True):
        block[np.arange(len(cuts)), trees.column[splits]] = np.nextafter(cuts, towards)
    assert (model.predict_proba(rows[1]) != model.predict_proba(rows[2])).any()
    assert_agrees(model, np.vstack(rows))


def test_scores_halfway_between_integers_round_alike():
    X, y = numbers(missing=0)
    model = MarginForestClassifier(15, styles="oblique", random_state=0).fit(X, y)
    trees = model._model.committee.trees
    halves = np.random.default_rng(0).integers(-400, 400, X.shape) + 0.5
    assert_agrees(model, trees.centre + halves / trees.scale)


@pytest.mark.parametrize("unit", ["us", "ns"])
def test_a_mixed_table_gets_the_same_answers(make, unit):
    model = make().fit(*mixed_table(600, seed=0))
    assert model.feature_importances_[:8].all()
    X, _ = mixed_table(700, seed=1)
    X.loc[:59, "text"] = ["unseen", "b", ""] * 20
    X["grade"] = X["grade"].astype(float).mask(X.index % 7 == 0, 99.0)
    X["account"] = X["account"].astype("Int64").mask(X.index % 9 == 0) + X.index % 2
    assert_agrees(model, X, time_unit=unit)


def test_a_category_of_numbers_stays_in_the_matrix(make):
    X, y = numbers()
    X[:, 2] = np.round(X[:, 2]) / 4  # with both signs of zero
    model = make(categorical_features=[2]).fit(X[:200], y[:200])
    assert [port.name for port in start(model).get_inputs()] == ["X"]
    assert_agrees(model, X)


@pytest.mark.parametrize("first", [np.int64(-(2**62)), np.uint64(2**63 + 99)])
def test_64_bit_integers_are_exact_by_column_and_warned_of_in_a_matrix(make, first):
    steps = np.random.default_rng(0).integers(5000, size=(400, 2))
    X, y = first + steps.astype(first.dtype), steps.sum(axis=1) > 5000
    model = make().fit(X[:200], y[:200])
    assert_agrees(model, X, by_column=True)
    with pytest.warns(UserWarning, match="by_column=True"):
        assert_agrees(model, X.astype(np.float64))


def test_float32_can_be_asked_for(make):
    X, y = numbers()
    model = make().fit(X[:200], y[:200])
    assert start(model).get_inputs()[0].type == "tensor(double)"
    assert_agrees(model, X.astype(np.float32), dtype=np.float32)


@pytest.mark.parametrize(
    "names",
    [
        np.array(["no", "peut-être", "yes"]),
        np.array([False, True, True]),
        np.array([-5, 2**40, 7]),
        np.array([3, 1, 2], dtype=np.uint8),
        np.array([1.0, 2.0, 4.0]),
    ],
    ids=lambda names: names.dtype.name,
)
def test_labels_keep_their_type(make, names):
    X, y = IRIS
    labels = assert_agrees(make().fit(X, names[y]), X)
    assert labels.dtype == (object if names.dtype.kind == "U" else names.dtype)


def test_any_column_name_can_be_an_input(make):
    names = ["label", "label_", "", "v0", "a b/c:0", 'é"\n<', "probabilities"]
    X, y = numbers()
    X = pd.DataFrame(X[:200], columns=names)
    model = make().fit(X, y[:200])
    inputs = [port.name for port in start(model, by_column=True).get_inputs()]
    assert inputs == ["label__", "label_", "x2", *names[3:6], "probabilities_"]
    assert_agrees(model, X, by_column=True)


def test_a_pruned_model_is_exported_with_its_hard_votes(make):
    X, y = numbers()
    model = make(voting="soft").fit(X[:200], y[:200])
    assert_agrees(prune(model, X[:200], y[:200], 4), X)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("X", "y"),
    [
        (np.arange(12.0).reshape(6, 2), np.zeros(6, int)),
        (np.ones((6, 2)), np.arange(6) % 3),
        (np.arange(12.0).reshape(6, 2), np.arange(6) == 0),
    ],
    ids=["one class", "nothing to split", "some bags of one class"],
)
def test_trees_that_are_a_single_leaf_vote(make, X, y):
    model = make(voting="soft").fit(X, y)
    assert not np.diff(model._model.committee.trees.split_start).all()
    assert_agrees(model, X)


def test_a_model_of_sparse_data_takes_dense_rows(make):
    X = sparse.random_array((200, 300), density=0.1, random_state=0).tocsr()
    assert_agrees(make().fit(X, np.arange(200) % 2), X.toarray())


def test_a_batch_may_have_one_row_or_none(make):
    X, y = IRIS
    model = make().fit(X, y)
    assert_agrees(model, X[70:71])
    outputs = start(model).run(None, {"X": X[:0]})
    assert [output.shape for output in outputs] == [(0,), (0, 3)]


def test_what_onnx_cannot_carry_is_refused(make, monkeypatch):
    X, y = IRIS
    with pytest.raises(ValueError, match="decision trees"):
        export.to_onnx(
            MarginSubspaceClassifier(GaussianNB(), 3, n_subspaces=2).fit(X, y)
        )
    with pytest.raises(ValueError, match="no type for labels"):
        export.to_onnx(make().fit(X, y.astype("M8[D]")))
    vast = pd.DataFrame({"vast": [2**70 + int(label) for label in y]})
    with pytest.raises(ValueError, match=r"vast.*no ONNX type"):
        export.to_onnx(make().fit(vast, y), by_column=True)
    monkeypatch.setattr("marginensemble._graph.MAX_BYTES", 1000)
    with pytest.raises(ValueError, match=r"2 GB.*prune"):
        export.to_onnx(make().fit(X, y))


def test_bad_arguments_are_named(make):
    with pytest.raises(NotFittedError):
        export.to_onnx(make())
    with pytest.raises(TypeError, match="RandomForestClassifier"):
        export.to_onnx(RandomForestClassifier())
    model = make().fit(*IRIS)
    with pytest.raises(ValueError, match="dtype must be"):
        export.to_onnx(model, dtype=np.int32)
    with pytest.raises(ValueError, match="time_unit must be"):
        export.to_onnx(model, time_unit="days")


def test_the_missing_extra_is_named(make, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ImportError, match=r"\[onnx\]"):
        export.to_onnx(make().fit(*IRIS))
