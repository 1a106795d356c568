"""A context tree run as a state machine.

An entry is a node with a symbol seen after it. Each entry knows the context that
comes next, so reading a symbol rarely takes a walk from the root.
"""

import math
from typing import NamedTuple

import numpy as np

from .jit import inline, kernel, signed, unsigned


class Links(NamedTuple):
    """The shape of a tree. Nodes are in breadth-first order."""

    size: int
    parent: np.ndarray
    symbol: np.ndarray
    depth: np.ndarray
    child_starts: np.ndarray
    starts: np.ndarray
    followers: np.ndarray
    parent_entry: np.ndarray
    jump: np.ndarray  # the next node; its complement if older history may deepen it


class Mixture(NamedTuple):
    """Probabilities, as what a node holds itself and what it takes from its parent.

    A node predicts ``own + flat / size + scale * passed(parent)``, where
    ``passed(node) = shared + carry * passed(parent)`` and the root's parent passes
    the uniform distribution. ``own`` and ``shared`` run over entries.
    ``own``, ``flat`` and ``scale`` have a second row for opening symbols.
    """

    own: np.ndarray
    shared: np.ndarray
    flat: np.ndarray
    scale: np.ndarray
    carry: np.ndarray


@inline
def _find(symbols: np.ndarray, lo: int, hi: int, symbol: int, size: int) -> int:
    """Where ``symbol`` is in the sorted ``symbols[lo:hi]``, or -1."""
    if lo == hi:
        return -1
    if hi - lo >= size and symbol < size and symbols[unsigned(lo + symbol)] == symbol:
        return lo + symbol
    width = hi - lo
    while width > 1:
        half = width >> 1
        lo += half * (symbols[unsigned(lo + half)] <= symbol)
        width -= half
    return lo if symbols[unsigned(lo)] == symbol else -1


@inline
def find_entry(links: Links, node: int, symbol: int) -> int:
    """The entry of a symbol after a node, or -1."""
    lo, hi = links.starts[unsigned(node)], links.starts[unsigned(node + 1)]
    return _find(links.followers, signed(lo), signed(hi), symbol, links.size)


@inline
def _child(links: Links, node: int, symbol: int) -> int:
    lo = links.child_starts[unsigned(node)]
    hi = links.child_starts[unsigned(node + 1)]
    return _find(links.symbol, signed(lo), signed(hi), symbol, links.size)


@inline
def descend(links: Links, node: int, codes: np.ndarray, latest: int) -> int:
    """The deepest node below ``node`` that matches the history up to ``latest``."""
    source = latest - links.depth[unsigned(node)]
    while source >= 0:
        child = _child(links, node, signed(codes[unsigned(source)]))
        if child < 0:
            break
        node, source = child, source - 1
    return node


@kernel
def link(links: Links) -> None:
    """Fill in ``parent_entry`` and ``jump``."""
    for node in range(len(links.parent)):
        for e in range(links.starts[node], links.starts[node + 1]):
            target, older, above = 0, signed(links.followers[e]), -1
            if node:
                above = find_entry(links, signed(links.parent[node]), older)
                target, older = (
                    signed(links.jump[above]),
                    signed(links.symbol[node]),
                )
                target = ~target if target < 0 else target
            child = -1
            if links.depth[target] == links.depth[node]:
                child = _child(links, target, older)
            if child >= 0:
                target = child
                for c in range(links.child_starts[child], links.child_starts[child + 1]):
                    if _child(links, node, signed(links.symbol[c])) < 0:
                        target = ~child
                        break
            links.parent_entry[e], links.jump[e] = above, target


@kernel
def blend(
    links: Links, mixture: Mixture, probability: np.ndarray, passed: np.ndarray
) -> None:
    """The probability of each entry, and what it passes to its node's children."""
    for node in range(len(links.parent)):
        for e in range(links.starts[node], links.starts[node + 1]):
            above = passed[links.parent_entry[e]] if node else 1 / links.size
            passed[e] = mixture.shared[e] + mixture.carry[node] * above
            for kind in range(2):
                probability[kind, e] = (
                    mixture.own[kind, e]
                    + mixture.flat[kind, node] / links.size
                    + mixture.scale[kind, node] * above
                )


@inline
def is_opening(links: Links, node: int, codes: np.ndarray, position: int) -> np.uint64:
    """1 if the node is all the history that a position has: its row in a mixture."""
    before = max(position - links.depth[unsigned(node)] - 1, 0)
    return unsigned(codes[unsigned(before)] >= links.size)


@inline
def _back_off(
    links: Links,
    mixture: Mixture,
    passed: np.ndarray,
    kind: np.uint64,
    node: int,
    symbol: int,
) -> float:
    """The probability of a symbol not seen after a node."""
    flat, weight = mixture.flat[kind, node] / links.size, mixture.scale[kind, node]
    while node:
        node = signed(links.parent[node])
        e = find_entry(links, node, symbol)
        if e >= 0:
            return flat + weight * passed[e]
        weight *= mixture.carry[node]
    return flat + weight / links.size


@inline
def follow(links: Links, entry: int, codes: np.ndarray, position: int) -> int:
    """The node after an entry. With none, the search starts from the root."""
    node = signed(links.jump[unsigned(entry)]) if entry >= 0 else -1
    return node if node >= 0 else descend(links, ~node, codes, position)


@inline
def advance(links: Links, node: int, codes: np.ndarray, position: int) -> int:
    """The node in use once the symbol at ``position`` has been read."""
    e = find_entry(links, node, signed(codes[unsigned(position)]))
    return follow(links, e, codes, position)


@kernel
def score(
    links: Links,
    mixture: Mixture,
    passed: np.ndarray,
    log_probability: np.ndarray,
    unseen: float,
    codes: np.ndarray,
    offsets: np.ndarray,
    totals: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Score each sequence; also each position, unless ``scores`` is empty."""
    opening, reach = max(_child(links, 0, links.size), 0), links.depth[-1] + 1
    for sequence in range(len(totals)):
        node, total = opening, 0.0
        last_opening = offsets[sequence] + reach
        for i in range(offsets[sequence] + 1, offsets[sequence + 1]):
            symbol = signed(codes[unsigned(i)])
            if symbol >= links.size:
                is_gap, last_opening = symbol == links.size, i + reach
                value, node = (0.0, opening) if is_gap else (unseen, 0)
            else:
                e, kind = find_entry(links, node, symbol), unsigned(0)
                if i <= last_opening:
                    kind = is_opening(links, node, codes, i)
                if e >= 0:
                    value = log_probability[kind, unsigned(e)]
                else:
                    probability = _back_off(links, mixture, passed, kind, node, symbol)
                    value = math.log(probability) if probability > 0 else -np.inf
                node = follow(links, e, codes, i)
            total += value
            if len(scores):
                scores[i] = value
        totals[sequence] = total


@kernel
def trace(links: Links, codes: np.ndarray, nodes: np.ndarray) -> None:
    """The node in use at each position."""
    node = 0
    for i in range(len(codes)):
        nodes[i] = node
        node = advance(links, node, codes, i)


@kernel
def find_entries(links: Links, codes: np.ndarray, nodes: np.ndarray) -> None:
    """Replace the node at each position by its entry for the symbol there, or -1."""
    for i in range(len(codes)):
        nodes[i] = find_entry(links, signed(nodes[i]), signed(codes[i]))


@kernel
def final_nodes(
    links: Links, codes: np.ndarray, offsets: np.ndarray, nodes: np.ndarray
) -> None:
    """The node that predicts the symbol after each sequence."""
    for sequence in range(len(nodes)):
        nodes[sequence] = descend(links, 0, codes, offsets[sequence + 1] - 1)


@kernel
def distributions(
    links: Links,
    mixture: Mixture,
    passed: np.ndarray,
    probability: np.ndarray,
    nodes: np.ndarray,
    rows: np.ndarray,
) -> None:
    """The next-symbol distribution of each node, into rows filled with -1.

    The complement of a node asks for its distribution of opening symbols.
    """
    for i in range(len(nodes)):
        kind, node, row = signed(nodes[i] < 0), signed(max(nodes[i], ~nodes[i])), rows[i]
        flat, weight = mixture.flat[kind, node] / links.size, mixture.scale[kind, node]
        for e in range(links.starts[node], links.starts[node + 1]):
            row[links.followers[e]] = probability[kind, e]
        while node:
            node = signed(links.parent[node])
            for e in range(links.starts[node], links.starts[node + 1]):
                if row[links.followers[e]] < 0:
                    row[links.followers[e]] = flat + weight * passed[e]
            weight *= mixture.carry[node]
        for symbol in range(links.size):
            if row[symbol] < 0:
                row[symbol] = flat + weight / links.size
