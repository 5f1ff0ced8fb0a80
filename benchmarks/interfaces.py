"""The time of everything that a user calls, on a small and on a large table."""

import pickle
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from benchmarks import models
from benchmarks.datasets import make_table
from benchmarks.measure import in_fresh_process, measure, rows, warm_up
from benchmarks.report import Rows, Run, duration, markdown, note
from marginensemble import bounds, explain, export, margins, plot, prune, theory

__all__ = ["MODELS", "SETS", "record", "report"]

MODELS = {key: models.MODELS[key] for key in models.OURS}
SETS = {"small": 500, "large": 20_000}  # Rows to fit, and as many to predict.
N_COLUMNS = 20
AXIS_STYLES = ("coarse", "greedy", "random")

Calls = Iterator[tuple[str, Callable[[], Any]]]
Labelled = tuple[Any, np.ndarray]


def record(run: Run) -> None:
    """Time every call for each estimator and size."""
    for key in run.choose(MODELS, MODELS):
        for name in filter(run.wants, SETS):
            run.save(name, key, in_fresh_process(_rows, key, SETS[name], run.threads))


def _rows(key: str, n_rows: int, threads: int) -> Rows:
    warm_up(MODELS[key], threads)
    model = MODELS[key].make(n_jobs=threads, random_state=0)
    train, test = _halves(*make_table(2 * n_rows, N_COLUMNS))
    results = []
    # Each group runs after the calls before it, so the first one fits the model.
    for group in (_containers, _tools, _exports, _plots):
        for label, call in group(key, model, train, test):
            try:
                results.append({"call": label} | _cost(call, threads))
            except (TypeError, ValueError) as refusal:
                note(f"{MODELS[key].label} refuses {label}: {refusal}")
    return results


def _halves(X: Any, y: np.ndarray) -> list[Labelled]:
    parts = slice(len(y) // 2), slice(len(y) // 2, None)
    return [(rows(X, part), y[part]) for part in parts]


def _cost(call: Callable[[], Any], threads: int) -> dict[str, float]:
    """Take memory from a first call, and time from later ones unless it was long."""
    _, seconds, peak_mb = measure(call, 0, threads)
    if seconds < 2:
        _, seconds, _ = measure(call, 0.05, threads)
    return {"s": seconds, "peak_mb": peak_mb}


def _installed(module: str) -> bool:
    if find_spec(module) is None:
        note(f"Skipping the calls that need {module}: it is not installed.")
        return False
    return True


def _frame(X: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(X).add_prefix("x")


def _converters() -> Iterator[tuple[str, Callable[[np.ndarray], Any]]]:
    yield "pandas", _frame
    if _installed("polars"):
        import polars

        yield "polars", polars.from_numpy
    if _installed("pyarrow"):
        import pyarrow

        yield "Arrow", lambda X: pyarrow.table(_frame(X))
    yield "list of dicts", lambda X: _frame(X).to_dict("records")
    yield "sparse", sparse.csr_matrix


def _containers(key: str, model: Any, train: Labelled, test: Labelled) -> Calls:
    """Pass the same numbers in each container, and then a table with text."""
    (X, y), (X_test, _) = train, test
    yield from _fit_and_predict("array", model, X, y, X_test, X_test[:1])
    for kind, convert in _converters():
        tables = convert(X), y, convert(X_test), convert(X_test[:1])
        yield from _fit_and_predict(kind, clone(model), *tables)
    mixed = make_table(2 * len(y), N_COLUMNS, levels=[4, 20, 100] * 2, missing=0.05)
    (X, y), (X_test, _) = _halves(*mixed)
    kind = "pandas with text and gaps"
    yield from _fit_and_predict(kind, clone(model), X, y, X_test, X_test[:1])


def _fit_and_predict(
    kind: str, model: Any, X: Any, y: Any, batch: Any, one_row: Any
) -> Calls:
    yield f"`fit`, {kind}", partial(model.fit, X, y)
    yield f"`predict_proba`, {kind}", partial(model.predict_proba, batch)
    yield f"`predict` of one row, {kind}", partial(model.predict, one_row)


def _tools(key: str, model: Any, train: Labelled, test: Labelled) -> Calls:
    yield "`predict_shares`", partial(model.predict_shares, test[0])
    if key == "forest":
        yield "`apply`", partial(model.apply, test[0])
        yield "`warm_start`, 20 more members", partial(_add_members, model, 20, *train)
    yield "Save (pickle)", partial(pickle.dumps, model)
    yield "Load (pickle)", partial(pickle.loads, pickle.dumps(model))
    yield "`feature_importances_`", lambda: model.feature_importances_
    yield "`ensemble_margins`", partial(margins.ensemble_margins, model, *test)
    yield "`oob_margins`", partial(margins.oob_margins, model, *train)
    yield "`holdout_bound`", partial(bounds.holdout_bound, model, *test)
    importance = partial(margins.oob_permutation_importance, model, *train)
    yield "`oob_permutation_importance`", importance
    yield "`expected_error_curve`", partial(theory.expected_error_curve, model, *train)
    yield "`prune` to 15 members", partial(prune, model, *test, 15)
    yield "`oob_bound`", partial(bounds.oob_bound, model, *train)


def _add_members(model: Any, n_more: int, X: Any, y: np.ndarray) -> None:
    # A copy makes every repeat start from the same model.
    size = len(model.estimators_) + n_more
    deepcopy(model).set_params(warm_start=True, n_estimators=size).fit(X, y)


def _exports(key: str, model: Any, train: Labelled, test: Labelled) -> Calls:
    if key != "ensemble":
        yield "`to_text` of one member", partial(export.to_text, model.estimators_[0])
    if _installed("onnx") and _installed("onnxruntime"):
        yield "`to_onnx`", partial(export.to_onnx, model)
        session = _onnx_session(model)
        yield "ONNX run", partial(session.run, None, {"X": test[0]})
        yield "ONNX run of one row", partial(session.run, None, {"X": test[0][:1]})
    if _installed("shap"):
        from shap import TreeExplainer

        label = "`explain` of 10 rows, 100 in the background"
        yield label, partial(explain, model, test[0][:10], train[0][:100])
        if key == "forest":
            model = clone(model).set_params(styles=AXIS_STYLES).fit(*train)
        label = "`to_shap` into `TreeExplainer`, axis-aligned trees"
        yield label, lambda: TreeExplainer(export.to_shap(model))


def _onnx_session(model: Any) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = model.n_jobs
    graph = export.to_onnx(model).SerializeToString()
    return onnxruntime.InferenceSession(graph, options)


def _plots(key: str, model: Any, train: Labelled, test: Labelled) -> Calls:
    if not _installed("matplotlib"):
        return
    displays = {plot.MarginDistributionDisplay: train}
    if key == "ensemble":
        displays[plot.FamilyWeightsDisplay] = ()
    else:
        displays[plot.ExpectedErrorDisplay] = train
        displays[plot.PermutationImportanceDisplay] = train
        displays[plot.SubspaceWeightsDisplay] = ()
        displays[plot.GammaSearchDisplay] = ()
    for display, data in displays.items():
        yield f"`{display.__name__}`", partial(_draw, display, model, *data)


def _draw(display: Any, *args: Any) -> None:
    from matplotlib.figure import Figure

    figure = Figure()
    display.from_estimator(*args, ax=figure.subplots())
    figure.draw_without_rendering()


def report(run: Run, saved: pd.DataFrame) -> Iterator[str]:
    """Write one table, with a column for each estimator and size."""
    # Memory is shown only where there is enough of it to matter.
    memory = saved["peak_mb"].map(lambda mb: f" ({mb:,.0f} MB)" if mb >= 100 else "")
    cells = saved.assign(cell=saved["s"].map(duration) + memory)
    table = cells.pivot(index="call", columns=["model", "set"], values="cell")
    columns = [(key, name) for key in MODELS for name in SETS if (key, name) in table]
    # The forest takes the most calls, so its order comes first.
    calls = saved.sort_values("model", key=lambda key: key != "forest", kind="stable")
    table = table.loc[calls["call"].unique(), columns]
    table.columns = [f"{MODELS[key].label}, {SETS[name]:,}" for key, name in columns]
    yield markdown(
        f"Time of each call, by estimator and rows of {N_COLUMNS} columns", table
    )
