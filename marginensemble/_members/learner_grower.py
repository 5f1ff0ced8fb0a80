"""Fitting scikit-learn's estimators on bags."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn import config_context

from .._trees.layout import N_FOLDS
from .block import Block
from .default_trees import TreeRecipe
from .fitted_learner import FittedLearner, is_tree
from .float32 import fragile_columns
from .learner_fitting import fit_learner
from .learners import Learners, TreeLearners, block_of_learners
from .rows import Rows


class LearnerGrower:
    """Fits batches of estimators on one table. Threads may share it.

    Each space has a subspace and a recipe: an unfitted classifier or a `TreeRecipe`.
    """

    def __init__(
        self,
        rows: Rows,
        subspaces: list[np.ndarray],
        recipes: list[Any],
        rng: np.random.Generator,
    ) -> None:
        skew = rows.skew()
        recipes = [
            r.under_skew(skew) if isinstance(r, TreeRecipe) else r for r in recipes
        ]
        self.rows, self.subspaces, self.recipes = rows, subspaces, recipes
        self.weights, self.folds = rows.member_weights(), rows.folds(N_FOLDS, rng)
        has_trees = any(isinstance(r, TreeRecipe) or is_tree(r) for r in recipes)
        self.fragile = fragile_columns(rows.X) if has_trees else None

    def __sizeof__(self) -> int:
        """Tell dask that this is large, so that it sends it to each worker once."""
        return 8 * (self.rows.X.size + len(self.rows))

    def grow(self, spaces: np.ndarray, counts: np.ndarray, seeds: np.ndarray) -> Block:
        """Fit member ``i`` in ``spaces[i]`` on the rows counted in ``counts[i]``."""
        learners, checked = [], set()
        for space, row_counts, seed in zip(spaces, counts, seeds.tolist(), strict=True):
            # None keeps the user's setting for the first member of each space.
            with config_context(skip_parameter_validation=space in checked or None):
                learners.append(self._fit(space, row_counts, seed))
            checked.add(space)
        return block_of_learners(learners, self.rows.n_levels, self.rows.n_classes)

    def join(self, batches: Iterable[Learners | TreeLearners]) -> Block:
        """Put batches of learners into one block."""
        learners = [learner for batch in batches for learner in batch.learners]
        return block_of_learners(learners, self.rows.n_levels, self.rows.n_classes)

    def _fit(self, space: int, counts: np.ndarray, seed: int) -> FittedLearner:
        rows, columns, recipe = self.rows, self.subspaces[space], self.recipes[space]
        if isinstance(recipe, TreeRecipe):
            recipe = recipe.tree(len(columns), len(rows), rows.y[counts > 0])
        return fit_learner(
            recipe, rows, columns, counts, self.weights, self.folds, seed, self.fragile
        )
