"""One member of a committee, as users see it."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .._method.committee import Committee
from .._method.model import BaggedModel
from .._table import Matrix


class Member:
    """One of the ``estimators_`` of a fitted classifier, which makes it.

    It reads the columns of its subspace, which ``estimators_features_`` lists.

    Parameters
    ----------
    model : object
        What the classifier has learnt.
    index : int
        The member's place in the committee.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        All labels of the classifier, whether or not the member's bag held them.
    n_features_in_ : int
        The number of columns that it reads.
    """

    __module__ = "marginensemble"

    def __init__(self, model: BaggedModel, index: int) -> None:
        self._model, self._index = model, index
        self._columns = model.spaces.subspaces[model.spaces.of_members[index]]
        self.classes_, self.n_features_in_ = model.classes, len(self._columns)

    def __repr__(self) -> str:
        return f"<member {self._index}, on {self.n_features_in_} columns>"

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each of its own columns' share of its fall in impurity."""
        return self._alone.importances()[self._columns]

    @property
    def estimator_(self) -> Any:
        """The fitted scikit-learn estimator. A plain tree knows classes by index."""
        return self._alone.blocks[0].learner(0)

    def predict(self, X: Any) -> np.ndarray:
        """Return the member's vote on each row of its own columns."""
        return self.classes_[self._alone.votes(self._widen(X))[0]]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return its probabilities, with a column for each of ``classes_``."""
        return self._alone.shares(self._widen(X), "soft")

    @cached_property
    def _alone(self) -> Committee:
        return self._model.committee.take([self._index])

    def _widen(self, X: Any) -> Matrix:
        """Encode the member's columns, and put them in their places in the table."""
        schema = self._model.schema
        own = schema.select(self._columns).encode(X, "this member")
        shape = (own.shape[0], schema.n_features)
        if not isinstance(own, np.ndarray):
            entries = (own.data, self._columns[own.indices], own.indptr)
            return sparse.csr_array(entries, shape, copy=True)
        wide = np.zeros(shape)
        wide[:, self._columns] = own
        return wide
