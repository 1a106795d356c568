"""Hashes of content: exact ones for copies, and MinHash sketches for near-copies."""

import numpy as np

from .jit import kernel, unsigned
from .random import next_bits

_BASE = unsigned(0x100000001B3)


def fingerprints(codes: np.ndarray, ranks: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """A hash of each block of codes, so that blocks can be ordered by content."""
    prints = np.empty(len(bounds) - 1, np.uint64)
    _fingerprints(codes, ranks, bounds, prints)
    return prints


def similar_pairs(sketches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows that agree on a pair of hashes, with the share of all that they agree on."""
    candidates = []
    for band in sketches.view(np.uint64).T:
        order = np.argsort(band, kind="stable")
        same = np.flatnonzero(band[order[1:]] == band[order[:-1]])
        candidates.append(order[same] * len(sketches) + order[same + 1])
    pairs = np.array(np.divmod(np.unique(np.concatenate(candidates)), len(sketches)))
    agreeing = np.sum([column[pairs[0]] == column[pairs[1]] for column in sketches.T], 0)
    return pairs, agreeing / sketches.shape[1]


def min_hashes(
    codes: np.ndarray,
    ranks: np.ndarray,
    offsets: np.ndarray,
    width: int,
    n_hashes: int = 128,
) -> np.ndarray:
    """For each sequence and hash function, the least hash of its words of one width."""
    multipliers = np.random.default_rng(0).integers(2**32, size=n_hashes, dtype=np.uint32)
    minima = np.full((len(offsets) - 1, n_hashes), 2**32 - 1, np.uint32)
    _min_hashes(codes, ranks, offsets, width, multipliers | 1, minima)
    return minima


@kernel
def _fingerprints(
    codes: np.ndarray, ranks: np.ndarray, bounds: np.ndarray, prints: np.ndarray
) -> None:
    for block in range(len(prints)):
        value = unsigned(0)
        for i in range(bounds[block], bounds[block + 1]):
            value = next_bits(value + unsigned(ranks[codes[i]]))[1]
        prints[block] = value


@kernel
def _min_hashes(
    codes: np.ndarray,
    ranks: np.ndarray,
    offsets: np.ndarray,
    width: int,
    multipliers: np.ndarray,
    minima: np.ndarray,
) -> None:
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
