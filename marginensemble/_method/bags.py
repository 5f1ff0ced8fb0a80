"""Which rows each member sees."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from .._checks import require
from .._trees.bags import count_draws

MAX_BAG_SHARE = 100  # times the rows; it keeps sums of integer weights in range
_BY_MEMBER = ("seeds", "shares", "replace")


class Bagging(NamedTuple):
    """A way to draw a bag: a share of the rows or groups, with replacement or not."""

    share: float
    replace: bool


BOOTSTRAP = Bagging(1.0, replace=True)
ALL_ROWS = Bagging(1.0, replace=False)
SUBSAMPLE = Bagging(0.8, replace=False)


@dataclass(frozen=True, eq=False)
class Bags:
    """The members' bags, kept as seeds and drawn again on demand."""

    n_rows: int  # given to fit
    seeds: np.ndarray  # uint64 (n_members,), each of which determines one bag
    shares: np.ndarray  # with the next, the Bagging of each member
    replace: np.ndarray
    units: np.ndarray | None = None  # the group of each eligible row, if any has one
    survival: np.ndarray | None = None  # the chance that a draw of such a row is kept
    eligible: np.ndarray | None = None  # the rows of positive weight, unless all are

    def __sizeof__(self) -> int:
        """Let dask send large bags to each worker once, as it does the grower."""
        return sum(getattr(value, "nbytes", 0) for value in vars(self).values())

    @property
    def n_eligible(self) -> int:
        return self.n_rows if self.eligible is None else len(self.eligible)

    def take(self, members: np.ndarray | slice) -> "Bags":
        """Return the bags of some members."""
        return replace(
            self, **{name: getattr(self, name)[members] for name in _BY_MEMBER}
        )

    def were_drawn_from(self, eligible: Any, units: Any) -> bool:
        """Tell whether the same rows had weight, and came in the same groups."""
        pairs: Any = [(self.eligible, eligible), (self.units, units)]
        return all(np.array_equal(own, given) for own, given in pairs)

    def followed_by(self, other: "Bags") -> "Bags | None":
        """Return both sets of bags as one, if they were drawn from the same rows."""
        for name in ("n_rows", "units", "survival", "eligible"):
            if not np.array_equal(getattr(self, name), getattr(other, name)):
                return None
        joined: dict[str, Any] = {
            name: np.append(getattr(self, name), getattr(other, name))
            for name in _BY_MEMBER
        }
        return replace(self, **joined)

    def counts(self) -> np.ndarray:
        """Return how often each eligible row is in each bag.

        A row is out of bag at 0. It counts -1 if only others of its group may be in.
        """
        draws = (self.seeds, self.shares, self.replace)
        return count_draws(self.n_eligible, *draws, self.units, self.survival)

    def out_of_bag(self) -> np.ndarray:
        """Return a mask of shape (n_members, n_rows) of the rows each may vote on."""
        # A row of zero weight is in no bag, but the rest of its group may be.
        mask = np.full((len(self.seeds), self.n_rows), self.units is None)
        rows = slice(None) if self.eligible is None else self.eligible
        size = 2**20 // self.n_rows + 1
        for start in range(0, len(mask), size):
            members = slice(start, start + size)
            mask[members, rows] = self.take(members).counts() == 0
        return mask

    def samples(self) -> list[np.ndarray]:
        """Return the rows of each bag, repeated as often as they were drawn."""
        rows = np.arange(self.n_rows) if self.eligible is None else self.eligible
        rows = rows.astype(np.int32)  # Every bag repeats them, and they always fit.
        members = (slice(i, i + 1) for i in range(len(self.seeds)))
        return [np.repeat(rows, self.take(i).counts()[0].clip(0)) for i in members]

    @classmethod
    def from_state(cls, state: dict[str, Any], n_members: int) -> "Bags":
        """Return saved bags, once it is sure that drawing them is safe and ends."""
        bags = cls(**state)
        for draws in (bags.seeds, bags.shares, bags.replace):
            require(draws.shape == (n_members,), "the number of bags")
        require(((bags.shares > 0) & (bags.shares <= MAX_BAG_SHARE)).all(), "shares")
        require(0 < bags.n_eligible <= bags.n_rows, "eligible")
        for by_row in (bags.units, bags.survival):
            if by_row is not None:
                require(by_row.shape == (bags.n_eligible,), "the rows of the bags")
                require(by_row.min() >= 0 and by_row.any(), "the rows of the bags")
        return bags


def bagging_of_size(max_samples: float, n_rows: int, n_used: int) -> Bagging:
    """Return how `max_samples` draws from `n_used` of the table's `n_rows` rows.

    A capped pilot's bags come as near to the committee's size as its rows allow.
    """
    size = max_samples if isinstance(max_samples, Integral) else max_samples * n_rows
    if size > MAX_BAG_SHARE * n_rows:
        raise ValueError(
            f"max_samples={max_samples} is over {MAX_BAG_SHARE} times the {n_rows} "
            "rows of X. Give a smaller number, or a fraction of the rows."
        )
    return Bagging(min(size / n_used, max(size / n_rows, 1.0)), replace=True)
