"""What ``verbose`` shows."""

import re
import sys

import pytest
import tqdm.auto
from numpy.testing import assert_array_equal
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB

from marginensemble import MarginEnsembleClassifier

X, y = load_iris(return_X_y=True)


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_each_stage_fills_a_bar_in_a_terminal(make, capsys, n_jobs):
    model = make(verbose=1, n_jobs=n_jobs).fit(X, y)
    out, err = capsys.readouterr()
    full = dict(re.findall(r"(\w+): 100%\S* (\d+)/\2", err))
    n_pilots = len(model.subspaces_) * model.n_pilot_estimators
    assert full == {"pilot": str(n_pilots), "programs": "2", "committee": "15"}
    assert not out


def test_bars_are_of_the_kind_that_tqdm_picks_for_a_notebook(make, monkeypatch):
    stages = []

    class Widget(tqdm.tqdm):
        def __init__(self, **options):
            super().__init__(**options, disable=True)
            stages.append(options["desc"])

    monkeypatch.setattr(tqdm.auto, "tqdm", Widget)
    make(verbose=1).fit(X, y)
    assert stages == ["pilot", "programs", "committee"]


def test_bars_do_not_change_the_model(make_any):
    shown, silent = (make_any(verbose=verbose).fit(X, y) for verbose in (1, 0))
    assert_array_equal(shown.oob_decision_function_, silent.oob_decision_function_)


def test_the_default_prints_nothing_and_needs_no_tqdm(make_any, capfd, monkeypatch):
    monkeypatch.setitem(sys.modules, "tqdm.auto", None)
    make_any().fit(X, y).predict(X)
    assert capfd.readouterr() == ("", "")


def test_the_missing_extra_is_named(make_any, monkeypatch):
    monkeypatch.setitem(sys.modules, "tqdm.auto", None)
    with pytest.raises(ImportError, match=r"tqdm.*\[progress\]"):
        make_any(verbose=1).fit(X, y)


def test_each_family_fills_a_bar(capsys):
    families = ["forest", "boosted", "kernel", GaussianNB()]
    MarginEnsembleClassifier(families, verbose=1).fit(X, y)
    full = dict(re.findall(r"(\w+): 100%\S* (\d+)/\2", capsys.readouterr().err))
    assert {"committee", "boosted", "kernel", "GaussianNB"} <= set(full)
