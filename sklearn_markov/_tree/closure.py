"""Shapes built from lists of words, and closed ones, whose nodes are states."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from .._encoding import Sequences, code_dtype
from .._kernels.automaton import nodes_at
from .._kernels.codes import START, UNSEEN
from .._utils.checks import require_memory
from .._utils.ranges import starts_of
from .shape import Shape

_BYTES_A_STEP = 64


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
        distinct, inverse = _distinct_rows(np.concatenate(needed), size)
        parents.append(inverse[: len(deeper)])
        words.append(distinct)
        n_cells = sum(len(w) * (_BYTES_A_STEP + 16 * w.shape[1]) for w in words)
        require_memory(n_cells, "Listing the model's states", "Use a smaller tree")
    parents.append(np.zeros(len(words[-1]), np.int64))
    words, parents = words[:0:-1], parents[:0:-1]
    sizes = [1, *map(len, words)]
    firsts = np.cumsum([0, *sizes])
    parent = np.concatenate([[0], *map(np.add, parents, firsts)], dtype=np.int32)
    symbol = np.concatenate([[0], *(w[:, -1] for w in words)], dtype=np.int32)
    return bare_shape(parent, symbol, sizes, size)


def _distinct_rows(words: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """As ``np.unique`` by rows with its inverse, but as strings, which sort far faster."""
    codes = words.astype(np.min_scalar_type(size + UNSEEN).newbyteorder(">"), order="C")
    texts = codes.view(f"S{codes.itemsize * codes.shape[1]}").ravel()
    _, firsts, inverse = np.unique(texts, return_index=True, return_inverse=True)
    return words[firsts], inverse


def _openings(levels: list[np.ndarray], code: int) -> list[np.ndarray]:
    """The words with a break in place of their oldest symbol."""
    openings = [words.copy() for words in levels]
    for words in openings[1:]:
        words[:, -1] = code
    return openings if levels[1:] else [*levels, np.array([[code]])]


def words_without_gaps(shape: Shape) -> list[np.ndarray]:
    """The words of a tree by depth, less those that reach a gap."""
    return [words[(words <= shape.size + START).all(axis=1)] for words in shape.levels()]


def with_all_followers(shape: Shape) -> Shape:
    """The same nodes, each followed by every symbol."""
    require_steps(len(shape) * shape.size)
    return replace(
        shape,
        starts=starts_of(np.full(len(shape), shape.size)),
        followers=np.tile(np.arange(shape.size, dtype=np.int32), len(shape)),
    )


def require_steps(n_steps: int) -> None:
    """Refuse a chain with more steps than fit in memory."""
    what = f"The {n_steps:,} steps between the model's states"
    require_memory(_BYTES_A_STEP * n_steps, what, "Use a smaller tree")


def bare_shape(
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


def holds_break(words: np.ndarray, size: int) -> np.ndarray:
    """Which rows of codes are all that is known of a history."""
    return words.max(axis=1, initial=0) >= size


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
