"""The Markov chain of fixed order."""

from typing import Any

import numpy as np

from .._base import Attributes
from .._counting.words import WordCounts
from .._tree.fit import fit_chain
from .._tree.smooth import SMOOTHINGS
from .._utils.checks import MAX_DEPTH, check_amount, check_integer
from .base import describe
from .incremental import CountingModel


class MarkovChain(CountingModel):
    """A Markov chain of fixed order.

    Parameters
    ----------
    order : int, default=1
        How many past symbols the next one depends on.
    smoothing : "kneser-ney", "witten-bell" or float, default="kneser-ney"
        How counts become probabilities. The named methods borrow from shorter
        contexts. A number is added to every count, and 0 gives plain frequencies.
    end : label, default=None
        A symbol to add after each whole sequence, so that the model learns and scores
        where sequences end. It is one of ``alphabet_``, and sampling stops at it.
    alphabet : iterable, default=None
        The symbols, in the order of the output columns; any other then raises an
        error. By default, the sorted symbols of the training data.

    Attributes
    ----------
    alphabet_ : ndarray of shape (n_symbols,)
        The symbols.
    contexts_ : list of tuple
        The contexts that occur in the training data, oldest symbol first.
    depth_ : int
        The length of the longest context.
    n_parameters_ : int
        ``n_symbols - 1`` for each context, and for each shorter word that is the
        whole history of several symbols.
    log_likelihood_ : float
        The unsmoothed maximum, without the first symbol of each sequence.
    n_features_in_ : int
        The length of the training sequences, if they were rows of a table.

    See Also
    --------
    MarkovOrderSelector : Chooses the order.
    VLMC : Gives each context its own length.

    References
    ----------
    Kneser and Ney (1995). Improved backing-off for m-gram language modeling.
    Proceedings of ICASSP.

    Examples
    --------
    >>> from sklearn_markov import MarkovChain
    >>> visits = [["home", "search", "cart"], ["home", "search", "home"], ["home"]]
    >>> chain = MarkovChain(order=1, smoothing=0).fit(visits)
    >>> chain.alphabet_.tolist()
    ['cart', 'home', 'search']
    >>> chain.predict_proba([["home", "search"]])
    array([[0.5, 0.5, 0. ]])
    """

    def __init__(
        self,
        order: int = 1,
        *,
        smoothing: float | str = "kneser-ney",
        end: Any = None,
        alphabet: Any = None,
    ) -> None:
        self.order = order
        self.smoothing = smoothing
        self.end = end
        self.alphabet = alphabet

    def _check_parameters(self) -> None:
        check_integer("order", self.order, 0, MAX_DEPTH)
        check_amount("smoothing", self.smoothing, SMOOTHINGS)

    def _depth_limit(self) -> int:
        return int(self.order)

    def _learn_counts(self, words: WordCounts, alphabet: np.ndarray) -> Attributes:
        return describe(fit_chain(words, self._depth_limit()), alphabet, self.smoothing)
