"""Drawing bags."""

import numpy as np
import pytest
from scipy.stats import binom

from marginensemble._method.bags import Bags


@pytest.mark.parametrize(
    ("share", "replace", "law"),
    [(1.0, True, binom(50, 1 / 50)), (0.8, False, binom(1, 0.8))],
    ids=["bootstrap", "subsample"],
)
def test_bags_have_the_distribution_that_they_should(share, replace, law):
    seeds = np.arange(4000, dtype=np.uint64)
    counts = Bags(50, seeds, np.full(4000, share), np.full(4000, replace)).counts()
    shares = np.bincount(counts.ravel(), minlength=4)[:4] / counts.size
    np.testing.assert_allclose(shares, law.pmf(range(4)), atol=0.005)
    np.testing.assert_allclose(counts.mean(axis=0), law.mean(), atol=0.07)
    assert abs(np.corrcoef(counts[1:].ravel(), counts[:-1].ravel())[0, 1]) < 0.01
