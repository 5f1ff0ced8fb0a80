"""Vote margins and Kroon's margins, as functions of arrays."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from marginensemble import margins


def test_vote_margins_have_the_reference_values():
    votes = np.array([[5.0, 3, 2]] * 3 + [[0, 0, 0]])
    expected = [0.2, -0.2, -0.3, np.nan]
    assert_allclose(margins.vote_margins(votes, [0, 1, 2, 0]), expected)
    assert_allclose(margins.vote_margins(votes / 10, [0, 1, 2, 0]), expected)
    assert_array_equal(votes[0], [5, 3, 2])


def test_the_distribution_includes_its_threshold_and_the_risk_does_not():
    sample = [0.5, -1, np.nan, 0, 0.5]
    assert_allclose(margins.margin_distribution(sample, [-2, 0, 0.5]), [0, 0.5, 1])
    assert_allclose(margins.margin_risk(sample, [0, 0.5, 0.6]), [0.25, 0.5, 1])


def test_line_margins_are_signed_distances_from_the_threshold():
    assert_allclose(margins.line_margins([2, 2, -1], [1, -1, -1]), [2, -2, 1])
    assert_allclose(margins.line_margins([0.9], [-1], threshold=0.5), [-0.4])
    squashed = margins.line_margins([3, 0], [1, 1], threshold=1, squash=np.tanh)
    assert_allclose(squashed, [np.tanh(3) - np.tanh(1), -np.tanh(1)])


def test_sphere_margins_do_not_hide_errors():
    outputs = np.array([[3, 4], [0, 1], [3, 4]])
    assert_allclose(margins.sphere_margins(outputs, [1, 1, -1], radius=2), [-3, 1, 3])
    moved = margins.sphere_margins(outputs + 7, [1, 1, -1], center=[7, 7], radius=2)
    assert_allclose(moved, [-3, 1, 3])


def test_generalized_margins_reproduce_the_sphere_with_any_labels():
    rng = np.random.default_rng(0)
    outputs, y = rng.normal(size=(50, 3)), rng.choice([-1, 1], 50)
    general = margins.generalized_margins(
        outputs,
        np.where(y == 1, "in", "out"),
        distance=lambda e: np.abs(np.linalg.norm(e, axis=1) - 1.5),
        decide=lambda e: np.where(np.linalg.norm(e, axis=1) <= 1.5, "in", "out"),
    )
    assert_allclose(general, margins.sphere_margins(outputs, y, radius=1.5))


def test_committee_margins_have_the_reference_values():
    scores = [[3, -1, 2, -4, 0.5]]
    found = [margins.committee_margins(scores, [1], quorum=j)[0] for j in range(1, 6)]
    assert_allclose(found, [5.5, 2.5, 0.5, -1, -5])
    both = margins.committee_margins([[1, 2], [-1, -2]], [1, 1], quorum=2)
    assert_allclose(both, [1, -3])


@pytest.mark.parametrize("quorum", range(1, 6))
def test_a_committee_margin_is_the_distance_to_the_nearest_opposite_orthant(quorum):
    rng = np.random.default_rng(quorum)
    scores, y = rng.integers(-4, 5, size=(60, 5)), rng.choice([-1, 1], 60)
    orthants = np.array(list(product([False, True], repeat=5)))
    for row, label, margin in zip(
        scores, y, margins.committee_margins(scores, y, quorum=quorum), strict=True
    ):
        positive = np.sum(row >= 0) >= quorum
        opposite = orthants[(orthants.sum(axis=1) >= quorum) != positive]
        distance = ((opposite != (row >= 0)) @ np.abs(row)).min()
        assert margin == (distance if positive == (label == 1) else -distance)


def test_epsilon_insensitive_margins_have_the_reference_values():
    found = margins.epsilon_insensitive_margins([1.2, 2, 0], [1, 1, 1], epsilon=0.5)
    assert_allclose(found, [0.3, -0.5, -0.5])


@pytest.mark.parametrize(
    ("name", "arguments", "options", "message"),
    [
        ("vote_margins", ([[1, 2]], [-1]), {}, "class index"),
        ("vote_margins", ([[1, 2]], ["a"]), {}, "class index"),
        ("margin_risk", ([0.5], np.nan), {}, "gamma must be a number"),
        ("line_margins", ([1, 2], [0, 1]), {}, r"must hold -1 and \+1"),
        ("line_margins", ([1, 2], [1]), {}, "y must have shape"),
        ("line_margins", ([np.nan], [1]), {}, "must be finite"),
        ("line_margins", ([1], [1]), {"squash": np.negative}, "must not decrease"),
        ("sphere_margins", ([[1, 2]], [1]), {"radius": -1}, "radius must be"),
        ("sphere_margins", ([[1]], [1]), {"radius": 1, "center": [0, 0]}, "center has"),
        ("committee_margins", ([[1, 2]], [1]), {"quorum": 3}, "at most the 2"),
        ("epsilon_insensitive_margins", ([1], [1]), {"epsilon": 0}, "positive"),
        (
            "generalized_margins",
            ([-1.0], [1]),
            {"distance": np.asarray, "decide": np.sign},
            "unsigned",
        ),
    ],
)
def test_bad_arguments_are_refused(name, arguments, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(margins, name)(*arguments, **options)
