"""Scoring, predicting and sampling with a tree."""

import math
from functools import cached_property

import numpy as np

from .._encoding import Sequences, code_dtype
from .._kernels import machine, sampling
from .._utils.checks import require_memory
from .tree import Tree

_NO_SCORES = np.empty(0)
_CELLS_AT_A_TIME = 1 << 22


class Predictor:
    """A tree with a distribution at each node."""

    def __init__(self, tree: Tree, mixture: machine.Mixture) -> None:
        self.tree, self._mixture = tree, mixture
        self._probability, self._passed = (
            np.empty_like(mixture.own),
            np.empty(len(tree.counts)),
        )
        machine.blend(tree.links, mixture, self._probability, self._passed)
        with np.errstate(divide="ignore"):
            self._log_probability = np.log(self._probability)

    @cached_property
    def unseen_score(self) -> float:
        """The score of a symbol outside the alphabet: below any other at the root."""
        root = self.distributions(np.array([~0]))[0]
        return math.log(min(root[root > 0].min(), 1 / (self.tree.totals[0] + 1)) / 2)

    def score(self, sequences: Sequences, unseen: float | None = None) -> np.ndarray:
        """The log-likelihood of each sequence."""
        return self._run(sequences, unseen, _NO_SCORES)

    def score_positions(
        self, sequences: Sequences, unseen: float | None = None
    ) -> np.ndarray:
        """Log-probabilities parallel to the codes, 0 at breaks."""
        scores = np.zeros(len(sequences.codes))
        self._run(sequences, unseen, scores)
        return scores

    def nodes_after(self, sequences: Sequences) -> np.ndarray:
        """What predicts the symbol after each sequence, for ``distributions``."""
        nodes = final_nodes(self.tree, sequences)
        return self._mark_openings(nodes, sequences, sequences.offsets[1:])

    def nodes_along(self, sequences: Sequences) -> np.ndarray:
        """What predicts each position, for ``distributions``."""
        nodes = deepest_nodes(self.tree, sequences)
        return self._mark_openings(nodes, sequences, np.arange(len(nodes)))

    def _mark_openings(
        self, nodes: np.ndarray, sequences: Sequences, positions: np.ndarray
    ) -> np.ndarray:
        before = sequences.codes[positions - self.tree.depth[nodes] - 1]
        return np.where(before < sequences.size, nodes, ~nodes)

    def distributions(self, nodes: np.ndarray) -> np.ndarray:
        """The next-symbol distribution of each node; of ``~node``, at an opening."""
        require_memory(
            8 * len(nodes) * self.tree.size,
            f"A table of {len(nodes):,} by {self.tree.size:,} probabilities",
            "Ask for fewer sequences or contexts at a time",
        )
        rows = np.full((len(nodes), self.tree.size), -1.0)
        machine.distributions(
            self.tree.links,
            self._mixture,
            self._passed,
            self._probability,
            nodes.astype(np.int32, copy=False),
            rows,
        )
        return rows

    def most_likely(self, nodes: np.ndarray) -> np.ndarray:
        """The code of the most likely symbol after each node."""
        distinct, inverse = np.unique(nodes, return_inverse=True)
        n_parts = len(distinct) * self.tree.size // _CELLS_AT_A_TIME + 1
        parts = np.array_split(distinct, n_parts)
        return np.concatenate([self.distributions(p).argmax(1) for p in parts])[inverse]

    def sample(self, prefix: np.ndarray, length: int, seeds: np.ndarray) -> np.ndarray:
        """A row of codes for each seed, continuing ``prefix``, which opens with a break."""
        rows = np.empty((len(seeds), len(prefix) + length), code_dtype(self.tree.size))
        rows[:, : len(prefix)] = prefix
        self.redraw(rows, np.array([[len(prefix), rows.shape[1]]]), seeds)
        return rows[:, len(prefix) :]

    def redraw(self, rows: np.ndarray, spans: np.ndarray, seeds: np.ndarray) -> None:
        """Overwrite some spans of columns with draws, a seed for each row."""
        sampling.sample(self.tree.links, self._mixture, self._chances, spans, seeds, rows)

    @cached_property
    def _chances(self) -> sampling.Chances:
        n_nodes, n_entries = len(self.tree), len(self.tree.counts)
        # A guide pays when few of its slices are split, and it stays in the cache.
        n_slices = 1 << (24 * n_entries // n_nodes).bit_length()
        guide = np.full(
            (n_nodes, n_slices if n_nodes * n_slices < 1 << 19 else 1), -1, np.int16
        )
        chances = sampling.Chances(np.empty((2, n_entries)), np.empty(n_entries), guide)
        sampling.accumulate(self.tree.links.starts, self._mixture, chances)
        return chances

    def _run(
        self,
        sequences: Sequences,
        unseen: float | None,
        scores: np.ndarray,
    ) -> np.ndarray:
        totals = np.empty(len(sequences))
        machine.score(
            self.tree.links, self._mixture, self._passed, self._log_probability,
            self.unseen_score if unseen is None else unseen,
            sequences.codes, sequences.offsets, totals, scores,
        )  # fmt: skip
        return totals


def deepest_nodes(tree: Tree, sequences: Sequences) -> np.ndarray:
    """The node in use at each position of the codes."""
    nodes = np.empty(len(sequences.codes), np.int32)
    machine.trace(tree.links, sequences.codes, nodes)
    return nodes


def final_nodes(tree: Tree, sequences: Sequences) -> np.ndarray:
    """The node that predicts the symbol after each sequence."""
    nodes = np.empty(len(sequences), np.int32)
    machine.final_nodes(tree.links, sequences.codes, sequences.offsets, nodes)
    return nodes
