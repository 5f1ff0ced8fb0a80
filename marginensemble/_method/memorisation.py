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
_FAR_FEWER = 0.25  # The same, if the two sides do not even have the same members.


class UnseenMargins(NamedTuple):
    """What the committee's margins look like on rows that it was not fitted on."""

    margins: np.ndarray  # evenly spaced among the sorted out-of-bag margins
    n_votes: float  # behind each of them, on average
    is_rough: bool = False  # whether they come from only some members, or similar ones

    @classmethod
    def of(cls, oob_margins: np.ndarray, n_votes: float) -> "UnseenMargins":
        """Keep a summary of the out-of-bag margins."""
        margins = np.sort(oob_margins[~np.isnan(oob_margins)])
        if len(margins) > _MOST_ROWS:
            margins = margins[np.arange(_MOST_ROWS) * len(margins) // _MOST_ROWS]
        return cls(margins, float(n_votes))

    def mixed_with(self, other: "UnseenMargins") -> "UnseenMargins":
        """Describe two committees as one by the better of them, which refuses less."""
        if not len(self.margins):
            return other._replace(is_rough=True)
        known = [part for part in (self, other) if len(part.margins)]
        better = min(known, key=lambda part: np.mean(part.margins < 0))
        return better._replace(is_rough=True)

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
        mask, share = None, self.n_votes / len(committee)
        if committee.is_divisible and share <= 1:
            mask = rng.random((len(committee), len(rows))) < share
        # Margins of other voters, or of fewer, can be compared only by their errors.
        thresholds = np.array([0.0] if self.is_rough or share > 1 else _THRESHOLDS)
        margins = vote_margins(committee.margin_votes(X[rows], mask), labels[rows])
        margins = margins[~np.isnan(margins)]
        if not len(margins) or not len(self.margins):
            return False

        # Margins that equal a threshold count in favour of the given rows.
        small = (margins[:, None] <= thresholds).sum(axis=0)
        usual = (self.margins[:, None] < thresholds).sum(axis=0)
        n_rows = len(margins) + len(self.margins)
        chances = hypergeom.cdf(small, n_rows, small + usual, len(margins))
        ratio = _FAR_FEWER if self.is_rough else _CLEARLY_FEWER
        are_fewer = small / len(margins) < ratio * usual / len(self.margins)
        return bool((are_fewer & (chances < _LEVEL)).any())
