import functools

import pytest

from marginensemble import (
    MarginEnsembleClassifier,
    MarginForestClassifier,
    MarginSubspaceClassifier,
)

BAGGED = {"subspace": MarginSubspaceClassifier, "forest": MarginForestClassifier}
SMALL = {
    "n_estimators": 15,
    "n_subspaces": 5,
    "n_pilot_estimators": 4,
    "gammas": [0.2, 0.6],
}


@pytest.fixture(params=BAGGED)
def make(request):
    """Build either bagged estimator, small and seeded."""
    return functools.partial(BAGGED[request.param], **SMALL, random_state=0)


def make_ensemble(**parameters):
    own = {name: value for name, value in parameters.items() if name not in SMALL}
    return MarginEnsembleClassifier(random_state=0).set_params(**own)


@pytest.fixture(params=[*BAGGED, "ensemble"])
def make_any(request):
    """Build any of the estimators. The ensemble ignores the sizes of a committee."""
    if request.param == "ensemble":
        return functools.partial(make_ensemble)
    return functools.partial(BAGGED[request.param], **SMALL, random_state=0)
