"""The committee's results on the training rows that its members did not see."""

from typing import NamedTuple

import numpy as np

from .._formulas.margins import vote_margins
from .bags import Bags
from .calibration import fit_temperature, soften
from .committee import Committee
from .memorisation import UnseenMargins
from .training import TrainingData


class OutOfBag(NamedTuple):
    """Out-of-bag results. A row that is in every bag is NaN."""

    shares: np.ndarray  # (n_rows, n_classes), the mean vote, before calibration
    margins: np.ndarray  # (n_rows,), of the hard votes
    score: float  # the estimated accuracy of the whole committee


def score_out_of_bag(
    committee: Committee,
    bags: Bags,
    data: TrainingData,
    voting: str,
    n_jobs: int | None,
) -> tuple[OutOfBag, UnseenMargins, float]:
    """Let each member vote on the rows outside its bag, and fit a temperature too.

    Only k of the T members vote on a row, and they err more often than all T would.
    That excess falls about as 1 / k, so it can be estimated from how much more often
    each half of the k errs.
    """
    mask, middle = bags.out_of_bag(), len(committee) // 2
    halves, counts = [], []
    for members in (slice(0, middle), slice(middle, None)):
        own_mask = np.zeros(mask.shape, dtype=bool)
        own_mask[members] = mask[members]
        tally = committee.tally(data.X, {voting, "hard"}, own_mask, n_jobs)
        halves.append(getattr(tally, voting))
        counts.append(tally.hard)
    sums, y = halves[0] + halves[1], data.y
    n_first, n_second = (hard.sum(axis=1) for hard in counts)
    n_votes = n_first + n_second
    with np.errstate(invalid="ignore"):
        shares = sums / n_votes[:, None]

    gain = _credit(sums, y) - (_credit(halves[0], y) + _credit(halves[1], y)) / 2
    gain *= (n_first > 0) & (n_second > 0)
    credit = (shares.argmax(axis=1) == y) + gain * (1 - n_votes / len(committee))
    score = np.clip(data.mean(np.where(n_votes > 0, credit, np.nan)), 0, 1)
    margins = vote_margins(counts[0] + counts[1], y)
    unseen = UnseenMargins.of(data.of_rows(margins), data.of_rows(n_votes).mean())
    softened = data.of_rows(soften(shares, n_votes, len(committee)))
    temperature = fit_temperature(softened, data.rows.y, data.rows.weights())
    return OutOfBag(shares, margins, float(score)), unseen, temperature


def _credit(sums: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the chance that each row's vote is right, if ties are settled by lot."""
    by_class = np.ascontiguousarray(sums.T)
    is_best = by_class == by_class.max(axis=0)
    return is_best[y, np.arange(len(y))] / is_best.sum(axis=0)
