"""How each estimator grows its members. These modules load numba."""
