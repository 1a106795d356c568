"""Checks of stored arrays. These kernels trust nothing but types and lengths."""

import numpy as np

from .codes import GAP, START
from .jit import frozen, kernel
from .keys import Packing

_ROUNDING = 1e-6  # of a count, which a sum of fractional weights may exceed


def is_valid_tree(
    size: int,
    shape: tuple[np.ndarray, ...],
    counts: np.ndarray | None,
    first_counts: np.ndarray,
) -> bool:
    """Whether arrays, from ``parent`` to ``followers``, keep the rules of a shape.

    Any counts must be positive, and no larger in a node's children than in the node.
    """
    parent, symbol, depth, complete, starts, followers = map(frozen, shape)
    if not _is_ordered((parent, symbol, depth), starts, followers, size):
        return False
    has_children = np.zeros(len(parent), bool)
    has_children[parent[1:]] = True
    if (complete & ~has_children).any() or not (counts is None or counts.all()):
        return False
    if counts is None:  # then only the followers must nest
        counts, first_counts = np.zeros(len(followers)), np.zeros(starts[1])
    if len(first_counts) != starts[1]:
        return False
    transitions = (starts, followers, frozen(counts))
    owners, left = np.full(size, -1), np.empty(size)
    return _is_nested(parent, transitions, frozen(first_counts), owners, left)


def are_valid_words(keys: np.ndarray, packing: Packing, depth: int) -> bool:
    """Whether keys are distinct and sorted, with every digit in range."""
    return _are_valid_words(frozen(keys), packing.size, packing.bits, depth)


@kernel
def _is_ordered(
    nodes: tuple[np.ndarray, ...], starts: np.ndarray, followers: np.ndarray, size: int
) -> bool:
    parent, symbol, depth = nodes
    if (
        not len(parent)
        or parent[0]
        or depth[0]
        or starts[0]
        or starts[-1] != len(followers)
    ):
        return False
    for node in range(1, len(parent)):
        above = parent[node]
        if not (parent[node - 1] <= above < node and 0 <= symbol[node] <= size + START):
            return False
        if above and symbol[above] == size + START:
            return False
        has_sibling = node > 1 and parent[node - 1] == above
        if depth[node] != depth[above] + 1 or (
            has_sibling and symbol[node - 1] >= symbol[node]
        ):
            return False
    for node in range(len(parent)):
        if not starts[node] <= starts[node + 1] <= len(followers):
            return False
        previous = -1
        for t in range(starts[node], starts[node + 1]):
            if not previous < followers[t] < size:
                return False
            previous = followers[t]
    return True


@kernel
def _is_nested(
    parent: np.ndarray,
    transitions: tuple[np.ndarray, np.ndarray, np.ndarray],
    first_counts: np.ndarray,
    owners: np.ndarray,
    left: np.ndarray,
) -> bool:
    starts, followers, counts = transitions
    for node in range(1, len(parent)):
        above = parent[node]
        if node == 1 or parent[node - 1] != above:
            for t in range(starts[above], starts[above + 1]):
                first = 0.0 if above else first_counts[t]
                owners[followers[t]] = above
                left[followers[t]] = counts[t] * (1 + _ROUNDING) - first
        for t in range(starts[node], starts[node + 1]):
            left[followers[t]] -= counts[t]
            if owners[followers[t]] != above or left[followers[t]] < 0:
                return False
    return True


@kernel
def _are_valid_words(keys: np.ndarray, size: int, bits: int, depth: int) -> bool:
    per_limb, mask = 63 // bits, (1 << bits) - 1
    for word in range(keys.shape[1]):
        is_greater = word == 0
        for limb in range(len(keys)):
            key, shift, is_valid = keys[limb, word], 63, True
            for digit in range(limb * per_limb, min((limb + 1) * per_limb, depth + 1)):
                shift -= bits
                is_valid &= (key >> shift) & mask <= (
                    size - 1 if digit == depth else size + GAP
                )
            if not is_valid or key < 0 or key >> shift << shift != key:
                return False
            if not is_greater and key < keys[limb, word - 1]:
                return False
            is_greater = is_greater or key > keys[limb, word - 1]
        if not is_greater:
            return False
    return True
