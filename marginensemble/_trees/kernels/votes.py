"""Adding up what the leaves say."""

import numpy as np

from .buffers import as_buffers
from .jit import kernel


@kernel
def add_leaves(
    split_start: np.ndarray,
    entries: tuple[np.ndarray, np.ndarray, np.ndarray],
    first: int,
    leaves: np.ndarray,
    rows: np.ndarray,
    soft: np.ndarray,
    hard: np.ndarray,
) -> None:
    """Replace each ``leaves[t, i]``, a leaf of tree ``first + t`` or -1, by its class.

    The leaf's probabilities are added to ``soft[i]`` and its class is counted in
    ``hard[i]``, unless they are empty. `entries` holds the trees' `entry_start`,
    `entry_class` and `entry_weight`. `rows` is scratch, one longer than the rows.
    """
    (n_trees, n_rows), n_classes = leaves.shape, soft.shape[1]
    own = as_buffers((split_start, entries, leaves, rows, soft, hard))
    split_start, (entry_start, classes, weights), leaves, rows, soft, hard = own
    for tree in range(first, first + n_trees):
        line, n_asked = leaves[(tree - first) * n_rows :], 0
        starts = entry_start[split_start[tree] + tree :]
        for row in range(n_rows):
            rows[n_asked] = row
            n_asked += line[row] >= 0
        for i in range(n_asked):
            row = rows[i]
            start, stop = starts[line[row]], starts[line[row] + 1]
            winner = start
            if stop - start > 1:
                total = 0.0
                for entry in range(start, stop):
                    total += weights[entry]
                    winner = entry if weights[entry] > weights[winner] else winner
                for entry in range(start, stop if len(soft) else start):
                    soft[row * n_classes + classes[entry]] += weights[entry] / total
            elif len(soft):
                soft[row * n_classes + classes[start]] += 1.0
            line[row] = classes[winner]
            if len(hard):
                hard[row * n_classes + classes[winner]] += 1
