"""Solving the kernel machine's linear systems, in this folder because it is compiled.

LAPACK would start threads and round differently with their number, and a limit on them
holds for the whole process or not at all.
"""

import numpy as np


def solve_positive(A: np.ndarray, B: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return ``solve(A, B)``, and a root ``R`` with ``R.T @ R = inv(A)``, in float32.

    They hold NaN if `A` is not positive definite.
    """
    from .kernels.cholesky import PANEL, eliminate  # loads numba

    size, n_sides = B.shape
    n_rows = size + -size % PANEL
    matrix = np.eye(n_rows, n_rows + n_sides + -n_sides % PANEL, dtype=np.float32)
    root, sides = matrix[:size, :size], matrix[:size, n_rows : n_rows + n_sides]
    root[:], sides[:] = A, B
    eliminate(
        matrix, np.empty_like(matrix[:PANEL, :PANEL]), np.empty_like(matrix[:PANEL])
    )
    solution = np.zeros((n_sides, size), np.float32)
    for start in range(0, size, PANEL):  # A panel at a time stays in the cache.
        rows, stop = slice(start, start + PANEL), start + PANEL
        solution[:, :stop] += np.einsum("ic,ij->cj", sides[rows], root[rows, :stop])
    return solution.T, root
