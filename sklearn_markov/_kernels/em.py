"""Expectation-maximisation for a mixture, on each sequence's sparse counts."""

import math
from typing import NamedTuple

import numpy as np

from .jit import inline, kernel, unsigned

_NEGLIGIBLE = -30.0  # a log-ratio below which a component takes none of a sequence


class SequenceCounts(NamedTuple):
    """A sparse row for each sequence. A context's columns are neighbours."""

    starts: np.ndarray
    columns: np.ndarray
    counts: np.ndarray
    weights: np.ndarray  # by sequence
    context_starts: np.ndarray  # of the columns
    owners: np.ndarray  # by context, the one component that has it; -1 for all
    symbols: np.ndarray  # by column
    discount: float  # from each count, for the component's order 0
    strength: float  # how many more counts that gets


class Run(NamedTuple):
    """Where EM stopped."""

    objective: float  # the log-likelihood
    n_iterations: int
    has_converged: bool
    responsibilities: np.ndarray  # by sequence and component
    scores: np.ndarray  # the log of each component's weight times its likelihood


class Parameters(NamedTuple):
    """Log-probabilities by block, column and component; log weights; room for order 0."""

    logs: np.ndarray
    sizes: np.ndarray
    lower: np.ndarray


def run_em(data: SequenceCounts, start: np.ndarray, max_iter: int, tolerance: float) -> Run:
    """From some responsibilities, until the objective changes by at most the tolerance."""
    # Components go four at a time, so that one pass over the counts serves them all.
    (n, k), n_blocks = start.shape, -(-start.shape[1] // 4)
    shares, scores = np.zeros((2, n, 4 * n_blocks))
    shares[:, :k] = start
    logs = np.empty((n_blocks, 4 * len(data.symbols)))
    room = Parameters(logs, np.empty(k), np.empty(data.symbols.max() + 1))
    stop = _run(data, shares, scores, room, max_iter, tolerance)
    return Run._make((*stop, shares[:, :k], scores[:, :k]))


@inline
def _smooth(data: SequenceCounts, k: int, row: np.ndarray, lower: np.ndarray) -> None:
    """Turn a component's counts into log-probabilities, as Kneser-Ney does at order 1."""
    for symbol in range(len(lower)):
        lower[symbol] = 0.5
    variety = 0.5 * len(lower)
    for context in range(len(data.owners)):
        if data.owners[context] < 0 or data.owners[context] == k:
            for column in range(
                data.context_starts[context], data.context_starts[context + 1]
            ):
                lower[unsigned(data.symbols[column])] += min(row[column], 1.0)
                variety += min(row[column], 1.0)
    for context in range(len(data.owners)):
        lo, hi = data.context_starts[context], data.context_starts[context + 1]
        total, left = data.strength, data.strength
        for column in range(lo, hi):
            taken = data.discount * min(row[column], 1.0)
            total, left = total + row[column], left + taken
            row[column] -= taken
        is_own = data.owners[context] < 0 or data.owners[context] == k
        for column in range(lo, hi):
            count = row[column] + left / variety * lower[unsigned(data.symbols[column])]
            row[column] = math.log(count / total) if is_own else 0.0


@inline
def _maximise(data: SequenceCounts, shares: np.ndarray, parameters: Parameters) -> None:
    (logs, sizes, lower), n_sequences = parameters, 0.0
    for k in range(0, len(sizes), 4):
        block = logs[k // 4]
        for cell in range(len(block)):
            block[cell] = 0
        for i in range(len(shares)):
            own, weight = shares[i], data.weights[i]
            a, b, c, d = own[k], own[k + 1], own[k + 2], own[k + 3]
            for j in range(unsigned(data.starts[i]), unsigned(data.starts[i + 1])):
                at, count = _cells(data.columns[j]), weight * data.counts[j]
                block[at[0]] += a * count
                block[at[1]] += b * count
                block[at[2]] += c * count
                block[at[3]] += d * count
    for k in range(len(sizes)):
        _smooth(data, k, logs[k // 4, k % 4 :: 4], lower)
        size = 1e-300
        for i in range(len(shares)):
            size += shares[i, k] * data.weights[i]
        sizes[k], n_sequences = size, n_sequences + size
    for k in range(len(sizes)):
        sizes[k] = math.log(sizes[k]) - math.log(n_sequences)


@inline
def _cells(column: int) -> tuple[np.uint64, ...]:
    first = unsigned(4) * unsigned(column)
    return first, first + unsigned(1), first + unsigned(2), first + unsigned(3)


@inline
def _expect(
    data: SequenceCounts, shares: np.ndarray, scores: np.ndarray, parameters: Parameters
) -> float:
    """Set the scores and the responsibilities; return the log-likelihood."""
    logs, sizes, _ = parameters
    fit = 0.0
    for i in range(len(shares)):
        top, total = -np.inf, 0.0
        for k in range(0, len(sizes), 4):
            block, a, b, c, d = logs[k // 4], 0.0, 0.0, 0.0, 0.0
            for j in range(unsigned(data.starts[i]), unsigned(data.starts[i + 1])):
                at, count = _cells(data.columns[j]), data.counts[j]
                a, b = a + count * block[at[0]], b + count * block[at[1]]
                c, d = c + count * block[at[2]], d + count * block[at[3]]
            scores[i, k], scores[i, k + 1], scores[i, k + 2], scores[i, k + 3] = a, b, c, d
        for k in range(len(sizes)):
            scores[i, k] += sizes[k]
            top = max(top, scores[i, k])
        for k in range(len(sizes)):
            below = scores[i, k] - top
            shares[i, k] = math.exp(below) if below > _NEGLIGIBLE else 0.0
            total += shares[i, k]
        for k in range(len(sizes)):
            shares[i, k] /= total
        fit += data.weights[i] * (top + math.log(total))
    return fit


@kernel
def _run(
    data: SequenceCounts,
    shares: np.ndarray,
    scores: np.ndarray,
    parameters: Parameters,
    max_iter: int,
    tolerance: float,
) -> tuple[float, int, bool]:
    objective = -np.inf
    for iteration in range(max_iter):
        _maximise(data, shares, parameters)
        before, objective = objective, _expect(data, shares, scores, parameters)
        if abs(objective - before) <= tolerance:
            return objective, iteration + 1, True
    return objective, max_iter, False
