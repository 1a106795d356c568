"""What every sequence model can say of new sequences."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import DensityMixin
from sklearn.utils.validation import check_is_fitted

from .._base import SequenceEstimator, threaded
from .._encoding import (
    Sequences,
    decode,
    drawn_labels,
    encode_new,
    end_code,
    have_ended,
    read_batch,
)
from .._tree.predict import Predictor
from .._utils.checks import (
    MAX_RANKS,
    check_integer,
    require_memory,
)
from .._utils.random import RandomState, draw_seeds
from .stream import SequenceStream


class PredictingModel(DensityMixin, SequenceEstimator, ABC):
    """An estimator that scores, predicts and samples with a tree."""

    @threaded
    def score_samples(self, X: Any) -> np.ndarray:
        """Compute the log-likelihood of each sequence.

        Parameters
        ----------
        X : collection of sequences
            The sequences to score.

        Returns
        -------
        ndarray of shape (n_sequences,)
            Natural logarithms. With no ``end``, an empty sequence scores 0.
        """
        sequences = self._read_new(X)
        return self._predictor().score(sequences)

    @threaded
    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Compute the mean log-likelihood per symbol.

        Parameters
        ----------
        X : collection of sequences
            The sequences to score.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_sequences,), default=None
            How many times each sequence counts.

        Returns
        -------
        float
            Greater is better; ``exp(-score)`` is the perplexity.
        """
        sequences = self._read_weighted(X, sample_weight)
        scores = self._predictor().score(sequences)
        if sequences.weights is not None:
            scores = np.where(sequences.weights > 0, scores, 0) * sequences.weights
        return float(scores.sum()) / (sequences.n_symbols or 1)

    @threaded
    def score_positions(self, X: Any) -> list[np.ndarray]:
        """Compute the log-probability of each symbol given those before it.

        Parameters
        ----------
        X : collection of sequences
            The sequences to score.

        Returns
        -------
        list of ndarray
            One array a sequence. A gap scores 0, and padding is left out. With ``end``,
            that symbol comes last.
        """
        sequences = self._read_new(X)
        return sequences.split(self._predictor().score_positions(sequences))

    def predict(self, X: Any) -> np.ndarray:
        """Predict the symbol that follows each sequence.

        Parameters
        ----------
        X : collection of sequences
            The histories, each from the start of its sequence, so they may be empty.
            Put None first in one whose earlier past is unknown.

        Returns
        -------
        ndarray of shape (n_sequences,)
            The most likely next symbols.
        """
        return self.predict_top_k(X, 1)[0][:, 0]

    @threaded
    def predict_top_k(self, X: Any, k: int = 5) -> tuple[np.ndarray, np.ndarray]:
        """List the likeliest symbols to follow each sequence, likeliest first.

        Unlike ``predict_proba``, it builds no row over the whole alphabet.

        Parameters
        ----------
        X : collection of sequences
            The histories, as in ``predict``.
        k : int, default=5
            How many symbols, up to 1,000; all of them if there are fewer.

        Returns
        -------
        symbols : ndarray of shape (n_sequences, k)
            The labels.
        probabilities : ndarray of shape (n_sequences, k)
            Their probabilities.
        """
        k, sequences = check_integer("k", k, 1, MAX_RANKS), self._read_histories(X)
        predictor = self._predictor()
        what = f"{k:,} symbols for each of {len(sequences):,} sequences"
        require_memory(20 * len(sequences) * min(k, sequences.size), what, "Ask for fewer")
        codes, probabilities, rows = predictor.rank(predictor.contexts_after(sequences), k)
        codes, probabilities = codes[rows], probabilities[rows]
        if (has_ended := have_ended(sequences, self._end)).any():
            ranks, end = np.arange(codes.shape[1]), self._end_code()
            codes[has_ended] = [end, *ranks[ranks != end]][: len(ranks)]
            probabilities[has_ended] = ranks == 0
        return self.alphabet_[codes], probabilities

    @threaded
    def predict_proba(self, X: Any) -> np.ndarray:
        """Compute the distribution of the symbol that follows each sequence.

        Parameters
        ----------
        X : collection of sequences
            The histories, each from the start of its sequence, so they may be empty.
            Put None first in one whose earlier past is unknown.

        Returns
        -------
        ndarray of shape (n_sequences, n_symbols)
            Columns follow ``alphabet_``.
        """
        sequences = self._read_histories(X)
        predictor = self._predictor()
        rows = predictor.distributions(predictor.contexts_after(sequences))
        if (has_ended := have_ended(sequences, self._end)).any():
            rows[has_ended] = np.arange(rows.shape[1]) == self._end_code()
        return rows

    def predict_proba_positions(self, X: Any) -> list[np.ndarray]:
        """Compute the distribution predicted for each position from its past.

        Parameters
        ----------
        X : collection of sequences
            The sequences to follow.

        Returns
        -------
        list of ndarray of shape (length, n_symbols)
            One array a sequence, with the positions of ``score_positions``. Columns
            follow ``alphabet_``.
        """
        sequences = self._read_new(X)
        predictor = self._predictor()
        contexts = predictor.contexts_along(sequences)
        return sequences.split(predictor.distributions(contexts))

    def context_positions(self, X: Any) -> list[np.ndarray]:
        """Find the context in use at each position.

        Parameters
        ----------
        X : collection of sequences
            The sequences to follow.

        Returns
        -------
        list of ndarray of tuples
            One array a sequence, with the positions of ``score_positions``. The tuple
            of an opening begins with ``START``. Where the history is too short for a
            context, or was never seen, it is the longest part of it in the tree.
        """
        sequences = self._read_new(X)
        predictor = self._structure()
        nodes = predictor.contexts_along(sequences).nodes
        return sequences.split(predictor.tree.shape.words(nodes, self.alphabet_))

    def stream(self, prefix: Any = ()) -> SequenceStream:
        """Follow one sequence as it arrives, at a constant cost for each symbol.

        Parameters
        ----------
        prefix : sequence, default=()
            The history so far, from the start, or its one symbol.

        Returns
        -------
        SequenceStream
            With ``update(symbol)`` and ``predict_proba()``. A later fit does not affect it.
        """
        check_is_fitted(self)
        history = self._read_prefix(prefix)
        have_ended(history, self._end)  # refuses an end in the middle
        return SequenceStream(self._snapshot(), history.codes[:-1])

    def sample(
        self,
        n_sequences: int = 1,
        length: int = 100,
        random_state: RandomState = None,
        *,
        prefix: Any = (),
    ) -> list[Any]:
        """Draw sequences from the model.

        Parameters
        ----------
        n_sequences : int, default=1
            How many to draw.
        length : int, default=100
            The number of symbols to draw for each. With ``end``, the most: a sequence
            stops when it draws that symbol, which is not returned.
        random_state : int, RandomState, Generator or None, default=None
            The seed.
        prefix : sequence, default=()
            The history, from the start, that each sequence continues, or its one symbol.
            It is not returned.

        Returns
        -------
        list
            Strings if the model was fitted on strings, else arrays of labels.
        """
        check_is_fitted(self)
        n_sequences = check_integer("n_sequences", n_sequences, 0)
        length = check_integer("length", length, 0)
        history = self._read_prefix(prefix)
        require_memory(
            128 * n_sequences, f"Drawing {n_sequences:,} sequences", "Draw fewer"
        )
        seeds, end = draw_seeds(random_state, n_sequences), self._end_code()
        length = 0 if have_ended(history, self._end)[0] else length
        drawn = self._predictor().sample(history.codes[:-1], length, seeds, end)
        return decode(*drawn, drawn_labels(self.alphabet_, end), as_text=self._is_text)

    @abstractmethod
    def _structure(self) -> Predictor:
        """The fitted tree, predicting from its own smoothed counts."""

    def _predictor(self) -> Predictor:
        """What the model predicts with."""
        return self._structure()

    def _snapshot(self) -> Self:
        """A copy that shares the fit, and that a later fit does not affect."""
        twin = object.__new__(type(self))
        twin.__dict__ = dict(vars(self))
        return twin

    def _read_prefix(self, prefix: Any) -> Sequences:
        if not isinstance(prefix, Iterable) or (
            isinstance(prefix, str) and prefix in set(self.alphabet_.tolist()) - {self._end}
        ):
            prefix = [prefix]
        return encode_new(read_batch([prefix]), self.alphabet_, closed=self._is_closed)

    def _end_code(self) -> int | None:
        return end_code(self._end, self.alphabet_)
