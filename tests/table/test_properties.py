"""What holds for both estimators on any table, tried on seeded random ones."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from marginensemble import MarginSubspaceClassifier

SEEDS = range(6)


def random_numbers(rng, n_rows, gaps=0.0):
    """Draw columns of many scales, with ties, zeros and a share of gaps."""
    n_columns = rng.integers(1, 8)
    X = rng.normal(size=(n_rows, n_columns)).round(rng.integers(3))
    X *= 10.0 ** rng.integers(-12, 12, size=n_columns)
    X[rng.random(X.shape) < rng.random() * 0.7] = 0
    X[rng.random(X.shape) < gaps] = np.nan
    return X


def random_table(rng, n_rows):
    """Draw a frame of numbers, levels, flags, times and large integers."""
    others = pd.DataFrame(
        {
            "level": [f"v{i}" for i in rng.zipf(1.5, n_rows)],
            "rank": pd.Categorical.from_codes(
                rng.integers(4, size=n_rows), list("dbca"), ordered=True
            ),
            "day": pd.to_datetime(
                13 + rng.integers(900, size=n_rows), unit="D"
            ).strftime("%d.%m.%Y"),
            "flag": pd.array(rng.random(n_rows) < 0.5),
            "time": pd.to_datetime(rng.integers(10**18, size=n_rows)),
            "key": pd.array(rng.integers(2**60, 2**60 + 50, size=n_rows)),
        }
    )
    others = others.mask(rng.random(others.shape) < 0.1)
    return pd.DataFrame(random_numbers(rng, n_rows, 0.1)).add_prefix("x").join(others)


def random_problem(seed, draw):
    """Give training rows and labels, and rows that are new to the model."""
    rng = np.random.default_rng(seed)
    n_rows = rng.integers(10, 150)
    X = draw(rng, n_rows + 20)
    return X[:n_rows], rng.integers(rng.integers(2, 6), size=n_rows), X[n_rows:]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("voting", ["hard", "soft"])
def test_probabilities_sum_to_one_and_predict_is_their_argmax(make, voting, seed):
    X, y, new = random_problem(seed, random_table)
    model = make(voting=voting).fit(X, y)
    probabilities = model.predict_proba(new)
    assert probabilities.min() >= 0
    assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-12)
    assert_array_equal(model.predict(new), model.classes_[probabilities.argmax(axis=1)])
    assert_allclose(np.exp(model.predict_log_proba(new)), probabilities)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_row_scores_the_same_alone_or_in_any_batch(make, seed):
    X, y, new = random_problem(seed, random_table)
    model = make().fit(X, y)
    batch = model.predict_proba(new)
    alone = [model.predict_proba(new[row : row + 1])[0] for row in range(len(new))]
    assert_array_equal(alone, batch)
    rows = np.random.default_rng(seed).integers(len(new), size=3000)
    assert_array_equal(model.predict_proba(new.iloc[rows]), batch[rows])


CONTAINERS = {
    "pandas": lambda X: X,
    "objects": lambda X: X.astype(object),
    "nullable": lambda X: X.astype(
        dict.fromkeys(X.select_dtypes(float), "Float64")
    ).assign(**X.select_dtypes(exclude=float).convert_dtypes()),
    "pandas arrow": lambda X: pa.Table.from_pandas(X).to_pandas(
        types_mapper=pd.ArrowDtype, ignore_metadata=True
    ),
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "array": pd.DataFrame.to_numpy,
    "lists": lambda X: X.to_numpy().tolist(),
    "dicts": lambda X: X.to_dict("records"),
}


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("seed", SEEDS)
def test_a_row_scores_the_same_alone_in_any_batch_and_in_any_container(make, seed):
    X, y, new = random_problem(seed, random_table)
    rng = np.random.default_rng(seed)
    model = make().fit(X, y)
    expected = model.predict_proba(new)
    assert len(np.unique(expected, axis=0)) > 5
    respelt = new.assign(level=new.level.str.upper(), rank=new["rank"].str.center(3))
    batches = [[row] for row in range(5)]
    batches += [rng.integers(20, size=n) for n in (2, 200, 2500)]
    for rows in batches:
        batch = respelt.iloc[rows].reset_index(drop=True)
        for name, convert in CONTAINERS.items():
            assert_array_equal(
                model.predict_proba(convert(batch)), expected[rows], name
            )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("convert", [pd.DataFrame.to_numpy, pl.from_pandas])
def test_frames_and_arrays_give_the_same_model(make, convert, seed):
    X, y, new = random_problem(seed, random_table)
    X = X.astype({"rank": object})  # neither keeps the order of a pandas dtype
    assert_array_equal(
        make().fit(convert(X), y).predict_proba(convert(new)),
        make().fit(X, y).predict_proba(new),
    )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("fit_on", [np.asarray, sparse.csc_array])
def test_a_model_scores_dense_and_sparse_rows_alike(make, fit_on, seed):
    X, y, new = random_problem(seed, random_numbers)
    model = make().fit(fit_on(X), y)
    new[::3, 0] = np.nan
    assert_array_equal(
        model.predict_proba(sparse.csr_array(new)), model.predict_proba(new)
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_dense_and_sparse_input_give_the_same_model(make, seed):
    X, y, new = random_problem(seed, random_numbers)
    assert_allclose(
        make().fit(sparse.csr_array(X), y).predict_proba(new),
        make().fit(X, y).predict_proba(new),
    )


def test_gaps_in_a_sparse_matrix_are_learnt_from_or_refused(make_any):
    X, y, new = random_problem(0, lambda rng, n: random_numbers(rng, n, gaps=0.1))
    if (
        make_any.func is MarginSubspaceClassifier
    ):  # scikit-learn's trees cannot take them
        with pytest.raises(ValueError, match="NaN"):
            make_any().fit(sparse.csr_array(X), y)
    else:
        assert_array_equal(
            make_any().fit(sparse.csr_array(X), y).predict_proba(new),
            make_any().fit(X, y).predict_proba(new),
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_members_given_their_own_columns_add_up_to_the_model(make, seed):
    X, y, new = random_problem(seed, random_table)
    model = make(voting="soft").fit(X, y)
    members = zip(model.estimators_, model.estimators_features_, strict=True)
    shares = [member.predict_proba(new.iloc[:, columns]) for member, columns in members]
    assert_allclose(np.mean(shares, axis=0), model.predict_shares(new), atol=1e-6)
