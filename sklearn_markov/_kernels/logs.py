"""Logarithms of counts, from a table where they are small and whole."""

import math

import numpy as np

from .jit import inline, signed, unsigned

_TABULATED = 1024
_LOGS = np.log(np.maximum(np.arange(_TABULATED + 1), 1))
_XLOGX = np.arange(_TABULATED + 1) * _LOGS


@inline
def log_count(count: float) -> float:
    """The logarithm of a count of at least 0, and 0 for none."""
    whole = signed(min(count, _TABULATED))
    return _LOGS[unsigned(whole)] if whole == count else math.log(count)


@inline
def xlogx(count: float) -> float:
    """``count * log(count)``, for a count of at least 0.

    The maximum log-likelihood of some counts is the sum of this over them, less
    its value for their total.
    """
    whole = signed(min(count, _TABULATED))
    return _XLOGX[unsigned(whole)] if whole == count else count * math.log(count)
