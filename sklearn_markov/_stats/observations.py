"""What counts as one observation: weights, and sequences that are given twice."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._counting.words import count_words
from .._encoding import Sequences, are_sampling_weights, has_fractions
from .._tree.full import full_tree
from .._tree.select import Selection, select_tree
from .._tree.smooth import smooth
from .._utils.checks import require_memory
from .._utils.warn import warn
from .result import MarkovTestResult

# Recurrences are copies when they are this many times what chance would give. The margin
# also covers the error of the models that say what it would.
_LEAST_EXCESS = 200
_SMALL_PVALUE = 0.1  # above it, copies have misled no one


class Observations(NamedTuple):
    """Sequences whose weights are repeats, or else sampling weights.

    Sampling weights are scaled to add up to the effective number of symbols (Kish 1965).
    """

    sequences: Sequences
    is_sampled: bool

    @classmethod
    def of(cls, sequences: Sequences, weight_kind: Any) -> "Observations":
        """Read the weights of some sequences as the user says."""
        weights = sequences.weights
        is_sampled = are_sampling_weights(weight_kind, has_fractions(weights))
        if weights is None or not is_sampled:
            return cls(sequences, False)
        weights = weights / weights.max()
        if (weights[sequences.lengths > 0] == 1).all():
            return cls(sequences.weighted(None), False)
        scale = (weights @ sequences.lengths) / (weights**2 @ sequences.lengths)
        return cls(sequences.weighted(scale * weights), True)

    @property
    def repeats(self) -> np.ndarray:
        """How many observations each sequence stands for."""
        weights = self.sequences.each_weight
        return (weights > 0).astype(float) if self.is_sampled else weights

    def require_whole(self) -> None:
        """Refuse fractions of an observation, which a test cannot redraw."""
        if has_fractions(self.repeats):
            raise ValueError(
                "With weight_kind='frequency' a test needs whole numbers in sample_weight. "
                "For survey weights, use weight_kind='sampling'."
            )

    def written_out(self) -> Sequences:
        """The sequences with their repeats, in an order that follows from their content."""
        sequences, repeats = self.sequences, self.repeats.astype(np.int64)
        n_codes = repeats @ np.diff(sequences.offsets)
        require_memory(
            20 * float(n_codes), "Repeating the sequences", "Use weight_kind='sampling'"
        )
        order = np.argsort(sequences.content_ranks, kind="stable")
        sequences = sequences if self.is_sampled else sequences.weighted(None)
        return sequences.take(np.repeat(order, repeats[order]))

    def copies(self) -> np.ndarray:
        """Which sequences recur though they are too improbable to do so by chance.

        The usual paths through a process recur too, and are not copies.
        """
        sequences = self.sequences
        if len(sequences) == 1 and self.repeats[0] <= 1:
            return np.zeros(1, bool)
        repeats = self.repeats * (sequences.lengths > 0)
        contents = sequences.content_ranks
        n_extra = (np.bincount(contents, repeats) - 1).clip(0)
        if not n_extra.any():
            return np.zeros(len(repeats), bool)
        distinct = sequences.take(np.unique(contents, return_index=True)[1])
        expected = repeats.sum() * np.exp(_log_probabilities(distinct, n_extra + 1))
        order = np.argsort(expected)
        has_copies = (
            n_extra[order].cumsum() > _LEAST_EXCESS * expected[order].cumsum()
        ).any()
        return (has_copies & (n_extra > 0) & (expected < 1))[contents] & (repeats > 0)

    def suspicion(self) -> "Suspicion | None":
        """Another reading of the data, if it has copies."""
        rows, sequences = np.flatnonzero(self.copies()), self.sequences
        if not len(rows):
            return None
        contents = sequences.content_ranks[rows]
        _, firsts, inverse = np.unique(contents, return_index=True, return_inverse=True)
        if self.repeats[rows].max() > 1:
            return Suspicion(
                Observations.of(sequences, "sampling"),
                "Whole weights count as repeats, but they repeat sequences that are too "
                f"improbable to recur by chance, such as rows {rows[:5].tolist()}. If they "
                "are survey weights, pass weight_kind='sampling': then",
            )
        same = (rows[inverse == inverse[first]][:3] for first in np.sort(firsts)[:5])
        names = ", ".join(" = ".join(map(str, group)) for group in same)
        kept = sequences.select(
            ~np.isin(np.arange(len(sequences)), np.delete(rows, firsts))
        )
        return Suspicion(
            Observations(kept, self.is_sampled),
            f"X has copies of {len(firsts):,} sequence(s) that are too improbable to recur "
            f"by chance, such as rows {names}. Copies look like memory: without them",
        )


class Suspicion(NamedTuple):
    """Data without its copies, and the start of a warning that ends with its result."""

    data: Observations
    message: str


def warn_of_copies(
    result: MarkovTestResult,
    data: Observations,
    test: Callable[[Observations], MarkovTestResult],
) -> None:
    """Warn if a small p-value is at least twice as large without the copies."""
    if result.pvalue <= _SMALL_PVALUE and (suspicion := data.suspicion()):
        pvalue = test(suspicion.data).pvalue
        if pvalue >= 2 * result.pvalue:
            warn(
                f"{suspicion.message} the p-value is {pvalue:.3g}, not {result.pvalue:.3g}."
            )


def _log_probabilities(distinct: Sequences, repeats: np.ndarray) -> np.ndarray:
    """Under the better of two models, neither of which can learn a copy by heart."""
    chain = full_tree(count_words(distinct.weighted(repeats), 1), 1)
    tree = select_tree(distinct.weighted(None), Selection("context", None, 2), "mdl").tree
    return np.maximum(*(smooth(t, 0.0).score(distinct) for t in (chain, tree)))
