"""A fitted scikit-learn estimator, with what else it learnt from its bag."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from .._table import Matrix, as_dense
from .._trees.layout import SCORE_UNIT
from .float32 import LARGEST, Steps, column_values

_OPTIONAL = ("fills", "labels", "indices", "constants", "names")
_WIDE = 16  # columns to an entry, beyond which a search for each entry is quicker


def is_tree(estimator: Any) -> bool:
    """Tell a plain decision tree. A subclass may predict in its own way."""
    return type(estimator) in (DecisionTreeClassifier, ExtraTreeClassifier)


def subspace_of(X: Matrix, columns: np.ndarray) -> Any:
    """Copy some columns of an encoded matrix, in a form to be edited by column."""
    if isinstance(X, np.ndarray):
        return X.take(columns, axis=1)
    if X.nnz + len(columns) < X.shape[1] // _WIDE:
        return _as_learners_take(_subspace_by_entries(X.tocoo(), columns))
    return _as_learners_take(sparse.csc_array(X[:, columns]))


def _subspace_by_entries(cells: sparse.coo_array, columns: np.ndarray) -> Any:
    """Select as SciPy does, but without a pass over the empty columns."""
    order = np.argsort(columns)
    places = order[np.searchsorted(columns[order[:-1]], cells.col)]
    kept = columns[places] == cells.col
    entries = (cells.data[kept], (cells.row[kept], places[kept]))
    return sparse.csc_array(entries, (cells.shape[0], len(columns)))


def _as_learners_take(matrix: sparse.csc_array) -> sparse.csc_array:
    """Narrow the indices where they fit, as many learners refuse 64-bit ones."""
    if max(matrix.nnz, *matrix.shape) < 2**31:
        matrix.indices = matrix.indices.astype(np.int32, copy=False)
        matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
    return matrix


@dataclass(eq=False)
class FittedLearner:
    """A member that is a scikit-learn estimator.

    The dictionaries are keyed by a column's place in `columns`.
    """

    estimator: Any  # fitted on class indices, unless `labels` is set
    columns: np.ndarray  # of the encoded matrix
    codes: dict[int, np.ndarray] = field(default_factory=dict)  # of a column's levels
    fills: np.ndarray | None = None  # for missing values, if it cannot take them
    steps: dict[int, Steps] = field(default_factory=dict)  # where a tree saw ranks
    labels: np.ndarray | None = None  # what it calls the classes, in order
    indices: np.ndarray | None = None  # the class index of each of those
    constants: np.ndarray | None = None  # outside `columns`, if it reads whole tables
    names: list[str] | None = None  # of the table's columns, if it reads data frames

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
        return self.complete(inputs)

    def complete(self, inputs: Any) -> Any:
        """Add to a coded subspace what the estimator needs: fills, columns, names."""
        if self.fills is not None:
            inputs = np.where(np.isnan(inputs), self.fills, inputs)
        if self.constants is None:
            return inputs
        shape = (inputs.shape[0], len(self.constants))
        if sparse.issparse(inputs) and not self.constants.any() and self.names is None:
            cells = inputs.tocoo()
            places = (cells.row, self.columns[cells.col])
            return _as_learners_take(sparse.csc_array((cells.data, places), shape))
        table = np.tile(self.constants, (shape[0], 1))
        table[:, self.columns] = as_dense(inputs)
        if self.names is None:
            return table
        import pandas  # scikit-learn's make_column_selector takes no other frame

        return pandas.DataFrame(table, columns=self.names)

    def class_indices(self, labels: Any) -> np.ndarray:
        """Return the class index of each of the estimator's labels."""
        labels = np.ravel(labels)
        if self.labels is None or self.indices is None:
            return labels.astype(np.intp)
        places = np.searchsorted(self.labels[:-1], labels)
        if len(unknown := labels[self.labels[places] != labels]):
            raise ValueError(
                f"{type(self.estimator).__name__} gave the label {unknown[0]}, which "
                "is not in y. A classifier must answer with the labels it was given."
            )
        return self.indices[places]

    def winners(self, inputs: Any) -> np.ndarray:
        """Return the class index that it votes for on each row."""
        return self.class_indices(self.estimator.predict(inputs))

    def probabilities(self, inputs: Any, n_classes: int) -> np.ndarray:
        """Return a column for every class. Without probabilities, its vote gets 1."""
        shares = np.zeros((inputs.shape[0], n_classes))
        if hasattr(self.estimator, "predict_proba"):
            classes = self.class_indices(self.estimator.classes_)
            shares[:, classes] = self.estimator.predict_proba(inputs)
            # GaussianNB, for one, divides by zero if all its columns are constant.
            shares[np.isnan(shares).any(axis=1)] = 1 / n_classes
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
        importances = self.estimator.feature_importances_
        return importances if self.constants is None else importances[self.columns]

    def to_state(self) -> dict[str, Any]:
        """Return the estimator, with all else as plain arrays."""
        return {
            "estimator": self.estimator,
            "columns": self.columns,
            "codes": list(map(list, self.codes.items())),
            "steps": [[place, s.ranks, s.cuts] for place, s in self.steps.items()],
            **{name: getattr(self, name) for name in _OPTIONAL},
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "FittedLearner":
        """Undo `to_state`."""
        steps = {place: Steps(ranks, cuts) for place, ranks, cuts in state["steps"]}
        codes = dict(state["codes"])
        optional = {name: state.get(name) for name in _OPTIONAL}
        return cls(state["estimator"], state["columns"], codes, steps=steps, **optional)
