"""How far the mix of symbols in a sequence is from the nearest of some others."""

import math
from typing import NamedTuple

import numpy as np

from .jit import kernel, unsigned

_N_NEIGHBOURS = 5


class Mixes(NamedTuple):
    """Weighted sequences: for each symbol, those that have it and the root of its share."""

    starts: np.ndarray
    rows: np.ndarray
    roots: np.ndarray
    weights: np.ndarray


def mix_distances(
    mixes: Mixes, starts: np.ndarray, symbols: np.ndarray, roots: np.ndarray
) -> np.ndarray:
    """For each sparse row of roots, the mean Hellinger distance to the five nearest."""
    distances = np.zeros(len(starts) - 1)
    _distances(mixes, starts, symbols, roots, np.empty(len(mixes.weights)), distances)
    return distances


@kernel
def _distances(
    mixes: Mixes,
    starts: np.ndarray,
    symbols: np.ndarray,
    roots: np.ndarray,
    overlaps: np.ndarray,
    distances: np.ndarray,
) -> None:
    for i in range(len(distances)):
        for row in range(len(overlaps)):
            overlaps[row] = 0
        for j in range(starts[i], starts[i + 1]):
            for t in range(mixes.starts[symbols[j]], mixes.starts[symbols[j] + 1]):
                overlaps[unsigned(mixes.rows[unsigned(t)])] += (
                    roots[j] * mixes.roots[unsigned(t)]
                )
        total, found = 0.0, 0.0
        for _ in range(len(overlaps)):
            nearest, highest = 0, -1.0
            for row in range(len(overlaps)):
                if overlaps[row] > highest:
                    nearest, highest = row, overlaps[row]
            weight = min(mixes.weights[nearest], _N_NEIGHBOURS - found)
            total += weight * math.sqrt(max(1 - highest, 1e-9))
            found, overlaps[nearest] = found + weight, -1.0
            if found >= _N_NEIGHBOURS:
                break
        distances[i] = total / found
