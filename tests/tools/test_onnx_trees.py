"""Each way of finding leaves in ONNX, against a plain walk of the arrays."""

import numpy as np
import onnx
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx.reference import ReferenceEvaluator

from marginensemble import MarginForestClassifier, export
from marginensemble._graph import Graph, Port
from marginensemble._trees import onnx as onnx_trees
from marginensemble._trees.layout import MAX_SCORE, starts
from marginensemble._trees.leaves import LeafVotes
from marginensemble._trees.onnx import projections, tree_operator

AXIS_ALIGNED = ["coarse", "greedy", "random"]


@pytest.fixture(params=["operator", "dense walk", "sparse walk"])
def route(request, monkeypatch):
    """Send the oblique trees of a small forest one way."""
    if request.param != "operator":
        monkeypatch.setattr(tree_operator, "_MOST_PRODUCTS", 0)
    if request.param == "sparse walk":
        never = property(lambda sizes: sizes.n_columns < 0)
        monkeypatch.setattr(projections.Sizes, "is_dense", never)
    return request.param


def table(n_rows, n_classes=3, seed=0):
    rng = np.random.default_rng(seed)
    X = np.hstack([rng.integers(7, size=(n_rows, 2)), rng.normal(size=(n_rows, 5))])
    signal = X[:, 0] % 3 + X[:, 1] % 2 + X[:, 2:].sum(axis=1)
    X[rng.random(X.shape) < 0.1] = np.nan
    return X, signal.argsort().argsort() * n_classes // n_rows


def forest(n_classes=3, **parameters):
    model = MarginForestClassifier(
        12, n_subspaces=5, categorical_features=[0, 1], random_state=0, **parameters
    )
    return model.fit(*table(400, n_classes))


def run(proto, X, n_threads=1):
    onnx.checker.check_model(proto, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = n_threads
    session = onnxruntime.InferenceSession(proto.SerializeToString(), options)
    return session.run(None, {"X": X})


def operators(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from operators(attribute.g)


def leaf_of(trees, tree, row):
    first, node = trees.split_start[tree], 0
    while node >= 0 and trees.split_start[tree + 1] > first:
        split, value = first + node, 0
        for term in range(trees.term_start[split], trees.term_start[split + 1]):
            j = int(trees.term_column[term])
            if trees.level_start[j + 1] > trees.level_start[j]:
                score = trees.codes[tree, trees.level_start[j] + int(row[j])]
            else:
                scaled = np.nan_to_num((row[j] - trees.centre[j]) * trees.scale[j])
                score = np.rint(np.clip(scaled, -MAX_SCORE, MAX_SCORE))
            value += int(trees.term_weight[term]) * int(score)
        if trees.column[split] >= 0:
            value = row[trees.column[split]]
        right = value > trees.threshold[split]
        right |= np.isnan(value) & trees.missing_right[split]
        node = trees.children[split, int(right)]
    return first + tree + max(~node, 0)


@pytest.mark.parametrize(("n_classes", "density"), [(1, 1), (3, 0.7), (40, 0.05)])
def test_leaves_may_add_any_amounts(route, n_classes, density):
    model = forest()._model
    trees, X = model.committee.trees, model.encode(table(60, seed=1)[0])
    rng, n_leaves = np.random.default_rng(0), len(trees.entry_start) - 1
    amounts = rng.choice([-2.5, -1, 1, 0.1, 1e6], (n_leaves, n_classes))
    amounts *= rng.random(amounts.shape) < density
    leaf, classes = np.nonzero(amounts)
    start = starts(np.bincount(leaf, minlength=n_leaves))
    votes = LeafVotes(start, leaf, classes, amounts[leaf, classes])

    graph = Graph(())
    graph(
        "Identity", onnx_trees.add_votes(graph, "X", trees, votes, n_classes), name="y"
    )
    inputs, outputs = ([Port(name, np.float64, [None, None])] for name in "Xy")
    expected = [sum(amounts[leaf_of(trees, t, row)] for t in range(12)) for row in X]
    assert_allclose(run(graph.model("m", inputs, outputs), X)[0], expected, atol=1e-8)


@pytest.mark.parametrize("n_classes", [2, 40])
@pytest.mark.parametrize("max_depth", [2, None])
def test_any_blocks_and_threads_agree(route, monkeypatch, n_classes, max_depth):
    monkeypatch.setattr(onnx_trees, "_BLOCK_CELLS", 5000)
    model, (X, _) = forest(n_classes, max_depth=max_depth), table(1001, seed=1)
    X[::5, 2:] *= 1e300
    proto = export.to_onnx(model)
    labels, probabilities = run(proto, X)
    assert_allclose(probabilities, model.predict_proba(X), rtol=0, atol=1e-12)
    assert_array_equal(labels, model.predict(X))
    assert_array_equal(run(proto, X, n_threads=3)[1], probabilities)
    assert run(proto, X[:0])[1].shape == (0, n_classes)


def test_a_wide_table_has_only_its_terms_picked_out():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 300))
    model = MarginForestClassifier(3, styles="oblique", n_subspaces=1, random_state=0)
    model.fit(X[:1000], rng.integers(2, size=1000))
    assert not projections.measure(model._model.committee.trees).is_dense.any()
    probabilities = run(export.to_onnx(model), X)[1]
    assert_allclose(probabilities, model.predict_proba(X), rtol=0, atol=1e-12)


@pytest.mark.parametrize("styles", [AXIS_ALIGNED, ["oblique"]])
def test_axis_aligned_and_small_trees_are_all_in_tree_operators(styles):
    nodes = operators(export.to_onnx(forest(styles=styles)).graph)
    roots = [
        len(onnx.helper.get_node_attr_value(node, "tree_roots"))
        for node in nodes
        if node.op_type == "TreeEnsemble"
    ]
    assert sum(roots) == 12 + 1  # one is used twice, first to sort the rows


def test_the_reference_implementation_of_onnx_agrees():
    pytest.importorskip("onnx", "1.24")  # that of 1.17 cannot gather from a transpose
    X, y = table(200)
    model = MarginForestClassifier(5, n_subspaces=5, random_state=0).fit(X, y)
    evaluator = ReferenceEvaluator(export.to_onnx(model))
    probabilities = evaluator.run(None, {"X": X[:20]})[1]
    assert_allclose(probabilities, model.predict_proba(X[:20]), rtol=0, atol=1e-12)
