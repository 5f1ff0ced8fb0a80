"""Choosing how to split one node."""

from typing import Any, NamedTuple

import numpy as np

from ..layout import PROJECTION
from .cuts import Cut, best_cut
from .impurity import NO_CUT, Judge
from .jit import step
from .lanes import repeat
from .nodes import Sample
from .oblique import Direction, fit_direction, project
from .random import draw_into
from .screen import Scratch, screen
from .spaces import Space
from .table import Table, read_keys

_LEAST_TO_REFINE = 16  # rows; with fewer, a closer search would only fit their noise
_LEAST_TO_ZOOM = 128
_EXHAUSTIVE_PASSES = 4
_SCREENED, _OBLIQUE = -2, -1  # turns that come before those of the stored columns


class Split(NamedTuple):
    """A cut in a column, or in the projection onto a direction."""

    cut: Cut
    slot: int  # or PROJECTION
    direction: Direction
    line: int  # where the scratch holds the keys of all the node's rows, or -1


@step
def find_split(
    table: Table,
    space: Space,
    sample: Sample,
    is_whole: bool,
    impurity: float,
    rules: Any,
    judge: Judge,
    scratch: Scratch,
) -> Split:
    """Return the best split that the rules find on a sample.

    Pivots choose a column. Cuts are then placed in that column, in a direction, and
    in stored columns one by one. The last is for exhaustive rules, and for a whole
    node in which nothing else was found.
    """
    n_rows, state = len(sample.rows), scratch.state
    n_searched = space.n_stored_tries * rules.exhaustive
    n_screened = space.n_stored_tries - n_searched
    best_slot, best = screen(table, space, sample, n_screened, rules, judge, scratch)
    direction = Direction(0, 0, repeat(0), repeat(0))
    n_passes = _EXHAUSTIVE_PASSES if rules.exhaustive else 1
    n_zooms = 32 if rules.exhaustive else rules.n_zooms * (n_rows >= _LEAST_TO_ZOOM)
    best_line, line, turn = -1, 0, _SCREENED - 1
    while best.loss > 0 or turn < _OBLIQUE:
        turn, penalty = turn + 1, 0.0
        if turn == _SCREENED:
            slot = best_slot
            is_wanted = rules.refine and (
                n_rows >= _LEAST_TO_REFINE or rules.exhaustive
            )
            if not (0 < best.loss < NO_CUT) or not (
                is_wanted or table.slots[slot].has_missing
            ):
                continue
        elif turn == _OBLIQUE:
            if n_rows < rules.min_oblique or not (rules.n_terms and len(space.groups)):
                continue
            slot, penalty = (
                PROJECTION,
                rules.caution * rules.n_terms * impurity / n_rows,
            )
            if best.loss < penalty:
                continue
            direction, exists = fit_direction(
                table, space, sample, rules.n_terms, scratch
            )
            if not exists:
                continue
        elif turn < n_searched or (
            is_whole and best.loss == NO_CUT and turn < len(space.stored)
        ):
            draw_into(space.stored, turn, state)
            slot = space.stored[turn]
        else:
            break
        keys = scratch.keys[line:]
        read_candidate(table, slot, direction, sample.rows, scratch, keys)
        trend = 0 if slot == PROJECTION else table.slots[slot].trend
        cut = best_cut(
            sample, keys, trend, n_passes, n_zooms, judge, scratch.left, state
        )
        if cut.loss + penalty < best.loss or (turn == _OBLIQUE and cut.loss == 0):
            best, best_slot = cut, slot
        elif turn != _SCREENED:
            continue
        best_line, line = line, len(scratch.keys) // 2 - line
    return Split(best, best_slot, direction, best_line if is_whole else -1)


@step
def read_candidate(
    table: Table,
    slot: int,
    direction: Direction,
    rows: np.ndarray,
    scratch: Scratch,
    keys: np.ndarray,
) -> None:
    """Write the rows' keys in a column or a projection."""
    if slot == PROJECTION:
        project(table, direction, rows, scratch.block, keys)
    else:
        read_keys(table, slot, rows, scratch.places, keys)
