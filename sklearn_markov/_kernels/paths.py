"""What each node adds to a tree, and the penalty at which each split is undone."""

import heapq
import math

import numpy as np

from .jit import allocating_kernel, inline, kernel, signed

ROUNDING = 1e-10  # of a count: what is left after subtracting fractional weights


@inline
def _xlogx(count: float) -> float:
    return count * math.log(count) if count > 0 else 0.0


@kernel
def add_nodes_in_turn(
    child_starts: np.ndarray,
    starts: np.ndarray,
    followers: np.ndarray,
    counts: np.ndarray,
    first_counts: np.ndarray,
    complete: np.ndarray,
    turns: np.ndarray,
    left: np.ndarray,
    added: np.ndarray,
) -> None:
    """The log-likelihood, contexts and charged contexts that each node adds.

    Siblings take their positions from their parent in the order of ``turns``. A
    complete parent stops being a context with its last child, but is still
    charged for if it serves more than one opening symbol.
    """
    for node in range(len(complete)):
        if node and child_starts[node] == child_starts[node + 1]:
            continue
        total, logs = 0.0, 0.0
        for e in range(starts[node], starts[node + 1]):
            symbol = followers[e]
            left[symbol] = counts[e] - (first_counts[symbol] if node == 0 else 0.0)
            total += left[symbol]
            logs += _xlogx(left[symbol])
        fit = logs - _xlogx(total)
        if node == 0:
            added[0, 0], added[1, 0], added[2, 0] = fit, 1.0, 1.0
        child = 0
        for turn in range(child_starts[node], child_starts[node + 1]):
            child = turns[turn]
            child_total, child_logs = 0.0, 0.0
            for e in range(starts[child], starts[child + 1]):
                symbol = followers[e]
                child_total += counts[e]
                child_logs += _xlogx(counts[e])
                logs -= _xlogx(left[symbol])
                left[symbol] -= counts[e]
                logs += _xlogx(left[symbol])
            total -= child_total
            before, fit = fit, logs - _xlogx(total)
            added[0, child] = child_logs - _xlogx(child_total) + fit - before
            added[1, child], added[2, child] = 1.0, 1.0
        if child and complete[node]:
            n_served, served = 0, 0.0
            for e in range(starts[node], starts[node + 1]):
                if left[followers[e]] > ROUNDING * counts[e]:
                    n_served += 1
                    served += left[followers[e]] - ROUNDING * counts[e]
            added[1, child] = 0.0
            added[2, child] = 1.0 if n_served > 1 or served > 1 else 0.0


@allocating_kernel
def critical_penalties(
    parent: np.ndarray,
    gain: np.ndarray,
    cost: np.ndarray,
    block: np.ndarray,
    critical: np.ndarray,
) -> None:
    """The penalty for a context below which each node is split in the best tree.

    The split with the highest gain for its cost is settled if its parent's is;
    otherwise it can only come with its parent's, and joins that block.
    """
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
