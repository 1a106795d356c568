"""Counting where there is no tree yet: sorted words with their counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import iadd

import numpy as np

from .._encoding import Sequences, WeightSums, has_fractions
from .._kernels.codes import GAP, START
from .._kernels.dense import TableLayout, count_in_table, list_table
from .._kernels.keys import Packing, count_sorted
from .._kernels.threads import in_shares, sort
from .._utils.checks import require_memory


@dataclass(frozen=True)
class WordCounts:
    """How often each context of ``depth`` symbols is followed by each symbol.

    Digit 0 of a word is the most recent symbol of its context, and digit ``depth``
    is the symbol that follows. A history that runs out is filled with the break
    that it ran into, so every symbol of the data is in exactly one word. Words are
    distinct and sorted: those that share a context of any length are neighbours.
    """

    keys: np.ndarray  # (limbs, words)
    counts: np.ndarray  # uint32, or float64 once weighted or merged
    size: int
    depth: int
    weight_sums: WeightSums | None = None

    @cached_property
    def n_symbols(self) -> float:
        """The weighted number of symbols."""
        return float(self.counts.sum())

    def digit(self, digit: int) -> np.ndarray:
        """One digit of every word."""
        return Packing(self.size).digit(self.keys, digit)

    def starting_with(self, code: int) -> slice:
        """The words whose first digit is a code."""
        shift = Packing(self.size).locate(0)[1]
        bounds = [(code << shift) - 1, (code + 1 << shift) - 1]
        return slice(*np.searchsorted(self.keys[0], bounds, "right"))

    def after_breaks(self, *, with_starts: bool) -> np.ndarray:
        """How often each symbol comes straight after a gap, or also after a start."""
        own = slice(
            self.starting_with(self.size + (START if with_starts else GAP)).start, None
        )
        followers = Packing(self.size).digit(self.keys[:, own], self.depth)
        return np.bincount(followers, self.counts[own], self.size).astype(float)

    def history_lengths(self) -> np.ndarray:
        """How many symbols each context has before its history runs out."""
        lengths = np.zeros(len(self.counts), np.int64)
        for digit in range(self.depth):
            lengths += self.digit(digit) < self.size
        return lengths

    def n_contexts(self) -> np.ndarray:
        """How many distinct contexts of each length occur."""
        shortest, beyond = self.shared + 1, self.history_lengths() + 1  # that a word adds
        first, last = (
            np.bincount(x[shortest < beyond], minlength=self.depth + 2)
            for x in (shortest, beyond)
        )
        return np.cumsum(first - last)[:-1]

    def terminal_symbols(self, symbols: np.ndarray) -> np.ndarray:
        """Those of some symbols that nothing follows."""
        firsts = (symbols + np.array([[0], [1]])) << Packing(self.size).locate(0)[1]
        return symbols[np.equal(*np.searchsorted(self.keys[0], firsts))]

    def shortened(self, depth: int) -> "WordCounts":
        """The counts at a smaller depth, without reading the data again."""
        if depth == self.depth:
            return self
        packing = Packing(self.size)
        last, shift = packing.locate(depth)
        keys = self.keys[: last + 1].copy()
        keys[last] &= packing.leading_mask(depth % packing.per_limb)
        keys[last] |= self.digit(self.depth) << shift
        return WordCounts(
            *_sum_equal(keys, self.counts), self.size, depth, self.weight_sums
        )

    def recoded(self, codes: np.ndarray, size: int) -> "WordCounts":
        """The same words over an alphabet of ``size``, given each symbol's code in it."""
        if size == self.size and (codes == np.arange(size)).all():
            return self
        words = self._recoded(np.append(codes, [size + START, size + GAP]), size)
        if (sums := self.weight_sums) is not None:
            sums = sums._replace(symbols=codes[sums.symbols])
        return replace(words, weight_sums=sums)

    def with_one_break(self) -> "WordCounts":
        """The counts with starts and gaps alike, as a chain's likelihood has them."""
        if not (self.digit(self.depth - 1) == self.size + GAP).any():
            return self
        return self._recoded(np.append(np.arange(self.size), [self.size] * 2), self.size)

    def _recoded(self, codes: np.ndarray, size: int) -> "WordCounts":
        digits = (codes[self.digit(digit)] for digit in range(self.depth + 1))
        keys = Packing(size).pack(digits, self.depth, len(self.counts))
        return WordCounts(*_sum_equal(keys, self.counts), size, self.depth)

    def where(self, keep: np.ndarray) -> "WordCounts":
        """The words in a mask."""
        if keep.all():
            return self
        keys = self.keys.compress(keep, axis=1)
        return replace(self, keys=keys, counts=self.counts[keep])

    def with_full_contexts(self) -> "WordCounts":
        """Only the words whose context has its full depth."""
        return self.with_history(self.depth)

    def with_history(self, length: int) -> "WordCounts":
        """Only the words whose context has at least this many symbols."""
        return self.where(self.digit(length - 1) < self.size) if length else self

    @cached_property
    def shared(self) -> np.ndarray:
        """How many leading digits each word shares with the one before; -1 at first."""
        packing = Packing(self.size)
        units = 1 << 63 - packing.bits * np.arange(packing.per_limb, 0, -1)
        shared = np.full(len(self.counts), -1)
        shared[1:] = 0
        for limb, keys in enumerate(self.keys):
            equal = packing.per_limb - np.searchsorted(units, keys[1:] ^ keys[:-1], "right")
            shared[1:] += equal * (shared[1:] == limb * packing.per_limb)
        return shared

    def group_starts(self, length: int) -> np.ndarray:
        """Where each context of a length first appears."""
        return np.flatnonzero(self.shared < length)


def count_words(sequences: Sequences, depth: int) -> WordCounts:
    """Count in a table where that is no larger than the data, else by sorting."""
    layout = TableLayout.of(sequences.size, depth)
    if layout.n_cells <= len(sequences.codes) and depth < Packing(sequences.size).per_limb:
        words = _count_in_table(sequences, layout)
    else:
        words = _count_by_sorting(sequences, depth)
    return replace(words, weight_sums=sequences.weight_sums)


def merge_counts(parts: Sequence[WordCounts]) -> WordCounts:
    """The counts of all the data, from those of its parts over one alphabet."""
    if len(parts) == 1:
        return parts[0]
    keys = np.concatenate([part.keys for part in parts], axis=1)
    counts = np.concatenate([part.counts for part in parts], dtype=np.float64)
    return WordCounts(
        *_sum_equal(keys, counts), parts[0].size, parts[0].depth, _merge_sums(parts)
    )


def _merge_sums(parts: Sequence[WordCounts]) -> WeightSums | None:
    if all(part.weight_sums is None for part in parts):
        return None
    symbols, squares, flags = zip(
        *(p.weight_sums or (p.digit(p.depth), p.counts, False) for p in parts), strict=True
    )
    return WeightSums.of(np.concatenate(symbols), np.concatenate(squares), any(flags))


def _count_by_sorting(sequences: Sequences, depth: int) -> WordCounts:
    packing = Packing(sequences.size)
    n_limbs = packing.locate(depth)[0] + 1
    n_words = int(sequences.lengths.sum())
    require_memory(
        n_words * 20 * n_limbs,
        f"Counting {n_words:,} contexts of {depth} symbols",
        "Use a smaller order or max_depth",
    )
    keys = packing.word_keys(sequences, depth)
    weights = sequences.position_weights()
    if weights is not None:
        keys, counts = _sum_equal(keys, weights[sequences.codes[:-1] < sequences.size])
    elif n_limbs > 1:
        keys, counts = _sum_equal(keys, np.ones(n_words, np.uint32))
    else:
        sort(keys[0])
        counts = count_sorted(keys)
    return WordCounts(keys, counts, sequences.size, depth)


def _count_in_table(sequences: Sequences, layout: TableLayout) -> WordCounts:
    def count(lo: int, hi: int) -> tuple[np.ndarray, WordCounts]:
        """The table of some sequences, and their words that have less history."""
        part = sequences.part(lo, hi)
        weights = np.ones(len(part), np.uint32) if part.weights is None else part.weights
        table, codes, offsets = count_in_table(part.codes, part.offsets, weights, layout)
        left = replace(part, codes=codes, offsets=offsets)
        return table, _count_by_sorting(left, layout.depth)

    if has_fractions(sequences.weights):  # their rounding would depend on the shares
        parts = [count(0, len(sequences))]
    else:
        parts = in_shares(count, sequences.offsets)
    tables, others = zip(*parts, strict=True)
    left, table = merge_counts(others), reduce(iadd, tables)
    keys, counts = list_table(table, layout, left.keys[0], left.counts.astype(table.dtype))
    return WordCounts(keys[np.newaxis], counts, layout.size, layout.depth)


def _sum_equal(keys: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort words and add up the counts of equal ones."""
    if not len(counts):
        return keys, counts
    order = np.argsort(keys[0])
    keys = keys.take(order, axis=1)
    if len(keys) > 1:  # the first limb settles most of the order
        same = keys[0, 1:] == keys[0, :-1]
        tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
        resolved = tied[np.lexsort(keys[::-1, tied])]
        keys[:, tied], order[tied] = keys[:, resolved], order[resolved]
    starts = np.flatnonzero(np.append(True, (keys[:, 1:] != keys[:, :-1]).any(axis=0)))
    totals = np.add.reduceat(counts[order], starts, dtype=counts.dtype)
    return keys.take(starts, axis=1), totals
