"""Sample weights, which either repeat sequences or say how they were sampled."""

from typing import Any, NamedTuple

import numpy as np

from .._utils.checks import check_choice

WEIGHT_KINDS = ("auto", "frequency", "sampling")


class WeightSums(NamedTuple):
    """What counts do not show of the weights behind them."""

    symbols: np.ndarray  # that occur
    squares: np.ndarray  # for each, the sum of the squared weights of its occurrences
    is_sampled: bool  # unless the user says otherwise

    @classmethod
    def of(cls, codes: np.ndarray, squares: np.ndarray, is_sampled: bool) -> "WeightSums":
        """Add up squared weights by code."""
        sums = np.bincount(codes, squares)
        return cls(np.flatnonzero(sums), sums[sums > 0], is_sampled)


def check_weights(sample_weight: Any, n_sequences: int) -> np.ndarray | None:
    """One finite, non-negative weight a sequence; None if they are all 1."""
    if sample_weight is None:
        return None
    weights = np.array(np.asarray(sample_weight), dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(n_sequences, weights)
    if weights.shape != (n_sequences,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}. Give one weight for each of "
            f"the {n_sequences} sequences."
        )
    if not (np.isfinite(weights).all() and weights.min() >= 0):
        raise ValueError("sample_weight must hold finite numbers of at least 0.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero. Make at least one positive.")
    return None if (weights == 1).all() else weights


def has_fractions(weights: np.ndarray | None) -> bool:
    """Whether any weight is not a whole number."""
    return weights is not None and bool((weights % 1).any())


def are_sampling_weights(kind: Any, by_default: bool) -> bool:
    """Whether each sequence is one observation, whatever its weight."""
    kind = check_choice("weight_kind", kind, WEIGHT_KINDS)
    return by_default if kind == "auto" else kind == "sampling"
