"""Vote margins, Kroon's generalised margins, and importance measured on margins."""

from .._formulas.margins import vote_margins
from ._generalized import (
    committee_margins,
    epsilon_insensitive_margins,
    generalized_margins,
    line_margins,
    sphere_margins,
)
from ._importance import oob_permutation_importance
from ._vote import (
    ensemble_margins,
    margin_distribution,
    margin_risk,
    oob_margins,
)

__all__ = [
    "committee_margins",
    "ensemble_margins",
    "epsilon_insensitive_margins",
    "generalized_margins",
    "line_margins",
    "margin_distribution",
    "margin_risk",
    "oob_margins",
    "oob_permutation_importance",
    "sphere_margins",
    "vote_margins",
]
