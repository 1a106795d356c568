import itertools
from collections import Counter

import numpy as np
import pytest

from sklearn_markov.datasets import make_markov_chain
from sklearn_markov.stats import homogeneity_test


def naive_contrast(counts, labels):
    """For one context: the products of the residuals of all pairs of different units."""
    visits, n = counts.sum(axis=1), counts.sum()
    pooled = counts.sum(axis=0) / n
    residuals = (counts - np.outer(visits, pooled)) / np.sqrt(pooled)
    spreads = (residuals**2).sum(axis=1) / (1 - visits / n)
    factors = np.equal.outer(labels, labels) / np.bincount(labels, visits)[labels] - 1 / n
    excess = (factors * (residuals @ residuals.T)).sum() - np.diag(factors) @ spreads
    np.fill_diagonal(factors, 0)
    return excess / np.sqrt(2 * spreads @ factors**2 @ spreads / (len(pooled) - 1))


@pytest.mark.parametrize("weights", [None, [1.5, 1, 3, 0.2, 1, 2]])
@pytest.mark.parametrize("labels", [[0, 0, 1, 1, 1, 1], [0, 0, 1, 1, 2, 2]])
def test_statistic_and_permutations_equal_naive(labels, weights):
    X = ["aab", "abcc", "bca", "cab", "bbac", "ac"]
    counts = np.array([[Counter(x)[a] for a in "abc"] for x in X], float)
    counts *= np.reshape(weights or 1, (-1, 1))
    result = homogeneity_test(
        X, order=0, groups=labels, sample_weight=weights, random_state=0
    )
    assert result.statistic == pytest.approx(naive_contrast(counts, labels))
    assert result.df == 2 * max(labels)
    every = [naive_contrast(counts, list(p)) for p in set(itertools.permutations(labels))]
    assert set(result.null_distribution.round(6)) == set(np.round(every, 6))


def test_two_collections_equal_two_labels():
    X, w = list(make_markov_chain(9, 20, burn_in=0, random_state=0)), np.linspace(1, 2, 9)
    options = {"n_permutations": 19, "random_state": 0}
    results = [
        homogeneity_test(X, groups=list("pppqqqqqq"), sample_weight=w, **options),
        homogeneity_test(X[:3], X[3:], sample_weight=1e6 * w + 1e-4, **options),
        homogeneity_test(X[3:], X[:3], sample_weight=(w[3:], w[:3]), **options),
    ]
    for result in results:
        assert tuple(result) == pytest.approx(tuple(results[0]))


def test_whole_weights_equal_repeats():
    X, labels, weights = (
        np.array(["ab", "aab", "bba", "abab"]),
        np.arange(4) % 2,
        [3, 1, 0, 4],
    )
    options = {"n_permutations": 19, "random_state": 0}
    found = homogeneity_test(X, groups=labels, sample_weight=weights, **options)
    expected = homogeneity_test(X.repeat(weights), groups=labels.repeat(weights), **options)
    np.testing.assert_allclose(found.null_distribution, expected.null_distribution)


def chains(matrices, length, generator):
    """A sequence from each matrix."""
    X, limits = np.zeros((len(matrices), length), int), matrices.cumsum(axis=2)
    for t in range(1, length):
        X[:, t] = (
            generator.random((len(X), 1)) > limits[range(len(X)), X[:, t - 1], :-1]
        ).sum(1)
    return X


def share_rejected(draw, n_runs=300):
    generator = np.random.default_rng(0)
    runs = (draw(generator.dirichlet([2] * 4, 4), generator) for _ in range(n_runs))
    results = (homogeneity_test(n_permutations=19, random_state=0, **run) for run in runs)
    return np.mean([result.pvalue <= 0.05 for result in results])


@pytest.mark.compiled
def test_a_small_group_that_varies_more_is_no_evidence():
    def draw(matrix, generator):
        own = np.stack([generator.dirichlet(10 * row, 5) for row in matrix], axis=1)
        X = chains(np.array([*own, *[matrix] * 50]), 100, generator)
        return {"X": X[:5], "Y": X[5:]}

    assert share_rejected(draw) <= 0.10


@pytest.mark.compiled
def test_copies_move_together():
    def draw(matrix, generator):
        X, rows = chains(np.array([matrix] * 40), 50, generator), [*range(40), *range(20)]
        return {"X": X[rows], "groups": np.mod(rows, 2)}

    assert share_rejected(draw) <= 0.075


@pytest.mark.compiled
def test_three_weighted_groups_hold_the_level_and_show_a_difference():
    def draw(matrix, generator, shift=0.0):
        other = (1 - shift) * matrix + shift * np.eye(4)
        X = chains(np.array([matrix, matrix, other] * 100), 11, generator)
        return {
            "X": X,
            "groups": np.arange(300) % 3,
            "sample_weight": generator.lognormal(size=300),
        }

    assert share_rejected(draw) <= 0.075
    assert share_rejected(lambda *given: draw(*given, shift=0.3), 20) >= 0.9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Pass two groups"),
        ({"Y": ["ab"], "order": ["ab"]}, "any number as one X"),
        ({"groups": [0, 0, 0]}, "Only one group"),
        ({"groups": [0, 1]}, "2 labels for 3 sequences"),
        ({"groups": [0, 1, None]}, "missing labels"),
    ],
)
def test_bad_groups_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        homogeneity_test(["ab", "ba", "aab"], **arguments)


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
