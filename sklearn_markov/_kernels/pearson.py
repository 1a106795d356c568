"""Pearson's statistic against its exact mean and variance under fixed margins."""

import math
from typing import NamedTuple

import numpy as np

from .jit import inline, kernel, unsigned
from .random import next_below


class WordTable(NamedTuple):
    """Sparse counts with a row for each sequence, and columns grouped by context."""

    row_starts: np.ndarray
    words: np.ndarray
    counts: np.ndarray
    context_starts: np.ndarray
    pooled: np.ndarray  # the sum of each column


@inline
def _moments(
    n: float, r: float, c: float, row_inverses: float, column_inverses: float
) -> tuple[float, float]:
    """The mean and variance for one table, from the sums of its margins' reciprocals.

    The formulas are Haldane's (1940) and Dawson's (1954).
    """
    mean, variance = (r - 1) * (c - 1) * n / (n - 1), 0.0
    # Discounted counts are not whole, and must stay clear of the poles at 2 and 3.
    if n > 2.5:
        sigma = (n * row_inverses - r * r) / (n - 2)
        tau = (n * column_inverses - c * c) / (n - 2)
        variance = n * n / (n - 1) * sigma * tau
        if n > 3.5:
            nu, mu = (r - 1) * (n - r) / (n - 1), (c - 1) * (n - c) / (n - 1)
            variance += 2 * n / (n - 3) * (nu - sigma) * (mu - tau)
    return mean, max(variance, 0.0)


@kernel
def summed_moments(tables: np.ndarray) -> tuple[float, float]:
    """The mean and variance summed over tables, each a row of ``_moments`` arguments."""
    mean, variance = 0.0, 0.0
    for t in tables:
        one = _moments(t[0], t[1], t[2], t[3], t[4])
        mean, variance = mean + one[0], variance + one[1]
    return mean, variance


def contrast(counts: WordTable, group_size: int) -> float:
    """Pearson's statistic for the first sequences against the rest, as a z-score."""
    return _contrast(counts, np.arange(group_size), np.zeros(len(counts.pooled)))


def permuted_contrasts(counts: WordTable, group_size: int, seeds: np.ndarray) -> np.ndarray:
    """The contrast of a random group for each seed."""
    contrasts, order = np.empty(len(seeds)), np.empty(len(counts.row_starts) - 1, np.int64)
    own = np.zeros(len(counts.pooled))
    _permuted_contrasts(counts, group_size, seeds, own, order, contrasts)
    return contrasts


@kernel
def _contrast(table: WordTable, group: np.ndarray, own: np.ndarray) -> float:
    row_starts, words, counts, context_starts, pooled = table
    for sequence in group:
        for i in range(row_starts[sequence], row_starts[sequence + 1]):
            own[unsigned(words[unsigned(i)])] += counts[unsigned(i)]
    excess, variance = 0.0, 0.0
    for context in range(len(context_starts) - 1):
        lo, hi = context_starts[context], context_starts[context + 1]
        n, part, squares, inverses = 0.0, 0.0, 0.0, 0.0
        for word in range(lo, hi):
            n, part = n + pooled[word], part + own[word]
            squares += own[word] ** 2 / pooled[word]
            inverses += 1 / pooled[word]
            own[word] = 0.0
        if hi - lo > 1 and 0.5 < part < n - 0.5:  # a visit counts at least 1
            one = _moments(n, 2.0, hi - lo, 1 / part + 1 / (n - part), inverses)
            excess += (squares - part * part / n) * n * n / (part * (n - part)) - one[0]
            variance += one[1]
    return excess / math.sqrt(variance) if variance > 1e-9 else 0.0


@kernel
def _permuted_contrasts(
    table: WordTable,
    group_size: int,
    seeds: np.ndarray,
    own: np.ndarray,
    order: np.ndarray,
    contrasts: np.ndarray,
) -> None:
    for s in range(len(seeds)):
        state = seeds[s]
        for i in range(len(order)):
            order[i] = i
        for i in range(group_size):
            state, pick = next_below(state, len(order) - i)
            order[i], order[i + pick] = order[i + pick], order[i]
        contrasts[s] = _contrast(table, order[:group_size], own)
