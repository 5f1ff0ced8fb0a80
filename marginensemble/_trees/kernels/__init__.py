"""Compiled loops. Importing any module here loads numba, so callers do it late.

Kernels are serial, release the GIL, allocate nothing and trust their arguments.
Each has one Python caller, which settles dtypes, order and sizes beforehand.
"""
