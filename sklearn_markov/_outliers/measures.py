"""The ways in which a sequence can be odd, measured against one part of the data."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .._encoding import Sequences
from .._kernels.codes import GAP, UNSEEN
from .._kernels.neighbours import Mixes, mix_distances
from .._tree.predict import Predictor

MEASURES = ("step", "end", "mean", "mix", "length")
STEP, END, MEAN, MIX, LENGTH = range(len(MEASURES))
N_LENGTHS = 1_000
_MOST_MIXES = 1_000
_MOST_SURPRISE = 50.0  # stands for the infinity of an unsmoothed model


class Reference(NamedTuple):
    """What a part of the data looks like, apart from its order."""

    mixes: Mixes  # of its commonest sequences
    log_lengths: np.ndarray  # evenly spaced quantiles

    @classmethod
    def of(cls, sequences: Sequences) -> "Reference":
        """From distinct sequences."""
        weights, levels = sequences.each_weight, (np.arange(N_LENGTHS) + 0.5) / N_LENGTHS
        commonest = np.argsort(-weights, kind="stable")[:_MOST_MIXES]
        roots = _roots_of_shares(sequences.take(commonest)).tocsc()
        indices = (array.astype(np.int32) for array in (roots.indptr, roots.indices))
        mixes = Mixes._make((*indices, roots.data, weights[commonest]))
        return cls(mixes, quantiles(log_lengths(sequences), levels, weights))


def quantiles(values: np.ndarray, levels: object, weights: np.ndarray) -> np.ndarray:
    """Quantiles for which a whole weight is the same as repeats."""
    return np.quantile(values, np.asarray(levels), method="inverted_cdf", weights=weights)


def log_lengths(sequences: Sequences) -> np.ndarray:
    """Gaps and the end count, so no length is 0."""
    return np.log(np.diff(sequences.offsets) - 1.0)


def surprises(predictor: Predictor, sequences: Sequences, is_closed: bool) -> np.ndarray:
    """Minus the log-probability at each position; what its data lacked is unseen to it."""
    if not is_closed:
        codes = np.arange(sequences.size + UNSEEN + 1, dtype=sequences.codes.dtype)
        is_lacking = ~np.isin(codes, predictor.tree.shape.seen_symbols)
        codes[is_lacking & (codes < sequences.size)] = sequences.size + UNSEEN
        sequences = replace(sequences, codes=codes[sequences.codes])
    surprise = np.minimum(0.0 - predictor.score_positions(sequences), _MOST_SURPRISE)
    codes = sequences.codes  # just after a gap, any known symbol may be the right one
    surprise[1:][(codes[:-1] == sequences.size + GAP) & (codes[1:] < sequences.size)] = 0
    return surprise


def measure(sequences: Sequences, surprise: np.ndarray, reference: Reference) -> np.ndarray:
    """A row of measures for each sequence. Each has an end."""
    values, firsts = np.empty((len(sequences), len(MEASURES))), sequences.offsets[:-1]
    steps, ends = surprise.copy(), sequences.offsets[1:] - 1
    steps[ends] = 0
    values[:, STEP] = np.maximum.reduceat(steps, firsts)
    values[:, END] = surprise[ends]
    values[:, MEAN] = np.add.reduceat(surprise, firsts) / sequences.lengths
    roots = _roots_of_shares(sequences)
    starts, symbols = (array.astype(np.int64) for array in (roots.indptr, roots.indices))
    distances = mix_distances(reference.mixes, starts, symbols, roots.data)
    known = sequences.lengths / (np.diff(sequences.offsets) - 1)
    values[:, MIX] = (distances - np.sqrt(1 - known)).clip(0)  # gaps explain that much
    values[:, LENGTH] = _distances_to_lengths(log_lengths(sequences), reference.log_lengths)
    return values


def _roots_of_shares(sequences: Sequences) -> csr_array:
    """The square root of each symbol's share. Unseen ones have theirs, but no column."""
    is_known = sequences.codes[:-1] < sequences.size
    owners = sequences.by_position(np.arange(len(sequences)))[is_known]
    cells = (owners, sequences.codes[:-1][is_known])
    shares = csr_array((np.ones(len(owners)), cells), (len(sequences), sequences.size))
    shares.data /= np.repeat(sequences.lengths, np.diff(shares.indptr))
    return shares.sqrt()


def _distances_to_lengths(logs: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """How far one must go from each log length to take in 1% of the reference."""
    lows, highs = reference[: 1 - N_LENGTHS // 100], reference[N_LENGTHS // 100 - 1 :]
    right = np.searchsorted((lows + highs) / 2, logs)
    nearest = np.clip([right - 1, right], 0, len(lows) - 1)
    return np.maximum(logs - lows[nearest], highs[nearest] - logs).min(axis=0)
