"""The columns that one tree may use."""

from typing import Any, NamedTuple

import numpy as np

from .jit import step
from .lanes import WIDTH
from .random import draw_into
from .table import Table

GROUP = np.dtype([("start", np.int64), ("size", np.int64)])
NOT_IN_SPACE = 2**30


class Space(NamedTuple):
    """The columns of a tree, or room for them."""

    stored: np.ndarray  # int64, the slots of the stored ones, in any order
    groups: np.ndarray  # GROUP records: the first slot, and the columns in the space
    rank: (
        np.ndarray
    )  # int32 for each slot: a random order in its group, or NOT_IN_SPACE
    n_stored_tries: int  # at each node
    n_thin_tries: int


@step
def open_space(
    table: Table, slots: np.ndarray, rules: Any, room: Space, state: np.ndarray
) -> Space:
    """Arrange some ascending slots in their groups, each in a random order."""
    for slot in range(len(room.rank)):
        room.rank[slot] = NOT_IN_SPACE
    n_stored = n_groups = 0
    for i in range(len(slots)):
        room.rank[slots[i]] = 0
        if slots[i] < table.width:
            start = slots[i] - slots[i] % WIDTH
            if n_groups == 0 or room.groups[n_groups - 1].start != start:
                room.groups[n_groups].start, room.groups[n_groups].size = start, 0
                n_groups += 1
            room.groups[n_groups - 1].size += 1
            room.stored[n_stored] = slots[i]
            n_stored += 1
    first = 0
    for group in range(n_groups):
        members = room.stored[first : first + room.groups[group].size]
        for i in range(len(members)):
            draw_into(members, i, state)
            room.rank[members[i]] = i
        first += len(members)

    # Stored columns get their share of the tries, rounded up.
    n_stored_tries = -(-min(rules.n_tries, len(slots)) * n_stored // (len(slots) or 1))
    n_thin_tries = min(rules.n_thin_tries, len(slots) - n_stored)
    stored, groups = room.stored[:n_stored], room.groups[:n_groups]
    return Space(stored, groups, room.rank, n_stored_tries, n_thin_tries)
