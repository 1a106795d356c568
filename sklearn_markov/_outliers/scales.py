"""Putting the measures on one scale, which is the same at every length."""

from typing import NamedTuple

import numpy as np

from .measures import LENGTH, MEAN, MEASURES, quantiles

# Where normal sequences do not vary, a unit is still this much: for the surprises, 0.3
# nats at one position; for the mix, about as little; for the length, a tenth.
_LEAST_UNITS = np.array([0.3, 0.3, 0.3, 0.09, 0.1])
_POWERS_OF_LENGTH = np.array([0, 0, -1, -0.5, 0])
_NOISE_POWERS = np.array([0, 0, 0.5, 0.5, 0])  # averages over fewer symbols vary more
# One rare step or a rare length is common in normal data, so they count only far out.
_ALLOWANCES = np.array([2, 0, np.inf, 0, 2])
# Of oddness: single-precision weights differ a little between machines and versions.
ROUNDING = 1e-4
_LEAST_SEQUENCES = 20  # for a 90th centile


class Scales(NamedTuple):
    """At some log lengths, each measure's median, and from there to its 90th centile."""

    knots: np.ndarray
    medians: np.ndarray
    spreads: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, lengths: np.ndarray, weights: np.ndarray) -> "Scales":
        """From the measures of sequences that were held out."""
        logs, n_parts = np.log(lengths), int(min(weights.sum(), 1e6) ** 0.25)
        # Each knot has the nearest part of the data; at the two ends, less of it.
        centres = np.array([0.15, *np.arange(n_parts) + 0.5, n_parts - 0.15]) / n_parts
        knots, firsts = np.unique(quantiles(logs, centres, weights), return_index=True)
        shares = np.minimum(2 * np.minimum(centres, 1 - centres), 1 / n_parts)[firsts]
        shares = shares.clip(min(_LEAST_SEQUENCES / weights.sum(), 1))
        levels = np.zeros((2, len(knots), len(MEASURES)))
        for i, (knot, share) in enumerate(zip(knots, shares, strict=True)):
            distances = np.abs(logs - knot)
            is_near = distances <= quantiles(distances, share, weights)
            for j in range(LENGTH):  # a length is not judged among sequences of its length
                levels[:, i, j] = quantiles(
                    values[is_near, j], [0.5, 0.9], weights[is_near]
                )
        return cls(knots, levels[0], levels[1] - levels[0])

    def at(self, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The zero and the unit of each measure, a row for each length."""
        logs = np.log(lengths)
        medians, spreads = (
            np.column_stack([np.interp(logs, self.knots, column) for column in table.T])
            for table in (self.medians, self.spreads)
        )
        spreads *= np.exp(np.outer((self.knots[0] - logs).clip(0), _NOISE_POWERS))
        return medians, spreads + _LEAST_UNITS * np.exp(np.outer(logs, _POWERS_OF_LENGTH))

    def standardise(self, values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """0 for a typical value, and about 1 for one that a tenth of sequences exceed."""
        zeros, units = self.at(lengths)
        return (values - zeros) / units


def oddness(standardised: np.ndarray, is_used: np.ndarray) -> np.ndarray:
    """The mean surprise, plus the excess of each other measure; without it, the largest."""
    if not is_used[MEAN]:
        return standardised[:, is_used].max(axis=1)
    excess = (standardised - _ALLOWANCES).clip(0)[:, is_used].sum(axis=1)
    return standardised[:, MEAN] + excess


def threshold(values: np.ndarray, weights: np.ndarray, share: float) -> float:
    """Just above the least of some values that no more than a share of them exceed."""
    order, n_above = np.argsort(-values), np.floor(share * weights.sum() + 1e-9)
    least = values[order[np.searchsorted(weights[order].cumsum(), n_above, "right")]]
    gap = values.min(where=values > least, initial=np.inf) - least
    return float(least + min(gap / 2, ROUNDING))


def tail_shares(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Two rows: the sorted values and infinity, and the conformal p-value of each."""
    edges, inverse = np.unique(np.append(values, np.inf), return_inverse=True)
    tails = np.bincount(inverse, np.append(weights, 1))[::-1].cumsum()[::-1]
    return np.array([edges, tails / tails[0]])
