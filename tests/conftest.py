import functools

import pytest

from marginensemble import MarginForestClassifier, MarginSubspaceClassifier


@pytest.fixture(
    params=[MarginSubspaceClassifier, MarginForestClassifier],
    ids=["subspace", "forest"],
)
def make(request):
    """Build either estimator, small and seeded."""
    return functools.partial(
        request.param,
        n_estimators=15,
        n_subspaces=5,
        n_pilot_estimators=4,
        gammas=[0.2, 0.6],
        random_state=0,
    )
