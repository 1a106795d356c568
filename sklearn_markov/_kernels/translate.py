"""From small integers that stand for labels to the layout of codes and breaks."""

import numpy as np

from .codes import GAP, START
from .jit import frozen, kernel, unsigned


def present_values(
    values: np.ndarray, bounds: np.ndarray, used: np.ndarray, span: int
) -> np.ndarray:
    """The values below ``span`` that occur in a sequence in use."""
    present = np.zeros(span, bool)
    _mark_present(frozen(values), bounds, used, present)
    return np.flatnonzero(present)


def look_up(values: np.ndarray, table: np.ndarray) -> np.ndarray:
    """As ``table.take(values)``, which would first widen the values to 64 bits."""
    found = np.empty(len(values), table.dtype)
    _look_up(frozen(values), table, found)
    return found


def translate(
    values: np.ndarray, bounds: np.ndarray, used: np.ndarray, table: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """The codes and offsets of the sequences, less trailing padding.

    ``table`` has the code of each value. A sequence that is not in use is empty.
    """
    codes = np.empty(len(values) + len(used) + 1, table.dtype)
    offsets = np.empty(len(used) + 1, np.int64)
    _translate((frozen(values), bounds, used), table, size, codes, offsets)
    return codes[: offsets[-1] + 1], offsets


@kernel
def _mark_present(
    values: np.ndarray, bounds: np.ndarray, used: np.ndarray, present: np.ndarray
) -> None:
    for sequence in range(len(used)):
        if used[sequence]:
            row = values[bounds[sequence] : bounds[sequence + 1]]
            for i in range(len(row)):
                present[unsigned(row[i])] = True


@kernel
def _look_up(values: np.ndarray, table: np.ndarray, found: np.ndarray) -> None:
    for i in range(len(values)):
        found[i] = table[unsigned(values[i])]


@kernel
def _translate(
    batch: tuple[np.ndarray, np.ndarray, np.ndarray],
    table: np.ndarray,
    size: int,
    codes: np.ndarray,
    offsets: np.ndarray,
) -> None:
    values, bounds, used = batch
    end = 0
    for sequence in range(len(used)):
        offsets[sequence] = end
        codes[end] = size + START
        end += 1
        if used[sequence]:
            row = values[bounds[sequence] : bounds[sequence + 1]]
            _look_up(row, table, codes[end : end + len(row)])
            end += len(row)
            while end > offsets[sequence] + 1 and codes[end - 1] == size + GAP:
                end -= 1
    offsets[len(used)] = end
    codes[end] = size + START
