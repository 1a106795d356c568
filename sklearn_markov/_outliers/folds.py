"""Folds that follow from content, so that no sequence is judged by its own counts.

A sequence's hash says which fold's model scores it, in training and ever after. That
model lacks it if it occurred once. For p-values, a training sequence must stand as a new
one would, which has one copy fewer in the data. So one that recurs is measured again, by
the next fold's model, which lacks one copy of it, or both of two.
"""

from typing import NamedTuple

import numpy as np

from .._encoding import Sequences

N_FOLDS = 5


class Folds(NamedTuple):
    """A number for each code, from which hashes follow, and where they are cut."""

    ranks: np.ndarray
    cuts: np.ndarray

    @classmethod
    def of(cls, distinct: Sequences) -> "Folds":
        """Equal shares of some distinct sequences."""
        ranks = np.append(distinct.ranks, distinct.size + 1)  # and one for unseen symbols
        hashes = np.append(np.sort(distinct.hashes(ranks)), np.uint64(2**64 - 1))
        return cls(ranks, hashes[-(-np.arange(1, N_FOLDS) * len(distinct) // N_FOLDS)])

    def scoring(self, sequences: Sequences) -> np.ndarray:
        """The fold that scores each sequence."""
        return np.searchsorted(self.cuts, sequences.hashes(self.ranks), "right")

    def tie_breaks(self, sequences: Sequences) -> np.ndarray:
        """Next to nothing, but enough for a threshold to part sequences that tie."""
        return 1e-10 * 2.0**-64 * sequences.hashes(self.ranks)

    def calibrating(self, distinct: Sequences, n_observed: np.ndarray) -> np.ndarray:
        """The fold that each training sequence is taken out of."""
        return (self.scoring(distinct) + (n_observed > 1)) % N_FOLDS


def without(distinct: Sequences, n_observed: np.ndarray, is_out: np.ndarray) -> Sequences:
    """The training data of a fold."""
    weights = distinct.each_weight
    left = np.where(n_observed > 2, weights - weights / n_observed, 0)
    weights = np.where(is_out, left, weights)
    rest = distinct.weighted(weights).select(weights > 0)
    return rest.weighted(None) if (rest.each_weight == 1).all() else rest
