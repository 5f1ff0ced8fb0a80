"""A member that is a kernel machine: ridge regression with a Matérn kernel."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from .._checks import require
from .._graph import MAX_BYTES, Graph, Port
from .._table import Matrix, as_dense
from .block import ProbabilityBlock
from .kernel_features import KernelFeatures

OFFSET = 0.1  # added to the kernel, in place of an intercept
_SOFTNESS = 0.1  # Scores within about this of zero are bent to stay positive.
_BLOCK_CELLS = 2**16
_GRAPH_BLOCK_CELLS = 2**20
_N_PROBES = 64  # rows at which importances are measured


class Landmarks:
    """Points to measure distances from.

    SciPy's sparse products do not call BLAS. They therefore use one core, and give a
    row the same bits alone as in any batch.
    """

    def __init__(self, points: sparse.csr_array) -> None:
        self.points, self.squares = points, _squares(points)
        is_thin = 20 * points.nnz < points.shape[0] * points.shape[1]
        self.by_column = points.T.tocsr() if is_thin else points.T.toarray(order="C")

    def __len__(self) -> int:
        return len(self.squares)

    def distances(self, points: sparse.csr_array) -> np.ndarray:
        """Return the distance of each point from each landmark."""
        squares = as_dense(points @ self.by_column)
        squares *= -2
        squares += self.squares
        squares += _squares(points)[:, None]
        return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def matern(distances: np.ndarray) -> np.ndarray:
    """Return the Matérn kernel of order 3/2, raised by OFFSET."""
    similarities = np.exp(-distances)
    similarities *= 1 + distances
    similarities += OFFSET
    return similarities


def to_probabilities(scores: np.ndarray) -> np.ndarray:
    """Turn least-squares estimates of probabilities into positive shares."""
    positive = scores + np.sqrt(scores * scores + _SOFTNESS**2)
    return positive / positive.sum(axis=1, keepdims=True)


class KernelMachine(ProbabilityBlock):
    """Scores each class by a weighted sum of a row's similarities to landmarks.

    Parameters
    ----------
    features : KernelFeatures
        The coordinates.
    points : csr_array of shape (n_landmarks, n_coordinates)
        The landmarks, which are training rows.
    bandwidth : float
        The unit of distance.
    coefficients : ndarray of shape (n_classes, n_landmarks)
        The weights of the sums.
    n_features : int
        The columns of the encoded matrix.
    """

    kind = "kernel"

    def __init__(
        self,
        features: KernelFeatures,
        points: sparse.csr_array,
        bandwidth: float,
        coefficients: np.ndarray,
        n_features: int,
    ) -> None:
        super().__init__(n_features, len(coefficients))
        self.features, self.landmarks = features, Landmarks(points)
        self.bandwidth, self.coefficients = bandwidth, coefficients

    @property
    def cost(self) -> int:
        return len(self.landmarks)

    def probabilities(self, X: Matrix) -> np.ndarray:
        scores = np.empty((X.shape[0], self.n_classes))
        points = self.features.transform(X)
        for rows in gen_batches(len(scores), _BLOCK_CELLS // len(self.landmarks) + 1):
            similarities = matern(self._distances(points[rows]))
            scores[rows] = np.einsum("rm,cm->rc", similarities, self.coefficients)
        return to_probabilities(scores)

    def used_columns(self) -> np.ndarray:
        used = np.zeros((1, self.n_features), dtype=bool)
        used[0, self.features.columns] = True
        return used

    def importances(self) -> np.ndarray:
        """Credit each coordinate with its variance times the scores' squared slope."""
        points = self.landmarks.points
        probes = points[:: len(self.landmarks) // _N_PROBES + 1]
        slopes = np.zeros(points.shape[1])
        for index, distances in enumerate(self._distances(probes)):
            pulls = self.coefficients * np.exp(-distances)
            own = pulls.sum(axis=1, keepdims=True) * probes[[index]].toarray()
            slopes += ((pulls @ points - own) ** 2).sum(axis=0)
        variances = (points**2).mean(axis=0) - points.mean(axis=0) ** 2
        gains = slopes * np.maximum(variances, 0)
        credit = np.bincount(self.features.columns, gains, self.n_features)
        return credit / (credit.sum() or 1.0)

    def add_to_graph(self, graph: Graph, encoded: str, voting: str) -> str:
        landmarks = self.landmarks
        if 8 * len(landmarks) * len(self.features.columns) > MAX_BYTES:
            raise ValueError(
                "Its landmarks exceed the 2 GB that an ONNX file can hold."
            )

        def score(block: str) -> Port:
            points = self.features.add_to_graph(graph, block)
            products = graph("MatMul", points, -2 * landmarks.points.T.toarray())
            squares = graph("Add", products, landmarks.squares)
            squares = graph("Add", squares, graph("ReduceSumSquare", points, [1]))
            distances = graph("Sqrt", graph("Max", squares, 0.0))
            distances = graph("Div", distances, self.bandwidth)
            decay = graph("Exp", graph("Neg", distances))
            similarities = graph("Mul", graph("Add", distances, 1.0), decay)
            similarities = graph("Add", similarities, OFFSET)
            scores = graph("MatMul", similarities, self.coefficients.T)
            return Port(scores, np.float64, [None, self.n_classes])

        widest = max(len(landmarks), len(self.features.columns))
        scores = graph.by_blocks(encoded, _GRAPH_BLOCK_CELLS // widest, score)
        root = graph("Sqrt", graph("Add", graph("Mul", scores, scores), _SOFTNESS**2))
        positive = graph("Add", scores, root)
        return graph("Div", positive, graph("ReduceSum", positive, [1]))

    def to_state(self) -> dict[str, Any]:
        points = self.landmarks.points
        return {
            "features": self.features._asdict(),
            "points": [points.data, points.indices, points.indptr],
            "bandwidth": self.bandwidth,
            "coefficients": self.coefficients,
        }

    @classmethod
    def from_state(
        cls, state: dict[str, Any], n_features: int, n_classes: int
    ) -> "KernelMachine":
        features = KernelFeatures.from_state(state["features"], n_features)
        coefficients, bandwidth = state["coefficients"], float(state["bandwidth"])
        require(len(coefficients) == n_classes and bandwidth > 0, "the kernel machine")
        shape = (coefficients.shape[1], len(features.columns))
        points = sparse.csr_array(tuple(state["points"]), shape)
        points.check_format(full_check=True)
        return cls(features, points, bandwidth, coefficients, n_features)

    def _distances(self, points: sparse.csr_array) -> np.ndarray:
        return self.landmarks.distances(points) / self.bandwidth


def _squares(points: sparse.csr_array) -> np.ndarray:
    """Return each point's squared length."""
    rows = np.repeat(np.arange(points.shape[0]), np.diff(points.indptr))
    return np.bincount(rows, points.data**2, points.shape[0]).astype(points.dtype)
