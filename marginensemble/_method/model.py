"""All that one fit has learnt, as one value that is never changed."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from .._checks import require
from .._formulas.domain import Integers, Mask
from .._table import Matrix, Schema, digest
from ..weights import GammaSearch
from .bags import Bags
from .calibration import calibrate
from .committee import Committee
from .ensemble import NOT_TRAINING_DATA, Ensemble
from .memorisation import UnseenMargins
from .out_of_bag import OutOfBag
from .seen_rows import SeenRows


@dataclass(frozen=True, eq=False)
class Model(Ensemble):
    """A fitted model of this package.

    An estimator holds one, and a call reads it once. A refit in another thread
    therefore never mixes two models.
    """

    classes: np.ndarray
    schema: Schema
    committee: Committee
    voting: str  # "soft" averages the members' probabilities, "hard" their votes
    temperature: float | None  # which calibrates their mean vote
    oob: OutOfBag | None  # None if those results are not wanted or not known
    unseen: UnseenMargins  # a summary of them, which pruning keeps
    seen: SeenRows
    training_digest: int
    pruning_digests: tuple[str, ...] = ()

    def encode(self, X: Any, owner: str = "estimator") -> Matrix:
        return self.schema.encode(X, owner)

    def shares(self, matrix: Matrix, n_jobs: int | None = 1) -> np.ndarray:
        """Return the members' mean vote on each row of an encoded matrix."""
        return self.committee.shares(matrix, self.voting, n_jobs=n_jobs)

    def probabilities(self, matrix: Matrix, n_jobs: int | None = 1) -> np.ndarray:
        """Return the calibrated `shares`."""
        return calibrate(self.shares(matrix, n_jobs), self.temperature)

    def has_memorised(self, matrix: Matrix, labels: Integers) -> bool:
        if self.seen.include(matrix, labels):
            return True
        return self.unseen.are_clearly_worse(self.committee, matrix, labels)

    def is_training_data(self, matrix: Matrix, labels: Integers) -> bool:
        return digest(matrix, labels) == self.training_digest

    def to_state(self) -> dict[str, Any]:
        """Return plain arrays, strings and numbers, and the user's fitted learners."""
        return vars(self) | {
            "schema": self.schema.to_state(),
            "committee": self.committee.to_state(),
            "oob": None if self.oob is None else self.oob._asdict(),
            "unseen": self.unseen._asdict(),
            "seen": self.seen._asdict(),
            "pruning_digests": list(self.pruning_digests),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """Undo `to_state`. Raise a ValueError if the parts do not fit together."""
        return cls(**state | cls._load_parts(state))

    @classmethod
    def _load_parts(cls, state: dict[str, Any]) -> dict[str, Any]:
        """Return the fields that `to_state` converted."""
        require(state["voting"] in ("soft", "hard"), "voting")
        schema, n_classes = Schema.from_state(state["schema"]), len(state["classes"])
        return {
            "schema": schema,
            "committee": Committee.from_state(
                state["committee"], schema.n_features, n_classes
            ),
            "oob": None if state["oob"] is None else OutOfBag(**state["oob"]),
            "unseen": UnseenMargins(**state["unseen"]),
            "seen": SeenRows(**state["seen"]),
            "pruning_digests": tuple(state["pruning_digests"]),
        }


@dataclass(frozen=True, eq=False)
class WeightedSpaces:
    """The candidate spaces, their weights, and the space drawn for each member."""

    subspaces: list[np.ndarray]
    styles: list[str]
    search: GammaSearch
    of_members: np.ndarray

    @classmethod
    def from_state(cls, state: dict[str, Any], n_members: int) -> "WeightedSpaces":
        """Undo ``dataclasses.asdict``."""
        search = GammaSearch(**state["search"])
        spaces = cls(state["subspaces"], state["styles"], search, state["of_members"])
        n_spaces = len(search.weights)
        require(len(spaces.subspaces) == len(spaces.styles) == n_spaces, "spaces")
        require(spaces.of_members.shape == (n_members,), "the members' spaces")
        return spaces


@dataclass(frozen=True, eq=False, kw_only=True)
class BaggedModel(Model):
    """A model whose members were each grown in a space, on a bag."""

    spaces: WeightedSpaces
    bags: Bags | None  # None if the members were grown on different tables
    bag_dependence: tuple[str, ...]  # why a member depends on more than a uniform bag

    @property
    def n_spaces(self) -> int:
        return len(self.spaces.subspaces)

    def bound_obstacles(self, matrix: Matrix, labels: Integers) -> list[str]:
        obstacles = list(self.bag_dependence)
        if self.voting != "hard":
            obstacles.append("it votes softly, and the bound is for voting='hard'")
        return obstacles

    def _out_of_bag(self, matrix: Matrix, labels: Integers) -> Mask:
        if self.bags is None:
            raise ValueError(
                "The members were fitted on different tables by warm_start, so no row "
                "is known to be out of bag. Measure the model on unseen rows."
            )
        if not self.is_training_data(matrix, labels):
            raise ValueError(NOT_TRAINING_DATA)
        return self.bags.out_of_bag()

    def take(self, members: np.ndarray) -> Self:
        """Return a model of some of the members, with no out-of-bag results."""
        return replace(
            self,
            committee=self.committee.take(members.tolist()),
            spaces=replace(self.spaces, of_members=self.spaces.of_members[members]),
            bags=self.bags and self.bags.take(members),
            oob=None,
        )

    def to_state(self) -> dict[str, Any]:
        return super().to_state() | {
            "spaces": asdict(self.spaces),
            "bags": self.bags and dict(vars(self.bags)),
            "bag_dependence": list(self.bag_dependence),
        }

    @classmethod
    def _load_parts(cls, state: dict[str, Any]) -> dict[str, Any]:
        parts = super()._load_parts(state)
        n_members = len(parts["committee"])
        return parts | {
            "spaces": WeightedSpaces.from_state(state["spaces"], n_members),
            "bags": state["bags"] and Bags.from_state(state["bags"], n_members),
            "bag_dependence": tuple(state["bag_dependence"]),
        }
