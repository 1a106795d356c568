"""The tree of every context that occurs, up to a depth."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from .._counting.words import WordCounts
from .._kernels.codes import START
from .._kernels.levels import Level, next_level, root_level
from .._utils.checks import memory_limit, require_memory
from .._utils.ranges import starts_of
from .shape import Shape
from .tree import Tree

_BYTES_A_NODE = 240  # at the peak of a fit and a first prediction


def full_tree(words: WordCounts, depth: int) -> Tree:
    """A chain of fixed order. One that is too large is refused before it is built."""
    if _BYTES_A_NODE * len(words.counts) * depth > memory_limit():
        n_nodes = words.n_contexts()[: depth + 1].sum()
        what = f"A chain of order {depth}, with {n_nodes:,} words,"
        require_memory(_BYTES_A_NODE * n_nodes, what, "Use a smaller order")
    return tree_of_levels(words, list(islice(levels_of(words), depth + 1)))


def levels_of(words: WordCounts, *, with_openings: bool = False) -> Iterator[Level]:
    """The root, and then each depth that has a node."""
    if not len(words.counts):  # a class with no symbols yet
        zero, nothing = np.zeros(1, np.int32), np.zeros(0, np.int32)
        yield Level(zero, zero, zero, nothing, np.zeros(0), nothing)
        return
    level, rows = root_level(words.digit(words.depth), words.counts, words.size)
    room, older = np.empty_like(rows), np.zeros(len(rows), np.int64)
    for depth in range(words.depth):
        yield level
        if with_openings:  # an opening is a leaf
            rows["node"][older == words.size + START] = -1
        older, is_first = words.digit(depth), words.shared <= depth
        level = next_level(rows, room, older, is_first, words.size + with_openings)
        rows, room = room, rows
        if not len(level.parent):
            return
    yield level


def tree_of_levels(words: WordCounts, levels: list[Level]) -> Tree:
    """Join the first levels of some words."""
    size, sizes = words.size, [len(level.parent) for level in levels]
    parent, symbol, n_followers, followers, counts = (
        np.concatenate([level[field] for level in levels]) for field in range(5)
    )
    parent += np.repeat(starts_of(np.array([0, *sizes]))[:-2], sizes)
    complete = np.zeros(len(parent), bool)
    complete[parent[1:][symbol[1:] < size]] = True
    depth = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    shape = Shape(size, parent, symbol, depth, complete, starts_of(n_followers), followers)
    has_opening = len(levels) > 1 and levels[1].symbol[-1] == size + START
    firsts = words.after_breaks(with_starts=not has_opening)
    return Tree(shape, counts, firsts[shape.seen_symbols])
