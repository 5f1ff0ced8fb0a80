"""Time and memory of everything that a user calls, beside the random forest."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GridSearchCV

from benchmarks import models
from benchmarks.datasets import make_table
from benchmarks.measure import in_fresh_process, measure, warm_up
from benchmarks.report import Run, duration, markdown, note

__all__ = ["MODELS", "SETS", "record", "report"]

MODELS = {key: models.MODELS[key] for key in (*models.OURS, "random_forest")}
SETS = ("calls", "start")
N_ROWS, N_COLUMNS = 5000, 20
AXIS_STYLES = ("coarse", "greedy", "random")

Calls = Iterator[tuple[str, Callable[[], Any]]]

FIRST_FIT = """
from sklearn.datasets import load_iris
from {module} import {name}
X, y = load_iris(return_X_y=True)
{name}().fit(X, y).predict(X)
"""


def record(run: Run) -> None:
    """Measure the calls on a fitted model ("calls") and new processes ("start")."""
    for key in run.choose(MODELS, MODELS):
        if run.wants("calls"):
            run.save("calls", key, in_fresh_process(_time_calls, key, run.threads))
        if run.wants("start"):
            run.save("start", key, _time_start(key))


def _row(interface: str, seconds: float, peak_mb: float, error: float) -> dict:
    return {"interface": interface, "s": seconds, "peak_mb": peak_mb, "error": error}


def _time_calls(key: str, threads: int) -> list[dict]:
    X, y = make_table(2 * N_ROWS, N_COLUMNS)
    (X, X_test), (y, y_test) = np.split(X, 2), np.split(y, 2)
    warm_up(MODELS[key], threads)
    model = MODELS[key].make(n_jobs=threads, random_state=0)
    _, *cost = measure(lambda: model.fit(X, y))
    error = 1 - model.score(X_test, y_test)
    results = [_row("`fit`, array", *cost, error)]
    for group in (_core, _tools, _exports):
        for interface, call in group(key, model, X, y, X_test, y_test):
            results.append(_row(interface, *_warm_cost(call), error))
    return results


def _warm_cost(call: Callable[[], Any]) -> tuple[float, float]:
    """Take memory from a first call, and time from later ones unless it was long."""
    _, seconds, peak_mb = measure(call, 0)
    return (seconds if seconds > 2 else measure(call)[1]), peak_mb


def _core(key: str, model: Any, X: Any, y: Any, X_test: Any, y_test: Any) -> Calls:
    frame, frame_test = (pd.DataFrame(part).add_prefix("x") for part in (X, X_test))
    on_frame = clone(model)
    yield "`fit`, frame", partial(on_frame.fit, frame, y)
    for kind, fitted, batch in (
        ("array", model, X_test),
        ("frame", on_frame, frame_test),
    ):
        yield f"`predict_proba`, {kind}", partial(fitted.predict_proba, batch)
        yield f"`predict`, one row, {kind}", partial(fitted.predict, batch[:1])
    search = GridSearchCV(model, {"n_estimators": [25, 51]}, cv=3)
    yield "`GridSearchCV`, 2 settings x 3 folds", partial(search.fit, X, y)
    yield "`feature_importances_`", lambda: model.feature_importances_
    yield "Save (pickle)", partial(pickle.dumps, model)
    yield "Load (pickle)", partial(pickle.loads, pickle.dumps(model))


def _tools(key: str, model: Any, X: Any, y: Any, X_test: Any, y_test: Any) -> Calls:
    from marginensemble import bounds, margins, prune

    yield (
        "`margins.oob_permutation_importance`",
        partial(margins.oob_permutation_importance, model, X, y),
    )
    yield (
        "scikit-learn's `permutation_importance`, 1 repeat",
        partial(permutation_importance, model, X_test, y_test, n_repeats=1),
    )
    yield "`bounds.holdout_bound`", partial(bounds.holdout_bound, model, X_test, y_test)
    if not getattr(model, "bag_dependence_", ()):  # Otherwise the bound is refused.
        yield "`bounds.oob_bound`", partial(bounds.oob_bound, model, X, y)
    yield "`prune` to 15 members", partial(prune, model, X_test, y_test, 15)


def _exports(key: str, model: Any, X: Any, y: Any, X_test: Any, y_test: Any) -> Calls:
    from marginensemble import export

    if key in models.OURS and _installed("onnx"):
        yield "`export.to_onnx`", partial(export.to_onnx, model)
    if _installed("shap"):
        from shap import TreeExplainer

        if key == "forest":
            model = clone(model).set_params(styles=AXIS_STYLES).fit(X, y)
        convert = export.to_shap if key in models.OURS else lambda forest: forest
        yield (
            "`export.to_shap` and `TreeExplainer`, axis-aligned trees",
            lambda: TreeExplainer(convert(model)),
        )


def _installed(module: str) -> bool:
    if find_spec(module) is None:
        note(f"Skipping the export that needs {module}: it is not installed.")
        return False
    return True


def _time_start(key: str) -> list[dict]:
    """Time whole processes, the interpreter's start and all imports included."""
    name = type(MODELS[key].make()).__name__
    module = "marginensemble" if key in models.OURS else "sklearn.ensemble"
    fit = FIRST_FIT.format(module=module, name=name)
    scripts = (
        ("New process: import", f"from {module} import {name}", 2),
        ("New process: first fit of iris, empty numba cache", fit, 0),
        ("New process: later fit of iris", fit, 2),
    )
    results = []
    with tempfile.TemporaryDirectory() as cache:
        env = os.environ | {"NUMBA_CACHE_DIR": cache}
        for interface, code, budget in scripts:
            command = [sys.executable, "-c", code]
            call = partial(subprocess.run, command, env=env, check=True)
            results.append(_row(interface, measure(call, budget)[1], np.nan, np.nan))
    return results


def report(run: Run, saved: pd.DataFrame) -> Iterator[str]:
    """Write one table, with a column for each model."""
    memory = saved["peak_mb"].map(lambda mb: "" if np.isnan(mb) else f" ({mb:.0f} MB)")
    cells = saved.assign(cell=saved["s"].map(duration) + memory)
    table = cells.pivot(index="interface", columns="model", values="cell")
    places = saved.assign(place=saved.groupby(["set", "model"]).cumcount())
    places = places.groupby("interface")[["set", "place"]].max()
    table = table.loc[places.sort_values(["set", "place"]).index]
    errors = saved.groupby("model")["error"].mean()
    table.loc["Test error"] = errors.map("{:.2%}".format, na_action="ignore")
    labels = {key: model.label for key, model in MODELS.items() if key in table}
    title = f"Time (peak memory added) on {N_ROWS:,} rows by {N_COLUMNS} columns"
    yield markdown(title, table[list(labels)].rename(columns=labels))
