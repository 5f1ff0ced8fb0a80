"""Telling rows that the members were fitted on by how well they vote on them."""

from typing import NamedTuple

import numpy as np

from .._formulas.margins import vote_margins
from .._table import Matrix
from .committee import Committee

_MOST_ROWS = 2000  # on either side of the comparison
_THRESHOLDS = (0.0, 0.25, 0.5, 0.75)
_LEVEL = 1e-4  # for each threshold, so that chance alone passes under 1 in 1,000
_CLEARLY_FEWER = 0.75  # A smaller gap may come from the ways the two sides differ.


class UnseenMargins(NamedTuple):
    """What the committee's margins look like on rows that it was not fitted on."""

    margins: np.ndarray  # evenly spaced among the sorted out-of-bag margins
    n_votes: float  # behind each of them, on average

    @classmethod
    def of(cls, oob_margins: np.ndarray, n_votes: float) -> "UnseenMargins":
        """Keep a summary of the out-of-bag margins."""
        margins = np.sort(oob_margins[~np.isnan(oob_margins)])
        if len(margins) > _MOST_ROWS:
            margins = margins[np.arange(_MOST_ROWS) * len(margins) // _MOST_ROWS]
        return cls(margins, float(n_votes))

    def are_clearly_worse(
        self, committee: Committee, X: Matrix, labels: np.ndarray
    ) -> bool:
        """Return whether the given rows have far fewer small margins than these.

        This is Fisher's exact test at a few thresholds. A margin depends on how many
        voters there are, so each row hears only as many as it would out of bag.
        """
        from scipy.stats import hypergeom  # slow to import, and fitting never needs it

        rng = np.random.default_rng(0)
        rows = np.sort(rng.permutation(len(labels))[:_MOST_ROWS])
        mask, thresholds = None, np.array(_THRESHOLDS)
        if (
            len(committee) < self.n_votes
        ):  # So few voters can be compared only by error.
            thresholds = thresholds[:1]
        elif committee.is_divisible:
            mask = rng.random((len(committee), len(rows))) < self.n_votes / len(
                committee
            )
        margins = vote_margins(committee.margin_votes(X[rows], mask), labels[rows])
        margins = margins[~np.isnan(margins)]
        if not len(margins) or not len(self.margins):
            return False

        # Margins that equal a threshold count in favour of the given rows.
        small = (margins[:, None] <= thresholds).sum(axis=0)
        usual = (self.margins[:, None] < thresholds).sum(axis=0)
        n_rows = len(margins) + len(self.margins)
        chances = hypergeom.cdf(small, n_rows, small + usual, len(margins))
        are_fewer = small / len(margins) < _CLEARLY_FEWER * usual / len(self.margins)
        return bool((are_fewer & (chances < _LEVEL)).any())
