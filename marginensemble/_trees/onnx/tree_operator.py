"""Trees for the TreeEnsemble operator, which compares one input with a threshold.

Projections are handed to it as further columns. For a split on categories that is the
tree's code for the row's level. The operator's own test of membership is avoided,
because onnxruntime turns it into a chain of comparisons, one for each level. A small
oblique tree has all of its projections worked out beforehand, by a product of matrices.
"""

import numpy as np

from ..._graph import Graph, Port
from ..layout import TreeArrays, starts, tree_of_splits
from .cells import count_terms, is_categorical, look_up_codes, pick
from .projections import Projections, measure

# An operator takes few rows through all of its trees, which must stay in the cache.
_SPLITS_PER_OPERATOR = 2048
_MOST_TREES_PER_OPERATOR = 32
_MOST_PRODUCTS = 2**13  # for one row in one tree; beyond that, walking is quicker
_BLOCK_CELLS = 2**17  # of projections, which are read while they are in the cache
_LESS_OR_EQUAL = 0


def is_axis_aligned(trees: TreeArrays) -> np.ndarray:
    """Return a mask of the trees whose projections are all the code of one level."""
    n_terms = count_terms(trees)
    is_code = is_categorical(trees)[trees.term_column] & (trees.term_weight == 1)
    is_simple = trees.column >= 0
    is_simple[n_terms == 1] = is_code[trees.term_start[:-1][n_terms == 1]]
    owners = tree_of_splits(trees)[~is_simple]
    return np.bincount(owners, minlength=len(trees.codes)) == 0


def is_small(trees: TreeArrays) -> np.ndarray:
    """Return a mask of the trees that can afford every projection for every row."""
    sizes = measure(trees)
    # Copying a projection into the operator's input costs about 16 products.
    return sizes.n_projections * (sizes.n_columns + 16) <= _MOST_PRODUCTS


def group(trees: TreeArrays, members: np.ndarray) -> list[np.ndarray]:
    """Divide some trees among operators."""
    least = _SPLITS_PER_OPERATOR // _MOST_TREES_PER_OPERATOR
    sizes = np.maximum(np.diff(trees.split_start)[members], least)
    operator = sizes.cumsum() // _SPLITS_PER_OPERATOR
    return [members[operator == number] for number in np.unique(operator)]


def find_outcomes(
    graph: Graph, encoded: str, trees: TreeArrays, of_leaf: np.ndarray
) -> str:
    """Return the outcome of the leaf that each row reaches: (n_rows, n_trees)."""
    if not (trees.column < 0).any():
        return _add_operator(graph, encoded, trees.column, trees, of_leaf)
    n_trees, owners = len(trees.codes), tree_of_splits(trees)[trees.column < 0]
    if is_axis_aligned(trees).all():
        coded, places = np.unique(
            trees.term_column.astype(np.intp), return_inverse=True
        )

        def project(block: str) -> str:
            return look_up_codes(graph, block, trees, coded, np.float64)

    else:
        places = np.arange(len(owners)) - starts(np.bincount(owners))[owners]
        projections = Projections(graph, trees, dense=True)

        def project(block: str) -> str:
            return projections.everywhere(block, places)

    # The operator's input has each tree's projections, and then the plain columns.
    is_plain, n_places = trees.column >= 0, int(places.max()) + 1
    columns, ranks = np.unique(trees.column[is_plain], return_inverse=True)
    cells = np.empty(len(is_plain), np.intp)
    cells[~is_plain] = owners * n_places + places
    cells[is_plain] = n_trees * n_places + ranks

    def find_in_block(block: str) -> Port:
        table = project(block)
        if len(columns):
            table = graph("Concat", table, pick(graph, block, columns), axis=1)
        found = _add_operator(graph, table, cells, trees, of_leaf)
        return Port(found, np.int32, [None, n_trees])

    width, n_features = n_trees * n_places + len(columns), len(trees.centre)
    if width <= n_features:  # no wider than the rows, so they need not be divided
        return find_in_block(encoded).name
    return graph.by_blocks(encoded, _BLOCK_CELLS // width, find_in_block)


def _add_operator(
    graph: Graph, table: str, cells: np.ndarray, trees: TreeArrays, of_leaf: np.ndarray
) -> str:
    """Find the outcomes, given the column of a table that each split compares."""
    n_trees, tree_of = len(trees.codes), tree_of_splits(trees)
    # onnxruntime mistakes a root for a leaf if its two links are the same number, even
    # if only one is of a leaf. So each tree gets a new root, which sends all rows left
    # and has the unused leaf 0 on its right. That also serves trees without a split.
    members = np.arange(n_trees)
    old_roots = np.where(np.diff(trees.split_start) > 0, 0, ~0)
    links = np.vstack([np.column_stack([old_roots, old_roots]), trees.children])
    owners = np.append(members, tree_of)[:, None]
    is_leaf = links < 0
    # Leaves of one tree that have the same outcome are stored once.
    tree_of_leaves = np.repeat(members, np.diff(trees.split_start) + 1)
    keys, stored = np.unique(of_leaf * n_trees + tree_of_leaves, return_inverse=True)
    first = trees.split_start[owners]
    leaves = 1 + stored[first + owners + np.maximum(~links, 0)]
    links = np.where(is_leaf, leaves, n_trees + first + links)
    links[:n_trees, 1], is_leaf[:n_trees, 1] = 0, True

    def after_roots(root: float, values: np.ndarray) -> np.ndarray:
        return np.append(np.full(n_trees, root), values)

    reached = graph(
        "TreeEnsemble",
        table,
        domain="ai.onnx.ml",
        n_targets=n_trees,
        tree_roots=members.tolist(),
        nodes_modes=np.full(len(links), _LESS_OR_EQUAL, np.uint8),
        nodes_featureids=after_roots(0, cells).tolist(),
        nodes_splits=after_roots(np.inf, trees.threshold),
        nodes_missing_value_tracks_true=after_roots(1, ~trees.missing_right).tolist(),
        nodes_truenodeids=links[:, 0].tolist(),
        nodes_falsenodeids=links[:, 1].tolist(),
        nodes_trueleafs=is_leaf[:, 0].astype(int).tolist(),
        nodes_falseleafs=is_leaf[:, 1].astype(int).tolist(),
        leaf_targetids=np.append(0, keys % n_trees).tolist(),
        leaf_weights=np.append(0.0, keys // n_trees),
    )
    return graph.cast(reached, np.int32)
