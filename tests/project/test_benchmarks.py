"""The benchmark harness's loaders and arithmetic, on tiny made-up data."""

import json
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from benchmarks import (
    accuracy,
    datasets,
    measure,
    models,
    reading,
    report,
    scale,
    table3,
)
from benchmarks.__main__ import THREAD_VARIABLES, main
from marginensemble import MarginSubspaceClassifier


def write_set(folder, frame, **entry):
    folder.mkdir()
    frame.to_csv(folder / "toy.csv.gz", index=False)
    (folder / "index.json").write_text(json.dumps({"toy": entry}))


def cells(text, label):
    """Return the cells of the first table row with this label."""
    line = next(line for line in text.splitlines() if line.startswith(f"| {label} |"))
    return [cell.strip() for cell in line.split("|")[2:-1]]


@pytest.fixture
def command(monkeypatch, tmp_path, capsys):
    for variable in THREAD_VARIABLES:
        monkeypatch.setenv(variable, "1")

    def run(*args):
        main([*map(str, args), "--out", str(tmp_path / "out")])
        return capsys.readouterr()

    return run


def test_loader_keeps_text_as_text_and_only_the_papers_classes(tmp_path):
    frame = pd.DataFrame(
        {
            "code": ["01", "NA", "1", "", "1"],
            "size": [1.5, np.nan, 2, 3, 4],
            "target": ["1", "01", "2", "1", "01"],
        }
    )
    write_set(
        tmp_path / "paper", frame, categorical=["code"], paper_classes=["1", "01"]
    )
    X, y = datasets.load_suite("paper", tmp_path)["toy"]
    assert list(X["code"].fillna("missing")) == ["01", "NA", "missing", "1"]
    assert_array_equal(X["size"], [1.5, np.nan, 3, 4])
    assert_array_equal(y, [1, 0, 1, 0])


@pytest.mark.parametrize(("name", "n_rows"), [("wider", 3000), ("large", 3100)])
def test_only_wider_sets_are_cut_and_rows_keep_their_labels(tmp_path, name, n_rows):
    frame = pd.DataFrame({"x": np.arange(3100), "target": np.arange(3100) % 3})
    write_set(tmp_path / name, frame, categorical=[])
    X, y = datasets.load_suite(name, tmp_path)["toy"]
    assert X["x"].nunique() == n_rows
    assert_array_equal(X["x"] % 3, y)


@pytest.mark.parametrize(("name", "n_repeats"), [("paper", 2), ("wider", 1)])
def test_each_repeat_tests_every_row_once_and_never_trains_on_it(name, n_repeats):
    splits = datasets.folds(name, np.arange(60) % 2)
    assert not any(np.isin(test, train).any() for _, train, test in splits)
    assert_array_equal(np.bincount(np.concatenate([s[2] for s in splits])), n_repeats)
    assert len({tuple(test) for _, _, test in splits}) == len(splits)


def test_generated_data_has_the_shape_asked_for():
    X, y = datasets.make_table(1000, 8, 3, levels=[5, 20], missing=0.2)
    assert X.shape == (1000, 8)
    assert list(X.nunique()[:2]) == [5, 20]
    assert X.isna().to_numpy().mean() == pytest.approx(0.2, abs=0.02)
    assert set(y) == {0, 1, 2}
    text, _ = datasets.make_text(50, 5000)
    assert text.shape == (50, 5000)
    assert_allclose(text.power(2).sum(axis=1), 1)


def test_encodings_learn_nothing_from_test_rows():
    train = pd.DataFrame({"c": ["a", "b", "a"], "x": [1.0, 3.0, np.nan]})
    test = pd.DataFrame({"c": ["z", "b"], "x": [np.nan, 100.0]})
    assert_array_equal(models.one_hot(train, test)[1], [[0, 0, np.nan], [0, 1, 100]])
    assert_array_equal(models.one_hot_imputed(train, test)[1], [[0, 0, 2], [0, 1, 100]])
    assert list(models.category_dtype(train, test)[1]["x0"].cat.codes) == [-1, 1]


def test_binary_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    y, p = rng.integers(2, size=50), rng.random(50)
    scores = measure.quality(y, np.column_stack([1 - p, p]), np.array([0, 1]))
    assert scores["error"] == np.mean((p > 0.5) != y)
    assert scores["auc"] == pytest.approx(roc_auc_score(y, p))
    assert scores["brier"] == pytest.approx(2 * brier_score_loss(y, p))


def test_a_class_missing_from_training_gets_probability_zero():
    proba = np.array([[1.0, 0.0], [1.0, 0.0], [0.0, 1.0]])
    scores = measure.quality(np.array([0, 1, 2]), proba, np.array([0, 2]))
    assert scores == pytest.approx({"error": 1 / 3, "auc": 0.75, "brier": 2 / 3})


def test_summary_compares_models_on_the_sets_that_all_of_them_ran():
    saved = pd.DataFrame(
        [
            ("a", "forest", 0.015, 1.0),
            ("a", "random_forest", 0.075, 8.0),
            ("b", "forest", 0.195, 2.0),
            ("b", "random_forest", 0.095, 1.0),
            ("c", "forest", 0.9, 100.0),
        ],
        columns=["set", "model", "error", "fit_s"],
    ).assign(auc=0.5, brier=0.5)
    table = accuracy.summarise(saved)
    ours = table.loc["forest", ["Error %", "Error ratio", "Wins", "Losses"]]
    assert list(ours) == ["10.50", f"{np.sqrt(0.25 * 2):.3f}", 1, 1]
    peer = table.loc["random_forest", ["Speed ratio", "Lowest"]]
    assert list(peer) == ["2.00", "0.50 (b)"]


def test_marks_agree_with_scipys_paired_t_test():
    rng = np.random.default_rng(0)
    seen = set()
    for _ in range(100):
        errors, rival = rng.normal(size=20), rng.normal(rng.normal(), size=20)
        test = stats.ttest_rel(rival, errors)
        expected = "0" if test.pvalue > 0.05 else "+" if test.statistic > 0 else "-"
        assert table3.mark(errors, rival) == expected
        seen.add(expected)
    assert seen == {"+", "-", "0"}
    assert table3.mark(errors, errors) == "0"


def test_a_rerun_replaces_its_own_cells_and_keeps_the_others(tmp_path):
    run = report.Run("table3", tmp_path)
    run.save("a", "bagging", [{"error": 0.1}, {"error": 0.2}])
    run.save("a", "forest", [{"error": 0.3}, {"error": 0.4}])
    run.save("a", "forest", [{"error": 0.5}])
    assert list(run.load()["error"]) == [0.1, 0.2, 0.5]


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(2.5e-5, "25 µs"), (0.01234, "12.3 ms"), (1.0, "1 s"), (1234.5, "1,230 s")],
)
def test_durations_have_three_digits_and_a_unit(seconds, text):
    assert report.duration(seconds) == text


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_peak_memory_counts_what_a_call_has_freed_again_and_nothing_earlier():
    np.ones(20_000_000).sum()
    _, _, peak_mb = measure.measure(lambda: np.ones(5_000_000).sum(), budget=0)
    assert peak_mb == pytest.approx(40, abs=10)


def test_scale_reports_growth_as_a_ratio_to_the_base_case(tmp_path):
    run = report.Run("scale", tmp_path)
    figures = dict.fromkeys(scale.FIGURES, 2.0) | {"shape": "toy"}
    run.save("growth_base", "forest", [figures])
    run.save("growth_rows", "forest", [figures | {"fit_s": 24.0, "peak_mb": 5.0}])
    text = "\n".join(scale.report(run, run.load()))
    assert cells(text, "10 x rows") == ["12.00x", "2.50x"]


def test_reading_reports_a_share_of_the_fit_and_a_speed_ratio(tmp_path):
    run = report.Run("reading", tmp_path)
    run.save(
        "million_mixed", "forest", [{"call": "read", "s": 1}, {"call": "fit", "s": 8}]
    )
    for model, s in (("forest", 1e-4), ("random_forest", 5e-3)):
        run.save("one_row", model, [{"call": c, "s": s} for c in ("frame", "dict")])
    large, single = reading.report(run, run.load())
    assert "| 1 s | 8 s | 12.5% |" in large
    assert "| dict | 100 µs | 5 ms | 50 |" in single


def test_table3_shows_scikit_learns_error_beside_the_printed_one(
    tmp_path, command, monkeypatch
):
    X, y = datasets.make_table(60, 4)
    frame = pd.DataFrame(X).assign(target=y)
    write_set(tmp_path / "paper", frame, categorical=[])
    (tmp_path / "paper" / "table3.csv").write_text("dataset,bagging\ntoy,12.3\n")
    tree = DecisionTreeClassifier(random_state=0)
    monkeypatch.setitem(table3.MODELS, "bagging", models.Model("", lambda **_: tree))
    text = command("table3", "--data", tmp_path, "--models", "bagging").out
    splitters = [StratifiedKFold(10, shuffle=True, random_state=r) for r in (0, 1)]
    scores = np.concatenate([cross_val_score(tree, X, y, cv=cv) for cv in splitters])
    errors = 100 * (1 - scores)
    expected = f"{errors.mean():.1f} ± {errors.std(ddof=1):.1f} [12.3]"
    assert cells(text, "toy") == [expected]


def test_the_leaking_column_takes_subspaces_but_no_trees_from_the_full_fit():
    X, y = datasets.make_table(80, 6)
    source = MarginSubspaceClassifier(
        DecisionTreeClassifier(), n_estimators=9, n_subspaces=4, random_state=0
    ).fit(X, y)
    regrown = table3._Regrown(source, n_jobs=1, random_state=0).fit(X, 1 - y)
    features = [f for part in regrown.parts for f in part.estimators_features_]
    expected = source.estimators_features_
    assert sorted(map(list, features)) == sorted(map(list, expected))
    assert np.mean(regrown.predict_proba(X).argmax(axis=1) == 1 - y) > 0.9


def test_a_peer_that_is_not_installed_is_skipped_with_a_note(command, monkeypatch):
    absent = models.Model("Absent", RandomForestClassifier, module="no_such_module")
    monkeypatch.setitem(models.MODELS, "ydf", absent)
    output = command("accuracy", "--sets", "wine", "--models", "ydf", "extra_trees")
    assert "no_such_module is not installed" in output.err
    assert len(cells(output.out, "wine")) == 1


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["speed"], "unknown suite 'speed'"),
        (["table3", "--models", "ydf"], "unknown model 'ydf'"),
        (["accuracy", "--sets", "million"], "unknown set 'million'"),
        (["accuracy", "--data", "no_such_folder"], "index.json"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(command, capsys, args, message):
    with pytest.raises(SystemExit):
        command(*args)
    assert message in capsys.readouterr().err
