"""Benchmark data and the cross-validation protocol.

A data folder holds one subfolder for each collection::

    DIR/paper/   the 19 sets of Cai, Zhang and Peng (2008), Table 2
    DIR/wider/   more sets, with any number of classes
    DIR/large/   sets of 50,000 rows and more

Each subfolder has a ``NAME.csv.gz`` for every set, with the label in the column
``target`` and empty cells for missing values, and an ``index.json`` such as::

    {"NAME": {"categorical": ["colour"], "paper_classes": ["L", "R"]}}

``categorical`` lists the columns to read as text. ``paper_classes`` is optional and
keeps only the rows with those labels. ``DIR/paper/table3.csv`` is optional too: it has
the paper's errors in percent, in the columns ``dataset``, ``adaboost``, ``bagging``,
``random_forest``, ``random_subspace``, ``proposed`` and ``estimated``.

Without a folder, sets bundled with scikit-learn and generated ones stand in.
"""

import json
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import datasets
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import StratifiedKFold

__all__ = ["folds", "load_suite", "loaders", "make_table", "make_text"]

Data = tuple[Any, np.ndarray]

WIDER_MAX_ROWS = 3000


def load_suite(
    name: str, data_dir: str | Path | None = None, sets: Collection[str] | None = None
) -> dict[str, Data]:
    """Load a collection of data sets, cut as the protocol prescribes.

    Parameters
    ----------
    name : {"paper", "wider", "large"}
        The collection.
    data_dir : path, optional
        A folder in the layout above. By default, bundled and generated data.
    sets : collection of str, optional
        Load only the sets with these names.

    Returns
    -------
    dict of str to (DataFrame, ndarray)
        ``X`` and ``y`` by the set's name. Categorical columns hold strings, and
        ``y`` holds the class indices 0, 1, ... in the order of the sorted labels.
    """
    return {
        key: load()
        for key, load in loaders(name, data_dir).items()
        if sets is None or key in sets
    }


def loaders(name: str, data_dir: str | Path | None) -> dict[str, Callable[[], Data]]:
    """Return a picklable function that loads it for each set of a collection."""
    if data_dir is None:
        return _STAND_INS[name]
    folder = Path(data_dir) / name
    index = json.loads((folder / "index.json").read_text(encoding="utf-8"))
    max_rows = WIDER_MAX_ROWS if name == "wider" else None
    return {
        key: partial(_read, folder / f"{key}.csv.gz", entry, max_rows)
        for key, entry in index.items()
    }


def folds(name: str, y: np.ndarray) -> list[tuple[int, np.ndarray, np.ndarray]]:
    """Return ``(repeat, train, test)``: 2 x 10 folds for "paper", otherwise 1 x 4."""
    n_repeats, n_splits = (2, 10) if name == "paper" else (1, 4)
    return [
        (repeat, train, test)
        for repeat in range(n_repeats)
        for train, test in StratifiedKFold(
            n_splits, shuffle=True, random_state=repeat
        ).split(y, y)
    ]


def make_table(
    n_rows: int,
    n_columns: int,
    n_classes: int = 2,
    levels: Sequence[int] = (),
    missing: float = 0.0,
) -> Data:
    """Generate a table with scikit-learn's ``make_classification``.

    Half of the columns, within 3 to 30, are informative. The first ``len(levels)``
    are cut into that many quantiles, which are named in random order. A share
    ``missing`` of the cells is blanked. ``X`` is an array if all of it is numeric,
    otherwise a frame.
    """
    rng = np.random.default_rng(0)
    X, y = datasets.make_classification(
        n_rows,
        n_columns,
        n_informative=int(np.clip(n_columns // 2, 3, 30)),
        n_redundant=n_columns // 10,
        n_classes=n_classes,
        class_sep=1.0 if n_classes == 2 else 2.0,
        random_state=0,
    )
    if missing:
        X[rng.random(X.shape) < missing] = np.nan
    if not levels:
        return np.ascontiguousarray(X), y
    frame = pd.DataFrame(X).add_prefix("x")
    for column, n_levels in zip(frame.columns, levels, strict=False):
        names = [f"level {i}" for i in rng.permutation(n_levels)]
        frame[column] = pd.qcut(frame[column], n_levels, labels=names).astype(object)
    return frame, y


def make_text(n_rows: int, n_columns: int, n_classes: int = 4) -> Data:
    """Generate a TF-IDF matrix of 100-word documents with Zipf's word frequencies.

    A tenth of a document's words are shifted to a vocabulary typical of its class.
    """
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=n_rows)
    frequency = 1 / np.arange(1, n_columns + 1)
    words = rng.choice(n_columns, (n_rows, 100), p=frequency / frequency.sum())
    words[:, :10] = (words[:, :10] + 100 * (y[:, None] + 1)) % n_columns
    rows = np.repeat(np.arange(n_rows), 100)
    counts = sparse.csr_matrix(
        (np.ones(words.size), (rows, words.ravel())), shape=(n_rows, n_columns)
    )
    return TfidfTransformer().fit_transform(counts), y


def _read(path: Path, entry: dict[str, Any], max_rows: int | None) -> Data:
    frame = pd.read_csv(
        path,
        dtype=dict.fromkeys([*entry["categorical"], "target"], str),
        keep_default_na=False,
        na_values=[""],
    )
    if "paper_classes" in entry:
        frame = frame[frame["target"].isin(entry["paper_classes"])]
    if max_rows is not None and len(frame) > max_rows:
        frame = frame.sample(max_rows, random_state=0)
    y = np.unique(frame["target"].to_numpy(dtype=str), return_inverse=True)[1]
    return frame.drop(columns="target").reset_index(drop=True), y


def _bundled(name: str, classes: Sequence[int] | None = None) -> Data:
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    keep = y.isin(classes or y.unique())
    return X[keep].reset_index(drop=True), np.unique(y[keep], return_inverse=True)[1]


_STAND_INS: dict[str, dict[str, Callable[[], Data]]] = {
    "paper": {
        "breast_cancer": partial(_bundled, "breast_cancer"),
        "iris_two_classes": partial(_bundled, "iris", (1, 2)),
        "wine_two_classes": partial(_bundled, "wine", (0, 1)),
    },
    "wider": {
        "digits": partial(_bundled, "digits"),
        "wine": partial(_bundled, "wine"),
        "generated_mixed": partial(make_table, 2000, 12, 3, (3, 8, 20), 0.05),
    },
    "large": {"generated_large": partial(make_table, 60_000, 12, 5, (3, 8, 20))},
}
