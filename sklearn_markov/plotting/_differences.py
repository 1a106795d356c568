"""Which branches of one tree another has had the data to find."""

import math

import numpy as np
from scipy.special import ndtri

from .._counting.likelihood import parameter_penalty
from .._export.outline import ABSENT, Branch, Outline
from .._tree.tree import Tree

_POWER = 0.95


def beyond_the_data(outline: Outline) -> set[Branch]:
    """The branches of one tree that the other might well lack if their source were one.

    The root of twice a gain is about normal, with a variance of 1 in each data set and
    a mean that grows with the root of the count.
    """
    found: set[Branch] = set()
    if len(outline.trees) < 2 or any(tree.is_stated for tree in outline.trees):
        return found
    gains = [_best_gains(tree) for tree in outline.trees]
    for branch in outline.branches:
        if ABSENT not in branch.nodes:
            continue
        lacks = branch.nodes.index(ABSENT)
        shared = branch
        while shared.parent and ABSENT in shared.nodes:
            shared = shared.parent
        totals = [
            t.totals[node] for t, node in zip(outline.trees, shared.nodes, strict=True)
        ]
        ratio, tree = totals[lacks] / max(totals[1 - lacks], 1e-300), outline.trees[lacks]
        cutoff = getattr(outline.models[lacks], "cutoff_", None)
        if cutoff is None:
            cutoff = (tree.size - 1) * parameter_penalty("bic", tree.n_symbols)
        expected = math.sqrt(2 * ratio * gains[1 - lacks][branch.nodes[1 - lacks]])
        if expected - ndtri(_POWER) * math.sqrt(1 + ratio) < math.sqrt(2 * cutoff):
            found.add(branch)
    return found


def _best_gains(tree: Tree) -> np.ndarray:
    """The largest gain in log-likelihood of a node over its parent, in each subtree."""
    shape, first = tree.shape, tree.shape.starts[1]
    logs = np.log(tree.counts / tree.totals[shape.transition_nodes])
    logs[first:] -= logs[shape.automaton.parent_transition[first:]]
    gains = shape.sum_by_node(tree.counts * logs).clip(0)
    for depth in range(shape.depth[-1], 0, -1):
        level = slice(shape.first_node_at(depth), shape.first_node_at(depth + 1))
        np.maximum.at(gains, shape.parent[level], gains[level])
    return gains
