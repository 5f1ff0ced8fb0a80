"""The method, as the base class of both estimators."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from ._committee import Committee, Member
from ._parameters import Rule, check_parameters
from ._pilot import run_pilot
from ._procedure import Grower, Nursery, seat_members
from ._progress import progress_bar
from ._rows import Rows, read_rows
from ._sampling import Bags, pilot_sample
from ._spaces import Learner, Space, draw_spaces, given_spaces
from ._table import Schema, digest
from .margins import vote_margins
from .weights import search_gammas


class MarginEnsemble(ClassifierMixin, BaseEstimator, ABC):
    """A committee grown from spaces that are weighted by their out-of-bag margins.

    A subclass says which learners there are and how a member is grown.
    """

    # With routing on, the groups meant for a search's splitter are not an error here.
    __metadata_request__fit: ClassVar = {"groups": False}

    _rules: ClassVar[dict[str, Rule]]
    _default_gammas: ClassVar[Sequence[float]]
    _shared_learning: ClassVar[tuple[str, ...]] = ()

    n_estimators: int
    n_subspaces: int
    subspace_size: float
    subspaces: Any
    include_full_space: bool
    voting: str
    n_pilot_estimators: int
    max_pilot_samples: int | None
    gammas: Any
    max_samples: float | None
    class_weight: Any
    categorical_features: Any
    n_jobs: int | None
    random_state: Any
    verbose: int

    classes_: np.ndarray
    schema_: Schema
    committee_: Committee
    bags_: Bags
    subspaces_: list[np.ndarray]
    estimators_spaces_: np.ndarray
    voting_: str

    @abstractmethod
    def _learners(self) -> list[Learner]:
        """Return the learners to deal over the subspaces."""

    @abstractmethod
    def _make_grower(
        self, rows: Rows, spaces: list[Space], rng: np.random.Generator
    ) -> Grower:
        """Prepare to grow members on these rows."""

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
        data = read_rows(
            X, y, sample_weight, groups, self.class_weight, self.categorical_features
        )
        rows, schema = data.rows, data.schema
        # A stream for each step, so that no draw depends on what an earlier one saw.
        entropy = check_random_state(self.random_state).randint(2**31 - 1, size=4)
        space_rng, pilot_rng, committee_rng = np.random.default_rng(entropy).spawn(3)

        # 1. Choose the candidate spaces.
        spaces = self._candidate_spaces(schema, space_rng)
        nursery = Nursery(
            rows, spaces, self._make_grower, self.max_samples, self.n_jobs, self.verbose
        )

        # 2. Estimate their margin functions from out-of-bag votes.
        sample = pilot_sample(rows, self.max_pilot_samples, pilot_rng)
        votes, labels = run_pilot(nursery, sample, self.n_pilot_estimators, pilot_rng)

        # 3, 4. Solve the program for each gamma, and keep the best weights.
        gammas = self._default_gammas if self.gammas is None else self.gammas
        with progress_bar("programs", len(gammas), self.verbose) as advance:
            search = search_gammas(
                votes,
                labels,
                gammas,
                self.n_estimators,
                sample_weight=sample.weights(),
                callback=advance,
            )

        # 5. Grow fresh members in spaces drawn by those weights.
        seats = seat_members(search.weights, self.n_estimators, committee_rng)
        committee, bags = nursery.grow(seats, committee_rng)
        del nursery  # its ranked copy of the table, before the votes need memory
        bags = replace(bags, n_rows=len(data.y), eligible=data.eligible)

        oob = committee.tally(
            data.X, {self.voting, "hard"}, bags.out_of_bag(), self.n_jobs
        )
        with np.errstate(invalid="ignore"):
            shares = getattr(oob, self.voting) / oob.hard.sum(axis=1, keepdims=True)
        return self._become_fitted(
            classes_=rows.classes,
            n_features_in_=schema.n_features,
            feature_names_in_=schema.names,
            subspaces_=[space.columns for space in spaces],
            subspace_styles_=[space.learner.name for space in spaces],
            subspace_weights_=search.weights,
            gamma_=search.gamma,
            gamma_search_=search,
            estimators_spaces_=seats,
            oob_decision_function_=shares,
            oob_margins_=vote_margins(oob.hard, data.y),
            oob_score_=data.accuracy(shares),
            voting_=self.voting,
            schema_=schema,
            committee_=committee,
            bags_=bags,
            training_digest_=digest(data.X, data.y),
            bag_dependence_=(*data.dependence(), *self._shared_learning),
        )

    def _candidate_spaces(
        self, schema: Schema, rng: np.random.Generator
    ) -> list[Space]:
        if self.subspaces is not None:
            return given_spaces(self.subspaces, schema, self._learners())
        shape = (self.n_subspaces, self.subspace_size, self.include_full_space)
        return draw_spaces(schema, self._learners(), *shape, rng)

    def _become_fitted(self, **fitted: Any) -> Self:
        """Swap all fitted attributes at once. Those that are None are left out."""
        kept = {name: value for name, value in vars(self).items() if name[-1] != "_"}
        self.__dict__ = kept | {k: v for k, v in fitted.items() if v is not None}
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the members' mean probabilities or, under hard voting, vote shares.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            Rows with the columns seen in ``fit``.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            Probabilities, in the order of ``classes_``.
        """
        check_is_fitted(self)
        encoded = self.schema_.encode(X, type(self).__name__)
        tally = self.committee_.tally(encoded, {self.voting_}, n_jobs=self.n_jobs)
        return getattr(tally, self.voting_) / len(self.committee_)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Return the logarithm of :meth:`predict_proba`.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            Rows with the columns seen in ``fit``.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            Log probabilities; minus infinity for a class with no support.
        """
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        """Return the most probable class, the first of ``classes_`` in a tie.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            Rows with the columns seen in ``fit``.

        Returns
        -------
        ndarray of shape (n_rows,)
            Labels.
        """
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    @property
    def estimators_(self) -> list[Member]:
        """The members; each reads its entry of ``estimators_features_``."""
        return [
            Member(self.committee_, index, self.schema_, columns, self.classes_)
            for index, columns in enumerate(self.estimators_features_)
        ]

    @property
    def estimators_features_(self) -> list[np.ndarray]:
        """The indices of the columns that each member reads."""
        check_is_fitted(self)
        return [self.subspaces_[space] for space in self.estimators_spaces_]

    @property
    def estimators_samples_(self) -> list[np.ndarray]:
        """The indices of the rows in each member's bag, drawn again on each access."""
        check_is_fitted(self)
        return self.bags_.samples()

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the fall in impurity, as a mean over the members."""
        check_is_fitted(self)
        return self.committee_.importances(self.schema_.n_features)

    def __sklearn_is_fitted__(self) -> bool:
        return "committee_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags
