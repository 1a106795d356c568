"""Every context that occurs, a depth at a time, from sorted words.

With nothing to prune there is no need to go depth first, and the arrays of a shape come
out in their order. That is several times faster than ``grow`` (``benchmarks/counting.py``).
"""

from typing import NamedTuple

import numpy as np

from .jit import frozen, kernel, unsigned

WORD = np.dtype(
    [
        ("count", np.float64),
        ("index", np.int32),  # among the sorted words
        ("follower", np.int32),
        ("node", np.int32),  # at the last depth, or -1 once its history has run out
        ("transition", np.int32),
    ]
)


class Level(NamedTuple):
    """The nodes and the transitions of one depth. Indices count within a level."""

    parent: np.ndarray
    symbol: np.ndarray
    n_followers: np.ndarray
    followers: np.ndarray
    counts: np.ndarray
    parent_transition: np.ndarray


def root_level(
    followers: np.ndarray, counts: np.ndarray, size: int
) -> tuple[Level, np.ndarray]:
    """The root, and the words in order of their followers."""
    words = np.zeros(len(counts), WORD)
    order = np.argsort(followers.astype(np.min_scalar_type(size)), kind="stable")
    words["index"] = order
    words["count"] = counts[order]
    words["follower"] = followers[order]
    nothing = np.zeros(len(counts), np.int64)
    room = np.empty_like(words)
    return next_level(words, room, nothing, np.arange(len(counts)) == 0, 1), room


def next_level(
    words: np.ndarray, room: np.ndarray, older: np.ndarray, is_first: np.ndarray, stop: int
) -> Level:
    """Split each node by its ``older`` codes, of which those below ``stop`` get a child.

    ``words`` are by node and then by follower, and go into ``room`` so for the children.
    ``is_first`` marks where a longer context begins among the sorted words.
    """
    n = len(words)
    level = Level._make(
        np.empty(n, float if name == "counts" else np.int32) for name in Level._fields
    )
    scratch = np.empty((2, n), np.int32)
    _deal(words, frozen(is_first), scratch, room)
    n_nodes, n_transitions = _collect(room, frozen(older), frozen(is_first), stop, level)
    nodes, transitions = level[:3], level[3:]
    arrays = [a[:n_nodes] for a in nodes] + [a[:n_transitions] for a in transitions]
    return Level(*map(np.copy, arrays))


@kernel
def _deal(
    words: np.ndarray, is_first: np.ndarray, scratch: np.ndarray, dealt: np.ndarray
) -> None:
    """Move each word into the range of its longer context, keeping their order."""
    firsts, cursors, first = scratch[0], scratch[1], 0
    for i in range(len(words)):
        first = i if is_first[i] else first
        firsts[i], cursors[i] = first, i
    for i in range(len(words)):
        context = unsigned(firsts[unsigned(words[i]["index"])])
        dealt[unsigned(cursors[context])] = words[i]
        cursors[context] += 1


@kernel
def _collect(
    words: np.ndarray, older: np.ndarray, is_first: np.ndarray, stop: int, level: Level
) -> tuple[int, int]:
    node, t, last = -1, -1, -1
    for i in range(len(words)):
        word = words[i]
        if word["node"] < 0 or older[i] >= stop:
            word["node"] = -1
            continue
        if is_first[i]:
            node, last = node + 1, -1
            level.parent[node], level.symbol[node] = word["node"], older[i]
            level.n_followers[node] = 0
        if word["follower"] != last:
            t, last = t + 1, word["follower"]
            level.followers[t], level.parent_transition[t] = last, word["transition"]
            level.counts[t] = 0
            level.n_followers[node] += 1
        level.counts[t] += word["count"]
        word["node"], word["transition"] = node, t
    return node + 1, t + 1
