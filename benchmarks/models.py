"""The models under test, each with its defaults, and the encoding that it needs."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from benchmarks.datasets import text_columns

__all__ = ["MODELS", "OURS", "Model", "as_given", "one_hot", "one_hot_filled"]

Pair = tuple[Any, Any]

MAX_ONE_HOT_LEVELS = 32


def as_given(train: Any, test: Any) -> Pair:
    """Leave the data as it is."""
    return train, test


def one_hot(train: Any, test: Any) -> Pair:
    """Give the commonest levels a column each, and the rest one column together."""
    encoder = OneHotEncoder(
        max_categories=MAX_ONE_HOT_LEVELS,
        handle_unknown="infrequent_if_exist",
        sparse_output=False,
    )
    return _matrices(encoder, train, test)


def one_hot_filled(train: Any, test: Any) -> Pair:
    """Encode one-hot, and fill missing numbers with the training medians."""
    return one_hot(*_filled(train, test))


def integer_codes(train: Any, test: Any) -> Pair:
    """Number the levels, and fill missing numbers with the training medians."""
    encoder = OrdinalEncoder(
        handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-1
    )
    return _matrices(encoder, *_filled(train, test))


def categories(train: Any, test: Any) -> Pair:
    """Give text columns the categories seen in training, and columns plain names."""
    levels = {name: sorted(set(train[name].dropna())) for name in text_columns(train)}
    if not levels:
        return one_hot(train, test)

    def convert(frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.copy()
        for name, seen in levels.items():
            frame[name] = frame[name].astype("category").cat.set_categories(seen)
        return frame.set_axis([f"x{i}" for i in range(frame.shape[1])], axis=1)

    return convert(train), convert(test)


def _filled(train: Any, test: Any) -> Pair:
    if not isinstance(train, pd.DataFrame):
        return train, test
    medians = train.median(numeric_only=True).fillna(0)
    return train.fillna(medians), test.fillna(medians)


def _matrices(encoder: Any, train: Any, test: Any) -> Pair:
    if not isinstance(train, pd.DataFrame):
        return train, test
    columns = make_column_transformer(
        (encoder, text_columns(train)), remainder="passthrough"
    ).fit(train)
    train, test = columns.transform(train), columns.transform(test)
    return np.ascontiguousarray(train, "float32"), np.ascontiguousarray(test, "float32")


@dataclass(frozen=True)
class Model:
    """A contestant.

    Attributes
    ----------
    label : str
        Its name in tables.
    make : callable
        Takes ``n_jobs`` and ``random_state`` and returns an unfitted classifier. It
        raises ``ImportError`` if the classifier is not installed.
    encode : callable
        Maps training and test rows to what the classifier accepts, learning only
        from the training rows. It is never timed.
    """

    label: str
    make: Callable[..., Any]
    encode: Callable[[Any, Any], Pair] = one_hot_filled


def _imported(name: str, **fixed: Any) -> Callable[..., Any]:
    """Import the class "module:name" only when a model is made."""

    def make(**common: Any) -> Any:
        try:
            classifier = resolve_name(name)
        except AttributeError as error:
            raise ImportError(error) from error
        return classifier(**fixed, **common)

    return make


def _ours(name: str) -> Model:
    return Model(name, _imported(f"marginensemble:{name}Classifier"), as_given)


class _CatBoost:
    """CatBoost, held to ``n_jobs`` threads when it predicts too."""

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
        self.classes_ = self.model.fit(X, y).classes_
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.model.predict_proba(X, thread_count=self.n_jobs)


MODELS = {
    "ensemble": _ours("MarginEnsemble"),
    "forest": _ours("MarginForest"),
    "subspace": _ours("MarginSubspace"),
    "random_forest": Model("Random forest", RandomForestClassifier),
    # Given NaN or a sparse matrix, oneDAL would hand the fit over to scikit-learn.
    "onedal": Model(
        "oneDAL", _imported("sklearnex.ensemble:RandomForestClassifier"), integer_codes
    ),
    "lightgbm": Model(
        "LightGBM", _imported("lightgbm:LGBMClassifier", verbose=-1), categories
    ),
    "catboost": Model("CatBoost", _CatBoost),
}
OURS = ("ensemble", "forest", "subspace")
