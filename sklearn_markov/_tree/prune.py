"""Pruning by any cost that adds up over the nodes of a tree."""

from typing import NamedTuple, Protocol

import numpy as np

from .._kernels.pruning import cheapest_splits, reachable
from .tree import Tree


class Prunable(Protocol):
    """Nodes that each come after their parent: a tree, or a growth."""

    @property
    def parent(self) -> np.ndarray: ...

    def pruned(self, keep: np.ndarray) -> Tree: ...


class Costs(NamedTuple):
    """What each node costs as a leaf, and what it costs itself when it is split."""

    leaf: np.ndarray
    split: np.ndarray


def prune(tree: Prunable, costs: Costs, margin: float = 0.0) -> tuple[Tree, float]:
    """The cheapest subtree that splits each node fully or not at all, and its cost.

    A split must save more than ``margin``, so a tie goes to the smaller tree.
    """
    parent = np.ascontiguousarray(tree.parent)
    split = cheapest_splits(parent, *costs)
    keep = reachable(parent, split < costs.leaf - margin)
    return tree.pruned(keep), float(min(costs.leaf[0], split[0]))
