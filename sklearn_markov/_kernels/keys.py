"""Words packed into integers: a context, and the symbol that follows it.

A key holds digits of ``bits`` bits, the most recent symbol highest, so sorting
keys groups the positions by context at every depth at once. Where the history
runs out, the remaining digits repeat the break that it ran into.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .codes import GAP, Layout
from .jit import kernel, signed, unsigned
from .threads import in_shares


@dataclass(frozen=True)
class Packing:
    """Where the digits of a word sit in 63-bit limbs, for an alphabet size."""

    size: int

    @cached_property
    def bits(self) -> int:
        return (self.size + GAP).bit_length()

    @cached_property
    def per_limb(self) -> int:
        return 63 // self.bits

    def locate(self, digit: int) -> tuple[int, int]:
        """The limb of a digit, and its shift there."""
        limb, place = divmod(digit, self.per_limb)
        return limb, 63 - (place + 1) * self.bits

    def leading_mask(self, n_digits: int) -> int:
        """The bits of the first digits of a limb."""
        return (1 << 63) - (1 << 63 - min(n_digits, self.per_limb) * self.bits)

    def digit(self, keys: np.ndarray, digit: int) -> np.ndarray:
        """One digit of every word."""
        limb, shift = self.locate(digit)
        return (keys[limb] >> shift) & ((1 << self.bits) - 1)

    def pack(self, digits: Iterable[np.ndarray], depth: int, n_words: int) -> np.ndarray:
        """The keys of words, given each of their digits in turn."""
        keys = np.zeros((self.locate(depth)[0] + 1, n_words), np.int64)
        for digit, values in enumerate(digits):
            limb, shift = self.locate(digit)
            keys[limb] |= values << shift
        return keys

    def word_keys(self, sequences: Layout, depth: int) -> np.ndarray:
        """The limbs of each symbol's word, in an array of shape (limbs, symbols)."""
        last, next_shift = self.locate(depth)
        keys = np.empty((last + 1, sequences.lengths.sum()), np.int64)
        for limb, row in enumerate(keys):
            skipped = limb * self.per_limb
            masks = (self.leading_mask(depth - skipped), -(limb == last), 0)
            self._pack(sequences, (skipped, next_shift), masks, row)
        return keys

    def position_keys(
        self, sequences: Layout, depth: int, position_bits: int
    ) -> np.ndarray:
        """One key for each symbol: its context, the symbol, and lowest its position."""
        keys = np.empty(sequences.lengths.sum(), np.int64)
        masks = (self.leading_mask(depth), -1, (1 << position_bits) - 1)
        self._pack(sequences, (0, position_bits), masks, keys)
        return keys

    def _pack(
        self,
        sequences: Layout,
        shifts: tuple[int, int],
        masks: tuple[int, int, int],
        keys: np.ndarray,
    ) -> None:
        def write(lo: int, hi: int) -> None:
            span = tuple(sequences.offsets[[lo, hi]])
            own = keys[sequences.lengths[:lo].sum() :]
            _pack(sequences.codes, span, self._digits(), shifts, masks, own)

        in_shares(write, sequences.offsets)

    def _digits(self) -> tuple[int, int, int]:
        """The size, the bits of a digit, and a limb in which every digit is 1."""
        return (
            self.size,
            self.bits,
            self.leading_mask(self.per_limb) // ((1 << self.bits) - 1),
        )


def count_sorted(keys: np.ndarray) -> np.ndarray:
    """Count each distinct key of a sorted (1, n) array, which shrinks to just those."""
    counts = np.empty(keys.size, np.uint32)
    n_distinct = _collapse(keys[0], counts)
    # Shrinking in place saves a copy.
    keys.resize((1, n_distinct), refcheck=False)
    counts.resize(n_distinct, refcheck=False)
    return counts


@kernel
def _pack(
    codes: np.ndarray,
    span: tuple[int, int],
    digits: tuple[int, int, int],
    shifts: tuple[int, int],
    masks: tuple[int, int, int],
    keys: np.ndarray,
) -> None:
    """Write a key for each symbol in a span, from its history less the latest few.

    ``shifts`` are how many those are, and the place of the symbol itself in the key.
    ``masks`` select the bits of the context, the symbol itself and its position.
    """
    (size, bits, ones), (skipped, next_shift) = digits, shifts
    context_mask, next_mask, position_mask = masks
    top = 63 - bits
    window, run, row = 0, 0, 0
    for i in range(span[0], span[1]):
        symbol = signed(codes[unsigned(i)])
        if symbol >= size:
            window, run = symbol * ones, 0
            continue
        keys[unsigned(row)] = (
            (window & context_mask)
            | ((symbol << next_shift) & next_mask)
            | (i & position_mask)
        )
        row += 1
        run += 1
        if run > skipped:
            window = (window >> bits) | (signed(codes[unsigned(i - skipped)]) << top)


@kernel
def _collapse(keys: np.ndarray, counts: np.ndarray) -> int:
    """Move the distinct keys to the front, count each, and return their number."""
    row, run, last = -1, 0, -1
    for i in range(len(keys)):
        key = keys[i]
        is_new = key != last
        row += is_new
        run = 1 if is_new else run + 1
        keys[unsigned(row)] = key
        counts[unsigned(row)] = run
        last = key
    return row + 1
