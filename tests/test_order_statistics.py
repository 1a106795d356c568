"""Statistics and null distributions, against direct computation."""

import itertools
import signal
import subprocess
import sys
import time
from collections import Counter, defaultdict

import naive
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from joblib import parallel_config
from scipy.stats import chi2, chi2_contingency, chisquare, random_table

from sklearn_markov.datasets import make_markov_chain
from sklearn_markov.stats import (
    conditional_entropy,
    homogeneity_test,
    make_surrogates,
    order_test,
)

SURROGATES = ["constrained-prob", "constrained-real", "typical"]
every_strategy = pytest.mark.parametrize("strategy", [*SURROGATES, "chi2"])


def full_contexts(X, order, circular=False):
    counts = defaultdict(Counter)
    for run in (run for x in X for run in naive.runs(x)):
        for i in range(0 if circular else order, len(run)):
            counts[tuple(run[j % len(run)] for j in range(i - order, i))][run[i]] += 1
    return counts


def naive_entropy(X, order, circular=False):
    counters = full_contexts(X, order, circular).values()
    return -sum(map(naive.max_log_likelihood, counters)) / sum(c.total() for c in counters)


@given(naive.samples(), st.integers(0, 3), st.booleans())
def test_statistics_equal_naive(X, order, circular):
    counts = full_contexts(X, order + 1, circular)
    assume(counts)
    expected = [naive_entropy(X, m, circular) for m in range(order + 2)]
    assert conditional_entropy(X, range(order + 2), circular=circular) == pytest.approx(
        expected
    )
    n, free = (
        sum(c.total() for c in counts.values()),
        sum(len(c) - 1 for c in counts.values()),
    )
    corrected = conditional_entropy(
        X, order + 1, circular=circular, correction="miller-madow"
    )
    assert corrected == pytest.approx(expected[-1] + free / (2 * n))

    pearson, df = 0, 0
    for word in {context[1:] for context in counts}:
        rows = [row for context, row in counts.items() if context[1:] == word]
        table = [[row[a] for a in set().union(*rows)] for row in rows]
        result = chi2_contingency(table, correction=False)
        pearson, df = pearson + result.statistic, df + result.dof
    test = order_test(X, order, strategy="chi2", circular=circular)
    assert (test.statistic, test.df) == pytest.approx((pearson, df), abs=1e-9)
    for strategy in SURROGATES:
        test = order_test(
            X, order, strategy=strategy, n_surrogates=5, circular=circular, random_state=0
        )
        assert test.statistic == pytest.approx(expected[-1])
        assert (
            test.pvalue
            == (1 + np.sum(test.null_distribution <= test.statistic + 1e-10)) / 6
        )


@pytest.mark.parametrize("strategy", SURROGATES[1:])
@pytest.mark.parametrize("circular", [False, True])
@pytest.mark.parametrize("size", [3, 60])
def test_null_distribution_is_that_of_the_surrogates(strategy, circular, size):
    X = [
        [*row[:40], None, *row[40:]]
        for row in np.random.default_rng(0).integers(size, size=(2, 99)).tolist()
    ]
    options = {
        "strategy": strategy,
        "n_surrogates": 3,
        "circular": circular,
        "random_state": 0,
    }
    expected = [naive_entropy(s, 2, circular) for s in make_surrogates(X, 1, **options)]
    assert order_test(X, 1, **options).null_distribution == pytest.approx(expected)


@pytest.mark.compiled
@pytest.mark.parametrize(
    "table",
    [[[2, 0, 1], [1, 2, 0], [0, 1, 3]], [[14, 9], [11, 20]], [[9, 6], [8, 9], [4, 12]]],
    ids=["dealt", "drawn", "drawn in turn"],
)
def test_redrawn_tables_have_their_exact_probabilities(table):
    table = np.array(table)
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    law, exact = random_table(rows, columns), Counter()
    splits = (
        [c for c in itertools.product(range(n + 1), repeat=len(columns)) if sum(c) == n]
        for n in rows
    )
    for cells in itertools.product(*splits):
        if (np.sum(cells, axis=0) == columns).all():
            logs = sum(
                naive.max_log_likelihood(+Counter(dict(enumerate(r)))) for r in cells
            )
            exact[round(-logs / table.sum(), 9)] += law.pmf(cells)
    X = [list(cell) for cell, n in np.ndenumerate(table) for _ in range(n)]
    drawn = Counter(
        order_test(X, 0, n_surrogates=40_000, random_state=0).null_distribution.round(9)
    )
    assert set(drawn) <= set(exact)
    common = [value for value in exact if exact[value] > 2e-4]
    observed, expected = [drawn[v] for v in common], np.array([exact[v] for v in common])
    assert chisquare(observed, expected * sum(observed) / expected.sum()).pvalue > 1e-3


def test_large_tables_agree_with_the_textbook_test():
    x = np.random.default_rng(0).choice(3, 1_500, p=[0.7, 0.2, 0.1])
    test = order_test(x, 0, strategy="chi2")
    assert test.pvalue == pytest.approx(chi2.sf(test.statistic, 4), abs=0.005)
    assert order_test(x, 0, random_state=0).pvalue == pytest.approx(test.pvalue, abs=0.07)


@every_strategy
def test_hard_cases(strategy):
    def run(x, order, **options):
        return order_test(
            x, order, strategy=strategy, random_state=0, n_surrogates=19, **options
        )

    advancing = run((np.random.default_rng(0).random(300) > 0.6).cumsum() % 3, 1)
    assert advancing.df == 3
    assert 0 < advancing.pvalue <= 1
    assert np.isfinite(list(run("zabbabaab", 1))).all()
    assert tuple(run(list("zabbabaab"), 1)) == tuple(run("zabbabaab", 1))
    assert run(["aab", "bba"], 0).statistic == run([[*"aab", None, *"bba"]], 0).statistic
    for nothing_to_compare in (run("xyzxyzx", 1), run("aaaa", 0), run("ab", 0)):
        assert (nothing_to_compare.pvalue, nothing_to_compare.min_pvalue) == (1, 1)
    with pytest.raises(ValueError, match="3 symbols in a row"):
        run("ab", 1)


@pytest.mark.compiled
@pytest.mark.parametrize("strategy", SURROGATES)
def test_p_is_never_zero(strategy):
    assert order_test("aabb" * 50, 1, strategy=strategy, n_surrogates=99).pvalue == 0.01


@pytest.mark.compiled
@pytest.mark.parametrize("strategy", ["chi2", *SURROGATES[:2]])
@pytest.mark.parametrize(
    ("shares", "length", "order"), [([0.25] * 4, 1_000, 4), ([0.96, 0.04], 150, 1)]
)
def test_true_nulls_are_seldom_rejected(strategy, shares, length, order):
    generator = np.random.default_rng(0)
    samples = generator.choice(len(shares), (500, length), p=shares)
    options = {"strategy": strategy, "n_surrogates": 19, "random_state": generator}
    assert (
        np.mean([order_test(x, order, **options).pvalue <= 0.05 for x in samples]) <= 0.075
    )


@pytest.mark.compiled
@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_results_do_not_depend_on_the_workers(backend):
    X = make_markov_chain(60, 500, order=2, n_symbols=4, random_state=0)

    def run(n_jobs):
        shared = {"n_jobs": n_jobs, "random_state": 0}
        tests = [
            order_test(X, 3, strategy=s, n_surrogates=301, **shared) for s in SURROGATES
        ]
        tests.append(homogeneity_test(X[:30], X[30:], 4, **shared))
        return [
            make_surrogates(X, 1, n_surrogates=99, **shared),
            *(t.null_distribution for t in tests),
        ]

    with parallel_config(backend):
        for found, expected in zip(run(2), run(1), strict=True):
            np.testing.assert_array_equal(found, expected)


def test_progress_is_shown_only_on_request(capsys):
    order_test("abaabbab", 0, n_surrogates=9)
    assert not capsys.readouterr().out
    order_test("abaabbab", 0, n_surrogates=9, verbose=True)
    assert "9 of 9" in capsys.readouterr().out


@pytest.mark.compiled
@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_run_of_hours(n_jobs):
    code = f"""
import signal
from sklearn_markov import datasets, stats
signal.signal(signal.SIGINT, signal.default_int_handler)
x = datasets.make_markov_chain(1, 10**6)
stats.order_test(
    x, 1, strategy="constrained-real", n_surrogates=10**6, n_jobs={n_jobs}, verbose=True
)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as process:
        try:
            process.stdout.read(1)
            time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=30)[1]
        finally:
            process.kill()
