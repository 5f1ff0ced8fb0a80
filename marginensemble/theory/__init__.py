"""The error of a randomly drawn committee (Cai, Zhang and Peng, 2008)."""

from ._error import binomial_error

__all__ = ["binomial_error"]
