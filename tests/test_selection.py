"""Algorithm Context, the best penalised tree, and their paths."""

import itertools
import math

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_markov import VLMC, MarkovChain
from sklearn_markov._counting.rows import position_rows
from sklearn_markov._encoding import check_weights, encode_training, read_batch
from sklearn_markov._kernels.suffix_array import suffix_array
from sklearn_markov._tree.grow import Rule, grow_rows
from sklearn_markov.datasets import make_markov_chain

METHODS = st.sampled_from(["context", "ctm"])
DEPTHS = st.sampled_from([None, 0, 1, 3, 40])


def children(word, nodes):
    return [node for node in nodes if node and node[1:] == word]


def naive_context(X, cutoff, max_depth, min_count, weights):
    counts = naive.follower_counts(X, max_depth, weights)
    totals = {word: sum(counter.values()) for word, counter in counts.items()}

    def gain(word):
        return sum(
            n * math.log(n / totals[word] * totals[word[1:]] / counts[word[1:]][a])
            for a, n in counts[word].items()
        )

    strong = [w for w in counts if w and totals[w] >= min_count and gain(w) > cutoff + 1e-9]
    return {()} | {word[i:] for word in strong for i in range(len(word))}


def n_charged(X, nodes, contexts, weights=None):
    served = naive.partition(X, nodes, weights)
    inner = [served[word] for word in nodes - contexts]
    return len(contexts) + sum(len(c) > 1 or sum(c.values()) > 1 for c in inner)


@given(
    naive.samples(),
    st.sampled_from([0, 0.3, 1.1, 2.5]),
    DEPTHS,
    st.sampled_from([1, 2, 3]),
    st.booleans(),
)
def test_context_equals_naive(X, cutoff, max_depth, min_count, weighted):
    weights = [1.5 - 0.5 * i for i in range(len(X))] if weighted else None
    model = VLMC(cutoff, max_depth=max_depth, min_count=min_count).fit(X, None, weights)
    nodes, size = (
        naive_context(X, cutoff, max_depth, min_count, weights),
        len(model.alphabet_),
    )
    contexts = {word for word in nodes if len(children(word, nodes)) < size}
    fit = naive.partition_log_likelihood(X, nodes, weights)
    assert set(model.contexts_) == contexts
    assert model.log_likelihood_ == pytest.approx(fit, abs=1e-9)
    assert model.n_parameters_ == (size - 1) * n_charged(X, nodes, contexts, weights)
    assert model.aic(X, weights) == pytest.approx(
        2 * model.n_parameters_ - 2 * fit, abs=1e-8
    )


def all_trees(word, occurring):
    """Every tree that splits a word fully or not at all, and never only to rename it."""
    yield {word}
    below = children(word, occurring)
    for parts in (
        itertools.product(*(all_trees(c, occurring) for c in below)) if below else []
    ):
        yield {word}.union(*parts)


@given(naive.samples(3, 25), st.sampled_from([0.05, 0.4, 1.3, 3.0]))
def test_ctm_equals_brute_force(X, penalty):
    model = VLMC(penalty, method="ctm", max_depth=3 - any(2 in x for x in X)).fit(X)
    occurring = naive.follower_counts(X, model.max_depth)

    def value(nodes):
        leaves = {word for word in nodes if not children(word, nodes)}
        served = naive.partition(X, nodes)
        for word in nodes - leaves:
            below = children(word, nodes)
            if len(below) == 1 and below[0] in leaves and sum(served[word].values()) < 2:
                return -math.inf
        return naive.partition_log_likelihood(X, nodes) - penalty * n_charged(
            X, nodes, leaves
        )

    found = {word[i:] for word in model.contexts_ for i in range(len(word) + 1)}
    best = max(map(value, all_trees((), occurring)))
    assert value(found) == pytest.approx(best, abs=1e-9)
    charged = model.n_parameters_ / (len(model.alphabet_) - 1) if model.n_parameters_ else 1
    assert model.log_likelihood_ - penalty * charged == pytest.approx(best, abs=1e-9)


@given(naive.samples(), METHODS, DEPTHS)
def test_pruning_equals_fitting_afresh(X, method, max_depth):
    model = VLMC(method=method, max_depth=max_depth)
    path = model.cutoff_path(X)
    assert path.cutoffs[0] == 0
    assert path.depths[-1] == 0
    middles = (path.cutoffs + np.append(path.cutoffs[1:], 1e3)) / 2
    for i, cutoffs in enumerate(zip(path.cutoffs, middles, strict=True)):
        for cutoff in cutoffs:
            model.set_params(cutoff=cutoff).fit(X)
            found = len(model.contexts_), model.depth_, model.log_likelihood_, model.bic(X)
            listed = (
                path.n_contexts[i],
                path.depths[i],
                path.log_likelihoods[i],
                path.bic[i],
            )
            assert found == pytest.approx(listed, abs=1e-8)
    for name in ("aic", "bic"):
        model.set_params(cutoff=name).fit(X)
        assert getattr(model, name)(X) == pytest.approx(path[name].min(), abs=1e-8)


@pytest.mark.compiled
@pytest.mark.parametrize("seed", range(30))
def test_bic_is_exact_when_weak_nodes_are_left_out(seed):
    size, order = [2, 3, 4, 9, 30][seed % 5], seed % 3
    shape = (1, 6_000) if seed % 2 else (600, 10)
    X = make_markov_chain(
        *shape,
        order=order,
        n_symbols=size,
        concentration=4 ** (seed % 4),
        random_state=seed,
    )
    model, path = VLMC("bic").fit(X), VLMC().cutoff_path(X)
    assert model.bic(X) == pytest.approx(path.bic.min(), abs=1e-6)
    assert np.isclose(path.cutoffs, model.cutoff_).any()
    assert VLMC(model.cutoff_).fit(X).contexts_ == model.contexts_


@given(
    naive.samples(), METHODS, st.sampled_from(["aic", "bic", 0]), st.permutations("abcd")
)
def test_renaming_symbols_changes_no_tree(X, method, cutoff, names):
    renamed = [[None if a is None else names[a] for a in x] for x in X]
    model = VLMC(cutoff, method=method)
    expected = {tuple(names[a] for a in word) for word in model.fit(X).contexts_}
    assert set(model.fit(renamed).contexts_) == expected


@given(naive.samples(), st.sampled_from([0, 1, 2, 5, 40]))
def test_chain_equals_naive(X, order):
    model = MarkovChain(order).fit(X)
    nodes = set(naive.follower_counts(X, order))
    assert set(model.contexts_) == {word for word in nodes if not children(word, nodes)}
    assert model.log_likelihood_ == pytest.approx(naive.partition_log_likelihood(X, nodes))


@given(st.lists(st.integers(1, 3), min_size=1, max_size=12), st.integers(1, 9))
def test_suffix_array_equals_sorting(block, repeats):
    text = [*block * repeats, *block[:2], 0]
    expected = sorted(range(len(text)), key=lambda i: text[i:])
    assert suffix_array(np.array(text, np.int32)).tolist() == expected


@pytest.mark.parametrize("weights", [None, [0.1, 0.7], [1e-9, 1e9]])
@pytest.mark.parametrize("size", [2, 300])
def test_every_way_to_sort_gives_one_tree(size, weights):
    generator = np.random.default_rng(0)
    X = np.tile(generator.integers(2, size=5), (2, 60))
    X[generator.random(X.shape) < 0.012] = 1
    sequences = encode_training(
        read_batch(X), alphabet=range(size), weights=check_weights(weights, 2)
    )
    trees = [VLMC(0.2, max_depth=300, alphabet=range(size)).fit(X, None, weights)._tree]
    rule = Rule(300, min_count=2.0 - 1e-10, prunes_nodes=True, cutoff=0.2)
    growth = grow_rows(position_rows(sequences, fully_sorted=True), rule)
    trees.append(growth.pruned(growth.nodes["best_gain"] > 0.2))
    trees.append(VLMC(0.2, alphabet=range(size)).fit(X, None, weights)._tree)
    trees = [tree.without_openings for tree in trees]
    assert trees[0].shape.depth[-1] > (2 if weights else 30)
    for tree in trees[1:]:
        np.testing.assert_array_equal(tree.parent, trees[0].parent)
        np.testing.assert_array_equal(tree.shape.followers, trees[0].shape.followers)
        np.testing.assert_allclose(tree.counts, trees[0].counts)


@pytest.mark.compiled
@pytest.mark.parametrize("method", ["context", "ctm"])
def test_long_sample_recovers_its_tree(method):
    truth = VLMC.from_contexts(
        {
            "a": [0.1, 0.6, 0.3],
            "c": [0.5, 0.3, 0.2],
            "ab": [0.8, 0.1, 0.1],
            "bb": [0.1, 0.1, 0.8],
            "cb": [0.2, 0.7, 0.1],
        }
    )
    model = VLMC(method=method).fit(truth.sample(1, 50_000, random_state=0))
    assert model.contexts_ == truth.contexts_
    assert truth.divergence_rate(model) < 1e-3
