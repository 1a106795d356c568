"""The evidence kernels and the folds, against direct readings."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import follower_counts, positions, samples, suffix

from sklearn_markov._classify.counts import ClassCounts, terms_of
from sklearn_markov._classify.folds import plan_folds
from sklearn_markov._encoding import encode_new, encode_training, read_batch
from sklearn_markov._kernels.codes import UNSEEN

N_CLASSES = 3


def words_of(x, depth):
    pairs = positions([x])
    return {(suffix(h, depth), symbol) for h, symbol, _ in pairs if len(h) >= depth}


def naive_evidence(X, y, weights, alphabet, max_depth, x):
    x = [symbol if symbol in alphabet else None for symbol in x]
    own_weights = [list(weights * (y == k)) for k in range(N_CLASSES)]
    counts = [follower_counts(X, max_depth, own) for own in own_weights]
    sizes = np.maximum([sum(c.get((), {}).values()) for c in counts], 1e-9)
    shares = sizes / sizes.sum()

    def ratio(amounts, shrinkage):
        return np.log1p(amounts / shares / shrinkage) - math.log1p(sum(amounts) / shrinkage)

    evidence = np.zeros((max_depth + 1, 6, N_CLASSES))
    for depth, out in enumerate(evidence):
        for history, symbol, _ in positions([x]):
            followers = [c.get(suffix(history, depth), Counter()) for c in counts]
            seen = np.array([f[symbol] for f in followers])
            totals = np.array([f.total() for f in followers])
            out[0] += np.log(len(alphabet) * (seen + 0.5) / (totals + len(alphabet) / 2))
            out[1] += ratio(seen, 10) * (len(history) >= depth)
        training_words = [words_of(other, depth) for other in X]
        for word in words_of(x, depth):
            has_word = [word in words for words in training_words]
            once, tenfold = (
                ratio(np.bincount(y, weights * has_word, N_CLASSES), s) for s in (1, 10)
            )
            out[2:] += [once, once**2, tenfold, tenfold**2]
    return evidence.reshape(-1, N_CLASSES).T


@st.composite
def problems(draw):
    X = draw(samples(max_length=15, max_sequences=5))

    def column(values):
        each = st.lists(st.sampled_from(values), min_size=len(X), max_size=len(X))
        return np.array(draw(each))

    return X, column(range(N_CLASSES)), column([1.0, 0.25, 3.0, 300.0]), column([0, 1])


def encoded(X, weights=None):
    return encode_training(read_batch(X), weights=weights)


@given(problems(), samples(max_symbols=5, max_length=15), st.integers(0, 4))
def test_evidence_matches_its_definition(problem, new_X, depth):
    X, y, weights, _ = problem
    sequences = encoded(X, weights)
    counts, _ = ClassCounts.of(sequences, y, N_CLASSES, depth)
    new = encode_new(read_batch(new_X), sequences.alphabet, closed=False)
    alphabet = sequences.alphabet.tolist()
    expected = [naive_evidence(X, y, weights, alphabet, depth, x) for x in new_X]
    found = counts.evidence(terms_of(counts.shape, new, depth))
    np.testing.assert_allclose(found, expected, atol=1e-7)
    parts = new.split(counts.evidence(terms_of(counts.shape, new, depth, by_position=True)))
    np.testing.assert_allclose([part.sum(axis=0) for part in parts], expected, atol=1e-7)


@given(problems(), st.integers(0, 4))
def test_subtracting_a_fold_equals_recounting(problem, depth):
    X, y, weights, in_fold = problem
    sequences = encoded(X, weights)
    counts, lists = ClassCounts.of(sequences, y, N_CLASSES, depth)
    rest = counts.without(lists, np.flatnonzero(in_fold), y, weights)
    left, alphabet = weights * (1 - in_fold), sequences.alphabet.tolist()
    expected = [naive_evidence(X, y, left, alphabet, depth, x) for x in X]
    np.testing.assert_allclose(rest.evidence(lists), expected, atol=1e-7)
    is_unseen = rest.as_new(sequences).codes == sequences.size + UNSEEN
    gone = set(sequences.alphabet[sequences.codes[is_unseen]].tolist())
    assert gone == set(alphabet) - {symbol for _, symbol, _ in positions(X, list(left))}


@pytest.mark.parametrize("kind", ["near-copies", "groups"])
def test_twins_share_a_fold(kind):
    generator = np.random.default_rng(0)
    X, twins = generator.integers(2, 22, size=(2, 20, 60))
    if kind == "near-copies":
        twins[:, 2:] = X[:, 2:]
    X[:, -1] = twins[:, -1] = 100 + np.arange(20)  # names the pair
    groups = np.tile(np.arange(20), 2) if kind == "groups" else None
    plan = plan_folds(encoded(np.vstack((X, twins))), np.repeat([0, 1], 20), groups, 5)
    pairs = plan.sequences.codes[plan.sequences.offsets[1:] - 1]
    assert len(plan.splits) == 5
    for _, rows in plan.splits:
        assert list(Counter(pairs[rows]).values()) == [2] * 4
