"""How far groups of sequences differ, against how far their sequences do."""

import math
from typing import NamedTuple

import numpy as np

from .jit import kernel, subroutine, unsigned
from .random import next_below

_ROUNDING = 1e-9


class Units(NamedTuple):
    """What is permuted, a sparse row each.

    A row has counts by word, then spreads by context, and then their squares.
    """

    starts: np.ndarray
    columns: np.ndarray
    amounts: np.ndarray
    totals: np.ndarray  # of each column
    context_starts: np.ndarray  # among the words
    group_ends: np.ndarray  # among the units; the largest group comes last


def contrast(units: Units) -> float:
    """Pearson's statistic of the groups as they stand, as a z-score."""
    return _contrast(units, np.arange(units.group_ends[-1]), _scratch(units))


def permuted_contrasts(units: Units, seeds: np.ndarray) -> np.ndarray:
    """The contrast of random groups of the same sizes, for each seed."""
    contrasts, order = np.empty(len(seeds)), np.empty(units.group_ends[-1], np.int64)
    _permuted_contrasts(units, seeds, _scratch(units), order, contrasts)
    return contrasts


def _scratch(units: Units) -> np.ndarray:
    return np.empty((len(units.group_ends), len(units.totals)))


@subroutine
def _sum_by_group(units: Units, order: np.ndarray, sums: np.ndarray) -> None:
    rest, first = sums[len(sums) - 1], 0
    for column in range(len(rest)):
        rest[column] = units.totals[column]
    for group in range(len(sums) - 1):
        own = sums[group]
        for column in range(len(own)):
            own[column] = 0.0
        for unit in order[first : units.group_ends[group]]:
            for i in range(units.starts[unit], units.starts[unit + 1]):
                own[unsigned(units.columns[unsigned(i)])] += units.amounts[unsigned(i)]
        for column in range(len(own)):
            rest[column] -= own[column]
        first = units.group_ends[group]


@kernel
def _contrast(units: Units, order: np.ndarray, sums: np.ndarray) -> float:
    """Pearson's statistic is a sum over pairs of units, of the products of their residuals.

    The pairs of a unit with itself give its mean, and the others its variance (Chen and
    Qin 2010).
    """
    _sum_by_group(units, order, sums)
    totals, n_contexts = units.totals, len(units.context_starts) - 1
    excess, variance = 0.0, 0.0
    for context in range(n_contexts):
        lo, hi = units.context_starts[context], units.context_starts[context + 1]
        at, n = units.context_starts[-1] + context, 0.0
        for word in range(lo, hi):
            n += totals[word]
        distance, pairs, n_groups = 0.0, (totals[at] / n) ** 2, 0
        for own in sums:
            part, squares = 0.0, 0.0
            for word in range(lo, hi):
                part, squares = part + own[word], squares + own[word] ** 2 / totals[word]
            if part > _ROUNDING * n:
                factor, spread = 1 / part - 1 / n, own[at]
                distance += squares * n / part - part - factor * spread
                pairs += factor**2 * (spread**2 - own[at + n_contexts]) - (spread / n) ** 2
                n_groups += 1
        if hi - lo > 1 and n_groups > 1:
            excess, variance = excess + distance, variance + 2 * pairs / (hi - lo - 1)
    return excess / math.sqrt(variance) if variance > _ROUNDING else 0.0


@kernel
def _permuted_contrasts(
    units: Units,
    seeds: np.ndarray,
    sums: np.ndarray,
    order: np.ndarray,
    contrasts: np.ndarray,
) -> None:
    for s in range(len(seeds)):
        state = seeds[s]
        for i in range(len(order)):
            order[i] = i
        for i in range(units.group_ends[-2]):
            state, pick = next_below(state, len(order) - i)
            order[i], order[i + pick] = order[i + pick], order[i]
        contrasts[s] = _contrast(units, order, sums)
