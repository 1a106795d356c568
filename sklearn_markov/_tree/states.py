"""A context tree as a finite Markov chain, and where that chain spends its time."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import breadth_first_order, connected_components
from scipy.sparse.linalg import spsolve

from .._encoding import Sequences, code_dtype
from .._kernels.automaton import nodes_at
from .._kernels.codes import START, UNSEEN
from .._utils.checks import require_memory
from .shape import Shape
from .tree import Tree

_MOST_STATES_TO_FACTORISE = 5_000
_MOST_ITERATIONS = 100_000


def shape_of_words(levels: Sequence[np.ndarray], size: int, *, closed: bool) -> Shape:
    """The smallest tree with these words (rows, most recent symbol first).

    A ``closed`` tree also holds each word less its latest symbol, so that a node
    and the next symbol always settle the next node. Every symbol follows every node.
    """
    words = [np.empty((0, len(levels)), np.int32)]
    parents = []
    for level in levels[:0:-1]:
        deeper = words[-1]
        needed = [deeper[:, :-1], level, *([deeper[:, 1:]] if closed else [])]
        distinct, inverse = np.unique(np.concatenate(needed), return_inverse=True, axis=0)
        parents.append(inverse.ravel()[: len(deeper)])
        words.append(distinct)
        n_cells = sum(len(w) * (size * 64 + w.shape[1] * 4) for w in words)
        require_memory(n_cells, "Listing the model's states", "Use a smaller tree")
    parents.append(np.zeros(len(words[-1]), np.int64))
    words, parents = words[:0:-1], parents[:0:-1]
    sizes = [1, *map(len, words)]
    firsts = np.cumsum([0, *sizes])
    parent = np.concatenate([[0], *map(np.add, parents, firsts)], dtype=np.int32)
    symbol = np.concatenate([[0], *(w[:, -1] for w in words)], dtype=np.int32)
    return _dense_shape(parent, symbol, sizes, size)


def closed_states(trees: list[list[np.ndarray]], size: int, end: int | None) -> Shape:
    """The closed shape of the words of some trees, each given by depth."""
    if end is not None:  # sequences restart, so each opening recurs
        trees = trees + [_openings(levels, size) for levels in trees]
    levels = [
        np.concatenate([words for words in same_depth if words is not None])
        for same_depth in zip_longest(*trees)
    ]
    return shape_of_words(levels, size, closed=True)


def _openings(levels: list[np.ndarray], size: int) -> list[np.ndarray]:
    """The words with the start in place of their oldest symbol."""
    openings = [words.copy() for words in levels]
    for words in openings[1:]:
        words[:, -1] = size + START
    return openings if levels[1:] else [*levels, np.array([[size + START]])]


def holds_start(words: np.ndarray, size: int) -> np.ndarray:
    """Which rows of codes are whole histories."""
    return (words == size + START).any(axis=1)


def stated_chain(rows: np.ndarray, order: int) -> Tree:
    """The full tree of an order, with a distribution for each context."""
    size = rows.shape[1]
    sizes = [size**depth for depth in range(order + 1)]
    parent, symbol = np.divmod(np.arange(-1, sum(sizes) - 1, dtype=np.int32).clip(0), size)
    probabilities = np.append(np.full(len(parent) * size - rows.size, 1 / size), rows)
    shape = _dense_shape(parent, symbol, sizes, size)
    return Tree(shape, probabilities, np.zeros(size), is_stated=True)


def _dense_shape(
    parent: np.ndarray, symbol: np.ndarray, sizes: list[int], size: int
) -> Shape:
    """A shape with this many nodes at each depth, each followed by every symbol."""
    n_nodes = len(parent)
    return Shape(
        size=size,
        parent=parent,
        symbol=symbol,
        depth=np.repeat(np.arange(len(sizes), dtype=np.int32), sizes),
        complete=np.bincount(parent[1:], symbol[1:] < size, n_nodes) > 0,
        starts=np.arange(n_nodes + 1, dtype=np.int32) * np.int32(size),
        followers=np.tile(np.arange(size, dtype=np.int32), n_nodes),
    )


def as_histories(words: np.ndarray, size: int) -> Sequences:
    """Rows of codes, most recent symbol first, as sequences with an unknown past."""
    codes = np.full((len(words), words.shape[1] + 2), size, code_dtype(size))
    codes[:, 1], codes[:, 2:] = size + UNSEEN, words[:, ::-1]
    offsets = np.arange(len(words) + 1) * codes.shape[1]
    flat = np.append(codes, codes.dtype.type(size))
    return Sequences(flat, offsets, np.arange(size))


def nodes_of_words(shape: Shape, levels: Sequence[np.ndarray]) -> np.ndarray:
    """The deepest node that matches each word."""
    histories = (as_histories(words, shape.size) for words in levels)
    found = [nodes_at(shape.branches, h.codes, h.offsets[1:]) for h in histories]
    return np.concatenate(found)


def state_matrix(states: Shape, rows: np.ndarray, end: int | None) -> csr_array:
    """The sparse chain over a closed shape, given each state's row of probabilities.

    After ``end``, a new sequence starts.
    """
    targets = states.automaton.jump.reshape(rows.shape).copy()
    if end is not None:
        targets[:, end] = first_state(states)
    parts = (rows.flatten(), targets.ravel(), states.starts.copy())
    steps = csr_array(parts, (len(states), len(states)))
    steps.eliminate_zeros()
    steps.sum_duplicates()
    return steps


def first_state(states: Shape) -> int:
    """The state in which a sequence starts."""
    return int(nodes_of_words(states, [np.array([[states.size + START]])])[0])


def occupancy(states: Shape, rows: np.ndarray, end: int | None = None) -> np.ndarray:
    """The long-run share of time in each state, from the start."""
    steps, first = state_matrix(states, rows, end), first_state(states)
    start = np.zeros(len(states))
    start[first] = 1
    if len(states) <= _MOST_STATES_TO_FACTORISE:
        # The limit of discounted visits also covers periodic and reducible chains.
        discounted = eye_array(len(states)) - (1 - 1e-12) * steps.T
        shares = np.atleast_1d(spsolve(discounted.tocsc(), start))
    else:
        shares = _iterate(steps.T.tocsr(), start)
    shares = np.where(_is_recurrent(steps, first), np.maximum(shares, 1e-300), 0)
    return shares / shares.sum()


def _is_recurrent(steps: csr_array, first: int) -> np.ndarray:
    """Whether each state is reached from the first and then visited for ever."""
    _, component = connected_components(steps, connection="strong")
    source, target = (component[ends] for ends in steps.nonzero())
    recurrent = np.zeros(len(component), bool)
    recurrent[breadth_first_order(steps, first, return_predecessors=False)] = True
    return recurrent & ~np.isin(component, source[source != target])


def _iterate(inflow: csr_array, shares: np.ndarray) -> np.ndarray:
    for _ in range(_MOST_ITERATIONS):
        change = inflow @ shares - shares
        shares = shares + 0.75 * change  # a partial step damps cycles
        if np.abs(change).sum() < 1e-11:
            return shares
    raise ValueError(
        "The model forgets its start too slowly to compute long-run averages. Use "
        "more smoothing or a smaller tree."
    )
