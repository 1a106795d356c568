"""What each node adds to the fit and the size of a tree."""

from typing import NamedTuple

import numpy as np

from .jit import frozen, kernel, subroutine
from .logs import log_count, xlogx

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
    description: np.ndarray  # the length of the charged nodes, in nats


class ContextCode(NamedTuple):
    """The length in nats of describing a context, by the followers that it has.

    Each follower is named by its frequency in the data, in any order, and its count
    is given to the precision that chance allows: half its logarithm.
    """

    names: np.ndarray  # the length of each symbol's
    least: float  # for the context itself
    most: float  # of giving a parameter for every symbol instead


def node_increments(
    tree: CountedTree, order: np.ndarray, code: ContextCode | None
) -> Increments:
    """What each node adds when siblings arrive in the ``order`` of a list of all nodes.

    Each takes its positions from its parent. A complete parent stops being a context
    with its last child, but is still charged for if more than one position is left.
    Without a ``code``, descriptions have no length.
    """
    added = Increments(*np.zeros((len(Increments._fields), len(order))))
    added.n_contexts[:], added.n_charged[:] = 1, 1
    scratch = np.empty((2, tree.followers[: tree.starts[1]].max(initial=0) + 1))
    code = code or ContextCode(np.zeros(scratch.shape[1]), 0.0, 0.0)
    _add_nodes(CountedTree(*map(frozen, tree)), order, code, scratch, added)
    return added


# Sums over a context's counts: of the counts, xlogx, followers, names and precisions.
_Sums = tuple[float, float, float, float, float]
_EMPTY = (0.0, 0.0, 0.0, 0.0, 0.0)


@subroutine
def _plus(sums: _Sums, sign: float, count: float, symbol: int, code: ContextCode) -> _Sums:
    """The sums with one count put in, or taken out."""
    total, logs, n_followers, names, precisions = sums
    if count > 0:
        if code.most:
            # The order of k names says nothing, which saves the logarithm of k!.
            names += sign * (code.names[symbol] - log_count(n_followers + (sign > 0)))
            precisions += sign * log_count(max(count, 1.0)) / 2
        total, logs = total + sign * count, logs + sign * xlogx(count)
        n_followers += sign
    return total, logs, n_followers, names, precisions


@subroutine
def _fit_and_length(sums: _Sums, code: ContextCode) -> tuple[float, float]:
    total, logs, _, names, precisions = sums
    length = min(code.least + max(names, 0.0) + precisions, code.most)
    return logs - xlogx(max(total, 0.0)), length


@kernel
def _add_nodes(
    tree: CountedTree,
    order: np.ndarray,
    code: ContextCode,
    scratch: np.ndarray,
    added: Increments,
) -> None:
    child_starts, complete, starts, followers, counts, first_counts = tree
    left, noise = scratch[0], scratch[1]
    for node in range(len(complete)):
        if node and child_starts[node] == child_starts[node + 1]:
            continue
        residual = _EMPTY
        for t in range(starts[node], starts[node + 1]):
            symbol = followers[t]
            left[symbol] = counts[t] - (0.0 if node else first_counts[t])
            noise[symbol] = ROUNDING * counts[t]
            left[symbol] *= left[symbol] > noise[symbol]
            residual = _plus(residual, 1.0, left[symbol], symbol, code)
        fit, length = _fit_and_length(residual, code)
        if node == 0:
            added.log_likelihood[0], added.description[0] = fit, length
        child = 0
        for place in range(child_starts[node], child_starts[node + 1]):
            child, own = order[place], _EMPTY
            for t in range(starts[child], starts[child + 1]):
                symbol = followers[t]
                own = _plus(own, 1.0, counts[t], symbol, code)
                residual = _plus(residual, -1.0, left[symbol], symbol, code)
                left[symbol] -= counts[t]
                left[symbol] *= left[symbol] > noise[symbol]
                residual = _plus(residual, 1.0, left[symbol], symbol, code)
            own_fit, own_length = _fit_and_length(own, code)
            old_fit, old_length = fit, length
            fit, length = _fit_and_length(residual, code)
            added.log_likelihood[child] = own_fit + fit - old_fit
            added.description[child] = own_length + length - old_length
        if child and complete[node]:
            added.n_contexts[child] = 0.0
            total = 0.0
            for symbol in followers[starts[node] : starts[node + 1]]:
                total += max(left[symbol] - noise[symbol], 0.0)
            if residual[2] <= 1 and total <= 1:
                added.n_charged[child] = 0.0
                added.description[child] -= length
