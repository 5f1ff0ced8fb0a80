"""A model saved by 0.1.0 keeps what it learnt of each column, under today's reader.

Release 0.1.0 wrote the fixture: a forest, its table and labels, and its probabilities.
The column "size" was an ordered category.
"""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from marginensemble import margins

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format1" / "spellings.pickle.gz"


@pytest.fixture(scope="module")
def saved():
    model, table, y, probabilities = pickle.loads(gzip.decompress(FIXTURE.read_bytes()))
    return model, pd.DataFrame(table), y, probabilities


def test_each_column_keeps_its_kind(saved):
    kinds = ["category", "category", "category", "datetime", "category", "duration"]
    assert saved[0].feature_kinds_.tolist() == kinds


def test_the_training_table_is_answered_and_recognised_as_before(saved):
    model, X, y, probabilities = saved
    assert {"Oslo", "OSLO", "07", "7"} < set(X.pooled)  # the second of each is rare
    assert_allclose(model.predict_proba(X), probabilities, rtol=1e-12)
    assert margins.oob_permutation_importance(model, X, y).importances_mean.any()


def test_a_column_that_pooled_no_level_matches_other_spellings(saved):
    model, X, _, _ = saved
    expected = model.predict_proba(X)
    assert_array_equal(model.predict_proba(X.assign(city=X.city.str.upper())), expected)
    assert (model.predict_proba(X.assign(city="Kyiv")) != expected).any()
    with pytest.raises(ValueError, match="'city' of X holds the number"):
        model.predict(X.assign(city=1))


def test_a_time_with_no_zone_is_in_utc(saved):
    model, X, _, _ = saved
    naive = pd.date_range("2024-03-02", periods=len(X), freq="25min")
    expected = model.predict_proba(X.assign(seen=naive))
    same = naive.tz_localize("UTC").tz_convert("Asia/Tokyo")
    assert_array_equal(model.predict_proba(X.assign(seen=same)), expected)
    shifted = model.predict_proba(X.assign(seen=naive.tz_localize("Asia/Tokyo")))
    assert np.any(shifted != expected)


def test_an_arrow_column_of_uuids_keeps_its_levels():
    fixture = FIXTURE.with_name("uuids.pickle.gz")  # also written by 0.1.0
    model, ids, probabilities = pickle.loads(gzip.decompress(fixture.read_bytes()))
    X = pa.table({"shop": pa.array(ids, pa.uuid())})
    for table in (X, X.to_pandas(types_mapper=pd.ArrowDtype)):
        assert_allclose(model.predict_proba(table), probabilities, rtol=1e-12)
