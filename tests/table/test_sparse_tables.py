"""Sparse input becomes one canonical matrix, or is refused."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from marginensemble._table import (
    read_table,
)


@pytest.mark.parametrize("container", [sparse.coo_array, sparse.coo_matrix])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
def test_sparse_input_becomes_canonical_csr(container, form):
    dense = np.array([[0, 2, 0], [1, 0, 3]])
    _, matrix = read_table(container(dense).asformat(form))
    assert type(matrix) is sparse.csr_array
    assert (matrix.dtype, matrix.indices.dtype) == (np.float64, np.int32)
    assert_array_equal(matrix.toarray(), dense)


def test_untidy_sparse_input_is_tidied_in_a_copy():
    data, indices = np.array([1.0, 0.0, 2.0, 4.0]), np.array([2, 1, 0, 2], np.int32)
    X = sparse.csr_array((data, indices, np.array([0, 4], np.int32)))
    _, matrix = read_table(X)
    assert (matrix.data.tolist(), matrix.indices.tolist()) == ([2, 5], [0, 2])
    assert (X.data.tolist(), X.indices.tolist()) == ([1, 0, 2, 4], [2, 1, 0, 2])


def damaged(form, **parts):
    X = sparse.coo_array(np.array([[1.0, 0, 2], [0, 3, 0]])).asformat(form)
    for name, value in parts.items():
        setattr(X, name, value if name == "coords" else np.array(value))
    return X


def damaged_lil(row):
    X = damaged("lil")
    X.rows[0] = row
    return X


DAMAGED = {
    "column too high": damaged("csr", indices=[0, 3, 1]),
    "column below zero": damaged("csr", indices=[0, -1, 1]),
    "column that wraps in 32 bits": damaged("csr", indices=[0, 2**32 + 2, 1]),
    "indptr falls": damaged("csr", indptr=[0, 3, 2]),
    "indptr falls to zero": damaged("csr", indptr=[0, 3, 0]),
    "indptr starts late": damaged("csr", indptr=[1, 2, 3]),
    "indptr is short": damaged("csr", indptr=[0, 3]),
    "indptr passes the data": damaged("csr", indptr=[0, 2, 9]),
    "data is short": damaged("csr", data=[1.0]),
    "row too high": damaged("csc", indices=[0, 2, 0]),
    "block too high": damaged("bsr", indices=[0, 3, 1]),
    "coordinate too high": damaged(
        "coo", coords=(np.array([0, 0, 2]), np.array([0, 2, 1]))
    ),
    "offsets are few": damaged("dia", offsets=[0]),
    "listed column too high": damaged_lil([0, 3]),
    "list is long": damaged_lil([0, 1, 2]),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_a_damaged_sparse_matrix_is_refused(name):
    schema, _ = read_table(damaged("csr"))
    for read in (read_table, schema.encode):
        with pytest.raises(ValueError, match="damaged sparse matrix"):
            read(DAMAGED[name])


def test_a_frame_of_sparse_columns_stays_sparse():
    X = pd.get_dummies(pd.Series(list("abca")), sparse=True)
    schema, matrix = read_table(X)
    assert schema.names.tolist() == list("abc")
    assert_array_equal(matrix.toarray(), X.to_numpy(dtype=float))


def test_sparse_input_refuses_categories_and_infinity():
    with pytest.raises(ValueError, match=r"Column 1 .* one-hot"):
        read_table(sparse.eye_array(3), categorical_features=[1])
    with pytest.raises(ValueError, match="Column 1 of X contains infinity"):
        read_table(sparse.csr_array([[0, np.inf]]))
