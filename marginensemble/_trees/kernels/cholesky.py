"""Inverting the Cholesky factor of a matrix, a panel of rows at a time.

Elimination turns ``[A, I, B]`` into ``[L.T, R, R @ B]``, where ``A = L @ L.T`` and
``R`` is the inverse of ``L``. Only the upper triangle of ``A`` is needed, so ``R``
grows in the lower one.
"""

import numpy as np

from .buffers import as_buffers
from .jit import kernel, step
from .lanes import WIDTH, load, store

PANEL = 64  # rows that are eliminated at once
_STRIP = 2 * WIDTH  # columns that are updated at once, in four rows


@kernel
def eliminate(matrix: np.ndarray, corner: np.ndarray, strips: np.ndarray) -> None:
    """Turn ``[A, B]``, of float32 and in whole panels either way, into ``[R, R @ B]``.

    `corner` is scratch for a square of a panel, and `strips` for all of one.
    """
    n_rows, width = matrix.shape
    matrix, corner, strips = as_buffers((matrix, corner, strips))
    for start in range(0, n_rows, PANEL):
        stop, panel = start + PANEL, matrix[start * width :]
        _reduce_panel(panel, start, width, corner)
        # Laid out by strips, the panel is read in order.
        for k in range(PANEL):
            for column in range(0, width, WIDTH):
                place = _place(column) + k * _STRIP
                store(strips, place, load(panel, k * width + column))
            for column in range(stop, n_rows, WIDTH):
                store(panel, k * width + column, 0.0)
        for row in range(stop, n_rows, 4):
            rows, factors = matrix[row * width :], strips[_place(row) :]
            for i in range(4):
                for column in range(start, stop, WIDTH):
                    store(rows, i * width + column, 0.0)
            for column in range(0, width, _STRIP):
                if column < stop or column + _STRIP > row:
                    _subtract(rows[column:], width, factors, strips[column * PANEL :])


@step
def _place(column: int) -> int:
    """Return where the panel's first row has this column, among the strips."""
    return (column - column % _STRIP) * PANEL + column % _STRIP


@step
def _reduce_panel(
    panel: np.ndarray, start: int, width: int, corner: np.ndarray
) -> None:
    """Eliminate within a panel, whose diagonal square moves to `corner`."""
    for i in range(PANEL):
        row, own = panel[i * width :], corner[i * PANEL :]
        for j in range(PANEL):
            own[j], row[start + j] = row[start + j], i == j
        for k in range(i):
            factor = corner[k * PANEL + i]
            _add_multiple(own, -factor, corner[k * PANEL :], PANEL)
            _add_multiple(row, -factor, panel[k * width :], width)
        scale = np.float32(1) / np.sqrt(own[i])
        for j in range(PANEL):
            own[j] *= scale
        for j in range(width):
            row[j] *= scale


@step
def _add_multiple(row: np.ndarray, factor: float, other: np.ndarray, size: int) -> None:
    for j in range(0, size, WIDTH):
        store(row, j, load(row, j) + load(other, j) * factor)


@step
def _subtract(
    rows: np.ndarray, width: int, factors: np.ndarray, strip: np.ndarray
) -> None:
    """Subtract multiples of a strip's rows from four rows, which stay in registers."""
    a, a2 = load(rows, 0), load(rows, WIDTH)
    b, b2 = load(rows, width), load(rows, width + WIDTH)
    c, c2 = load(rows, 2 * width), load(rows, 2 * width + WIDTH)
    d, d2 = load(rows, 3 * width), load(rows, 3 * width + WIDTH)
    for k in range(0, PANEL * _STRIP, _STRIP):
        left, right = load(strip, k), load(strip, k + WIDTH)
        a, a2 = a - left * factors[k], a2 - right * factors[k]
        b, b2 = b - left * factors[k + 1], b2 - right * factors[k + 1]
        c, c2 = c - left * factors[k + 2], c2 - right * factors[k + 2]
        d, d2 = d - left * factors[k + 3], d2 - right * factors[k + 3]
    for i, (left, right) in enumerate(((a, a2), (b, b2), (c, c2), (d, d2))):
        store(rows, i * width, left)
        store(rows, i * width + WIDTH, right)
