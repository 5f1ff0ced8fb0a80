"""The margin of a plurality vote."""

import numpy as np
from numpy.typing import ArrayLike

from .domain import Floats, split_votes


def vote_margins(votes: ArrayLike, y: ArrayLike) -> Floats:
    """Return the true class's share of the votes less its strongest rival's.

    This is Definition 1 of Cai, Zhang and Peng for counted votes, and Definition 2
    for probabilities.

    Parameters
    ----------
    votes : array-like of shape (n_rows, n_classes)
        Counts or shares of the votes for each class.
    y : array-like of int of shape (n_rows,)
        The index of each row's class.

    Returns
    -------
    ndarray of shape (n_rows,)
        Margins in [-1, 1], positive where the vote is right. NaN without votes.

    Examples
    --------
    >>> vote_margins([[5, 3, 2], [5, 3, 2]], [0, 2])
    array([ 0.2, -0.3])
    """
    own, rivals = split_votes(votes, y)
    with np.errstate(invalid="ignore"):
        return (own - rivals.max(axis=1)) / (own + rivals.sum(axis=1))
