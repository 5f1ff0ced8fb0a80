"""Checking parameters."""

from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from .._method.bags import MAX_BAG_SHARE

MAX_MEMBERS = 1_000_000
MAX_PILOT_MEMBERS = 10_000  # in each space
MAX_SUBSPACES = 10_000
MAX_DRAWS = 2**31 - 1


class Rule(NamedTuple):
    """What a parameter may be, as a test and in words."""

    accepts: Callable[[Any], bool]
    wording: str

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(
            lambda value: self.accepts(value) or other.accepts(value),
            f"{self.wording}, or {other.wording}",
        )


def check_parameters(estimator: Any, rules: Mapping[str, Rule]) -> None:
    """Raise a ValueError that names the first parameter to break its rule."""
    for name, rule in rules.items():
        value = getattr(estimator, name)
        if not rule.accepts(value):
            raise ValueError(
                f"The {name!r} parameter of {type(estimator).__name__} must be "
                f"{rule.wording}. Got {value!r} instead."
            )


def make_generator(random_state: Any, *keys: int) -> np.random.Generator:
    """Turn a `random_state` parameter into a generator. Other keys give another."""
    entropy = check_random_state(random_state).randint(2**31 - 1, size=4)
    return np.random.default_rng([*entropy, *keys])


def is_integer(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_real(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def is_sequence(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return hasattr(value, "__len__") and not isinstance(
        value, str | bytes | Mapping | set
    )


def integer(least: int, most: float = np.inf) -> Rule:
    span = f"from {least} to {most:,}" if most < np.inf else f"of at least {least}"
    return Rule(lambda v: is_integer(v) and least <= v <= most, f"an integer {span}")


def fraction(most: float = 1.0) -> Rule:
    return Rule(
        lambda v: is_real(v) and not is_integer(v) and 0 < v <= most,
        f"a float in (0, {most:g}]",
    )


def real(least: float, most: float = np.inf) -> Rule:
    span = f"from {least} to {most}" if most < np.inf else f"of at least {least}"
    return Rule(lambda v: is_real(v) and least <= v <= most, f"a number {span}")


def one_of(*options: str) -> Rule:
    wording = "one of " + ", ".join(map(repr, options))
    return Rule(lambda v: isinstance(v, str) and v in options, wording)


def list_of(item: Rule) -> Rule:
    return Rule(
        lambda v: is_sequence(v) and len(v) > 0 and all(map(item.accepts, v)),
        f"a non-empty list, each item {item.wording}",
    )


NONE = Rule(lambda value: value is None, "None")
BOOLEAN = Rule(lambda value: isinstance(value, bool | np.bool_), "a boolean")

# class_weight and categorical_features are checked against the data instead.
COMMON_RULES = {
    "n_estimators": integer(1, MAX_MEMBERS),
    "n_subspaces": integer(1, MAX_SUBSPACES),
    "subspace_size": fraction() | integer(1),
    "subspaces": list_of(Rule(is_sequence, "a list of column indices or names")) | NONE,
    "include_full_space": BOOLEAN,
    "voting": one_of("hard", "soft"),
    "calibrate": BOOLEAN,
    "n_pilot_estimators": integer(1, MAX_PILOT_MEMBERS),
    "max_pilot_samples": one_of("auto") | integer(2) | NONE,
    "gammas": list_of(Rule(lambda v: is_real(v) and 0 <= v <= 1, "in [0, 1]")) | NONE,
    "max_samples": fraction(MAX_BAG_SHARE) | integer(1, MAX_DRAWS) | NONE,
    "n_jobs": Rule(lambda v: is_integer(v) and v != 0, "a non-zero integer") | NONE,
    "random_state": integer(0, 2**32 - 1)
    | Rule(lambda v: isinstance(v, np.random.RandomState), "a RandomState")
    | NONE,
    "verbose": integer(0) | BOOLEAN,
}
