"""Sorting rows by group and then by time, when most groups are short."""

import numpy as np

from .jit import frozen, kernel, unsigned

_SHORT = 48  # the most rows for which insertion beats a merge


def grouped_order(groups: np.ndarray, times: np.ndarray) -> np.ndarray:
    """As ``np.lexsort([times, groups])``, for groups that are numbered from 0."""
    times = times.view(np.int64) if times.dtype.kind in "mM" else times
    if times.dtype not in (np.int64, np.float64):
        return np.lexsort([times, groups])
    sizes, order = np.bincount(groups), np.empty(len(groups), np.int64)
    ends = sizes.cumsum()
    _place(frozen(groups.astype(np.int64, copy=False)), ends - sizes, order)
    ordered = times[order]
    _sort_short_groups(ends, ordered, order)
    for group in np.flatnonzero(sizes > _SHORT):
        own = slice(ends[group] - sizes[group], ends[group])
        order[own] = order[own][ordered[own].argsort(kind="stable")]
    return order


@kernel
def _place(groups: np.ndarray, cursors: np.ndarray, order: np.ndarray) -> None:
    for row, group in enumerate(groups):
        order[unsigned(cursors[unsigned(group)])] = row
        cursors[unsigned(group)] += 1


@kernel
def _sort_short_groups(ends: np.ndarray, times: np.ndarray, order: np.ndarray) -> None:
    first = 0
    for end in ends:
        for i in range(first + 1, end if end - first <= _SHORT else 0):
            time, row, j = times[i], order[i], i
            while j > first and times[j - 1] > time:
                times[j], order[j], j = times[j - 1], order[j - 1], j - 1
            times[j], order[j] = time, row
        first = end
