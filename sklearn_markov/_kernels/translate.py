"""From small integers that stand for labels to the layout of codes and breaks."""

import numpy as np

from .jit import kernel, unsigned


@kernel
def mark_present(
    values: np.ndarray, bounds: np.ndarray, used: np.ndarray, present: np.ndarray
) -> None:
    """Flag each value that occurs in a sequence in use."""
    for sequence in range(len(used)):
        if used[sequence]:
            row = values[bounds[sequence] : bounds[sequence + 1]]
            for i in range(len(row)):
                present[unsigned(row[i])] = True


@kernel
def look_up(values: np.ndarray, table: np.ndarray, found: np.ndarray) -> None:
    """As ``table.take(values)``, which would first widen the values to 64 bits."""
    for i in range(len(values)):
        found[i] = table[unsigned(values[i])]


@kernel
def translate(
    values: np.ndarray,
    bounds: np.ndarray,
    used: np.ndarray,
    table: np.ndarray,
    size: int,
    codes: np.ndarray,
    offsets: np.ndarray,
) -> None:
    """Write a break and then the codes of each sequence, less trailing padding."""
    end = 0
    for sequence in range(len(used)):
        offsets[sequence] = end
        codes[end] = size
        end += 1
        if used[sequence]:
            row = values[bounds[sequence] : bounds[sequence + 1]]
            look_up(row, table, codes[end : end + len(row)])
            end += len(row)
            while end > offsets[sequence] + 1 and codes[end - 1] == size:
                end -= 1
    offsets[len(used)] = end
    codes[end] = size
