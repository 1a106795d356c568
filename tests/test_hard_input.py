"""Large alphabets, long repeats, limits, interruptions and bare environments."""

import os
import pickle
import shutil
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import naive
import numpy as np
import pytest

import sklearn_markov
from sklearn_markov import (
    VLMC,
    BayesianContextTree,
    MarkovChain,
    MarkovOrderSelector,
    VLMCClassifier,
    VLMCClassifierCV,
)
from sklearn_markov.datasets import make_markov_chain

pytestmark = pytest.mark.compiled

MILLION = 1_000_000


def random_symbols(size, length):
    return np.random.default_rng(0).integers(size, size=length)


def peak_megabytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def run_python(code, **options):
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("size", [55, 300, 70_000])
def test_large_alphabets(size):
    cycle = np.random.default_rng(0).permutation(size)
    X = [np.tile(cycle, 4)]
    for model in (MarkovChain(1), MarkovChain(4), VLMC(5)):
        model.fit(X)
        assert model.log_likelihood_ == pytest.approx(0, abs=1e-6)
        assert model.predict([cycle[:9], cycle]).tolist() == [cycle[9], cycle[0]]
        assert np.isfinite(model.score(model.sample(1, 1_000, 0)))


@pytest.mark.parametrize(("size", "order"), [(5_000, 3), (4, 40)])
def test_memory_follows_the_contexts_seen(size, order):
    X = [random_symbols(size, 20_000).tolist()]
    model = MarkovChain(order).fit(X)
    assert peak_megabytes(lambda: model.fit(X).score(X)) < 400
    words = {tuple(X[0][i : i + order]) for i in range(20_000 - order)}
    assert {word for word in model.contexts_ if len(word) == order} == words


def test_a_fit_with_no_room_in_its_keys_matches_naive():
    X = [random_symbols(3, 300).tolist()]
    model = VLMC(1.5, alphabet=range(2**17)).fit(X)
    nodes = {word[i:] for word in model.contexts_ for i in range(len(word) + 1)}
    assert model.log_likelihood_ == pytest.approx(naive.partition_log_likelihood(X, nodes))


def with_noise(x, rate):
    return np.where(np.random.default_rng(1).random(len(x)) < rate, 0, x)


@pytest.mark.parametrize(
    ("make", "least_score"),
    [
        (lambda: np.zeros(MILLION, int), -1e-4),
        (lambda: np.arange(MILLION) % 2, -1e-4),
        (lambda: np.tile(random_symbols(4, 1_000), 1_000), -0.01),
        (lambda: np.tile(random_symbols(4, MILLION // 2), 2), -1.39),
        (lambda: np.arange(MILLION) == MILLION - 1, -1e-4),
        (lambda: with_noise(np.tile(random_symbols(4, 1_000), 1_000), 1e-3), -0.03),
    ],
    ids=["constant", "period 2", "period 1000", "block twice", "one run", "noisy period"],
)
def test_long_repeats(make, least_score):
    X, model = [make()], VLMC()
    assert peak_megabytes(lambda: model.fit(X)) < 700
    assert model.score(X) > least_score


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_AS")
def test_requests_that_cannot_fit_are_refused_under_a_memory_cap():
    code = """
import resource
import numpy as np, pytest
from sklearn_markov import *
from sklearn_markov.datasets import make_markov_chain
from sklearn_markov.stats import make_surrogates, order_test
x = np.random.default_rng(0).integers(4, size=10**7, dtype=np.uint8)
model = MarkovChain().fit([x[:99]])
resource.setrlimit(resource.RLIMIT_AS, (3 * 2**30,) * 2)
for request in [
    lambda: MarkovChain(10**9).fit(["abab"]),
    lambda: MarkovChain(900).fit([x]),
    lambda: MarkovChain(200).fit([x[:10**6]]),
    lambda: VLMC(max_depth=10**9).fit(["abab"]),
    lambda: BayesianContextTree(900).fit([x]),
    lambda: MarkovOrderSelector(max_order=10**9).fit(["abab"]),
    lambda: model.fit(np.broadcast_to(np.uint8(0), (10**6, 10**6))),
    lambda: model.fit([x] * 10**4),
    lambda: model.sample(10**6, 10**6),
    lambda: order_test("abab", 0, n_surrogates=10**12),
    lambda: make_surrogates(x, 1, n_surrogates=10**6),
    lambda: make_markov_chain(order=500),
]:
    with pytest.raises(ValueError, match="above the limit"):
        request()
print(model.predict_proba([[0]]).shape)
"""
    assert run_python(code, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}) == "(1, 4)\n"


def test_the_memory_limit_can_be_moved(monkeypatch):
    model = MarkovChain().fit(["abab"])
    monkeypatch.setenv("SKLEARN_MARKOV_MAX_GB", "0.001")
    with pytest.raises(ValueError, match="SKLEARN_MARKOV_MAX_GB"):
        model.sample(1, MILLION)


@pytest.mark.parametrize("model", [MarkovChain(), VLMC(), BayesianContextTree()], ids=repr)
def test_an_interrupted_fit_leaves_the_earlier_model(model, monkeypatch):
    expected = model.fit(["abab" * 9]).score_samples(["abba"])

    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("sklearn_markov._tree.tree.Tree.increments", interrupt)
    for method in ("fit", "partial_fit"):
        if hasattr(model, method):
            with pytest.raises(KeyboardInterrupt):
                getattr(model, method)([[1, 2, 3]])
    assert model.score_samples(["abba"]) == expected
    assert not hasattr(model, "n_features_in_")


@pytest.mark.parametrize(
    "model", [VLMC(), BayesianContextTree(), VLMCClassifierCV()], ids=repr
)
def test_threads_share_a_fitted_model(model):
    X, y = make_markov_chain(40, 500, order=3, random_state=0), [0, 1] * 20
    expected = model.fit(X, y).predict_proba(X)
    model.fit(X, y)  # nothing is cached when the threads start
    with ThreadPoolExecutor(8) as pool:
        for found in pool.map(model.predict_proba, [X] * 32):
            np.testing.assert_array_equal(found, expected)


@pytest.mark.skipif(sys.platform == "win32", reason="the home folder is not HOME")
def test_runs_with_nowhere_to_cache_and_no_optional_package(tmp_path):
    package = tmp_path / "sklearn_markov"
    source = Path(sklearn_markov.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
    # A file in place of each folder stops even root from writing there.
    for blocked in (package / "_kernels" / "__pycache__", tmp_path / "home"):
        blocked.touch()
    code = """
import sys
sys.modules.update(pandas=None, matplotlib=None, dask=None)
import sklearn_markov, sklearn_markov.plotting
from sklearn_markov.stats import conditional_entropy
print(sklearn_markov.__file__, conditional_entropy("ababab", 1))
"""
    environment = {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(tmp_path)}
    output = run_python(code, env=environment, cwd=tmp_path)
    assert output == f"{package / '__init__.py'} 0.0\n"
    assert not list(tmp_path.glob("**/*.nbi"))


@pytest.mark.parametrize(
    ("model", "shape"),
    [
        (MarkovChain(1_000), (1, 100_000)),
        (MarkovOrderSelector(max_order=1_000), (1, 100_000)),
        (MarkovOrderSelector(max_order=1_000), (5_000, 20)),
        (VLMCClassifierCV(), (9_000, 30)),
    ],
    ids=repr,
)
def test_a_refusal_comes_before_the_memory_is_taken(model, shape):
    def fit():
        with pytest.raises(ValueError, match="above the limit"):
            model.fit(random_symbols(4, shape), np.arange(shape[0]) // 3)

    assert peak_megabytes(fit) < 300


def test_a_high_order_on_short_sequences_is_not_refused():
    assert MarkovChain(1_000).fit(random_symbols(4, (5_000, 20))).depth_ == 19


def test_the_size_of_a_classifier_follows_its_data():
    def sizes(n_classes):
        X = np.random.default_rng(0).zipf(1.2, (n_classes, 100)).astype(str)
        classifier = VLMCClassifier()
        peak = peak_megabytes(lambda: classifier.fit(X, range(n_classes)))
        return np.array([peak, len(pickle.dumps(classifier))])

    assert (sizes(400) < 12 * sizes(40)).all()


@pytest.mark.parametrize("size", [20, 20_000])
def test_a_bayesian_tree_predicts_in_the_memory_of_its_fit(size):
    x, model = random_symbols(size, 200_000), BayesianContextTree()
    model.fit([x[:99]]).predict([x[:9]])
    fit = peak_megabytes(lambda: model.fit([x]))
    assert peak_megabytes(lambda: model.predict([x[:9]])) < 1.2 * fit


def test_predicting_makes_no_row_over_the_alphabet(monkeypatch):
    X = np.arange(200_000).reshape(-1, 2)
    model = MarkovChain(smoothing=0, alphabet=range(X.size)).fit(X)
    monkeypatch.setenv("SKLEARN_MARKOV_MAX_GB", "0.005")
    np.testing.assert_array_equal(model.predict(list(X[:, :1])), X[:, 1])
