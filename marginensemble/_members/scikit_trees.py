"""Reading scikit-learn's fitted decision trees into packed arrays."""

from collections.abc import Sequence

import numpy as np

from .._trees.layout import PROJECTION, TreeArrays, starts
from .fitted_learner import FittedLearner
from .float32 import widen_thresholds


def pack_scikit_trees(
    learners: Sequence[FittedLearner], level_start: np.ndarray
) -> TreeArrays:
    """Return arrays that read the encoded matrix. `join` must yet set their types."""
    trees = [learner.estimator.tree_ for learner in learners]

    def gather(name: str) -> np.ndarray:
        return np.concatenate([getattr(tree, name) for tree in trees])

    sizes = np.array([tree.node_count for tree in trees])
    node_start, split_start = starts(sizes), starts(sizes // 2)
    tree_of = np.repeat(np.arange(len(trees)), sizes)
    children = np.column_stack([gather("children_left"), gather("children_right")])
    is_split = children[:, 0] >= 0
    children = (children + node_start[tree_of, None])[is_split]
    n_splits_before = is_split.cumsum() - is_split - split_start[tree_of]
    n_leaves_before = np.arange(len(tree_of)) - node_start[tree_of] - n_splits_before
    links = np.where(is_split, n_splits_before, ~n_leaves_before)

    weights = gather("weighted_n_node_samples")
    impurity = gather("impurity") * weights / weights[node_start[tree_of]]
    gain = impurity[is_split] - impurity[children].sum(axis=1)

    places, raw = gather("feature")[is_split], gather("threshold")[is_split]
    columns, threshold = np.empty_like(places), widen_thresholds(raw)
    codes = np.zeros((len(learners), level_start[-1]), dtype=np.int16)
    for i, learner in enumerate(learners):
        splits = slice(split_start[i], split_start[i + 1])
        columns[splits] = learner.columns[places[splits]]
        for place, steps in learner.steps.items():
            ranked = splits.start + np.flatnonzero(places[splits] == place)
            threshold[ranked] = steps.restore(raw[ranked])
        for place, level_codes in learner.codes.items():
            first = level_start[learner.columns[place]]
            codes[i, first : first + len(level_codes)] = level_codes
    is_coded = np.diff(level_start)[columns] > 0
    n_entries, classes, entry_weights = zip(*map(_leaves, learners), strict=True)
    return TreeArrays(
        split_start=split_start,
        children=links[children],
        column=np.where(is_coded, PROJECTION, columns),
        threshold=np.where(is_coded, np.floor(threshold), threshold),
        missing_right=gather("missing_go_to_left")[is_split] == 0,
        gain=gain.clip(0),
        term_start=starts(is_coded),
        term_column=columns[is_coded],
        term_weight=np.ones(is_coded.sum()),
        entry_start=starts(np.concatenate(n_entries)),
        entry_class=np.concatenate(classes),
        entry_weight=np.concatenate(entry_weights),
        codes=codes,
        level_start=level_start,
        centre=np.zeros(len(level_start) - 1),
        scale=np.zeros(len(level_start) - 1),
    )


def _leaves(learner: FittedLearner) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    tree = learner.estimator.tree_
    is_leaf = tree.children_left < 0
    weights = tree.value[is_leaf, 0] * tree.weighted_n_node_samples[is_leaf, None]
    leaves, classes = np.nonzero(weights > 0)
    return (
        np.bincount(leaves),
        learner.estimator.classes_[classes],
        weights[leaves, classes],
    )
