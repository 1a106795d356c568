"""From data, or from a fitted tree, to the attributes of a sequence model."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np

from .._base import Attributes, threaded
from .._counting.words import WordCounts
from .._encoding import Sequences
from .._tree.fit import FittedTree
from .._tree.grow import Source
from .._tree.tree import Tree
from .base import SequenceModel


class LearningModel(SequenceModel):
    """A sequence model that needs nothing but the sequences."""

    @threaded
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from sequences.

        Parameters
        ----------
        X : collection of sequences
            Strings, lists or arrays, or a table with a sequence in each row. Pass
            one sequence as ``[x]``.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_sequences,), default=None
            How many times each sequence counts.

        Returns
        -------
        self
            The fitted model.
        """
        self._check_parameters()
        return self._fit_encoded(*self._read_training(X, sample_weight))

    def _fit_encoded(self, sequences: Sequences, traits: Attributes) -> Self:
        return self._commit(self._learn(sequences), traits)

    @abstractmethod
    def _learn(self, sequences: Sequences) -> Attributes:
        """The fitted attributes."""


def describe(
    fitted: FittedTree, alphabet: np.ndarray, smoothing: float | str
) -> Attributes:
    """The attributes that every sequence model takes from its fitted tree."""
    tree = fitted.tree.without_openings
    n_charged, fit = len(tree.shape.context_nodes), np.nan
    if not tree.is_stated:
        added = tree.increments()
        n_charged, fit = added.n_charged.sum(), min(float(added.log_likelihood.sum()), 0.0)
    return {
        "alphabet_": alphabet,
        "_tree": fitted.tree.with_openings(fitted.openings),
        "_smoothing": smoothing,
        "depth_": int(tree.shape.depth[-1]),
        "n_parameters_": int(n_charged) * (tree.size - 1),
        "log_likelihood_": fit,
    } | _describe_source(fitted.source, tree)


def _describe_source(source: Source | None, tree: Tree) -> Attributes:
    """What the tree does not show of its data."""
    attributes: Attributes = {}
    if isinstance(source, WordCounts):
        attributes["_words"] = source
    if source is not None and source.weight_sums is not None:
        attributes["_weight_sums"] = source.weight_sums
    if source is not None:
        terminal = source.terminal_symbols(tree.shape.seen_symbols)
        attributes |= {"_terminal": terminal} if len(terminal) else {}
    return attributes
