"""The method of Cai, Zhang and Peng, as the base class of both bagged classifiers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from .._members.block import Grower
from .._members.rows import Rows
from .._method.bags import Bagging, bagging_of_size
from .._method.committee import Committee
from .._method.growing import Workers, plan_members
from .._method.model import Model, WeightedSpaces
from .._method.out_of_bag import score_out_of_bag
from .._method.pilot import check_pilot_size, pilot_sample, pilot_size, run_pilot
from .._method.progress import progress_bar
from .._method.spaces import (
    Learner,
    Space,
    column_coverage,
    draw_member_spaces,
    draw_spaces,
    given_spaces,
)
from .._method.training import TrainingData, read_training_data
from .._table import digest
from ..weights import Constraint, search_gammas
from .base import BaseClassifier
from .member import Member
from .parameters import Rule, check_parameters


class BaseMarginBagging(BaseClassifier, ABC):
    """A committee grown from spaces that are weighted by their out-of-bag margins.

    A subclass says which learners there are and how a member is grown.
    """

    _rules: ClassVar[dict[str, Rule]]
    _default_gammas: ClassVar[Sequence[float]]
    _shared_learning: ClassVar[tuple[str, ...]] = ()

    n_estimators: int
    n_subspaces: int
    subspace_size: float
    subspaces: Any
    include_full_space: bool
    voting: str
    calibrate: bool
    n_pilot_estimators: int
    max_pilot_samples: int | str | None
    gammas: Any
    max_samples: float | None
    class_weight: Any
    categorical_features: Any
    n_jobs: int | None
    random_state: Any
    verbose: int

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

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Weight the candidate spaces, and grow a committee from them.

        If fitting fails or is interrupted, the estimator stays as it was.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            The table. Text, categories, dates and missing values need no encoding.
        y : array-like of shape (n_rows,)
            The labels.
        sample_weight : array-like of shape (n_rows,), default=None
            What each row counts in the members, the program and ``oob_score_``.
            Only ratios matter, and a row of weight zero has no effect.
        groups : array-like of shape (n_rows,), default=None
            Rows with the same group label are in or out of a bag together.

        Returns
        -------
        self
            The fitted estimator.
        """
        check_parameters(self, self._rules)
        data = read_training_data(
            X, y, sample_weight, groups, self.class_weight, self.categorical_features
        )
        rows, workers = data.rows, Workers(self.n_jobs, self.verbose)
        # A stream for each step, so that no draw depends on what an earlier one saw.
        entropy = check_random_state(self.random_state).randint(2**31 - 1, size=4)
        space_rng, pilot_rng, rng = np.random.default_rng(entropy).spawn(3)

        # 1. Choose the candidate spaces.
        spaces = self._candidate_spaces(data, space_rng)

        # 2. Estimate their margin functions from out-of-bag votes.
        size = pilot_size(self.max_pilot_samples, len(rows))
        check_pilot_size(len(spaces), self.n_pilot_estimators, size)
        sample = pilot_sample(rows, size, pilot_rng)
        each_space = np.repeat(np.arange(len(spaces)), self.n_pilot_estimators)
        baggings = self._baggings(spaces, len(rows), len(sample))
        plan = plan_members(sample, each_space, baggings, pilot_rng)
        grower = self._make_grower(sample, spaces, pilot_rng)
        votes, labels = run_pilot(grower, plan, workers)

        # 3, 4. Solve the program for each gamma, and keep the best weights.
        gammas = self._default_gammas if self.gammas is None else self.gammas
        with progress_bar("programs", len(gammas), self.verbose) as advance:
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
        baggings = self._baggings(spaces, len(rows), len(rows))
        plan = plan_members(rows, drawn, baggings, rng)
        if sample is not rows:
            grower = self._make_grower(rows, spaces, rng)
        committee = Committee.of(workers.grow_block(grower, plan))
        del grower  # It holds a copy of the table, and the votes need the memory.

        bags = replace(plan.bags, n_rows=len(data.y), eligible=data.eligible)
        oob, unseen, temperature = score_out_of_bag(
            committee, bags, data, self.voting, self.n_jobs
        )
        subspaces = [space.columns for space in spaces]
        styles = [space.learner.name for space in spaces]
        model = Model(
            classes=rows.classes,
            schema=data.schema,
            committee=committee,
            voting=self.voting,
            temperature=temperature if self.calibrate else None,
            spaces=WeightedSpaces(subspaces, styles, search, drawn),
            bags=bags,
            oob=oob,
            unseen=unseen,
            training_digest=digest(data.X, data.y),
            bag_dependence=(*data.dependence(), *self._shared_learning),
        )
        self._set_model(model)
        return self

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
        return self._fitted_model().bags.samples()

    def _public_attributes(self, model: Model) -> dict[str, Any]:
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
