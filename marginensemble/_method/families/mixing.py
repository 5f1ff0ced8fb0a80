"""Calibrating the families, and weighting them by program (41)."""

from typing import Any

import numpy as np

from ..._checks import require
from ..._graph import Graph
from ..._members.block import Block, ProbabilityBlock
from ..._table import Matrix
from ...weights import solve_program
from ..calibration import calibrate, calibrate_in_graph
from ..committee import Committee
from ..sampling import priority_sample

_GAMMAS = (0.3, 0.5, 0.7)
_MOST_ROWS = 5000
_MOST_CELLS = 2**16  # rows times classes, which the program's time follows
_LEAST_ROWS = 500
_LEAST_SKILL = 0.25  # of the best family's gain in Brier score
_LEAST_WEIGHT = 0.02  # A lighter family is not worth its time in prediction.


class Family(ProbabilityBlock):
    """The members of one family, which speak as one by their calibrated mean."""

    kind = "family"

    def __init__(self, name: str, members: Block, temperature: float) -> None:
        super().__init__(members.n_features, members.n_classes)
        self.name, self.members, self.temperature = name, members, temperature
        self.committee, self.releases_gil = Committee.of(members), members.releases_gil

    @property
    def cost(self) -> int:
        return self.members.cost

    def probabilities(self, X: Matrix) -> np.ndarray:
        return calibrate(self.committee.shares(X, "soft"), self.temperature)

    def used_columns(self) -> np.ndarray:
        return np.atleast_2d(self.members.used_columns().any(axis=0))

    def importances(self) -> np.ndarray:
        try:
            return self.members.importances()
        except AttributeError as error:
            raise AttributeError(
                f"The family {self.name!r} has no feature_importances_, so the model "
                "has none. Use sklearn.inspection.permutation_importance."
            ) from error

    def thresholds(self, column: int) -> np.ndarray:
        return self.members.thresholds(column)

    def add_to_graph(self, graph: Graph, encoded: str, voting: str) -> str:
        try:
            shares = self.committee.add_to_graph(graph, encoded, "soft")
        except ValueError as error:
            raise ValueError(
                f"The family {self.name!r} cannot be exported, so leave it out of "
                f"families. {error}"
            ) from None
        return calibrate_in_graph(graph, shares, self.n_classes, self.temperature)

    def to_state(self) -> dict[str, Any]:
        members = self.committee.to_state()
        return {"name": self.name, "members": members, "temperature": self.temperature}

    @classmethod
    def from_state(
        cls, state: dict[str, Any], n_features: int, n_classes: int
    ) -> "Family":
        (members,) = Committee.from_state(
            state["members"], n_features, n_classes
        ).blocks
        require(state["temperature"] > 0, "a family's temperature")
        return cls(state["name"], members, state["temperature"])


def weigh_families(
    shares: list[np.ndarray],
    y: np.ndarray,
    weights: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return the families' weights, from the rows that all of them scored.

    The solutions for a few target margins are averaged, which steadies them.
    """
    rows = np.flatnonzero(is_scored(shares))
    if len(shares) == 1 or not len(rows):
        return np.full(len(shares), 1 / len(shares))
    size = int(np.clip(_MOST_CELLS // shares[0].shape[1], _LEAST_ROWS, _MOST_ROWS))
    kept, costs = priority_sample(weights[rows], size, rng)
    votes, y = np.array([own[rows[kept]] for own in shares]), y[rows[kept]]
    entrants = _have_skill(votes, y, costs)
    mixture = np.zeros(len(shares))
    for gamma in _GAMMAS:
        solution = solve_program(votes[entrants], y, gamma, sample_weight=costs)[0]
        mixture[entrants] += solution / len(_GAMMAS)
    mixture[mixture < min(_LEAST_WEIGHT, mixture.max())] = 0.0
    return mixture / mixture.sum()


def _have_skill(votes: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Tell which families improve on the class frequencies, as the best one does.

    The program would give weight even to a constant, which softens the others' errors.
    """
    weights = weights / weights.sum()
    squares = (votes**2).sum(axis=2) - 2 * votes[:, np.arange(len(y)), y]
    skills = -(squares * weights).sum(axis=1) - (np.bincount(y, weights) ** 2).sum()
    return (skills >= _LEAST_SKILL * skills.max()) | (skills.max() <= 0)


def is_scored(shares: list[np.ndarray]) -> np.ndarray:
    """Return which rows every one of the families scored."""
    return ~np.isnan(np.sum([own[:, 0] for own in shares], axis=0))
