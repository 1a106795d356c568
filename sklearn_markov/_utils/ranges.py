"""Runs of consecutive indices."""

import numpy as np


def starts_of(lengths: np.ndarray) -> np.ndarray:
    """The bounds of consecutive runs with these lengths."""
    return np.cumsum(np.append(0, lengths), dtype=np.int32)


def concatenated_ranges(firsts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The indices of several runs, end to end."""
    starts = np.append(0, np.cumsum(lengths))
    return np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], lengths)
