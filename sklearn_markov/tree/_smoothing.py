"""From counts to probabilities."""

import numpy as np

from .._kernels.machine import Mixture
from ._tree import Tree

SMOOTHINGS = ("kneser-ney", "witten-bell")

DISCOUNT = 0.75
STRENGTH = 3.0


def smooth(tree: Tree, smoothing: float | str) -> Mixture:
    """Add a constant to every count, or interpolate with shorter contexts."""
    if not len(tree.counts):  # a class with no symbols yet predicts uniformly
        return _additive(tree, 1.0)
    if not isinstance(smoothing, str):
        return _additive(tree, smoothing)
    if smoothing == "witten-bell":
        own, scale = _witten_bell(tree)
        return Mixture(own, own, np.zeros(len(tree)), scale, scale)
    own, scale = _discounted(tree, tree.counts)
    shared, carry = _discounted(tree, _continuation_counts(tree))
    return Mixture(own, shared, np.zeros(len(tree)), scale, carry)


def _additive(tree: Tree, constant: float) -> Mixture:
    totals = tree.totals + constant * tree.size
    own = tree.counts / totals[tree.entry_nodes]
    nothing = np.zeros(len(tree))
    return Mixture(own, own, constant * tree.size / totals, nothing, nothing)


def _witten_bell(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    variety = tree.sum_by_node(np.minimum(tree.counts, 1.0))
    totals = tree.totals + variety
    return tree.counts / totals[tree.entry_nodes], variety / totals


def _discounted(tree: Tree, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each count's share once discounted, and the share left for the parent."""
    discounts = DISCOUNT * np.minimum(counts, 1.0)
    totals = tree.sum_by_node(counts) + STRENGTH
    own = (counts - discounts) / totals[tree.entry_nodes]
    return own, (tree.sum_by_node(discounts) + STRENGTH) / totals


def _continuation_counts(tree: Tree) -> np.ndarray:
    """Counts in which all that a child has seen of a symbol counts once."""
    below = slice(tree.starts[1], None)
    repeats = np.maximum(tree.counts[below] - 1.0, 0.0)
    above = tree.links.parent_entry[below]
    return tree.counts - np.bincount(above, repeats, len(tree.counts))
