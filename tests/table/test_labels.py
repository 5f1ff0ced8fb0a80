"""Labels, groups and weights are read exactly, or refused with the remedy."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.class_weight import compute_class_weight

from marginensemble import bounds, margins, prune
from marginensemble._table import (
    check_rows,
    label_indices,
    limits,
    read_class_weight,
    read_groups,
    read_labels,
    read_sample_weight,
)


@pytest.mark.parametrize(
    ("y", "kind"),
    [
        (["b", "a", "b"], "U"),
        (np.array(["b", "a", "b"]), "U"),
        (pd.Series(["b", "a", "b"]), "O"),
        (pd.Series(["b", "a", "b"], dtype="string"), "O"),
        (pd.Series(pd.Categorical(["b", "a", "b"], categories=["z", "b", "a"])), "O"),
        (pd.Categorical([7, -1, 7]), "i"),
        (pd.Series([7, -1, 7], dtype="category"), "i"),
        (pd.Series([2**60 + 1, 2**60, 2**60 + 1], dtype="Int64"), "i"),
        (pd.Series([True, False, True], dtype="boolean"), "b"),
        (np.array([7, -1, 7], dtype=object), "i"),
        (np.array([7, 1, 7], dtype=np.uint8), "u"),
        ([2.0, -1.0, 2.0], "f"),
        (pl.Series(["b", "a", "b"]), "O"),
        (pl.Series(["b", "a", "b"], dtype=pl.Enum(["b", "a"])), "O"),
        (pl.Series([True, False, True]), "b"),
        (pd.Series(["b", "a", "b"], dtype="string[pyarrow]"), "O"),
    ],
)
def test_labels_are_sorted_and_keep_their_type(y, kind):
    classes, indices = read_labels(y)
    assert indices.tolist() == [1, 0, 1]
    assert classes[indices].tolist() == list(y)
    assert classes.dtype.kind == kind
    assert label_indices(y[:1], classes).tolist() == [1]


@pytest.mark.parametrize(
    "y",
    [
        [1, np.nan],
        [1, None],
        ["a", np.nan],
        pd.Series(["a", None]),
        pd.Series(["a", None], dtype="category"),
        pd.Series([1, None], dtype="Int64"),
        pd.Series([True, None], dtype="boolean"),
        pl.Series(["a", None]),
        pl.Series([1, None]),
        np.ma.masked_equal([1, 2], 2),
    ],
)
def test_missing_labels_and_groups_are_refused_with_their_position(y):
    with pytest.raises(ValueError, match=r"y contains NaN .* position 1"):
        read_labels(y)
    with pytest.raises(ValueError, match=r"groups contains NaN .* position 1"):
        read_groups(y, 2)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0.5, 1.0], "continuous.* regressor"),
        (np.array([0.5, 1.0], dtype=object), "continuous"),
        ([1.0, np.inf], "infinity"),
        (np.eye(2), "MultiOutputClassifier"),
        (sparse.eye_array(2), "MultiOutputClassifier"),
        (pd.DataFrame({"a": ["x"], "b": [1]}), "MultiOutputClassifier"),
        (pd.Series([["a"], ["a", "b"]]), "holds collections"),
        ([1, "a"], "mixes int and str"),
        (np.arange(limits.MAX_CLASSES + 1), "the limit is"),
    ],
)
def test_other_targets_are_refused_with_the_remedy(y, message):
    with pytest.raises(ValueError, match=message):
        read_labels(y)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_single_target_column_is_accepted_with_a_warning(frame):
    with pytest.warns(DataConversionWarning):
        classes, _ = read_labels(frame({"y": ["b", "a"]}))
    assert classes.tolist() == ["a", "b"]


def test_a_label_unseen_at_fit_is_named():
    with pytest.raises(ValueError, match="not seen at fit, such as 'c'"):
        label_indices(["a", "c"], np.array(["a", "b"]))


@pytest.mark.parametrize(
    "groups",
    [
        [0.5, -1.0, 0.5],
        ["q", "p", "q"],
        pd.Series(pd.to_datetime(["2025", "2024", "2025"], utc=True)),
        pd.DataFrame({"g": [9, 3, 9]}),
    ],
)
def test_groups_of_any_type_are_numbered_in_order(groups):
    assert read_groups(groups, 3).tolist() == [1, 0, 1]
    with pytest.raises(ValueError, match="inconsistent numbers of samples"):
        read_groups(groups, 4)


@pytest.mark.parametrize(
    "weights", [2, [2, 2], pd.Series([2, 2], dtype="Int64"), pl.Series([2, 2])]
)
def test_sample_weights_come_in_any_container(weights):
    assert_array_equal(read_sample_weight(weights, 2), np.full(2, 2.0), strict=True)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1], "Negative"),
        ([1, None], "NaN"),
        ([1, np.inf], "infinity"),
        ([1, "heavy"], "real numbers"),
        ([0, 0], "non-zero"),
        ([1], "inconsistent"),
        ([[1], [1]], "1D"),
    ],
)
def test_bad_sample_weights_are_refused(weights, message):
    with pytest.raises(ValueError, match=message):
        read_sample_weight(weights, 2)


@pytest.mark.parametrize("class_weight", ["balanced", {"b": 3}, {"a": 0, "c": 2.5}])
def test_class_weights_match_scikit_learns_on_repeated_rows(class_weight):
    y, repeats = np.array(list("aabbbc")), np.array([1, 4, 2, 0, 1, 2])
    classes, indices = read_labels(y)
    expected = compute_class_weight(class_weight, classes=classes, y=y.repeat(repeats))
    weights = read_class_weight(class_weight, classes, indices, repeats * 0.1)
    assert_allclose(weights, expected)


def test_a_class_without_weighted_rows_gets_no_weight():
    classes, indices = read_labels([0, 0, 0, 1, 2])
    weights = read_class_weight(
        "balanced_subsample", classes, indices, np.array([1.0, 1, 1, 1, 0])
    )
    assert_allclose(weights, [2 / 3, 2, 0])


@pytest.mark.parametrize(
    ("class_weight", "message"),
    [
        ({0: 1, 1: 5}, "Key class_weight by the labels"),
        ({"a": -1}, "Negative"),
        ({"a": 0, "b": 0}, "zero for every class"),
        ("auto", "must be 'balanced'"),
        ([1, 5], "must be 'balanced'"),
    ],
)
def test_bad_class_weights_are_refused(class_weight, message):
    with pytest.raises(ValueError, match=message):
        read_class_weight(class_weight, *read_labels(["a", "b"]), None)


def test_class_weight_may_list_a_class_that_a_fold_lacks():
    weights = read_class_weight({0: 1, 1: 2, 2: 9}, *read_labels([0, 1]), None)
    assert weights.tolist() == [1, 2]


X8 = pd.DataFrame({"x": range(8)})


@pytest.mark.parametrize("container", [list, np.array, pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize(
    ("twins", "shown"),
    [
        (["yes", "yes "], "'yes' and 'yes '"),
        (["\tno", "no"], r"'\\tno' and 'no'"),
        (["so so", "so\xa0so"], r"'so so' and 'so\\xa0so'"),
        (["\xe9", "e\u0301"], r"'e\\u0301' and '\\xe9'"),
    ],
)
def test_labels_that_look_the_same_are_refused(make, container, twins, shown):
    with pytest.raises(ValueError, match=shown):
        make().fit(X8, container([*twins, "x", "z"] * 2))


@pytest.mark.parametrize("twins", [["Yes", "yes"], ["ok", "ok."], ["1", "1.0"]])
def test_labels_that_mean_the_same_stay_apart_with_a_warning(make, twins):
    with pytest.warns(UserWarning, match=f"'{twins[0]}' and '{twins[1]}'"):
        assert make().fit(X8, twins * 4).classes_.tolist() == twins


@pytest.mark.parametrize("name", ["y", "sample_weight", "groups"])
def test_a_vector_whose_index_is_in_another_order_gets_a_warning(make, name):
    vector = pd.Series([1, 2] * 4)[::-1]
    with pytest.warns(UserWarning, match=f"X and {name} have the same pandas index"):
        make().fit(X8, **{"y": [0, 1] * 4, name: vector})


@pytest.mark.filterwarnings("error")
def test_indices_that_agree_or_are_unrelated_get_no_warning():
    y = pd.Series([0, 1] * 4)
    check_rows(X8[::-1], y=y[::-1])
    check_rows(X8.set_axis(range(3, 11)), y=y)
    check_rows(X8.set_axis(list("abcdefgh")), y=y, groups=y.to_numpy())


@pytest.mark.parametrize(
    "use",
    [
        lambda model, X, y: model.score(X, y),
        lambda model, X, y: prune(model, X, y, 3),
        margins.ensemble_margins,
        bounds.holdout_bound,
    ],
)
def test_rows_out_of_step_get_a_warning_after_fit_too(make, use):
    X = pd.DataFrame({"x": np.arange(40)})
    y = X["x"] // 20
    model = make().fit(X, y)
    with pytest.warns(UserWarning, match="same pandas index in different orders"):
        use(model, X + 0.5, y[::-1])
