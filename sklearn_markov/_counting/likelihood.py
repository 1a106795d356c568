"""Likelihoods of counts, and the criteria that penalise them."""

import math
from typing import Any

import numpy as np
from scipy.special import xlogy


def max_log_likelihood(counts: np.ndarray, totals: np.ndarray) -> float:
    """The log-likelihood of counts under their own frequencies within each context."""
    return min(float(xlogy(counts, counts).sum() - xlogy(totals, totals).sum()), 0.0)


def parameter_penalty(criterion: str, n_symbols: float) -> float:
    """The log-likelihood that a criterion charges for a parameter; MDL is as BIC."""
    return 1.0 if criterion == "aic" else math.log(max(n_symbols, 1.0)) / 2


def information_criterion(
    criterion: str, log_likelihood: Any, n_parameters: Any, n_symbols: float
) -> Any:
    """AIC or BIC, of one model or of arrays of them."""
    return 2 * (parameter_penalty(criterion, n_symbols) * n_parameters - log_likelihood)


def tolerance(n_symbols: float) -> float:
    """Log-likelihoods closer than this are ties, so that renaming changes no choice."""
    return 1e-9 + 2e-14 * n_symbols
