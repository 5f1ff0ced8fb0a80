"""Dividing a tree that is too large for shap into trees that add up to it.

Given background data, shap numbers a tree's nodes with 16-bit integers, and reads
outside its memory when they overflow. A *piece* keeps a run of neighbouring leaves and
the splits above them. Each branch that it drops becomes a leaf of value zero, with the
branch's weight. SHAP values are linear in the leaves' values, so those of the pieces
add up to those of the tree, with background data or without.
"""

import numpy as np

MAX_NODES = 2**15 - 1

_LINKS = ("children_left", "children_right", "children_default")

Tree = dict[str, np.ndarray]


def split_levels(children: np.ndarray, roots: np.ndarray) -> list[np.ndarray]:
    """List the splits at each depth. The children of a leaf are negative."""
    levels, nodes = [], roots
    while len(splits := nodes[children[nodes, 0] >= 0]):
        levels.append(splits)
        nodes = children[splits].ravel()
    return levels


def sum_upwards(
    amounts: np.ndarray, children: np.ndarray, levels: list[np.ndarray]
) -> None:
    """Give each split the sum of its children's amounts."""
    for splits in reversed(levels):
        amounts[splits] = amounts[children[splits]].sum(axis=1)


def divide(tree: Tree) -> list[Tree]:
    """Return trees of at most `MAX_NODES` nodes whose outputs add up to the tree's."""
    if len(tree["features"]) <= MAX_NODES:
        return [tree]
    children = np.column_stack([tree["children_left"], tree["children_right"]])
    levels = split_levels(children, np.array([0]))
    # At each depth, a piece drops at most one branch on either side of its run.
    run = (MAX_NODES + 1) // 2 - 2 * len(levels)
    if run < 1:
        raise ValueError(
            f"A tree is {len(levels):,} splits deep, so its paths have more nodes than "
            "shap can number. Limit max_depth, or use marginensemble.explain."
        )
    # Counted from the left, the leaves below a node are first:first + n_leaves.
    n_leaves, first = np.ones(len(children), int), np.zeros(len(children), int)
    sum_upwards(n_leaves, children, levels)
    for splits in levels:
        left, right = children[splits].T
        first[left], first[right] = first[splits], first[splits] + n_leaves[left]
    return [
        _keep(tree, children, (first < start + run) & (first + n_leaves > start))
        for start in range(0, n_leaves[0], run)
    ]


def _keep(tree: Tree, children: np.ndarray, is_live: np.ndarray) -> Tree:
    """Keep the live nodes, and turn their other children into leaves of value zero."""
    is_split = is_live & (children[:, 0] >= 0)
    is_kept = is_live.copy()
    is_kept[children[is_split]] = True
    number = is_kept.cumsum() - 1
    piece = {name: array[is_kept] for name, array in tree.items()}
    for name in _LINKS:
        piece[name] = np.where(is_split[is_kept], number[piece[name]], -1)
    piece["features"][~is_split[is_kept]] = -1
    piece["values"][~is_live[is_kept]] = 0.0
    return piece
