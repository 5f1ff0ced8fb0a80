"""The committee's results on the training rows that its members did not see."""

from typing import NamedTuple

import numpy as np

from .._formulas.margins import vote_margins
from .bags import Bags
from .committee import Committee
from .training import TrainingData


class OutOfBag(NamedTuple):
    """Out-of-bag results. A row that is in every bag is NaN."""

    shares: np.ndarray  # (n_rows, n_classes), the mean vote
    margins: np.ndarray  # (n_rows,), of the hard votes
    score: float


def score_out_of_bag(
    committee: Committee,
    bags: Bags,
    data: TrainingData,
    voting: str,
    n_jobs: int | None,
) -> OutOfBag:
    """Let each member vote on the rows outside its bag."""
    tally = committee.tally(data.X, {voting, "hard"}, bags.out_of_bag(), n_jobs)
    with np.errstate(invalid="ignore"):
        shares = getattr(tally, voting) / tally.hard.sum(axis=1, keepdims=True)
    return OutOfBag(shares, vote_margins(tally.hard, data.y), data.accuracy(shares))
