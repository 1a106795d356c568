"""A context tree run as a finite automaton.

A transition is a node with a symbol seen after it. Each transition knows the node
that comes next, so reading a symbol rarely takes a walk from the root. The whole
state of a reader is its node and the codes that the deepest context can reach.
"""

from typing import NamedTuple

import numpy as np

from .jit import frozen, inline, kernel, signed, unsigned


class Branches(NamedTuple):
    """The arrays of a tree's shape that a walk from the root needs."""

    size: int
    symbol: np.ndarray
    depth: np.ndarray
    child_starts: np.ndarray


class Automaton(NamedTuple):
    """The arrays of a tree's shape, with the links between its transitions."""

    size: int
    parent: np.ndarray
    symbol: np.ndarray
    depth: np.ndarray
    child_starts: np.ndarray
    starts: np.ndarray
    followers: np.ndarray
    parent_transition: np.ndarray  # of the same symbol; -1 at the root
    jump: np.ndarray  # the next node; its complement if older history may deepen it


def build_automaton(size: int, *shape: np.ndarray) -> Automaton:
    """Link a shape, given as its arrays from ``parent`` to ``followers``."""
    links = np.empty((2, len(shape[-1])), np.int32)
    automaton = Automaton(size, *map(frozen, shape), *links)
    _link(automaton, np.full(size, -1, np.int32))
    return automaton


def trace(automaton: Automaton, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The deepest node at each position, and its transition there or -1."""
    nodes, transitions = np.empty(len(codes), np.int32), np.empty(len(codes), np.int32)
    _trace(automaton, codes, nodes, transitions)
    return nodes, transitions


def nodes_at(branches: Branches, codes: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """The deepest node at some positions, each found from the root."""
    nodes = np.empty(len(positions), np.int32)
    _nodes_at(branches, codes, positions, nodes)
    return nodes


def add_to_ancestors(automaton: Automaton, counts: np.ndarray) -> np.ndarray:
    """From counts at the deepest nodes to counts of all that follows each word."""
    sums = np.array(counts, np.float64)
    _add_to_ancestors(automaton.parent_transition, sums)
    return sums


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
def find_transition(tree: Automaton, node: int, symbol: int) -> int:
    """The transition of a symbol after a node, or -1."""
    lo, hi = tree.starts[unsigned(node)], tree.starts[unsigned(node + 1)]
    return _find(tree.followers, signed(lo), signed(hi), symbol, tree.size)


@inline
def _child(tree: Automaton | Branches, node: int, symbol: int) -> int:
    lo = tree.child_starts[unsigned(node)]
    hi = tree.child_starts[unsigned(node + 1)]
    return _find(tree.symbol, signed(lo), signed(hi), symbol, tree.size)


@inline
def descend(tree: Automaton | Branches, node: int, codes: np.ndarray, latest: int) -> int:
    """The deepest node below ``node`` that matches the history up to ``latest``."""
    source = latest - tree.depth[unsigned(node)]
    while source >= 0:
        child = _child(tree, node, signed(codes[unsigned(source)]))
        if child < 0:
            break
        node, source = child, source - 1
    return node


@inline
def target(tree: Automaton, transition: int) -> int:
    """The node that a transition leads to whatever came before; the root for none."""
    node = signed(tree.jump[unsigned(transition)]) if transition >= 0 else 0
    return max(node, ~node)


@inline
def follow(tree: Automaton, transition: int, codes: np.ndarray, position: int) -> int:
    """The node after a transition. With none, the search starts from the root."""
    node = signed(tree.jump[unsigned(transition)]) if transition >= 0 else -1
    return node if node >= 0 else descend(tree, ~node, codes, position)


@kernel
def _link(tree: Automaton, in_parent: np.ndarray) -> None:
    for node in range(len(tree.parent)):
        parent = tree.parent[node]
        if node and tree.child_starts[parent] == node:
            for t in range(tree.starts[parent], tree.starts[parent + 1]):
                in_parent[unsigned(tree.followers[t])] = t
        for t in range(tree.starts[node], tree.starts[node + 1]):
            older, above = signed(tree.followers[t]), -1
            if node:
                above = signed(in_parent[unsigned(older)])
                above = above if above >= tree.starts[parent] else -1  # left from before
                older = signed(tree.symbol[node])
            jump, child = target(tree, above), -1
            if tree.depth[jump] == tree.depth[node]:
                child = _child(tree, jump, older)
            if child >= 0:
                jump = child
                for c in range(tree.child_starts[child], tree.child_starts[child + 1]):
                    if _child(tree, node, signed(tree.symbol[c])) < 0:
                        jump = ~child
                        break
            tree.parent_transition[t], tree.jump[t] = above, jump


@kernel
def _trace(
    tree: Automaton, codes: np.ndarray, nodes: np.ndarray, transitions: np.ndarray
) -> None:
    node = 0
    for i in range(len(codes)):
        transition = find_transition(tree, node, signed(codes[i]))
        nodes[i], transitions[i] = node, transition
        node = follow(tree, transition, codes, i)


@kernel
def _nodes_at(
    tree: Branches, codes: np.ndarray, positions: np.ndarray, nodes: np.ndarray
) -> None:
    for i in range(len(positions)):
        nodes[i] = descend(tree, 0, codes, positions[i] - 1)


@kernel
def _add_to_ancestors(parent_transition: np.ndarray, sums: np.ndarray) -> None:
    for t in range(len(sums) - 1, -1, -1):
        if parent_transition[t] >= 0:
            sums[parent_transition[t]] += sums[t]
