"""Uniform random Euler paths (Kandel et al. 1996).

A run of symbols is a path through its words of one length. Every way to choose a
last exit from each word that forms a tree into the final word, and to order the
other exits, gives one path that uses each step once, and all paths arise equally
often. So a draw never meets a dead end.
"""

from typing import NamedTuple

import numpy as np

from .jit import inline, kernel, unsigned
from .random import next_below, next_bits, scaled_below


class Graph(NamedTuple):
    """The exits of vertex ``v`` are ``exits[starts[v]:starts[v + 1]]``.

    Each run has its own vertices. An exit names the vertex that it leads to, and
    ``labels`` gives that vertex's latest symbol; at order 0, the exit is a symbol.
    """

    starts: np.ndarray
    exits: np.ndarray
    labels: np.ndarray
    spans: np.ndarray  # for each run, the positions that are redrawn
    ends: np.ndarray  # for each run, its first and final vertex
    has_memory: bool


def build_graph(
    codes: np.ndarray, spans: np.ndarray, nodes: np.ndarray, *, has_memory: bool
) -> Graph:
    """The graph of some spans of codes. ``nodes`` numbers each position's context."""
    vertices, labels = nodes.copy(), np.empty_like(codes)
    latest = np.full(nodes.max() + 1, -1, np.int32)
    n_vertices = _number_vertices(codes, spans, latest, vertices, labels)
    graph = Graph(
        starts=np.zeros(n_vertices + 1, np.int32),
        exits=np.empty(np.diff(spans).sum(), np.int32),
        labels=labels[:n_vertices],
        spans=spans,
        ends=vertices[spans],
        has_memory=has_memory,
    )
    _list_exits(graph, codes, vertices)
    return graph


def draw_paths(graph: Graph, codes: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """For each seed, a copy of the codes with their spans redrawn."""
    paired = np.resize(seeds, len(seeds) + len(seeds) % 2)
    rows = np.tile(codes, (len(paired), 1))
    shuffled = np.empty((2, len(graph.exits)), np.int32)
    cursors = np.empty((2, len(graph.labels)), np.int32)
    _draw_paths(graph, paired, shuffled, cursors, np.empty(len(graph.labels), bool), rows)
    return rows[: len(seeds)]


@kernel
def _number_vertices(
    codes: np.ndarray,
    spans: np.ndarray,
    latest: np.ndarray,
    vertices: np.ndarray,
    labels: np.ndarray,
) -> int:
    """Replace the tree's node at each position by a vertex of that run alone."""
    n_vertices = 0
    for start, end in spans:
        first = n_vertices
        for i in range(start, end + 1):
            node = vertices[i]
            if latest[node] < first:
                latest[node], labels[n_vertices] = n_vertices, codes[i - 1]
                n_vertices += 1
            vertices[i] = latest[node]
    return n_vertices


@kernel
def _list_exits(graph: Graph, codes: np.ndarray, vertices: np.ndarray) -> None:
    """Fill ``starts``, which come as zeros, and ``exits``."""
    for start, end in graph.spans:
        for i in range(start, end):
            graph.starts[vertices[i]] += 1
    for vertex in range(1, len(graph.starts)):
        graph.starts[vertex] += graph.starts[vertex - 1]
    for start, end in graph.spans:
        for i in range(start, end):
            graph.starts[vertices[i]] -= 1
            arrival = vertices[i + 1] if graph.has_memory else codes[i]
            graph.exits[graph.starts[vertices[i]]] = arrival


@inline
def _choose_last_exits(
    graph: Graph, state: np.uint64, last: np.ndarray, is_rooted: np.ndarray
) -> np.uint64:
    """A uniform tree into each final vertex, by loop-erased walks (Wilson 1996)."""
    for vertex in range(len(last)):
        last[vertex], is_rooted[vertex] = -1, False
    for run in range(len(graph.ends)):
        is_rooted[graph.ends[run, 1]] = True
    for origin in range(len(last)):
        vertex = unsigned(origin)
        while not is_rooted[vertex]:
            lo = graph.starts[vertex]
            state, pick = next_below(state, graph.starts[vertex + unsigned(1)] - lo)
            last[vertex] = lo + pick
            vertex = unsigned(graph.exits[unsigned(lo + pick)])
        vertex = unsigned(origin)
        while not is_rooted[vertex]:
            is_rooted[vertex] = True
            vertex = unsigned(graph.exits[last[vertex]])
    return state


@inline
def _swap(values: np.ndarray, i: int, j: int) -> None:
    a, b = unsigned(i), unsigned(j)
    values[a], values[b] = values[b], values[a]


@inline
def _shuffle_exits(
    graph: Graph, state: np.uint64, last: np.ndarray, shuffled: np.ndarray
) -> None:
    for vertex in range(len(last)):
        lo, hi = graph.starts[vertex], graph.starts[vertex + 1]
        source, target = graph.exits[lo:hi], shuffled[lo:hi]
        for i in range(len(source)):
            target[i] = source[i]
        n_free = len(source)
        if last[vertex] >= 0:
            n_free -= 1
            _swap(target, last[vertex] - lo, n_free)
        for i in range(n_free - 1, 0, -2):  # each half of a draw places one exit
            state, bits = next_bits(state)
            state, first = scaled_below(state, bits, i + 1)
            state, second = scaled_below(state, bits >> unsigned(32), i)
            _swap(target, i, first)
            _swap(target, i - 1, second)


@inline
def _step(
    shuffled: np.ndarray, cursors: np.ndarray, lane: int, vertex: np.uint64
) -> np.uint64:
    cursor = cursors[lane, vertex]
    cursors[lane, vertex] = cursor + 1
    return unsigned(shuffled[lane, unsigned(cursor)])


@kernel
def _draw_paths(
    graph: Graph,
    seeds: np.ndarray,
    shuffled: np.ndarray,
    cursors: np.ndarray,
    is_rooted: np.ndarray,
    rows: np.ndarray,
) -> None:
    """Redraw the spans of each row of codes. The number of rows is even.

    Each step of a walk waits for the one before, so two walks go side by side.
    """
    for r in range(0, len(rows), 2):
        for lane in range(2):
            state = _choose_last_exits(graph, seeds[r + lane], cursors[lane], is_rooted)
            _shuffle_exits(graph, state, cursors[lane], shuffled[lane])
            for vertex in range(len(is_rooted)):
                cursors[lane, vertex] = graph.starts[vertex]
        for run in range(len(graph.spans)):
            start, end = graph.spans[run]
            left, right = rows[r, start:end], rows[r + 1, start:end]
            a = b = unsigned(graph.ends[run, 0])
            for i in range(len(left)):
                if graph.has_memory:
                    a, b = (
                        _step(shuffled, cursors, 0, a),
                        _step(shuffled, cursors, 1, b),
                    )
                    left[i], right[i] = graph.labels[a], graph.labels[b]
                else:
                    left[i] = _step(shuffled, cursors, 0, a)
                    right[i] = _step(shuffled, cursors, 1, b)
