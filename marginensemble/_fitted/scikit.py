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

from .._formulas.domain import Integers, Mask
from .._members.fitted_learner import FittedLearner, is_tree
from .._members.learners import Learners, TreeLearners
from .._method.committee import Committee
from .._method.ensemble import NOT_TRAINING_DATA, Ensemble
from .._table import Matrix
from .._table.matrix import canonical_csr

# Earlier trees send missing values elsewhere than they did in fitting, and the random
# splits of extra trees depend on whether rows outside the bag have any.
_NAN_IS_RELIABLE = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 9)


def scikit_ensemble_types() -> tuple[type, ...]:
    """Return the classes whose members and bags can be read."""
    from sklearn import ensemble  # slow to import, and fitting never needs it

    return (
        ensemble.RandomForestClassifier,
        ensemble.ExtraTreesClassifier,
        ensemble.BaggingClassifier,
    )


class ScikitEnsemble(Ensemble):
    """The members of a forest or a bagger, read into the blocks that ours use."""

    def __init__(self, estimator: Any, pruning_digests: tuple[str, ...] = ()) -> None:
        if getattr(estimator, "n_outputs_", 1) != 1:
            raise ValueError(
                "Multi-output forests are not supported: fit one for each target."
            )
        self.estimator, self.members = estimator, estimator.estimators_
        self.classes, self.pruning_digests = estimator.classes_, pruning_digests
        # A forest's trees read every column; a bagger's members each have their own.
        self.columns = getattr(estimator, "estimators_features_", None)
        self.are_trees = isinstance(self.members[0], DecisionTreeClassifier)

    @cached_property
    def committee(self) -> Committee:  # type: ignore[override]
        n_features, n_classes = self.estimator.n_features_in_, len(self.classes)
        subspaces = self.columns or [np.arange(n_features)] * len(self.members)
        learners = list(map(FittedLearner, self.members, subspaces))
        if self.are_trees:
            n_levels = np.zeros(n_features, dtype=np.int32)
            return Committee.of(TreeLearners(learners, n_levels, n_classes))
        return Committee.of(Learners(learners, n_features, n_classes))

    def encode(self, X: Any) -> Matrix:
        if self.are_trees and sparse.issparse(X) and X.ndim == 2:
            X = canonical_csr(X)  # scikit-learn's trees trust the indices
        matrix = validate_data(
            self.estimator,
            X,
            reset=False,
            accept_sparse="csr",
            dtype=np.float32 if self.are_trees else None,
            ensure_all_finite=False,
        )
        if not self.are_trees:
            return matrix
        self._check_as_a_tree_would(matrix)
        if sparse.issparse(matrix):
            return canonical_csr(matrix)
        return np.ascontiguousarray(matrix, dtype=np.float64)

    def fingerprint(self, matrix: Matrix, labels: Integers) -> str:
        as_read = matrix.astype(np.float32) if self.are_trees else matrix
        return super().fingerprint(as_read, labels)

    def is_training_data(self, matrix: Matrix, labels: Integers) -> bool:
        # Trees that never split would match any rows at all.
        return (
            self.are_trees
            and any(tree.tree_.node_count > 1 for tree in self.members)
            and self._bags_fit(len(labels))
            and self._match_leaves(matrix, labels, exactly=False)
        )

    def bound_obstacles(self, matrix: Matrix, labels: Integers) -> list[str]:
        estimator, first = self.estimator, self.members[0]
        if type(estimator) not in scikit_ensemble_types():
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
            all(map(np.array_equal, self.samples, redrawn))
            and self._match_leaves(matrix, labels, exactly=True)
        ):
            return ["it was fitted with sample weights, or on other rows than these"]
        return []

    def _out_of_bag(self, matrix: Matrix, labels: Integers) -> Mask:
        if len(self.samples) != len(self.members):
            raise ValueError(
                "A BaggingClassifier grown with warm_start forgets the bags of its "
                "earlier members. Fit it in one call."
            )
        by_leaves = self.are_trees and (_NAN_IS_RELIABLE or not _has_nan(matrix))
        if not self._bags_fit(len(labels)) or (
            by_leaves and not self._match_leaves(matrix, labels, exactly=False)
        ):
            raise ValueError(NOT_TRAINING_DATA)
        mask = np.ones((len(self.members), len(labels)), dtype=bool)
        for row, bag in zip(mask, self.samples, strict=True):
            row[bag] = False
        return mask

    @cached_property
    def samples(self) -> list[Integers]:
        """The rows that each member was fitted on."""
        return self.estimator.estimators_samples_

    def _bags_fit(self, n_rows: int) -> bool:
        """Return whether every member has a bag, drawn from about `n_rows` rows."""
        if len(self.samples) != len(self.members):
            return False
        reach = max(int(bag.max()) for bag in self.samples) + 1
        if self.are_trees or reach > n_rows:
            return reach <= n_rows
        # With no leaves to consult, ask whether so many draws could miss the last rows.
        return (reach / n_rows) ** sum(map(len, self.samples)) > 1e-12

    def _uniform_bags(self, shape: tuple[int, int]) -> Iterable[Integers]:
        """Redraw the bags that the same seeds give without sample weights.

        No public attribute tells whether weights were used in drawing the bags.
        """
        if self.columns is None:
            return (
                np.random.RandomState(tree.random_state).randint(0, shape[0], len(bag))
                for tree, bag in zip(self.members, self.samples, strict=True)
            )
        twin = clone(self.estimator).set_params(
            estimator=DummyClassifier(),
            n_estimators=len(self.members),
            n_jobs=None,
            oob_score=False,
            verbose=0,
        )
        blank = sparse.csc_array(shape), np.zeros(shape[0], dtype=int)
        return twin.fit(*blank).estimators_samples_

    def _match_leaves(self, matrix: Matrix, labels: Integers, exactly: bool) -> bool:
        """Return whether each tree's bag lands in its leaves as it did in fitting."""
        matrix = matrix.astype(np.float32)
        for index, bag in enumerate(self.samples):
            repeats = np.bincount(bag)
            rows = np.flatnonzero(repeats)
            member, inputs = self.members[index], self._own_columns(index, matrix[rows])
            leaves = member.apply(inputs, check_input=False)
            if not _filled_leaves(member, leaves, labels[rows], repeats[rows], exactly):
                return False
        return True

    def _check_as_a_tree_would(self, matrix: Matrix) -> None:
        """Refuse once what each tree would, so that the trees need not check."""
        if np.isinf(_values(matrix)).any():
            raise ValueError("Input X contains infinity or a value too large.")
        if _has_nan(matrix) or sparse.issparse(matrix):
            self.members[0].apply(self._own_columns(0, matrix))

    def _own_columns(self, index: int, matrix: Matrix) -> Matrix:
        return matrix if self.columns is None else matrix[:, self.columns[index]]


def _values(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.data


def _has_nan(matrix: Matrix) -> bool:
    return bool(np.isnan(_values(matrix)).any())


def _filled_leaves(
    member: Any, leaves: Integers, labels: Integers, repeats: Integers, exactly: bool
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
