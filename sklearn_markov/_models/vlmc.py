"""The variable length Markov chain."""

import math
from collections.abc import Mapping
from typing import Any, Self

from sklearn.utils import Bunch

from .._base import Attributes
from .._counting.words import WordCounts
from .._encoding import Sequences
from .._tree.select import METHODS, Selector
from .._tree.smc import renewal_word, smallest_maximizer
from .._tree.smooth import SMOOTHINGS
from .._tree.stated import stated_tree
from .._tree.tree import Tree
from .._utils.checks import MAX_DEPTH, check_amount, check_choice, check_integer
from .._utils.random import RandomState, draw_seeds
from .base import describe
from .incremental import CountingModel

CRITERIA = ("bic", "aic", "smc")


class VLMC(CountingModel):
    """A variable length Markov chain: a context tree chosen from the data.

    Parameters
    ----------
    cutoff : "bic", "aic", "smc" or float, default="bic"
        How hard to prune. ``"aic"`` and ``"bic"`` take the exact optimum over all
        cutoffs. ``"smc"`` is the smallest maximizer criterion, which resamples the
        data. A number is a log-likelihood: the gain that a node must exceed with
        ``method="context"``, and the penalty for a context with ``method="ctm"``.
    method : {"context", "ctm"}, default="context"
        Algorithm Context, which prunes node by node, or the tree with the best
        penalised likelihood, which splits a context fully or not at all.
    max_depth : int, default=None
        The longest context. Only with a limit does the model keep its counts, and
        have ``partial_fit``.
    min_count : float, default=2
        How often a word must occur to be a node (``"context"``), or to be split
        (``"ctm"``).
    smoothing : "kneser-ney", "witten-bell" or float, default="kneser-ney"
        How counts become probabilities. The named methods borrow from shorter
        contexts. A number is added to every count, and 0 gives plain frequencies.
        It has no effect on the tree.
    alphabet : iterable, default=None
        The symbols, in the order of the output columns; any other then raises an
        error. By default, the sorted symbols of the training data.
    renewal_symbol : label, default=None
        For ``"smc"``: a symbol after which the past no longer matters. By default,
        one that no context of the BIC tree reaches past; if there is none, the
        shortest such word.
    n_resamples : int, default=100
        For ``"smc"``: how many resamples to draw at each of its two sizes.
    n_jobs : int, default=None
        For ``"smc"``: how many joblib workers resample.
    random_state : int, RandomState, Generator or None, default=None
        For ``"smc"``: the seed.

    Attributes
    ----------
    alphabet_ : ndarray of shape (n_symbols,)
        The symbols.
    contexts_ : list of tuple
        The contexts, oldest symbol first. With ``method="context"`` one may be a
        suffix of another: it then serves the histories that no longer one matches.
    cutoff_ : float
        A number that gives this tree as ``cutoff``.
    depth_ : int
        The length of the longest context.
    n_parameters_ : int
        ``n_symbols - 1`` for each context, and for each shorter word that serves
        the opening symbols of several sequences.
    log_likelihood_ : float
        The unsmoothed maximum, without the first symbol of each sequence.
    renewal_ : tuple
        With ``"smc"``, the symbol or word at which the data was cut into blocks.
    n_features_in_ : int
        The length of the training sequences, if they were rows of a table.

    See Also
    --------
    BayesianContextTree : Averages over all trees instead of choosing one.
    export_text : Prints the tree.

    Examples
    --------
    >>> from sklearn_markov import VLMC
    >>> truth = VLMC.from_contexts({"1": [0.9, 0.1], "10": [0.6, 0.4], "00": [0.2, 0.8]})
    >>> model = VLMC().fit(truth.sample(1, 5_000, random_state=0))
    >>> model.contexts_
    [('1',), ('0', '0'), ('1', '0')]
    >>> model.predict(["0100"]).tolist()
    ['1']
    """

    _scale = 1.0  # a classifier raises it while it prunes its larger classes

    def __init__(
        self,
        cutoff: float | str = "bic",
        *,
        method: str = "context",
        max_depth: int | None = None,
        min_count: float = 2,
        smoothing: float | str = "kneser-ney",
        alphabet: Any = None,
        renewal_symbol: Any = None,
        n_resamples: int = 100,
        n_jobs: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.cutoff = cutoff
        self.method = method
        self.max_depth = max_depth
        self.min_count = min_count
        self.smoothing = smoothing
        self.alphabet = alphabet
        self.renewal_symbol = renewal_symbol
        self.n_resamples = n_resamples
        self.n_jobs = n_jobs
        self.random_state = random_state

    @classmethod
    def from_contexts(
        cls, contexts: Mapping[Any, Any], *, alphabet: Any = None, nested: bool = False
    ) -> Self:
        """Build a model from stated probabilities.

        Parameters
        ----------
        contexts : dict
            From each context, a tuple or string with its oldest symbol first, to
            the distribution of the next symbol: a dict from symbols, or a list in
            the order of the alphabet. Histories that cannot occur need no context.
        alphabet : iterable, default=None
            The symbols. By default, the sorted symbols that ``contexts`` names.
        nested : bool, default=False
            Allow a context to be a suffix of another, as algorithm Context does.
            It then serves the histories that no longer one matches.

        Returns
        -------
        VLMC
            A fitted model with exactly these probabilities. Opening symbols follow
            the stationary distribution. It has no data, so its counts are 0, and
            ``log_likelihood_`` and ``cutoff_`` are NaN.
        """
        tree, symbols, is_text = stated_tree(contexts, alphabet, nested=nested)
        return cls(smoothing=0, alphabet=alphabet)._commit(
            describe(tree, 0.0),
            {"alphabet_": symbols, "cutoff_": math.nan},
            {"_is_closed": alphabet is not None, "_is_text": is_text},
        )

    def cutoff_path(self, X: Any, y: Any = None, sample_weight: Any = None) -> Bunch:
        """Compute every tree that some cutoff gives, from one grown tree.

        The estimator need not be fitted, and is left as it was.

        Parameters
        ----------
        X : collection of sequences
            The training sequences.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_sequences,), default=None
            How many times each sequence counts.

        Returns
        -------
        Bunch
            Arrays with an element for each tree, largest first: ``cutoffs`` (the
            smallest that gives the tree, rising from 0), ``n_contexts``, ``depths``,
            ``n_parameters``, ``log_likelihoods``, ``aic`` and ``bic``. With
            ``method="ctm"`` these are the champion trees.
        """
        self._check_parameters()
        return self._path(self._read_training(X, sample_weight)[0])

    def _path(self, sequences: Sequences) -> Bunch:
        return Bunch(**self._selector(self._source(sequences)).path().table)

    def _check_parameters(self) -> None:
        check_amount("cutoff", self.cutoff, CRITERIA)
        check_choice("method", self.method, METHODS)
        if self.max_depth is not None:
            check_integer("max_depth", self.max_depth, 0, MAX_DEPTH)
        check_amount("min_count", self.min_count)
        check_amount("smoothing", self.smoothing, SMOOTHINGS)
        check_integer("n_resamples", self.n_resamples, 2, 100_000)

    def _depth_limit(self) -> int | None:
        return None if self.max_depth is None else int(self.max_depth)

    def _source(self, sequences: Sequences) -> WordCounts | Sequences:
        return sequences if self.max_depth is None else self._count(sequences)[0]

    def _selector(self, source: WordCounts | Sequences) -> Selector:
        depth = self._depth_limit()
        return Selector(source, self.method, depth, self.min_count, self._scale)

    def _describe(self, tree: Tree, cutoff: float) -> Attributes:
        return describe(tree, self.smoothing) | {"cutoff_": float(cutoff)}

    def _from_counts(self, words: WordCounts | Sequences) -> Attributes:
        cutoff = 0.0 if self.cutoff == "smc" else self.cutoff
        return self._describe(*self._selector(words).select(cutoff))

    def _learn(self, sequences: Sequences) -> Attributes:
        if self.cutoff == "smc" and sequences.n_symbols:  # a class may have none
            return self._learn_by_resampling(sequences)
        if self.max_depth is None:
            return self._from_counts(sequences) | {"alphabet_": sequences.alphabet}
        return super()._learn(sequences)

    def _learn_by_resampling(self, sequences: Sequences) -> Attributes:
        selector = self._selector(self._source(sequences))
        renewal = renewal_word(selector, sequences, self.renewal_symbol)
        seeds = draw_seeds(self.random_state, 2 * self.n_resamples)
        chosen = smallest_maximizer(selector, sequences, renewal, seeds, self.n_jobs)
        return self._describe(*chosen) | {
            "alphabet_": sequences.alphabet,
            "renewal_": tuple(sequences.alphabet[renewal].tolist()),
        }
