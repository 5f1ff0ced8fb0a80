"""What a run was asked for, where its rows go, and how tables are written."""

import os
import platform
import sys
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.models import Model

__all__ = ["Run", "duration", "environment", "markdown", "note", "number"]

PACKAGES = (
    "marginensemble",
    "scikit-learn",
    "numpy",
    "scipy",
    "numba",
    "pandas",
    "scikit-learn-intelex",
    "ydf",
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

    def path(self, suffix: str) -> Path:
        """Name an output file. Other data or thread counts get other files."""
        source = "bundled" if self.data is None else self.data.resolve().name
        return self.out / f"{self.suite}-{source}-threads{self.threads}{suffix}"

    def wants(self, name: str) -> bool:
        """Tell whether the set of this name is to be run."""
        return self.sets is None or name in self.sets

    def choose(self, known: Mapping[str, Model], default: Iterable[str]) -> list[str]:
        """Return the models asked for, or else the default ones, if installed."""
        chosen = [key for key in self.models or default if key in known]
        for key in chosen:
            if not known[key].installed:
                note(f"Skipping {key}: {known[key].module} is not installed.")
        return [key for key in chosen if known[key].installed]

    def save(self, name: str, model: str, rows: list[dict[str, Any]]) -> None:
        """Append the rows of one model on one set to the suite's CSV file."""
        frame = pd.DataFrame([{"set": name, "model": model, **row} for row in rows])
        frame["saved"] = datetime.now().isoformat()
        frame["environment"] = environment()
        path = self.path(".csv")
        self.out.mkdir(parents=True, exist_ok=True)
        frame.to_csv(path, mode="a", header=not path.exists(), index=False)
        note(f"{datetime.now():%H:%M:%S} {self.suite}: {model} on {name}")

    def load(self) -> pd.DataFrame:
        """Read the saved rows, keeping the latest run of each model on each set."""
        frame = pd.read_csv(self.path(".csv"), dtype={"set": str})
        latest = frame.groupby(["set", "model"])["saved"].transform("last")
        return frame[frame["saved"] == latest]


def note(text: str) -> None:
    """Tell the user something that is not part of the report."""
    print(text, file=sys.stderr, flush=True)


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
