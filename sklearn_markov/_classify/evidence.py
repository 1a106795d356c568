"""Evidence from counts: every class on one tree, from which a fold can be taken out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .._counting.words import count_words
from .._encoding import Sequences, code_dtype
from .._kernels.codes import START, UNSEEN
from .._kernels.evidence import (
    ITEM,
    N_KINDS,
    ClassTerms,
    Reach,
    Scales,
    TermLists,
    empty_slots,
    gather,
    list_terms,
    tally,
)
from .._tree.full import full_tree
from .._tree.shape import Shape
from .._utils.checks import require_memory
from .._utils.ranges import starts_of


class Lists(NamedTuple):
    """The words and contexts of some sequences, and their words at places."""

    terms: TermLists
    placed: TermLists


@dataclass(frozen=True)
class ClassCounts:
    """What each class has seen of each word and context of a tree, and of words at places.

    The tree has the start and the end as symbols, unless it was stored in format 1.
    """

    shape: Shape
    terms: ClassTerms
    places: np.ndarray  # sorted; each is the place times the number of words, plus the word
    placed: ClassTerms
    n_sequences: np.ndarray  # by class
    depth: int
    # Words from this depth, and symbols by position, count only if in several sequences.
    long_depth: int | None = None

    @classmethod
    def of(
        cls,
        sequences: Sequences,
        targets: np.ndarray,
        n_classes: int,
        depth: int,
        n_positions: int,
    ) -> tuple["ClassCounts", Lists]:
        """Count the training data, and return its terms for further use."""
        resolving_length, sequences = sequences.resolving_length, _marked(sequences)
        # Weights play no part in the shape of the tree.
        shape = full_tree(count_words(sequences.weighted(None), depth or 1), depth).shape
        lists = _listed(
            shape, sequences, Reach(depth, n_positions + 1, shape.size - 1), False
        )
        items = lists.placed.items
        places, items["term"] = np.unique(_place_keys(shape, items), return_inverse=True)
        items["times"] = 1
        counts = []
        for own, n_terms in zip(
            lists, (len(shape.followers) + len(shape), len(places)), strict=True
        ):
            counts.append(empty_slots(own, targets, n_terms))
            tally(counts[-1], own, np.arange(len(targets)), targets, sequences.each_weight)
        sizes = np.bincount(targets, sequences.each_weight, n_classes)
        # A word that is expected less than once in this much data gives its text away.
        long_depth = max(int(resolving_length), 1)
        return cls(shape, counts[0], places, counts[1], sizes, depth, long_depth), lists

    def lists_of(self, sequences: Sequences, *, by_position: bool = False) -> Lists:
        """The known terms of each sequence, or at each position."""
        n_words = max(len(self.shape.followers), 1)
        n_positions = int(self.places.max(initial=0) // n_words) - 1
        marked = _marked(sequences) if self.shape.size > sequences.size else sequences
        end = -1 if marked is sequences else marked.size - 1
        reach = Reach(self.depth, max(n_positions, 0), end)
        lists = _listed(self.shape, marked, reach, by_position)
        if by_position:  # a mark's terms go to the symbol beside it
            is_cut = np.ones(len(marked.codes) + 1, bool)
            is_cut[:-1] = marked.codes != marked.size - 1
            is_cut[1:] &= marked.codes != marked.size - 2
            is_cut |= marked is sequences
            lists = Lists(*(own._replace(starts=own.starts[is_cut]) for own in lists))
        items = lists.placed.items
        keys = _place_keys(self.shape, items)
        items["term"] = np.searchsorted(self.places, keys)
        items["times"] = np.append(self.places, -1)[items["term"]] == keys
        return lists

    def evidence(self, lists: Lists, chosen: np.ndarray | None = None) -> np.ndarray:
        """By list, class, depth and kind, for some of the lists or all."""
        chosen = np.arange(len(lists.terms.starts) - 1) if chosen is None else chosen
        sums = np.zeros((len(chosen), self.depth + 1, N_KINDS, len(self.n_sequences) + 1))
        n_words = len(self.shape.followers)
        for counts, is_long, own in zip(
            (self.terms, self.placed), self._are_long, lists, strict=True
        ):
            gather(counts, (n_words, is_long), own, chosen, self._scales, sums)
        return np.moveaxis(sums[..., :-1] + sums[..., -1:], 3, 1)

    def without(
        self, lists: Lists, sequences: Sequences, targets: np.ndarray, chosen: np.ndarray
    ) -> "ClassCounts":
        """The counts with some of the training sequences taken out."""
        weights = sequences.each_weight
        terms, placed = (
            c._replace(amounts=c.amounts.copy()) for c in (self.terms, self.placed)
        )
        for counts, own in zip((terms, placed), lists, strict=True):
            tally(counts, own, chosen, targets, -weights)
        gone = weights[chosen]
        sizes = self.n_sequences - np.bincount(targets[chosen], gone, len(self.n_sequences))
        rest = replace(self, terms=terms, placed=placed, n_sequences=sizes)
        vars(rest)["_are_long"] = self._are_long
        return rest

    def as_new(self, sequences: Sequences) -> Sequences:
        """Training sequences, with the symbols that were all taken out marked unseen."""
        size = sequences.size
        seen = self.shape.seen_symbols[self.shape.seen_symbols < size]
        codes = np.arange(size + UNSEEN, dtype=sequences.codes.dtype)
        codes[seen[_spreads(self.terms, len(seen)) < 1e-9]] = size + UNSEEN
        return replace(sequences, codes=codes[sequences.codes])

    def pruned(self) -> "ClassCounts":
        """Only the terms that count: no long one that a single sequence has."""
        shape, n_words = self.shape, len(self.shape.followers)
        is_kept, is_placed = (
            _spreads(counts, len(is_long)) > 1e-9 + is_long
            for counts, is_long in zip(
                (self.terms, self.placed), self._are_long, strict=True
            )
        )
        is_kept[n_words] = True
        place, word = np.divmod(self.places, max(n_words, 1))
        is_placed &= is_kept[word]
        is_word = is_kept[:n_words]
        starts = starts_of(
            np.bincount(shape.transition_nodes[is_word], minlength=len(shape))
        )
        shape = replace(shape, starts=starts, followers=shape.followers[is_word])
        places = (place * is_word.sum() + is_word.cumsum()[word] - 1)[is_placed]
        return replace(
            self,
            shape=shape.pruned(is_kept[n_words:]),
            terms=_only(self.terms, is_kept),
            places=places,
            placed=_only(self.placed, is_placed),
            long_depth=None,
        )

    @cached_property
    def matrix(self) -> csr_array:
        """Occurrences, with a row for each word or context and a column for each class."""
        starts, classes, amounts = self.terms
        return csr_array(
            (amounts[:, 0], classes, starts), (len(starts) - 1, len(self.n_sequences))
        )

    @cached_property
    def n_symbols(self) -> np.ndarray:
        """The number of symbols in each class."""
        root = slice(*self.terms.starts[len(self.shape.followers) :][:2])
        amounts = self.terms.amounts[root, 0]
        return np.bincount(self.terms.classes[root], amounts, len(self.n_sequences))

    @cached_property
    def _scales(self) -> Scales:
        return Scales.of(
            self.n_symbols.clip(1e-9), self.n_sequences.clip(1e-9), self.shape.size
        )

    @cached_property
    def _are_long(self) -> tuple[np.ndarray, np.ndarray]:
        shape = self.shape
        if self.long_depth is None:
            return np.zeros(len(self.terms.starts), bool)[1:], np.zeros(
                len(self.places), bool
            )
        is_long = shape.depth >= self.long_depth
        words = is_long[shape.transition_nodes]
        place, word = np.divmod(self.places, len(words))
        return np.append(words, is_long), words[word] | (place >= 2)


def known_lengths(sequences: Sequences) -> np.ndarray:
    """The number of symbols in each sequence, gaps and unseen ones left out."""
    is_known = sequences.codes < sequences.size
    return np.add.reduceat(is_known, sequences.offsets[:-1], dtype=np.int64)


def _marked(sequences: Sequences) -> Sequences:
    """With two more symbols: for each start, and after each last known symbol."""
    size, offsets = sequences.size, sequences.offsets
    codes = sequences.codes.astype(code_dtype(size + 2))
    others = np.flatnonzero(codes >= size)
    codes[others] += 2
    is_start, is_known = codes[offsets] == size + 2 + START, known_lengths(sequences) > 0
    has_marks = np.column_stack((is_start[:-1], is_start[1:])) & is_known[:, np.newaxis]
    run_starts = others[np.diff(others, prepend=-2) > 1]
    ends = run_starts[np.searchsorted(run_starts, offsets[1:], "right") - 1]
    at = np.column_stack((offsets[:-1] + 1, ends))[has_marks]
    codes = np.insert(codes, at, size + np.nonzero(has_marks)[1])
    offsets = offsets + np.append(0, has_marks.sum(axis=1).cumsum())
    return Sequences(codes, offsets, np.arange(size + 2), sequences.weights)


def _listed(shape: Shape, sequences: Sequences, reach: Reach, by_position: bool) -> Lists:
    codes, depth = sequences.codes, reach.depth
    require_memory(
        2 * (depth + 1) * len(codes) * ITEM.itemsize,
        f"Listing the words of {len(codes):,} symbols up to depth {depth}",
        "Use a smaller max_depth, less data, or VLMCClassifier",
    )
    return Lists(*list_terms(shape.automaton, codes, sequences.offsets, reach, by_position))


def _place_keys(shape: Shape, items: np.ndarray) -> np.ndarray:
    return items["times"] * np.int64(len(shape.followers)) + items["term"]


def _spreads(counts: ClassTerms, n_terms: int) -> np.ndarray:
    """How many sequences have each of the first terms."""
    owners = np.repeat(np.arange(n_terms), np.diff(counts.starts[: n_terms + 1]))
    return np.bincount(owners, counts.amounts[: len(owners), 1], n_terms)


def _only(counts: ClassTerms, is_kept: np.ndarray) -> ClassTerms:
    n_slots = np.diff(counts.starts)
    slots = np.repeat(is_kept, n_slots)
    return ClassTerms(
        starts_of(n_slots[is_kept]), counts.classes[slots], counts.amounts[slots]
    )
