"""A user's classifier as a family: a copy for each fold, fitted on the other folds."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..._members.learner_grower import LearnerGrower
from ..committee import Committee
from ..training import TrainingData
from ..workers import Workers
from .folds import Scored, deal_folds, learning_weights

_N_FOLDS = 5


def cross_fit(
    classifier: Any,
    name: str,
    data: TrainingData,
    rng: np.random.Generator,
    workers: Workers,
) -> Scored:
    """Fit the copies, and let each score the fold that it did not see."""
    # These members have no bags to thin, so class weights become sample weights.
    weights = learning_weights(data.rows)
    rows = replace(data.rows, sample_weight=weights, class_weight=None)
    folds = deal_folds(rows, _N_FOLDS, rng)
    is_held = folds == np.arange(folds.max() + 1)[:, None]
    grower = LearnerGrower(rows, [np.arange(rows.X.shape[1])], [classifier], rng)
    seeds = rng.integers(2**64, size=len(is_held), dtype=np.uint64)
    tasks = ((grower, *each) for each in zip(is_held, seeds, strict=True))

    blocks, shares = [], np.empty((len(rows), rows.n_classes))
    with workers.progress(name, len(is_held)) as advance:
        results = workers.run(_fit_copy, tasks)
        for held, (block, scores) in zip(is_held, results, strict=True):
            blocks.append(block)
            shares[held] = scores
            advance(1)
    return Scored(grower.join(blocks), shares)


def _fit_copy(
    grower: LearnerGrower, is_held: np.ndarray, seed: np.uint64
) -> tuple[Any, np.ndarray]:
    counts = (~is_held).astype(np.int32)
    block = grower.grow(np.zeros(1, np.intp), counts[None], np.array([seed]))
    held = grower.rows.X[np.flatnonzero(is_held)]
    return block, Committee.of(block).shares(held, "soft")
