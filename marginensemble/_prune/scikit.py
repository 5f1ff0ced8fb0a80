"""Some of the members of a scikit-learn ensemble."""

from copy import copy
from functools import cached_property
from typing import Any

from .._fitted.scikit import ScikitEnsemble
from .._formulas.domain import Integers


class PrunedEnsemble(ScikitEnsemble):
    """A copy of an ensemble that has only the members `selected`.

    The copy still holds the seeds from which scikit-learn draws the bags again.
    """

    def __init__(
        self,
        source: Any,
        selected: Integers,
        n_source_members: int,
        pruning_digests: list[str],
    ) -> None:
        super().__init__(source, tuple(pruning_digests))
        self.selected, self.n_source_members = selected, n_source_members

    @classmethod
    def of(cls, whole: ScikitEnsemble, kept: Integers, digest: str) -> "PrunedEnsemble":
        """Keep some members of an ensemble, which may be pruned already."""
        source = copy(whole.estimator)
        source.n_estimators = len(kept)
        for name in ("oob_score_", "oob_decision_function_"):
            vars(source).pop(name, None)
        for name in ("estimators_", "estimators_features_"):
            if hasattr(source, name):
                setattr(source, name, [getattr(source, name)[index] for index in kept])
        digests = [*whole.pruning_digests, digest]
        if isinstance(whole, PrunedEnsemble):
            return cls(source, whole.selected[kept], whole.n_source_members, digests)
        return cls(source, kept, len(whole.members), digests)

    @cached_property
    def samples(self) -> list[Integers]:
        """The rows that each member was fitted on; none if they are unknown."""
        bags = self.estimator.estimators_samples_
        if self.columns is None:  # In a forest, each tree holds its own seed.
            return bags
        is_complete = len(bags) == self.n_source_members
        return [bags[index] for index in self.selected] if is_complete else []

    def to_state(self) -> dict[str, Any]:
        """Return the arguments of the constructor."""
        return {
            "source": self.estimator,
            "selected": self.selected,
            "n_source_members": self.n_source_members,
            "pruning_digests": list(self.pruning_digests),
        }
