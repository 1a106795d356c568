"""The counts of every class on one tree, from which a fold can be taken out."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from .._counting.words import count_words
from .._encoding import Sequences
from .._kernels.evidence import (
    ITEM,
    N_KINDS,
    Bags,
    Cells,
    Scales,
    fill_bags,
    gather,
    list_cells,
    tally,
)
from .._tree.grow import full_tree
from .._tree.predict import deepest_nodes
from .._tree.tree import Tree
from .._utils.checks import require_memory

FEATURES_AT_A_TIME = 10_000_000


@dataclass(frozen=True)
class ClassCounts:
    """What each class has seen of each word and context of a tree."""

    tree: Tree
    cells: Cells
    n_classes: int
    depth: int

    @classmethod
    def of(
        cls, sequences: Sequences, targets: np.ndarray, n_classes: int, depth: int
    ) -> tuple["ClassCounts", Bags]:
        """Count the training data, and return its bags for further use."""
        # Weights play no part in the shape of the tree.
        tree = full_tree(count_words(sequences.weighted(None), depth or 1), depth)
        bags = bags_of(tree, sequences, depth)
        starts, classes = _cell_layout(bags, targets, len(tree.counts) + len(tree))
        cells = Cells(starts, classes, np.zeros((len(classes), 2)))
        tally(cells, bags, np.arange(len(sequences)), targets, sequences.each_weight)
        return cls(tree, cells, n_classes, depth), bags

    def without(
        self, bags: Bags, chosen: np.ndarray, targets: np.ndarray, weights: np.ndarray
    ) -> "ClassCounts":
        """The counts with some training sequences taken out."""
        cells = self.cells._replace(amounts=self.cells.amounts.copy())
        tally(cells, bags, chosen, targets, -weights)
        return replace(self, cells=cells)

    def as_new(self, sequences: Sequences) -> Sequences:
        """Training sequences, with the symbols that were all taken out marked unseen."""
        n_symbols, size = self.tree.starts[1], self.tree.size
        starts = self.cells.starts[: n_symbols + 1]
        totals = np.add.reduceat(self.cells.amounts[: starts[-1], 0], starts[:-1])
        codes = np.arange(size + 1, dtype=sequences.codes.dtype)
        codes[self.tree.followers[:n_symbols][totals < 1e-9]] = size + 1
        return replace(sequences, codes=codes[sequences.codes])

    def occurrences(self, terms: np.ndarray) -> np.ndarray:
        """How often each class has each term."""
        return self.matrix[terms].toarray()

    @cached_property
    def matrix(self) -> csr_array:
        """Occurrences, with a row for each term and a column for each class."""
        starts, classes, amounts = self.cells
        return csr_array(
            (amounts[:, 0], classes, starts), (len(starts) - 1, self.n_classes)
        )

    @cached_property
    def class_sizes(self) -> np.ndarray:
        """The number of symbols in each class."""
        root = slice(*self.cells.starts[len(self.tree.counts) :][:2])
        amounts = self.cells.amounts[root, 0]
        return np.bincount(self.cells.classes[root], amounts, self.n_classes)

    def evidence(self, bags: Bags, chosen: np.ndarray | None = None) -> np.ndarray:
        """Features by class, for some bags or all."""
        chosen = np.arange(len(bags.starts) - 1) if chosen is None else chosen
        sums = np.zeros((len(chosen), self.depth + 1, N_KINDS, self.n_classes + 1))
        sizes = np.maximum(self.class_sizes, 1e-9)
        scales = Scales.of(sizes / sizes.sum(), self.tree.size)
        gather(self.cells, len(self.tree.counts), bags, chosen, scales, sums)
        flat = sums.reshape(len(chosen), (self.depth + 1) * N_KINDS, self.n_classes + 1)
        return np.swapaxes(flat[..., :-1] + flat[..., -1:], 1, 2)


def bags_of(
    tree: Tree, sequences: Sequences, depth: int, *, by_position: bool = False
) -> Bags:
    """The words and contexts of the tree in each sequence, or at each position."""
    codes = sequences.codes
    most_items = 2 * (depth + 1) * len(codes)
    require_memory(
        most_items * ITEM.itemsize,
        f"Listing the words of {len(codes):,} symbols up to depth {depth}",
        "Use a smaller max_depth, less data, or VLMCClassifier",
    )
    starts = np.zeros((len(codes) if by_position else len(sequences)) + 1, np.int64)
    bags = Bags(starts, np.empty(most_items, ITEM))
    slots = np.full(len(tree.counts) + len(tree), -1, np.int32)
    nodes = deepest_nodes(tree, sequences)
    fill_bags(tree.links, codes, sequences.offsets, nodes, depth, by_position, slots, bags)
    np.maximum.accumulate(starts, out=starts)  # the final break has no items
    return bags


def known_lengths(sequences: Sequences) -> np.ndarray:
    """The number of symbols in each sequence, gaps and unseen ones left out."""
    is_known = sequences.codes < sequences.size
    return np.add.reduceat(is_known, sequences.offsets[:-1], dtype=np.int64)


def _cell_layout(
    bags: Bags, targets: np.ndarray, n_terms: int
) -> tuple[np.ndarray, np.ndarray]:
    """Where each term's cells start, and the class of each cell."""
    by_class = np.argsort(targets, kind="stable")

    def walk(cursors: np.ndarray, classes: np.ndarray) -> np.ndarray:
        list_cells(
            bags, by_class, targets, np.full(n_terms, -1, np.int32), cursors, classes
        )
        return cursors

    n_cells = walk(np.zeros(n_terms, np.int32), np.empty(0, np.int32))
    starts = np.cumsum(np.append(0, n_cells), dtype=np.int32)
    classes = np.empty(starts[-1], np.int32)
    walk(starts[:-1].copy(), classes)
    return starts, classes
