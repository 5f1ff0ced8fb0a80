"""The fitted model of several families, and how it is put together."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..._formulas.domain import Floats, Integers, Mask
from ..._formulas.margins import vote_margins
from ..._table import Matrix
from ..calibration import calibrate, fit_temperature
from ..committee import Committee
from ..ensemble import NOT_TRAINING_DATA
from ..memorisation import UnseenMargins
from ..model import Model
from ..out_of_bag import OutOfBag
from ..training import TrainingData
from .folds import Scored, learning_weights
from .mixing import Family, is_scored, weigh_families

_NO_BAGS = "its families are scored on folds and by formula, and not all from bags"


class Outcome(NamedTuple):
    """How one family fared."""

    name: str
    weight: float
    error: float  # out of sample; NaN if it stepped aside


@dataclass(frozen=True, eq=False, kw_only=True)
class FamilyModel(Model):
    """A model whose blocks are the families of positive weight."""

    outcomes: tuple[Outcome, ...]  # of each family that was asked for, kept or not

    def margins(self, X: Any, y: ArrayLike, *, oob: bool) -> tuple[Floats, Integers]:
        if not oob or self.oob is None:
            return super().margins(X, y, oob=oob)
        matrix, labels = self.encode_labelled(X, y)
        if not self.is_training_data(matrix, labels):
            raise ValueError(NOT_TRAINING_DATA)
        return self.oob.margins.copy(), labels

    def bound_obstacles(self, matrix: Matrix, labels: Integers) -> list[str]:
        return [_NO_BAGS]

    def _out_of_bag(self, matrix: Matrix, labels: Integers) -> Mask:
        raise ValueError(
            f"This model cannot vote again out of bag, because {_NO_BAGS}. Measure it "
            "on unseen rows, as sklearn.inspection.permutation_importance does."
        )

    def to_state(self) -> dict[str, Any]:
        return super().to_state() | {"outcomes": list(map(list, self.outcomes))}

    @classmethod
    def _load_parts(cls, state: dict[str, Any]) -> dict[str, Any]:
        outcomes = tuple(Outcome(*each) for each in state["outcomes"])
        return super()._load_parts(state) | {"outcomes": outcomes}


def mix_families(
    results: dict[str, Scored | None],
    data: TrainingData,
    calibrates: bool,
    rng: np.random.Generator,
) -> FamilyModel:
    """Calibrate and weight the families by name. None is one that stepped aside."""
    y, row_weights = data.rows.y, learning_weights(data.rows)
    fitted = {name: result for name, result in results.items() if result is not None}
    families, shares = {}, {}
    for name, result in fitted.items():
        temperature = fit_temperature(result.shares, y, row_weights)
        families[name] = Family(name, result.block, temperature)
        shares[name] = calibrate(result.shares, temperature)

    mixture = weigh_families(list(shares.values()), y, row_weights, rng)
    weights = {name: float(w) for name, w in zip(shares, mixture, strict=True) if w > 0}
    mixed = np.sum([weight * shares[name] for name, weight in weights.items()], axis=0)
    # A family's noise enters the mixture's variance with the square of its weight.
    shortfall = sum(
        weight**2 * fitted[name].shortfall for name, weight in weights.items()
    )
    oob = _out_of_bag(mixed, shortfall, data)

    # The families' errors can be compared only on the same rows.
    is_shared = is_scored(list(shares.values()))
    errors = {name: 1 - _accuracy(own, is_shared, data) for name, own in shares.items()}
    kept = tuple(families[name] for name in weights)
    return FamilyModel(
        **data.description(),
        committee=Committee(kept, tuple(weights.values())),
        voting="soft",
        temperature=fit_temperature(mixed, y, row_weights) if calibrates else None,
        oob=oob,
        unseen=UnseenMargins.of(oob.margins, len(weights)),
        outcomes=tuple(
            Outcome(name, weights.get(name, 0.0), errors.get(name, np.nan))
            for name in results
        ),
    )


def _out_of_bag(mixed: np.ndarray, shortfall: float, data: TrainingData) -> OutOfBag:
    counts = is_scored([mixed])
    margins = np.full(len(mixed), np.nan)
    margins[counts] = vote_margins(mixed[counts], data.rows.y[counts])
    score = float(np.clip(_accuracy(mixed, counts, data) + shortfall, 0, 1))
    return OutOfBag(_of_all_rows(mixed, data), _of_all_rows(margins, data), score)


def _accuracy(shares: np.ndarray, counts: np.ndarray, data: TrainingData) -> float:
    is_right = np.where(counts, shares.argmax(axis=1) == data.rows.y, np.nan)
    return data.mean(_of_all_rows(is_right, data))


def _of_all_rows(values: np.ndarray, data: TrainingData) -> np.ndarray:
    """Undo `TrainingData.of_rows`, with NaN for the rows of no weight."""
    if data.eligible is None:
        return values
    spread = np.full((len(data.y), *values.shape[1:]), np.nan)
    spread[data.eligible] = values
    return spread
