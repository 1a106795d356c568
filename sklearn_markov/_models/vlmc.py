"""The variable length Markov chain."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.utils import Bunch

from .._base import Attributes, threaded
from .._counting.words import WordCounts
from .._encoding import Sequences
from .._tree.fit import FittedTree, TreeSettings, fit_tree, whole_path
from .._tree.smooth import SMOOTHINGS
from .._tree.stated import stated_tree
from .._utils.checks import check_amount
from .._utils.random import RandomState
from .incremental import CountingModel
from .learning import describe


class VLMC(CountingModel):
    """A variable length Markov chain: a context tree chosen from the data.

    Parameters
    ----------
    cutoff : "mdl", "bic", "aic", "smc" or float, default="mdl"
        How hard to prune. ``"aic"`` and ``"bic"`` take the exact optimum over all
        cutoffs. ``"mdl"`` is BIC, except that a context is charged for the followers
        that it has where that is less, so it suits any alphabet. ``"smc"`` is the
        smallest maximizer criterion, which resamples the data. A number is a
        log-likelihood: the gain that a node must exceed with ``method="context"``, and
        the penalty for a context with ``method="ctm"``.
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
    end : label, default=None
        A symbol to add after each whole sequence, so that the model learns and scores
        where sequences end. It is one of ``alphabet_``, and sampling stops at it.
    alphabet : iterable, default=None
        The symbols, in the order of the output columns; any other then raises an
        error. By default, the sorted symbols of the training data.
    renewal_symbol : label, default=None
        For ``"smc"``: a symbol after which the past no longer matters. By default,
        one that no context of the BIC tree reaches past; if there is none, the
        shortest such word.
    n_resamples : int, default=100
        For ``"smc"``: how many large resamples to draw. Each holds three small ones.
    n_jobs : int, default=None
        How many threads fit and score, and how many joblib workers resample for ``"smc"``.
        The result does not depend on it.
    random_state : int, RandomState, Generator or None, default=None
        For ``"smc"``: the seed.

    Attributes
    ----------
    alphabet_ : ndarray of shape (n_symbols,)
        The symbols.
    contexts_ : list of tuple
        The contexts, oldest symbol first. With ``method="context"`` one may be a
        suffix of another: it then covers the histories that no longer one matches.
    cutoff_ : float
        A number that gives this tree as ``cutoff``. A tree from ``"smc"``, which chooses
        without the first symbols, may have none; this is then its cutoff without them.
    depth_ : int
        The length of the longest context.
    n_parameters_ : int
        ``n_symbols - 1`` for each context, and for each shorter word that is the
        whole history of several symbols.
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

    References
    ----------
    da Matta. Algorithms for estimation of variable length Markov chains and
    applications. Extended abstract, on tuning algorithm Context by AIC and BIC.

    Bühlmann and Wyner (1999). Variable length Markov chains.

    Csiszár and Talata (2006). Context tree estimation for not necessarily finite
    memory processes, via BIC and MDL.

    Galves, Galves, García, Garcia and Leonardi (2012). Context tree selection and
    linguistic rhythm retrieval from written texts. doi:10.1214/11-AOAS511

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

    def __init__(
        self,
        cutoff: float | str = "mdl",
        *,
        method: str = "context",
        max_depth: int | None = None,
        min_count: float = 2,
        smoothing: float | str = "kneser-ney",
        end: Any = None,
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
        self.end = end
        self.alphabet = alphabet
        self.renewal_symbol = renewal_symbol
        self.n_resamples = n_resamples
        self.n_jobs = n_jobs
        self.random_state = random_state

    @classmethod
    def from_contexts(
        cls,
        contexts: Mapping[Any, Any],
        *,
        initial: Any = None,
        end: Any = None,
        alphabet: Any = None,
        nested: bool = False,
    ) -> Self:
        """Build a model from stated probabilities.

        Parameters
        ----------
        contexts : dict
            From each context, a tuple or string with its oldest symbol first, to
            the distribution of the next symbol: a dict from symbols, or a list in
            the order of the alphabet. Histories that cannot occur need no context.
            A string is one symbol unless its characters are symbols. A tuple that
            begins with ``START`` is an opening, as in ``context_table``.
        initial : label, dict or list, default=None
            The symbol with which every sequence opens, or the distribution of the
            first symbol. By default, the stationary one; with ``end`` it must be given.
        end : label, default=None
            The symbol at which sequences stop. It needs no context.
        alphabet : iterable, default=None
            The symbols. By default, the sorted symbols that ``contexts`` names.
        nested : bool, default=False
            Allow a context to be a suffix of another, as algorithm Context does.
            It then covers the histories that no longer one matches.

        Returns
        -------
        VLMC
            A fitted model with exactly these probabilities. A history too short for any
            context gets the stationary average of those that it could begin. The
            model has no data, so its counts are 0, and ``log_likelihood_`` and
            ``cutoff_`` are NaN.

        Examples
        --------
        >>> from sklearn_markov import VLMC
        >>> steps = {"visit": {"buy": 0.3, "leave": 0.7}, "buy": {"leave": 1}}
        >>> model = VLMC.from_contexts(steps, initial="visit", end="leave")
        >>> model.predict_proba([[], ["visit"]])
        array([[0. , 0. , 1. ],
               [0.3, 0.7, 0. ]])
        """
        tree, symbols, is_text = stated_tree(
            contexts, alphabet, initial=initial, end=end, nested=nested
        )
        return cls(smoothing=0, end=end, alphabet=alphabet)._commit(
            describe_vlmc(FittedTree(tree), symbols, 0.0),
            {"_is_closed": alphabet is not None, "_is_text": is_text},
            {} if end is None else {"_end": end},
        )

    @threaded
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
            ``n_parameters``, ``log_likelihoods``, ``aic``, ``bic`` and ``mdl`` (on the
            scale of the other two). With ``method="ctm"`` these are the champion trees.
        """
        settings = TreeSettings.of(self, self.cutoff)
        return Bunch(**whole_path(self._read_training(X, sample_weight)[0], settings).table)

    def _check_parameters(self) -> None:
        TreeSettings.of(self, self.cutoff)
        check_amount("smoothing", self.smoothing, SMOOTHINGS)

    def _depth_limit(self) -> int | None:
        return self.max_depth

    def _learn(self, sequences: Sequences) -> Attributes:
        return self._learn_counts(sequences, sequences.alphabet)

    def _learn_counts(
        self, data: WordCounts | Sequences, alphabet: np.ndarray
    ) -> Attributes:
        fitted = fit_tree(data, TreeSettings.of(self, self.cutoff))
        return describe_vlmc(fitted, alphabet, self.smoothing)


def describe_vlmc(
    fitted: FittedTree, alphabet: np.ndarray, smoothing: float | str
) -> Attributes:
    """The attributes that a ``VLMC`` takes from its fitted tree."""
    attributes = describe(fitted, alphabet, smoothing) | {"cutoff_": fitted.cutoff}
    return attributes | ({} if fitted.renewal is None else {"renewal_": fitted.renewal})
