"""Encoded sequences, and the way back to the user's labels."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import entr

from .._kernels.codes import GAP, UNSEEN
from .._kernels.jit import frozen
from .._kernels.sketch import fingerprints
from .._kernels.threads import in_shares
from .._kernels.translate import join_stretches, look_up, present_values
from .._utils.ranges import concatenated_ranges
from .weights import WeightSums, has_fractions


def code_dtype(size: int) -> type[np.integer]:
    """The type that holds ``size`` symbols, the breaks and the unseen symbol."""
    return np.uint8 if size + UNSEEN < 256 else np.int32


@dataclass(frozen=True)
class Sequences:
    """Sequences in the layout that ``_kernels.codes`` describes.

    Sequence ``i`` is ``codes[offsets[i] + 1 : offsets[i + 1]]``, and every offset
    points at a break. ``weights`` is None when they would all be 1.
    """

    codes: np.ndarray
    offsets: np.ndarray
    alphabet: np.ndarray
    weights: np.ndarray | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "codes", frozen(self.codes))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def size(self) -> int:
        """The size of the alphabet, which is also the code of a start."""
        return len(self.alphabet)

    def is_break(self, codes: np.ndarray) -> np.ndarray:
        """Which of some codes are breaks."""
        return (codes >= self.size) & (codes < self.size + UNSEEN)

    @cached_property
    def breaks(self) -> np.ndarray:
        """Where the breaks are: runs of symbols lie between neighbouring ones."""
        others = np.concatenate(in_shares(self._other_codes, self.offsets))
        return others[self.is_break(self.codes[others])]

    def _other_codes(self, lo: int, hi: int) -> np.ndarray:
        first, stop = self.offsets[lo], self.offsets[hi] + (hi == len(self))
        return first + np.flatnonzero(self.codes[first:stop] >= self.size)

    @cached_property
    def lengths(self) -> np.ndarray:
        """The number of symbols in each sequence, gaps left out."""
        if len(self.breaks) == len(self.offsets):  # there are no gaps
            return np.diff(self.offsets) - 1
        return np.diff(self.offsets - np.searchsorted(self.breaks, self.offsets))

    @property
    def n_runs(self) -> np.ndarray:
        """The number of unbroken stretches in each sequence, empty ones included."""
        return np.diff(self.offsets) - self.lengths

    @property
    def each_weight(self) -> np.ndarray:
        """The weight of each sequence."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def n_sequences(self) -> float:
        """The weighted number of sequences."""
        return float(self.each_weight.sum())

    @cached_property
    def n_symbols(self) -> float:
        """The weighted number of symbols."""
        return float(np.sum(self.lengths * self.each_weight))

    @cached_property
    def weight_sums(self) -> WeightSums | None:
        """What an interval needs to know of the weights, if there are any."""
        if self.weights is None:
            return None
        squares = np.bincount(self.codes[:-1], self.by_position(self.weights**2))[
            : self.size
        ]
        return WeightSums.of(np.arange(len(squares)), squares, has_fractions(self.weights))

    def terminal_symbols(self, symbols: np.ndarray) -> np.ndarray:
        """Those of some symbols that nothing follows."""
        firsts = self.breaks[:-1] + 1
        bounds = np.column_stack((firsts, np.maximum(self.breaks[1:] - 1, firsts))).ravel()
        is_run = np.arange(len(bounds) - 1) % 2 == 0  # each less its last symbol
        followed = present_values(self.codes, bounds, is_run, self.size + UNSEEN + 1)
        return symbols[~np.isin(symbols, followed)]

    @cached_property
    def resolving_length(self) -> float:
        """How long a word must be to occur about once, were symbols independent."""
        counts = np.bincount(self.codes[:-1], self.position_weights())[: self.size]
        entropy = entr(np.sort(counts) / counts.sum()).sum()
        return float(np.log(max(counts.sum(), 2)) / max(entropy, 0.1))

    @cached_property
    def ranks(self) -> np.ndarray:
        """A rank for each code that follows from its use, not its label or row order."""
        places = self.places() % 1021
        marks = (places * places + 1) * self.by_position(self.each_weight)
        sums = np.bincount(self.codes[:-1], marks, self.size)[: self.size]
        return np.append(1 + np.argsort(np.argsort(sums, kind="stable")), [0, 0])  # breaks

    @cached_property
    def content_ranks(self) -> np.ndarray:
        """A number for each sequence, equal for copies, in an order that looks random."""
        return np.unique(self.hashes(self.ranks), return_inverse=True)[1]

    def hashes(self, ranks: np.ndarray) -> np.ndarray:
        """A hash of each sequence, given a number for each code."""
        return fingerprints(self.codes, ranks, self.offsets)

    def distinct(self, *, rescales: bool = True) -> tuple["Sequences", np.ndarray]:
        """Each once, in an order that follows from content; and how often it was observed.

        Weights that are not whole are sampling weights, which ``rescales`` to a mean of 1.
        """
        weights = observed = self.each_weight
        if has_fractions(weights):
            observed = weights > 0
            weights = weights / weights[observed].mean() if rescales else weights
        _, rows, inverse = np.unique(self.content_ranks, True, True)
        weights, observed = np.bincount(inverse, weights), np.bincount(inverse, observed)
        is_kept = (weights > 0) & (self.lengths[rows] > 0)
        totals = None if (weights == 1).all() else weights[is_kept]
        return self.take(rows[is_kept]).weighted(totals), observed[is_kept]

    def has_history(self, length: int = 1) -> np.ndarray:
        """Which positions have no break among the ``length`` codes before them."""
        flags = np.ones(len(self.codes), bool)
        for lag in range(1, length + 1):
            flags[np.minimum(self.breaks + lag, len(flags) - 1)] = False
        return flags

    def by_position(self, values: np.ndarray) -> np.ndarray:
        """Repeat a value for each sequence along ``codes``, less the final break."""
        return np.repeat(values, np.diff(self.offsets))

    def places(self) -> np.ndarray:
        """Each position's place in its sequence, from 1; 0 for the break before it."""
        return np.arange(self.offsets[-1]) - self.by_position(self.offsets[:-1])

    def position_weights(self) -> np.ndarray | None:
        """The weight at each position, or None if there are no weights."""
        return None if self.weights is None else self.by_position(self.weights)

    def weighted(self, weights: np.ndarray | None) -> "Sequences":
        """The same sequences with other weights."""
        return replace(self, weights=weights)

    def select(self, chosen: np.ndarray) -> "Sequences":
        """The sequences that a boolean mask picks."""
        spans = np.diff(self.offsets)
        codes = self.codes[np.append(self.by_position(chosen), True)]
        offsets = np.concatenate(([0], np.cumsum(spans[chosen])))
        weights = None if self.weights is None else self.weights[chosen]
        return replace(self, codes=codes, offsets=offsets, weights=weights)

    def take(self, indices: np.ndarray) -> "Sequences":
        """The sequences at some indices, in that order."""
        weights = None if self.weights is None else self.weights[indices]
        spans = self.offsets[indices + 1] - self.offsets[indices]
        return self._stretches(self.offsets[indices], spans).weighted(weights)

    def part(self, lo: int, hi: int) -> "Sequences":
        """Consecutive sequences, which share the codes."""
        if hi - lo == len(self):
            return self
        codes = self.codes[self.offsets[lo] : self.offsets[hi] + 1]
        offsets = self.offsets[lo : hi + 1]
        weights = None if self.weights is None else self.weights[lo:hi]
        return Sequences(codes, offsets - offsets[0], self.alphabet, weights)

    def heads(self, length: int) -> "Sequences":
        """The first positions of each sequence."""
        return self._stretches(
            self.offsets[:-1], np.diff(self.offsets).clip(max=length + 1)
        )

    def _stretches(self, firsts: np.ndarray, spans: np.ndarray) -> "Sequences":
        offsets = np.append(0, np.cumsum(spans))
        return replace(
            self, codes=join_stretches(self.codes, firsts, offsets), offsets=offsets
        )

    def cut(self, n_blocks: int | np.ndarray) -> "Sequences":
        """Each sequence as consecutive blocks of about equal length, with gaps between."""
        counts = np.broadcast_to(n_blocks, len(self))
        owners = np.repeat(np.arange(len(self)), counts)
        ranks = concatenated_ranges(0 * counts, counts)
        lengths = np.diff(self.offsets)[owners] - 1
        firsts = self.offsets[owners] + 1 + lengths * ranks // counts[owners]
        codes = np.insert(self.codes, firsts[ranks > 0], self.size + GAP)
        offsets = np.append(firsts - 1 + np.cumsum(ranks > 0), len(codes) - 1)
        weights = None if self.weights is None else self.weights[owners]
        return replace(self, codes=codes, offsets=offsets, weights=weights)

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        """Cut values that run parallel to ``codes`` into one array a sequence."""
        return [values[lo + 1 : hi] for lo, hi in pairwise(self.offsets.tolist())]


def decode(
    codes: np.ndarray, bounds: np.ndarray, alphabet: np.ndarray, *, as_text: bool
) -> list[Any]:
    """The codes between each pair of bounds as a str, or as an array of labels."""
    spans = map(slice, bounds[:-1].tolist(), bounds[1:].tolist())
    if not as_text:
        codes = codes.astype(np.intp)
        are_labels = (
            alphabet.dtype == np.intp and (alphabet == np.arange(len(alphabet))).all()
        )
        labels, lengths = codes if are_labels else alphabet.take(codes), np.diff(bounds)
        if len(lengths) and lengths.min() == lengths.max():  # rows are quicker than slices
            return list(labels.reshape(len(lengths), lengths[0]))
        return list(map(labels.__getitem__, spans))
    letters = "".join(alphabet) + " "  # the last stands in for starts
    encoding, dtype = ("ascii", "u1") if letters.isascii() else ("utf-32-le", "<u4")
    points = np.frombuffer(letters.encode(encoding, "surrogatepass"), dtype)
    text = str(look_up(codes, points).data, encoding, "surrogatepass")
    return list(map(text.__getitem__, spans))
