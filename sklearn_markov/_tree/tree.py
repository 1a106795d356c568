"""A context tree with counts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from .._counting.on_tree import TreeCounts
from .._kernels.automaton import add_to_ancestors
from .._kernels.increments import (
    ROUNDING,
    ContextCode,
    CountedTree,
    Increments,
    node_increments,
)
from .shape import Shape


@dataclass(frozen=True)
class Tree:
    """A shape, with how often each transition's symbol follows its node's word."""

    shape: Shape
    counts: np.ndarray
    first_counts: np.ndarray  # of the root's, those with no history and no opening
    is_stated: bool = False  # the counts are probabilities, not data

    def __len__(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        """The size of the alphabet."""
        return self.shape.size

    @property
    def parent(self) -> np.ndarray:
        """The parent of each node."""
        return self.shape.parent

    @property
    def n_symbols(self) -> float:
        """How many symbols were counted."""
        return float(self.counts[: self.shape.starts[1]].sum())

    @cached_property
    def totals(self) -> np.ndarray:
        """How many symbols follow each node."""
        return self.shape.sum_by_node(self.counts)

    @cached_property
    def context_counts(self) -> np.ndarray:
        """The residual counts of each context that has any; elsewhere, all counts."""
        if self.is_stated:
            return self.counts
        shape, residual = self.shape, self.residual_counts()
        has_residual = ~shape.complete & (shape.sum_by_node(residual) > 0)
        return np.where(has_residual[shape.transition_nodes], residual, self.counts)

    @cached_property
    def counts_in_use(self) -> np.ndarray:
        """What to show of each context: no opening is counted in two rows."""
        shape = self.shape
        if self.is_stated or not len(shape.opening_nodes):
            return self.context_counts
        is_complete = shape.complete[shape.transition_nodes]
        return np.where(is_complete, self.counts, self.residual_counts())

    @property
    def without_openings(self) -> "Tree":
        """The tree of contexts, as it was selected."""
        return self._contexts_only if len(self.shape.opening_nodes) else self

    @cached_property
    def _contexts_only(self) -> "Tree":
        nodes, first_counts = self.shape.opening_nodes, self.first_counts
        if self.parent[nodes[0]] == 0 and not self.is_stated:
            first_counts = first_counts + self._at_root(
                self.as_matrix(self.counts)[nodes[:1]]
            )
        return replace(
            self.pruned(self.shape.symbol < self.size), first_counts=first_counts
        )

    def with_openings(self, openings: csr_array | None) -> "Tree":
        """Add openings, given their counts by parent and symbol."""
        if openings is None:
            return self
        shape, places = self.shape.with_openings(openings)
        first_counts = (self.first_counts - self._at_root(openings[[0]])).clip(0)
        counts = np.insert(self.counts, places, openings.data)
        return replace(self, shape=shape, counts=counts, first_counts=first_counts)

    def _at_root(self, row: csr_array) -> np.ndarray:
        return row.toarray()[0, self.shape.seen_symbols]

    def residual_counts(self) -> np.ndarray:
        """The counts that each node's children leave to it."""
        residual = self.counts - self.sum_over_children(self.counts, self.first_counts)
        residual[residual < ROUNDING * self.counts] = 0
        return residual

    def sum_over_children(self, values: np.ndarray, first_values: np.ndarray) -> np.ndarray:
        """For each transition, the sum of its symbol's values in the node's children.

        First symbols are one more child of a root that has any.
        """
        if len(self) == 1:
            return np.zeros(len(values))
        shape, root = self.shape, self.shape.starts[1]
        above = shape.automaton.parent_transition[root:]
        sums = np.bincount(above, values[root:], len(values))
        sums[:root] += first_values
        return sums

    def as_matrix(self, values: np.ndarray) -> csr_array:
        """Values by transition, with a row for each node and a column for each symbol."""
        indices = (self.shape.followers, self.shape.starts)
        return csr_array((values, *indices), (len(self), self.size))

    def increments(
        self, order: np.ndarray | None = None, code: ContextCode | None = None
    ) -> Increments:
        """What each node adds to the fit, with siblings arriving in some ``order``.

        Each position belongs to its deepest node, and first symbols are left out.
        """
        shape = self.shape
        arrays = (shape.child_starts, shape.complete, shape.starts, shape.followers)
        counted = CountedTree(*arrays, self.counts, self.first_counts)
        order = np.arange(len(self)) if order is None else order
        return node_increments(counted, order, code)

    def pruned(self, keep: np.ndarray) -> "Tree":
        """The subtree of the nodes in a mask that includes their ancestors."""
        if keep.all():
            return self
        counts = self.counts[np.repeat(keep, np.diff(self.shape.starts))]
        return replace(self, shape=self.shape.pruned(keep), counts=counts)


def fill(shape: Shape, counts: TreeCounts) -> Iterator[Tree]:
    """A tree for each group that ``count_on`` counted, all with one shape."""
    (matrix, nodes, symbols), new = counts, slice(len(shape.followers), None)
    shape = shape.with_transitions(nodes[new], symbols[new])
    places = shape.find_transitions(nodes, symbols)
    for lo, hi in pairwise(matrix.indptr):
        deepest = np.zeros(len(shape.followers))
        deepest[places[matrix.indices[lo:hi]]] = matrix.data[lo:hi]
        yield Tree(
            shape, add_to_ancestors(shape.automaton, deepest), np.zeros(shape.starts[1])
        )
