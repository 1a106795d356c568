"""Logarithms of counts, from a table where they are small and whole."""

import math

import numpy as np

from .jit import inline, signed, unsigned

_TABULATED = 1024
_LOGS = np.log(np.maximum(np.arange(_TABULATED), 1))


@inline
def log_count(count: float) -> float:
    """The logarithm of a count, and 0 for none."""
    if count <= 0:
        return 0.0
    if count < _TABULATED and signed(count) == count:
        return _LOGS[unsigned(signed(count))]
    return math.log(count)


@inline
def xlogx(count: float) -> float:
    """``count * log(count)``.

    The maximum log-likelihood of some counts is the sum of this over them, less
    its value for their total.
    """
    return count * log_count(count)
