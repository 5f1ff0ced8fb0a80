"""The estimators take each kind of table and label that people bring."""

import io
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency

X40 = np.arange(40)[:, None]
Y40 = np.repeat([0, 1], 20)


def noisy_problem(n_rows, seed=0):
    """Make four numeric columns, two of which decide a noisy label."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 4)), columns=list("abcd"))
    return X, (X.a + X.b + 0.5 * rng.normal(size=n_rows) > 0).to_numpy()


def customers_csv():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "income": rng.normal(size=200).round(3),
            "visits": pd.array(rng.integers(9, size=200)),
            "member": pd.array(rng.random(200) < 0.5),
            "city": rng.choice(["Oslo", "Köln", "New York"], 200),
            "joined": pd.date_range("2023", periods=200),
            "notes": None,
        }
    )
    table = table.mask(rng.random(table.shape) < 0.1)
    table["label"] = np.where(table.city == "Köln", "stays", "leaves")
    return table.to_csv(index=False).encode()


READERS = {
    "polars": pl.read_csv,
    "polars dates": lambda file: pl.read_csv(file, try_parse_dates=True),
    "typed": lambda file: pd.read_csv(
        file, dtype={"city": "category"}, parse_dates=["joined"]
    ),
    "nullable": lambda file: pd.read_csv(file, dtype_backend="numpy_nullable"),
    "arrow": lambda file: pd.read_csv(file, dtype_backend="pyarrow"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("reader", READERS)
def test_a_csv_file_gives_one_model_however_it_is_read(make_any, reader):
    plain = pd.read_csv(io.BytesIO(customers_csv()))
    other = READERS[reader](io.BytesIO(customers_csv()))
    features = list(plain.columns[:-1])
    reference = make_any().fit(plain[features], plain["label"])
    model = make_any().fit(other[features], other["label"])
    assert model.oob_score_ > 0.9
    assert model.feature_names_in_.tolist() == features
    assert_array_equal(model.oob_decision_function_, reference.oob_decision_function_)
    assert_array_equal(
        model.predict_proba(plain[features]), reference.predict_proba(other[features])
    )


def test_a_categorical_column_is_one_feature(make):
    X, y = noisy_problem(200)
    X["city"] = [f"city{i % 30}" for i in range(200)]
    model = make().fit(X, y)
    assert model.n_features_in_ == len(model.feature_importances_) == 5
    assert set(np.concatenate(model.subspaces_)) == set(range(5))


def test_declared_integer_codes_give_the_model_of_their_names(make):
    rng = np.random.default_rng(0)
    codes = rng.integers(10, 40, size=(300, 1))
    y = codes[:, 0] % 2
    declared = make(categorical_features=[0]).fit(codes, y)
    names = np.char.add("v", codes.astype(str))
    assert declared.oob_score_ > 0.9
    assert_array_equal(
        declared.predict_proba(codes), make().fit(names, y).predict_proba(names)
    )


@pytest.mark.parametrize("dtype", [str, object, "category"])
def test_categories_are_matched_by_value(make, dtype):
    def table(values):
        return pd.DataFrame({"x": values}).astype(dtype)

    model = make().fit(table(list("abc") * 20), [0, 1, 2] * 20)
    batch = model.predict_proba(table(list("abcz")))
    assert batch[:3].argmax(axis=1).tolist() == [0, 1, 2]
    assert_array_equal(model.predict_proba(table(["c"]))[0], batch[2])
    assert_array_equal(model.predict_proba(table(["y"]))[0], batch[3])
    reordered = pd.DataFrame({"x": pd.Categorical(list("abc"), list("cba"))})
    assert_array_equal(model.predict_proba(reordered), batch[:3])


def test_an_unseen_level_is_treated_like_the_levels_seen_once(make):
    levels = list("ab") * 60 + [f"once{i}" for i in range(40)]
    model = make().fit(pd.DataFrame({"x": levels}), [0, 1] * 60 + [2] * 40)
    assert model.predict(pd.DataFrame({"x": ["never seen"]})) == 2


def test_an_identifier_changes_nothing(make_any):
    X, y = noisy_problem(400)
    named = X.assign(id=[f"row{i}" for i in range(400)])[["a", "id", "b", "c", "d"]]
    without, model = (
        make_any().fit(X[:300], y[:300]),
        make_any().fit(named[:300], y[:300]),
    )
    assert_array_equal(model.predict_proba(named), without.predict_proba(X))
    assert model.oob_score_ == without.oob_score_
    assert model.feature_importances_[1] == 0
    assert len(pickle.dumps(model)) < len(pickle.dumps(without)) + 1000


def test_a_table_of_only_an_identifier_predicts_the_commonest_class(make_any):
    X = pd.DataFrame({"id": [f"row{i}" for i in range(40)]})
    with pytest.warns(UserWarning, match="No column of X"):
        model = make_any().fit(X, [0] * 8 + [1] * 32)
    assert model.predict(X).tolist() == [1] * 40


def test_noise_columns_of_many_levels_cost_no_accuracy(make_any):
    X, y = noisy_problem(4000)
    rng = np.random.default_rng(1)
    noisy = X.assign(**{n: pd.Categorical(rng.integers(400, size=4000)) for n in "uvw"})
    clean = make_any(n_estimators=41).fit(X[:1000], y[:1000]).score(X[1000:], y[1000:])
    model = make_any(n_estimators=41).fit(noisy[:1000], y[:1000])
    score = model.score(noisy[1000:], y[1000:])
    assert score > clean - 0.02
    assert model.oob_score_ < score + 0.03


@pytest.mark.parametrize(
    ("gap", "dtype"),
    [(np.nan, float), (None, object), (pd.NA, "Int64"), (pd.NA, "category")],
)
def test_a_label_that_depends_on_missingness_is_learnt(make_any, gap, dtype):
    X = pd.DataFrame({"x": pd.Series([gap] * 20 + [0, 1, 2, 3] * 5, dtype=dtype)})
    assert make_any().fit(X, Y40).score(X, Y40) == 1


def test_an_all_missing_column_is_harmless(make_any):
    X = np.column_stack([X40, np.full(40, np.nan)])
    model = make_any(n_estimators=41).fit(X, Y40)
    assert model.score(X, Y40) == 1
    assert model.feature_importances_.tolist() == [1, 0]


def test_a_gap_first_met_at_predict_leaves_the_other_columns_to_decide(make):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": X40[:, 0], "n": rng.random(40), "c": list("ab") * 20})
    model = make().fit(X, Y40)
    gaps = pd.DataFrame({"x": [0, 39, np.nan], "n": np.nan, "c": None})
    assert_allclose(model.predict_proba(gaps).sum(axis=1), 1)
    assert model.predict(gaps)[:2].tolist() == [0, 1]


def test_missing_labels_and_infinite_features_are_errors(make):
    with pytest.raises(ValueError, match="y contains NaN"):
        make().fit(X40, [None, *Y40[1:]])
    with pytest.raises(ValueError, match="Column 0 of X contains infinity"):
        make().fit(X40, Y40).predict([[np.inf]])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_another_column_order_is_an_error(make, frame):
    X = frame({"a": X40[:, 0], "b": Y40})
    with pytest.raises(ValueError, match="same order"):
        make().fit(X, Y40).predict(X[["b", "a"]])


def test_column_names_follow_scikit_learns_rules(make):
    check_dataframe_column_names_consistency("Margin", make())
    X, y = noisy_problem(40)
    assert not hasattr(make().fit(X, y).fit(X.to_numpy(), y), "feature_names_in_")


SCALES = {
    "timestamps": X40 + 1.7e9,
    "tiny": X40 * 1e-9,
    "minute": X40 * 1e-300,
    "vast": (X40 - 20) * 1e300,
    "adjacent floats": 1 + X40 * np.finfo(float).eps,
    "beside an outlier": np.where(X40 == 39, 1e30, 1 + X40 * 1e-9),
    "identifiers": X40 + 2**62,
    "identifiers and a zero": np.where(X40 == 0, 0, X40 + 2**62),
    "unsigned identifiers": X40.astype(np.uint64) + np.uint64(2**64 - 41),
    "nanoseconds": pd.DataFrame(np.datetime64("2024-01-01", "ns") + X40),
}


@pytest.mark.parametrize("scale", SCALES)
def test_no_scale_merges_distinct_values(make_any, scale):
    X = SCALES[scale]
    assert make_any(n_estimators=41).fit(X, Y40).score(X, Y40) == 1


@pytest.mark.parametrize(
    "y",
    [
        np.array(["no", "yes"])[Y40],
        Y40 == 1,
        -3 * Y40 - 1,
        pd.Series(Y40, dtype="Int64") + 2**60,
        pd.Series(Y40, dtype="boolean"),
        pd.Series(["b", "a"], dtype="category").take(Y40),
        pl.Series(["b", "a"])[Y40],
    ],
    ids=lambda y: str(y.dtype),
)
def test_labels_come_back_as_they_went_in(make_any, y):
    model = make_any(n_estimators=41).fit(X40, y)
    assert model.predict(X40).tolist() == list(y)
    assert model.score(X40, y) == 1


@pytest.mark.parametrize("n_rows", [1, 40])
def test_a_single_class_is_always_predicted(make_any, n_rows):
    model = make_any().fit(X40[:n_rows], ["only"] * n_rows)
    assert model.predict(X40).tolist() == ["only"] * 40
    assert_array_equal(model.predict_proba(X40), np.ones((40, 1)))


@pytest.mark.parametrize(
    ("y", "remedy"),
    [
        (X40[:, 0] / 7, "regressor"),
        (np.column_stack([Y40, Y40]), "MultiOutput"),
        (Y40[1:], "inconsistent numbers of samples"),
    ],
)
def test_other_targets_are_refused_and_leave_no_model(make, y, remedy):
    model = make()
    with pytest.raises(ValueError, match=remedy):
        model.fit(X40, y)
    with pytest.raises(NotFittedError):
        model.predict(X40)


def test_a_failed_refit_keeps_the_earlier_model_whole(make_any):
    model = make_any().fit(X40, Y40)
    before = model.predict_proba(X40)
    with pytest.raises(ValueError, match="infinity"):
        model.fit(np.full((3, 2), np.inf), list("abc"))
    assert_array_equal(model.predict_proba(X40), before)


def test_members_that_missed_a_class_still_give_it_a_column(make):
    y = np.repeat(["a", "c", "b"], [20, 19, 1])
    model = make().fit(X40, y)
    assert any(39 not in rows for rows in model.estimators_samples_)
    for member, columns in zip(
        model.estimators_, model.estimators_features_, strict=True
    ):
        probabilities = member.predict_proba(X40[:, columns])
        assert probabilities.shape == (40, 3)
        assert probabilities[[5, 28]].argmax(axis=1).tolist() == [0, 2]


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.csc_array])
def test_sparse_input_of_any_index_width_fits(make_any, container, index_type):
    X = container(X40)
    X.indices, X.indptr = X.indices.astype(index_type), X.indptr.astype(index_type)
    assert make_any(n_estimators=41).fit(X, Y40).score(X, Y40) == 1
    assert X.indices.dtype == index_type


def test_a_text_matrix_is_never_made_dense(make_any):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=20_000)
    # Each document has three words from its class's half of 1,000, and one rare word.
    words = rng.integers(500, size=(20_000, 4)) + 500 * y[:, None]
    words[:, 3] = rng.integers(1000, 50_000, size=20_000)
    X = sparse.csr_array(
        (rng.random(80_000), words.ravel(), np.arange(0, 80_001, 4)), (20_000, 50_000)
    )
    model = make_any(n_estimators=3, n_subspaces=2, n_pilot_estimators=2)
    model.fit(X[:50], y[:50]).predict(X[:50])  # compile outside the measurement
    tracemalloc.start()
    score = model.fit(X[:19_000], y[:19_000]).score(X[19_000:], y[19_000:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert score > 0.8
    assert peak < 200e6  # dense, it takes 1,000 MB at one byte a cell


@pytest.mark.parametrize("dtype", [np.float64, np.float32, ">f8"])
def test_any_buffer_gives_the_same_model_and_is_left_untouched(make, dtype, tmp_path):
    frame, y = noisy_problem(60)
    X = np.ascontiguousarray(frame.mask(frame > 1.5), dtype=dtype)
    original = X.tobytes()
    np.save(tmp_path / "X.npy", X)
    expected = make().fit(X, y).predict_proba(X)
    y.flags.writeable = False
    for buffer in (
        X,
        np.load(tmp_path / "X.npy", mmap_mode="r"),
        np.asfortranarray(X),
        X.repeat(2, axis=1)[:, ::2],
        X[::-1].copy()[::-1],
    ):
        assert_array_equal(make().fit(buffer, y).predict_proba(buffer), expected)
        assert buffer.tobytes() == original


def test_read_only_sparse_buffers_fit(make_any):
    X = sparse.csr_array(X40.astype(float))
    for buffer in (X.data, X.indices, X.indptr):
        buffer.flags.writeable = False
    assert make_any(n_estimators=41).fit(X, Y40).score(X, Y40) == 1
