"""The evidence of counts: their likelihood, averaged over a Dirichlet prior."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from .jit import inline, kernel, signed, unsigned

_TABULATED = 256


class Dirichlet(NamedTuple):
    """A symmetric prior, with the log rising factorials of small counts tabulated."""

    concentration: float
    strength: float  # the sum of the concentrations
    tables: np.ndarray  # a row for each of the two


def log_rising(base: Any, count: Any) -> np.ndarray:
    """The logarithm of ``base * (base + 1) * ... * (base + count - 1)``."""
    return gammaln(base + count) - gammaln(base)


@lru_cache(32)
def symmetric_prior(concentration: float, size: int) -> Dirichlet:
    """The prior with one concentration for each of ``size`` symbols."""
    bases = np.array([[concentration], [concentration * size]], np.float64)
    return Dirichlet(bases.item(0), bases.item(1), log_rising(bases, np.arange(_TABULATED)))


def total_log_evidence(prior: Dirichlet, counts: np.ndarray, starts: np.ndarray) -> float:
    """The log evidence of contexts whose counts begin at ``starts``, summed."""
    return _total_log_evidence(prior, counts, np.append(starts, len(counts)))


@inline
def _log_rising(table: np.ndarray, base: float, count: float) -> float:
    whole = signed(min(count, _TABULATED - 1.0))
    if whole == count:
        return table[unsigned(whole)]
    return math.lgamma(base + count) - math.lgamma(base)


@inline
def log_evidence(prior: Dirichlet, counts: np.ndarray, lo: int, hi: int) -> float:
    """The log evidence of one context, whose counts are ``counts[lo:hi]``."""
    total, logs = 0.0, 0.0
    for i in range(lo, hi):
        total += counts[unsigned(i)]
        logs += _log_rising(prior.tables[0], prior.concentration, counts[unsigned(i)])
    return logs - _log_rising(prior.tables[1], prior.strength, total)


@kernel
def _total_log_evidence(prior: Dirichlet, counts: np.ndarray, bounds: np.ndarray) -> float:
    total = 0.0
    for context in range(len(bounds) - 1):
        total += log_evidence(prior, counts, bounds[context], bounds[context + 1])
    return total
