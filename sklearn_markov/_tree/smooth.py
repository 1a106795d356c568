"""From counts to probabilities.

A context predicts from its residual counts, those that its children leave. Only a
symbol with a truncated history, whose past could have been any, is predicted from
all that follows its word.
"""

import numpy as np

from .._kernels.scoring import Interpolation
from .predict import Predictor
from .shape import Shape
from .tree import Tree

SMOOTHINGS = ("kneser-ney", "witten-bell")

# Pitman-Yor parameters, chosen by held-out likelihood (see the manual).
DISCOUNT = 0.75
STRENGTH = 3.0

_Shares = tuple[np.ndarray, np.ndarray]  # each count's, and what each node has left


def smooth(tree: Tree, smoothing: float | str) -> Predictor:
    """Add a constant to every count, or interpolate with shorter contexts."""
    shape = tree.shape
    if not len(tree.counts):  # a class with no symbols yet predicts uniformly
        smoothing = 1.0
    if smoothing == "kneser-ney":
        rows = [_discounted(shape, c) for c in (_continuation_counts(tree), tree.counts)]
    elif isinstance(smoothing, str):
        rows = [_witten_bell(shape, c) for c in (tree.context_counts, tree.counts)]
    else:
        rows = [_additive(shape, c, smoothing) for c in (tree.context_counts, tree.counts)]
    own, left = map(np.array, zip(*rows, strict=True))
    nothing = np.zeros_like(left)
    if not isinstance(smoothing, str):
        return Predictor(tree, Interpolation(own, left, nothing, own[0], nothing[0]))
    lower = 0 if smoothing == "kneser-ney" else 1
    return Predictor(tree, Interpolation(own, nothing, left, own[lower], left[lower]))


def _additive(shape: Shape, counts: np.ndarray, constant: float) -> _Shares:
    totals = shape.sum_by_node(counts) + constant * shape.size
    return counts / totals[shape.transition_nodes], constant * shape.size / totals


def _witten_bell(shape: Shape, counts: np.ndarray) -> _Shares:
    variety = shape.sum_by_node(np.minimum(counts, 1.0))
    totals = shape.sum_by_node(counts) + variety
    return counts / totals[shape.transition_nodes], variety / totals


def _discounted(shape: Shape, counts: np.ndarray) -> _Shares:
    discounts = DISCOUNT * np.minimum(counts, 1.0)
    totals = shape.sum_by_node(counts) + STRENGTH
    own = (counts - discounts) / totals[shape.transition_nodes]
    return own, (shape.sum_by_node(discounts) + STRENGTH) / totals


def _continuation_counts(tree: Tree) -> np.ndarray:
    """Counts in which all that a child has seen of a symbol counts once."""
    repeats = (np.maximum(c - 1.0, 0.0) for c in (tree.counts, tree.first_counts))
    return tree.counts - tree.sum_over_children(*repeats)
