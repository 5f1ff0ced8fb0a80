"""Tune a pipeline on a table of text, dates and gaps, unencoded. Needs pandas."""

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from marginensemble import MarginForestClassifier

rng, n_rows = np.random.default_rng(0), 1500
X = pd.DataFrame(
    {
        "plan": rng.choice(["free", "basic", "team"], n_rows),
        "joined": np.datetime64("2020-01-01") + rng.integers(1000, size=n_rows),
        "visits": rng.integers(1, 30, n_rows),
        "minutes": rng.gamma(4, 40, n_rows),
    }
)
risk = 2 * (X.plan == "free") + (X.joined > "2021-06-01") - X.minutes / X.visits / 8
y = np.where(risk + rng.normal(0, 0.5, n_rows) > 0, "leaves", "stays")
X = X.mask(rng.random(X.shape) < 0.05)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)


def add_ratio(table):
    return table.assign(minutes_per_visit=table.minutes / table.visits)


pipeline = Pipeline(
    [
        ("features", FunctionTransformer(add_ratio)),
        ("forest", MarginForestClassifier(random_state=0)),
    ]
)
grid = {"forest__min_samples_leaf": [None, 10], "forest__subspace_size": [0.5, 0.8]}
search = GridSearchCV(pipeline, grid, cv=3).fit(X_train, y_train)
print(f"Best settings: {search.best_params_}")
print(f"Test accuracy: {search.score(X_test, y_test):.1%}")

forest = search.best_estimator_[-1]
importances = pd.Series(forest.feature_importances_, forest.feature_names_in_)
print(importances.sort_values(ascending=False).round(2).to_string())
