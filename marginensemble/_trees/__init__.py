"""Decision trees as plain arrays, and the compiled code that grows and reads them.

This is the only folder that knows numba. Its kernels are imported when they are first
needed, so that importing the package stays quick.
"""
