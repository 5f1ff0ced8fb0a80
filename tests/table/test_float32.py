"""float32 input is refused where it merges values that fit told apart."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from marginensemble._table import (
    read_table,
)

STAMPS = 1.7e9 + np.arange(200.0)
NARROWED = {
    "array": lambda X: X.to_numpy(np.float32),
    "one row": lambda X: X[:1].astype(np.float32),
    "one column": lambda X: X.astype({"stamp": np.float32}),
    "nullable": lambda X: X.astype("Float32"),
    "polars": lambda X: pl.from_pandas(X.astype(np.float32))[:1],
    "arrow": lambda X: pa.Table.from_pandas(X.astype(np.float32)),
    "dicts": lambda X: [{"size": 0.1, "stamp": np.float32(X.stamp[0])}],
    "sparse": lambda X: sparse.csr_array(X.to_numpy(np.float32)),
}


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize("narrow", NARROWED)
@pytest.mark.parametrize("stamps", [STAMPS, STAMPS.astype(int), STAMPS / 1e12])
def test_float32_is_refused_where_it_merges_most_values(stamps, narrow):
    X = pd.DataFrame({"size": np.linspace(0, 1, 200), "stamp": stamps})
    for declared in (None, ["stamp"]):
        schema, _ = read_table(pd.concat([X, X]), declared)
        with pytest.raises(ValueError, match="'stamp' of X is in float32"):
            schema.encode(NARROWED[narrow](X))
    assert read_table(sparse.csr_array(X.to_numpy()))[0].need_float64 == [1]


def test_a_column_that_needs_float64_is_named_in_other_errors_too():
    schema, _ = read_table(pd.DataFrame({"stamp": STAMPS}))
    with pytest.raises(TypeError, match="'stamp' of X holds a list"):
        schema.encode([{"stamp": [1.0]}])


def test_float32_is_accepted_where_it_loses_little():
    rng = np.random.default_rng(0)
    prices = rng.integers(10**5, size=2000) / 100
    X = np.column_stack(
        [
            rng.normal(size=2000),
            1.7e9 + rng.integers(10**8, size=2000),
            (prices + rng.integers(9, size=2000) / 10) - prices,  # with rounding noise
        ]
    )
    narrow = X.astype(np.float32)
    assert_array_equal(read_table(X)[0].encode(narrow), narrow)
    assert not read_table(STAMPS.astype(np.float32)[:, None])[0].need_float64
