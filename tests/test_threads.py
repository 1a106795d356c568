"""Threads and the tables of small trees change no result."""

import threading
from contextlib import contextmanager
from unittest.mock import patch

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import parallel_config
from sklearn.base import clone

from sklearn_markov import (
    VLMC,
    BayesianContextTree,
    InterpolatedMarkovModel,
    MarkovChain,
    MarkovMixture,
    MarkovOrderSelector,
    MarkovOutlierDetector,
    MarkovTargetEncoder,
    VLMCClassifier,
    VLMCClassifierCV,
)
from sklearn_markov._kernels import threads
from sklearn_markov.datasets import make_markov_chain

MODELS = st.sampled_from(
    [
        MarkovChain(0),
        MarkovChain(1, end=9),
        MarkovChain(3, smoothing=0),
        VLMC(0.1),
        VLMC(0.1, method="ctm", max_depth=4),
        VLMC("bic", smoothing=0.5),
        BayesianContextTree(3),
        InterpolatedMarkovModel(2),
    ]
)


def sharing_everything():
    return patch.object(threads, "LEAST_SHARE", 1)


@contextmanager
def tabulating_everything():
    with patch.multiple("sklearn_markov._tree.machine", _STEPS_A_LEVEL=0, _STEPS_A_CELL=0):
        yield


def scores(model, X):
    return np.concatenate([model.score_samples(X), *model.score_positions(X)])


@given(naive.samples(max_sequences=6), MODELS, st.integers(2, 5), st.data())
def test_any_number_of_threads_gives_the_same_model(X, model, n_jobs, data):
    some = st.lists(st.sampled_from([1, 2, 0.3]), min_size=len(X), max_size=len(X))
    weights = data.draw(st.none() | some)
    one = clone(model).fit(X, sample_weight=weights)
    with sharing_everything():
        many = clone(model).set_params(n_jobs=n_jobs).fit(X, sample_weight=weights)
        found = scores(many, X)
    assert many.contexts_ == one.contexts_
    np.testing.assert_array_equal(many._tree.counts, one._tree.counts)
    np.testing.assert_array_equal(found, scores(one, X))


@pytest.mark.compiled
@pytest.mark.parametrize(
    ("estimator", "method"),
    [
        (MarkovChain(4), "score_samples"),
        (VLMC(), "score_samples"),
        (VLMC(1.0, method="ctm"), "score_samples"),
        (MarkovOrderSelector("bic", max_order=5), "score_samples"),
        (VLMCClassifier(), "predict_proba"),
        (VLMCClassifierCV(3, cv=3), "predict_proba"),
        (MarkovTargetEncoder(2), "transform"),
        (MarkovMixture(n_init=2, random_state=0), "predict_proba"),
        (MarkovOutlierDetector(MarkovChain()), "pvalues"),
    ],
    ids=repr,
)
def test_large_data_is_shared_out_with_the_same_result(estimator, method):
    sources = (
        make_markov_chain(150, 1_000, order=2, n_symbols=3, random_state=s) for s in (0, 1)
    )
    X, y, start = np.vstack(list(sources)), np.repeat([0, 1], 150), threading.Thread.start
    results, n_started = [], []
    for n_jobs in (None, 2):
        with patch.object(
            threading.Thread, "start", autospec=True, side_effect=start
        ) as spy:
            fitted = clone(estimator).set_params(n_jobs=n_jobs).fit(X, y)
            results.append(getattr(fitted, method)(X))
        n_started.append(spy.call_count)
    assert n_started[0] == 0 < n_started[1]
    np.testing.assert_array_equal(*results)


@pytest.mark.compiled
def test_long_repeats_in_threads():
    X = np.tile(np.random.default_rng(0).integers(3, size=5_000), (3, 20))
    X[1, 50_000] += 1
    assert VLMC(n_jobs=2).fit(X).contexts_ == VLMC().fit(X).contexts_


def test_n_jobs_means_what_it_does_in_joblib():
    def allowed(n_jobs):
        with threads.using_threads(n_jobs):
            return threads.n_threads(10**9)

    assert (allowed(None), allowed(3), allowed(-1)) == (1, 3, threads.cpu_count())
    with parallel_config(n_jobs=4):
        assert (allowed(None), allowed(1), threads.n_threads(10**9)) == (4, 1, 1)


@pytest.mark.parametrize("n_jobs", [0, 1.5, "all"])
def test_a_bad_n_jobs_is_named(n_jobs):
    with pytest.raises(ValueError, match="n_jobs must be None, a number of workers"):
        MarkovChain(n_jobs=n_jobs).fit(["abab"])


@pytest.mark.filterwarnings("ignore:Most of X")
@given(naive.samples(), naive.samples(max_symbols=5), MODELS)
def test_tables_score_and_draw_as_the_tree_does(X, new, model):
    model = clone(model).fit(X)
    expected, drawn = scores(model, new), model.sample(3, 60, 0, prefix=X[0])
    with tabulating_everything():
        np.testing.assert_allclose(scores(model, new), expected, rtol=1e-12)
        np.testing.assert_equal(model.sample(3, 60, 0, prefix=X[0]), drawn)
    assert len(model._predictor()._machine.nodes)
