"""Counting on a given tree, and pruning by any cost, against direct readings."""

import itertools
from collections import Counter

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_markov import VLMC, MarkovChain
from sklearn_markov._counting.on_tree import count_on
from sklearn_markov._encoding import encode_new, read_batch
from sklearn_markov._tree.prune import Costs, prune
from sklearn_markov._tree.tree import fill

MODELS = st.sampled_from([MarkovChain(2, alphabet=range(4)), VLMC(0.3, alphabet=range(4))])


def words_of(shape):
    return shape.words(np.arange(len(shape)), np.arange(shape.size))


def listed(counts, words):
    matrix = counts.matrix.tocoo()
    keys = zip(
        matrix.row, words[counts.nodes[matrix.col]], counts.symbols[matrix.col], strict=True
    )
    return dict(zip(keys, matrix.data, strict=True))


@given(naive.samples(), naive.samples(max_sequences=6), MODELS, st.integers(1, 6))
def test_counts_by_group_with_fractional_weights(X, new, model, n_groups):
    shape = model.fit(X)._tree.shape
    sequences = encode_new(read_batch(new), model.alphabet_, closed=True)
    groups, weights = np.arange(len(new)) % n_groups, 0.3 * np.arange(len(new))
    counts = count_on(shape, sequences.weighted(weights + 1), by=groups, weights=weights)
    words = words_of(shape)
    deepest, below = Counter(), Counter()
    for x, group, weight in zip(new, groups, weights * (weights + 1), strict=True):
        for history, symbol, _ in naive.positions([x], [weight]):
            word = naive.deepest(history, set(words))
            deepest[group, word, symbol] += weight
            below.update({(group, word[i:], symbol): weight for i in range(len(word) + 1)})
    assert listed(counts, words) == pytest.approx(deepest)
    assert counts.symbols[: len(shape.followers)].tolist() == shape.followers.tolist()

    filled = {}
    for group, tree in enumerate(fill(shape, counts)):
        transitions = (words[tree.shape.transition_nodes], tree.shape.followers)
        for word, symbol, count in zip(*transitions, tree.counts, strict=True):
            filled |= {(group, word, symbol): count} if count else {}
    assert filled == pytest.approx(below)


def test_contexts_reach_across_the_segments_of_a_sequence():
    model = MarkovChain().fit([[0, 1, 1, 0]])
    shape = model._tree.shape
    sequences = encode_new(read_batch([[0, 1, 1, 0]]), model.alphabet_, closed=True)
    counts = count_on(shape, sequences, by=np.array([0, 0, 0, 1, 1, 1]))
    expected = [(0, (), 0), (0, (0,), 1), (1, (1,), 1), (1, (1,), 0)]
    assert listed(counts, words_of(shape)) == dict.fromkeys(expected, 1)


@given(naive.samples(2), st.integers(0, 2**32))
def test_pruning_finds_the_cheapest_subtree(X, seed):
    tree = MarkovChain(3).fit(X)._tree
    costs = Costs(*np.random.default_rng(seed).normal(size=(2, len(tree))))
    costs.split[~tree.shape.complete] = np.inf

    def subtrees(node):
        yield costs.leaf[node], {node}
        if children := range(*tree.shape.child_starts[node : node + 2]):
            for parts in itertools.product(*map(subtrees, children)):
                own, nodes = zip(*parts, strict=True)
                yield costs.split[node] + sum(own), {node}.union(*nodes)

    least, nodes = min(subtrees(0))
    pruned, cost = prune(tree, costs)
    assert cost == pytest.approx(least)
    assert set(words_of(pruned.shape)) == set(words_of(tree.shape)[list(nodes)])
