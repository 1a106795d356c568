"""A context tree as a finite Markov chain of order 1."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .._encoding import Sequences, code_dtype
from .._kernels.automaton import nodes_at
from .._kernels.codes import START, UNSEEN
from .._utils.checks import require_memory
from .._utils.ranges import concatenated_ranges, starts_of
from .balance import long_run_shares
from .predict import Contexts, Predictor
from .shape import Shape
from .smooth import smooth
from .tree import Tree

_BYTES_A_STEP = 64


class StateChain(NamedTuple):
    """A closed shape, with the probability of each of its transitions.

    A state with no transition absorbs. After ``end``, a new sequence starts.
    """

    states: Shape
    probabilities: np.ndarray
    end: int | None

    @property
    def first(self) -> int:
        """The state in which a sequence starts."""
        start = np.array([[self.states.size + START]])
        return int(nodes_of_words(self.states, [start])[0])

    def matrix(self) -> csr_array:
        """The probability of each step from one state to another."""
        states = self.states
        targets = np.where(states.followers == self.end, self.first, states.automaton.jump)
        parts = (self.probabilities.copy(), targets, states.starts.copy())
        steps = csr_array(parts, (len(states), len(states)))
        steps.eliminate_zeros()
        steps.sum_duplicates()
        return steps

    def occupancy(self) -> np.ndarray:
        """The long-run share of time in each state, from the start."""
        return long_run_shares(self.matrix(), self.first)


def observed_chain(
    tree: Tree,
    absorbing: np.ndarray,
    end: int | None = None,
    *,
    breaks: tuple[int, ...] = (),
    singles: Sequence[int] | np.ndarray = (),
) -> StateChain:
    """The chain of a tree's frequencies, in which some symbols absorb.

    It has states for what follows some kinds of break, and for some single symbols.
    """
    if not len(tree.counts):
        raise ValueError(
            "This model was left with no symbols to learn from. Fit it on more."
        )
    if not tree.totals.all():  # a context that never occurs has no frequencies
        tree = tree.pruned((tree.totals > 0) | (tree.shape.depth == 0))
    shape, predictor = tree.shape, smooth(tree, 0.0)
    absorbing = absorbing[absorbing != end]
    others = [
        np.empty((0, 0), np.int32),
        np.append(absorbing, singles).astype(np.int32)[:, np.newaxis],
    ]
    states = closed_states([shape.levels(), others], shape.size, end, breaks)
    nodes, is_pooled = contexts_of(predictor, states.levels())
    lengths = np.diff(shape.starts)[nodes] * ~np.isin(states.latest_symbols, absorbing)
    _require_steps(lengths.sum())
    transitions = concatenated_ranges(shape.starts[nodes], lengths)
    states = replace(
        states, starts=starts_of(lengths), followers=shape.followers[transitions]
    )
    probabilities = predictor.probabilities(transitions, np.repeat(is_pooled, lengths))
    return StateChain(states, probabilities, end)


def contexts_of(predictor: Predictor, levels: list[np.ndarray]) -> Contexts:
    """What predicts after each word, whose past goes on unless it holds a break."""
    size, parts = predictor.tree.size, []
    for words in levels:
        nodes, is_pooled = predictor.contexts_after(as_histories(words, size))
        parts.append((nodes, is_pooled & holds_break(words, size)))
    return Contexts(*map(np.concatenate, zip(*parts, strict=True)))


def words_without_gaps(predictor: Predictor) -> list[np.ndarray]:
    """The words of a predictor's tree by depth, less those that reach a gap."""
    shape = predictor.tree.shape
    return [words[(words <= shape.size + START).all(axis=1)] for words in shape.levels()]


def with_all_followers(shape: Shape) -> Shape:
    """The same nodes, each followed by every symbol."""
    _require_steps(len(shape) * shape.size)
    return replace(
        shape,
        starts=starts_of(np.full(len(shape), shape.size)),
        followers=np.tile(np.arange(shape.size, dtype=np.int32), len(shape)),
    )


def _require_steps(n_steps: int) -> None:
    what = f"The {n_steps:,} steps between the model's states"
    require_memory(_BYTES_A_STEP * n_steps, what, "Use a smaller tree")


def shape_of_words(levels: Sequence[np.ndarray], size: int, *, closed: bool) -> Shape:
    """The smallest tree with these words (rows, most recent symbol first).

    A ``closed`` tree also holds each word less its latest symbol, so that a node
    and the next symbol always settle the next node. It has no transitions yet.
    """
    words = [np.empty((0, len(levels)), np.int32)]
    parents = []
    for level in levels[:0:-1]:
        deeper = words[-1]
        needed = [deeper[:, :-1], level, *([deeper[:, 1:]] if closed else [])]
        distinct, inverse = np.unique(np.concatenate(needed), return_inverse=True, axis=0)
        parents.append(inverse.ravel()[: len(deeper)])
        words.append(distinct)
        n_cells = sum(len(w) * (_BYTES_A_STEP + 16 * w.shape[1]) for w in words)
        require_memory(n_cells, "Listing the model's states", "Use a smaller tree")
    parents.append(np.zeros(len(words[-1]), np.int64))
    words, parents = words[:0:-1], parents[:0:-1]
    sizes = [1, *map(len, words)]
    firsts = np.cumsum([0, *sizes])
    parent = np.concatenate([[0], *map(np.add, parents, firsts)], dtype=np.int32)
    symbol = np.concatenate([[0], *(w[:, -1] for w in words)], dtype=np.int32)
    return _bare_shape(parent, symbol, sizes, size)


def closed_states(
    trees: list[list[np.ndarray]], size: int, end: int | None, breaks: tuple[int, ...] = ()
) -> Shape:
    """The closed shape of the words of some trees, each given by depth.

    It also tells apart the short histories since some kinds of break.
    """
    if end is not None:  # sequences restart, so each opening recurs
        breaks = (START, *breaks)
    trees = trees + [_openings(levels, size + kind) for levels in trees for kind in breaks]
    levels = [
        np.concatenate([words for words in same_depth if words is not None])
        for same_depth in zip_longest(*trees)
    ]
    return shape_of_words(levels, size, closed=True)


def _openings(levels: list[np.ndarray], code: int) -> list[np.ndarray]:
    """The words with a break in place of their oldest symbol."""
    openings = [words.copy() for words in levels]
    for words in openings[1:]:
        words[:, -1] = code
    return openings if levels[1:] else [*levels, np.array([[code]])]


def holds_break(words: np.ndarray, size: int) -> np.ndarray:
    """Which rows of codes are all that is known of a history."""
    return words.max(axis=1, initial=0) >= size


def stated_chain(rows: np.ndarray, order: int) -> Tree:
    """The full tree of an order, with a distribution for each context."""
    size = rows.shape[1]
    sizes = [size**depth for depth in range(order + 1)]
    parent, symbol = np.divmod(np.arange(-1, sum(sizes) - 1, dtype=np.int32).clip(0), size)
    probabilities = np.append(np.full(len(parent) * size - rows.size, 1 / size), rows)
    shape = with_all_followers(_bare_shape(parent, symbol, sizes, size))
    return Tree(shape, probabilities, np.zeros(size), is_stated=True)


def _bare_shape(
    parent: np.ndarray, symbol: np.ndarray, sizes: list[int], size: int
) -> Shape:
    """A shape with this many nodes at each depth, and no transitions."""
    n_nodes = len(parent)
    return Shape(
        size=size,
        parent=parent,
        symbol=symbol,
        depth=np.repeat(np.arange(len(sizes), dtype=np.int32), sizes),
        complete=np.bincount(parent[1:], symbol[1:] < size, n_nodes) > 0,
        starts=np.zeros(n_nodes + 1, np.int32),
        followers=np.empty(0, np.int32),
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
