"""The counts of every class on one tree, from which a fold can be taken out."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from .._counts import count_words
from .._encoding import Sequences
from .._kernels.evidence import (
    N_KINDS,
    Cells,
    Reading,
    Scales,
    gather,
    list_cells,
    tally,
)
from ..tree._growth import full_tree
from ..tree._predictor import deepest_nodes
from ..tree._tree import Tree


def pooled_tree(sequences: Sequences, depth: int) -> Tree:
    """Every word of the data up to a depth. Weights play no part in its shape."""
    return full_tree(count_words(sequences.weighted(None), depth or 1), depth)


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
    ) -> tuple["ClassCounts", Reading]:
        """Count the training data, and return it as read for further use."""
        tree = pooled_tree(sequences, depth)
        reading = read(tree, sequences)
        n_terms = len(tree.counts) + len(tree)
        by_class = np.argsort(targets, kind="stable")

        def walk(cursors: np.ndarray, classes: np.ndarray) -> np.ndarray:
            latest = np.full(n_terms, -1, np.int32)
            list_cells(tree.links, reading, by_class, targets, latest, cursors, classes)
            return cursors

        n_cells = walk(np.zeros(n_terms, np.int32), np.empty(0, np.int32))
        starts = np.cumsum(np.append(0, n_cells), dtype=np.int32)
        cells = Cells(starts, np.empty(starts[-1], np.int32), np.zeros((starts[-1], 2)))
        walk(starts[:-1].copy(), cells.classes)
        empty = cls(tree, cells, n_classes, depth)
        return empty.plus(reading, by_class, targets, sequences.each_weight), reading

    def plus(
        self,
        reading: Reading,
        chosen: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
    ) -> "ClassCounts":
        """The counts with some training sequences added, or taken out."""
        cells = self.cells._replace(amounts=self.cells.amounts.copy())
        tally(self.tree.links, cells, reading, chosen, targets, weights, self._stamps())
        return replace(self, cells=cells)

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

    def evidence(self, reading: Reading, chosen: np.ndarray | None) -> np.ndarray:
        """Features by class, for the chosen sequences or else for every position."""
        n_rows = len(reading.codes) if chosen is None else len(chosen)
        sums = np.zeros((n_rows, self.depth + 1, N_KINDS, self.n_classes + 1))
        sizes = np.maximum(self.class_sizes, 1e-9)
        scales = Scales.of(sizes / sizes.sum(), self.tree.size)
        gather(
            self.tree.links, self.cells, reading,
            np.arange(len(reading.offsets) - 1) if chosen is None else chosen,
            scales, chosen is None, self._stamps(), sums,
        )  # fmt: skip
        sums = sums.reshape(n_rows, (self.depth + 1) * N_KINDS, self.n_classes + 1)
        return np.swapaxes(sums[..., :-1] + sums[..., -1:], 1, 2)

    def _stamps(self) -> np.ndarray:
        return np.full(len(self.tree.counts), -1, np.int32)


def read(tree: Tree, sequences: Sequences) -> Reading:
    """Follow sequences through a tree."""
    return Reading(sequences.codes, sequences.offsets, deepest_nodes(tree, sequences))
