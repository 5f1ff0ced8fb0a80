"""Gradient boosting of the log loss, with the forest's own grower.

A tree separates the rows whose probability of one class is too low from those where it
is too high. Rows are drawn by the size of that residual, which makes Gini's criterion
an estimate of the gain in likelihood. Each leaf then takes a Newton step in every
class, worked out from all rows.
"""

from typing import NamedTuple

import numpy as np

from .columns import Columns
from .grower import TreeGrower
from .kernels.boost import draw_rows, scale_chances, sum_derivatives
from .layout import STEP_UNIT, TreeArrays, join
from .styles import Recipe, Rules

PENALTY = 0.5  # added to a leaf's curvature
_LONGEST_STEP = 4.0
_TREES_PER_CODING = 8


class Stage(NamedTuple):
    """Some further trees of a member, and where they leave it."""

    trees: TreeArrays
    steps: np.ndarray  # int16 (n_leaves, n_classes), in STEP_UNIT
    chances: np.ndarray  # float32 (n_rows, n_classes)


class Booster:
    """Boosts members on one table. Threads may share it, and dask may send it."""

    def __init__(self, columns: Columns, y: np.ndarray, recipe: Recipe) -> None:
        self.columns, self.y, self.recipe = columns, y, recipe

    def __sizeof__(self) -> int:
        """Tell dask that this is large, so that it sends it to each worker once."""
        parts = (*self.columns, *self.columns.table, self.y)
        return sum(part.nbytes for part in parts if isinstance(part, np.ndarray))

    def boost(
        self, chances: np.ndarray, weights: np.ndarray, turns: range, seed: int
    ) -> Stage:
        """Grow a tree for each turn, starting from a probability of each row and class.

        The trees and their category codes learn nothing from rows of weight zero.
        """
        chances, weights = np.array(chances, np.float32), np.array(weights, np.float32)
        y, rng = self.y.astype(np.int32), np.random.default_rng(seed)
        grower = TreeGrower(self.columns, n_classes=2)
        seen, n_classes = np.flatnonzero(weights), chances.shape[1]
        trees, steps = [], []
        for turn in turns:
            label = turn % n_classes
            residuals = (y == label) - chances[:, label]
            if (
                self.columns.cells.size
                and (turn - turns.start) % _TREES_PER_CODING == 0
            ):
                targets = residuals if n_classes > 2 else y
                targets = targets[seen].astype(np.float64)
                grower.recode(seen, targets, int(rng.integers(2**63)), weights[seen])
            style = self.recipe.style_at(turn, rng)
            trees.append(self._grow(grower, residuals * weights, style, rng))
            leaves = grower.leaves(trees[-1])
            sums = np.zeros((2, len(trees[-1].column) + 1, n_classes), np.float32)
            sum_derivatives(chances, y, weights, leaves, *sums)
            newton = (sums[0] / (sums[1] + PENALTY)).clip(-_LONGEST_STEP, _LONGEST_STEP)
            steps.append(np.rint(newton * (self.recipe.rate_at(turn) / STEP_UNIT)))
            factors = np.exp(steps[-1] * STEP_UNIT, dtype=np.float64)
            scale_chances(chances, leaves, factors.astype(np.float32))
        return Stage(join(trees), np.concatenate(steps).astype(np.int16), chances)

    def _grow(
        self,
        grower: TreeGrower,
        residuals: np.ndarray,
        style: Rules,
        rng: np.random.Generator,
    ) -> TreeArrays:
        """Grow a tree on the signs of the residuals, with rows drawn by their sizes."""
        sizes = np.abs(residuals)
        draws_per_size = self.recipe.n_draws / max(float(sizes.sum()), 1e-30)
        rows = np.empty(len(sizes) + 1, np.uint32)
        rows = rows[: max(draw_rows(sizes, draws_per_size, rng.random(), rows), 1)]
        # A row that is due more than one draw is listed once, and weighs more.
        draws = np.maximum(sizes[rows] * draws_per_size, 1)
        signs = (residuals[rows] > 0).astype(np.uint16)
        seed = int(rng.integers(2**63))
        return grower.grow(rows, signs, style, seed, draws if draws.max() > 1 else None)
