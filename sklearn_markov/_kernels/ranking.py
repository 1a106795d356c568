"""The likeliest next symbols, without a row over the alphabet.

Only a node's own followers can displace the best of its parent's ``lower``. So each
list is built from the one above it, down to the nodes that were asked for.
"""

from typing import NamedTuple

import numpy as np

from .automaton import Automaton, find_transition
from .jit import inline, kernel, signed
from .scoring import Scorer

_LOWER = 2  # a third row, after the two that a node predicts with


class Needs(NamedTuple):
    """Sorted nodes, and for every node of the tree a bit for each row that is needed."""

    nodes: np.ndarray
    bits: np.ndarray


class Ranking(NamedTuple):
    """Lists of codes and their probabilities, best first; and each context's list."""

    codes: np.ndarray
    probabilities: np.ndarray
    rows: np.ndarray


def needed_rows(tree: Automaton, nodes: np.ndarray, rows: np.ndarray) -> Needs:
    """Some rows of some nodes, and the lower rows of their ancestors."""
    needs = Needs(np.empty(len(tree.parent), np.int32), np.zeros(len(tree.parent), np.int8))
    n_found = _mark(tree.parent, nodes, rows, needs)
    return needs._replace(nodes=np.sort(needs.nodes[:n_found]))


def rank(
    scorer: Scorer, needs: Needs, nodes: np.ndarray, rows: np.ndarray, k: int
) -> Ranking:
    """The best ``k`` symbols in some rows of some nodes; the lower code on a tie."""
    shape, firsts = (3 * len(needs.nodes), k), np.empty(len(needs.bits), np.int32)
    codes, probabilities = np.zeros(shape, np.int32), np.zeros(shape)
    _rank(scorer, needs, firsts, codes, probabilities)
    return Ranking(codes, probabilities, firsts[nodes] + rows)


@kernel
def _mark(parent: np.ndarray, nodes: np.ndarray, rows: np.ndarray, needs: Needs) -> int:
    n_found = 0
    for i in range(len(nodes)):
        node, bit = signed(nodes[i]), 1 << rows[i]
        while not needs.bits[node] & bit:
            if not needs.bits[node]:
                needs.nodes[n_found] = node
                n_found += 1
            needs.bits[node] |= bit
            node, bit = signed(parent[node]), 1 << _LOWER
    return n_found


@inline
def _insert(codes: np.ndarray, values: np.ndarray, n: int, code: int, value: float) -> int:
    """Add to a sorted list of ``n``, which drops its last when full; its new length."""
    i = n
    while i and (value > values[i - 1] or (value == values[i - 1] and code < codes[i - 1])):
        if i < len(codes):
            codes[i], values[i] = codes[i - 1], values[i - 1]
        i -= 1
    if i < len(codes):
        codes[i], values[i] = code, value
    return min(n + 1, len(codes))


@kernel
def _rank(
    scorer: Scorer, needs: Needs, firsts: np.ndarray, codes: np.ndarray, values: np.ndarray
) -> None:
    tree, weights = scorer.tree, scorer.weights
    for i, node in enumerate(needs.nodes):
        firsts[node] = 3 * i
        above = firsts[tree.parent[node]] + _LOWER
        for row in range(3):
            if not needs.bits[node] >> row & 1:
                continue
            uniform, weight = 0.0, weights.lower_backoff[node]
            if row < _LOWER:
                uniform = weights.uniform[row, node] / tree.size
                weight = weights.backoff[row, node]
            best, highest, n = codes[3 * i + row], values[3 * i + row], 0
            for j in range(len(best)):
                code = signed(codes[above, j]) if node else j
                if find_transition(tree, signed(node), code) < 0:
                    value = values[above, j] if node else 1 / tree.size
                    n = _insert(best, highest, n, code, uniform + weight * value)
            for t in range(tree.starts[node], tree.starts[node + 1]):
                value = scorer.probability[row, t] if row < _LOWER else scorer.lower[t]
                n = _insert(best, highest, n, signed(tree.followers[t]), value)
