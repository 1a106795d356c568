"""The counting back end: sorted words with their counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._encoding import Sequences, code_dtype, label_codes
from .._kernels.words import collapse_sorted, list_dense, pack_keys, tally_dense
from .._utils.checks import require_memory


@dataclass(frozen=True)
class Packing:
    """Where the digits of a word sit in 63-bit limbs, for an alphabet size."""

    size: int

    @property
    def bits(self) -> int:
        return max(self.size, 1).bit_length()  # room for the break

    @property
    def per_limb(self) -> int:
        return 63 // self.bits

    def locate(self, digit: int) -> tuple[int, int]:
        """The limb of a digit, and its shift there."""
        limb, place = divmod(digit, self.per_limb)
        return limb, 63 - (place + 1) * self.bits

    def leading_mask(self, n_digits: int) -> int:
        """The bits of the first digits of a limb."""
        return (1 << 63) - (1 << 63 - min(n_digits, self.per_limb) * self.bits)

    def pack(
        self,
        codes: np.ndarray,
        keys: np.ndarray,
        *,
        n_digits: int,
        skipped: int = 0,
        next_shift: int | None = None,
        position_mask: int = 0,
    ) -> None:
        """Fill one limb for each symbol in ``codes``."""
        blank = sum(self.size << self.locate(d)[1] for d in range(self.per_limb))
        next_mask = 0 if next_shift is None else -1
        masks = (self.leading_mask(n_digits), next_mask, position_mask)
        pack_keys(codes, self.size, self.bits, skipped, blank, next_shift or 0, masks, keys)


@dataclass(frozen=True)
class WordCounts:
    """How often each context of ``depth`` symbols is followed by each symbol.

    Digit 0 of a word is the most recent symbol of its context, and digit ``depth``
    is the symbol that follows. A history that runs out is filled with breaks
    (``size``), so every symbol of the data is in exactly one word. Words are
    distinct and sorted: those that share a context of any length are neighbours.
    """

    keys: np.ndarray  # (limbs, words)
    counts: np.ndarray  # uint32, or float64 once weighted or merged
    size: int
    depth: int

    def digit(self, digit: int) -> np.ndarray:
        """One digit of every word."""
        packing = Packing(self.size)
        limb, shift = packing.locate(digit)
        return (self.keys[limb] >> shift) & ((1 << packing.bits) - 1)

    def shortened(self, depth: int) -> "WordCounts":
        """The counts at a smaller depth, without reading the data again."""
        if depth == self.depth:
            return self
        packing = Packing(self.size)
        last, shift = packing.locate(depth)
        keys = self.keys[: last + 1].copy()
        keys[last] &= packing.leading_mask(depth % packing.per_limb)
        keys[last] |= self.digit(self.depth) << shift
        return WordCounts(*_sum_equal(keys, self.counts), self.size, depth)

    def relabelled(self, alphabet: np.ndarray, wider: np.ndarray) -> "WordCounts":
        """The same words over an alphabet that includes their own."""
        if alphabet is wider or alphabet.tolist() == wider.tolist():
            return self
        codes = np.append(label_codes(alphabet.tolist(), wider), len(wider))
        packing = Packing(len(wider))
        keys = np.zeros((packing.locate(self.depth)[0] + 1, len(self.counts)), np.int64)
        for digit in range(self.depth + 1):
            limb, shift = packing.locate(digit)
            keys[limb] |= codes[self.digit(digit)] << shift
        return WordCounts(*_sum_equal(keys, self.counts), len(wider), self.depth)

    def where(self, keep: np.ndarray) -> "WordCounts":
        """The words in a mask."""
        if keep.all():
            return self
        keys = self.keys.compress(keep, axis=1)
        return replace(self, keys=keys, counts=self.counts[keep])

    def without_openings(self) -> "WordCounts":
        """Only the words whose context has its full depth."""
        return self.where(self.digit(self.depth - 1) < self.size) if self.depth else self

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
    cell_bits = max(sequences.size - 1, 1).bit_length()
    n_cells = 1 << cell_bits * (depth + 1)
    if n_cells <= len(sequences.codes) and depth < Packing(sequences.size).per_limb:
        return _count_in_table(sequences, depth, cell_bits)
    return _count_by_sorting(sequences, depth)


def merge_counts(parts: Sequence[WordCounts]) -> WordCounts:
    """The counts of all the data, from those of its parts over one alphabet."""
    if len(parts) == 1:
        return parts[0]
    keys = np.concatenate([part.keys for part in parts], axis=1)
    counts = np.concatenate([part.counts for part in parts], dtype=np.float64)
    return WordCounts(*_sum_equal(keys, counts), parts[0].size, parts[0].depth)


def _count_by_sorting(sequences: Sequences, depth: int) -> WordCounts:
    packing = Packing(sequences.size)
    last, next_shift = packing.locate(depth)
    is_symbol = sequences.codes < sequences.size
    n_words = int(np.count_nonzero(is_symbol))
    require_memory(
        n_words * 20 * (last + 1),
        f"Counting {n_words:,} contexts of {depth} symbols",
        "Use a smaller order or max_depth",
    )
    buffer = np.empty((last + 1) * n_words, np.int64)
    keys = buffer.reshape(last + 1, n_words)
    for limb in range(last + 1):
        skipped = limb * packing.per_limb
        packing.pack(
            sequences.codes,
            keys[limb],
            n_digits=depth - skipped,
            skipped=skipped,
            next_shift=next_shift if limb == last else None,
        )
    weights = sequences.position_weights()
    if weights is not None:
        keys, counts = _sum_equal(keys, weights[is_symbol[:-1]])
    elif last:
        keys, counts = _sum_equal(keys, np.ones(n_words, np.uint32))
    else:
        buffer.sort()
        counts = np.empty(n_words, np.uint32)
        n_distinct = collapse_sorted(buffer, counts)
        for array in (buffer, counts):  # shrinking in place saves a copy
            array.resize(n_distinct, refcheck=False)
        keys = buffer[np.newaxis]
    return WordCounts(keys, counts, sequences.size, depth)


def _count_in_table(sequences: Sequences, depth: int, cell_bits: int) -> WordCounts:
    size, weights = sequences.size, sequences.weights
    if weights is None:
        weights = np.ones(len(sequences), np.uint32)
    table = np.zeros(1 << cell_bits * (depth + 1), weights.dtype)
    codes = np.empty(len(sequences.codes), code_dtype(size))
    offsets = np.empty_like(sequences.offsets)
    tally_dense(
        sequences.codes, sequences.offsets, weights, size, cell_bits, depth,
        table, codes, offsets,
    )  # fmt: skip
    openings = _count_by_sorting(
        replace(sequences, codes=codes[: offsets[-1] + 1], offsets=offsets), depth
    )
    n_words = np.count_nonzero(table) + len(openings.counts)
    keys, counts = np.empty((1, n_words), np.int64), np.empty(n_words, table.dtype)
    list_dense(
        table, cell_bits, Packing(size).bits, depth,
        openings.keys[0], openings.counts, keys[0], counts,
    )  # fmt: skip
    return WordCounts(keys, counts, size, depth)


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
