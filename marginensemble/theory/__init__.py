"""The error of a randomly drawn committee (Cai, Zhang and Peng, 2008)."""

from ._convergence import deviation_bounds, limit_error, sufficient_size, tail_bound
from ._error import binomial_error, hypergeometric_error
from ._estimate import expected_error, expected_error_curve
from ._plurality import plurality_error, subcommittee_error

__all__ = [
    "binomial_error",
    "deviation_bounds",
    "expected_error",
    "expected_error_curve",
    "hypergeometric_error",
    "limit_error",
    "plurality_error",
    "subcommittee_error",
    "sufficient_size",
    "tail_bound",
]
