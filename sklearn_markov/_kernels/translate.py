"""From small integers that stand for labels to the layout of codes and breaks."""

from functools import reduce

import numpy as np

from .codes import GAP, START
from .jit import frozen, kernel, unsigned
from .threads import in_shares, own_zeros

_HEAD = 500  # values, which on a small alphabet often show it all


def present_values(
    values: np.ndarray, bounds: np.ndarray, used: np.ndarray, span: int
) -> np.ndarray:
    """The values below ``span`` that occur in a sequence in use."""
    values = frozen(values)
    if span <= _HEAD and used.all() and np.bincount(values[:_HEAD], minlength=span).all():
        return np.arange(span)

    def mark(lo: int, hi: int) -> np.ndarray:
        present = own_zeros(span, np.bool_)
        _mark_present(values, bounds[lo : hi + 1], used[lo:hi], present)
        return present

    return np.flatnonzero(reduce(np.logical_or, in_shares(mark, bounds)))


def look_up(values: np.ndarray, table: np.ndarray) -> np.ndarray:
    """As ``table.take(values)``, which would first widen the values to 64 bits."""
    found = np.empty(len(values), table.dtype)
    _look_up(frozen(values), table, found)
    return found


def join_stretches(
    codes: np.ndarray, firsts: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Stretches of codes, each copied to its offset, and then the first break again."""
    joined = np.empty(offsets[-1] + 1, codes.dtype)
    joined[-1] = codes[0]
    _join_stretches(codes, frozen(firsts), offsets, joined)
    return joined


def translate(
    values: np.ndarray, bounds: np.ndarray, used: np.ndarray, table: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """The codes and offsets of the sequences, less trailing padding.

    ``table`` has the code of each value. A sequence that is not in use is empty.
    """
    codes = np.empty(len(values) + len(used) + 1, table.dtype)
    offsets = np.empty(len(used) + 1, np.int64)
    values = frozen(values)

    def write(lo: int, hi: int) -> tuple[int, int, int]:
        share, first = (values, bounds[lo : hi + 1], used[lo:hi]), int(bounds[lo]) + lo
        return lo, hi, _translate(share, table, size, first, (codes, offsets[lo:hi]))

    end = 0
    for lo, hi, stop in in_shares(write, bounds):
        if slack := offsets[lo] - end:  # that the padding of earlier shares has left
            codes[end : stop - slack] = codes[offsets[lo] : stop]
            offsets[lo:hi] -= slack
        end = stop - slack
    codes[end], offsets[-1] = size + START, end
    return codes[: end + 1], offsets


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
def _join_stretches(
    codes: np.ndarray, firsts: np.ndarray, offsets: np.ndarray, joined: np.ndarray
) -> None:
    for stretch in range(len(firsts)):
        source, target = codes[firsts[stretch] :], joined[offsets[stretch] :]
        for i in range(offsets[stretch + 1] - offsets[stretch]):
            target[unsigned(i)] = source[unsigned(i)]


@kernel
def _translate(
    batch: tuple[np.ndarray, np.ndarray, np.ndarray],
    table: np.ndarray,
    size: int,
    end: int,
    out: tuple[np.ndarray, np.ndarray],
) -> int:
    (values, bounds, used), (codes, offsets) = batch, out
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
    return end
