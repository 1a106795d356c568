"""From counts to probabilities.

A node predicts from the positions that it serves, which are those that its
children leave. Only an opening symbol, whose past could have been any, is
predicted from all that follows its word.
"""

import numpy as np

from .._kernels.machine import Mixture
from .tree import Tree

SMOOTHINGS = ("kneser-ney", "witten-bell")

# Pitman-Yor parameters, chosen by held-out likelihood (see the manual).
DISCOUNT = 0.75
STRENGTH = 3.0

_Shares = tuple[np.ndarray, np.ndarray]  # each count's, and what each node has left


def smooth(tree: Tree, smoothing: float | str) -> Mixture:
    """Add a constant to every count, or interpolate with shorter contexts."""
    if not len(tree.counts):  # a class with no symbols yet predicts uniformly
        smoothing = 1.0
    if smoothing == "kneser-ney":
        rows = [_discounted(tree, c) for c in (_continuation_counts(tree), tree.counts)]
    elif isinstance(smoothing, str):
        rows = [_witten_bell(tree, counts) for counts in (tree.served, tree.counts)]
    else:
        rows = [_additive(tree, counts, smoothing) for counts in (tree.served, tree.counts)]
    own, left = map(np.array, zip(*rows, strict=True))
    nothing = np.zeros_like(left)
    if not isinstance(smoothing, str):
        return Mixture(own, own[0], left, nothing, nothing[0])
    passed_on = 0 if smoothing == "kneser-ney" else 1
    return Mixture(own, own[passed_on], nothing, left, left[passed_on])


def _additive(tree: Tree, counts: np.ndarray, constant: float) -> _Shares:
    totals = tree.sum_by_node(counts) + constant * tree.size
    return counts / totals[tree.entry_nodes], constant * tree.size / totals


def _witten_bell(tree: Tree, counts: np.ndarray) -> _Shares:
    variety = tree.sum_by_node(np.minimum(counts, 1.0))
    totals = tree.sum_by_node(counts) + variety
    return counts / totals[tree.entry_nodes], variety / totals


def _discounted(tree: Tree, counts: np.ndarray) -> _Shares:
    discounts = DISCOUNT * np.minimum(counts, 1.0)
    totals = tree.sum_by_node(counts) + STRENGTH
    own = (counts - discounts) / totals[tree.entry_nodes]
    return own, (tree.sum_by_node(discounts) + STRENGTH) / totals


def _continuation_counts(tree: Tree) -> np.ndarray:
    """Counts in which all that a child has seen of a symbol counts once."""
    return tree.counts - tree.taken(lambda counts: np.maximum(counts - 1.0, 0.0))
