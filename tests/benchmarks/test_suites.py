"""What the benchmark suites measure, and the arithmetic of their reports."""

import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import brier_score_loss, log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from benchmarks import (
    accuracy,
    datasets,
    interfaces,
    measure,
    models,
    reading,
    report,
    scale,
    table3,
)
from marginensemble import MarginSubspaceClassifier
from tests.benchmarks.samples import write_generated


def cells(text, label):
    """Return the cells of the first table row with this label."""
    line = next(line for line in text.splitlines() if line.startswith(f"| {label} |"))
    return [cell.strip() for cell in line.split("|")[2:-1]]


def test_encodings_learn_nothing_from_test_rows():
    train = pd.DataFrame({"c": ["a", "b", "a"], "x": [1.0, 3.0, np.nan]})
    test = pd.DataFrame({"c": ["z", "b"], "x": [np.nan, 100.0]})
    assert_array_equal(models.one_hot(train, test)[1], [[0, 0, np.nan], [0, 1, 100]])
    assert_array_equal(models.one_hot_filled(train, test)[1], [[0, 0, 2], [0, 1, 100]])
    assert_array_equal(models.integer_codes(train, test)[1], [[-1, 2], [1, 100]])
    assert list(models.categories(train, test)[1]["x0"].cat.codes) == [-1, 1]


def test_one_hot_gives_a_column_of_many_levels_32_columns():
    frame = pd.DataFrame({"c": [f"level {i}" for i in range(100)]})
    matrix, _ = models.one_hot(frame, frame)
    assert matrix.shape == (100, 32)
    assert_array_equal(matrix.sum(axis=1), 1)


def test_binary_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    y, p = rng.integers(2, size=50), rng.uniform(0.01, 0.99, 50)
    scores = measure.quality(y, np.column_stack([1 - p, p]), np.array([0, 1]))
    assert scores["error"] == np.mean((p > 0.5) != y)
    assert scores["log_loss"] == pytest.approx(log_loss(y, p))
    assert scores["brier"] == pytest.approx(2 * brier_score_loss(y, p))


def test_a_class_missing_from_training_gets_probability_zero():
    proba = np.array([[1.0, 0.0], [1.0, 0.0], [0.0, 1.0]])
    scores = measure.quality(np.array([0, 1, 2]), proba, np.array([0, 2]))
    expected = {"error": 1 / 3, "log_loss": np.log(1000) / 3, "brier": 2 / 3}
    assert scores == pytest.approx(expected)


def test_business_is_scored_on_the_first_of_four_folds(tmp_path, command, monkeypatch):
    X, y = write_generated(tmp_path / "business", 200)

    def make(**common):
        return RandomForestClassifier(41, oob_score=True, **common)

    monkeypatch.setitem(models.MODELS, "random_forest", models.Model("", make))
    text = command("accuracy", "--data", tmp_path, "--models", "random_forest").out
    train, test = next(StratifiedKFold(4, shuffle=True, random_state=0).split(X, y))
    forest = make(random_state=0).fit(X[train], y[train])
    score = forest.score(X[test], y[test])
    row = dict(zip(cells(text, ""), cells(text, "Random forest"), strict=True))
    assert row["Error %"] == f"{100 * (1 - score):.2f}"
    assert row["Out-of-bag gap"] == f"{100 * (forest.oob_score_ - score):+.2f}"
    assert next((tmp_path / "out").glob("*.png")).read_bytes().startswith(b"\x89PNG")


def test_models_are_compared_on_the_sets_that_all_of_them_ran(tmp_path):
    saved = pd.DataFrame(
        [
            ("a", "forest", 0.015, 0.09, 1.0),
            ("a", "random_forest", 0.075, 0.39, 8.0),
            ("b", "forest", 0.195, 0.5, 2.0),
            ("b", "random_forest", 0.095, 0.5, 1.0),
            ("c", "forest", 0.9, 9.0, 100.0),
        ],
        columns=["set", "model", "error", "log_loss", "fit_s"],
    ).assign(collection="wider", brier=0.5, oob_gap=0, batch_s_per_row=1, one_row_s=1)
    text = "\n".join(accuracy.report(report.Run("accuracy", tmp_path), saved))
    row = dict(zip(cells(text, ""), cells(text, "MarginForest"), strict=True))
    assert row["Error %"] == "10.50"
    assert row["Error ratio"] == f"{np.sqrt(0.25 * 2):.3f}"
    assert row["Log-loss ratio"] == "0.500"
    against = cells(text, "`wider`: MarginForest against Random forest")
    assert against == ["1", "1", "2.00x", "1.00x", "1.00x", "0.50x (b)"]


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


def test_scale_reports_two_threads_against_one_beside_new_processes(tmp_path):
    run = report.Run("scale", tmp_path)
    figures = dict.fromkeys(scale.FIGURES, 3.0)
    run.save("100k", "forest", [figures])
    run.save("100k_two_threads", "forest", [figures | {"fit_s": 2.0}])
    run.save("start", "forest", [{"first_s": 8.0, "later_s": 1.5}])
    text = "\n".join(scale.report(run, run.load()))
    assert "2 s (1.50x)" in cells(text, "100,000 x 30, 2 threads")
    assert cells(text, "MarginForest") == ["8 s", "1.5 s"]


def test_the_forest_takes_every_timed_call_but_the_out_of_bag_bound(
    command, monkeypatch
):
    monkeypatch.setitem(interfaces.SETS, "small", 60)
    monkeypatch.setattr(interfaces, "in_fresh_process", lambda call, *args: call(*args))
    monkeypatch.setattr(interfaces, "measure", lambda call, *_: (call(), 0.002, 150))
    output = command("interfaces", "--models", "forest", "--sets", "small")
    refusals = [line for line in output.err.splitlines() if " refuses " in line]
    assert [line for line in refusals if "`oob_bound`" not in line] == []
    for call in ("`fit`, Arrow", "ONNX run", "`GammaSearchDisplay`"):
        assert cells(output.out, call) == ["2 ms (150 MB)"]


def test_theory_reports_a_bound_above_the_test_error(tmp_path, command):
    write_generated(tmp_path / "business", 160)
    text = command("theory", "--data", tmp_path, "--models", "subspace").out
    error, oob_bound, smaller_error, holdout_bound = map(float, cells(text, "toy"))
    assert error < oob_bound
    assert smaller_error < holdout_bound
    assert cells(text, "MarginSubspace")[0] == "1"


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
    X, y = write_generated(tmp_path / "paper", 60, "sonar")
    tree = DecisionTreeClassifier(random_state=0)
    monkeypatch.setitem(table3.MODELS, "bagging", models.Model("", lambda **_: tree))
    text = command("table3", "--data", tmp_path, "--models", "bagging").out
    splitters = [StratifiedKFold(10, shuffle=True, random_state=r) for r in (0, 1)]
    scores = np.concatenate([cross_val_score(tree, X, y, cv=cv) for cv in splitters])
    errors = 100 * (1 - scores)
    expected = f"{errors.mean():.1f} ± {errors.std(ddof=1):.1f} [23.4]"
    assert cells(text, "sonar") == [expected]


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


def test_a_peer_that_is_not_installed_is_skipped(tmp_path, command, monkeypatch):
    write_generated(tmp_path / "business", 40)
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    chosen = ["--models", "lightgbm", "random_forest"]
    output = command("accuracy", "--data", tmp_path, *chosen)
    assert "Skipping lightgbm, which is not installed" in output.err
    assert len(cells(output.out, "toy")) == 1


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["speed"], "unknown suite 'speed'"),
        (["table3", "--models", "onedal"], "unknown model 'onedal'"),
        (["accuracy", "--sets", "million"], "unknown set 'million'"),
        (["accuracy", "--data", "no_such_folder"], "index.json"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(command, capsys, args, message):
    with pytest.raises(SystemExit):
        command(*args)
    assert message in capsys.readouterr().err
