"""What each node adds to the fit and the size of a tree."""

from typing import NamedTuple

import numpy as np

from .jit import frozen, kernel
from .logs import xlogx

ROUNDING = 1e-10  # of a count: what is left after subtracting fractional weights


class CountedTree(NamedTuple):
    """The arrays of a tree that its increments depend on."""

    child_starts: np.ndarray
    complete: np.ndarray
    starts: np.ndarray
    followers: np.ndarray
    counts: np.ndarray
    first_counts: np.ndarray


class Increments(NamedTuple):
    """By node. Their sums over the nodes of a subtree describe that subtree."""

    log_likelihood: np.ndarray
    n_contexts: np.ndarray
    n_charged: np.ndarray  # contexts, and complete nodes with a residual to pay for


def node_increments(tree: CountedTree, order: np.ndarray) -> Increments:
    """What each node adds when siblings arrive in the ``order`` of a list of all nodes.

    Each takes its positions from its parent. A complete parent stops being a context
    with its last child, but is still charged for if more than one position is left.
    """
    added = Increments(*np.empty((len(Increments._fields), len(order))))
    left = np.empty(len(tree.first_counts))
    _add_nodes(CountedTree(*map(frozen, tree)), order, left, added)
    return added


@kernel
def _add_nodes(
    tree: CountedTree, order: np.ndarray, left: np.ndarray, added: Increments
) -> None:
    child_starts, complete, starts, followers, counts, first_counts = tree
    for node in range(len(complete)):
        added.n_contexts[node], added.n_charged[node] = 1.0, 1.0
    for node in range(len(complete)):
        if node and child_starts[node] == child_starts[node + 1]:
            continue
        total, logs = 0.0, 0.0
        for t in range(starts[node], starts[node + 1]):
            symbol = followers[t]
            left[symbol] = counts[t] - (first_counts[symbol] if node == 0 else 0.0)
            total += left[symbol]
            logs += xlogx(left[symbol])
        fit = logs - xlogx(total)
        if node == 0:
            added.log_likelihood[0] = fit
        child = 0
        for place in range(child_starts[node], child_starts[node + 1]):
            child = order[place]
            child_total, child_logs = 0.0, 0.0
            for t in range(starts[child], starts[child + 1]):
                symbol = followers[t]
                child_total += counts[t]
                child_logs += xlogx(counts[t])
                logs -= xlogx(left[symbol])
                left[symbol] -= counts[t]
                logs += xlogx(left[symbol])
            total -= child_total
            before, fit = fit, logs - xlogx(total)
            added.log_likelihood[child] = child_logs - xlogx(child_total) + fit - before
        if child and complete[node]:
            n_followers, residual = 0, 0.0
            for t in range(starts[node], starts[node + 1]):
                if left[followers[t]] > ROUNDING * counts[t]:
                    n_followers += 1
                    residual += left[followers[t]] - ROUNDING * counts[t]
            added.n_contexts[child] = 0.0
            added.n_charged[child] = 1.0 if n_followers > 1 or residual > 1 else 0.0
