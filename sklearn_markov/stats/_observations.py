"""What counts as one observation: weights, and sequences that are given twice."""

from typing import Any, NamedTuple

import numpy as np

from .._counting.words import count_words
from .._encoding import Sequences, are_sampling_weights, has_fractions
from .._tree.grow import full_tree
from .._tree.select import Selection, select_tree
from .._tree.smooth import smooth
from .._utils.checks import require_memory

# Recurrences are copies when they are this many times what chance would give. The margin
# also covers the error of the models that say what it would.
_LEAST_EXCESS = 200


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
        repeats = self.repeats * (sequences.lengths > 0)
        if len(repeats) == 1 and repeats[0] <= 1:
            return np.zeros(1, bool)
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

    def without_copies(self, copies: np.ndarray) -> "Observations":
        """The same data with each copied sequence once."""
        rows, sequences = np.flatnonzero(copies), self.sequences
        firsts = rows[np.unique(sequences.content_ranks[rows], return_index=True)[1]]
        weights = sequences.each_weight * ~copies
        weights[firsts] = sequences.each_weight[firsts] if self.is_sampled else 1
        kept = sequences.weighted(weights).select(weights > 0)
        return Observations.of(kept, "sampling" if self.is_sampled else "frequency")

    def describe_copies(self, copies: np.ndarray, outcome: str) -> str:
        """A warning that names the copies, and says what comes out without them."""
        rows, contents = np.flatnonzero(copies), self.sequences.content_ranks
        names = []
        for content in list(dict.fromkeys(contents[rows].tolist()))[:5]:
            same = rows[contents[rows] == content]
            name = " = ".join(map(str, same[:3])) + " = ..." * (len(same) > 3)
            names.append(
                name if len(same) > 1 else f"{name} (weight {self.repeats[same[0]]:g})"
            )
        return (
            f"X has copies of {len(np.unique(contents[rows])):,} sequence(s) that are too "
            f"improbable to recur by chance, such as rows {', '.join(names)}. Copies look "
            f"like memory: without them {outcome}. Drop them; for survey weights that "
            "are whole numbers, use weight_kind='sampling'."
        )


def _log_probabilities(distinct: Sequences, repeats: np.ndarray) -> np.ndarray:
    """Under the better of two models, neither of which can learn a copy by heart."""
    chain = full_tree(count_words(distinct.weighted(repeats), 1), 1)
    tree = select_tree(distinct.weighted(None), Selection("context", None, 2), "mdl").tree
    return np.maximum(*(smooth(t, 0.0).score(distinct) for t in (chain, tree)))
