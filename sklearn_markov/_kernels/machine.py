"""A context tree run as a state machine.

An entry is a node with a symbol seen after it. Each entry knows the context that
comes next, so reading a symbol rarely takes a walk from the root.
"""

import math
from typing import NamedTuple

import numpy as np

from .jit import inline, kernel
from .random import next_uniform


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
    if hi - lo >= size and symbol < size and symbols[np.uint64(lo + symbol)] == symbol:
        return lo + symbol
    width = hi - lo
    while width > 1:
        half = width >> 1
        lo += half * (symbols[np.uint64(lo + half)] <= symbol)
        width -= half
    return lo if symbols[np.uint64(lo)] == symbol else -1


@inline
def find_entry(links: Links, node: int, symbol: int) -> int:
    """The entry of a symbol after a node, or -1."""
    lo, hi = links.starts[np.uint64(node)], links.starts[np.uint64(node + 1)]
    return _find(links.followers, np.int64(lo), np.int64(hi), symbol, links.size)


@inline
def _child(links: Links, node: int, symbol: int) -> int:
    lo = links.child_starts[np.uint64(node)]
    hi = links.child_starts[np.uint64(node + 1)]
    return _find(links.symbol, np.int64(lo), np.int64(hi), symbol, links.size)


@inline
def _descend(links: Links, node: int, codes: np.ndarray, latest: int) -> int:
    """The deepest node below ``node`` that matches the history up to ``latest``."""
    source = latest - links.depth[np.uint64(node)]
    while source >= 0:
        child = _child(links, node, np.int64(codes[np.uint64(source)]))
        if child < 0:
            break
        node, source = child, source - 1
    return node


@kernel
def link(links: Links) -> None:
    """Fill in ``parent_entry`` and ``jump``."""
    for node in range(len(links.parent)):
        for e in range(links.starts[node], links.starts[node + 1]):
            target, older, above = 0, np.int64(links.followers[e]), -1
            if node:
                above = find_entry(links, np.int64(links.parent[node]), older)
                target, older = (
                    np.int64(links.jump[above]),
                    np.int64(links.symbol[node]),
                )
                target = ~target if target < 0 else target
            child = -1
            if links.depth[target] == links.depth[node]:
                child = _child(links, target, older)
            if child >= 0:
                target = child
                for c in range(
                    links.child_starts[child], links.child_starts[child + 1]
                ):
                    if _child(links, node, np.int64(links.symbol[c])) < 0:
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
            probability[e] = (
                mixture.own[e]
                + mixture.flat[node] / links.size
                + mixture.scale[node] * above
            )


@inline
def _back_off(
    links: Links, mixture: Mixture, passed: np.ndarray, node: int, symbol: int
) -> float:
    """The probability of a symbol not seen after a node."""
    flat, weight = mixture.flat[node] / links.size, mixture.scale[node]
    while node:
        node = np.int64(links.parent[node])
        e = find_entry(links, node, symbol)
        if e >= 0:
            return flat + weight * passed[e]
        weight *= mixture.carry[node]
    return flat + weight / links.size


@inline
def _follow(links: Links, entry: int, codes: np.ndarray, position: int) -> int:
    """The node after an entry. With none, the search starts from the root."""
    node = np.int64(links.jump[np.uint64(entry)]) if entry >= 0 else -1
    return node if node >= 0 else _descend(links, ~node, codes, position)


@inline
def advance(links: Links, node: int, codes: np.ndarray, position: int) -> int:
    """The node in use once the symbol at ``position`` has been read."""
    e = find_entry(links, node, np.int64(codes[np.uint64(position)]))
    return _follow(links, e, codes, position)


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
    opening = max(_child(links, 0, links.size), 0)
    for sequence in range(len(totals)):
        node, total = opening, 0.0
        for i in range(offsets[sequence] + 1, offsets[sequence + 1]):
            symbol = np.int64(codes[np.uint64(i)])
            if symbol >= links.size:
                is_gap = symbol == links.size
                value, node = (0.0, opening) if is_gap else (unseen, 0)
            else:
                e = find_entry(links, node, symbol)
                if e >= 0:
                    value = log_probability[np.uint64(e)]
                else:
                    probability = _back_off(links, mixture, passed, node, symbol)
                    value = math.log(probability) if probability > 0 else -np.inf
                node = _follow(links, e, codes, i)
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
        nodes[i] = find_entry(links, np.int64(nodes[i]), np.int64(codes[i]))


@kernel
def final_nodes(
    links: Links, codes: np.ndarray, offsets: np.ndarray, nodes: np.ndarray
) -> None:
    """The node that predicts the symbol after each sequence."""
    for sequence in range(len(nodes)):
        nodes[sequence] = _descend(links, 0, codes, offsets[sequence + 1] - 1)


@kernel
def distributions(
    links: Links,
    mixture: Mixture,
    passed: np.ndarray,
    probability: np.ndarray,
    nodes: np.ndarray,
    rows: np.ndarray,
) -> None:
    """The next-symbol distribution of each node, into rows filled with -1."""
    for i in range(len(nodes)):
        node, row = np.int64(nodes[i]), rows[i]
        flat, weight = mixture.flat[node] / links.size, mixture.scale[node]
        for e in range(links.starts[node], links.starts[node + 1]):
            row[links.followers[e]] = probability[e]
        while node:
            node = np.int64(links.parent[node])
            for e in range(links.starts[node], links.starts[node + 1]):
                if row[links.followers[e]] < 0:
                    row[links.followers[e]] = flat + weight * passed[e]
            weight *= mixture.carry[node]
        for symbol in range(links.size):
            if row[symbol] < 0:
                row[symbol] = flat + weight / links.size


@kernel
def accumulate(starts: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    """Running sums that restart at each node."""
    for node in range(len(starts) - 1):
        total = 0.0
        for e in range(starts[node], starts[node + 1]):
            total += values[e]
            sums[e] = total


@inline
def _pick(sums: np.ndarray, lo: int, hi: int, draw: float) -> int:
    """The first of ``sums[lo:hi]`` above ``draw``, or ``hi``."""
    while hi - lo > 8:
        middle = (lo + hi) >> 1
        lo, hi = (middle + 1, hi) if sums[np.uint64(middle)] <= draw else (lo, middle)
    found = lo
    for e in range(lo, hi):
        found += sums[np.uint64(e)] <= draw
    return found


@kernel
def _draw_borrowed(
    links: Links, mixture: Mixture, shared_sums: np.ndarray, node: int, draw: float
) -> int:
    """A symbol from the mass that a node does not hold itself, or -1 past rounding."""
    mass = mixture.flat[node]
    if draw >= mass:
        draw, mass = draw - mass, mixture.scale[node]
        while node and mass > 0:
            node, draw = np.int64(links.parent[node]), draw / mass
            lo, hi = np.int64(links.starts[node]), np.int64(links.starts[node + 1])
            e = _pick(shared_sums, lo, hi, draw)
            if e < hi:
                return np.int64(links.followers[e])
            draw, mass = draw - shared_sums[hi - 1], mixture.carry[node]
    return np.int64(draw / mass * links.size) if draw < mass else -1


@kernel
def sample(
    links: Links,
    mixture: Mixture,
    own_sums: np.ndarray,
    shared_sums: np.ndarray,
    spans: np.ndarray,
    seeds: np.ndarray,
    rows: np.ndarray,
) -> None:
    """Draw the spans of each row of codes, given what comes before them."""
    for r in range(len(rows)):
        row, state = rows[r], seeds[r]
        for i, end in spans:
            node = _descend(links, 0, row, i - 1)
            while i < end:
                state, draw = next_uniform(state)
                lo = np.int64(links.starts[np.uint64(node)])
                hi = np.int64(links.starts[np.uint64(node + 1)])
                e = _pick(own_sums, lo, hi, draw)
                if e < hi:
                    row[np.uint64(i)] = links.followers[np.uint64(e)]
                else:
                    draw -= own_sums[hi - 1] if hi > lo else 0.0
                    symbol = _draw_borrowed(links, mixture, shared_sums, node, draw)
                    if not 0 <= symbol < links.size:
                        continue
                    row[i] = symbol
                    e = find_entry(links, node, symbol)
                node = _follow(links, e, row, i)
                i += 1
