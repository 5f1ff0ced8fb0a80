"""Axis-aligned trees as the dictionary that shap's TreeExplainer reads."""

from itertools import pairwise
from typing import Any

import numpy as np

from .._table import Encoding, Schema
from .._table.columns import Column
from .._table.names import column_title
from .._trees.layout import TreeArrays
from .._trees.leaves import leaf_votes, leaf_weights
from ._model import read_model, warn_of_rounding
from ._shap_pieces import divide, split_levels, sum_upwards

_AGNOSTIC = "marginensemble.explain, which takes any model and any table."


def to_shap(estimator: Any) -> dict[str, Any]:
    """Describe a committee of axis-aligned trees to ``shap.TreeExplainer``.

    For each row and class, the SHAP values and the explainer's ``expected_value``
    add up to ``predict_shares``.

    Parameters
    ----------
    estimator : MarginForestClassifier or MarginSubspaceClassifier
        A fitted committee of decision trees that split on one column of numbers
        at a time. Values may be missing.

    Returns
    -------
    dict
        The ``model`` argument of ``shap.TreeExplainer``.

    Raises
    ------
    ValueError
        If a member is not a decision tree, or a split is oblique or reads
        categories or times.

    Notes
    -----
    Given no background data, shap weights a branch by its share of the tree's bag
    and works in float64. Given some, it rounds thresholds to float32, and writes
    new weights into the dictionary: export again for the next explainer.

    A tree of over 32,767 nodes, more than shap can number, is handed over as several
    smaller ones that have the same SHAP values in sum.

    Examples
    --------
    >>> import shap
    >>> from sklearn.datasets import load_iris
    >>> from marginensemble import MarginForestClassifier, export
    >>> X, y = load_iris(return_X_y=True)
    >>> model = MarginForestClassifier(styles=["coarse", "greedy", "random"]).fit(X, y)
    >>> shap.TreeExplainer(export.to_shap(model)).shap_values(X[:5]).shape
    (5, 4, 3)
    """
    model = read_model(estimator)
    if (trees := model.committee.trees) is None:
        raise ValueError(
            "Only a committee of decision trees can be exported, and this one has "
            f"other members. Use {_AGNOSTIC}"
        )
    schema, threshold = model.schema, trees.threshold.copy()
    _check_splits(trees, schema)
    for column, encoding in schema.encodings.items():
        if encoding.origin and (splits := trees.column == column).any():
            warn_of_rounding(schema, column, "Subtract an offset from it before fit.")
            splits &= np.isfinite(threshold)
            threshold[splits] = _in_users_units(threshold[splits], encoding)

    # In each tree, the splits come first and the leaves follow.
    n_trees, n_splits = len(trees.split_start) - 1, np.diff(trees.split_start)
    node_start = 2 * trees.split_start + np.arange(n_trees + 1)
    tree = np.repeat(np.arange(n_trees), 2 * n_splits + 1)
    is_split = np.arange(len(tree)) - node_start[tree] < n_splits[tree]
    links, leaves = trees.children, np.flatnonzero(~is_split)
    links = np.where(links >= 0, links, n_splits[tree[is_split], None] + ~links)

    def on_splits(values: np.ndarray) -> np.ndarray:
        spread = np.full((len(tree), *values.shape[1:]), -1, values.dtype)
        spread[is_split] = values
        return spread

    children = on_splits(links)
    weights = np.zeros(len(tree))
    weights[leaves] = leaf_weights(trees)[1]
    joined = np.where(children >= 0, children + node_start[tree, None], -1)
    sum_upwards(weights, joined, split_levels(joined, node_start[:-1]))
    votes = leaf_votes(trees, model.voting)
    values = np.zeros((len(tree), len(model.classes)))  # shap fills in the splits
    values[leaves[votes.leaf], votes.classes] = votes.shares / n_trees
    nodes = {
        "children_left": children[:, 0],
        "children_right": children[:, 1],
        "children_default": on_splits(np.where(trees.missing_right, *links.T[::-1])),
        "features": on_splits(trees.column),
        "thresholds": on_splits(threshold),
        "values": values,
        "node_sample_weight": weights,
    }
    pieces = []
    for first, stop in pairwise(node_start):
        pieces += divide({name: array[first:stop] for name, array in nodes.items()})
    return {
        "trees": pieces,
        "tree_output": "probability",
        "input_dtype": np.float64,
        "internal_dtype": np.float64,
    }


def _check_splits(trees: TreeArrays, schema: Schema) -> None:
    read = np.union1d(trees.column, trees.term_column)
    causes = [
        f"{column_title(schema.names, column)} is a {encoding.kind} column."
        for column, encoding in schema.encodings.items()
        if encoding.kind not in ("number", "empty") and column in read
    ][:1]
    if not schema.n_levels[trees.term_column].all():
        causes.append("Some splits are oblique.")
    if causes:
        raise ValueError(
            "shap.TreeExplainer reads only splits on a single column of numbers. "
            f"{' '.join(causes)} Either fit axis-aligned trees, a forest with "
            "styles=['coarse', 'greedy', 'random'], on columns encoded as numbers "
            f"(for example by OrdinalEncoder), or use {_AGNOSTIC}"
        )


def _in_users_units(thresholds: np.ndarray, encoding: Encoding) -> np.ndarray:
    """Find by bisection the largest floats whose encodings are within thresholds."""
    origin = float(encoding.origin)
    slack = 8 * np.spacing(np.maximum(np.abs(thresholds), abs(origin)))
    low, high = thresholds + origin - slack, thresholds + origin + slack
    for _ in range(64):
        middle = low + (high - low) / 2
        within = encoding.encode(Column(middle)) <= thresholds
        low, high = np.where(within, middle, low), np.where(within, high, middle)
    return low
