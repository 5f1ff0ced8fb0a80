"""The method of Cai, Zhang and Peng, as the base class of both bagged classifiers."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, cast

import numpy as np

from .._members.block import Block, Grower
from .._members.rows import Rows
from .._method.bags import Bagging, Bags, bagging_of_size
from .._method.committee import Committee
from .._method.growing import grow_members, plan_members
from .._method.model import BaggedModel, WeightedSpaces
from .._method.out_of_bag import score_out_of_bag
from .._method.pilot import check_pilot_size, pilot_sample, pilot_size, run_pilot
from .._method.spaces import (
    Learner,
    Space,
    column_coverage,
    draw_member_spaces,
    draw_spaces,
    given_spaces,
)
from .._method.training import TrainingData
from ..weights import Constraint, search_gammas
from .base import BaseClassifier
from .member import Member
from .parameters import make_generator


class BaseMarginBagging(BaseClassifier):
    """A committee grown from spaces that are weighted by their out-of-bag margins.

    A subclass says which learners there are and how a member is grown.
    """

    _load_model = staticmethod(BaggedModel.from_state)
    _shared_learning: ClassVar[tuple[str, ...]] = ()

    n_estimators: int
    n_subspaces: int
    subspace_size: float
    subspaces: Any
    include_full_space: bool
    voting: str
    n_pilot_estimators: Any
    max_pilot_samples: int | str | None
    gammas: Any
    max_samples: float | None

    @property
    @abstractmethod
    def _default_gammas(self) -> Sequence[float]:
        """The target margins, unless the user gives others."""

    @abstractmethod
    def _learners(self) -> list[Learner]:
        """Return the learners to deal over the subspaces."""

    @abstractmethod
    def _make_grower(
        self, rows: Rows, spaces: list[Space], rng: np.random.Generator
    ) -> Grower:
        """Prepare to grow members on these rows."""

    @abstractmethod
    def _coverage(self, holds: np.ndarray) -> Constraint:
        """Say how much weight must keep each column; see `column_coverage`."""

    def _learn(self, data: TrainingData) -> BaggedModel:
        """Follow the paper's Table 1."""
        rows = data.rows
        # A stream for each step, so that no draw depends on what an earlier one saw.
        space_rng, pilot_rng, rng = make_generator(self.random_state).spawn(3)

        # 1. Choose the candidate spaces.
        spaces = self._candidate_spaces(data, space_rng)

        # 2. Estimate their margin functions from out-of-bag votes.
        size = pilot_size(self.max_pilot_samples, len(rows))
        sample = pilot_sample(rows, size, pilot_rng)
        n_each = self._pilot_members(len(spaces), sample)
        check_pilot_size(len(spaces), n_each, size)
        each_space = np.repeat(np.arange(len(spaces)), n_each)
        baggings = self._pilot_baggings(spaces, len(rows), len(sample))
        plan = plan_members(sample, each_space, baggings, pilot_rng)
        grower = self._make_grower(sample, spaces, pilot_rng)
        votes, labels = run_pilot(grower, plan, self._workers)

        # 3, 4. Solve the program for each gamma, and keep the best weights.
        gammas = self._default_gammas if self.gammas is None else self.gammas
        with self._workers.progress("programs", len(gammas)) as advance:
            search = search_gammas(
                votes,
                labels,
                gammas,
                self.n_estimators,
                sample_weight=sample.weights(),
                constraint=self._constraint(spaces),
                callback=advance,
            )

        # 5. Grow fresh members in spaces drawn by those weights.
        drawn = draw_member_spaces(search.weights, self.n_estimators, rng)
        block, bags = self._grow(
            data, spaces, drawn, rng, grower if sample is rows else None
        )
        subspaces = [space.columns for space in spaces]
        styles = [space.learner.name for space in spaces]
        weighted = WeightedSpaces(subspaces, styles, search, drawn)
        return self._score(data, Committee.of(block), weighted, bags)

    def _grow(
        self,
        data: TrainingData,
        spaces: list[Space],
        drawn: np.ndarray,
        rng: np.random.Generator,
        grower: Grower | None = None,
        baggings: list[Bagging] | None = None,
    ) -> tuple[Block, Bags]:
        """Grow a member in each drawn space, with any `grower` made for these rows."""
        rows = data.rows
        baggings = baggings or self._baggings(spaces, len(rows), len(rows))
        plan = plan_members(rows, drawn, baggings, rng)
        grower = grower or self._make_grower(rows, spaces, rng)
        batches = grow_members(grower, plan, self._workers, "committee")
        bags = replace(plan.bags, n_rows=len(data.y), eligible=data.eligible)
        return grower.join(block for _, block in batches), bags

    def _score(
        self,
        data: TrainingData,
        committee: Committee,
        spaces: WeightedSpaces,
        bags: Bags,
    ) -> BaggedModel:
        """Make a model of a committee, by scoring and calibrating it out of bag."""
        oob, unseen, temperature = score_out_of_bag(
            committee, bags, data, self.voting, self.n_jobs
        )
        return BaggedModel(
            **data.description(),
            committee=committee,
            voting=self.voting,
            temperature=temperature if self.calibrate else None,
            spaces=spaces,
            bags=bags,
            oob=oob,
            unseen=unseen,
            bag_dependence=(*data.dependence(), *self._shared_learning),
        )

    def _candidate_spaces(
        self, data: TrainingData, rng: np.random.Generator
    ) -> list[Space]:
        if self.subspaces is not None:
            return given_spaces(self.subspaces, data.schema, self._learners())
        columns, n_features = data.usable_columns(), data.schema.n_features
        shape = (self.n_subspaces, self.subspace_size, self.include_full_space)
        return draw_spaces(columns, n_features, self._learners(), *shape, rng)

    def _constraint(self, spaces: list[Space]) -> Constraint | None:
        """Keep columns whose use the pilot is too small to see, such as rare flags.

        Without the full space, the program stays as published.
        """
        if self.subspaces is not None or not self.include_full_space:
            return None
        return self._coverage(column_coverage(spaces))

    def _pilot_members(self, n_spaces: int, sample: Rows) -> int:
        """Return how many members the pilot grows in each space."""
        return self.n_pilot_estimators

    def _pilot_baggings(
        self, spaces: list[Space], n_rows: int, n_used: int
    ) -> list[Bagging]:
        """Return `_baggings` for the pilot, whose sample has `n_used` rows."""
        return self._baggings(spaces, n_rows, n_used)

    def _baggings(self, spaces: list[Space], n_rows: int, n_used: int) -> list[Bagging]:
        """Return how each space draws its bags from `n_used` of the `n_rows` rows."""
        if self.max_samples is None:
            return [space.learner.bagging for space in spaces]
        return [bagging_of_size(self.max_samples, n_rows, n_used)] * len(spaces)

    @property
    def estimators_(self) -> list[Member]:
        """The members; each reads its entry of ``estimators_features_``."""
        model = self._fitted_model()
        return [Member(model, index) for index in range(len(model.committee))]

    @property
    def estimators_features_(self) -> list[np.ndarray]:
        """The indices of the columns that each member reads."""
        spaces = self._fitted_model().spaces
        return [spaces.subspaces[space] for space in spaces.of_members]

    @property
    def estimators_samples_(self) -> list[np.ndarray]:
        """The indices of the rows in each member's bag, drawn again on each access."""
        bags = self._fitted_model().bags
        if bags is None:
            raise AttributeError("The members were fitted on different tables.")
        return bags.samples()

    def _fitted_model(self) -> BaggedModel:
        return cast(BaggedModel, super()._fitted_model())

    def _public_attributes(self, model: Any) -> dict[str, Any]:
        return super()._public_attributes(model) | {
            "subspaces_": model.spaces.subspaces,
            "subspace_styles_": model.spaces.styles,
            "subspace_weights_": model.spaces.search.weights,
            "gamma_": model.spaces.search.gamma,
            "gamma_search_": model.spaces.search,
            "estimators_spaces_": model.spaces.of_members,
            "voting_": model.voting,
            "bag_dependence_": model.bag_dependence,
        }
