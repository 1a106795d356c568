"""The mixture: its kernel against dense EM, and what it recovers."""

import csv
import pickle

import corpora
import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from sklearn_markov import (
    VLMC,
    BayesianContextTree,
    InterpolatedMarkovModel,
    MarkovChain,
    MarkovMixture,
    analysis,
    export_text,
)
from sklearn_markov._kernels.em import run_em
from sklearn_markov._mixture.counts import sequence_counts
from sklearn_markov.datasets import make_markov_chain
from sklearn_markov.metrics import bic_scorer

TWO = ["abababab", "babababa", "abababba", "aaaabbbb", "bbbbaaaa"] * 10


@given(naive.samples(3, 15, 5), st.integers(1, 3), st.booleans())
def test_an_iteration_equals_dense_em(X, k, is_shared):
    model, rng = MarkovChain().fit(X), np.random.default_rng(0)
    weights, start = rng.uniform(1, 2, len(X)), rng.dirichlet(np.ones(k), len(X))
    shapes = [model._tree.without_openings.shape] * (1 if is_shared else k)
    data = sequence_counts(shapes, model._read_new(X).weighted(weights))
    size, code = (
        len(model.alphabet_),
        {a: i for i, a in enumerate(model.alphabet_.tolist())},
    )
    counts = np.zeros((len(X), size + 1, size))
    for i, x in enumerate(X):
        for history, a, _ in naive.positions([x]):
            counts[i, code[history[-1]] if history else size, code[a]] += 1
    sums = np.einsum("ik,i,iab->kab", start, weights, counts)
    kept, lower = sums - 0.75 * sums.clip(max=1), sums.clip(max=1).sum(axis=1) + 0.5
    totals = sums.sum(axis=2, keepdims=True) + 3
    left = totals - kept.sum(axis=2, keepdims=True)
    rows = (
        kept + left * (lower / lower.sum(axis=1, keepdims=True))[:, np.newaxis]
    ) / totals
    scores = np.einsum("iab,kab->ik", counts, np.log(rows)) + np.log(
        weights @ start / weights.sum()
    )
    run = run_em(data, start, 1, 0.0)
    assert run.objective == pytest.approx(weights @ logsumexp(scores, axis=1))
    np.testing.assert_allclose(run.responsibilities, softmax(scores, axis=1), atol=1e-12)


@given(
    naive.samples(3, 15, 6),
    st.sampled_from([MarkovChain(2, smoothing=0), VLMC(end=9), BayesianContextTree(2)]),
)
def test_any_data_gives_a_mixture_that_can_be_stored(X, model):
    X = [x for x in X if naive.runs(x)] * 3
    mixture = MarkovMixture(3, estimator=model, n_init=1, tol=0.01, random_state=0).fit(X)
    mixture = pickle.loads(pickle.dumps(mixture))
    assert mixture.weights_.sum() == pytest.approx(1)
    assert np.isfinite(mixture.score_samples(X)).all()
    assert mixture.lower_bound_ == pytest.approx(mixture.score(X))
    np.testing.assert_allclose(mixture.predict_proba([*X, [], [7, 1, 0]]).sum(axis=1), 1)


def simulated(shares, n, seed):
    y = np.random.default_rng(seed).choice(len(shares), n, p=shares)
    sources = [
        make_markov_chain(n, 80, order=1 + k % 2, n_symbols=3, random_state=seed + k)
        for k in range(len(shares))
    ]
    return np.array(sources)[y, np.arange(n)], y


@pytest.mark.compiled
@pytest.mark.parametrize(
    "shares", [[1], [0.8, 0.2], [0.4, 0.3, 0.2, 0.1], [0.3, 0.25, 0.15, 0.1, 0.1, 0.1]]
)
def test_bic_finds_the_sources_and_their_trees(shares):
    X, y = simulated(shares, 400, 10)
    mixture = MarkovMixture("bic", estimator=VLMC(), random_state=0).fit(X)
    assert mixture.n_components_ == len(shares)
    labels = mixture.predict(X)
    assert adjusted_rand_score(y, labels) > 0.9
    depths = [
        mixture.estimators_[np.bincount(labels[y == k]).argmax()].depth_
        for k in range(len(shares))
    ]
    assert depths[:2] == [1, 2][: len(shares)]
    assert mixture.bic(X) == pytest.approx(mixture.results_["bic"].min())


@pytest.mark.compiled
def test_workers_and_row_order_change_nothing():
    X, _ = simulated([0.5, 0.3, 0.2], 2_000, 0)
    first, second = (
        MarkovMixture(3, n_jobs=n_jobs, random_state=0).fit(rows).score_samples(X)
        for n_jobs, rows in ((1, X), (2, X[::-1]))
    )
    np.testing.assert_array_equal(first, second)


def test_criteria_and_weights():
    mixture = MarkovMixture(n_init=2, random_state=0).fit(TWO[:5], sample_weight=[10] * 5)
    assert mixture.n_parameters_ == 2 * 3 + 1
    assert mixture.aic(TWO) == pytest.approx(14 - 2 * mixture.score_samples(TWO).sum())
    assert mixture.bic(TWO) - mixture.aic(TWO) == pytest.approx(7 * (np.log(50) - 2))
    assert bic_scorer(mixture, TWO[:5]) == pytest.approx(-mixture.bic(TWO))


def test_components_are_models(capsys):
    model = MarkovChain(end="$")
    mixture = MarkovMixture(estimator=model, n_init=2, random_state=0, verbose=True)
    assert mixture.fit_predict(iter(TWO)).tolist() == [0, 0, 0, 1, 1] * 10
    assert "2 of 2" in capsys.readouterr().out
    assert "MarkovChain" in export_text(mixture.estimators_[1])
    assert analysis.first_passage(
        mixture.estimators_[0], [""], "$"
    ).mean_steps == pytest.approx(9, abs=0.1)
    top = pd.DataFrame(mixture.top_contexts(1))
    assert (top["context"].str[0] == top["symbol"]).tolist() == [False, True]
    X, y = mixture.sample(300)
    assert y.mean() == pytest.approx(0.4, abs=0.1)
    assert (mixture.predict(X) == y).mean() > 0.7


@pytest.mark.compiled
def test_a_deep_tree_does_not_hide_the_mixture():
    mixture = MarkovMixture(estimator=VLMC(), random_state=0).fit(TWO)
    assert mixture.weights_.min() > 0.15


def test_limits_are_reported():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert not MarkovMixture(max_iter=1, n_init=1).fit(TWO).converged_
    with pytest.warns(UserWarning, match="max_components=2"):
        MarkovMixture("bic", max_components=2, n_init=2, random_state=0).fit(TWO)
    with pytest.warns(UserWarning, match="Scale them"):
        MarkovMixture("bic", n_init=1, max_components=2).fit(TWO, sample_weight=[0.02] * 50)
    with pytest.raises(ValueError, match="find_change_points"):
        MarkovMixture().fit(["abab"])
    with pytest.raises(TypeError, match="must be a MarkovChain"):
        MarkovMixture(estimator=InterpolatedMarkovModel()).fit(TWO)


@pytest.mark.compiled
def test_real_clicks_and_surnames(shared):
    X = corpora.sequences(shared / "data/sequences/msnbc323.txt")
    for seed in range(10):
        mixture = MarkovMixture(3, estimator=MarkovChain(smoothing=0), random_state=seed)
        assert mixture.fit(X).score_samples(X).sum() >= -54_129
    names = pd.read_csv(
        shared / "data/tasks/surnames.tsv",
        sep="\t",
        quoting=csv.QUOTE_NONE,
        keep_default_na=False,
    )
    names = names.query("split == 'train' and label in ['Japanese', 'Italian', 'German']")
    mixture = MarkovMixture(3, estimator=MarkovChain(end="$"), random_state=0)
    assert (
        adjusted_rand_score(names["label"], mixture.fit_predict(names["sequence"])) >= 0.8
    )
