"""What every kind of member must be able to do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from .._graph import Graph
from .._table import Matrix
from .._trees.layout import TreeArrays

_KINDS: dict[str, type["Block"]] = {}


class Tally(NamedTuple):
    """Votes on some rows. An array that was not asked for is empty."""

    soft: np.ndarray  # float64 (n_rows, n_classes), sums of probabilities
    hard: np.ndarray  # int32 (n_rows, n_classes), counts of votes
    votes: np.ndarray  # int32 (n_members, n_rows), class indices, or -1


class Block(ABC):
    """Fitted members of one kind, which read the encoded matrix and are never changed.

    Voting, pruning, saving and the tools know members only by these methods, so a new
    kind of member is one subclass.
    """

    kind: ClassVar[str]  # the name under which the subclass is saved
    # Whether the members are equal voters, which the theory counts and prune picks.
    is_divisible: ClassVar[bool] = True
    releases_gil: bool = False  # whether threads gain by voting on different rows
    trees: TreeArrays | None = None  # the members, if each is one decision tree

    def __init__(self, n_features: int, n_classes: int) -> None:
        self.n_features, self.n_classes = n_features, n_classes

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            _KINDS[cls.kind] = cls

    @staticmethod
    def of_kind(kind: str) -> type["Block"]:
        """Return the subclass that is saved under this name."""
        return _KINDS[kind]

    @abstractmethod
    def __len__(self) -> int:
        """Return the number of members."""

    @abstractmethod
    def vote(self, X: Matrix, rows: slice, mask: np.ndarray, tally: Tally) -> None:
        """Add the members' votes on ``X[rows]`` to those rows of the tally.

        Unless the mask is empty, a member votes only where ``mask[member, row]``.
        """

    @abstractmethod
    def used_columns(self) -> np.ndarray:
        """Return which columns may sway which member: (n_members, n_features)."""

    @abstractmethod
    def importances(self) -> np.ndarray:
        """Return each column's share of the importance, or raise AttributeError."""

    @abstractmethod
    def to_state(self) -> dict[str, Any]:
        """Return plain arrays, strings and numbers, and the user's fitted learners."""

    @classmethod
    @abstractmethod
    def from_state(
        cls, state: dict[str, Any], n_features: int, n_classes: int
    ) -> "Block":
        """Undo `to_state`. Raise a ValueError if the state is inconsistent."""

    @property
    def cost(self) -> int:
        """The work of voting on one row, in trees."""
        return len(self)

    def take(self, indices: Sequence[int]) -> "Block":
        """Return some of the members. Only a divisible block is asked."""
        raise NotImplementedError

    def learner(self, index: int) -> Any:
        """Return the scikit-learn estimator behind a member."""
        raise AttributeError("This member is not a scikit-learn estimator.")

    def thresholds(self, column: int) -> np.ndarray:
        """Return the encoded values that the members compare a column with."""
        return np.empty(0)

    def add_to_graph(self, graph: Graph, encoded: str, voting: str) -> str:
        """Add ONNX nodes that sum the members' votes: (n_rows, n_classes)."""
        raise ValueError(
            "ONNX export covers this package's own trees, boosted trees and kernel "
            "machine, and scikit-learn's single decision trees. This model holds other "
            "classifiers, such as a pipeline or a whole forest. Fit it without them, "
            "or save it with skops."
        )


class ProbabilityBlock(Block):
    """A block that acts as a single member, and gives only probabilities."""

    is_divisible = False
    releases_gil = True

    def __len__(self) -> int:
        return 1

    @abstractmethod
    def probabilities(self, X: Matrix) -> np.ndarray:
        """Return an array of shape (n_rows, n_classes)."""

    def vote(self, X: Matrix, rows: slice, mask: np.ndarray, tally: Tally) -> None:
        is_whole = rows.stop - rows.start == X.shape[0]  # Slicing copies sparse rows.
        shares = self.probabilities(X if is_whole else X[rows])
        tally.soft[rows] += shares * mask[0, rows, None] if mask.size else shares


class Grower(Protocol):
    """Grows members on one table. Threads may share it, and dask may send it."""

    def grow(self, spaces: np.ndarray, counts: np.ndarray, seeds: np.ndarray) -> Block:
        """Grow member ``i`` in ``spaces[i]`` on the rows counted in ``counts[i]``."""

    def join(self, batches: Iterable[Any]) -> Block:
        """Put the results of several calls of `grow` into one block."""
