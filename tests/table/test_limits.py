"""Input past a stated limit is refused before it is converted."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from marginensemble._table import (
    levels,
    limits,
    read_table,
)
from tests.table.samples import column


@pytest.mark.parametrize(
    "shape", [(limits.MAX_ROWS + 1, 1), (1, limits.MAX_COLUMNS + 1)]
)
def test_too_large_a_table_is_refused_before_allocating(shape):
    for X in (np.broadcast_to(np.int8(1), shape), sparse.coo_array(shape)):
        tracemalloc.start()
        with pytest.raises(ValueError, match="the limit is"):
            read_table(X)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 10**6


@pytest.mark.parametrize("name", ["X", "y", "sample_weight", "groups"])
def test_too_many_rows_in_any_argument_are_refused_unconverted(make, name):
    arguments = {"X": np.ones((4, 1)), "y": [0, 1] * 2}
    n_rows = limits.MAX_ROWS + 1
    for vast in (np.broadcast_to(1.0, (n_rows, 1)), range(n_rows)):
        with pytest.raises(ValueError, match=f"{name} has 2,147,483,648 rows"):
            make().fit(**arguments | {name: vast})


def test_too_many_levels_are_refused(monkeypatch):
    monkeypatch.setattr(levels, "MAX_LEVELS", 20)
    with pytest.raises(ValueError, match=r"'a' of X has 21 levels .* limit is 20"):
        read_table(column(list(range(21)) * 2), categorical_features=[0])
