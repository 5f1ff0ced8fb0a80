"""Rules as text, followed by an interpreter that knows nothing else of the tree."""

import ast
import re
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB

from marginensemble import MarginForestClassifier, MarginSubspaceClassifier, export

SIZES = ["S", "M", "L"]
ODD_NAME, ODD_LEVEL = "net\npay <= $", "two\r\nlines\u2028\x1b[0m"
NAME = r"'[^']*'|\w+"


def mixed_table(n_rows, seed):
    rng = np.random.default_rng(seed)
    draws = rng.random((8, n_rows))
    X = pd.DataFrame(
        {
            ODD_NAME: draws[0] * 1e-7,
            "stamp": 1.7e9 + draws[1] * 50,
            "town": np.array(["Oslo", ODD_LEVEL, "7", "Rome"])[
                (draws[2] * 4).astype(int)
            ],
            "day": np.datetime64("2024-01-01") + (draws[3] * 400).astype(int),
            "wait": (draws[4] * 5e5).astype("m8[s]"),
            "size": pd.Categorical.from_codes((draws[5] * 3).astype(int), SIZES, True),
            "serial": 2**60 + (draws[6] * 1000).astype(int),
            "grade": pd.Categorical((draws[7] * 3).astype(int)),
        }
    )
    for name in X.columns[:6]:
        X.loc[rng.random(n_rows) < 0.1, name] = None
    return X, np.array(["low", "mid\n", "top"])[np.digitize(draws.sum(0), [3.6, 4.4])]


def read_name(text):
    return ast.literal_eval(text) if text.startswith("'") else text


def read_like(cell, text):
    """Read a printed value as one of the cell's type."""
    if isinstance(cell, pd.Timestamp):
        return pd.Timestamp(text)
    if isinstance(cell, pd.Timedelta):
        days, _, clock = text.rpartition(", ")
        return pd.Timedelta(days or 0) + pd.Timedelta(clock)
    return int(text) if isinstance(cell, int) else float(text)


def term_value(term, row, notes, example):
    if match := re.fullmatch(rf"code\(({NAME})\)", term):
        codes = eval(notes[term].removeprefix("is "), {"missing": None, "unseen": ...})
        cell = row[read_name(match[1])]
        return codes.get(None if pd.isna(cell) else cell, codes[...])
    if term == "rank(size)":
        name, note = "size", notes[term]
        cell = None if pd.isna(row[name]) else float(SIZES.index(row[name]))
        unit, origin, like = "", None, 0.0
    else:
        match = re.fullmatch(rf"(\w*)\(({NAME}) - (.*)\)", term)
        unit, written, origin = match.groups() if match else ("", term, None)
        name, note = read_name(written), notes[written]
        cell, like = row[name], example[name]
    limits = re.search("between (.*) and (.*), and is (.*) if missing", note).groups()
    low, high, middle = (read_like(like, text) for text in limits)
    cell = middle if pd.isna(cell) else min(max(cell, low), high)
    if origin is not None:
        cell -= read_like(like, origin)
    return cell / pd.Timedelta(**{unit: 1}) if unit else cell


def slack(condition, row, notes, example):
    """Return by how much a row meets a condition: infinite unless it is a sum."""
    if " * " in condition:
        total, sign, limit = re.fullmatch(r"(.*) (<=|>) (\S+)", condition).groups()
        parts = re.split(r"(?:^| )([-+]? ?[\d.e+-]+) \* ", total)[1:]
        excess = -float(limit) + sum(
            float(factor.replace(" ", "")) * term_value(term, row, notes, example)
            for factor, term in zip(parts[::2], parts[1::2], strict=True)
        )
        return excess if sign == ">" else -excess
    pattern = rf"({NAME}) (<=|>|in|not in|is not|is) (.*?)( or missing( or unseen)?)?"
    name, verb, text, or_missing, _ = re.fullmatch(pattern, condition).groups()
    cell = row[read_name(name)]
    if verb.startswith("is"):
        holds = pd.isna(cell) == (verb == "is")
    elif pd.isna(cell):
        holds = bool(or_missing)
    elif verb.endswith("in"):
        holds = (cell in ast.literal_eval(text)) == (verb == "in")
    elif name == "size":
        holds = (SIZES.index(cell) > SIZES.index(read_name(text))) == (verb == ">")
    else:
        holds = (cell > read_like(cell, text)) == (verb == ">")
    return np.inf if holds else -np.inf


def follow(text, X):
    """Yield the line at the end of each row's path, or None if it grazed a sum."""
    rules, _, notes = text.partition("\n\nIn sums:\n")
    notes = dict(re.findall(rf"^  (\w+\(.*?\)|{NAME}) (.*)", notes, re.M))
    lines, below, path = [], defaultdict(list), [None]
    for number, line in enumerate(rules.splitlines()):
        indent, content = line.split("|--- ", 1)
        path[len(indent) // 4 + 1 :] = [number]
        below[path[-2]].append(number)
        lines.append(content)
    example = X.dropna().to_dict("records")[0]
    for row in X.to_dict("records"):
        place, least = None, np.inf
        while len(below[place]) == 2:
            left, right = (slack(lines[n], row, notes, example) for n in below[place])
            assert left == -right
            place, least = below[place][bool(right > 0)], min(least, abs(left))
        yield lines[below[place][0]] if least > 0.01 else None


def assert_rules_predict(model, X):
    for member, columns in zip(
        model.estimators_, model.estimators_features_, strict=True
    ):
        own = X.iloc[:, columns]
        answers = zip(member.predict(own), member.predict_proba(own), strict=True)
        leaves = list(follow(export.to_text(member), X))
        assert leaves.count(None) < 0.2 * len(X)
        for leaf, (label, shares) in zip(leaves, answers, strict=True):
            if leaf is not None:
                assert leaf.startswith(f"class {label.item()!r} (")
                assert f"{label.item()!r} {100 * shares.max():.3g}%" in leaf


@pytest.mark.parametrize("style", ["coarse", "random", "oblique", "wide_oblique"])
def test_following_the_rules_gives_the_members_answers(style):
    model = MarginForestClassifier(3, styles=style, n_subspaces=2, random_state=0)
    X, _ = mixed_table(150, seed=1)
    X.loc[:9, "town"] = "unseen"
    X.loc[10:19, "stamp"] += 1000
    assert_rules_predict(model.fit(*mixed_table(400, seed=0)), X)


def test_scikit_learns_trees_and_unnamed_columns_have_rules_too():
    model = MarginSubspaceClassifier(n_estimators=4, n_subspaces=3, random_state=0)
    assert_rules_predict(model.fit(*mixed_table(300, 0)), mixed_table(100, 1)[0])
    X, y = make_classification(200, 4, random_state=0)
    assert_rules_predict(model.fit(X, y), pd.DataFrame(X).add_prefix("x"))


def test_dates_and_levels_read_as_the_user_wrote_them():
    days = np.datetime64("2024-03-01") + np.arange(200) % 2 * 2
    model = MarginForestClassifier(1, styles="greedy", random_state=0)
    model.fit(pd.DataFrame({"day": days}), days > days[0])
    assert "|--- day <= 2024-03-02" in export.to_text(model.estimators_[0])
    towns = np.array(["Oslo", ODD_LEVEL] * 100)
    model.fit(pd.DataFrame({ODD_NAME: towns}), towns)
    lines = export.to_text(model.estimators_[0]).splitlines()
    assert len(lines) == 4
    assert all(line.isprintable() for line in lines)


def test_max_depth_sums_up_what_it_cuts_off():
    model = MarginForestClassifier(1, styles="greedy", random_state=0)
    member = model.fit(*mixed_table(300, seed=0)).estimators_[0]
    whole, cut = export.to_text(member), export.to_text(member, max_depth=2)
    assert len(cut.splitlines()) == 10
    n_hidden = sum(map(int, re.findall(r"(\d+) more split", cut)))
    assert n_hidden + 3 == whole.count("class ") - 1
    weights = [sum(map(float, re.findall(r"weight (\d+)", t))) for t in (whole, cut)]
    assert weights == [len(model.estimators_samples_[0])] * 2


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_tree_without_splits_is_one_line(make):
    member = make().fit(np.ones((10, 2)), ["only"] * 10).estimators_[0]
    assert re.fullmatch(r"\|--- class 'only' \(.*\)", export.to_text(member))


def test_what_has_no_rules_is_refused():
    X, y = make_classification(60, 4, random_state=0)
    model = MarginSubspaceClassifier(GaussianNB(), 3, n_subspaces=2).fit(X, y)
    with pytest.raises(TypeError, match=r"estimators_\[0\]"):
        export.to_text(model)
    with pytest.raises(ValueError, match=r"not a single decision tree.*explain"):
        export.to_text(model.estimators_[0])
    with pytest.raises(ValueError, match="max_depth"):
        export.to_text(model.estimators_[0], max_depth=-1)
