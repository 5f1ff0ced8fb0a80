"""Memorised rows are refused whatever the classifier is wrapped in."""

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline

from marginensemble import MarginForestClassifier
from marginensemble.bounds import holdout_bound

X, CODES = make_classification(1200, 6, flip_y=0.3, random_state=0)
y = np.array(["no", "yes"])[CODES]


class OwnPipeline(Pipeline):
    pass


WRAPPERS = {
    "pipeline": lambda f: OwnPipeline([("a", PCA()), ("b", "passthrough"), ("c", f)]),
    "frozen": lambda f: FrozenEstimator(f.fit(X[:600], y[:600])),
    "threshold": lambda f: FixedThresholdClassifier(f, threshold=0.4),
    "tuned": lambda f: TunedThresholdClassifierCV(f, cv=2),
    "calibrated": lambda f: CalibratedClassifierCV(f, cv=2, ensemble=False),
    "calibrated folds": lambda f: CalibratedClassifierCV(f, cv=5),
    "voting": lambda f: VotingClassifier([("a", GaussianNB()), ("b", f)]),
    "stacking": lambda f: StackingClassifier([("a", f)], cv=2),
    "one against the rest": OneVsRestClassifier,
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_wrapper_does_not_hide_the_training_rows(name):
    forest = MarginForestClassifier(31, styles="oblique", random_state=0)
    model = WRAPPERS[name](forest).fit(X[:600], y[:600])
    with pytest.raises(ValueError, match="fitted or pruned on"):
        holdout_bound(model, X[1:600], y[1:600])
    assert holdout_bound(model, X[600:], y[600:]) < 0.4
