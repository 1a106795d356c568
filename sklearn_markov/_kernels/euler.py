"""Uniform random Euler paths (Kandel et al. 1996).

A run of symbols is a path through its words of one length. Every way to choose a
last exit from each word that forms a tree into the final word, and to order the
other exits, gives one path that uses each step once, and all paths arise equally
often. So a draw never meets a dead end.
"""

from typing import NamedTuple

import numpy as np

from .jit import inline, kernel, signed, unsigned
from .random import next_below, next_bits, scaled_below

_N_LANES = 4  # each step of a walk waits for the one before, so several go side by side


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


class _Lanes(NamedTuple):
    """Room for walks that go side by side, a row each."""

    shuffled: np.ndarray  # the exits
    cursors: np.ndarray  # by vertex, its next exit; before the walk, its last
    is_rooted: np.ndarray  # by vertex, for one walk at a time


def build_graph(
    codes: np.ndarray, spans: np.ndarray, nodes: np.ndarray, *, has_memory: bool
) -> Graph:
    """The graph of some spans of codes. ``nodes`` numbers each position's context."""
    vertices, labels = nodes.copy(), np.empty_like(codes)
    latest = np.full(nodes.max() + 1, -1, np.int32)
    n_vertices = _number_vertices(codes, spans, latest, vertices, labels)
    is_small = n_vertices <= 256 and codes.dtype == np.uint8  # then more stays in the cache
    graph = Graph(
        starts=np.zeros(n_vertices + 1, np.int32),
        exits=np.empty(np.diff(spans).sum(), np.uint8 if is_small else np.int32),
        labels=labels[:n_vertices],
        spans=spans,
        ends=vertices[spans],
        has_memory=has_memory,
    )
    _list_exits(graph, codes, vertices)
    return graph


def draw_paths(graph: Graph, codes: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """For each seed, a copy of the codes with their spans redrawn."""
    rows, n_lanes = np.tile(codes, (len(seeds), 1)), min(len(seeds), _N_LANES)
    lanes = _Lanes(
        np.empty((n_lanes, len(graph.exits)), graph.exits.dtype),
        np.empty((n_lanes, len(graph.labels)), np.int32),
        np.empty(len(graph.labels), bool),
    )
    _draw_paths(graph, seeds, lanes, rows)
    return rows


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
    graph: Graph, lanes: _Lanes, lane: int, vertex: np.uint64
) -> tuple[np.uint64, int]:
    """Take a vertex's next exit; return where it leads, and its symbol."""
    cursor = lanes.cursors[lane, vertex]
    lanes.cursors[lane, vertex] = cursor + 1
    arrival = unsigned(lanes.shuffled[lane, unsigned(cursor)])
    if graph.has_memory:
        return arrival, signed(graph.labels[arrival])
    return vertex, signed(arrival)


@kernel
def _draw_paths(graph: Graph, seeds: np.ndarray, lanes: _Lanes, rows: np.ndarray) -> None:
    shuffled, cursors, is_rooted = lanes
    first = 0
    while first < len(rows):
        own = rows[first : first + (_N_LANES if first + _N_LANES <= len(rows) else 1)]
        for lane in range(len(own)):
            state = _choose_last_exits(graph, seeds[first + lane], cursors[lane], is_rooted)
            _shuffle_exits(graph, state, cursors[lane], shuffled[lane])
            for vertex in range(len(is_rooted)):
                cursors[lane, vertex] = graph.starts[vertex]
        for run in range(len(graph.spans)):
            a = b = c = d = unsigned(graph.ends[run, 0])
            for i in range(unsigned(graph.spans[run, 0]), unsigned(graph.spans[run, 1])):
                a, own[0, i] = _step(graph, lanes, 0, a)
                if len(own) > 1:
                    b, own[1, i] = _step(graph, lanes, 1, b)
                    c, own[2, i] = _step(graph, lanes, 2, c)
                    d, own[3, i] = _step(graph, lanes, 3, d)
        first += len(own)
