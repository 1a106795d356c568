"""Mixing each node's counts with its parent's prediction, by weights that are learnt.

A count is split into parts, which a node weighs apart: that gives it its own discounts,
and its own blend of plain counts with the continuation counts of Kneser and Ney.
"""

import math
from typing import NamedTuple

import numpy as np

from .automaton import Automaton
from .jit import inline, kernel, unsigned
from .logs import log_count

# The first, the second and the other older symbols that a word was seen after; the first
# and the other repeats after one of them; and what is left to the parent.
N_PARTS = 6
PARENT = N_PARTS - 1
N_SUMMARIES = 9


class NodeCounts(NamedTuple):
    """Counts on a tree, with what they add up to."""

    tree: Automaton
    counts: np.ndarray
    continuations: np.ndarray  # in which all that a child has seen of a symbol counts once
    totals: np.ndarray  # by node
    varieties: np.ndarray  # by node, the number of distinct followers


class Steps(NamedTuple):
    """Predictions of held-out symbols at nodes, each after the one that it builds on."""

    rows: np.ndarray  # of the weights that it uses
    above: np.ndarray  # the step of the same symbol at the parent, or -1
    parts: np.ndarray  # of the symbol's count
    amounts: np.ndarray  # of held-out symbols for which it is the last step


def node_counts(tree: Automaton, counts: np.ndarray) -> NodeCounts:
    """Add up the counts of a tree."""
    sums = NodeCounts(tree, counts, counts.copy(), *np.zeros((2, len(tree.parent))))
    _add_up(sums)
    return sums


def summarise(sums: NodeCounts, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Summaries of some nodes that have counts, and the sum of each part; a column a node.

    They are its total; that of its continuations; its distinct followers; the log of its
    parent's total over its own; its depth; its gain in log-likelihood over its parent; its
    parent's distinct followers; the share of its own seen once; and 1 for an opening.
    """
    summaries = np.empty((N_SUMMARIES, len(nodes)), np.float32)
    masses = np.zeros((N_PARTS, len(nodes)))
    _summarise(sums, nodes, summaries, masses)
    return summaries, masses


def parts_of(sums: NodeCounts, transitions: np.ndarray) -> np.ndarray:
    """The parts of some counts, a row each."""
    parts = np.empty((len(transitions), PARENT))
    _parts_of(sums, transitions, parts)
    return parts


def log_likelihood(
    steps: Steps, factors: np.ndarray, masses: np.ndarray, size: int
) -> tuple[float, np.ndarray]:
    """That of the held-out symbols, and its gradient in the logarithms of the factors.

    A row of factors, divided by its product with a row of masses, is the probability for
    each unit of each part.
    """
    gradient, work = np.zeros_like(factors), np.zeros((2, len(steps.rows)))
    rows = (factors, masses, np.zeros((2, len(factors))))
    return _log_likelihood(steps, rows, size, work, gradient), gradient


@inline
def _parts(sums: NodeCounts, t: int) -> tuple[float, float, float, float, float]:
    spread = sums.continuations[unsigned(t)]
    repeats = max(sums.counts[unsigned(t)] - spread, 0.0)
    first, two, again = min(spread, 1.0), min(spread, 2.0), min(repeats, 1.0)
    return first, two - first, spread - two, again, repeats - again


@kernel
def _add_up(sums: NodeCounts) -> None:
    tree = sums.tree
    for node in range(len(tree.parent)):
        for t in range(tree.starts[node], tree.starts[node + 1]):
            count = sums.counts[unsigned(t)]
            sums.totals[node] += count
            sums.varieties[node] += min(count, 1.0)
            if node and count > 1:
                sums.continuations[tree.parent_transition[t]] -= count - 1


@kernel
def _summarise(
    sums: NodeCounts, nodes: np.ndarray, summaries: np.ndarray, masses: np.ndarray
) -> None:
    tree = sums.tree
    for i, node in enumerate(nodes):
        parent, total, variety = tree.parent[node], sums.totals[node], sums.varieties[node]
        whole, once, gain = sums.totals[parent], 0.0, 0.0
        for t in range(tree.starts[node], tree.starts[node + 1]):
            count = sums.counts[unsigned(t)]
            if count > 0:
                parts = _parts(sums, t)
                for part in range(PARENT):
                    masses[part, i] += parts[part]
                once += max(min(count, 2 - count), 0.0)
                if node:
                    above = max(sums.counts[unsigned(tree.parent_transition[t])], count)
                    gain += count * (log_count(count) - log_count(above))
        narrowing = log_count(whole) - log_count(total)
        masses[PARENT, i] = variety
        spread = masses[0, i] + masses[1, i] + masses[2, i]
        gain, depth = max(gain + total * narrowing, 0.0), 1.0 * tree.depth[node]
        amounts = (total, spread, variety, narrowing, depth, gain, sums.varieties[parent])
        for row, amount in enumerate(amounts):
            summaries[row, i] = min(amount, 1e30)  # in single precision
        summaries[7, i], summaries[8, i] = once / variety, tree.symbol[node] == tree.size


@kernel
def _parts_of(sums: NodeCounts, transitions: np.ndarray, parts: np.ndarray) -> None:
    for i, t in enumerate(transitions):
        for part, amount in enumerate(_parts(sums, t)):
            parts[i, part] = amount


@kernel
def weigh_parts(
    sums: NodeCounts,
    first: int,
    nodes: tuple[np.ndarray, np.ndarray],
    by_role: np.ndarray,
    out: tuple[np.ndarray, np.ndarray],
) -> None:
    """Fill in, by role, what consecutive nodes give their own followers and their parent.

    ``nodes`` has their factors and masses, a column each; a role multiplies the factors.
    """
    (factors, masses), (own, backoff), starts = nodes, out, sums.tree.starts
    for role, scale in enumerate(by_role):
        for i in range(factors.shape[1]):
            total = 0.0
            for part in range(N_PARTS):
                total += scale[part] * factors[part, i] * masses[part, i]
            unit, node = 1 / total, unsigned(first + i)
            backoff[role, node] = (
                unit * scale[PARENT] * factors[PARENT, i] * masses[PARENT, i]
            )
            for t in range(starts[node], starts[node + unsigned(1)]):
                a, b, c, d, e = _parts(sums, t)
                own[role, unsigned(t)] = unit * (
                    a * scale[0] * factors[0, i]
                    + b * scale[1] * factors[1, i]
                    + c * scale[2] * factors[2, i]
                    + d * scale[3] * factors[3, i]
                    + e * scale[4] * factors[4, i]
                )


@kernel
def _log_likelihood(
    steps: Steps,
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    size: int,
    work: np.ndarray,
    gradient: np.ndarray,
) -> float:
    (factors, masses, by_row), probability, slope, total = rows, work[0], work[1], 0.0
    units, pulls = by_row[0], by_row[1]  # a pull is the slope in the log of all factors
    for row in range(len(factors)):
        for part in range(N_PARTS):
            units[row] += factors[row, part] * masses[row, part]
        units[row] = 1 / units[row]
    for i in range(len(steps.rows)):
        row, above = unsigned(steps.rows[i]), steps.above[i]
        value = probability[unsigned(above)] if above >= 0 else 1 / size
        value *= factors[row, PARENT] * masses[row, PARENT]
        for part in range(PARENT):
            value += factors[row, part] * steps.parts[i, part]
        probability[i] = max(value * units[row], 1e-300)
    for i in range(len(steps.rows) - 1, -1, -1):
        row, above = unsigned(steps.rows[i]), steps.above[i]
        if steps.amounts[i]:
            total += steps.amounts[i] * math.log(probability[i])
            slope[i] += steps.amounts[i] / probability[i]
        pulls[row] += slope[i] * probability[i]
        scale = slope[i] * units[row]
        for part in range(PARENT):
            gradient[row, part] += scale * factors[row, part] * steps.parts[i, part]
        scale *= factors[row, PARENT] * masses[row, PARENT]
        if above >= 0:
            slope[unsigned(above)] += scale
        gradient[row, PARENT] += scale * (
            probability[unsigned(above)] if above >= 0 else 1 / size
        )
    for row in range(len(factors)):
        for part in range(N_PARTS):
            share = factors[row, part] * masses[row, part] * units[row]
            gradient[row, part] -= pulls[row] * share
    return total
