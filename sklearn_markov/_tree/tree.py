"""The one tree type."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .._kernels.jit import frozen
from .._kernels.machine import Links, link
from .._kernels.paths import ROUNDING, add_nodes_in_turn
from .._utils.checks import require_memory


class Fit(NamedTuple):
    """The maximum log-likelihood of a tree, and what it is charged."""

    log_likelihood: float
    n_parameters: int


@dataclass(frozen=True)
class Tree:
    """A context tree with the counts of the symbols that follow each node.

    Nodes are in breadth-first order, siblings sorted by symbol; node 0 is the root.
    A child adds one older symbol to its parent's word. The followers of node ``i``
    are ``followers[starts[i]:starts[i + 1]]``, sorted. A complete node has a child
    for every history that continues past it; the other nodes are the contexts.
    """

    parent: np.ndarray
    symbol: np.ndarray
    depth: np.ndarray
    complete: np.ndarray
    starts: np.ndarray
    followers: np.ndarray
    counts: np.ndarray
    first_counts: np.ndarray  # of the symbols with no history, over the alphabet
    is_stated: bool = False  # the counts are probabilities, not data

    def __len__(self) -> int:
        return len(self.parent)

    @property
    def size(self) -> int:
        """The size of the alphabet."""
        return len(self.first_counts)

    @cached_property
    def child_starts(self) -> np.ndarray:
        """The children of node ``i`` are ``child_starts[i]:child_starts[i + 1]``."""
        n_children = np.bincount(self.parent[1:], minlength=len(self))
        return np.cumsum(np.append(1, n_children), dtype=np.int32)

    @cached_property
    def entry_nodes(self) -> np.ndarray:
        """The node of each count."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    @cached_property
    def totals(self) -> np.ndarray:
        """How many symbols follow each node."""
        return self.sum_by_node(self.counts)

    @cached_property
    def served(self) -> np.ndarray:
        """The counts that each context's children leave to it; elsewhere, all counts."""
        if self.is_stated:
            return self.counts
        left = self.counts - self.taken(np.asarray)
        left[left < ROUNDING * self.counts] = 0
        is_serving = ~self.complete & (self.sum_by_node(left) > 0)
        return np.where(is_serving[self.entry_nodes], left, self.counts)

    @cached_property
    def links(self) -> Links:
        """The tree as a state machine."""
        shape = (self.parent, self.symbol, self.depth, self.child_starts)
        links = Links(
            self.size,
            *map(frozen, (*shape, self.starts, self.followers)),
            *np.empty((2, len(self.followers)), np.int32),
        )
        link(links)
        return links

    def sum_by_node(self, values: np.ndarray) -> np.ndarray:
        """Add up values that run parallel to the counts."""
        return np.bincount(self.entry_nodes, values, len(self))

    def taken(self, weigh: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """For each count, the weighed sum of its parts in the node's children.

        First symbols are one more child of a root that has any.
        """
        if len(self) == 1:
            return np.zeros(len(self.counts))
        root = self.starts[1]
        above = self.links.parent_entry[root:]
        taken = np.bincount(above, weigh(self.counts[root:]), len(self.counts))
        taken[:root] += weigh(self.first_counts[self.followers[:root]])
        return taken

    def served_rows(self, nodes: np.ndarray) -> np.ndarray:
        """The served counts of some nodes, with a column for each symbol."""
        matrix = csr_array(
            (self.served, self.followers, self.starts), (len(self), self.size)
        )
        return matrix[nodes].toarray()

    def additions(self, turns: np.ndarray) -> np.ndarray:
        """Rows of the log-likelihood, contexts and charged contexts each node adds."""
        added = np.empty((3, len(self)))
        arrays = (self.starts, self.followers, self.counts, self.first_counts)
        add_nodes_in_turn(
            self.child_starts,
            *map(frozen, (*arrays, self.complete)),
            turns,
            np.empty(self.size),
            added,
        )
        return added

    def fit(self) -> Fit:
        """Each position belongs to its deepest node; first symbols are left out."""
        if self.is_stated:
            return Fit(np.nan, len(self.context_nodes) * (self.size - 1))
        log_likelihood, _, charged = self.additions(np.arange(len(self))).sum(axis=1)
        return Fit(min(float(log_likelihood), 0.0), int(charged) * (self.size - 1))

    def pruned(self, keep: np.ndarray) -> "Tree":
        """The subtree of the nodes in a mask that includes their ancestors."""
        if keep.all():
            return self
        complete = self.complete.copy()
        complete[self.parent[~keep]] = False
        kept_entries = np.repeat(keep, np.diff(self.starts))
        return replace(
            self,
            parent=(np.cumsum(keep, dtype=np.int32) - 1)[self.parent[keep]],
            symbol=self.symbol[keep],
            depth=self.depth[keep],
            complete=complete[keep],
            starts=np.cumsum(np.append(0, np.diff(self.starts)[keep]), dtype=np.int32),
            followers=self.followers[kept_entries],
            counts=self.counts[kept_entries],
        )

    def with_all_children(self) -> "Tree":
        """Give each complete node the children that never occur, with no counts."""
        inner = np.flatnonzero(self.complete)
        n_nodes = 1 + len(inner) * self.size
        require_memory(40 * n_nodes, "The context tree", "Use a smaller max_depth")
        rank = np.cumsum(self.complete) - 1
        moved = np.append(0, 1 + rank[self.parent[1:]] * self.size + self.symbol[1:])
        complete, lengths = np.zeros(n_nodes, bool), np.zeros(n_nodes + 1, np.int32)
        complete[moved], lengths[moved + 1] = self.complete, np.diff(self.starts)

        def with_root(values: np.ndarray) -> np.ndarray:
            return np.append(0, values).astype(np.int32)

        return replace(
            self,
            parent=with_root(np.repeat(moved[inner], self.size)),
            symbol=with_root(np.tile(np.arange(self.size), len(inner))),
            depth=with_root(np.repeat(self.depth[inner] + 1, self.size)),
            complete=complete,
            starts=np.cumsum(lengths, dtype=np.int32),
        )

    def levels(self) -> list[np.ndarray]:
        """The words of each depth as rows of codes, most recent symbol first."""
        require_memory(
            4.0 * self.depth.sum(), "Spelling out the tree", "Use a smaller tree"
        )
        bounds = np.searchsorted(self.depth, np.arange(self.depth[-1] + 2))
        levels = [np.empty((1, 0), np.int32)]
        for above, lo, hi in zip(bounds, bounds[1:], bounds[2:], strict=False):
            parents = levels[-1][self.parent[lo:hi] - above]
            levels.append(np.column_stack((parents, self.symbol[lo:hi])))
        return levels

    def spell(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The codes of the nodes' words end to end, oldest first, and their lengths."""
        lengths = self.depth[nodes].astype(np.int64)
        require_memory(
            (20.0 * lengths + 64).sum(),
            f"Listing {len(nodes):,} contexts",
            "Use a larger cutoff or a max_depth",
        )
        codes = np.empty(lengths.sum(), np.int32)
        cursor = np.cumsum(lengths) - lengths
        while len(nodes):  # one step towards the root for all nodes at a time
            nodes, cursor = nodes[nodes > 0], cursor[nodes > 0]
            codes[cursor] = self.symbol[nodes]
            nodes, cursor = self.parent[nodes], cursor + 1
        return codes, lengths

    def words(self, nodes: np.ndarray, alphabet: np.ndarray) -> np.ndarray:
        """The nodes as an object array of tuples of labels, oldest symbol first."""
        is_listed = np.zeros(len(self), bool)
        is_listed[nodes] = True
        codes, lengths = self.spell(np.flatnonzero(is_listed))
        labels, ends = tuple(alphabet.astype(object)[codes]), np.cumsum(lengths)
        spans = map(slice, (ends - lengths).tolist(), ends.tolist())
        words = np.fromiter(map(labels.__getitem__, spans), object, len(ends))
        return words[(np.cumsum(is_listed) - 1)[nodes]]

    @cached_property
    def context_nodes(self) -> np.ndarray:
        """The nodes that are contexts."""
        return np.flatnonzero(~self.complete)
