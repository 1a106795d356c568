"""Growing the nodes that a rule keeps, and taking a tree out of them."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from .._counting.rows import position_rows, word_rows
from .._counting.words import WordCounts
from .._encoding import Sequences
from .._kernels.grow import Rule
from .._kernels.rows import Rows
from .._kernels.workspace import NODE, TRANSITION
from .._utils.ranges import concatenated_ranges, starts_of
from .shape import Shape
from .subtrees import LongRepeats, grown_space
from .tree import Tree

Source = WordCounts | Sequences  # counts limit the depth; sequences do not


@dataclass(frozen=True)
class Growth:
    """Nodes as the kernel left them. The root is node 1."""

    nodes: np.ndarray
    transitions: np.ndarray
    size: int
    rule: Rule
    dropped_surplus: float = 0.0

    @property
    def parent(self) -> np.ndarray:
        """The parent of each node."""
        return self.nodes["parent"]

    def pruned(self, keep: np.ndarray) -> Tree:
        """The tree of the nodes in a mask."""
        return self.tree(self.breadth_first(keep))

    def breadth_first(self, keep: np.ndarray) -> np.ndarray:
        """The root and the nodes in a mask, breaks aside, in the order of a ``Shape``."""
        chosen = np.flatnonzero(keep[2:]) + 2
        chosen = chosen[self.nodes["symbol"][chosen] < self.size]
        # The root is split even at a limit of 0, to count the first symbols.
        chosen = np.append(1, chosen if self.rule.max_depth else chosen[:0])
        return chosen[np.argsort(self.nodes["depth"][chosen], kind="stable")]

    def tree(self, order: np.ndarray) -> Tree:
        """The tree of the nodes listed by ``breadth_first``."""
        nodes = self.nodes.take(order)
        renumbered = np.zeros(len(self.nodes), np.int32)
        renumbered[order] = np.arange(len(order))
        parent = renumbered[nodes["parent"]]
        n_children = np.bincount(parent[1:], nodes["symbol"][1:] < self.size, len(order))

        lengths = nodes["end"] - nodes["start"]
        starts = starts_of(lengths)
        transitions = self.transitions.take(concatenated_ranges(nodes["start"], lengths))
        followers = transitions["symbol"].astype(np.int32)
        counts = csr_array(
            (transitions["count"].copy(), followers, starts), (len(order), self.size)
        )
        counts.sort_indices()
        shape = Shape(
            size=self.size,
            parent=parent,
            symbol=nodes["symbol"].copy(),
            depth=nodes["depth"].copy(),
            # Unless single nodes are pruned, a node has no children or all that occur.
            complete=n_children >= (self.size if self.rule.prunes_nodes else 1),
            starts=starts,
            followers=counts.indices.astype(np.int32, copy=False),
        )
        first_counts = self._first_counts(shape.symbol[1 : shape.first_node_at(2)])
        return Tree(shape, counts.data, first_counts[shape.seen_symbols])

    def _first_counts(self, children: np.ndarray) -> np.ndarray:
        """The symbols straight after the breaks that are not among the root's children."""
        counts = np.zeros(self.size)
        top = self.nodes[: self.size + 4]
        for node in top[(top["depth"] == 1) & (top["symbol"] >= self.size)]:
            if node["symbol"] not in children[-2:]:
                transitions = self.transitions[node["start"] : node["end"]]
                counts[transitions["symbol"]] += transitions["count"]
        return counts


def grow(source: Source, rule: Rule, n_given: int = 0) -> Growth:
    """Grow the nodes that a rule keeps, from the symbols with ``n_given`` before them."""
    if isinstance(source, WordCounts):
        return grow_rows(word_rows(source.with_history(n_given)), rule)
    with suppress(LongRepeats):
        return grow_rows(position_rows(source, fully_sorted=False, n_given=n_given), rule)
    return grow_rows(position_rows(source, fully_sorted=True, n_given=n_given), rule)


def grow_rows(rows: Rows, rule: Rule) -> Growth:
    """Grow from rows that are sorted by context."""
    if not rows.keys.shape[1]:  # a class with no symbols yet
        return Growth(np.zeros(2, NODE), np.empty(0, TRANSITION), rows.size, rule)
    nodes, transitions, (used,), *_ = grown_space(rows, rule)
    nodes, transitions = nodes[: used["n_nodes"]], transitions[: used["n_transitions"]]
    return Growth(nodes, transitions, rows.size, rule, float(used["dropped_surplus"]))
