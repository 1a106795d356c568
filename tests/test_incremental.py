"""Learning in parts, on one machine and on a cluster."""

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import Parallel, delayed, parallel_config
from sklearn.base import clone

from sklearn_markov import (
    VLMC,
    BayesianContextTree,
    MarkovChain,
    MarkovMixture,
    VLMCClassifier,
    merge_models,
)
from sklearn_markov.datasets import make_markov_chain
from sklearn_markov.stats import (
    goodness_of_fit,
    homogeneity_test,
    make_surrogates,
    order_test,
)

MODELS = [
    MarkovChain(0),
    MarkovChain(2),
    VLMC(0.5, max_depth=30),
    VLMC("aic", method="ctm", max_depth=3),
    BayesianContextTree(3),
]


def assert_same(found, expected, X):
    assert found.alphabet_.tolist() == expected.alphabet_.tolist()
    assert found.contexts_ == expected.contexts_
    assert found.log_likelihood_ == expected.log_likelihood_
    np.testing.assert_array_equal(found.score_samples(X), expected.score_samples(X))


@given(naive.samples(2), naive.samples(5), st.sampled_from(MODELS))
def test_parts_give_the_fit_of_the_whole(first, second, model):
    X = first + second
    whole = clone(model).fit(X)
    assert_same(merge_models(clone(model).fit(part) for part in (second, first)), whole, X)
    assert_same(clone(model).fit(first).partial_fit(second), whole, X)
    stepwise = clone(model).partial_fit(first)
    for x in second:
        stepwise.partial_fit([x])
    assert_same(stepwise, whole, X)


def test_what_cannot_merge_is_named():
    chain = MarkovChain().fit(["abab"])
    with pytest.raises(ValueError, match="at least one"):
        merge_models([])
    with pytest.raises(ValueError, match="set max_depth"):
        merge_models([VLMC().fit(["abab"])])
    with pytest.raises(ValueError, match="same parameters"):
        merge_models([chain, MarkovChain(2).fit(["abab"])])
    with pytest.raises(ValueError, match="Call fit"):
        chain.set_params(order=2).partial_fit(["ab"])
    assert not hasattr(VLMC(), "partial_fit")


def distributed_work():
    X = make_markov_chain(400, 500, order=2, n_symbols=4, random_state=0)
    shared = {"n_jobs": 2, "random_state": 0}
    model = VLMC(max_depth=4)
    shards = Parallel(2)(delayed(clone(model).fit)(part) for part in np.split(X, 4))
    return [
        order_test(X, 3, **shared).null_distribution,
        order_test(
            X, 2, strategy="constrained-real", n_surrogates=30, **shared
        ).null_distribution,
        make_surrogates(X, 2, strategy="typical", n_surrogates=9, **shared),
        homogeneity_test(X[:200], X[200:], 3, **shared).null_distribution,
        VLMC("smc", method="ctm", max_depth=4, n_resamples=40, **shared).fit(X).cutoff_,
        goodness_of_fit(MarkovChain(3).fit(X), X, **shared).null_distribution,
        MarkovMixture(2, **shared).fit(X.reshape(-1, 20)).weights_,
        VLMCClassifier(n_jobs=2).fit(X, [0, 1] * 200).predict_proba(X),
        merge_models(shards).score_samples(X) - model.fit(X).score_samples(X),
    ]


@pytest.mark.compiled
def test_a_dask_cluster_gives_the_local_results():
    distributed = pytest.importorskip("distributed")
    with parallel_config("sequential"):
        expected = distributed_work()
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, processes=True, **settings) as cluster,
        distributed.Client(cluster) as client,
        distributed.get_task_stream(client) as stream,
        parallel_config("dask"),
    ):
        found = distributed_work()
    assert len({task["worker"] for task in stream.data}) == 2
    assert len(stream.data) >= 18
    assert not expected[-1].any()
    for remote, local in zip(found, expected, strict=True):
        np.testing.assert_array_equal(remote, local)


@pytest.mark.parametrize("model", [VLMC(), VLMCClassifier()], ids=repr)
def test_a_model_without_partial_fit_says_why(model):
    with pytest.raises(AttributeError, match="set max_depth"):
        model.partial_fit(["ab"], [0])
