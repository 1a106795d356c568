"""What every sequence model can say of its tree: contexts, criteria and rates."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.utils import Bunch
from sklearn.utils.validation import check_is_fitted

from .._base import Attributes, innermost, threaded
from .._counting.likelihood import information_criterion, max_log_likelihood
from .._counting.on_tree import count_on
from .._encoding import (
    Sequences,
    WeightSums,
    are_sampling_weights,
)
from .._tree.observed import Steps
from .._tree.predict import Predictor
from .._tree.rates import divergence_rate, entropy_rate
from .._tree.smooth import smooth
from .._tree.states import StateChain, observed_chain
from .._tree.table import context_table
from .._tree.tree import Tree
from .._utils.checks import (
    check_choice,
    check_fraction,
)
from .._utils.warn import warn
from .predicting import PredictingModel


class SequenceModel(PredictingModel):
    """A distribution over sequences, given by a context tree."""

    n_parameters_: int
    depth_: int
    log_likelihood_: float
    _tree: Tree
    _smoothing: float | str
    _terminal = np.empty(0, np.int64)  # the codes of the symbols that nothing followed
    _weight_sums: WeightSums | None = None

    @property
    def contexts_(self) -> list[tuple[Any, ...]]:
        """The contexts as tuples, oldest symbol first; shorter ones come first.

        Openings are not among them; ``context_table`` lists both.
        """
        check_is_fitted(self)
        if "contexts" not in self._cache:
            shape = self._tree.shape
            words = shape.words(shape.context_nodes, self.alphabet_)
            self._cache["contexts"] = words.tolist()
        return self._cache["contexts"]

    @threaded
    def aic(self, X: Any, sample_weight: Any = None) -> float:
        """Compute AIC: keep the fitted structure and maximise the likelihood on X.

        Parameters
        ----------
        X : collection of sequences
            Usually the training data, as the criterion is an in-sample one.
        sample_weight : array-like of shape (n_sequences,), default=None
            How many times each sequence counts.

        Returns
        -------
        float
            Lower is better.
        """
        return criterion_on(self, "aic", self._read_weighted(X, sample_weight))

    @threaded
    def bic(self, X: Any, sample_weight: Any = None) -> float:
        """Compute BIC: keep the fitted structure and maximise the likelihood on X.

        Parameters
        ----------
        X : collection of sequences
            Usually the training data, as the criterion is an in-sample one.
        sample_weight : array-like of shape (n_sequences,), default=None
            How many times each sequence counts.

        Returns
        -------
        float
            Lower is better.
        """
        return criterion_on(self, "bic", self._read_weighted(X, sample_weight))

    def context_table(
        self, confidence: float = 0.95, *, rows: str = "auto", weight_kind: str = "auto"
    ) -> dict[str, np.ndarray]:
        """Tabulate the contexts, with a row for each context and next symbol.

        Parameters
        ----------
        confidence : float, default=0.95
            The coverage of the intervals.
        rows : {"auto", "all", "seen"}, default="auto"
            Whether to list the symbols that never followed a context. ``"auto"`` does,
            unless that makes over a million rows, nine in ten of them for such symbols.
        weight_kind : {"auto", "frequency", "sampling"}, default="auto"
            For the intervals, what the :ref:`weights <weights>` of the fit were: repeats,
            or sampling weights. ``"auto"`` takes whole numbers for repeats.

        Returns
        -------
        dict of ndarray
            Columns for :class:`pandas.DataFrame`: ``context``, ``symbol``, ``count``
            (of the symbol where the context was in use), ``total`` (of all symbols),
            ``probability`` (what the model predicts, smoothing included), and
            ``lower`` and ``upper``, the Wilson interval for ``count / total``.
            If the model has learnt how sequences open, the last rows are those of its
            openings, whose contexts begin with ``START``.
        """
        check_is_fitted(self)
        check_fraction("confidence", confidence)
        check_choice("rows", rows, ("auto", "all", "seen"))
        sums = self._weight_sums
        is_sampled = are_sampling_weights(weight_kind, bool(sums and sums.is_sampled))
        sums = sums if is_sampled else None
        return context_table(self._structure(), self.alphabet_, confidence, rows, sums)

    def entropy_rate(self) -> float:
        """Compute the long-run entropy of the chain with the observed frequencies.

        Smoothing plays no part. A symbol that nothing ever followed is absorbing, unless
        the tree is a root alone. ``BayesianContextTree`` gives the rate of the average
        that it predicts and samples with.

        Returns
        -------
        float
            Nats per symbol. With ``end``, each sequence is followed by another.
        """
        check_is_fitted(self)
        chain = self._state_chain()
        shares = chain.occupancy()
        is_open = np.repeat(shares > 0, np.diff(chain.states.starts)) & (
            chain.probabilities > 0
        )
        seen, tree = self._tree.shape.seen_symbols, self._tree
        lasting = tree.counts[: len(seen)] @ np.isin(seen, chain.states.followers[is_open])
        if lasting < tree.n_symbols / 2 and not tree.is_stated:
            (word,) = chain.states.words(np.array([shares.argmax()]), self.alphabet_)
            warn(
                f"The chain gets stuck, as after {word!r}, where the data never went back "
                "to most of its symbols. This is the rate from then on. For that of the "
                "whole data, fit with end, or use stats.conditional_entropy."
            )
        return entropy_rate(chain, shares)

    def divergence_rate(self, other: "SequenceModel") -> float:
        """Compute the Kullback-Leibler divergence rate from this model to another.

        It compares their predictions, smoothing included.

        Parameters
        ----------
        other : fitted sequence model
            A model whose alphabet includes this one's.

        Returns
        -------
        float
            The log-likelihood per symbol that ``other`` loses on this model's
            sequences. Infinite if it rules out something that this model allows.
        """
        check_is_fitted(self)
        other = as_sequence_model(other)
        return divergence_rate(
            self._predictor(),
            self.alphabet_,
            self._end_code(),
            other._predictor(),
            other.alphabet_,
        )

    @abstractmethod
    def _check_parameters(self) -> None:
        """Raise if a parameter is invalid."""

    @abstractmethod
    def _fit_encoded(self, sequences: Sequences, traits: Attributes) -> Self:
        """Fit on data that has been read."""

    def _training_criterion(self, name: str) -> float:
        """AIC or BIC on the training data, with its weights."""
        fit, n_symbols = self.log_likelihood_, self._tree.n_symbols
        return information_criterion(name, fit, self.n_parameters_, n_symbols)

    def _structure(self) -> Predictor:
        if "structure" not in self._cache:
            self._cache["structure"] = smooth(self._tree, self._smoothing)
        return self._cache["structure"]

    def _state_chain(self) -> StateChain:
        """The chain that describes the data."""
        # A root alone is the same after any symbol.
        terminal = (
            self._terminal if len(self._tree.without_openings) > 1 else self._terminal[:0]
        )
        return observed_chain(self._tree, terminal, self._end_code())

    def _steps(self, *, by_symbol: bool = False, has_gaps: bool = False) -> Steps:
        """The steps of the observed frequencies, in which the end absorbs."""
        if (key := f"steps {by_symbol} {has_gaps}") not in self._cache:
            self._cache[key] = Steps.of(
                self._tree,
                self._terminal,
                self._end_code(),
                by_symbol=by_symbol,
                has_gaps=has_gaps,
            )
        return self._cache[key]


def criterion_on(model: SequenceModel, name: str, sequences: Sequences) -> float:
    """AIC or BIC of a model's tree, with the likelihood maximised on some sequences."""
    matrix, nodes, _ = count_on(
        model._tree.without_openings.shape, sequences, weights=sequences.has_history()
    )
    fit = max_log_likelihood(matrix.data, np.bincount(nodes[matrix.indices], matrix.data))
    return information_criterion(name, fit, model.n_parameters_, sequences.n_symbols)


def as_sequence_model(estimator: Any) -> SequenceModel:
    """A fitted model, or the one in a selector, a search, a pipeline or a top tree."""
    if isinstance(estimator, Bunch) and "log_posterior" in estimator:
        return estimator.model
    check_is_fitted(estimator)
    model, _ = innermost(estimator)
    model = getattr(model, "best_estimator_", model)
    if not isinstance(model, SequenceModel):
        raise TypeError(
            "Expected a fitted sequence model, such as a MarkovChain or VLMC, got "
            f"{type(estimator).__name__}. For a classifier or a mixture, pass one of "
            "its estimators_."
        )
    return model
