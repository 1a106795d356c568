"""The Bayesian context tree."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import Bunch
from sklearn.utils.validation import check_is_fitted

from .._base import Attributes
from .._counting.words import WordCounts, merge_counts
from .._encoding import code_dtype, encode_new, label_codes, read_batch
from .._kernels.codes import UNSEEN
from .._kernels.jit import frozen
from .._tree.bayes import Posterior, Word, tree_prior
from .._tree.fit import FittedTree
from .._tree.openings import learn_openings, with_inner_openings
from .._tree.predict import Predictor
from .._tree.rates import predicted_chain
from .._tree.stated import drawn_probabilities
from .._tree.states import StateChain
from .._tree.tree import Tree
from .._utils.checks import MAX_DEPTH, check_integer, require_memory
from .._utils.random import RandomState, draw_seeds
from .._utils.warn import warn
from .incremental import CountingModel, count, counts_of, on_one_alphabet
from .learning import describe
from .vlmc import VLMC, describe_vlmc


class _TopTree(Bunch):
    """Builds its model when that is first asked for."""

    def building(self, build: Callable[[], VLMC]) -> "_TopTree":
        object.__setattr__(self, "build", build)
        return self

    def __missing__(self, key: str) -> VLMC:
        if key != "model":
            raise KeyError(key)
        return self.setdefault(key, self.build())

    def __reduce__(self) -> tuple[Any, ...]:
        return Bunch, (), None, None, iter({**self, "model": self.model}.items())


class BayesianContextTree(CountingModel):
    """Exact Bayesian inference over all context trees up to a depth.

    Each context has a Dirichlet(1/2) prior. Scores, predictions, samples and rates
    are those of the average over all trees. What shows one tree, such as ``contexts_``
    and ``context_table``, is of the most probable (MAP) tree.

    Parameters
    ----------
    max_depth : int, default=10
        The longest context.
    beta : float, default=None
        The prior probability that a node is a context, from 0.5 up to but not
        including 1. By default ``1 - 2 ** (1 - n_symbols)``.
    skip_initial : bool, default=False
        Take the first ``max_depth`` symbols of each sequence as given. Otherwise a
        symbol whose history is too short for a tree is predicted from the others with
        that history: openings from openings, and those after a gap apart.
    end : label, default=None
        A symbol to add after each whole sequence, so that the model learns and scores
        where sequences end. It is one of ``alphabet_``, and sampling stops at it.
    alphabet : iterable, default=None
        The symbols, in the order of the output columns; any other then raises an
        error. By default, the sorted symbols of the training data.
    n_jobs : int, default=None
        How many threads fit and score. The result does not depend on it.

    Attributes
    ----------
    alphabet_ : ndarray of shape (n_symbols,)
        The symbols.
    log_evidence_ : float
        The log-probability of the data, averaged over trees and parameters.
    map_log_posterior_ : float
        The log posterior probability of the MAP tree.
    contexts_ : list of tuple
        The MAP tree's contexts, oldest symbol first, with those that never occur.
    depth_ : int
        The length of the longest context.
    n_parameters_ : int
        ``n_symbols - 1`` for each context, and for each shorter word that is the
        whole history of several symbols.
    log_likelihood_ : float
        The MAP tree's unsmoothed maximum, without the first symbol of each
        sequence or those that ``skip_initial`` takes as given.
    n_features_in_ : int
        The length of the training sequences, if they were rows of a table.

    References
    ----------
    Kontoyiannis et al. (2022). Bayesian context trees: modelling and exact
    inference for discrete time series. doi:10.1111/rssb.12511

    Examples
    --------
    >>> from sklearn_markov import BayesianContextTree
    >>> model = BayesianContextTree(max_depth=4).fit(["aab" * 50])
    >>> model.contexts_
    [('b',), ('a', 'a'), ('b', 'a')]
    >>> model.predict(["abaa"]).tolist()
    ['b']
    """

    log_evidence_: float
    _settings: tuple[int, float | None, bool]  # as they were at the fit

    def __init__(
        self,
        max_depth: int = 10,
        *,
        beta: float | None = None,
        skip_initial: bool = False,
        end: Any = None,
        alphabet: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.max_depth = max_depth
        self.beta = beta
        self.skip_initial = skip_initial
        self.end = end
        self.alphabet = alphabet
        self.n_jobs = n_jobs

    def top_trees(self, k: int = 5) -> list[Bunch]:
        """List the most probable trees, best first.

        Parameters
        ----------
        k : int, default=5
            How many, if there are that many.

        Returns
        -------
        list of Bunch
            Each with its ``contexts``, its ``log_posterior``, and a ``model``: a
            :class:`VLMC` with the counts of the data on that tree, built on first use.
            Whatever prints, plots or analyses a model also takes the Bunch itself.
        """
        check_is_fitted(self)
        k = check_integer("k", k, 1, 10_000)
        n_contexts = k * (len(self._tree) + self._tree.size)
        require_memory(300 * n_contexts, f"Listing {k:,} trees", "Ask for fewer")
        labels, fitted = self.alphabet_.tolist(), self._snapshot()
        return [
            _TopTree(
                contexts=[tuple(labels[a] for a in word[::-1]) for word in words],
                log_posterior=log_posterior,
            ).building(partial(fitted._model_of, words))
            for log_posterior, words in self._posterior().top_trees(k)
        ]

    def sample_models(
        self, n_models: int = 100, random_state: RandomState = None
    ) -> list[VLMC]:
        """Draw models from the posterior: a tree, and then its probabilities.

        The spread of anything computed from the draws is its posterior uncertainty.

        Parameters
        ----------
        n_models : int, default=100
            How many.
        random_state : int, RandomState, Generator or None, default=None
            The seed.

        Returns
        -------
        list of VLMC
            Each has stated probabilities, like one from :meth:`VLMC.from_contexts`. A
            symbol that nothing ever followed is absorbing in their analysis.
        """
        check_is_fitted(self)
        n_models, size = check_integer("n_models", n_models, 0), self._tree.size
        n_bytes = n_models * (2_000 + 12 * len(self._tree) * size)
        require_memory(n_bytes, f"Drawing {n_models:,} models", "Draw fewer")
        posterior, models = self._posterior(), []
        for generator in map(np.random.default_rng, draw_seeds(random_state, n_models)):
            tree = drawn_probabilities(
                self._opened(posterior.draw_tree(generator)), generator
            )
            models.append(self._as_vlmc(tree, 0.0))
        return models

    def context_probabilities(self, words: Any) -> np.ndarray:
        """Compute the posterior probability that each of some words is a context.

        Parameters
        ----------
        words : collection of sequences
            Tuples, lists or strings, oldest symbol first. ``()`` is the root.

        Returns
        -------
        ndarray of shape (n_words,)
            The share of the posterior on the trees that have the word as a leaf.
        """
        check_is_fitted(self)
        encoded = encode_new(read_batch(words), self.alphabet_, closed=self._is_closed)
        probability = self._posterior().context_probability
        return np.array([probability(word[::-1]) for word in encoded.split(encoded.codes)])

    def sequential_log_loss(
        self, X: Any, train_length: int = 0, *, per_position: bool = False
    ) -> Any:
        """Compute the mean loss of predicting each symbol and then learning it.

        A fitted model starts from what it has learnt, and an unfitted one from the
        prior. Neither is changed.

        Parameters
        ----------
        X : collection of sequences
            Sequences that the model has not been fitted on.
        train_length : int, default=0
            How many symbols at the start of each sequence are only learnt from.
        per_position : bool, default=False
            Return the loss at each position, and not the mean.

        Returns
        -------
        float or list of ndarray
            Nats per symbol; or an array for each sequence, which is NaN where nothing
            is predicted.
        """
        self._check_parameters()
        train_length = check_integer("train_length", train_length, 0)
        is_fitted = hasattr(self, "alphabet_")
        sequences, _ = self._read_training(X, None, resumes=is_fitted)
        is_given = np.append(sequences.places() <= train_length, True)
        given = np.where(is_given, sequences.codes, sequences.codes[0])
        known = [counts_of(self, self.max_depth)] if is_fitted else []
        # The predictions multiply to the ratio of the evidence after and before.
        new = [
            count(s, self.max_depth) for s in (replace(sequences, codes=given), sequences)
        ]
        counts, alphabet = on_one_alphabet(new + known, {})
        before, after = (
            _posterior(merge_counts([words, *counts[2:]]), *self._current_settings())
            for words in counts[:2]
        )
        if after.n_symbols <= before.n_symbols:
            raise ValueError(
                "No symbol of X is left to predict. Lower train_length or, with "
                "skip_initial, max_depth."
            )
        if per_position:
            codes = np.append(
                label_codes(sequences.alphabet.tolist(), alphabet),
                len(alphabet) + np.arange(UNSEEN),
            )
            is_scored = ~is_given & sequences.has_history(
                self.max_depth * self.skip_initial
            )
            codes = frozen(codes.astype(code_dtype(len(alphabet)))[sequences.codes])
            return sequences.split(after.position_losses(codes, is_scored))
        loss = before.log_evidence - after.log_evidence
        return loss / (after.n_symbols - before.n_symbols)

    def _check_parameters(self) -> None:
        check_integer("max_depth", self.max_depth, 0, MAX_DEPTH)
        if self.beta is not None and not (
            isinstance(self.beta, Real) and 0.5 <= float(self.beta) < 1
        ):
            raise ValueError(
                f"beta must be None, or at least 0.5 and below 1, got {self.beta!r}. "
                "Below 0.5 the prior prefers to split contexts that never occur."
            )

    def _depth_limit(self) -> int:
        return int(self.max_depth)

    def _current_settings(self) -> tuple[int, float | None, bool]:
        return self._depth_limit(), self.beta, bool(self.skip_initial)

    def _learn_counts(self, words: WordCounts, alphabet: np.ndarray) -> Attributes:
        posterior = _posterior(words, *self._current_settings())
        if self.skip_initial and not posterior.n_symbols:
            warn(
                f"No sequence is longer than max_depth={self.max_depth}, so "
                "skip_initial leaves nothing to learn from. Lower max_depth, or use "
                "skip_initial=False."
            )
        tree, log_posterior = posterior.map_tree()
        # Taking symbols as given takes the openings as given.
        openings = (
            None if self.skip_initial else learn_openings(tree, words, at_leaves=False)
        )
        return describe(FittedTree(tree, openings, words), alphabet, 0.5) | {
            "log_evidence_": posterior.log_evidence,
            "map_log_posterior_": log_posterior,
            "_settings": self._current_settings(),
        }

    def _predictor(self) -> Predictor:
        if "average" not in self._cache:
            self._cache["average"] = _posterior(self._words, *self._settings).predictor()
        return self._cache["average"]

    def _posterior(self) -> Posterior:
        if "posterior" not in self._cache:
            self._cache["posterior"] = _posterior(self._words, *self._settings)
        return self._cache["posterior"]

    def _model_of(self, contexts: list[Word]) -> VLMC:
        return self._as_vlmc(self._opened(self._posterior().tree_of(contexts)), 0.5)

    def _opened(self, tree: Tree) -> Tree:
        """A tree with the openings of its inner nodes, if the data shows any."""
        has_openings = len(self._tree.shape.opening_nodes)
        return with_inner_openings(tree, self._words) if has_openings else tree

    def _as_vlmc(self, tree: Tree, smoothing: float) -> VLMC:
        fitted = describe_vlmc(FittedTree(tree.without_openings), self.alphabet_, smoothing)
        fitted |= {"_tree": tree, "_terminal": self._terminal}
        model = VLMC(
            method="ctm", smoothing=smoothing, end=self._end, alphabet=self.alphabet
        )
        return model._commit(fitted, self._traits())

    def _state_chain(self) -> StateChain:
        return predicted_chain(self._predictor(), self._end_code())


def _posterior(
    words: WordCounts, max_depth: int, beta: float | None, skip_initial: bool
) -> Posterior:
    if skip_initial and max_depth:
        words = words.with_full_contexts()
    return Posterior(words, tree_prior(words.size, max_depth, beta))
