"""The evidence kernels and the folds, against direct readings."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import follower_counts, positions, samples, suffix

from sklearn_markov._classify.evidence import ClassCounts
from sklearn_markov._classify.splitter import plan_folds
from sklearn_markov._encoding import encode_new, encode_training, read_batch
from sklearn_markov._kernels.codes import UNSEEN
from sklearn_markov._kernels.evidence import N_KINDS

N_CLASSES, N_POSITIONS = 3, 2


def marked(x):
    x = list(x)
    while x and x[-1] is None:
        x.pop()
    return ["^", *x, "$"] if x else []


def terms_of(x, depth):
    """The distinct words of one depth; then the first, the last, and those by position."""
    words = [tuple(x[i - depth : i + 1]) for i in range(depth, len(x))]
    placed = list(enumerate(x[: N_POSITIONS + 1])) * (depth == 0)
    return [
        {w for w in part if None not in w}
        for part in (words, words[:1], words[-1:], placed)
    ]


def naive_evidence(X, y, weights, alphabet, max_depth, x):
    x = marked(symbol if symbol in alphabet else None for symbol in x)
    X, size = list(map(marked, X)), len(alphabet) + 2
    own_weights = [list(weights * (y == k)) for k in range(N_CLASSES)]
    counts = [follower_counts(X, max_depth, own) for own in own_weights]
    sizes = np.maximum([sum(c.get((), {}).values()) for c in counts], 1e-9)
    n_sequences = np.bincount(y, weights, N_CLASSES).clip(1e-9)

    def ratio(amounts, shrinkage, totals=sizes):
        shares = totals / totals.sum()
        return np.log1p(amounts / shares / shrinkage) - math.log1p(sum(amounts) / shrinkage)

    evidence = np.zeros((max_depth + 1, N_KINDS, N_CLASSES))
    for depth, out in enumerate(evidence):
        for history, symbol, _ in positions([x]):
            followers = [c.get(suffix(history, depth), Counter()) for c in counts]
            seen = np.array([f[symbol] for f in followers])
            totals = np.array([f.total() for f in followers])
            out[0] += np.log(size * (seen + 0.5) / (totals + size / 2))
            out[1] += ratio(seen, 10) * (len(history) >= depth)
        training = [terms_of(other, depth) for other in X]
        for kind, terms in enumerate(terms_of(x, depth)):
            for term in terms:
                has_term = [term in own[kind] for own in training]
                having = np.bincount(y, weights * has_term, N_CLASSES)
                if kind:
                    out[6 + kind] += ratio(having, 1, n_sequences)
                else:
                    once, tenfold = ratio(having, 1), ratio(having, 10)
                    alone = np.log1p(having) * (having == having.sum())
                    out[2:7] += [once, once**2, tenfold, tenfold**2, alone]
    return np.moveaxis(evidence, 2, 0)


def counted(sequences, y, depth, long_depth=None):
    counts, lists = ClassCounts.of(sequences, y, N_CLASSES, depth, N_POSITIONS)
    return replace(counts, long_depth=long_depth), lists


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
    counts, _ = counted(sequences, y, depth)
    new = encode_new(read_batch(new_X), sequences.alphabet, closed=False)
    alphabet = sequences.alphabet.tolist()
    expected = [naive_evidence(X, y, weights, alphabet, depth, x) for x in new_X]
    np.testing.assert_allclose(counts.evidence(counts.lists_of(new)), expected, atol=1e-7)
    parts = new.split(counts.evidence(counts.lists_of(new, by_position=True)))
    np.testing.assert_allclose([part.sum(axis=0) for part in parts], expected, atol=1e-7)


@given(problems(), st.integers(0, 4))
def test_subtracting_a_fold_equals_recounting(problem, depth):
    X, y, weights, in_fold = problem
    sequences = encoded(X, weights)
    counts, lists = counted(sequences, y, depth)
    rest = counts.without(lists, sequences, y, np.flatnonzero(in_fold))
    left, alphabet = weights * (1 - in_fold), sequences.alphabet.tolist()
    expected = [naive_evidence(X, y, left, alphabet, depth, x) for x in X]
    np.testing.assert_allclose(rest.evidence(lists), expected, atol=1e-7)
    is_unseen = rest.as_new(sequences).codes == sequences.size + UNSEEN
    gone = set(sequences.alphabet[sequences.codes[is_unseen]].tolist())
    assert gone == set(alphabet) - {symbol for _, symbol, _ in positions(X, list(left))}


@given(problems(), st.integers(0, 4), st.integers(1, 3))
def test_pruning_drops_only_what_counted_for_nothing(problem, depth, long_depth):
    X, y, weights, _ = problem
    sequences = encoded(X, weights)
    counts, lists = counted(sequences, y, depth, long_depth)
    pruned = counts.pruned()
    found = pruned.evidence(pruned.lists_of(sequences))
    np.testing.assert_allclose(found, counts.evidence(lists), atol=1e-7)


@pytest.mark.parametrize("kind", ["near-copies", "groups"])
@pytest.mark.compiled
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
    for _, rows, *_ in plan.splits:
        assert list(Counter(pairs[rows]).values()) == [2] * 4
