"""Upper confidence bounds on the true error of a classifier."""

from ._bartlett import (
    bartlett_bound,
    log_cover_committee,
    log_cover_finite,
    log_cover_linear,
    log_cover_mixture,
)
from ._holdout import clopper_pearson_bound, holdout_bound
from ._oob import kl_upper_bound, oob_bound, oob_bound_from_votes

__all__ = [
    "bartlett_bound",
    "clopper_pearson_bound",
    "holdout_bound",
    "kl_upper_bound",
    "log_cover_committee",
    "log_cover_finite",
    "log_cover_linear",
    "log_cover_mixture",
    "oob_bound",
    "oob_bound_from_votes",
]
