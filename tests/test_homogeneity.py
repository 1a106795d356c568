import itertools

import numpy as np
import pytest
from scipy.stats import chi2_contingency

from sklearn_markov.datasets import make_markov_chain
from sklearn_markov.stats import homogeneity_test


def test_statistic_is_pearsons_standardised_over_all_relabellings():
    symbols = "aabacbca"

    def pearson(group):
        rest = [i for i in range(8) if i not in group]
        table = [
            [sum(symbols[i] == a for i in part) for a in "abc"] for part in (group, rest)
        ]
        return chi2_contingency(table, correction=False).statistic

    values = np.array(list(map(pearson, itertools.combinations(range(8), 3))))
    scores = (values - values.mean()) / values.std()
    X = [f"a{symbol}" for symbol in symbols]
    result = homogeneity_test(X[:3], X[3:], n_permutations=300, random_state=0)
    assert (result.statistic, result.df) == pytest.approx((scores[0], 2))
    assert set(result.null_distribution.round(6)) == set(scores.round(6))
    assert homogeneity_test(X[3:], X[:3], n_permutations=1).statistic == result.statistic


def test_different_chains_are_told_apart():
    X, Y = ["aab" * 9, "aba" * 9] * 4, ["abb" * 9, "bab" * 9] * 4
    assert homogeneity_test(X, Y, n_permutations=99, random_state=0).pvalue == 0.01


@pytest.mark.compiled
@pytest.mark.parametrize("lengths", [(100, 100), (300, 30)])
def test_differences_between_texts_are_no_evidence(lengths):
    generator = np.random.default_rng(0)

    def texts(n, length):
        return [generator.random(length) < share for share in generator.beta(4, 4, n)]

    pvalues = [
        homogeneity_test(
            texts(6, lengths[0]),
            texts(20, lengths[1]),
            n_permutations=19,
            random_state=generator,
        ).pvalue
        for _ in range(600)
    ]
    assert np.mean(np.array(pvalues) <= 0.05) <= 0.075


def test_too_few_sequences():
    X = make_markov_chain(3, 20, burn_in=0, random_state=0)
    assert (
        homogeneity_test(X[:1], X[1:], n_permutations=60, random_state=0).min_pvalue > 0.1
    )
    with pytest.raises(ValueError, match="split_sequence"):
        homogeneity_test(X[0], X[1])
