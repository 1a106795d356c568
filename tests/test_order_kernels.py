from itertools import permutations

import numpy as np
import pytest
from scipy.special import gammaln
from scipy.stats import chi2_contingency, hypergeom

from sklearn_markov._kernels.tables import hypergeometric
from sklearn_markov.stats import order_test


@pytest.mark.parametrize("marked", [5, 40, 70])
@pytest.mark.parametrize("drawn", [30, 80])
@pytest.mark.compiled
def test_hypergeometric_follows_the_exact_distribution(marked, drawn):
    table = gammaln(np.arange(32) + 1.0)
    seeds = np.random.default_rng(0).integers(2**64, size=4000, dtype=np.uint64)
    draws = [hypergeometric(table, seed, marked, drawn, 100)[1] for seed in seeds]
    found = np.bincount(draws, minlength=101).cumsum() / len(seeds)
    exact = hypergeom.cdf(np.arange(101), 100, marked, drawn)
    assert np.abs(found - exact).max() < 1.95 / np.sqrt(len(seeds))  # level 0.001


def test_moments_equal_those_of_every_pairing():
    before, after = [0, 0, 0, 1, 1, 2], [0, 0, 1, 1, 1, 2]
    statistics = [
        chi2_contingency(np.histogram2d(before, other, 3)[0]).statistic
        for other in set(permutations(after))
    ]
    result = order_test(np.column_stack((before, after)), 0, strategy="chi2")
    mean = result.scale * result.effective_df
    assert mean == pytest.approx(np.mean(statistics))
    assert 2 * result.scale * mean == pytest.approx(np.var(statistics))
