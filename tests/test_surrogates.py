import itertools
from collections import Counter

import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from sklearn_markov import MarkovChain
from sklearn_markov.stats import make_surrogates


def words(run, length, circular):
    ring = tuple(run) * (length + 1 if circular else 1)
    n_words = len(run) if circular else len(run) - length + 1
    return Counter(ring[i : i + length] for i in range(n_words))


def is_surrogate(new, old, order, circular):
    same_words = words(new, order + 1, circular) == words(old, order + 1, circular)
    return same_words and tuple(new[:order]) == tuple(old[:order])


@given(
    naive.samples(),
    st.integers(0, 4),
    st.booleans(),
    st.sampled_from(["constrained-real", "typical"]),
)
def test_openings_gaps_and_words_are_kept(X, order, circular, strategy):
    options = {"strategy": strategy, "circular": circular, "random_state": 0}
    for surrogate in make_surrogates(X, order, n_surrogates=3, **options):
        for new, old in zip(surrogate, X, strict=True):
            assert [a is None for a in new] == [a is None for a in old]
            for run, original in zip(naive.runs(new), naive.runs(old), strict=True):
                assert run[:order] == original[:order]
                assert strategy == "typical" or is_surrogate(run, original, order, circular)


@pytest.mark.compiled
@pytest.mark.parametrize("circular", [False, True])
@pytest.mark.parametrize(
    ("X", "order"),
    [(["aabc"], 0), (["abcacbbab"], 1), (["aababbaaabb"], 2), (["abaab", "bcabac"], 1)],
)
def test_shuffles_are_uniform_over_the_full_enumeration(X, order, circular):
    def possible(x):
        candidates = itertools.product(set(x), repeat=len(x))
        return ["".join(c) for c in candidates if is_surrogate(c, x, order, circular)]

    everything = list(itertools.product(*map(possible, X)))
    n = 300 * len(everything)
    drawn = make_surrogates(X, order, n_surrogates=n, circular=circular, random_state=0)
    counts = Counter(map(tuple, drawn))
    assert len(everything) > 1
    assert set(counts) == set(everything)
    assert chisquare(list(counts.values())).pvalue > 1e-3


@pytest.mark.compiled
def test_typical_surrogates_follow_the_fitted_chain():
    x = "aabacbcabbca"
    drawn = make_surrogates(x, 1, strategy="typical", n_surrogates=4_000, random_state=0)
    found, expected = (
        MarkovChain(smoothing=0).fit(X).predict_proba(list("abc")) for X in (drawn, [x])
    )
    np.testing.assert_allclose(found, expected, atol=0.015)


ROW = [3, 1, 1, 2, 3, 1]


@pytest.mark.parametrize(
    "x",
    [
        "abçaba",
        b"abcaba",
        ROW,
        tuple(ROW),
        np.array(ROW, np.int16),
        np.array([[*ROW, np.nan], [np.nan, *ROW]]),
        np.array(["abca", "ba"]),
        np.ma.masked_equal(ROW, 2),
        [np.array(ROW), np.array(ROW[:3])],
        ["abca", list("bab"), ("a", "c")],
        pd.Series(ROW, list("uvwxyz"), name="state"),
        pd.Series(["abca", None, "ba"]),
        pd.Index(ROW),
        pd.Categorical(ROW),
        pd.DataFrame([ROW, ROW[::-1]]),
        pd.DataFrame([ROW, ROW[::-1]]).astype("category"),
    ],
    ids=lambda x: type(x).__name__,
)
def test_the_only_surrogate_is_a_copy_of_the_container(x):
    (copy,) = make_surrogates(x, 6)
    assert type(copy) is type(x)
    assert repr(copy) == repr(x)
    assert type(make_surrogates(x, 0, random_state=0)[0]) is type(x)


def test_tables_are_not_sequences():
    with pytest.raises(ValueError, match="tables of counts, not sequences"):
        make_surrogates("abab", 1, strategy="constrained-prob")
