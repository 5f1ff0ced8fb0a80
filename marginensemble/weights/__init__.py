"""Weighting classifier spaces by their margins: the linear program and its search.

Both functions take ``votes`` of shape (n_spaces, n_rows, n_classes): how many
out-of-bag votes each class got on each row from the members of each space, or their
shares. Where a space has no vote on a row it is given the mean shares of the spaces
that have. A row with no vote at all is left out.
"""

from ._constraint import Constraint
from ._search import GammaSearch, search_gammas, solve_program

__all__ = ["Constraint", "GammaSearch", "search_gammas", "solve_program"]
