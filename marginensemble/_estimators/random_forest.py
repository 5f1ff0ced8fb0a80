"""What users of ``RandomForestClassifier`` expect of a forest, beyond its trees."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

import numpy as np

from .._members.block import Block, Grower
from .._members.rows import Rows
from .._members.trees import Trees, with_more_trees
from .._method.bags import ALL_ROWS, Bagging, Bags
from .._method.committee import Committee
from .._method.model import BaggedModel
from .._method.spaces import Learner, Space, draw_member_spaces
from .._method.training import TrainingData, read_training_data
from .._table import digest, label_indices
from .bagging import BaseMarginBagging
from .member import Member
from .parameters import make_generator


class BaseForest(BaseMarginBagging):
    """Adds ``bootstrap``, ``oob_score`` and ``warm_start``, and a sequence of trees."""

    bootstrap: bool
    oob_score: Any
    warm_start: bool

    def _learner(self, style: str) -> Learner:
        """Return the learner of one style."""
        raise NotImplementedError

    def _fit_model(
        self, X: Any, y: Any, sample_weight: Any, groups: Any
    ) -> BaggedModel:
        self._check_bootstrap()
        if self.warm_start and self.__sklearn_is_fitted__():
            known = (self._model.schema, self._model.classes)
            data = read_training_data(
                X, y, sample_weight, groups, self.class_weight, None, known
            )
            model = self._add_members(self._model, data)
        else:
            model = super()._fit_model(X, y, sample_weight, groups)
        if model.oob is None or not (self.bootstrap and self.oob_score):
            return replace(model, oob=None)
        if not callable(self.oob_score):
            return model
        voted = ~np.isnan(model.oob.margins)
        labels, winners = (
            label_indices(y, model.classes),
            model.oob.shares.argmax(axis=1),
        )
        score = self.oob_score(labels[voted], winners[voted]) if voted.any() else np.nan
        return replace(model, oob=model.oob._replace(score=score))

    def _check_bootstrap(self) -> None:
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
        rows: Rows,
        spaces: list[Space],
        baggings: list[Bagging],
        drawn: np.ndarray,
        rng: np.random.Generator,
        grower: Grower | None = None,
    ) -> tuple[Block, Bags]:
        if self.bootstrap:
            return super()._grow(rows, spaces, baggings, drawn, rng, grower)
        # As sample weights, class weights take no row out of a bag.
        rows = replace(rows, sample_weight=rows.weights(), class_weight=None)
        return super()._grow(rows, spaces, [ALL_ROWS] * len(spaces), drawn, rng)

    def _add_members(self, old: BaggedModel, data: TrainingData) -> BaggedModel:
        """Grow the members that a warm start lacks, in the first fit's spaces."""
        n_old, rows = len(old.committee), data.rows
        if self.n_estimators < n_old:
            raise ValueError(
                f"n_estimators={self.n_estimators} is below the {n_old} members that "
                "warm_start=True keeps. Raise it, set warm_start=False, or call prune."
            )
        committee, weighted = old.committee, old.spaces
        is_same_table = digest(data.X, data.y) == old.training_digest
        bags = old.bags if is_same_table and not old.pruning_digests else None
        if self.n_estimators == n_old:
            warnings.warn(
                "Warm-start fitting without increasing n_estimators does not fit new "
                "trees.",
                stacklevel=4,
            )
            if bags is None or bags.n_eligible != len(rows):
                return old
        else:
            learners = map(self._learner, weighted.styles)
            spaces = list(map(Space, weighted.subspaces, learners))
            rng = make_generator(self.random_state, n_old)
            n_new = self.n_estimators - n_old
            drawn = draw_member_spaces(weighted.search.weights, n_new, rng)
            baggings = self._baggings(spaces, len(rows), len(rows))
            block, new_bags = self._grow(rows, spaces, baggings, drawn, rng)
            new_bags = replace(new_bags, n_rows=len(data.y), eligible=data.eligible)
            committee = Committee.of(*with_more_trees(committee.blocks, block))
            weighted = replace(
                weighted, of_members=np.append(weighted.of_members, drawn)
            )
            bags = bags and bags.followed_by(new_bags)
        if bags is not None:
            return self._score(data, committee, weighted, bags)
        # No row is known to be outside the old members' bags, so nothing can be scored.
        return replace(
            old,
            committee=committee,
            voting=self.voting,
            temperature=(old.temperature or 1.0) if self.calibrate else None,
            spaces=weighted,
            bags=None,
            oob=None,
            training_digest=digest(data.X, data.y),
        )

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
