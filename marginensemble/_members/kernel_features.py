"""The coordinates in which the kernel machine measures distances between rows."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._checks import require
from .._graph import Graph
from .._table import Matrix, as_dense

_THIN_SHARE = 0.1  # A table with fewer non-zero numbers than this keeps its zeros.
_MOST_LEVELS = 64  # of one column that get a coordinate each
_FARTHEST = 1e6  # in units of a column's spread


class KernelFeatures(NamedTuple):
    """A coordinate for each numeric column, then one for each frequent level.

    A number becomes ``gain * arcsinh((x - centre) * scale)``, which pulls long tails
    in, or zero if it is missing. A level's coordinate is 1 in the rows that have it.
    """

    columns: np.ndarray  # (n_numbers + n_levels,), the column behind each coordinate
    centre: np.ndarray  # (n_numbers,), as are the next two
    scale: np.ndarray
    gain: np.ndarray
    levels: np.ndarray  # (n_levels,)

    @classmethod
    def of(cls, X: Matrix, n_levels: np.ndarray) -> "KernelFeatures":
        """Choose the coordinates from the values alone, be X dense or sparse."""
        numeric = np.flatnonzero(_count_numbers(X, n_levels))
        describe = _keep_zeros if is_mostly_zeros(X, n_levels) else _standardise
        with np.errstate(all="ignore"):
            numbers = describe(X[:, numeric])
        varies = np.isfinite(numbers).all(axis=0) & (numbers[1:] > 0).all(axis=0)
        columns, levels = [numeric[varies]], [np.empty(0, np.intp)]
        for column in np.flatnonzero(n_levels):
            sizes = np.bincount(as_dense(X[:, [column]]).ravel().astype(np.intp))
            frequent = np.argsort(-sizes, kind="stable")[:_MOST_LEVELS]
            levels.append(frequent[sizes[frequent] > 1])
            columns.append(np.full(len(levels[-1]), column))
        centre, scale, gain = numbers[:, varies]
        return cls(np.concatenate(columns), centre, scale, gain, np.concatenate(levels))

    def transform(self, X: Matrix) -> sparse.csr_array:
        """Return the coordinates of the rows of an encoded matrix."""
        numeric, coded = np.split(self.columns, [len(self.centre)])
        if self.centre.any():
            numbers = self._squash(as_dense(X[:, numeric]), slice(None))
            numbers = sparse.csr_array(numbers)
        else:
            numbers = sparse.csr_array(X[:, numeric])
            numbers.data = self._squash(numbers.data, numbers.indices)
        if not len(coded):
            return numbers
        flags = sparse.csr_array(as_dense(X[:, coded]) == self.levels)
        return sparse.hstack([numbers, flags], format="csr", dtype=np.float64)

    def add_to_graph(self, graph: Graph, encoded: str) -> str:
        """Add the ONNX nodes that do what `transform` does."""
        numeric, coded = np.split(self.columns, [len(self.centre)])
        parts = []
        if len(numeric):
            values = graph("Gather", encoded, numeric, axis=1)
            scaled = graph("Mul", graph("Sub", values, self.centre), self.scale)
            scaled = graph("Clip", scaled, -_FARTHEST, _FARTHEST)
            scaled = graph("Where", graph("IsNaN", values), 0.0, scaled)
            # onnxruntime has no Asinh for float64.
            root = graph("Sqrt", graph("Add", graph("Mul", scaled, scaled), 1.0))
            size = graph("Log", graph("Add", graph("Abs", scaled), root))
            signed = graph("Mul", graph("Sign", scaled), size)
            parts.append(graph("Mul", signed, self.gain))
        if len(coded):
            levels = graph.cast(graph("Gather", encoded, coded, axis=1), np.int64)
            parts.append(graph.cast(graph("Equal", levels, self.levels), np.float64))
        return graph("Concat", *parts, axis=1)

    @classmethod
    def from_state(cls, state: dict[str, Any], n_features: int) -> "KernelFeatures":
        """Undo ``_asdict``."""
        features = cls(**state)
        columns, n_numbers = features.columns, len(features.centre)
        require(columns.shape == (n_numbers + len(features.levels),), "coordinates")
        require(features.scale.shape == features.gain.shape == (n_numbers,), "scale")
        require(((columns >= 0) & (columns < n_features)).all(), "columns")
        return features

    def _squash(self, values: np.ndarray, places: np.ndarray | slice) -> np.ndarray:
        with np.errstate(over="ignore"):
            scaled = (values - self.centre[places]) * self.scale[places]
        scaled[np.isnan(scaled)] = 0.0
        return self.gain[places] * np.arcsinh(scaled.clip(-_FARTHEST, _FARTHEST))


def is_mostly_zeros(X: Matrix, n_levels: np.ndarray) -> bool:
    """Tell a table such as counts of words. Columns of only zeros do not count."""
    counts = _count_numbers(X, n_levels)
    return bool(counts.sum() < _THIN_SHARE * X.shape[0] * np.count_nonzero(counts))


def _count_numbers(X: Matrix, n_levels: np.ndarray) -> np.ndarray:
    """Return how many numbers other than zero each column holds."""
    return np.asarray((X != 0).sum(axis=0)) * (n_levels == 0)


def _keep_zeros(X: Matrix) -> np.ndarray:
    """Return a centre, scale and gain that keep the weights of words as they are."""
    sizes = abs(sparse.csc_array(X))
    sizes.data[np.isnan(sizes.data)] = 0.0
    largest = sizes.max(axis=0).toarray().ravel()
    scale = 1 / np.maximum(largest, np.percentile(largest, 90))
    return np.array([np.zeros(len(scale)), scale, np.ones(len(scale))])


def _standardise(X: Matrix) -> np.ndarray:
    """Return a centre, scale and gain that give the columns about the same spread."""
    values = np.asfortranarray(as_dense(X))
    missing = np.isnan(values)
    n_known = np.maximum(len(values) - missing.sum(axis=0), 1)
    centre = np.sort(values, axis=0)[n_known // 2, np.arange(len(n_known))]
    offsets = np.where(missing, 0.0, values - centre)
    scale = 0.5 * n_known / np.abs(offsets).sum(axis=0)
    squashed = np.arcsinh(offsets * scale)
    # By its deviation alone, a column with a few rare values would count too much.
    spread = np.sqrt(squashed.std(axis=0) * np.ptp(squashed, axis=0) / 5)
    return np.array([centre, scale, 1 / spread])
