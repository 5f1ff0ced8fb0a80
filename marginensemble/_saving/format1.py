"""Reading what release 0.1.0 saved. No other module knows its names or its layout.

Its files name private classes in modules that are gone. Stand-ins for those modules
let a file load as bare attributes, which `migrate` turns into a state of format 2.
"""

import json
import sys
from types import ModuleType
from typing import Any

import numpy as np

from .._method.memorisation import UnseenMargins
from .._table import OTHER, Encoding, Schema
from .._table.encoding import Number
from .._table.levels import Category, what_is_held
from .._table.times import Time

_ESTIMATOR_MODULES = {
    "MarginForestClassifier": "_forest",
    "MarginSubspaceClassifier": "_subspace",
    "PrunedClassifier": "_prune",
}
_PART_MODULES = {
    "Bags": "_sampling",
    "Committee": "_committee",
    "Encoding": "_input.encoding",
    "PackedTrees": "_trees.packed",
    "Schema": "_input.schema",
    "ScikitModel": "_scikit_model",
    "Steps": "_trees.float32",
}
_SUBSAMPLE_SHARE = 0.8  # of the rows, in a bag that was saved with no draws


class _Part:
    """Holds the attributes of an object of any of the private classes."""


def register_names(*estimators: type) -> None:
    """Make the classes that such a file names importable."""
    named = [
        (_ESTIMATOR_MODULES[cls.__name__], cls.__name__, cls) for cls in estimators
    ]
    named += [(module, name, _Part) for name, module in _PART_MODULES.items()]
    for module, name, cls in named:
        setattr(_module(module), name, cls)
    _module("_input")  # the parent of two of them


def _module(name: str) -> ModuleType:
    name = f"marginensemble.{name}"
    return sys.modules.setdefault(name, ModuleType(name))


def is_format1(state: dict[str, Any]) -> bool:
    """Tell such a state, which is just the estimator's attributes."""
    return "n_estimators" in state


def migrate(state: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any] | None]:
    """Return the estimator's parameters, and the state of its model if it has one."""
    state = dict(state)
    model = None
    if "_source" in state:
        model = _pruned_scikit_ensemble(state)
    elif "classes_" in state:
        model, state["calibrate"] = _model(state), False
    # These follow from the model. What else is left belongs to a user's subclass.
    for name in (
        "classes_",
        "estimators_",
        "estimators_features_",
        "feature_names_in_",
        "gamma_",
        "n_features_in_",
        "subspace_weights_",
    ):
        state.pop(name, None)
    return state, model


def _pruned_scikit_ensemble(state: dict[str, Any]) -> dict[str, Any]:
    return {
        "source": state.pop("_source"),
        "selected": state.pop("selected_"),
        "n_source_members": state["estimator"].n_estimators,
        "pruning_digests": list(state.pop("pruning_digests_")),
    }


def _model(state: dict[str, Any]) -> dict[str, Any]:
    schema, bags, oob = state.pop("schema_"), _bags(state.pop("bags_")), None
    margins = state.get("oob_margins_", np.empty(0))
    if "oob_score_" in state:
        oob = {
            "shares": state.pop("oob_decision_function_"),
            "margins": state.pop("oob_margins_"),
            "score": state.pop("oob_score_"),
        }
    return {
        "classes": state["classes_"],
        "schema": _schema(schema, state["committee_"]),
        "committee": [{"weight": 1.0} | _block(state.pop("committee_"), schema)],
        "voting": state.pop("voting_"),
        "temperature": None,
        "spaces": {
            "subspaces": state.pop("subspaces_"),
            "styles": state.pop("subspace_styles_"),
            "search": vars(state.pop("gamma_search_")),
            "of_members": state.pop("estimators_spaces_"),
        },
        "bags": bags,
        "oob": oob,
        "unseen": _unseen_margins(margins, bags),
        "seen": {"hashes": np.empty(0, np.uint32), "largest": 0},
        "training_digest": state.pop("training_digest_"),
        "bag_dependence": state.pop("bag_dependence_"),
        "pruning_digests": state.pop("pruning_digests_", ()),
    }


def _schema(schema: Any, committee: Any) -> dict[str, Any]:
    rules: dict[int, Encoding] = {}
    for column, old in schema.encodings.items():
        if old.kind == "category":
            levels = json.loads(old.levels)
            # The rare values that were pooled are not saved. Any of them may be a
            # number, or another spelling of a level, and must still count as OTHER.
            pooled = _may_have_pooled(schema, committee, column)
            holds = what_is_held(levels, 0 if pooled else len(levels))
            holds = holds if levels else "text"
            rules[column] = Category(levels=levels, holds=holds, literal=pooled)
        else:
            rule = Time if old.kind in ("datetime", "duration") else Number
            rules[column] = rule(old.kind, old.origin)
    unusable = np.flatnonzero(~schema.usable).tolist()
    return Schema(schema.n_features, schema.names, rules, unusable, []).to_state()


def _may_have_pooled(schema: Any, committee: Any, column: int) -> bool:
    """Tell whether a training row may have been OTHER, which else has code zero."""
    if committee.models is None:
        start = schema.n_levels[:column].sum()
        codes = committee.trees.codes[:, start : start + schema.n_levels[column]]
    else:
        codes = [
            of_levels
            for model in committee.models
            for place, of_levels in model.codes.items()
            if model.columns[place] == column
        ]
    return not np.any(codes) or any(of_levels[OTHER] for of_levels in codes)


def _block(committee: Any, schema: Any) -> dict[str, Any]:
    if committee.models is None:
        return {"kind": "trees", "members": vars(committee.trees)}
    learners = [
        {
            "estimator": model.estimator,
            "columns": model.columns,
            "codes": list(model.codes.items()),
            "fills": model.fills,
            "steps": [(place, s.ranks, s.cuts) for place, s in model.steps.items()],
        }
        for model in committee.models
    ]
    return {
        "kind": "learners" if committee.trees is None else "tree learners",
        "members": {"learners": learners, "n_levels": schema.n_levels},
    }


def _bags(bags: Any) -> dict[str, Any]:
    n_units = bags.n_rows if bags.eligible is None else len(bags.eligible)
    if bags.units is not None:
        n_units = bags.units.max() + 1
    replace = bags.n_draws > 0
    return {
        "n_rows": bags.n_rows,
        "seeds": bags.seeds,
        "shares": np.where(replace, bags.n_draws / n_units, _SUBSAMPLE_SHARE),
        "replace": replace,
        "units": bags.units,
        "survival": bags.survival,
        "eligible": bags.eligible,
    }


def _unseen_margins(margins: np.ndarray, bags: dict[str, Any]) -> dict[str, Any]:
    if len(margins) and bags["eligible"] is not None:
        margins = margins[bags["eligible"]]
    left_out = np.where(bags["replace"], np.exp(-bags["shares"]), 1 - bags["shares"])
    return UnseenMargins.of(margins, left_out.sum())._asdict()
