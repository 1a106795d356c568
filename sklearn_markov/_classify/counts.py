"""The counts of every class on one tree, from which a fold can be taken out."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from .._counting.words import count_words
from .._encoding import Sequences
from .._kernels.codes import UNSEEN
from .._kernels.evidence import (
    ITEM,
    ClassTerms,
    Scales,
    TermLists,
    empty_slots,
    gather,
    list_terms,
    tally,
)
from .._tree.grow import full_tree
from .._tree.shape import Shape
from .._utils.checks import require_memory

FEATURES_AT_A_TIME = 10_000_000


@dataclass(frozen=True)
class ClassCounts:
    """What each class has seen of each word and context of a tree."""

    shape: Shape
    terms: ClassTerms
    n_classes: int
    depth: int

    @classmethod
    def of(
        cls, sequences: Sequences, targets: np.ndarray, n_classes: int, depth: int
    ) -> tuple["ClassCounts", TermLists]:
        """Count the training data, and return its terms for further use."""
        # Weights play no part in the shape of the tree.
        shape = full_tree(count_words(sequences.weighted(None), depth or 1), depth).shape
        lists = terms_of(shape, sequences, depth)
        terms = empty_slots(lists, targets, len(shape.followers) + len(shape))
        tally(terms, lists, np.arange(len(sequences)), targets, sequences.each_weight)
        return cls(shape, terms, n_classes, depth), lists

    def without(
        self, lists: TermLists, chosen: np.ndarray, targets: np.ndarray, weights: np.ndarray
    ) -> "ClassCounts":
        """The counts with some training sequences taken out."""
        terms = self.terms._replace(amounts=self.terms.amounts.copy())
        tally(terms, lists, chosen, targets, -weights)
        return replace(self, terms=terms)

    def as_new(self, sequences: Sequences) -> Sequences:
        """Training sequences, with the symbols that were all taken out marked unseen."""
        n_symbols, size = self.shape.starts[1], self.shape.size
        starts = self.terms.starts[: n_symbols + 1]
        totals = np.add.reduceat(self.terms.amounts[: starts[-1], 0], starts[:-1])
        codes = np.arange(size + UNSEEN, dtype=sequences.codes.dtype)
        codes[self.shape.followers[:n_symbols][totals < 1e-9]] = size + UNSEEN
        return replace(sequences, codes=codes[sequences.codes])

    @cached_property
    def matrix(self) -> csr_array:
        """Occurrences, with a row for each term and a column for each class."""
        starts, classes, amounts = self.terms
        return csr_array(
            (amounts[:, 0], classes, starts), (len(starts) - 1, self.n_classes)
        )

    @cached_property
    def class_sizes(self) -> np.ndarray:
        """The number of symbols in each class."""
        root = slice(*self.terms.starts[len(self.shape.followers) :][:2])
        amounts = self.terms.amounts[root, 0]
        return np.bincount(self.terms.classes[root], amounts, self.n_classes)

    def evidence(self, lists: TermLists, chosen: np.ndarray | None = None) -> np.ndarray:
        """Features by class, for some of the lists or all."""
        chosen = np.arange(len(lists.starts) - 1) if chosen is None else chosen
        sizes = np.maximum(self.class_sizes, 1e-9)
        scales = Scales.of(sizes / sizes.sum(), self.shape.size)
        n_words = len(self.shape.followers)
        return gather(self.terms, n_words, lists, chosen, scales, self.depth)


def terms_of(
    shape: Shape, sequences: Sequences, depth: int, *, by_position: bool = False
) -> TermLists:
    """The words and contexts of the shape in each sequence, or at each position."""
    codes = sequences.codes
    most_items = 2 * (depth + 1) * len(codes)
    require_memory(
        most_items * ITEM.itemsize,
        f"Listing the words of {len(codes):,} symbols up to depth {depth}",
        "Use a smaller max_depth, less data, or VLMCClassifier",
    )
    return list_terms(shape.automaton, codes, sequences.offsets, depth, by_position)


def known_lengths(sequences: Sequences) -> np.ndarray:
    """The number of symbols in each sequence, gaps and unseen ones left out."""
    is_known = sequences.codes < sequences.size
    return np.add.reduceat(is_known, sequences.offsets[:-1], dtype=np.int64)
