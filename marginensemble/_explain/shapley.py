"""Shapley values of a function on encoded matrices, against background rows."""

from collections.abc import Callable, Iterable, Iterator
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._formulas.domain import Floats, Integers, Mask
from .._table import Matrix, as_dense
from .coalitions import MOST_EXACT_COLUMNS, AllCoalitions, Coalitions, Orders

_N_ORDERS = 200  # shared among the background rows; each is also taken in reverse
_BATCH_CELLS = 2**19  # of hybrid rows, between two calls of the model


class Game(NamedTuple):
    """A row against one background row, on the columns where either is not zero."""

    columns: Integers
    row: Floats
    background: Floats
    players: Integers  # places in `columns` of the used ones in which the rows differ
    coalitions: Coalitions


def shapley_values(
    predict: Callable[[Matrix], Floats],
    X: Matrix,
    background: Matrix,
    used: Mask,
    seed: int,
) -> tuple[Floats, Floats]:
    """Return values of shape (n_rows, n_features, n_classes), and the base values.

    Shapley values are linear in the game, so they are the mean of those against each
    background row. Every row draws from the same seed, which keeps its values from
    depending on the other rows of X.
    """
    is_sparse = sparse.issparse(X)
    if is_sparse != sparse.issparse(background):
        background = sparse.csr_array(background) if is_sparse else as_dense(background)
    fulls, empties = predict(X), predict(background)
    n_orders = ceil(_N_ORDERS / len(empties))
    values = np.zeros((*X.shape, fulls.shape[1]))
    for i, full in enumerate(fulls):
        rng, row = np.random.default_rng(seed), as_dense(X[[i]])[0]
        games = [_game(row, other, used, n_orders, rng) for other in _rows(background)]
        played = [(g, empty) for g, empty in zip(games, empties, strict=True) if g]
        hybrids = (
            part for game, _ in played for part in _hybrids(game, len(row), is_sparse)
        )
        batches = [predict(batch) for batch in _batches(hybrids)]
        worths, start = np.vstack([fulls[:0], *batches]), 0
        for game, empty in played:
            stop = start + len(game.coalitions)
            own = game.coalitions.values(empty, worths[start:stop], full)
            values[i, game.columns[game.players]] += own
            start = stop
    values /= len(empties)
    return values, empties.mean(axis=0)


def _rows(matrix: Matrix) -> Iterator[Floats]:
    """Yield the rows as dense vectors."""
    step = _BATCH_CELLS // matrix.shape[1] + 1
    for start in range(0, matrix.shape[0], step):
        yield from as_dense(matrix[start : start + step])


def _game(
    row: Floats, other: Floats, used: Mask, n_orders: int, rng: np.random.Generator
) -> Game | None:
    """Choose the coalitions, unless the model cannot tell the two rows apart."""
    columns = np.flatnonzero((row != 0) | (other != 0))
    row, other = row[columns], other[columns]
    is_same = (row == other) | (np.isnan(row) & np.isnan(other))
    players = np.flatnonzero(used[columns] & ~is_same)
    if not (n := len(players)):
        return None
    is_exact = n <= MOST_EXACT_COLUMNS or 2**n <= 2 * n_orders * n
    coalitions = AllCoalitions(n) if is_exact else Orders(n, n_orders, rng)
    return Game(columns, row, other, players, coalitions)


def _hybrids(game: Game, n_features: int, is_sparse: bool) -> Iterator[Matrix]:
    """Yield the background row with each coalition's cells taken from the row."""
    players, width = game.players, len(game.columns) if is_sparse else n_features
    places = np.arange(width) if is_sparse else game.columns
    template = np.zeros(width)
    template[places] = game.background
    step = _BATCH_CELLS // width + 1
    for start in range(0, len(game.coalitions), step):
        members = game.coalitions.members(start, start + step)
        cells = np.tile(template, (len(members), 1))
        cells[:, places[players]] = np.where(
            members, game.row[players], game.background[players]
        )
        if not is_sparse:
            yield cells
            continue
        stored = sparse.csr_array(cells)
        columns = game.columns.astype(np.int32)[stored.indices]
        shape = (len(cells), n_features)
        yield sparse.csr_array((stored.data, columns, stored.indptr), shape)


def _batches(parts: Iterable[Matrix]) -> Iterator[Matrix]:
    """Stack small matrices, since a model is quicker on many rows at once."""
    waiting, n_cells = [], 0
    for part in parts:
        waiting.append(part)
        n_cells += part.size
        if n_cells >= _BATCH_CELLS:
            yield _stack(waiting)
            waiting, n_cells = [], 0
    if waiting:
        yield _stack(waiting)


def _stack(parts: list[Matrix]) -> Matrix:
    is_sparse = sparse.issparse(parts[0])
    return sparse.vstack(parts, format="csr") if is_sparse else np.vstack(parts)
