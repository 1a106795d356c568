"""Scoring, predicting and sampling with a tree."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._encoding import Sequences, code_dtype
from .._kernels import ranking, sampling, scoring
from .._kernels.automaton import nodes_at, trace
from .._kernels.machine import NO_MACHINE, Machine
from .._utils.checks import require_memory
from .machine import pays_to_tabulate, tabulate
from .tree import Tree

_ELEMENTS_AT_A_TIME = 1 << 22


class Contexts(NamedTuple):
    """What predicts some positions: a node, or all that follows its word, pooled."""

    nodes: np.ndarray
    is_pooled: np.ndarray | bool = False


class Predictor:
    """A tree with a distribution at each node."""

    def __init__(self, tree: Tree, weights: scoring.Interpolation) -> None:
        self.tree = tree
        has_openings = len(tree.shape.opening_nodes) > 0
        self.scorer = scoring.build_scorer(tree.shape.automaton, weights, has_openings)

    @cached_property
    def unseen_score(self) -> float:
        """The score of a symbol outside the alphabet: below any other at the root."""
        size, weights = self.tree.size, self.scorer.weights
        root = self.scorer.probability[1, : self.tree.shape.starts[1]]
        if len(root) < size:  # the symbols that it never saw
            root = np.append(root, (weights.uniform[1, 0] + weights.backoff[1, 0]) / size)
        return math.log(min(root[root > 0].min(), 1 / (self.tree.n_symbols + 1)) / 2)

    def score(self, sequences: Sequences, unseen: float | None = None) -> np.ndarray:
        """The log-likelihood of each sequence."""
        return self._score(sequences, unseen, by_position=False)

    def score_positions(
        self, sequences: Sequences, unseen: float | None = None
    ) -> np.ndarray:
        """Log-probabilities parallel to the codes, 0 at breaks."""
        return self._score(sequences, unseen, by_position=True)

    def contexts_after(self, sequences: Sequences) -> Contexts:
        """What predicts the symbol after each sequence."""
        codes, ends = sequences.codes, sequences.offsets[1:]
        nodes = nodes_at(self.tree.shape.branches, codes, ends)
        return Contexts(nodes, scoring.are_truncated(self.scorer, nodes, codes, ends))

    def contexts_along(self, sequences: Sequences) -> Contexts:
        """What predicts each position."""
        codes, positions = sequences.codes, np.arange(len(sequences.codes))
        nodes, _ = trace(self.tree.shape.automaton, codes)
        return Contexts(nodes, scoring.are_truncated(self.scorer, nodes, codes, positions))

    def distributions(self, contexts: Contexts) -> np.ndarray:
        """The distribution of the next symbol in each context, as a row."""
        nodes, is_pooled = contexts
        require_memory(
            8 * len(nodes) * self.tree.size,
            f"A table of {len(nodes):,} by {self.tree.size:,} probabilities",
            "Ask for fewer sequences or contexts at a time",
        )
        return scoring.distributions(self.scorer, nodes, np.full(len(nodes), is_pooled))

    def probabilities(
        self, transitions: np.ndarray, is_pooled: np.ndarray | bool = False
    ) -> np.ndarray:
        """The probability of some of the tree's transitions."""
        return self.scorer.probability[np.int8(is_pooled), transitions]

    def rank(self, contexts: Contexts, k: int) -> ranking.Ranking:
        """The ``k`` likeliest symbols in each context, or all if there are fewer."""
        nodes, is_pooled = contexts
        rows, k = np.full(len(nodes), is_pooled, np.int8), min(k, self.tree.size)
        needs = ranking.needed_rows(self.scorer.tree, nodes, rows)
        what = f"Ranking {k:,} symbols in {len(nodes):,} contexts"
        require_memory(40 * k * len(needs.nodes), what, "Use a smaller k or less data")
        return ranking.rank(self.scorer, needs, nodes, rows, k)

    def sample(
        self, prefix: np.ndarray, length: int, seeds: np.ndarray, end: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each seed, up to ``length`` codes that continue a break and a history.

        Returns them end to end, with their bounds. ``end`` stops one, and is left out.
        """
        size, first = self.tree.size, len(prefix)
        what = f"Drawing {len(seeds):,} sequences of up to {length:,} symbols"
        parts, lengths, n_drawn = [np.empty(0, code_dtype(size))], [[0]], 0
        for batch in _batches(len(seeds), first + length):
            # Without an end, all that is still to come is known beforehand.
            n_due = len(seeds) - batch.start if end is None else batch.stop - batch.start
            n_bytes = 12 * (n_drawn + n_due * length)
            require_memory(n_bytes, what, "Draw fewer or shorter ones at a time")
            rows = np.empty((len(seeds[batch]), first + length), code_dtype(size))
            rows[:, :first] = prefix
            spans = np.array([[first, first + length]])
            stops = self.redraw(rows, spans, seeds[batch], end) - first
            drawn = rows[:, first : first + stops.max()]
            is_whole = (stops == drawn.shape[1]).all()
            parts.append(drawn.ravel() if is_whole else drawn[_before(stops)])
            lengths.append(stops)
            n_drawn += len(parts[-1])
        return np.concatenate(parts), np.concatenate(lengths).cumsum()

    def redraw(
        self, rows: np.ndarray, spans: np.ndarray, seeds: np.ndarray, end: int | None = None
    ) -> np.ndarray:
        """Overwrite some spans of columns with draws; return where each row stopped."""
        # With an end, a span is only the most that may be drawn.
        lengths = np.diff(spans).ravel() * (end is None)
        sums, machine = self._cumulative, self._machine_for(lengths, len(rows))
        return sampling.redraw(self.scorer, sums, machine, (rows, spans, seeds), end)

    def _score(
        self, sequences: Sequences, unseen: float | None, *, by_position: bool
    ) -> np.ndarray:
        unseen = self.unseen_score if unseen is None else unseen
        machine = self._machine_for(np.diff(sequences.offsets))
        data = (sequences.codes, sequences.offsets)
        return scoring.score(self.scorer, machine, data, unseen, by_position=by_position)

    def _machine_for(self, lengths: np.ndarray, n_times: int = 1) -> Machine:
        """The tree as tables, if runs of these lengths repay building them."""
        pays = pays_to_tabulate(self.tree.shape, lengths, n_times)
        return self._machine if pays else NO_MACHINE

    @cached_property
    def _machine(self) -> Machine:
        return tabulate(self.tree.shape, self.scorer)

    @cached_property
    def _cumulative(self) -> sampling.Cumulative:
        return sampling.accumulate(self.scorer)


def _batches(n_rows: int, width: int) -> Iterator[slice]:
    step = _ELEMENTS_AT_A_TIME // width + 1
    return (slice(first, min(first + step, n_rows)) for first in range(0, n_rows, step))


def _before(stops: np.ndarray) -> np.ndarray:
    """A mask of the columns before each row's stop."""
    return np.arange(stops.max()) < stops[:, np.newaxis]
