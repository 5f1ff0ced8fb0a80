"""Take the kernels down every path. test_kernels.py runs this with bounds checked."""

import itertools

import numpy as np
from scipy import sparse

from marginensemble import (
    MarginEnsembleClassifier,
    MarginForestClassifier,
    MarginSubspaceClassifier,
)
from marginensemble._trees.kernels.grow import grow_trees

rng = np.random.default_rng(0)
for n_rows, n_features, n_classes in itertools.product(
    [1, 2, 1500], [1, 40, 90], [1, 2, 70]
):
    X = rng.normal(size=(n_rows, n_features))
    X[:, 5:20] *= rng.random((n_rows, 1)) < 0.03
    X[:, 1:3] = rng.integers([3, 200], size=(n_rows, 2))[:, : n_features - 1]
    X[:, ::2][rng.random(n_rows) < 0.1] = np.nan
    y = rng.integers(n_classes, size=n_rows)
    settings = {"n_subspaces": 5, "n_pilot_estimators": 1, "random_state": 0}
    settings["categorical_features"] = [1, 2] if n_features > 1 else None
    for model in (
        MarginForestClassifier(10, **settings),
        MarginForestClassifier(
            10,
            max_features=None,
            criterion="entropy",
            class_weight="balanced",
            **settings,
        ),
        MarginSubspaceClassifier(n_estimators=2, **settings),
    ):
        groups = np.arange(n_rows) // 2 if n_rows > 2 else None
        model.fit(X, y, rng.random(n_rows), groups)
        np.testing.assert_allclose(model.predict_proba(X + 1).sum(axis=1), 1)

X = sparse.random(900, 2000, density=0.004, random_state=0)
model = MarginForestClassifier(10, n_subspaces=5, random_state=0).fit(
    X, np.arange(900) % 3
)
np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)
for n_classes, family in itertools.product([2, 3], ["boosted", "kernel"]):
    X, y = rng.normal(size=(150, 3)), rng.integers(n_classes, size=150)
    model = MarginEnsembleClassifier([family]).fit(X, y, groups=np.arange(150) // 2)
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)
print("cache:", grow_trees.dispatcher.stats.cache_path)
