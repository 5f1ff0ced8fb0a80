"""The training table in the form that the grower searches, and how it is read.

A number is replaced by its *key*: its rank among the distinct values of its column,
or MISSING. No value is merged with another, whatever the scale. The key of a level
is its code plus CODE_TO_KEY, and is written anew for each tree.

Each column has a *slot*. The *stored* columns come first, in *groups* of sixteen
slots, so that one load reads a row's keys in a group. The slots of *thin* columns
follow; these are mostly zeros, and only their other rows are listed.
"""

from typing import NamedTuple

import numpy as np

from ..layout import MAX_SCORE
from .jit import step

MISSING = -1
LAST_KEY = 2**31 - 1  # stands for a missing value that is to go right
CODE_TO_KEY = MAX_SCORE + 1

SLOT = np.dtype(
    [
        ("column", np.int64),  # in the encoded matrix
        ("value_start", np.int64),  # its range of `values`; empty if it is categorical
        ("value_stop", np.int64),
        ("start", np.int64),  # its range of `low_bits`, or if it is thin of entries
        ("stop", np.int64),
        ("zero_key", np.int32),  # of a thin column
        ("shift", np.int8),  # the bits by which its `keys` are coarser than its ranks
        ("has_missing", np.bool_),
        ("trend", np.int8),  # 1 or -1 if the second class may only rise or fall with it
    ],
    align=True,
)


class Table(NamedTuple):
    """The arrays that kernels read. A stored cell is at ``row * width + slot``."""

    width: int  # the number of stored slots
    slots: np.ndarray  # SLOT records
    keys: np.ndarray  # int16
    scores: np.ndarray  # int16, as in TreeArrays, with one spare cell at the end
    low_bits: np.ndarray  # uint16, column by column: what `shift` cuts off the ranks
    values: np.ndarray  # float64; a key stands for values[value_start + key]
    entry_rows: np.ndarray  # uint32, ascending within each thin column
    entry_keys: np.ndarray  # int32
    row_start: np.ndarray  # int64 (n_rows + 1,), into the next; empty if none is thin
    row_slots: np.ndarray  # uint32, the thin columns in which each row is not zero


@step
def read_keys(
    table: Table, slot: int, rows: np.ndarray, places: np.ndarray, keys: np.ndarray
) -> None:
    """Write the rows' exact keys in one column. `places` is scratch, one a row."""
    column, width = table.slots[slot], table.width
    if slot >= width:
        zero_key = column.zero_key
        for i in range(len(rows)):
            places[rows[i]] = i
            keys[i] = zero_key
        read_entries(table, slot, rows, places, keys, 1)
    elif column.shift:
        low_bits, shift = table.low_bits[column.start : column.stop], column.shift
        for i in range(len(rows)):
            keys[i] = table.keys[rows[i] * width + slot] << shift | low_bits[rows[i]]
    else:
        for i in range(len(rows)):
            keys[i] = table.keys[rows[i] * width + slot]


@step
def read_entries(
    table: Table,
    slot: int,
    rows: np.ndarray,
    places: np.ndarray,
    keys: np.ndarray,
    stride: int,
) -> None:
    """Write ``keys[i * stride]`` wherever ``rows[i]`` is not zero in a thin column.

    ``places[rows[i]]`` must be ``i``. The rest of `places` may hold anything.
    """
    start, stop = table.slots[slot].start, table.slots[slot].stop
    if stop - start < 16 * len(rows):
        for entry in range(start, stop):
            row = table.entry_rows[entry]
            place = places[row]
            if place < len(rows) and rows[place] == row:
                keys[place * stride] = table.entry_keys[entry]
    else:
        listed = table.entry_rows[start:stop]
        for i in range(len(rows)):
            entry = last_at_most(listed, rows[i])
            if listed[entry] == rows[i]:
                keys[i * stride] = table.entry_keys[start + entry]


@step
def last_at_most(ascending: np.ndarray, limit: float) -> int:
    """Return the place of the last item that is at most `limit`, or 0 if none is."""
    place, size = 0, len(ascending)
    while size > 1:
        half = size >> 1
        place += half * (ascending[place + half] <= limit)
        size -= half
    return place
