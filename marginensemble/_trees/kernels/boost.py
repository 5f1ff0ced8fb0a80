"""The passes over all rows that boosting makes for each tree.

``chances`` holds the present probabilities, a row of ``n_classes`` after another. A
row that the member does not learn from has a weight of zero.
"""

import numpy as np

from .buffers import as_buffers
from .jit import kernel, step

_ZERO, _ONE = np.float32(0), np.float32(1)
_LEAST_CHANCE = np.float32(1e-15)  # Smaller numbers would slow the processor down.


@kernel
def draw_rows(
    sizes: np.ndarray, draws_per_size: float, offset: float, rows: np.ndarray
) -> int:
    """List rows at equal steps of their summed sizes, none twice, and count them.

    `offset` is in [0, 1), and `rows` has room for one more than all.
    """
    sizes, rows = as_buffers((sizes, rows))
    count, position = 0, int(offset * 2**30)
    for row in range(len(sizes)):
        position += int(min(sizes[row] * draws_per_size, 1.0) * 2**30)
        rows[count] = row
        count = position >> 30
    return count


@kernel
def sum_derivatives(
    chances: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    leaves: np.ndarray,
    residuals: np.ndarray,
    curvatures: np.ndarray,
) -> None:
    """Add the derivatives of the log likelihood to ``[leaf, class]`` of two arrays."""
    n_classes = residuals.shape[1]
    own = as_buffers((chances, y, weights, leaves, residuals, curvatures))
    if n_classes == 2:  # As a constant, it lets the compiler unroll the loops.
        _sum_derivatives(own, 2)
    else:
        _sum_derivatives(own, n_classes)


@step
def _sum_derivatives(arrays: tuple[np.ndarray, ...], n_classes: int) -> None:
    chances, y, weights, leaves, residuals, curvatures = arrays
    for row in range(len(y)):
        first, weight = leaves[row] * n_classes, weights[row]
        for c in range(n_classes):
            chance = chances[row * n_classes + c]
            residuals[first + c] += weight * (np.float32(c == y[row]) - chance)
            curvatures[first + c] += weight * chance * (_ONE - chance)


@kernel
def scale_chances(chances: np.ndarray, leaves: np.ndarray, factors: np.ndarray) -> None:
    """Multiply each row by ``factors[leaf]``, and make it sum to one again."""
    n_classes = factors.shape[1]
    own = as_buffers((chances, leaves, factors))
    if n_classes == 2:
        _scale_chances(own, 2)
    else:
        _scale_chances(own, n_classes)


@step
def _scale_chances(arrays: tuple[np.ndarray, ...], n_classes: int) -> None:
    chances, leaves, factors = arrays
    for row in range(len(leaves)):
        own, first, total = chances[row * n_classes :], leaves[row] * n_classes, _ZERO
        for c in range(n_classes):
            total += own[c] * factors[first + c]
        inverse = _ONE / total
        for c in range(n_classes):
            own[c] = own[c] * factors[first + c] * inverse + _LEAST_CHANCE


@kernel
def add_steps(
    first_leaf: np.ndarray, leaves: np.ndarray, steps: np.ndarray, sums: np.ndarray
) -> None:
    """Add ``steps[first_leaf[t] + leaves[t, i]]`` to ``sums[i]`` for each tree t."""
    n_classes = steps.shape[1]
    own = as_buffers((first_leaf, leaves, steps, sums))
    if n_classes == 2:
        _add_steps(own, 2)
    else:
        _add_steps(own, n_classes)


@step
def _add_steps(arrays: tuple[np.ndarray, ...], n_classes: int) -> None:
    first_leaf, leaves, steps, sums = arrays
    n_rows = len(sums) // n_classes
    for tree in range(len(first_leaf)):
        for row in range(n_rows):
            leaf = first_leaf[tree] + leaves[tree * n_rows + row]
            for c in range(n_classes):
                sums[row * n_classes + c] += steps[leaf * n_classes + c]
