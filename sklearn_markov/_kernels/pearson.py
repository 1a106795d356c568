"""Pearson's statistic against its exact mean and variance under fixed margins."""

import numpy as np

from .jit import inline, kernel


@inline
def _moments(
    n: float, r: float, c: float, row_inverses: float, column_inverses: float
) -> tuple[float, float]:
    """The mean and variance for one table, from the sums of its margins' reciprocals.

    The formulas are Haldane's (1940) and Dawson's (1954).
    """
    mean, variance = (r - 1) * (c - 1) * n / (n - 1), 0.0
    # Effective counts are not whole, and must stay clear of the poles at 2 and 3.
    if n > 2.5:
        sigma = (n * row_inverses - r * r) / (n - 2)
        tau = (n * column_inverses - c * c) / (n - 2)
        variance = n * n / (n - 1) * sigma * tau
        if n > 3.5:
            nu, mu = (r - 1) * (n - r) / (n - 1), (c - 1) * (n - c) / (n - 1)
            variance += 2 * n / (n - 3) * (nu - sigma) * (mu - tau)
    return mean, max(variance, 0.0)


@kernel
def summed_moments(tables: np.ndarray) -> tuple[float, float]:
    """The mean and variance summed over tables, each a row of ``_moments`` arguments."""
    mean, variance = 0.0, 0.0
    for t in tables:
        one = _moments(t[0], t[1], t[2], t[3], t[4])
        mean, variance = mean + one[0], variance + one[1]
    return mean, variance
