from collections import Counter

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_markov import START
from sklearn_markov._counting.words import count_words, merge_counts
from sklearn_markov._encoding import check_weights, encode_training, label_codes, read_batch
from sklearn_markov._tree.full import full_tree


def encode(X, weights=None, alphabet=None):
    return encode_training(
        read_batch(X), alphabet=alphabet, weights=check_weights(weights, len(X))
    )


def listed(words, alphabet):
    labels = [*alphabet.tolist(), START, "gap"]
    digits = [tuple(row) for row in np.transpose(
        [words.digit(d) for d in range(words.depth + 1)]).tolist()]  # fmt: skip
    assert digits == sorted(set(digits))
    named = [tuple(labels[code] for code in row) for row in digits]
    return dict(zip(named, words.counts.tolist(), strict=True))


def naive_words(X, depth, weights=None):
    counts = Counter()
    for history, symbol, weight in naive.positions(X, weights, mark_starts=True):
        filling = () if history[:1] == (START,) else ("gap",)
        history = (*filling, *history)
        counts[(*(history[::-1] + history[:1] * depth)[:depth], symbol)] += weight
    return counts


@given(naive.samples(), st.sampled_from([0, 1, 2, 3, 20, 21, 45]), st.booleans())
def test_counts_equal_naive(X, depth, weighted):
    weights = [0.5 + i for i in range(len(X))] if weighted else None
    sequences = encode(X, weights)
    words = count_words(sequences, depth)
    assert listed(words, sequences.alphabet) == naive_words(X, depth, weights)


@given(naive.samples(), st.sampled_from([0, 1, 5, 20, 21, 31]))
def test_shortening_equals_counting_again(X, depth):
    sequences = encode(X)
    words = count_words(sequences, 33).shortened(depth)
    assert listed(words, sequences.alphabet) == naive_words(X, depth)


@given(naive.samples(2), naive.samples(5), st.sampled_from([0, 2, 25]))
def test_parts_over_other_alphabets_merge(first, second, depth):
    alphabet = encode(first + second).alphabet
    parts = [
        count_words(part, depth).recoded(
            label_codes(part.alphabet.tolist(), alphabet), len(alphabet)
        )
        for part in map(encode, (first, second))
    ]
    assert listed(merge_counts(parts), alphabet) == naive_words(first + second, depth)


@pytest.mark.parametrize("size", [254, 255, 256, 300])
def test_alphabets_around_one_byte(size):
    X = [np.random.default_rng(0).integers(size, size=2_000).tolist()]
    sequences = encode(X, alphabet=range(size))
    for depth in (0, 1, 8):
        words = count_words(sequences, depth)
        assert listed(words, sequences.alphabet) == naive_words(X, depth)


@given(naive.samples(), st.integers(0, 4), st.data())
def test_a_full_tree_has_the_counts_of_every_context(X, order, data):
    weights = [data.draw(st.sampled_from([1, 0.5])) for _ in X]
    sequences = encode_training(read_batch(X), weights=np.array(weights, float))
    tree = full_tree(count_words(sequences, order or 1), order)
    words = tree.shape.words(tree.shape.transition_nodes, sequences.alphabet)
    pairs = zip(words, sequences.alphabet[tree.shape.followers], strict=True)
    expected = naive.follower_counts(X, order, weights)
    assert dict(zip(pairs, tree.counts, strict=True)) == {
        (word, symbol): n for word in expected for symbol, n in expected[word].items()
    }
    firsts = [weight for past, _, weight in naive.positions(X, weights) if not past]
    assert tree.first_counts.sum() == sum(firsts)
