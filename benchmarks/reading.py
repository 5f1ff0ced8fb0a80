"""What reading a mixed table costs, in a large fit and in predicting one row."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from benchmarks import models
from benchmarks.datasets import make_table
from benchmarks.measure import measure, warm_up
from benchmarks.report import Run, duration, markdown, number
from marginensemble._table import read_table

__all__ = ["MODELS", "SETS", "record", "report"]

MODELS = {key: models.MODELS[key] for key in ("forest", "random_forest")}
SETS = ("million_mixed", "one_row")
MANY_ROWS, FEW_ROWS = 1_000_000, 10_000
LEVELS = (2, 3, 5, 12, 50, 1000)


def record(run: Run) -> None:
    """Time a large fit and its reading, then predictions of single rows."""
    for key in run.choose(MODELS, MODELS):
        warm_up(MODELS[key], run.threads)
        model = MODELS[key].make(n_jobs=run.threads, random_state=0)
        if key == "forest" and run.wants("million_mixed"):
            run.save("million_mixed", key, _time_reading(model))
        if run.wants("one_row"):
            run.save("one_row", key, _time_one_row(key, model))


def _time_reading(model: Any) -> list[dict]:
    """Use six columns of text, two of dates as text, one of times and 11 of numbers."""
    X, y = make_table(MANY_ROWS, 20, levels=LEVELS, missing=0.02)
    start = pd.Timestamp("2020-01-01")
    days = pd.date_range(start, periods=1500)
    for name, form in (("x6", "%Y-%m-%d"), ("x7", "%d/%m/%Y")):
        texts = days.strftime(form).to_numpy()
        X[name] = pd.cut(X[name], len(days), labels=texts).astype(object)
    X["x8"] = start + pd.to_timedelta(np.round(X["x8"] * 1e7), unit="s")
    return [
        {"call": "read", "s": measure(partial(read_table, X), 0)[1]},
        {"call": "fit", "s": measure(partial(model.fit, X, y), 0)[1]},
    ]


def _time_one_row(key: str, model: Any) -> list[dict]:
    X, y = make_table(FEW_ROWS, 20, levels=LEVELS)
    frame, rows = X[:1], X[:1].to_dict("records")
    if key == "random_forest":
        one_hot = OneHotEncoder(handle_unknown="ignore", max_categories=32)
        text = make_column_selector(dtype_exclude="number")
        encoder = make_column_transformer((one_hot, text), remainder="passthrough")
        model = make_pipeline(encoder, model)
    model.fit(X, y)
    # A pipeline cannot read dicts, so it is timed with the making of a frame.
    convert = pd.DataFrame if key == "random_forest" else list
    calls = {
        "frame": lambda: model.predict_proba(frame),
        "dict": lambda: model.predict_proba(convert(rows)),
    }
    return [{"call": name, "s": measure(call, 1)[1]} for name, call in calls.items()]


def report(run: Run, saved: pd.DataFrame) -> Iterator[str]:
    """Write a table for each set that was measured."""
    seconds = saved.pivot(index="call", columns="model", values="s")
    if "read" in seconds.index:
        read, fit = seconds.loc[["read", "fit"], "forest"]
        cells = {"Reading": duration(read), "Whole fit": duration(fit)}
        table = pd.DataFrame([cells | {"Share": f"{read / fit:.1%}"}], ["forest"])
        title = f"Reading {MANY_ROWS:,} rows of 20 mixed columns"
        yield markdown(title, table.rename(index={"forest": MODELS["forest"].label}))
    if "frame" in seconds.index:
        times = seconds.loc[["frame", "dict"]].dropna(axis=1)
        table = times.map(duration).rename(columns=lambda key: MODELS[key].label)
        if len(times.columns) == len(MODELS):
            ratios = times["random_forest"] / times["forest"]
            table["Times as fast"] = ratios.map(number)
        title = "Predicting one row of 20 mixed columns; the random forest is one-hot"
        yield markdown(title, table)
