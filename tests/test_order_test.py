from collections import Counter

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy.stats import chisquare

from sklearn_markov.stats import make_surrogates, order_test


@pytest.mark.parametrize(
    ("name", "statistic", "df"),
    [("alofi_rain", 26.09575165, 12), ("bnrf1_eb", 84.03530489, 36)],
)
def test_pearson_reference(shared, name, statistic, df):
    x = (shared / f"data/sequences/{name}.txt").read_text().strip()
    result = order_test(x, 1, strategy="chi2")
    assert (result.statistic, result.df) == (pytest.approx(statistic), df)


@pytest.mark.parametrize("strategy", ["constrained-prob", "constrained-real", "typical"])
def test_renaming_changes_nothing(strategy):
    first, second = (
        order_test(X, 0, strategy=strategy, n_surrogates=19, random_state=0)
        for X in (["aabb", "bbaa"], ["bbaa", "aabb"])
    )
    np.testing.assert_allclose(first.null_distribution, second.null_distribution)


def test_stopping_early_does_not_look_like_too_few_surrogates():
    x = np.random.default_rng(0).integers(4, size=300)
    result = order_test(x, 1, stop_after=5, random_state=0)
    assert len(result.null_distribution) < 999
    assert result.min_pvalue == 0.001


def test_all_arrangements_are_equally_likely():
    counts = Counter(make_surrogates("abacada", 1, n_surrogates=600, random_state=0))
    assert len(counts) == 6
    assert chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize("dtype", ["category", "string", object])
def test_surrogates_keep_dtype_and_missing_rows(dtype):
    x = pd.Series(["abab", None, "bba"], dtype=dtype)
    pd.testing.assert_series_equal(make_surrogates(x, 1)[0], x)


def test_surrogates_of_an_iterator():
    assert make_surrogates(iter([0, 1, 0, 1]), 1) == [[0, 1, 0, 1]]


@pytest.mark.compiled
@pytest.mark.parametrize("backend", ["multiprocessing", "loky", "sequential"])
def test_every_back_end_gives_the_result_of_threads(backend):
    x = np.random.default_rng(0).integers(4, size=50_000)
    options = {"strategy": "constrained-real", "n_jobs": 2, "random_state": 0}
    expected = order_test(x, 1, n_surrogates=99, **options)
    with parallel_config(backend):
        found = order_test(x, 1, n_surrogates=99, verbose=True, **options)
    np.testing.assert_array_equal(found.null_distribution, expected.null_distribution)
