"""A fitted scikit-learn estimator, with what else it learnt from its bag."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from .._table import Matrix
from .._trees.layout import SCORE_UNIT
from .float32 import LARGEST, Steps, column_values


def is_tree(estimator: Any) -> bool:
    """Tell a plain decision tree. A subclass may predict in its own way."""
    return type(estimator) in (DecisionTreeClassifier, ExtraTreeClassifier)


def subspace_of(X: Matrix, columns: np.ndarray) -> Any:
    """Copy some columns of an encoded matrix, in a form to be edited by column."""
    if isinstance(X, np.ndarray):
        return X.take(columns, axis=1)
    return sparse.csc_array(X[:, columns])


@dataclass(eq=False)
class FittedLearner:
    """A member that is a scikit-learn estimator.

    The dictionaries are keyed by a column's place in `columns`.

    Attributes
    ----------
    estimator : classifier
        Fitted on class indices.
    columns : ndarray
        The columns of the encoded matrix that it reads.
    codes : dict of int to ndarray
        The code of each level of a categorical column.
    fills : ndarray or None
        What stands in for missing values, if the estimator cannot take them.
    steps : dict of int to Steps
        For a tree, what stands in for the values of a column that it saw as ranks.
    """

    estimator: Any
    columns: np.ndarray
    codes: dict[int, np.ndarray] = field(default_factory=dict)
    fills: np.ndarray | None = None
    steps: dict[int, Steps] = field(default_factory=dict)

    @property
    def code_unit(self) -> float:
        """Trees compare whole codes. Other learners get them at unit variance."""
        return 1.0 if is_tree(self.estimator) else SCORE_UNIT

    def read(self, X: Matrix) -> Any:
        """Turn an encoded matrix into the estimator's input."""
        inputs = subspace_of(X, self.columns)
        for place, codes in self.codes.items():
            inputs[:, place] = codes[inputs[:, place].astype(np.intp)] / self.code_unit
        for place, steps in self.steps.items():
            steps.replace(column_values(inputs, place))
        if is_tree(self.estimator):
            values = inputs.data if sparse.issparse(inputs) else inputs
            np.clip(values, -LARGEST, LARGEST, out=values)
        return self.fill(inputs)

    def fill(self, inputs: Any) -> Any:
        """Replace missing values, if the estimator needs that."""
        if self.fills is None:
            return inputs
        return np.where(np.isnan(inputs), self.fills, inputs)

    def winners(self, inputs: Any) -> np.ndarray:
        """Return the class index that it votes for on each row."""
        return np.asarray(self.estimator.predict(inputs), dtype=np.intp).ravel()

    def probabilities(self, inputs: Any, n_classes: int) -> np.ndarray:
        """Return a column for every class. Without probabilities, its vote gets 1."""
        shares = np.zeros((inputs.shape[0], n_classes))
        if hasattr(self.estimator, "predict_proba"):
            shares[:, self.estimator.classes_] = self.estimator.predict_proba(inputs)
        else:
            shares[np.arange(len(shares)), self.winners(inputs)] = 1.0
        return shares

    def importances(self) -> np.ndarray:
        """Return the importance of each of its columns, or raise AttributeError."""
        if len(self.estimator.classes_) == 1:
            return np.zeros(len(self.columns))
        if isinstance(self.estimator, Pipeline):
            raise AttributeError(
                "Pipelines as members have no feature_importances_. Use "
                "marginensemble.margins.oob_permutation_importance instead."
            )
        return self.estimator.feature_importances_

    def to_state(self) -> dict[str, Any]:
        """Return the estimator, with all else as plain arrays."""
        return {
            "estimator": self.estimator,
            "columns": self.columns,
            "codes": list(map(list, self.codes.items())),
            "fills": self.fills,
            "steps": [[place, s.ranks, s.cuts] for place, s in self.steps.items()],
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "FittedLearner":
        """Undo `to_state`."""
        steps = {place: Steps(ranks, cuts) for place, ranks, cuts in state["steps"]}
        codes = dict(state["codes"])
        return cls(state["estimator"], state["columns"], codes, state["fills"], steps)
