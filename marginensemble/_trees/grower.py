"""Growing trees on a prepared table. This side of the kernels owns all the memory.

A forest calls `TreeGrower.grow_bagged`. A booster works a tree at a time::

    columns = rank_columns(X, n_levels, folds)   # once; threads may share it
    grower = TreeGrower(columns, n_classes=2)    # one for each thread
    rules = Rules(n_tries=16, n_terms=8, n_cuts=8, min_leaf=8, max_depth=6)

    grower.recode(train, residuals, seed)        # first, and then now and again
    tree = grower.grow(rows, labels, rules, seed, weights)
    leaves = grower.leaves(tree)                 # of every row of X

`tree` is a TreeArrays of one tree, which holds the codes that it was grown with.
`layout.join` puts such trees end to end, and `Predictor.apply` finds the leaves of new
rows. A call costs some tens of microseconds beyond its work, and releases the GIL.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from .codes import make_coder, sort_by_class
from .columns import Columns
from .kernels.children import PENDING
from .kernels.codes import code_by_target, write_codes
from .kernels.descend import WAITING, find_leaves
from .kernels.grow import Batch, Growth, grow_trees
from .kernels.lanes import WIDTH, aligned
from .kernels.nodes import RUN, SAMPLED_CLASS, Labelled, Node, Sample
from .kernels.screen import Scratch
from .kernels.spaces import GROUP, Space
from .layout import DTYPES, N_FOLDS, TreeArrays, cut_out, starts
from .styles import RULES, Rules


class TreeGrower:
    """Grows trees on one prepared table. It has scratch, so threads may not share it.

    Parameters
    ----------
    columns : Columns
        The table, from `rank_columns`.
    n_classes : int
        The labels of any tree's rows are below this.
    """

    def __init__(self, columns: Columns, n_classes: int) -> None:
        self.columns = columns = _writable(columns)
        self.n_classes, self.table = n_classes, columns.table
        if columns.cells.size:  # The codes that are written into them are our own.
            keys, scores = self.table.keys.copy(), self.table.scores.copy()
            self.table = self.table._replace(keys=keys, scores=scores)
        n_levels = np.diff(columns.level_start)
        coded = np.flatnonzero(n_levels)
        slots = columns.slot_of[coded]
        self.coder = make_coder(columns.cells, n_levels[coded], slots, n_classes)
        self.codes = np.zeros((1, columns.level_start[-1]), np.int16)
        self.all_slots = columns.slot_of[columns.slot_of >= 0]
        self.all_slots.sort()
        self.growth = _growth(columns, n_classes)
        self.scratch = _scratch(columns, n_classes)
        self.room = _room(columns, 1, 1, 1)

    def grow_bagged(
        self,
        labelled: Labelled,
        spaces: list[tuple[np.ndarray, Rules]],
        tree_spaces: np.ndarray,
        counts: np.ndarray,
        seeds: np.ndarray,
    ) -> TreeArrays:
        """Grow tree ``t`` in ``spaces[tree_spaces[t]]``, on the bag ``counts[t]``.

        A space is its `Columns.slots` and its rules. Each tree learns codes from its
        own bag. The result is valid until the next call.
        """
        slots, rules = zip(*spaces, strict=True)
        batch = Batch(
            spaces=np.array(tree_spaces, np.int64),
            counts=np.require(counts, np.int32, ["C", "W"]),
            seeds=np.array(seeds, np.uint64),
            rules=np.array(list(rules), RULES),
            slot_start=starts(np.array([len(own) for own in slots])),
            slots=np.concatenate(slots),
            learns_codes=True,
        )
        n_rows = min(counts.size, len(counts) * len(labelled.order))
        return self._grow(_writable(labelled), batch, n_rows)

    def recode(
        self,
        rows: np.ndarray,
        targets: np.ndarray,
        seed: int,
        weights: np.ndarray | None = None,
    ) -> None:
        """Number the levels of all categorical columns, for the trees that follow.

        A level's code is the smoothed mean of `targets`, which has a real number for
        each of `rows`, as `weights` has if it is given. Those rows get cross-fitted
        codes, and all others the codes that new rows will get.
        """
        if not len(self.coder.slots):
            return
        rows = self._check_rows(rows)
        targets = targets - np.average(targets, weights=weights)
        targets /= np.sqrt(np.average(targets * targets, weights=weights)) or 1.0
        if targets.shape != rows.shape:
            raise ValueError("Each row needs one target.")
        self.codes, state = np.empty_like(self.codes), np.array([seed], np.uint64)
        by_row = self._by_row(rows, weights)
        targets = np.asarray(targets, np.float64)
        code_by_target(self.coder, rows, targets, by_row, state, self.codes)
        write_codes(self.table, self.coder, rows)
        is_other = np.ones(self.columns.n_rows, bool)
        is_other[rows] = False
        self.coder.cell_codes[:] = np.repeat(self.codes, N_FOLDS)
        write_codes(self.table, self.coder, np.flatnonzero(is_other).astype(np.uint32))

    def grow(
        self,
        rows: np.ndarray,
        labels: np.ndarray,
        rules: Rules,
        seed: int,
        weights: np.ndarray | None = None,
    ) -> TreeArrays:
        """Grow one tree on some distinct rows, with the codes of the last `recode`.

        `labels`, and the positive `weights` if they are given, have an entry for each
        of `rows`. Growing without weights is quicker.
        """
        rows = self._check_rows(rows)
        by_row = self._by_row(rows, weights)
        labelled = sort_by_class(rows, labels, self.n_classes, by_row)
        batch = Batch(
            spaces=np.zeros(1, np.int64),
            counts=self.growth.ones[None],
            seeds=np.array([seed], np.uint64),
            rules=_record(rules),
            slot_start=np.array([0, len(self.all_slots)]),
            slots=self.all_slots,
            learns_codes=False,
        )
        tree = self._grow(labelled, batch, len(rows))
        own = (part.copy() for part in tree[: tree._fields.index("codes")])
        return TreeArrays._make([*own, self.codes, *tree[-3:]])

    def leaves(self, tree: TreeArrays) -> np.ndarray:
        """Return each row's leaf, from 0, in a tree grown since the last `recode`.

        These are the leaves of `Predictor.apply`, except that the rows given to
        `recode` follow their cross-fitted codes.
        """
        leaves = np.empty(self.columns.n_rows, np.int32)
        waiting = np.empty(len(tree.column) + 2, WAITING)
        scratch = (self.growth.nodes.rows, self.scratch.keys, self.scratch.places)
        find_leaves(self.table, self.columns.slot_of, tree, *scratch, waiting, leaves)
        return leaves

    def _grow(self, labelled: Labelled, batch: Batch, n_rows: int) -> TreeArrays:
        """Grow trees whose bags have at most `n_rows` in all, and return views."""
        n_trees, room = len(batch.spaces), self.room
        n_terms = n_rows * min(max(batch.rules["n_terms"].max(), 1), WIDTH)
        is_roomy = len(room.column) > n_rows and len(room.term_column) > n_terms
        if not is_roomy or len(room.codes) < n_trees:
            # Room to spare serves the next batch too, which may have one more tree.
            self.room = room = _room(self.columns, 2 * n_trees, 2 * n_rows, 2 * n_terms)
        room = room._replace(codes=room.codes[:n_trees])
        grow_trees(
            self.table, self.coder, labelled, batch, self.growth, self.scratch, room
        )
        trees = cut_out(room, 0, n_trees)
        return trees._replace(gain=np.maximum(trees.gain, 0, dtype=DTYPES["gain"]))

    def _check_rows(self, rows: np.ndarray) -> np.ndarray:
        n_rows = self.columns.n_rows
        if not 0 < len(rows) <= n_rows or rows.min() < 0 or rows.max() >= n_rows:
            raise ValueError(f"Give one or more distinct rows of the table's {n_rows}.")
        return np.require(rows, np.uint32, ["C", "W"])

    def _by_row(self, rows: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """Return a weight for each row of the table, or nothing if there are none."""
        if weights is None:
            return np.empty(0)
        if not 0 < weights.min() <= weights.max() < np.inf:
            raise ValueError("The weights must be positive and finite.")
        by_row = np.zeros(self.columns.n_rows)
        by_row[rows] = weights
        return by_row


@lru_cache(maxsize=64)
def _record(rules: Rules) -> np.ndarray:
    return np.array([rules], RULES)


def _writable(part: Any) -> Any:
    """Copy what reached a worker read-only, so that one compiled version serves."""
    if isinstance(part, tuple):
        return type(part)(*map(_writable, part))
    if isinstance(part, np.ndarray) and not part.flags.writeable:
        return np.array(part)
    return part


def _growth(columns: Columns, n_classes: int) -> Growth:
    n_rows, width = columns.n_rows, columns.table.width
    space = Space(
        stored=np.empty(width, np.int64),
        groups=np.empty(width // WIDTH, GROUP),
        rank=np.empty(len(columns.table.slots), np.int32),
        n_stored_tries=0,
        n_thin_tries=0,
    )
    sample = Sample(
        rows=np.empty(n_rows + 1, np.uint32),
        weights=np.empty(n_rows + 1, np.int32),
        weight_before=np.empty(n_rows, np.int32),
        classes=np.empty(n_classes, SAMPLED_CLASS),
        weight=0,
        is_weighted=False,
    )
    return Growth(
        nodes=Node(np.empty(2 * n_rows, np.uint32), np.empty(2 * n_rows, RUN), 0.0),
        pending=np.empty(n_rows + 1, PENDING),
        weights=np.empty(n_rows),
        ones=np.ones(n_rows, np.int32),
        space=space,
        sample=sample,
    )


def _scratch(columns: Columns, n_classes: int) -> Scratch:
    n_rows = columns.n_rows
    return Scratch(
        block=aligned((n_rows + WIDTH) * WIDTH, np.int32),
        keys=aligned(2 * WIDTH * (n_rows // WIDTH + 2), np.int32),
        left=aligned(n_classes * WIDTH, np.int32),
        places=np.empty(n_rows, np.uint32),
        drawn=np.empty(len(columns.table.slots) + WIDTH, np.int32),
        lanes=aligned(WIDTH, np.int32),
        matrix=aligned((WIDTH + 1) * WIDTH, np.float32),
        state=np.empty(1, np.uint64),
    )


def _room(columns: Columns, n_trees: int, n_rows: int, n_terms: int) -> TreeArrays:
    """Make room for a leaf a row. Pages that are never written cost no memory."""
    shapes = {
        "split_start": n_trees + 1,
        "children": (n_rows, 2),
        "term_column": n_terms + 1,
        "term_weight": n_terms + 1,
        "entry_class": 2 * n_rows,  # A clipped leaf of one row has two classes.
        "entry_weight": 2 * n_rows,
        "codes": (n_trees, columns.level_start[-1]),
    }
    dtypes = DTYPES | {"gain": np.float64}  # A gain is a small difference of sums.
    shared = {
        name: getattr(columns, name) for name in ("level_start", "centre", "scale")
    }
    arrays = {
        name: np.empty(shapes.get(name, n_rows + 1), dtype)
        for name, dtype in dtypes.items()
        if name not in shared
    }
    for name in ("split_start", "term_start", "entry_start"):
        arrays[name][0] = 0
    return TreeArrays(**arrays, **shared)
