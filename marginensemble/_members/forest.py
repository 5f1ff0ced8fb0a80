"""Growing the forest's own trees."""

import sys
from collections.abc import Iterable

import numpy as np

from .._trees.layout import N_FOLDS, join
from .._trees.styles import RULES, Settings, Style, tree_rules
from .rows import Rows
from .trees import Trees


class ForestGrower:
    """Grows trees in candidate spaces, each a subspace with a style."""

    def __init__(
        self,
        rows: Rows,
        subspaces: list[np.ndarray],
        styles: list[Style],
        settings: Settings,
        rng: np.random.Generator,
        n_jobs: int | None,
    ) -> None:
        from .._trees.grower import TreeGrower  # loads numba

        rules = [
            tree_rules(style, len(columns), len(rows), settings)
            for columns, style in zip(subspaces, styles, strict=True)
        ]
        self.n_classes = rows.n_classes
        self.grower = TreeGrower(
            rows.X,
            rows.y,
            n_classes=rows.n_classes,
            n_levels=rows.n_levels,
            weights=rows.member_weights(),
            folds=rows.folds(N_FOLDS, rng),
            subspaces=subspaces,
            rules=np.array(rules, RULES),
            n_jobs=n_jobs,
        )

    def __sizeof__(self) -> int:
        """Tell dask that this is large, so that it sends it to each worker once."""
        return sys.getsizeof(self.grower)

    def grow(self, spaces: np.ndarray, counts: np.ndarray, seeds: np.ndarray) -> Trees:
        """Grow tree ``i`` in ``spaces[i]`` on the rows counted in ``counts[i]``."""
        return Trees(self.grower.grow(spaces, counts, seeds), self.n_classes)

    def join(self, batches: Iterable[Trees]) -> Trees:
        """Put batches of trees into one block, as they arrive."""
        return Trees(join(batch.trees for batch in batches), self.n_classes)
