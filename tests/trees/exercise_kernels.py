"""Take the kernels down every path, and digest what they computed.

test_kernels.py also runs this with bounds checked, compiled for the plainest processor.
"""

import hashlib
import itertools

import numpy as np
from scipy import sparse

from marginensemble import (
    MarginEnsembleClassifier,
    MarginForestClassifier,
    MarginSubspaceClassifier,
)
from marginensemble._trees.columns import rank_columns
from marginensemble._trees.grower import TreeGrower
from marginensemble._trees.kernels.grow import grow_trees
from marginensemble._trees.styles import Rules

QUICK = {"n_subspaces": 5, "n_pilot_estimators": 1, "random_state": 0}


def awkward_table(rng, n_rows, n_features):
    X = rng.normal(size=(n_rows, n_features))
    X[:, 20:] *= rng.random(X[:, 20:].shape) < 0.03
    X[:, 1:3] = rng.integers([3, 200], size=(n_rows, 2))[:, : n_features - 1]
    X[:, ::2][rng.random(n_rows) < 0.03] = np.nan
    return X


def results():
    rng = np.random.default_rng(0)
    for n_rows, n_features, n_classes in itertools.product(
        [1, 2, 1500], [1, 33, 130], [1, 2, 70]
    ):
        X, y = (
            awkward_table(rng, n_rows, n_features),
            rng.integers(n_classes, size=n_rows),
        )
        settings = QUICK | {"categorical_features": [1, 2] if n_features > 1 else None}
        strict = {"max_features": 9, "criterion": "entropy", "class_weight": "balanced"}
        if n_classes == 2:
            strict["monotonic_cst"] = np.eye(n_features, dtype=int)[0]
        groups = np.arange(n_rows) // 2 if n_rows > 2 else None
        weights = rng.random(n_rows) ** 20
        for model in (
            MarginForestClassifier(5, **settings).fit(X, y),
            MarginForestClassifier(5, **strict, **settings).fit(X, y, weights, groups),
            MarginSubspaceClassifier(n_estimators=2, **settings).fit(X, y),
        ):
            yield model.predict_shares(np.vstack([X, X + 1]))
            yield model.feature_importances_

    X = sparse.random(900, 2000, density=0.004, random_state=0)
    yield (
        MarginForestClassifier(5, **QUICK).fit(X, np.arange(900) % 3).predict_shares(X)
    )

    X, rows = awkward_table(rng, 40_000, 24), np.arange(30_000)
    X[:, 2] = np.nan_to_num(X[:, 2])
    n_levels = np.r_[0, 3, 200, np.zeros(21, int)]
    grower = TreeGrower(rank_columns(X, n_levels, np.arange(40_000) % 5), 2)
    grower.recode(rows, rng.normal(size=30_000), seed=0)
    yield grower.leaves(grower.grow(rows, rows % 2, Rules(20, 5, n_zooms=1), seed=0))

    for n_classes, family in itertools.product([2, 3], ["boosted", "kernel"]):
        X, y = rng.normal(size=(150, 3)), rng.integers(n_classes, size=150)
        model = MarginEnsembleClassifier([family], random_state=0)
        model.fit(X, y, groups=np.arange(150) // 2)
        yield model.predict(X)


def digest():
    return hashlib.sha256(b"".join(part.tobytes() for part in results())).hexdigest()


if __name__ == "__main__":
    print(digest(), grow_trees.dispatcher.stats.cache_path)
