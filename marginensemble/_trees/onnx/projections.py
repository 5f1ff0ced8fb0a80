"""The projections of oblique splits, for many pairs of a row and a tree at once.

Runtimes copy a run of numbers about as fast as a single one. So if a tree reads few
columns, each split gets a weight for every one of them, and is multiplied with all of
the row's scores. Otherwise the scores of each split's own terms are picked out.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._graph import Graph, narrowed
from ..layout import MAX_SCORE, TreeArrays, starts, tree_of_splits
from .cells import count_terms, is_categorical, look_up_codes, pick

_EXACT_IN_FLOAT32 = 2**24


class Sizes(NamedTuple):
    """How much projecting each tree does. Each array has an entry for every tree."""

    n_projections: np.ndarray
    n_columns: np.ndarray  # that any of its projections reads
    most_terms: np.ndarray

    @property
    def is_dense(self) -> np.ndarray:
        """Whether a weight for every column is quicker than picking out the terms."""
        return self.n_columns <= 24 + 3 * self.most_terms

    @property
    def widths(self) -> np.ndarray:
        """The number of weights that a split has in the quicker form."""
        return np.where(self.is_dense, self.n_columns, self.most_terms)


def measure(trees: TreeArrays) -> Sizes:
    """Count the trees' projections, and their columns and terms as at least one."""
    n_trees, n_terms, tree_of = (
        len(trees.codes),
        count_terms(trees),
        tree_of_splits(trees),
    )
    most_terms = np.ones(n_trees, np.intp)
    np.maximum.at(most_terms, tree_of, n_terms)
    is_read = np.zeros((n_trees, len(trees.centre)), dtype=bool)
    is_read[np.repeat(tree_of, n_terms), trees.term_column] = True
    n_projections = np.bincount(tree_of[trees.column < 0], minlength=n_trees)
    return Sizes(n_projections, np.maximum(is_read.sum(axis=1), 1), most_terms)


class Projections:
    """The weights of some trees' splits, numbered from 1. Split 0 has none.

    They read a table of scores: a zero, the numeric columns, and each tree's codes.
    Pair ``row * n_trees + tree`` is a row in a tree.
    """

    def __init__(self, graph: Graph, trees: TreeArrays, *, dense: bool) -> None:
        self._graph, self._trees, self._n_trees = graph, trees, len(trees.codes)
        owner = np.repeat(np.arange(len(trees.column)), count_terms(trees))
        tree_of = tree_of_splits(trees)[owner]
        cells = self._plan_table(tree_of)
        sizes, self._is_dense = measure(trees), dense
        self._width = int((sizes.n_columns if dense else sizes.most_terms).max())
        if dense:
            keys = tree_of * self._n_cells + cells
            distinct, number = np.unique(keys, return_inverse=True)
            first = starts(np.bincount(distinct // self._n_cells))
            holder, n_holders, places = tree_of, self._n_trees, number - first[tree_of]
        else:
            holder, n_holders = 1 + owner, 1 + len(trees.column)
            places = np.arange(len(owner)) - trees.term_start[owner].astype(np.intp)
        self._cells = np.zeros((n_holders, self._width), np.int32)
        self._cells[holder, places] = cells
        self._weights = np.zeros((1 + len(trees.column), self._width), np.int16)
        np.add.at(self._weights, (1 + owner, places), trees.term_weight)

        # Sums of integers are exact in float32 for as long as they stay small.
        largest_score = max(MAX_SCORE, np.abs(trees.codes.astype(int)).max(initial=0))
        largest = np.abs(self._weights).sum(axis=1).max() * largest_score
        self._dtype = np.float32 if largest <= _EXACT_IN_FLOAT32 else np.float64

    @property
    def cells_per_row(self) -> int:
        """The size for one row of the largest array that is needed."""
        return max(self._n_cells, self._n_trees * self._width)

    def everywhere(self, block: str, places: np.ndarray) -> str:
        """Work out every projection for every row: (n_rows, n_trees * n_places).

        `places` numbers the projections within each tree. The weights must be dense.
        """
        graph, is_projection = self._graph, self._trees.column < 0
        shape = (self._n_trees, self._width, places.max() + 1)
        matrices = np.zeros(shape, self._weights.dtype)
        owners = tree_of_splits(self._trees)[is_projection]
        matrices[owners, :, places] = self._weights[1:][is_projection]
        own = pick(graph, self._fill_table(block), self._cells.ravel())
        own = graph("Reshape", own, [-1, self._n_trees, self._width])
        sums = graph(
            "MatMul",
            graph("Transpose", own, perm=[1, 0, 2]),
            graph.compact_constant(matrices, self._dtype),
        )
        by_row = graph("Transpose", sums, perm=[1, 0, 2])
        return graph.cast(graph("Flatten", by_row), np.float64)

    def along_paths(self, block: str) -> Callable[[str], Callable[[str], str]]:
        """Score a block. ``along_paths(block)(pairs)(splits)`` gives projections."""
        graph, table = self._graph, self._fill_table(block)
        # They are widened only once they are gathered, so that more fit in the cache.
        weights = graph.constant(narrowed(self._weights))

        def weigh(scores: str, splits: str) -> str:
            factors = graph.cast(graph("Gather", weights, splits), self._dtype)
            sums = graph("ReduceSum", graph("Mul", scores, factors), [1], keepdims=0)
            return graph.cast(sums, np.float64)

        if self._is_dense:
            own = pick(graph, table, self._cells.ravel())
            own = graph("Reshape", own, [-1, self._width])

            def read_all(pairs: str) -> Callable[[str], str]:
                scores = graph("Gather", own, pairs)
                return lambda splits: weigh(scores, splits)

            return read_all

        cells = graph.compact_constant(self._cells, np.int32)
        flat = graph("Reshape", table, [-1])

        def read_terms(pairs: str) -> Callable[[str], str]:
            rows = graph("Div", pairs, np.int32(self._n_trees))
            first = graph("Unsqueeze", graph("Mul", rows, np.int32(self._n_cells)), [1])
            first = graph("Expand", first, [1, self._width])

            def project(splits: str) -> str:
                places = graph("Add", graph("Gather", cells, splits), first)
                scores = graph("GatherElements", flat, graph("Reshape", places, [-1]))
                return weigh(graph("Reshape", scores, [-1, self._width]), splits)

            return project

        return read_terms

    def _plan_table(self, tree_of: np.ndarray) -> np.ndarray:
        """Choose the table's columns, and return the cell that each term reads."""
        columns = self._trees.term_column.astype(np.intp)
        is_coded = is_categorical(self._trees)[columns]
        self._scored, score = np.unique(columns[~is_coded], return_inverse=True)
        self._coded, code = np.unique(columns[is_coded], return_inverse=True)
        first_code = 1 + len(self._scored)
        self._n_cells = first_code + self._n_trees * len(self._coded)
        cells = np.empty(len(columns), np.intp)
        cells[~is_coded] = 1 + score
        cells[is_coded] = first_code + tree_of[is_coded] * len(self._coded) + code
        return cells

    def _fill_table(self, block: str) -> str:
        graph, trees, scored = self._graph, self._trees, self._scored
        parts = [graph.repeat(np.zeros(1, self._dtype), like=block)]
        if len(scored):
            centred = graph("Sub", pick(graph, block, scored), trees.centre[scored])
            scaled = graph("Mul", centred, trees.scale[scored])
            clipped = graph("Clip", scaled, -float(MAX_SCORE), float(MAX_SCORE))
            scores = graph("Where", graph("IsNaN", scaled), 0.0, clipped)
            parts.append(graph.cast(graph("Round", scores), self._dtype))
        if len(self._coded):
            parts.append(look_up_codes(graph, block, trees, self._coded, self._dtype))
        return graph("Concat", *parts, axis=1)
