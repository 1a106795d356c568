"""Scoring, predicting and sampling with a tree."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sklearn.utils import gen_batches

from .._encoding import Sequences, code_dtype
from .._kernels import sampling, scoring
from .._kernels.automaton import nodes_at, trace
from .._utils.checks import require_memory
from .tree import Tree

_PROBABILITIES_AT_A_TIME = 1 << 22


class Contexts(NamedTuple):
    """What predicts some positions: a node, or all that follows its word, pooled."""

    nodes: np.ndarray
    is_pooled: np.ndarray | bool = False


class Predictor:
    """A tree with a distribution at each node."""

    def __init__(self, tree: Tree, weights: scoring.Interpolation) -> None:
        self.tree = tree
        self._scorer = scoring.build_scorer(tree.shape.automaton, weights)

    @cached_property
    def unseen_score(self) -> float:
        """The score of a symbol outside the alphabet: below any other at the root."""
        root = self.distributions(Contexts(np.array([0]), is_pooled=True))[0]
        return math.log(min(root[root > 0].min(), 1 / (self.tree.n_symbols + 1)) / 2)

    def score(self, sequences: Sequences, unseen: float | None = None) -> np.ndarray:
        """The log-likelihood of each sequence."""
        unseen = self.unseen_score if unseen is None else unseen
        codes, offsets = sequences.codes, sequences.offsets
        return scoring.score_sequences(self._scorer, codes, offsets, unseen)

    def score_positions(
        self, sequences: Sequences, unseen: float | None = None
    ) -> np.ndarray:
        """Log-probabilities parallel to the codes, 0 at breaks."""
        unseen = self.unseen_score if unseen is None else unseen
        codes, offsets = sequences.codes, sequences.offsets
        return scoring.score_positions(self._scorer, codes, offsets, unseen)

    def contexts_after(self, sequences: Sequences) -> Contexts:
        """What predicts the symbol after each sequence."""
        codes, ends = sequences.codes, sequences.offsets[1:]
        nodes = nodes_at(self.tree.shape.automaton, codes, ends)
        return Contexts(nodes, scoring.are_truncated(self._scorer, nodes, codes, ends))

    def contexts_along(self, sequences: Sequences) -> Contexts:
        """What predicts each position."""
        codes, positions = sequences.codes, np.arange(len(sequences.codes))
        nodes, _ = trace(self.tree.shape.automaton, codes)
        return Contexts(nodes, scoring.are_truncated(self._scorer, nodes, codes, positions))

    def distributions(self, contexts: Contexts) -> np.ndarray:
        """The distribution of the next symbol in each context, as a row."""
        nodes, is_pooled = contexts
        require_memory(
            8 * len(nodes) * self.tree.size,
            f"A table of {len(nodes):,} by {self.tree.size:,} probabilities",
            "Ask for fewer sequences or contexts at a time",
        )
        return scoring.distributions(self._scorer, nodes, np.full(len(nodes), is_pooled))

    def most_likely(self, contexts: Contexts) -> np.ndarray:
        """The code of the most likely symbol in each context."""
        keys = 2 * contexts.nodes.astype(np.int64) + contexts.is_pooled
        keys, inverse = np.unique(keys, return_inverse=True)
        best = [
            self.distributions(Contexts(keys[part] // 2, keys[part] % 2 == 1)).argmax(1)
            for part in gen_batches(
                len(keys), _PROBABILITIES_AT_A_TIME // self.tree.size + 1
            )
        ]
        return np.concatenate(best)[inverse]

    def sample(self, prefix: np.ndarray, length: int, seeds: np.ndarray) -> np.ndarray:
        """A row of codes for each seed, continuing ``prefix``, which opens with a break."""
        rows = np.empty((len(seeds), len(prefix) + length), code_dtype(self.tree.size))
        rows[:, : len(prefix)] = prefix
        self.redraw(rows, np.array([[len(prefix), rows.shape[1]]]), seeds)
        return rows[:, len(prefix) :]

    def redraw(self, rows: np.ndarray, spans: np.ndarray, seeds: np.ndarray) -> None:
        """Overwrite some spans of columns with draws, a seed for each row."""
        sampling.redraw(self._scorer, self._cumulative, rows, spans, seeds)

    @cached_property
    def _cumulative(self) -> sampling.Cumulative:
        return sampling.accumulate(self._scorer)
