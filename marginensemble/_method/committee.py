"""A committee of blocks of members: the one place where votes are counted."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from .._checks import require
from .._graph import Graph
from .._members.block import Block, ProbabilityBlock, Tally
from .._table import Matrix
from .._trees.layout import TreeArrays, join

_LEAST_VOTES_TO_SHARE = 2**19  # fewer are not worth starting threads
_ROWS_PER_TASK = 8192
_NO_MASK = np.empty((0, 0), dtype=bool)


@dataclass(frozen=True, eq=False)
class Committee:
    """Blocks of members that vote on an encoded matrix.

    Members are numbered through the blocks in order. In every method, a mask has the
    shape (n_members, n_rows) and says which member votes on which row.
    """

    blocks: tuple[Block, ...]
    weights: tuple[float, ...]  # which sum to 1; a block's members share its weight

    @classmethod
    def of(cls, *blocks: Block) -> "Committee":
        """Return a committee in which all members count equally."""
        n_members = sum(map(len, blocks))
        return cls(blocks, tuple(len(block) / n_members for block in blocks))

    def __len__(self) -> int:
        return sum(map(len, self.blocks))

    @cached_property
    def is_divisible(self) -> bool:
        """Whether the members are voters that count equally."""
        equal = self.weights == Committee.of(*self.blocks).weights
        return equal and all(block.is_divisible for block in self.blocks)

    @property
    def trees(self) -> TreeArrays | None:
        """The members, if they are decision trees that count equally."""
        parts = [block.trees for block in self.blocks if block.trees is not None]
        if not self.is_divisible or len(parts) < len(self.blocks):
            return None
        return parts[0] if len(parts) == 1 else join(parts)

    def check_divisible(self) -> None:
        """Refuse to treat the members as voters, unless they are."""
        if not self.is_divisible:
            raise ValueError(
                "This needs a committee of equal voters, such as a "
                "MarginForestClassifier. The members of this model have different "
                "weights, or make sense only together."
            )

    def shares(
        self,
        X: Matrix,
        voting: str,
        mask: np.ndarray | None = None,
        n_jobs: int | None = 1,
    ) -> np.ndarray:
        """Return the weighted mean of the members' "soft" or "hard" votes.

        A row is NaN if the mask leaves it no voter, or none in a block that cannot be
        divided.
        """
        if self.is_divisible:
            sums = getattr(self.tally(X, {voting}, mask, n_jobs), voting)
            return _mean(sums, len(self), mask)
        shares = np.zeros((X.shape[0], self.blocks[0].n_classes))
        for block, weight, members in self._parts():
            is_small = X.shape[0] * block.cost <= _LEAST_VOTES_TO_SHARE
            if is_small and mask is None and isinstance(block, ProbabilityBlock):
                shares += weight * block.probabilities(X)  # quicker for single rows
                continue
            own_mask = None if mask is None else mask[members]
            sums = Committee.of(block).tally(X, {voting}, own_mask, n_jobs)
            shares += weight * _mean(getattr(sums, voting), len(block), own_mask)
        return shares

    def margin_votes(self, X: Matrix, mask: np.ndarray | None = None) -> np.ndarray:
        """Return the votes for each class that margins are taken of.

        Voters vote hard, as the theory assumes. Other members have only their shares.
        """
        if self.is_divisible:
            return self.tally(X, {"hard"}, mask).hard
        return self.shares(X, "soft", mask)

    def votes(self, X: Matrix, mask: np.ndarray | None = None) -> np.ndarray:
        """Return each voter's class index for each row, and -1 outside the mask."""
        self.check_divisible()
        n_rows, n_classes = X.shape[0], self.blocks[0].n_classes
        # A tally holds int32, so a long table is narrowed a few rows at a time.
        votes = np.empty((len(self), n_rows), np.min_scalar_type(-n_classes))
        for start in range(0, n_rows, 8 * _ROWS_PER_TASK):
            rows = slice(start, start + 8 * _ROWS_PER_TASK)
            own_mask = None if mask is None else mask[:, rows]
            votes[:, rows] = self.tally(X[rows], {"votes"}, own_mask).votes
        return votes

    def tally(
        self,
        X: Matrix,
        wanted: Collection[str],
        mask: np.ndarray | None = None,
        n_jobs: int | None = 1,
    ) -> Tally:
        """Fill the wanted fields of a `Tally`, in which every member counts once."""
        n_rows, n_members, n_classes = X.shape[0], len(self), self.blocks[0].n_classes
        if mask is not None and mask.shape != (n_members, n_rows):
            raise ValueError("The mask needs an entry for each member and row.")
        tally = Tally(
            np.zeros((n_rows * ("soft" in wanted), n_classes)),
            np.zeros((n_rows * ("hard" in wanted), n_classes), np.int32),
            np.full((n_members * ("votes" in wanted), n_rows), -1, np.int32),
        )
        for block, _, members in self._parts():
            own_mask = _NO_MASK if mask is None else np.ascontiguousarray(mask[members])
            own_tally = Tally(tally.soft, tally.hard, tally.votes[members])
            _vote(block, X, own_mask, own_tally, n_jobs)
        return tally

    def take(self, indices: Sequence[int]) -> "Committee":
        """Return a committee of some of the voters, given in ascending order."""
        self.check_divisible()
        blocks = []
        for block, _, members in self._parts():
            own = [
                i - members.start for i in indices if members.start <= i < members.stop
            ]
            if own:
                blocks.append(block.take(own))
        return Committee.of(*blocks)

    def used_columns(self) -> np.ndarray:
        """Return which columns may sway which member: (n_members, n_features)."""
        return np.vstack([block.used_columns() for block in self.blocks])

    def importances(self) -> np.ndarray:
        """Return the blocks' mean importances. AttributeError if one has none."""
        parts = [weight * block.importances() for block, weight, _ in self._parts()]
        total = np.sum(parts, axis=0)
        return total / (total.sum() or 1.0)  # A block that never splits adds nothing.

    def thresholds(self, column: int) -> np.ndarray:
        """Return the encoded values that the members compare a column with."""
        return np.concatenate([block.thresholds(column) for block in self.blocks])

    def add_to_graph(self, graph: Graph, encoded: str, voting: str) -> str:
        """Add the ONNX nodes that compute `shares`."""
        terms = []
        for block, weight, _ in self._parts():
            sums = block.add_to_graph(graph, encoded, voting)
            terms.append(graph("Mul", graph("Div", sums, float(len(block))), weight))
        return graph("Sum", *terms)

    def to_state(self) -> list[dict[str, Any]]:
        """Return each block's kind, weight and members."""
        return [
            {"kind": block.kind, "weight": weight, "members": block.to_state()}
            for block, weight, _ in self._parts()
        ]

    @classmethod
    def from_state(
        cls, state: list[dict[str, Any]], n_features: int, n_classes: int
    ) -> "Committee":
        """Undo `to_state`."""
        blocks = tuple(
            Block.of_kind(part["kind"]).from_state(
                part["members"], n_features, n_classes
            )
            for part in state
        )
        weights = tuple(float(part["weight"]) for part in state)
        require(np.isclose(sum(weights), 1) and all(blocks), "the committee")
        return cls(blocks, weights)

    def _parts(self) -> Iterator[tuple[Block, float, slice]]:
        """Yield each block with its weight and the numbers of its members."""
        start = 0
        for block, weight in zip(self.blocks, self.weights, strict=True):
            stop = start + len(block)
            yield block, weight, slice(start, stop)
            start = stop


def _mean(sums: np.ndarray, n_members: int, mask: np.ndarray | None) -> np.ndarray:
    if mask is None:
        return sums / n_members
    with np.errstate(invalid="ignore"):
        return sums / mask.sum(axis=0)[:, None]


def _vote(
    block: Block, X: Matrix, mask: np.ndarray, tally: Tally, n_jobs: int | None
) -> None:
    """Let threads share out the rows, so that sums are the same for any number."""
    n_rows = X.shape[0]
    is_large = block.releases_gil and n_rows * block.cost > _LEAST_VOTES_TO_SHARE
    n_workers = min(effective_n_jobs(n_jobs), n_rows) if is_large else 1
    if n_workers == 1:
        block.vote(X, slice(0, n_rows), mask, tally)
        return
    n_tasks = n_workers * ceil(n_rows / (n_workers * _ROWS_PER_TASK))
    edges = np.linspace(0, n_rows, n_tasks + 1).astype(int)
    tasks = (delayed(block.vote)(X, slice(*e), mask, tally) for e in pairwise(edges))
    # These tasks need none of scikit-learn's settings, so joblib's own class serves.
    Parallel(n_workers, prefer="threads", require="sharedmem")(tasks)
