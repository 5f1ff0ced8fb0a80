"""The models under test, each with its defaults, and the encoding that it needs."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    BaggingClassifier,
    ExtraTreesClassifier,
    RandomForestClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder

import marginensemble

__all__ = ["MODELS", "OURS", "Model", "as_given", "one_hot_imputed"]

Pair = tuple[Any, Any]


def as_given(train: Any, test: Any) -> Pair:
    """Leave the data as it is."""
    return train, test


def one_hot(train: Any, test: Any) -> Pair:
    """Turn a frame into a matrix, with a column for each level seen in training."""
    if not isinstance(train, pd.DataFrame):
        return train, test
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), _text(train)),
        remainder="passthrough",
    )
    train, test = encoder.fit_transform(train), encoder.transform(test)
    return np.ascontiguousarray(train, float), np.ascontiguousarray(test, float)


def one_hot_imputed(train: Any, test: Any) -> Pair:
    """Encode one-hot and fill missing numbers with the training medians."""
    train, test = one_hot(train, test)
    if not (np.isnan(train).any() or np.isnan(test).any()):
        return train, test
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    return imputer.fit_transform(train), imputer.transform(test)


def category_dtype(train: Any, test: Any) -> Pair:
    """Give text columns the categories seen in training, and columns plain names."""
    if not _text(train):
        return one_hot(train, test)
    levels = {name: sorted(train[name].dropna().unique()) for name in _text(train)}

    def convert(frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.copy()
        for name, seen in levels.items():
            frame[name] = frame[name].astype("category").cat.set_categories(seen)
        return frame.set_axis([f"x{i}" for i in range(frame.shape[1])], axis=1)

    return convert(train), convert(test)


def filled_text(train: Any, test: Any) -> Pair:
    """Write missing text as the empty string."""
    if not _text(train):
        return one_hot(train, test)
    empty = dict.fromkeys(_text(train), "")
    as_object = dict.fromkeys(empty, object)
    return train.fillna(empty).astype(as_object), test.fillna(empty).astype(as_object)


def _text(X: Any) -> list[str]:
    if not isinstance(X, pd.DataFrame):
        return []
    return [name for name in X if not pd.api.types.is_numeric_dtype(X[name])]


@dataclass(frozen=True)
class Model:
    """A contestant.

    Attributes
    ----------
    label : str
        Its name in tables.
    make : callable
        Takes ``n_jobs`` and ``random_state`` and returns an unfitted classifier.
    encode : callable
        Maps training and test rows to what the classifier accepts, learning only
        from the training rows. It is never timed.
    module : str
        The module that must be installed.
    """

    label: str
    make: Callable[..., Any]
    encode: Callable[[Any, Any], Pair] = one_hot
    module: str = "sklearn"

    @property
    def installed(self) -> bool:
        """Whether the model's library can be imported."""
        return find_spec(self.module) is not None


class _Ydf:
    """YDF's random forest behind scikit-learn's method names."""

    def __init__(self, n_jobs: int, random_state: int) -> None:
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: np.ndarray) -> "_Ydf":
        import ydf

        ydf.verbose(0)
        logging.getLogger("absl").setLevel(logging.ERROR)
        learner = ydf.RandomForestLearner(
            label="target", num_threads=self.n_jobs, random_seed=self.random_state
        )
        self.model_ = learner.train({**self._columns(X), "target": y})
        self.classes_ = np.array(self.model_.label_classes(), dtype=int)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        proba = self.model_.predict(self._columns(X), num_threads=self.n_jobs)
        return proba if proba.ndim == 2 else np.column_stack([1 - proba, proba])

    @staticmethod
    def _columns(X: Any) -> dict[str, np.ndarray]:
        if isinstance(X, np.ndarray):
            return {"x": X}
        return {f"x{i}": X[name].to_numpy() for i, name in enumerate(X)}


class _CatBoost:
    """CatBoost, told which columns are text and to predict on ``n_jobs`` threads."""

    def __init__(self, n_jobs: int, random_state: int) -> None:
        from catboost import CatBoostClassifier

        self.n_jobs = n_jobs
        self.model = CatBoostClassifier(
            thread_count=n_jobs,
            random_seed=random_state,
            verbose=False,
            allow_writing_files=False,
        )

    def fit(self, X: Any, y: np.ndarray) -> "_CatBoost":
        self.classes_ = self.model.fit(X, y, cat_features=_text(X)).classes_
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.model.predict_proba(X, thread_count=self.n_jobs)


def _onedal(**common: Any) -> Any:
    from sklearnex.ensemble import RandomForestClassifier

    return RandomForestClassifier(**common)


def _lightgbm(**common: Any) -> Any:
    from lightgbm import LGBMClassifier

    return LGBMClassifier(verbose=-1, **common)


MODELS = {
    "forest": Model(
        "MarginForest",
        lambda **common: marginensemble.MarginForestClassifier(**common),
        as_given,
    ),
    "subspace": Model(
        "MarginSubspace",
        lambda **common: marginensemble.MarginSubspaceClassifier(**common),
        as_given,
    ),
    "random_forest": Model("Random forest", RandomForestClassifier),
    "extra_trees": Model("Extra trees", ExtraTreesClassifier),
    "subspace_bagging": Model(
        "Bagging on 2/3",
        lambda **common: BaggingClassifier(
            n_estimators=101, max_features=2 / 3, **common
        ),
    ),
    # Given NaN or a sparse matrix, oneDAL would hand the fit over to scikit-learn.
    "onedal": Model("oneDAL", _onedal, one_hot_imputed, "sklearnex"),
    "ydf": Model("YDF", _Ydf, filled_text, "ydf"),
    "lightgbm": Model("LightGBM", _lightgbm, category_dtype, "lightgbm"),
    "catboost": Model("CatBoost", _CatBoost, filled_text, "catboost"),
    "catboost_one_hot": Model("CatBoost, one-hot", _CatBoost, one_hot, "catboost"),
}
OURS = ("forest", "subspace")
