"""Reading scikit-learn's bagged ensembles through their public attributes."""

from collections.abc import Iterable
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import sklearn
from scipy import sparse
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import validate_data

from .._scikit_model import is_tree
from ._base import Indices, Mask, Matrix, UnusableRows, Voters, not_training_data

# Copying a wider row costs more than sending it down a tree for nothing.
_WIDEST_WORTH_COPYING = 128
# Earlier trees send missing values elsewhere than they did in fitting, and the random
# splits of extra trees depend on whether rows outside the bag have any.
_NAN_IS_RELIABLE = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 9)


def _ensemble_types() -> tuple[type, ...]:
    from sklearn import ensemble  # slow to import, and fitting never needs it

    return (
        ensemble.RandomForestClassifier,
        ensemble.ExtraTreesClassifier,
        ensemble.BaggingClassifier,
    )


def is_scikit_ensemble(estimator: Any) -> bool:
    """Return whether this is a supported ensemble, or one pruned from it."""
    is_pruned = hasattr(estimator, "pruning_digests_")
    return is_pruned or isinstance(estimator, _ensemble_types())


class ScikitVoters(Voters):
    """The members of a forest, a bagger, or a PrunedClassifier made from one."""

    def __init__(self, estimator: Any) -> None:
        if getattr(estimator, "n_outputs_", 1) != 1:
            raise ValueError(
                "Multi-output forests are not supported: fit one for each target."
            )
        super().__init__(estimator, len(estimator.estimators_))
        self.members = estimator.estimators_
        # A forest's trees read every column; a bagger's members each have their own.
        self.columns = getattr(estimator, "estimators_features_", None)
        self.are_trees = isinstance(self.members[0], DecisionTreeClassifier)

    def encode(self, X: Any) -> Matrix:
        matrix = validate_data(
            self.estimator,
            X,
            reset=False,
            accept_sparse="csr",
            dtype=np.float32 if self.are_trees else None,
            ensure_all_finite=False,
        )
        if self.are_trees:
            self._check_as_a_tree_would(matrix)
        return matrix

    def is_training_data(self, matrix: Matrix, labels: Indices) -> bool:
        # Trees that never split would match any rows at all.
        return (
            self.are_trees
            and any(tree.tree_.node_count > 1 for tree in self.members)
            and self._bags_fit(len(labels))
            and self._match_leaves(matrix, labels, exactly=False)
        )

    def used_columns(self) -> Mask:
        used = np.zeros((self.n_members, self.estimator.n_features_in_), dtype=bool)
        for index, member in enumerate(self.members):
            read = slice(None)
            if self.are_trees:
                read = member.tree_.feature[member.tree_.children_left >= 0]
            used[index, read if self.columns is None else self.columns[index][read]] = 1
        return used

    def bound_obstacles(self, matrix: Matrix, labels: Indices) -> list[str]:
        estimator, first = self.estimator, self.members[0]
        if type(estimator) not in _ensemble_types():
            return ["it is a subclass, which may draw its bags or vote in other ways"]
        if not is_tree(first):
            return [
                "its members are not decision trees, so nothing shows which rows they "
                "learnt from (MarginSubspaceClassifier bags any classifier)"
            ]
        if not _NAN_IS_RELIABLE and _has_nan(matrix):
            return ["with missing values it needs scikit-learn 1.9 or later"]
        if estimator.warm_start:
            return ["with warm_start, its size may have been chosen on these rows"]
        if getattr(estimator, "class_weight", None) or first.class_weight:
            return ["it was fitted with class weights"]
        if not all(map(_has_pure_leaves, self.members)):
            return [
                "it averages the probabilities of leaves that hold several classes, "
                "and the bound is for hard votes"
            ]
        if self.columns and not isinstance(estimator.random_state, Integral):
            return [
                "without an integer random_state, a BaggingClassifier's bags cannot "
                "be checked for sample weights"
            ]
        redrawn = self._uniform_bags(matrix.shape)
        if not (
            all(map(np.array_equal, self._bags, redrawn))
            and self._match_leaves(matrix, labels, exactly=True)
        ):
            return ["it was fitted with sample weights, or on other rows than these"]
        return []

    def _votes(self, matrix: Matrix, mask: Mask | None) -> Indices:
        votes = np.full((self.n_members, matrix.shape[0]), -1, dtype=np.int32)
        for index, member in enumerate(self.members):
            rows = None if mask is None else np.flatnonzero(mask[index])
            if rows is not None and not rows.size:
                continue
            if self.are_trees:
                leaves = self._leaves(index, matrix, rows)
                cast = self._leaf_votes(index, leaves)
            else:
                cast = member.predict(self._view(index, matrix, rows))
            votes[index, slice(None) if rows is None else rows] = cast
        return votes

    def _out_of_bag(self, matrix: Matrix, labels: Indices) -> Mask:
        if len(self._bags) != self.n_members:
            raise UnusableRows(
                "A BaggingClassifier grown with warm_start forgets the bags of its "
                "earlier members. Fit it in one call."
            )
        by_leaves = self.are_trees and (_NAN_IS_RELIABLE or not _has_nan(matrix))
        if not self._bags_fit(len(labels)) or (
            by_leaves and not self._match_leaves(matrix, labels, exactly=False)
        ):
            raise not_training_data()
        mask = np.ones((self.n_members, len(labels)), dtype=bool)
        for row, bag in zip(mask, self._bags, strict=True):
            row[bag] = False
        return mask

    @cached_property
    def _bags(self) -> list[Indices]:
        return self.estimator.estimators_samples_

    def _bags_fit(self, n_rows: int) -> bool:
        """Return whether every member has a bag, drawn from about `n_rows` rows."""
        if len(self._bags) != self.n_members:
            return False
        reach = max(int(bag.max()) for bag in self._bags) + 1
        if self.are_trees or reach > n_rows:
            return reach <= n_rows
        # With no leaves to consult, ask whether so many draws could miss the last rows.
        return (reach / n_rows) ** sum(map(len, self._bags)) > 1e-12

    def _uniform_bags(self, shape: tuple[int, int]) -> Iterable[Indices]:
        """Redraw the bags that the same seeds give without sample weights."""
        if self.columns is None:
            return (
                np.random.RandomState(tree.random_state).randint(0, shape[0], len(bag))
                for tree, bag in zip(self.members, self._bags, strict=True)
            )
        twin = clone(self.estimator).set_params(
            estimator=DummyClassifier(),
            n_estimators=self.n_members,
            n_jobs=None,
            oob_score=False,
            verbose=0,
        )
        blank = sparse.csc_array(shape), np.zeros(shape[0], dtype=int)
        return twin.fit(*blank).estimators_samples_

    def _match_leaves(self, matrix: Matrix, labels: Indices, exactly: bool) -> bool:
        """Return whether each tree's bag lands in its leaves as it did in fitting."""
        for index, bag in enumerate(self._bags):
            repeats = np.bincount(bag)
            rows = np.flatnonzero(repeats)
            leaves = self._leaves(index, matrix, rows)
            member = self.members[index]
            if not _filled_leaves(member, leaves, labels[rows], repeats[rows], exactly):
                return False
        return True

    def _check_as_a_tree_would(self, matrix: Matrix) -> None:
        """Refuse once what each tree would, so that the trees need not check."""
        if np.isinf(_values(matrix)).any():
            raise ValueError("Input X contains infinity or a value too large.")
        if _has_nan(matrix) or sparse.issparse(matrix):
            self.members[0].apply(self._view(0, matrix, None))

    def _view(self, index: int, matrix: Matrix, rows: Indices | None) -> Matrix:
        """Return these rows of the columns that a member reads."""
        part = matrix if rows is None else matrix[rows]
        return part if self.columns is None else part[:, self.columns[index]]

    def _leaves(self, index: int, matrix: Matrix, rows: Indices | None) -> Indices:
        tree = self.members[index]
        wide = matrix.shape[1] > _WIDEST_WORTH_COPYING and not sparse.issparse(matrix)
        if wide and rows is not None and self.columns is None:
            return tree.apply(matrix, check_input=False)[rows]
        return tree.apply(self._view(index, matrix, rows), check_input=False)

    def _leaf_votes(self, index: int, leaves: Indices) -> Indices:
        member = self.members[index]
        shares = member.tree_.value[:, 0]
        if len(leaves) < len(shares):
            return member.classes_[shares[leaves].argmax(axis=1)]
        return member.classes_[shares.argmax(axis=1)][leaves]


def _values(matrix: Matrix) -> np.ndarray:
    return matrix.data if sparse.issparse(matrix) else matrix


def _has_nan(matrix: Matrix) -> bool:
    return bool(np.isnan(_values(matrix)).any())


def _filled_leaves(
    member: Any, leaves: Indices, labels: Indices, repeats: Indices, exactly: bool
) -> bool:
    """Return whether these distinct rows account for the leaves of the tree.

    Positive weights leave the rows and the classes of a leaf as they were. To match
    exactly, the leaves must be pure and weigh what an unweighted bag would.
    """
    tree = member.tree_
    is_leaf = tree.children_left < 0
    # Repeats reach a tree as weights, or as copies when metadata routing is on.
    copies = repeats if tree.n_node_samples[0] > len(leaves) else None
    n_rows = np.bincount(leaves, copies, tree.node_count)
    columns = np.searchsorted(member.classes_[:-1], labels)
    shares = tree.value[leaves, 0, columns] * (member.classes_[columns] == labels)
    if tree.n_node_samples[0] < len(leaves):  # rows of weight zero were left out
        return not exactly and bool((n_rows >= tree.n_node_samples)[is_leaf].all())
    if not np.array_equal(n_rows[is_leaf], tree.n_node_samples[is_leaf]):
        return False
    if exactly:
        totals = np.bincount(leaves, repeats * shares, tree.node_count)
        return np.array_equal(totals[is_leaf], tree.weighted_n_node_samples[is_leaf])
    return member.monotonic_cst is not None or bool(shares.all())


def _has_pure_leaves(member: Any) -> bool:
    """Return whether the tree's probabilities are hard votes."""
    tree = member.tree_
    return bool((tree.value[tree.children_left < 0, 0].max(axis=1) == 1).all())
