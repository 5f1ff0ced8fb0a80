"""What users of ``RandomForestClassifier`` expect of a forest, beyond its trees."""

import warnings
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

import numpy as np

from .._members.block import Block, Grower
from .._members.trees import Trees, with_more_trees
from .._method.bags import ALL_ROWS, Bagging, Bags
from .._method.committee import Committee
from .._method.memorisation import UnseenMargins
from .._method.model import BaggedModel, WeightedSpaces
from .._method.out_of_bag import score_out_of_bag
from .._method.spaces import Learner, Space, draw_member_spaces
from .._method.training import TrainingData
from .bagging import BaseMarginBagging
from .member import Member
from .parameters import make_generator

_STAND_INS = 15  # enough bagged trees to leave nearly every row out of some bag


class BaseForest(BaseMarginBagging):
    """Adds ``bootstrap``, ``oob_score`` and ``warm_start``, and a sequence of trees."""

    bootstrap: bool
    oob_score: Any
    warm_start: bool

    @abstractmethod
    def _learner(self, style: str) -> Learner:
        """Return the learner of one style."""

    def _earlier_model(self) -> Any:
        return self._model if self.warm_start and self.__sklearn_is_fitted__() else None

    def _learn(self, data: TrainingData) -> BaggedModel:
        old = self._earlier_model()
        model = super()._learn(data) if old is None else self._warm_start(old, data)
        if model.oob is None or not (self.bootstrap and self.oob_score):
            return replace(model, oob=None)
        shares = data.of_rows(model.oob.shares)
        voted = ~np.isnan(shares[:, 0])
        if self.oob_score != "auto" and not voted.all():
            warnings.warn(
                f"Some inputs do not have OOB scores: {np.count_nonzero(~voted)} rows "
                "are in every bag, and are left out of oob_score_. Raise n_estimators.",
                stacklevel=3,
            )
        if not callable(self.oob_score):
            return model
        labels, winners = data.rows.y[voted], shares[voted].argmax(axis=1)
        score = self.oob_score(labels, winners) if voted.any() else np.nan
        return replace(model, oob=model.oob._replace(score=score))

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.bootstrap:
            return
        if self.max_samples is not None:
            raise ValueError(
                "max_samples cannot be set if bootstrap=False, since every tree then "
                "gets all rows. Set bootstrap=True or max_samples=None."
            )
        if self.oob_score not in ("auto", False):
            raise ValueError(
                "Out of bag estimation needs bootstrap=True, since every tree "
                "otherwise gets all rows. Set bootstrap=True or oob_score=False."
            )

    def _grow(
        self,
        data: TrainingData,
        spaces: list[Space],
        drawn: np.ndarray,
        rng: np.random.Generator,
        grower: Grower | None = None,
        baggings: list[Bagging] | None = None,
    ) -> tuple[Block, Bags]:
        if not self.bootstrap:
            # As sample weights, class weights take no row out of a bag.
            rows = replace(
                data.rows, sample_weight=data.rows.weights(), class_weight=None
            )
            data, grower = replace(data, rows=rows), None
            baggings = [ALL_ROWS] * len(spaces)
        return super()._grow(data, spaces, drawn, rng, grower, baggings)

    def _score(
        self,
        data: TrainingData,
        committee: Committee,
        spaces: WeightedSpaces,
        bags: Bags,
    ) -> BaggedModel:
        model = super()._score(data, committee, spaces, bags)
        if self.bootstrap:
            return model
        return replace(model, unseen=self._margins_of_stand_ins(data, spaces))

    def _margins_of_stand_ins(
        self, data: TrainingData, weighted: WeightedSpaces
    ) -> UnseenMargins:
        """Measure a few bagged trees in place of members that have seen every row."""
        rng = make_generator(self.random_state, 0)
        n_trees = min(_STAND_INS, self.n_estimators)
        drawn = draw_member_spaces(weighted.search.weights, n_trees, rng)
        block, bags = super()._grow(data, self._spaces(weighted), drawn, rng)
        _, unseen, _ = score_out_of_bag(
            Committee.of(block), bags, data, "hard", self.n_jobs
        )
        return unseen._replace(is_rough=True)

    def _spaces(self, weighted: WeightedSpaces) -> list[Space]:
        return list(map(Space, weighted.subspaces, map(self._learner, weighted.styles)))

    def _warm_start(self, old: BaggedModel, data: TrainingData) -> BaggedModel:
        """Keep the members of an earlier fit, and grow those that are lacking."""
        n_old = len(old.committee)
        if self.n_estimators < n_old:
            raise ValueError(
                f"n_estimators={self.n_estimators} is below the {n_old} members that "
                "warm_start=True keeps. Raise it, set warm_start=False, or call prune."
            )
        is_same_table = data.digest == old.training_digest
        bags = old.bags if is_same_table and not old.pruning_digests else None
        if self.n_estimators > n_old:
            model = self._add_members(old, bags, data)
        else:
            warnings.warn(
                "Warm-start fitting without increasing n_estimators does not fit new "
                "trees.",
                stacklevel=4,
            )
            if bags and bags.were_drawn_from(data.eligible, data.rows.units()):
                model = self._score(data, old.committee, old.spaces, bags)
            else:
                model = self._unscored(old, old.temperature or 1.0)
        reasons = dict.fromkeys([*old.bag_dependence, *data.dependence()])
        is_rough = old.unseen.is_rough or model.unseen.is_rough
        unseen = model.unseen._replace(is_rough=is_rough)
        return replace(model, bag_dependence=tuple(reasons), unseen=unseen)

    def _add_members(
        self, old: BaggedModel, old_bags: Bags | None, data: TrainingData
    ) -> BaggedModel:
        """Grow more members. `old_bags` is None unless they were drawn from `data`."""
        n_old, spaces = len(old.committee), self._spaces(old.spaces)
        rng = make_generator(self.random_state, n_old)
        n_new = self.n_estimators - n_old
        drawn = draw_member_spaces(old.spaces.search.weights, n_new, rng)
        block, new_bags = self._grow(data, spaces, drawn, rng)
        committee = Committee.of(*with_more_trees(old.committee.blocks, block))
        of_members = np.append(old.spaces.of_members, drawn)
        weighted = replace(old.spaces, of_members=of_members)
        if bags := old_bags and old_bags.followed_by(new_bags):
            return self._score(data, committee, weighted, bags)

        # The old members may have seen any row, so the new ones are measured alone.
        new = self._score(data, Committee.of(block), weighted, new_bags)
        temperatures = [old.temperature or 1.0, new.temperature or 1.0]
        temperature = np.exp(np.average(np.log(temperatures), weights=[n_old, n_new]))
        return replace(
            self._unscored(old, round(float(temperature), 3)),
            committee=committee,
            spaces=weighted,
            bags=None,
            unseen=old.unseen.mixed_with(new.unseen),
            training_digest=new.training_digest,
        )

    def _unscored(self, model: BaggedModel, temperature: float) -> BaggedModel:
        """Apply `voting` and `calibrate` to a model that cannot be scored."""
        chosen = temperature if self.calibrate else None
        return replace(model, voting=self.voting, temperature=chosen, oob=None)

    def apply(self, X: Any) -> np.ndarray:
        """Return the leaf that each row reaches in each tree.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
            Rows with the columns seen in ``fit``.

        Returns
        -------
        ndarray of shape (n_rows, n_estimators)
            Indices of leaves, which each tree numbers from 0.
        """
        model = self._fitted_model()
        matrix = model.encode(X, type(self).__name__)
        blocks = cast(tuple[Trees, ...], model.committee.blocks)
        leaves = np.vstack([block.predictor.apply(matrix) for block in blocks])
        return leaves.T.astype(np.intp)

    def __len__(self) -> int:
        """Return the number of members."""
        return len(self._fitted_model().committee)

    def __getitem__(self, index: Any) -> Any:
        """Return an entry, or a slice, of ``estimators_``."""
        return self.estimators_[index]

    def __iter__(self) -> Iterator[Member]:
        """Iterate over ``estimators_``."""
        return iter(self.estimators_)

    def __bool__(self) -> bool:
        """An estimator is true, also before it has a length."""
        return True
