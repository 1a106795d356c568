"""The evidence of the segments of a sequence, summed over the ways to cut it."""

import math
from typing import NamedTuple

import numpy as np

from .jit import inline, kernel, signed, unsigned
from .sequential import Learnt, Paths, update

_NEGLIGIBLE = -25.0  # a log-ratio below which a term adds nothing


class Sweeper(NamedTuple):
    """The paths of some positions, with room to learn from them."""

    paths: Paths
    state: Learnt
    prior: np.ndarray  # the nodes of the state, before any symbol
    logs: np.ndarray  # the log evidence of the last sweep, by its length so far


@inline
def _reset(sweeper: Sweeper, node: np.uint64) -> None:
    for column in range(3):
        sweeper.state.nodes[node, column] = sweeper.prior[node, column]


@inline
def _forget(sweeper: Sweeper, lo: int, hi: int) -> None:
    """Go back to the prior, by whichever is shorter: the tree or the positions."""
    paths, counts = sweeper.paths, sweeper.state.counts
    if 8 * (hi - lo) > len(counts):
        for t in range(len(counts)):
            counts[t] = 0
        for node in range(len(sweeper.prior)):
            _reset(sweeper, unsigned(node))
        return
    for i in range(lo, hi):
        t = signed(paths.deepest[i])
        while t >= 0 and counts[unsigned(t)]:
            _reset(sweeper, unsigned(paths.transition_nodes[unsigned(t)]))
            counts[unsigned(t)], t = 0, signed(paths.parent_transition[unsigned(t)])


@kernel
def sweep(sweeper: Sweeper, lo: int, hi: int) -> None:
    """Fill in the log evidence of each segment that begins at ``lo``."""
    paths, state, _, logs = sweeper
    logs[0] = 0
    for i in range(lo, hi):
        probability = update(paths, state, signed(paths.deepest[unsigned(i)]), True)
        logs[unsigned(i - lo + 1)] = logs[unsigned(i - lo)] + math.log(probability)
    _forget(sweeper, lo, hi)


@kernel
def window_evidence(sweeper: Sweeper, width: int, stride: int, out: np.ndarray) -> None:
    """Fill in the log evidence of each of some evenly spaced windows."""
    for i in range(len(out)):
        sweep(sweeper, i * stride, i * stride + width)
        out[i] = sweeper.logs[width]


@kernel
def extend(
    sweeper: Sweeper,
    source: int,
    heads: np.ndarray,
    log_lengths: np.ndarray,
    sums: np.ndarray,
    takes_best: bool,
) -> None:
    """Add the segments from a source to the sums over the ways to reach each later cut.

    ``heads[k]`` is the log weight of reaching the source as cut k. ``sums[t, k]`` is for
    reaching t as cut k + 1: a logarithm, and a factor on it.
    """
    sweep(sweeper, source, len(sums) - 1)
    for t in range(source + 1, len(sums)):
        own = sweeper.logs[unsigned(t - source)] + log_lengths[unsigned(t - source)]
        row = sums[unsigned(t)]
        for k in range(len(heads)):
            above = heads[k] + own - row[k, 0]
            if above > 0:
                row[k, 1] = 1.0 if takes_best else 1 + row[k, 1] * math.exp(-above)
                row[k, 0] = heads[k] + own
            elif above > _NEGLIGIBLE and not takes_best:
                row[k, 1] += math.exp(above)


@kernel
def convolve(
    before: np.ndarray,
    after: np.ndarray,
    totals: np.ndarray,
    shares: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to each cut its probability in each role, times the share of that many cuts.

    Column j of ``before`` and of ``after`` is for j other cuts on that side.
    """
    for t in range(len(out)):
        for i in range(before.shape[1]):
            for j in range(before.shape[1] - i):
                below = before[t, i] + after[t, j] - totals[i, j]
                if below > 2 * _NEGLIGIBLE:
                    out[t] += shares[i + j] * math.exp(below)


@kernel
def log_totals(before: np.ndarray, after: np.ndarray, sums: np.ndarray) -> None:
    """Sum over the places of a cut, for each role: the numbers of cuts on its two sides."""
    for t in range(len(before)):
        for i in range(before.shape[1]):
            for j in range(before.shape[1] - i):
                row, term = sums[i, j], before[t, i] + after[t, j]
                if term > row[0]:
                    row[0], row[1] = term, 1 + row[1] * math.exp(row[0] - term)
                elif term - row[0] > 2 * _NEGLIGIBLE:
                    row[1] += math.exp(term - row[0])
