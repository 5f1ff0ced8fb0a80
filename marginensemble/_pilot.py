"""Step 2 of the method: estimating each space's margins from out-of-bag votes."""

from typing import NamedTuple

import numpy as np

from ._procedure import Nursery
from ._rows import Rows

_HEAT_MEMBERS = 2  # enough to tell a hopeless space
_MOST_CLASSES_TO_COUNT = 64


class Pilot(NamedTuple):
    """Out-of-bag votes, in the form that `weights.search_gammas` takes."""

    spaces: np.ndarray  # the candidates that are still in the running
    votes: np.ndarray  # (len(spaces), n_rows, n_classes)
    y: np.ndarray


def run_pilot(
    nursery: Nursery,
    rows: Rows,
    n_members: int,
    n_finalists: int | None,
    rng: np.random.Generator,
) -> Pilot:
    """Bag `n_members` in each space, or in the `n_finalists` that win a short heat."""

    def poll(spaces: np.ndarray, n_each: int, stage: str) -> np.ndarray:
        members, bags = nursery.grow(rows, np.repeat(spaces, n_each), rng, stage)
        return members.votes(rows.X, bags.out_of_bag()).reshape(len(spaces), n_each, -1)

    spaces = np.arange(len(nursery.spaces))
    if n_finalists is None or n_finalists >= len(spaces) or n_members <= _HEAT_MEMBERS:
        votes = poll(spaces, n_members, "pilot")
    else:
        heat = poll(spaces, _HEAT_MEMBERS, "pilot heat")
        learners = np.array([space.learner.name for space in nursery.spaces])
        spaces = np.sort(_ranking(heat, rows, learners)[:n_finalists])
        votes = np.hstack(
            [heat[spaces], poll(spaces, n_members - _HEAT_MEMBERS, "pilot")]
        )
    return Pilot(spaces, *_count(votes, rows))


def _ranking(votes: np.ndarray, rows: Rows, learners: np.ndarray) -> np.ndarray:
    """Order the spaces: each learner's most accurate one, then each one's second...

    Learners are not compared with each other, because those with the weaker members
    often make the better committee.
    """
    weights = np.ones(len(rows)) if (own := rows.weights()) is None else own
    right, cast = (
        np.einsum("smr,r->s", v, weights) for v in (votes == rows.y, votes >= 0)
    )
    order = np.argsort(-right / np.maximum(cast, 1e-300), kind="stable")
    is_rival = learners[order, None] == learners[order]
    return order[np.argsort(np.tril(is_rival).sum(axis=1), kind="stable")]


def _count(votes: np.ndarray, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Turn ``votes[space, member, row]`` into counts, and give the rows' classes."""
    n_spaces, n_members, n_rows = votes.shape
    votes, y = votes.reshape(-1, n_rows), rows.y
    if rows.n_classes > _MOST_CLASSES_TO_COUNT:
        votes, y = _number_classes_by_row(votes, y)
    shape = (n_spaces, n_rows, max(votes.max(), y.max(), 1) + 1)
    members, voted = np.nonzero(votes >= 0)
    cells = (members // n_members * n_rows + voted) * shape[2] + votes[members, voted]
    return np.bincount(cells, minlength=np.prod(shape)).reshape(shape), y


def _number_classes_by_row(
    votes: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Leave out, row by row, the classes that got no vote. No margin changes."""
    named = np.vstack([y, np.where(votes < 0, y, votes)])
    order = np.argsort(named, axis=0)
    ordered = np.take_along_axis(named, order, axis=0)
    ranks = (np.diff(ordered, axis=0, prepend=ordered[:1]) > 0).cumsum(axis=0)
    np.put_along_axis(named, order, ranks, axis=0)
    return np.where(votes < 0, -1, named[1:]), named[0]
