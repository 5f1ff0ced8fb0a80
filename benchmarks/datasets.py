"""Benchmark data and the cross-validation protocol.

The collections are::

    business   12 tables of 10,000 to 40,000 rows, most with categories
    wider      more sets, cut to 3,000 rows, with any number of classes
    paper      the 19 sets of Cai, Zhang and Peng (2008), Table 2
    large      sets of 50,000 rows and more

`business` and `paper` are made by benchmarks/recipes.py on first use, and kept in
build/data. The other two exist only in a folder given as --data, which also replaces
the recipes. It holds a subfolder for each collection, with a ``NAME.csv.gz`` for every
set (the label in the column ``target``, empty cells for missing values) and an
``index.json`` such as::

    {"NAME": {"categorical": ["colour"], "paper_classes": ["L", "R"]}}

``categorical`` lists the columns to read as text. ``paper_classes`` is optional and
keeps only the rows with those labels.
"""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import datasets
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import StratifiedKFold

from benchmarks.recipes import RECIPES, Recipe, Shape
from benchmarks.sources import DataError

__all__ = [
    "COLLECTIONS",
    "folds",
    "load",
    "make_table",
    "make_text",
    "names",
    "text_columns",
]

Data = tuple[Any, np.ndarray]

CACHE = Path(__file__).parents[1] / "build" / "data"
COLLECTIONS = ("business", "wider", "paper", "large")
BUSINESS_MAX_ROWS = 40_000
WIDER_MAX_ROWS = 3000


def names(collection: str, folder: Path | None) -> list[str]:
    """List the sets of a collection in ``folder``, or else those with a recipe."""
    if folder is None:
        return list(RECIPES.get(collection, ()))
    return list(_index(folder / collection))


def load(collection: str, name: str, folder: Path | None = None) -> Data:
    """Load a set from ``folder``, or else by its recipe, cut as the protocol says.

    Returns
    -------
    X : DataFrame
        Categorical columns hold strings.
    y : ndarray
        The class indices 0, 1, ... in the order of the sorted labels.

    Raises
    ------
    DataError
        If the set cannot be had, or is not the table that its recipe describes.
    """
    path = (folder or CACHE) / collection / f"{name}.csv.gz"
    if folder is None:
        recipe = RECIPES[collection][name]
        if not path.exists():
            _fetch(
                recipe, BUSINESS_MAX_ROWS if collection == "business" else None, path
            )
        frame = _read(path, recipe.codes.split())
    elif path.exists():
        entry = _index(path.parent)[name]
        frame = _read(path, entry["categorical"])
        if "paper_classes" in entry:
            frame = frame[frame["target"].isin(entry["paper_classes"])]
    else:
        raise DataError(f"{path} does not exist; add it, or remove it from index.json")
    if collection == "wider" and len(frame) > WIDER_MAX_ROWS:
        frame = frame.sample(WIDER_MAX_ROWS, random_state=0)
    y = np.unique(frame["target"].to_numpy(dtype=str), return_inverse=True)[1]
    return frame.drop(columns="target").reset_index(drop=True), y


def folds(collection: str, y: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return training and test rows: 2 x 10 folds, 4 folds, or the first of those 4."""
    n_repeats, n_splits = (2, 10) if collection == "paper" else (1, 4)
    splits = [
        split
        for seed in range(n_repeats)
        for split in StratifiedKFold(n_splits, shuffle=True, random_state=seed).split(
            y, y
        )
    ]
    return splits if collection in ("paper", "wider") else splits[:1]


def text_columns(X: Any) -> list[str]:
    """Name the columns of a frame that are not numbers. A matrix has none."""
    if not isinstance(X, pd.DataFrame):
        return []
    return [name for name in X if not pd.api.types.is_numeric_dtype(X[name])]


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


def _index(folder: Path) -> dict[str, Any]:
    path = folder / "index.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def _read(path: Path, categorical: list[str]) -> pd.DataFrame:
    return pd.read_csv(
        path,
        dtype=dict.fromkeys([*categorical, "target"], str),
        keep_default_na=False,
        na_values=[""],
    )


def _fetch(recipe: Recipe, max_rows: int | None, path: Path) -> None:
    """Make a table, and move it to ``path`` only once it is whole and checked."""
    remedy = "correct benchmarks/recipes.py, or pass your own copies as --data"
    try:
        table = recipe.table(max_rows)
    except (KeyError, ValueError) as error:
        raise DataError(f"its source is unreadable ({error}); {remedy}") from error
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch) / path.name
        table.to_csv(draft, index=False)
        found = _shape(_read(draft, recipe.codes.split()))
        if found != recipe.shape:
            raise DataError(f"it has {found} and not {recipe.shape}; {remedy}")
        draft.replace(path)


def _shape(frame: pd.DataFrame) -> Shape:
    X, sizes = frame.drop(columns="target"), list(frame["target"].value_counts())
    return Shape(*X.shape, len(text_columns(X)), len(sizes), max(sizes, default=0))
