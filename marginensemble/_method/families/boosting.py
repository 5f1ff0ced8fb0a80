"""Boosting a few members side by side, until the rows they leave out gain no more."""

from math import ceil, log2

import numpy as np

from ..._members.boosted import BoostedTrees
from ..._members.rows import Rows
from ..._trees.layout import N_FOLDS, join
from ..._trees.styles import Recipe, Rules
from ..workers import Workers
from .folds import SMALL_TABLE, TINY_TABLE, Scored, deal_folds, learning_weights

_MANY_CLASSES = 100
_MOST_CELLS = 2**24  # rows times classes, if those are many
_MOST_TREES = 600  # of one member
_MOST_NUMBERS = 2**24  # in the category codes and the leaves of one member
_LEAST_STAGE = 20  # trees
_LEAST_GAIN = 5e-4  # in log loss, for which a stage is worth another
_WORK_PER_STAGE = 2**25  # about a second, so that Ctrl-C is heard


def boosting_is_useful(rows: Rows) -> bool:
    """Return whether boosting is worth its time beside other families."""
    return rows.n_classes <= _MANY_CLASSES or len(rows) * rows.n_classes <= _MOST_CELLS


def fit_boosted(rows: Rows, rng: np.random.Generator, workers: Workers) -> Scored:
    """Boost members that each leave out one fold, in stages of a few trees.

    The members stop together, by their pooled loss, which is steadier than their own.
    They keep the last stage, since their mean bears more trees than each would alone.
    """
    from ..._trees.boosting import Booster  # loads numba
    from ..._trees.columns import rank_columns

    n_members, n_folds = _count_members(len(rows))
    folds, weights = deal_folds(rows, n_folds, rng), learning_weights(rows)
    is_held = folds == np.arange(min(n_members, folds.max() + 1))[:, None]
    seen_weights = (weights.clip(1e-12) * ~is_held).astype(np.float32)
    code_folds = rows.folds(N_FOLDS, rng)
    columns = rank_columns(rows.X, rows.n_levels, code_folds, workers.n_jobs)
    n_columns = max(int((columns.slot_of >= 0).sum()), 1)
    booster = Booster(columns, rows.y, _recipe(rows, n_columns))
    sizes = [np.bincount(rows.y, own, rows.n_classes) + 0.5 for own in seen_weights]
    priors = [size / size.sum() for size in sizes]
    chances = [np.tile(prior.astype(np.float32), (len(rows), 1)) for prior in priors]

    held = [np.flatnonzero(mask) for mask in is_held]
    stages, trees, steps, last_loss = _plan_stages(rows, booster.recipe), [], [], np.inf
    with workers.progress("boosted", stages[-1].stop) as advance:
        for turns in stages:
            seeds = rng.integers(2**63, size=len(held)).tolist()
            tasks = (
                (booster, chances[member], seen_weights[member], turns, seed)
                for member, seed in enumerate(seeds)
            )
            results = list(workers.run(Booster.boost, tasks))
            trees += [result.trees for result in results]
            steps += [result.steps for result in results]
            chances = [result.chances for result in results]
            advance(len(turns))
            loss = _held_out_loss(chances, held, rows.y, weights)
            if loss > last_loss - _LEAST_GAIN:
                advance(stages[-1].stop - turns.stop)
                break
            last_loss = loss

    shares = np.full((len(rows), rows.n_classes), np.nan)
    for own, indices in zip(chances, held, strict=True):
        shares[indices] = own[indices]
    shares /= shares.sum(axis=1, keepdims=True)  # They were rounded to float32.
    start = np.log(priors).mean(axis=0)
    block = BoostedTrees(join(trees), np.concatenate(steps), start, len(held))
    return Scored(block, shares)


def _count_members(n_rows: int) -> tuple[int, int]:
    """Return the number of members and of folds. A tiny table can spare few rows."""
    if n_rows <= TINY_TABLE:
        return 8, 8
    return (4, 4) if n_rows <= SMALL_TABLE else (2, 8)


def _recipe(rows: Rows, n_columns: int) -> Recipe:
    """Choose trees that are deeper and more exact, the longer the table is.

    On a small table, random cuts and plain splits overfit less, and differ more from
    what the other families learn.
    """
    n_rows, is_small = len(rows), len(rows) <= SMALL_TABLE
    depth = int(np.clip(round(log2(n_rows) / 2 - 0.2), 3, 9))
    plain = Rules(
        n_tries=min(n_columns, 48),
        n_thin_tries=32,
        n_cuts=2 if is_small else 16,
        refine=not is_small,
        # A long table outgrows the cache, which makes each sampled row dearer.
        sample_rows=8192 if n_rows <= 50_000 else 2048,
        evidence=0.0,
        min_leaf=min(n_rows // 30 + 1, 4),
        max_depth=depth,
    )
    oblique = plain._replace(n_terms=min(n_columns, 8), min_oblique=8)
    is_binary = rows.n_classes == 2
    # Each of two classes takes the whole step, so their log odds move twice as far.
    if is_small:
        return Recipe(
            styles=(plain, plain, oblique),
            first_depth=max(depth - 3, 2) if is_binary else depth - 1,
            rate=0.04 if is_binary else 0.13,
            ramp=40,
            n_draws=min(n_rows, 1000),
        )
    return Recipe(
        styles=(plain, plain, oblique, oblique, oblique),
        first_depth=depth - 3 if is_binary else depth,
        rate=0.035 if is_binary else 0.1,
        ramp=100,
        n_draws=min(0.35 * n_rows, 5000 + 0.15 * n_rows),
    )


def _plan_stages(rows: Rows, recipe: Recipe) -> list[range]:
    """Return the trees of each stage. Stages lengthen as each tree gains less."""
    tree_size = int(rows.n_levels.sum()) + 2**recipe.first_depth * rows.n_classes
    n_trees = min(_MOST_TREES, max(_MOST_NUMBERS // tree_size, _LEAST_STAGE))
    longest = ceil(_WORK_PER_STAGE / (len(rows) * (1 + rows.n_classes / 16)))
    stages, start = [], 0
    while start < n_trees:
        size = min(max(_LEAST_STAGE, rows.n_classes, start // 4), longest)
        stages.append(range(start, min(start + size, n_trees)))
        start += size
    return stages


def _held_out_loss(
    chances: list[np.ndarray],
    held: list[np.ndarray],
    y: np.ndarray,
    weights: np.ndarray,
) -> float:
    """Return the members' weighted log loss, in which no row can count without end."""
    own = [p[rows, y[rows]] for p, rows in zip(chances, held, strict=True)]
    losses = -np.log(np.concatenate(own, dtype=np.float64) + 1e-4)
    return float(np.average(losses, weights=weights[np.concatenate(held)]))
