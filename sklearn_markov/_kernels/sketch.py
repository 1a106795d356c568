"""Hashes of content: exact ones for copies, and MinHash sketches for near-copies."""

import numpy as np

from .jit import kernel, unsigned
from .random import next_bits

_BASE = unsigned(0x100000001B3)


@kernel
def fingerprint(
    codes: np.ndarray, ranks: np.ndarray, bounds: np.ndarray, prints: np.ndarray
) -> None:
    """Hash each block of codes, so that blocks can be ordered by content."""
    for block in range(len(prints)):
        value = unsigned(0)
        for i in range(bounds[block], bounds[block + 1]):
            value = next_bits(value + unsigned(ranks[codes[i]]))[1]
        prints[block] = value


@kernel
def sketch(
    codes: np.ndarray,
    ranks: np.ndarray,
    offsets: np.ndarray,
    width: int,
    multipliers: np.ndarray,
    minima: np.ndarray,
) -> None:
    """Lower each sequence's minima to the least hashes of its words of one width."""
    oldest = unsigned(1)
    for _ in range(width):
        oldest *= _BASE
    for sequence in range(len(minima)):
        first, end, row = offsets[sequence] + 1, offsets[sequence + 1], minima[sequence]
        window = unsigned(0)
        for i in range(first, end):
            window = window * _BASE + unsigned(ranks[codes[i]] + 1)
            if i - first >= width:
                window -= oldest * unsigned(ranks[codes[i - width]] + 1)
            if i - first >= width - 1 or i == end - 1:
                word = np.uint32(next_bits(window)[1] >> unsigned(32))
                for j in range(len(multipliers)):
                    row[j] = min(row[j], np.uint32(word * multipliers[j]))
