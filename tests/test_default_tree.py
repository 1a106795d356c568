"""The default criterion, which charges a context for the followers that it has."""

import math
from collections import Counter

import corpora
import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold, cross_val_score

from sklearn_markov import VLMC, MarkovChain
from sklearn_markov.datasets import make_markov_chain

METHODS = ["context", "ctm"]


def naive_mdl(X, contexts, size, weights):
    nodes = {word[i:] for word in contexts for i in range(len(word) + 1)}
    residuals = naive.partition(X, nodes, weights)
    symbols = Counter()
    for _, symbol, weight in naive.positions(X, weights):
        symbols[symbol] += weight
    parameter, total = math.log(symbols.total()) / 2, 0.0
    for word in nodes:
        counts = residuals[word]
        if word in contexts or len(counts) > 1 or counts.total() > 1:
            names = sum(math.log(symbols.total() / symbols[symbol]) for symbol in counts)
            names = max(names - math.log(math.factorial(len(counts))), 0)
            precisions = sum(math.log(max(count, 1)) / 2 for count in counts.values())
            total += min(parameter + names + precisions, (size - 1) * parameter)
    return 2 * (total - naive.partition_log_likelihood(X, nodes, weights))


@given(naive.samples(6), st.sampled_from(METHODS), st.booleans())
def test_description_lengths_equal_naive(X, method, weighted):
    weights = [7.5 - 3.6 * i for i in range(len(X))] if weighted else None
    X[0] = [0, 1, *X[0]]
    model = VLMC(method=method, alphabet=range(9))
    path = model.cutoff_path(X, sample_weight=weights)
    chosen = naive_mdl(X, model.fit(X, sample_weight=weights).contexts_, 9, weights)
    for cutoff, mdl in zip(path.cutoffs, path.mdl, strict=True):
        contexts = model.set_params(cutoff=cutoff).fit(X, sample_weight=weights).contexts_
        assert mdl == pytest.approx(naive_mdl(X, contexts, 9, weights))
    if method == "context":
        assert chosen == pytest.approx(path.mdl.min())
    assert (path.mdl <= path.bic + 1e-9).all()


@pytest.mark.compiled
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(12))
def test_leaving_out_weak_nodes_keeps_the_optimum(method, seed):
    size, shape = [2, 4, 12, 60][seed % 4], [(1, 6_000), (600, 10)][seed % 2]
    X = make_markov_chain(*shape, n_symbols=size, concentration=0.2, random_state=seed)
    model = VLMC(method=method).fit(X)
    path = model.cutoff_path(X)
    assert path.mdl[
        np.searchsorted(path.cutoffs, model.cutoff_ + 1e-6) - 1
    ] == pytest.approx(path.mdl.min())
    assert VLMC(model.cutoff_, method=method).fit(X).contexts_ == model.contexts_


@pytest.mark.compiled
@pytest.mark.parametrize("method", METHODS)
def test_a_thousand_symbols_with_five_followers_each(method):
    generator = np.random.default_rng(0)
    followers = [generator.choice(1_000, 5, replace=False) for _ in range(1_000)]
    x = [0]
    for step in generator.integers(5, size=120_000):
        x.append(followers[x[-1]][step])
    train, test = [x[:100_000]], [x[100_000:]]
    model = VLMC(method=method).fit(train)
    assert model.depth_ == 1
    assert model.score(test) > MarkovChain(1).fit(train).score(test) - 0.1
    assert VLMC("bic", method=method).fit(train).depth_ == 0


@pytest.mark.compiled
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("size", "length"), [(30, 3_000), (1_000, 5_000), (1_000, 100_000)]
)
def test_noise_over_many_symbols_gets_no_context(method, size, length):
    x = np.random.default_rng(0).integers(size, size=length)
    assert VLMC(method=method).fit([x]).depth_ == 0


@pytest.mark.compiled
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("size", [2, 3, 4, 5])
def test_finds_small_trees_as_often_as_bic(method, size):
    generator, n_found = np.random.default_rng(size), Counter()
    words = [(a,) for a in range(1, size)] + [(a, 0) for a in range(size)]
    for length in [1_000, 20_000] * 40:
        rows = generator.dirichlet(np.ones(size), len(words))
        truth = VLMC.from_contexts(dict(zip(words, rows, strict=True)))
        X = truth.sample(1, length, generator)
        for cutoff in ("mdl", "bic"):
            n_found[cutoff] += (
                VLMC(cutoff, method=method).fit(X).contexts_ == truth.contexts_
            )
    assert n_found["mdl"] >= n_found["bic"] > 20


@pytest.mark.compiled
def test_event_logs(shared):
    train, test = corpora.event_log(shared, "helpdesk.csv")
    assert -VLMC(end="end").fit(train).score(test) <= 0.50
    train, test = corpora.event_log(shared, "permits.csv.gz")
    alphabet = {event for case in train + test for event in case}
    tree, chain = (
        -make(end="end", alphabet=alphabet).fit(train).score(test)
        for make in (VLMC, MarkovChain)
    )
    assert tree < chain < 4.31


@pytest.mark.compiled
@pytest.mark.parametrize(
    "folder", ["sequences", "synthetic", "downloads", "tasks", "portuguese"]
)
def test_no_corpus_is_predicted_much_better_by_bic_or_order_one(shared, folder):
    folds = KFold(5, shuffle=True, random_state=0)
    paths = [
        path for path in (shared / "data" / folder).iterdir() if path.suffix != ".conllu"
    ]
    assert paths
    for path in paths:
        X = corpora.sequences(path)[:3_000]
        default, bic, chain = (
            -cross_val_score(model, X, cv=folds).mean()
            for model in (VLMC(), VLMC("bic"), MarkovChain(1))
        )
        assert default <= min(1.01 * bic, 1.03 * chain), path.name


@pytest.mark.compiled
@pytest.mark.parametrize("n_kinds", [10, 300])
def test_simulated_event_logs(n_kinds):
    (train, source), (test, _) = (corpora.simulated_log(3_000, n_kinds, s) for s in (0, 1))
    default, bic, chain = (
        -model.set_params(end=-1, alphabet=range(n_kinds)).fit(train).score(test)
        for model in (VLMC(), VLMC("bic"), MarkovChain(1))
    )
    assert default <= min(1.01 * bic, 1.03 * chain, -1.1 * source.score(test))


@pytest.mark.compiled
def test_simulated_text():
    (train, _), (test, _) = (corpora.simulated_dialects(200, seed) for seed in (0, 1))
    default, bic, chain = (
        -m.fit(train).score(test) for m in (VLMC(), VLMC("bic"), MarkovChain(1))
    )
    assert default < min(bic, chain)
