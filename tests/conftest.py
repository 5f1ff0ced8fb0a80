import functools
import hashlib
import os
from pathlib import Path

import pytest

import marginensemble
from marginensemble import MarginForestClassifier, MarginSubspaceClassifier

# numba notices an edit only in the file of the kernel that Python calls, not in those
# of its steps. A cache for each state of the sources keeps the tests from stale code.
_package = Path(marginensemble.__file__).parent
_sources = sorted([*_package.glob("_trees/**/*.py")])
_state = hashlib.sha256(b"".join(path.read_bytes() for path in _sources)).hexdigest()
_cache = Path(__file__).parents[1] / "build" / f"kernels-{_state[:12]}"
os.environ.setdefault("NUMBA_CACHE_DIR", str(_cache))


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
