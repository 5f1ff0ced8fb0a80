"""Growing the forest's own trees."""

from collections.abc import Iterable
from functools import cache, partial
from typing import Any

import numpy as np

from .._trees.codes import sort_by_class
from .._trees.layout import N_FOLDS, join
from .._trees.pruning import prune_trees
from .._trees.styles import Settings, Style, tree_rules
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
        from .._trees.columns import rank_columns  # loads numba

        folds, everyone = rows.folds(N_FOLDS, rng), np.arange(len(rows))
        self.n_classes = rows.n_classes
        self.pruning, trends = settings.pruning(), settings.monotonic_cst
        self.columns = rank_columns(rows.X, rows.n_levels, folds, n_jobs, trends)
        weights = rows.member_weights()
        self.labelled = sort_by_class(everyone, rows.y, rows.n_classes, weights)
        rules_for = cache(partial(tree_rules, n_rows=len(rows), settings=settings))
        self.spaces = [
            (self.columns.slots(own), rules_for(style, len(own)))
            for own, style in zip(subspaces, styles, strict=True)
        ]
        self.idle: list[Any] = []  # TreeGrowers that no thread is using

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"idle": []}

    def __sizeof__(self) -> int:
        """Tell dask that this is large, so that it sends it to each worker once."""
        parts = (*self.columns, *self.columns.table, *self.labelled)
        return sum(part.nbytes for part in parts if isinstance(part, np.ndarray))

    def grow(self, spaces: np.ndarray, counts: np.ndarray, seeds: np.ndarray) -> Trees:
        """Grow tree ``i`` in ``spaces[i]`` on the rows counted in ``counts[i]``."""
        from .._trees.grower import TreeGrower

        # Fresh scratch for each batch would cost more page faults than small trees do.
        try:
            grower = self.idle.pop()
        except IndexError:
            grower = TreeGrower(self.columns, self.n_classes)
        trees = grower.grow_bagged(self.labelled, self.spaces, spaces, counts, seeds)
        trees = join([prune_trees(trees, self.pruning, self.n_classes)])
        self.idle.append(grower)
        return Trees(trees, self.n_classes)

    def join(self, batches: Iterable[Trees]) -> Trees:
        """Put batches of trees into one block, as they arrive."""
        return Trees(join(batch.trees for batch in batches), self.n_classes)
