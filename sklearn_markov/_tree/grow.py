"""Running the kernel that grows trees, and taking a tree out of what it grew."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from .._counting.rows import Rows, position_rows, word_rows
from .._counting.words import WordCounts
from .._encoding import Sequences
from .._kernels import grow as kernel
from .._utils.checks import MAX_SYMBOLS, require_memory
from .tree import Tree

Source = WordCounts | Sequences  # counts limit the depth; sequences do not


@dataclass(frozen=True)
class Growth:
    """Nodes as the kernel left them. The root is node 1."""

    nodes: np.ndarray
    entries: np.ndarray
    size: int
    slack: float

    def breadth_first(self, keep: np.ndarray) -> np.ndarray:
        """The root and the nodes in a mask, in the order of a ``Tree``."""
        chosen = np.append(1, np.flatnonzero(keep[2:]) + 2)
        return chosen[np.argsort(self.nodes["depth"][chosen], kind="stable")]

    def tree(self, order: np.ndarray, *, splits_fully: bool) -> Tree:
        """The tree of the nodes listed by ``breadth_first``.

        If it ``splits_fully``, a node has no children or all that occur.
        """
        nodes = self.nodes.take(order)
        renumbered = np.zeros(len(self.nodes), np.int32)
        renumbered[order] = np.arange(len(order))
        parent = renumbered[nodes["parent"]]
        n_children = np.bincount(parent[1:], minlength=len(order))

        lengths = nodes["end_entry"] - nodes["first_entry"]
        starts = np.cumsum(np.append(0, lengths), dtype=np.int32)
        shifts = np.repeat(nodes["first_entry"] - starts[:-1], lengths)
        entries = self.entries.take(np.arange(starts[-1]) + shifts)
        followers = entries["symbol"].astype(np.int32)
        counts = csr_array(
            (entries["count"].copy(), followers, starts), (len(order), self.size)
        )
        counts.sort_indices()
        return Tree(
            parent=parent,
            symbol=nodes["symbol"].copy(),
            depth=nodes["depth"].copy(),
            complete=n_children >= (1 if splits_fully else self.size),
            starts=starts,
            followers=counts.indices.astype(np.int32, copy=False),
            counts=counts.data,
            first_counts=self._first_counts(),
        )

    def _first_counts(self) -> np.ndarray:
        counts = np.zeros(self.size)
        last = self.nodes[1 + np.count_nonzero(self.nodes[: self.size + 3]["depth"] == 1)]
        if last["symbol"] == self.size:
            entries = self.entries[last["first_entry"] : last["end_entry"]]
            counts[entries["symbol"]] = entries["count"]
        return counts


def grow(
    source: Source,
    keep: int = kernel.KEEP_ALL,
    *,
    max_depth: int | None,
    min_count: float = 0,
    floor: float = -1,
    penalty: float = 0,
    min_rows: int = 1,
) -> Growth:
    """Grow under a rule; the kernel's ``Rule`` describes the parameters.

    The root is split even at ``max_depth=0``, to count the first symbols.
    """
    depth = MAX_SYMBOLS if max_depth is None else max_depth
    limits = map(float, (min_count, floor, penalty))
    rule = kernel.Rule(keep, depth, *limits, min_rows)  # type: ignore[call-arg, arg-type]
    if isinstance(source, WordCounts):
        growth = _run(word_rows(source), rule)
    else:
        growth = _run(position_rows(source, fully_sorted=False), rule)
        growth = growth or _run(position_rows(source, fully_sorted=True), rule)
    assert growth is not None
    return growth


def full_tree(words: WordCounts, depth: int) -> Tree:
    """Every context that occurs, up to a depth: a chain of fixed order."""
    growth = grow(words, max_depth=depth)
    keep = (growth.nodes["symbol"] < words.size) & (growth.nodes["depth"] <= depth)
    return growth.tree(growth.breadth_first(keep), splits_fully=True)


def _run(rows: Rows, rule: kernel.Rule) -> Growth | None:
    """Grow to the end, or give up once long repeats make a suffix array cheaper."""
    size, n_rows = rows.layout.size, rows.keys.shape[1]
    if not n_rows:  # a class with no symbols yet
        return Growth(np.zeros(2, kernel.NODE), np.empty(0, kernel.ENTRY), size, 0.0)
    # Pages that are never touched cost nothing, so start with room to spare.
    nodes = np.empty(min(2 * n_rows, 1 << 20) + size + 8, kernel.NODE)
    entries = np.empty(2 * len(nodes) + 4 * size, kernel.ENTRY)
    nodes[0] = 0
    nodes[0]["depth"], nodes[0]["hi"] = -1, n_rows
    cursor = np.zeros(1, kernel.CURSOR)
    cursor["n_nodes"] = 1
    scratch = np.zeros((2, size))
    while status := kernel.grow(*rows, rule, nodes, entries, scratch, cursor):
        _, n_nodes, n_entries, reloaded, _ = cursor[0].item()
        if reloaded > 2 * n_rows:
            return None
        if status == kernel.NEEDS_NODES:
            nodes = _enlarged(nodes, n_nodes)
        elif status == kernel.NEEDS_ENTRIES:
            entries = _enlarged(entries, n_entries)
    _, n_nodes, n_entries, _, slack = cursor[0].item()
    return Growth(nodes[:n_nodes], entries[:n_entries], size, slack)


def _enlarged(records: np.ndarray, n_used: int) -> np.ndarray:
    require_memory(
        3 * records.nbytes,
        "The context tree",
        "Use a smaller order or max_depth, or a larger cutoff",
    )
    larger = np.empty(2 * len(records), records.dtype)
    larger[:n_used].view(np.uint8)[:] = records[:n_used].view(np.uint8)
    return larger
