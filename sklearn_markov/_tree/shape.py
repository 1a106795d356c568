"""The shape of a context tree: its nodes, and which symbols follow each."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from .._encoding import with_start
from .._kernels.automaton import Automaton, Branches, build_automaton
from .._kernels.codes import START
from .._kernels.jit import frozen
from .._utils.checks import require_memory
from .._utils.ranges import starts_of


@dataclass(frozen=True)
class Shape:
    """Nodes in breadth-first order, siblings sorted by symbol; node 0 is the root.

    A child adds one older symbol to its parent's word. The transitions of node ``i``
    lead to the sorted ``followers[starts[i]:starts[i + 1]]``, which its parent has too.
    A complete node has a child for every history that continues past it; the other
    nodes are the contexts. An opening is a leaf whose oldest symbol is the start; it
    has no bearing on whether its parent is complete.
    """

    size: int  # of the alphabet
    parent: np.ndarray
    symbol: np.ndarray
    depth: np.ndarray
    complete: np.ndarray
    starts: np.ndarray
    followers: np.ndarray

    def __len__(self) -> int:
        return len(self.parent)

    @cached_property
    def child_starts(self) -> np.ndarray:
        """The children of node ``i`` are ``child_starts[i]:child_starts[i + 1]``."""
        n_children = np.bincount(self.parent[1:], minlength=len(self))
        return np.cumsum(np.append(1, n_children), dtype=np.int32)

    @cached_property
    def transition_nodes(self) -> np.ndarray:
        """The node of each transition."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    @cached_property
    def context_nodes(self) -> np.ndarray:
        """The nodes that are contexts, openings aside."""
        return np.flatnonzero(~self.complete & (self.symbol < self.size))

    @cached_property
    def opening_nodes(self) -> np.ndarray:
        """The nodes that are openings."""
        return np.flatnonzero(self.symbol == self.size + START)

    @cached_property
    def latest_symbols(self) -> np.ndarray:
        """The most recent code in each node's word; -1 for the root."""
        latest = np.where(self.depth > 0, self.symbol, -1)
        for depth in range(2, self.depth[-1] + 1):
            level = slice(self.first_node_at(depth), self.first_node_at(depth + 1))
            latest[level] = latest[self.parent[level]]
        return latest

    @property
    def seen_symbols(self) -> np.ndarray:
        """The followers of the root."""
        return self.followers[: self.starts[1]]

    @property
    def branches(self) -> Branches:
        """The nodes alone as the kernels read them, which takes no linking."""
        return Branches(
            self.size, *map(frozen, (self.symbol, self.depth, self.child_starts))
        )

    @cached_property
    def automaton(self) -> Automaton:
        """The shape as the kernels read it."""
        nodes = (self.parent, self.symbol, self.depth, self.child_starts)
        return build_automaton(self.size, *nodes, self.starts, self.followers)

    def first_node_at(self, depth: int) -> int:
        """Where the nodes of this depth or more begin."""
        return int(np.searchsorted(self.depth, depth))

    def transitions_from(self, depth: int) -> slice:
        """The transitions of the nodes of this depth or more."""
        return slice(int(self.starts[self.first_node_at(depth)]), len(self.followers))

    def sum_by_node(self, values: np.ndarray) -> np.ndarray:
        """Add up values that run over the transitions."""
        return np.bincount(self.transition_nodes, values, len(self))

    def pruned(self, keep: np.ndarray) -> "Shape":
        """The nodes in a mask that includes their ancestors."""
        complete, lengths = self.complete.copy(), np.diff(self.starts)
        complete[self.parent[~keep & (self.symbol < self.size)]] = False
        return replace(
            self,
            parent=(np.cumsum(keep, dtype=np.int32) - 1)[self.parent[keep]],
            symbol=self.symbol[keep],
            depth=self.depth[keep],
            complete=complete[keep],
            starts=starts_of(lengths[keep]),
            followers=self.followers[np.repeat(keep, lengths)],
        )

    def find_transitions(self, nodes: np.ndarray, symbols: np.ndarray) -> np.ndarray:
        """The place of each of some transitions that the shape has."""
        return np.searchsorted(self._keys(), nodes * np.int64(self.size) + symbols)

    def with_transitions(self, nodes: np.ndarray, symbols: np.ndarray) -> "Shape":
        """Add transitions that the shape lacks, also to the nodes' ancestors."""
        if not len(nodes):
            return self
        size, found = np.int64(self.size), [self._keys()]
        while len(nodes):
            found.append(nodes * size + symbols)
            nodes, symbols = self.parent[nodes[nodes > 0]], symbols[nodes > 0]
        keys = np.sort(np.concatenate(found))
        nodes, followers = np.divmod(keys[np.diff(keys, prepend=-1) > 0], size)
        starts = starts_of(np.bincount(nodes, minlength=len(self)))
        return replace(self, starts=starts, followers=followers.astype(np.int32))

    def _keys(self) -> np.ndarray:
        return self.transition_nodes * np.int64(self.size) + self.followers

    def with_openings(self, followers: csr_array) -> tuple["Shape", np.ndarray]:
        """Add an opening below each node that has a filled row in a matrix.

        Also returns where the new transitions go among the old, for ``np.insert``.
        """
        lengths = np.diff(followers.indptr)
        parents = np.flatnonzero(lengths)
        at, lengths = self.child_starts[parents + 1], lengths[parents]
        moved = np.arange(len(self)) + np.searchsorted(at, np.arange(len(self)), "right")
        places = np.repeat(self.starts[at], lengths)
        shape = replace(
            self,
            parent=moved[np.insert(self.parent, at, parents)].astype(np.int32),
            symbol=np.insert(self.symbol, at, self.size + START),
            depth=np.insert(self.depth, at, self.depth[parents] + 1),
            complete=np.insert(self.complete, at, False),
            starts=starts_of(np.insert(np.diff(self.starts), at, lengths)),
            followers=np.insert(self.followers, places, followers.indices),
        )
        return shape, places

    def with_all_children(self) -> "Shape":
        """Give each complete node the children that never occur, with no transitions."""
        inner = np.flatnonzero(self.complete)
        n_nodes = 1 + len(inner) * self.size
        require_memory(40 * n_nodes, "The context tree", "Use a smaller max_depth")
        rank = np.cumsum(self.complete) - 1
        moved = np.append(0, 1 + rank[self.parent[1:]] * self.size + self.symbol[1:])
        complete, lengths = np.zeros(n_nodes, bool), np.zeros(n_nodes, np.int32)
        complete[moved], lengths[moved] = self.complete, np.diff(self.starts)

        def with_root(values: np.ndarray) -> np.ndarray:
            return np.append(0, values).astype(np.int32)

        return replace(
            self,
            parent=with_root(np.repeat(moved[inner], self.size)),
            symbol=with_root(np.tile(np.arange(self.size), len(inner))),
            depth=with_root(np.repeat(self.depth[inner] + 1, self.size)),
            complete=complete,
            starts=starts_of(lengths),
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
        distinct, inverse = _distinct(nodes, len(self))
        codes, lengths = self.spell(distinct)
        is_start, ends = codes == self.size + START, np.cumsum(lengths)
        labels = alphabet[np.where(is_start, 0, codes)].astype(object)
        labels[is_start] = with_start(alphabet[:0])
        flat, spans = tuple(labels), map(slice, (ends - lengths).tolist(), ends.tolist())
        return np.fromiter(map(flat.__getitem__, spans), object, len(ends))[inverse]


def _distinct(nodes: np.ndarray, n_nodes: int) -> tuple[np.ndarray, np.ndarray]:
    """As ``np.unique`` with its inverse, but without sorting more than there are nodes."""
    if 20 * len(nodes) < n_nodes:
        return np.unique(nodes, return_inverse=True)
    is_listed = np.zeros(n_nodes, bool)
    is_listed[nodes] = True
    return np.flatnonzero(is_listed), (np.cumsum(is_listed) - 1)[nodes]
