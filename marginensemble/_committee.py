"""Fitted members, and the counting of their votes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from scipy import sparse

from ._table import Matrix, Schema
from ._trees import PackedTrees, TreeArrays
from ._trees.layout import join
from ._trees.packed import BLOCK_ROWS

_LEAST_VOTES_TO_SHARE = 2**19  # fewer are not worth starting threads


class Tally(NamedTuple):
    """Votes on some rows. What was not asked for is empty."""

    soft: np.ndarray  # float64 (n_rows, n_classes), sums of probabilities
    hard: np.ndarray  # int32 (n_rows, n_classes), counts of votes
    votes: np.ndarray  # int32 (n_members, n_rows), class indices, or -1


@dataclass(frozen=True, eq=False)
class Committee:
    """Members that vote on an encoded matrix.

    Attributes
    ----------
    n_classes : int
        The width of a vote.
    trees : PackedTrees or None
        The members, if all of them are decision trees.
    models : list of ScikitModel or None
        The members, if they are scikit-learn's estimators. Trees are both, and
        vote in their packed form.
    """

    n_classes: int
    trees: PackedTrees | None = None
    models: list[Any] | None = None

    def __len__(self) -> int:
        return len(self.trees or self.models or ())

    @classmethod
    def join(cls, parts: Iterable["Committee"], n_classes: int) -> "Committee":
        """Return one committee of all the members, keeping none of the parts."""
        models: list[Any] = []

        def packed() -> Iterator[TreeArrays]:
            for part in parts:
                models.extend(part.models or ())
                if part.trees:
                    yield part.trees.arrays

        pending = packed()
        first = next(pending, None)
        trees = first and PackedTrees(join(chain([first], pending)), n_classes)
        is_mixed = trees and len(trees) < len(models)
        return cls(n_classes, None if is_mixed else trees, models or None)

    def take(self, indices: Iterable[int]) -> "Committee":
        """Return a committee of some of the members."""
        indices = list(indices)
        trees = self.trees and self.trees.take(indices)
        models = self.models and [self.models[index] for index in indices]
        return Committee(self.n_classes, trees, models)

    def importances(self, n_features: int) -> np.ndarray:
        """Return the members' mean importances. AttributeError if they have none."""
        if self.trees:
            return self.trees.importances()
        credit = np.zeros(n_features)
        for model in self.models or ():
            credit[model.columns] += model.importances()
        return credit / (credit.sum() or 1.0)

    def votes(self, X: Matrix, mask: np.ndarray | None = None) -> np.ndarray:
        """Return each member's class index for each row, and -1 outside the mask."""
        return self.tally(X, {"votes"}, mask).votes

    def tally(
        self,
        X: Matrix,
        wanted: set[str],
        mask: np.ndarray | None = None,
        n_jobs: int | None = 1,
    ) -> Tally:
        """Fill the wanted fields of a `Tally`, from votes where ``mask[member, row]``.

        Threads share out the rows, so sums are the same for any number of them.
        """
        n_rows, n_members = X.shape[0], len(self)
        tally = Tally(
            np.zeros((n_rows * ("soft" in wanted), self.n_classes)),
            np.zeros((n_rows * ("hard" in wanted), self.n_classes), np.int32),
            np.full((n_members * ("votes" in wanted), n_rows), -1, np.int32),
        )
        if mask is not None and mask.shape != (n_members, n_rows):
            raise ValueError("The mask needs an entry for each member and row.")
        mask = np.empty((0, 0), bool) if mask is None else mask
        vote = self.trees.vote if self.trees else self._ask_models
        is_large = self.trees and n_rows * n_members > _LEAST_VOTES_TO_SHARE
        n_workers = min(effective_n_jobs(n_jobs), n_rows) if is_large else 1
        if n_workers > 1:
            n_tasks = n_workers * ceil(n_rows / (n_workers * BLOCK_ROWS))
            edges = np.linspace(0, n_rows, n_tasks + 1).astype(int)
            tasks = (delayed(vote)(X, slice(*e), mask, *tally) for e in pairwise(edges))
            Parallel(n_jobs, require="sharedmem")(tasks)
        else:
            vote(X, slice(0, n_rows), mask, *tally)
        return tally

    def _ask_models(
        self,
        X: Matrix,
        rows: slice,
        mask: np.ndarray,
        soft: np.ndarray,
        hard: np.ndarray,
        votes: np.ndarray,
    ) -> None:
        everyone = np.arange(rows.start, rows.stop)
        for member, model in enumerate(self.models or ()):
            asked = everyone[mask[member, rows]] if mask.size else everyone
            if not len(asked):
                continue
            inputs = model.read(X[asked] if mask.size else X[rows])
            if soft.size:
                soft[asked] += model.probabilities(inputs, self.n_classes)
            winners = model.winners(inputs) if hard.size or votes.size else None
            if hard.size:
                hard[asked, winners] += 1
            if votes.size:
                votes[member, asked] = winners


class Member:
    """One member of a fitted ensemble, which reads the columns of its subspace.

    Parameters
    ----------
    committee : Committee
        The committee that it belongs to.
    index : int
        Its place there.
    schema : Schema
        The columns of the whole table.
    columns : ndarray of shape (n_features_in_,)
        Those that it reads.
    classes : ndarray of shape (n_classes,)
        All labels of the ensemble, whether or not its bag held them.
    """

    def __init__(
        self,
        committee: Committee,
        index: int,
        schema: Schema,
        columns: np.ndarray,
        classes: np.ndarray,
    ) -> None:
        self._committee, self._index = committee, index
        self._schema, self._columns = schema, columns
        self.classes_, self.n_features_in_ = classes, len(columns)

    def __repr__(self) -> str:
        return f"<member {self._index}, on {self.n_features_in_} columns>"

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each of its own columns' share of its fall in impurity."""
        return self._alone.importances(self._schema.n_features)[self._columns]

    @property
    def estimator_(self) -> Any:
        """The fitted scikit-learn estimator, which knows classes by their index."""
        if self._committee.models is None:
            raise AttributeError("The forest's trees are not scikit-learn estimators.")
        return self._committee.models[self._index].estimator

    def predict(self, X: Any) -> np.ndarray:
        """Return the member's vote on each row of its own columns."""
        return self.classes_[self._alone.votes(self._widen(X))[0]]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return its probabilities, with a column for each of ``classes_``."""
        return self._alone.tally(self._widen(X), {"soft"}).soft

    @cached_property
    def _alone(self) -> Committee:
        return self._committee.take([self._index])

    def _widen(self, X: Any) -> Matrix:
        """Encode the member's columns, and put them in their places in the table."""
        own = self._schema.select(self._columns).encode(X, "this member")
        shape = (own.shape[0], self._schema.n_features)
        if not isinstance(own, np.ndarray):
            entries = (own.data, self._columns[own.indices], own.indptr)
            return sparse.csr_array(entries, shape, copy=True)
        wide = np.zeros(shape)
        wide[:, self._columns] = own
        return wide
