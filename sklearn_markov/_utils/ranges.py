"""Runs of consecutive indices."""

import numpy as np


def starts_of(lengths: np.ndarray) -> np.ndarray:
    """The bounds of consecutive runs with these lengths."""
    return np.cumsum(np.append(0, lengths), dtype=np.int32)


def concatenated_ranges(firsts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The indices of several runs, end to end."""
    starts = np.append(0, np.cumsum(lengths))
    return np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], lengths)


def members_of(groups: np.ndarray, n_groups: int = 0) -> list[np.ndarray]:
    """The indices in each group, for groups numbered from 0."""
    ends = np.bincount(groups, minlength=n_groups).cumsum()
    return np.split(np.argsort(groups, kind="stable"), ends[:-1])
