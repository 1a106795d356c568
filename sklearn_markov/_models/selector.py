"""Choosing the order of a Markov chain."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import softmax
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._base import Attributes, threaded
from .._counting.likelihood import tolerance
from .._counting.on_tree import count_on
from .._counting.words import WordCounts, count_words
from .._encoding import Sequences
from .._kernels.keys import Packing
from .._stats.circle import words_of
from .._stats.entropy import word_entropy
from .._stats.observations import Observations
from .._stats.order_criteria import (
    held_out_scores,
    information_criteria,
    log_evidence,
    supported_words,
)
from .._stats.order_rules import RULES, Plan, choose_order, run_tests
from .._stats.order_test import TESTS, OrderTest
from .._tree.fit import fit_chain, word_depth
from .._utils.checks import (
    MAX_SURROGATES,
    check_choice,
    check_depth,
    check_fraction,
    check_integer,
    check_positive,
    require_memory,
)
from .._utils.random import RandomState
from .._utils.warn import warn
from .base import SequenceModel
from .chain import MarkovChain
from .learning import describe


class _Choice(NamedTuple):
    order: int
    level: float
    results: dict[str, np.ndarray]
    words: WordCounts  # for the chain of that order


class MarkovOrderSelector(TransformerMixin, SequenceModel):
    """Find how much memory sequences have, and model them with that order.

    It scores, predicts and samples as its ``best_estimator_`` does, and transforms
    sequences into the frequencies of their words of ``order_ + 1`` symbols.

    Parameters
    ----------
    strategy : str, default="constrained-prob"
        A test from :func:`~sklearn_markov.stats.order_test` (``"constrained-prob"``,
        ``"constrained-real"``, ``"typical"``, ``"chi2"``), or a criterion: ``"aic"``,
        ``"bic"``, ``"bayes"`` (marginal likelihood) or ``"cv"`` (held-out likelihood).
    max_order : int or "auto", default="auto"
        The highest order to consider. ``"auto"`` is the highest, up to 12, whose
        contexts occur twice on average.
    alpha : float, default=0.05
        The significance level of the tests.
    rule : {"look-ahead", "first"}, default="look-ahead"
        ``"look-ahead"`` tests every order below ``max_order`` at the level
        ``alpha / max_order``, and takes one more than the highest rejected.
        ``"first"`` takes the first order not rejected at ``alpha``, and so misses
        memory that shows only at a longer lag.
    n_surrogates : int or "auto", default="auto"
        The most surrogates for each test. ``"auto"`` starts with 999, or more for a level
        below 0.004, and takes 10 and then 100 times as many while a p-value is too close
        to the level to call.
    circular : bool, default=False
        For tests and entropies, join the end of each sequence to its start.
    early_stopping : bool, default=True
        Stop a test once it can no longer reject. The chosen order is the same, and
        large p-values are valid but rougher.
    concentration : float, default=None
        For ``"bayes"``: the Dirichlet prior's parameter, 1 being uniform. By default
        the evidence is averaged over the powers of 2 from 1/32 to 4.
    cv : int, splitter or iterable, default=5
        For ``"cv"``: how to split the sequences. Fewer than 10 are first cut into
        about 20 blocks, unless ``groups`` or a list of splits refers to them.
    smoothing : "kneser-ney", "witten-bell" or float, default="kneser-ney"
        As in :class:`MarkovChain`.
    end : label, default=None
        As in :class:`MarkovChain`. The order is that of the sequences with their ends.
    alphabet : iterable, default=None
        As in :class:`MarkovChain`.
    weight_kind : {"auto", "frequency", "sampling"}, default="auto"
        Whether :ref:`weights <weights>` repeat sequences, or are sampling weights, whose
        scale has no effect. ``"auto"`` takes whole numbers for repeats.
    sparse_output : bool, default=True
        Whether ``transform`` returns a sparse matrix, unless ``set_output`` asks for a
        DataFrame.
    n_jobs : int, default=None
        How many threads count and score, and how many joblib workers draw surrogates. The
        result does not depend on it.
    random_state : int, RandomState, Generator or None, default=None
        The seed.
    verbose : bool, default=False
        Show the progress of the tests.

    Attributes
    ----------
    order_ : int
        The chosen order.
    max_order_ : int
        The highest order considered.
    at_max_order_ : bool
        Whether the choice sits at that limit, so that the true order may be higher. It
        also gives a warning.
    level_ : float
        The level at which a test rejects.
    results_ : dict of ndarray
        Columns for :class:`pandas.DataFrame`, with a row for each order from 0 to
        ``max_order_``: ``order``, ``conditional_entropy``, ``statistic``, ``pvalue``,
        ``aic`` and ``bic``. A row's test is of its order against the next, and is NaN
        where none ran. Tests add ``df``, ``min_pvalue``, and ``null_low`` and
        ``null_high``, which hold 95% of the surrogates' statistics. ``"bayes"`` adds
        ``log_evidence`` and ``posterior``, and ``"cv"`` adds ``held_out_score``.
    best_estimator_ : MarkovChain
        The chain of the chosen order. Its ``alphabet_``, ``contexts_``, ``depth_``,
        ``n_parameters_`` and ``log_likelihood_`` are also the selector's. It counts
        sampling weights on the scale of the effective number of symbols.
    n_features_in_ : int
        The length of the training sequences, if they were rows of a table.

    References
    ----------
    van der Heyden, Diks, Hoekstra and DeGoede (1997). Estimating the Markov order of
    symbolic sequences using surrogate data.

    Examples
    --------
    >>> from sklearn_markov import MarkovOrderSelector
    >>> from sklearn_markov.datasets import make_markov_chain
    >>> X = make_markov_chain(1, 2_000, order=3, random_state=0)
    >>> MarkovOrderSelector(random_state=0).fit(X).order_
    3
    """

    order_: int

    def __init__(
        self,
        strategy: str = "constrained-prob",
        *,
        max_order: int | str = "auto",
        alpha: float = 0.05,
        rule: str = "look-ahead",
        n_surrogates: int | str = "auto",
        circular: bool = False,
        early_stopping: bool = True,
        concentration: float | None = None,
        cv: Any = 5,
        smoothing: float | str = "kneser-ney",
        end: Any = None,
        alphabet: Any = None,
        weight_kind: str = "auto",
        sparse_output: bool = True,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: bool = False,
    ) -> None:
        self.strategy = strategy
        self.max_order = max_order
        self.alpha = alpha
        self.rule = rule
        self.n_surrogates = n_surrogates
        self.circular = circular
        self.early_stopping = early_stopping
        self.concentration = concentration
        self.cv = cv
        self.smoothing = smoothing
        self.end = end
        self.alphabet = alphabet
        self.weight_kind = weight_kind
        self.sparse_output = sparse_output
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @threaded
    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """Choose the order and fit a chain of that order.

        Parameters
        ----------
        X : collection of sequences
            Strings, lists or arrays, or a table with a sequence in each row. Pass
            one sequence as ``[x]``.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_sequences,), default=None
            The weight of each sequence: see ``weight_kind``.
        groups : array-like of shape (n_sequences,), default=None
            For ``"cv"`` with a splitter that takes groups.

        Returns
        -------
        self
            The fitted selector.
        """
        self._check_parameters()
        return self._fit_encoded(*self._read_training(X, sample_weight), groups)

    def _fit_encoded(
        self, sequences: Sequences, traits: Attributes, groups: Any = None
    ) -> Self:
        data = Observations.of(sequences, self.weight_kind)
        choice = self._choose(data, groups)
        order, max_order = choice.order, len(choice.results["order"]) - 1
        learnt = describe(
            fit_chain(choice.words, order), sequences.alphabet, self.smoothing
        )
        if sums := choice.words.weight_sums:
            learnt["_weight_sums"] = sums._replace(is_sampled=data.is_sampled)
        chosen = {
            "order_": order,
            "max_order_": max_order,
            "at_max_order_": order == max_order,
            "level_": choice.level,
            "results_": choice.results,
            "best_estimator_": self._chain(order)._commit(learnt, traits),
        }
        del learnt["_words"]
        self._warn_of_doubts(data, order, max_order)
        return self._commit(learnt, chosen, traits)

    def transform(self, X: Any) -> csr_matrix | np.ndarray:
        """Compute the frequencies of the words of ``order_ + 1`` symbols.

        Parameters
        ----------
        X : collection of sequences
            The sequences to describe.

        Returns
        -------
        sparse matrix or ndarray of shape (n_sequences, n_words)
            A column for each word seen in ``fit``. A row sums to 1, or to 0 if its
            sequence has none of them.
        """
        sequences = self._read_new(X)
        shape = self._tree.without_openings.shape
        counts = count_on(shape, sequences, by=np.arange(len(sequences))).matrix
        counts = csr_matrix(counts[:, shape.transitions_from(self.order_)])
        counts.data /= np.repeat(counts @ np.ones(counts.shape[1]), np.diff(counts.indptr))
        if self.sparse_output and self._output_kind() == "default":
            return counts
        require_memory(
            8 * math.prod(counts.shape), "Dense output", "Use sparse_output=True"
        )
        return counts.toarray()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns of ``transform``.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str
            Each word, oldest symbol first, with spaces between its symbols unless
            the training sequences were strings.
        """
        check_is_fitted(self)
        shape, join = self._tree.without_openings.shape, ("" if self._is_text else " ").join
        deepest = shape.transitions_from(self.order_)
        names = np.array([str(symbol) for symbol in self.alphabet_.tolist()], object)
        contexts = shape.words(shape.transition_nodes[deepest], names)
        words = zip(contexts, names[shape.followers[deepest]], strict=True)
        return np.array([join((*context, last)) for context, last in words], object)

    def _check_parameters(self) -> None:
        check_choice("strategy", self.strategy, (*TESTS, "aic", "bic", "bayes", "cv"))
        check_depth("max_order", self.max_order)
        check_fraction("alpha", self.alpha)
        check_choice("rule", self.rule, RULES)
        if self.n_surrogates != "auto":
            check_integer("n_surrogates", self.n_surrogates, 1, MAX_SURROGATES)
        if self.concentration is not None:
            check_positive("concentration", self.concentration)
        self._chain(0)._check_parameters()

    def _chain(self, order: int) -> MarkovChain:
        return MarkovChain(
            order,
            smoothing=self.smoothing,
            end=self.end,
            alphabet=self.alphabet,
            n_jobs=self.n_jobs,
        )

    def _choose(self, data: Observations, groups: Any) -> _Choice:
        sequences = data.sequences
        if self.max_order == "auto":
            words = supported_words(sequences)
            max_order = words.depth
        else:
            max_order = int(self.max_order)
            words = count_words(sequences, word_depth(max_order))
        criteria = information_criteria(words, max_order)
        tested = levels = _by_order(words, max_order)
        if self.circular:
            tested = _by_order(words_of(sequences, max_order, True), max_order)

        results = {
            "order": np.arange(max_order + 1),
            "conditional_entropy": np.array([word_entropy(level) for level in tested]),
            "statistic": np.full(max_order + 1, np.nan),
            "pvalue": np.full(max_order + 1, np.nan),
        } | criteria
        with_first = [words.shortened(1) if not max_order else levels[1], *levels[1:]]
        level = self.alpha / (max(max_order, 1) if self.rule == "look-ahead" else 1)
        if self.strategy in TESTS:
            n_surrogates = "auto" if self.strategy == "chi2" else self.n_surrogates
            plan = Plan.of(level, n_surrogates, self.early_stopping)
            test = OrderTest(
                self.strategy, 0, self.circular, None, self.n_jobs, self.verbose
            )
            results |= run_tests(test, data, tested, plan, self.random_state)
            order = choose_order(results["pvalue"][:-1], level, self.rule)
        else:
            scores, columns = self._score_orders(sequences, with_first, results, groups)
            results |= columns
            order = int(np.argmax(scores >= scores.max() - tolerance(sequences.n_symbols)))
        return _Choice(order, level, results, with_first[order])

    def _warn_of_doubts(self, data: Observations, order: int, max_order: int) -> None:
        if order and (suspicion := data.suspicion()):
            # The user's splits and groups may refer to rows that are now gone.
            settings = self.get_params(deep=False) | {"cv": 5, "verbose": False}
            other = MarkovOrderSelector(**settings)._choose(suspicion.data, None).order
            if other < order:
                return warn(f"{suspicion.message} the order is {other}, not {order}.")
        if 0 < order == max_order:
            warn(
                f"The chosen order, {order}, is the highest that was considered, so the "
                "memory may be longer. Raise max_order if there is data for it, or fit a "
                "VLMC. A source that drifts, or a mixture, also looks like long memory."
            )

    def _score_orders(
        self,
        sequences: Sequences,
        levels: list[WordCounts],
        results: dict[str, np.ndarray],
        groups: Any,
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """A score to maximise, and the columns that show it."""
        if self.strategy == "bayes":
            scores = np.array(
                [log_evidence(w, m, self.concentration) for m, w in enumerate(levels)]
            )
            return scores, {"log_evidence": scores, "posterior": softmax(scores)}
        if self.strategy == "cv":
            scores = held_out_scores(
                sequences, len(levels) - 1, self.smoothing, self.cv, groups
            )
            return scores, {"held_out_score": scores}
        return -results[self.strategy], {}


def _by_order(words: WordCounts, max_order: int) -> list[WordCounts]:
    """The counts at each order from 0, each shortened from the one above."""
    n_words = np.bincount(words.shared.clip(0), minlength=words.depth + 2).cumsum()
    word_bytes = 24 + 8 * np.arange(max_order + 1) / Packing(words.size).per_limb
    n_bytes = n_words[: max_order + 1] @ word_bytes
    require_memory(n_bytes, "The counts of every order", "Use a smaller max_order")
    levels = [words.shortened(max_order)]
    for order in range(max_order - 1, -1, -1):
        levels.append(levels[-1].shortened(order))
    return levels[::-1]
