"""The best subtree under some costs, and under every penalty at once.

Nodes come in any order that puts each after its parent.
"""

import heapq

import numpy as np

from .jit import allocating_kernel, kernel, signed


def cheapest_splits(parent: np.ndarray, leaf: np.ndarray, split: np.ndarray) -> np.ndarray:
    """For each node, the cost of the cheapest subtree in which it is split."""
    totals = np.array(split, np.float64)
    _add_children(parent, leaf, totals)
    return totals


def reachable(parent: np.ndarray, is_split: np.ndarray) -> np.ndarray:
    """Which nodes have all their ancestors split."""
    keep = np.ones(len(parent), bool)
    _reachable(parent, is_split, keep)
    return keep


def critical_penalties(
    parent: np.ndarray, gain: np.ndarray, n_added: np.ndarray
) -> np.ndarray:
    """The penalty for a context below which each node is split in the best tree.

    Splitting a node adds ``gain`` to the log-likelihood and ``n_added`` contexts.
    """
    critical, block = np.empty(len(parent)), np.empty(len(parent), np.int64)
    _critical_penalties(parent, gain.copy(), n_added.astype(np.int64), block, critical)
    return critical


@kernel
def _add_children(parent: np.ndarray, leaf: np.ndarray, totals: np.ndarray) -> None:
    for node in range(len(parent) - 1, 0, -1):
        totals[parent[node]] += min(leaf[node], totals[node])


@kernel
def _reachable(parent: np.ndarray, is_split: np.ndarray, keep: np.ndarray) -> None:
    for node in range(1, len(parent)):
        keep[node] = keep[parent[node]] & is_split[parent[node]]


@allocating_kernel
def _critical_penalties(
    parent: np.ndarray,
    gain: np.ndarray,
    cost: np.ndarray,
    block: np.ndarray,
    critical: np.ndarray,
) -> None:
    # The split with the highest gain for its cost is settled if its parent's is;
    # otherwise it can only come with its parent's, and joins that block.
    heap = [(-np.inf, 0)]
    heap.pop()
    for node in range(len(parent)):
        block[node], critical[node] = node, -1.0
        if cost[node] > 0:
            heapq.heappush(heap, (-gain[node] / cost[node], node))
    while heap:
        negative_ratio, node = heapq.heappop(heap)
        is_stale = block[node] != node or critical[node] >= 0
        if is_stale or -negative_ratio != gain[node] / cost[node]:
            continue
        top = signed(parent[node]) if node else 0
        while block[top] != top:
            block[top] = block[block[top]]
            top = block[top]
        if node == 0 or critical[top] >= 0:
            critical[node] = max(-negative_ratio, 0.0)
        else:
            block[node] = top
            gain[top] += gain[node]
            cost[top] += cost[node]
            heapq.heappush(heap, (-gain[top] / cost[top], top))
    for node in range(len(parent)):
        critical[node] = critical[block[node]]
