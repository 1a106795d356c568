"""Slow, direct readings of the mathematics, to test the kernels against."""

import math
from collections import Counter, defaultdict
from itertools import groupby

from hypothesis import strategies as st

from sklearn_markov import START


def runs(sequence):
    """The stretches of a sequence between its gaps."""
    stretches = groupby(sequence, key=lambda symbol: symbol is None)
    return [tuple(run) for is_gap, run in stretches if not is_gap]


def positions(X, weights=None, mark_starts=False):
    """(history, symbol, weight) for every symbol."""
    for sequence, weight in zip(X, weights or [1] * len(X), strict=True):
        for run in runs([START] * mark_starts + list(sequence)) if weight else []:
            for i, symbol in enumerate(run):
                if symbol is not START:
                    yield run[:i], symbol, weight


def suffix(history, length):
    return history[max(len(history) - length, 0) :]


def follower_counts(X, max_depth=None, weights=None):
    counts = defaultdict(Counter)
    for history, symbol, weight in positions(X, weights):
        depth = len(history) if max_depth is None else min(max_depth, len(history))
        for length in range(depth + 1):
            counts[suffix(history, length)][symbol] += weight
    return dict(counts)


def max_log_likelihood(counter):
    total = sum(counter.values())
    return sum(count * math.log(count / total) for count in counter.values())


def deepest(history, nodes):
    length = 0
    while length < len(history) and suffix(history, length + 1) in nodes:
        length += 1
    return suffix(history, length)


def partition(X, nodes, weights=None):
    """The symbols that each node serves, first symbols left out."""
    served = defaultdict(Counter)
    for history, symbol, weight in positions(X, weights):
        if history:
            served[deepest(history, nodes)][symbol] += weight
    return served


def partition_log_likelihood(X, nodes, weights=None):
    return sum(map(max_log_likelihood, partition(X, nodes, weights).values()))


def samples(max_symbols=4, max_length=40, max_sequences=3, gaps=True):
    """Collections of sequences with at least one transition."""

    def collections(size):
        symbols = st.sampled_from([*range(size)] * 5 + [None] * gaps)
        sequences = st.lists(symbols, max_size=max_length)
        return st.lists(sequences, min_size=1, max_size=max_sequences)

    return (
        st.integers(1, max_symbols)
        .flatmap(collections)
        .filter(lambda X: any(len(run) > 1 for x in X for run in runs(x)))
    )
