"""What a run was asked for, where its rows go, and how tables are written."""

import os
import platform
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from importlib import metadata
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks import datasets
from benchmarks.models import Model
from benchmarks.recipes import RECIPES
from benchmarks.sources import DataError

__all__ = ["Run", "duration", "environment", "markdown", "note", "number", "percent"]

Rows = list[dict[str, Any]]

PACKAGES = (
    "marginensemble",
    "scikit-learn",
    "numpy",
    "scipy",
    "numba",
    "pandas",
    "scikit-learn-intelex",
    "lightgbm",
    "catboost",
)


@dataclass(frozen=True)
class Run:
    """One suite's run, with the options of the command line."""

    suite: str
    out: Path
    data: Path | None = None
    threads: int = 1
    jobs: int = 1
    models: Collection[str] | None = None
    sets: Collection[str] | None = None
    failed: list[str] = field(default_factory=list)  # Sets that could not be had.

    def path(self, suffix: str) -> Path:
        """Name an output file. Other data or thread counts get other files."""
        source = "recipes" if self.data is None else self.data.resolve().name
        return self.out / f"{self.suite}-{source}-threads{self.threads}{suffix}"

    def wants(self, name: str) -> bool:
        """Tell whether the set of this name is to be run."""
        return self.sets is None or name in self.sets

    def choose(
        self, known: Mapping[str, Model], default: Iterable[str]
    ) -> dict[str, Model]:
        """Return the models asked for, or else the default ones, if installed."""
        chosen = {}
        for key in self.models or default:
            if key not in known:
                continue
            try:
                known[key].make(n_jobs=1, random_state=0)
            except ImportError as error:
                note(f"Skipping {key}, which is not installed: {error}")
            else:
                chosen[key] = known[key]
        return chosen

    def tables(self, collection: str) -> Iterator[tuple[str, Any, np.ndarray]]:
        """Yield the name, ``X`` and ``y`` of each wanted set that can be had."""
        names = datasets.names(collection, self.data)
        if not names and self.wants(collection):
            note(f"Skipping `{collection}`: it needs a --data folder that holds it.")
        for name in names:
            if not (self.wants(collection) or self.wants(name)):
                continue
            try:
                X, y = datasets.load(collection, name, self.data)
            except DataError as error:
                note(f"Skipping {name}: {error}.")
                self.failed.append(name)
                continue
            if self.data is None:
                note(f"{name} is the work of: {RECIPES[collection][name].credit}")
            yield name, X, y

    def fill(
        self, cell: Callable[..., Rows], collection: str, models: Mapping[str, Model]
    ) -> None:
        """Save ``cell(key, model, collection, X, y, threads)`` for sets and models."""
        with Parallel(self.jobs, return_as="generator") as parallel:
            tables = list(self.tables(collection))
            cells = list(product(tables, models))
            results = parallel(
                delayed(cell)(key, models[key], collection, X, y, self.threads)
                for (_, X, y), key in cells
            )
            for ((name, *_), key), rows in zip(cells, results, strict=True):
                self.save(name, key, rows, collection)

    def save(self, name: str, model: str, rows: Rows, collection: str = "") -> None:
        """Append the rows of one model on one set to the suite's file."""
        cell = {"collection": collection, "set": name, "model": model}
        stamp = {"saved": datetime.now().isoformat(), "environment": environment()}
        frame = pd.DataFrame([cell | row | stamp for row in rows])
        self.out.mkdir(parents=True, exist_ok=True)
        with self.path(".jsonl").open("a", encoding="utf-8") as file:
            file.write(frame.to_json(orient="records", lines=True, double_precision=15))
        note(f"{datetime.now():%H:%M:%S} {self.suite}: {model} on {name}")

    def load(self) -> pd.DataFrame:
        """Read the saved rows, keeping the latest run of each model on each set."""
        frame = pd.read_json(self.path(".jsonl"), lines=True, dtype={"set": str})
        latest = frame.groupby(["collection", "set", "model"])["saved"]
        return frame[frame["saved"] == latest.transform("last")]


def note(text: str) -> None:
    """Tell the user something that is not part of the report."""
    print(text, file=sys.stderr, flush=True)


@cache
def environment() -> str:
    """Describe the hardware and the installed versions."""
    processor = platform.processor() or platform.machine()
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else ():
        if line.startswith("model name"):
            processor = line.partition(":")[2].strip()
    versions = [f"Python {platform.python_version()}"]
    for package in PACKAGES:
        if found := next(iter(metadata.distributions(name=package)), None):
            versions.append(f"{package} {found.version}")
    machine = f"{processor}, {os.cpu_count()} cores, {platform.system()}"
    return f"{machine}; {', '.join(versions)}"


def number(value: float) -> str:
    """Write three significant digits, never with an exponent."""
    rounded = float(f"{value:.3g}")
    return (
        f"{rounded:,.0f}"
        if rounded >= 100
        else np.format_float_positional(rounded, trim="-")
    )


def percent(share: float) -> str:
    """Write a share in percent, without the sign."""
    return f"{100 * share:.2f}"


def duration(seconds: float) -> str:
    """Write a time in the unit that suits it."""
    if seconds < 1e-3:
        return f"{number(seconds * 1e6)} µs"
    return f"{number(seconds * 1e3)} ms" if seconds < 1 else f"{number(seconds)} s"


def markdown(title: str, table: pd.DataFrame, corner: str = "") -> str:
    """Write a titled Markdown table. Missing cells stay empty."""

    def line(cells: Iterable[Any]) -> str:
        texts = ("" if pd.isna(c) else str(c).replace("|", r"\|") for c in cells)
        return f"| {' | '.join(texts)} |"

    rule = "|---|" + "--:|" * table.shape[1]
    body = map(line, table.itertuples(name=None))
    return "\n".join([f"### {title}", "", line([corner, *table]), rule, *body])
