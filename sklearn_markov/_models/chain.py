"""The Markov chain of fixed order."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._base import Attributes
from .._counting.words import WordCounts
from .._encoding import are_characters
from .._tree.fit import FittedTree, fit_chain
from .._tree.matrix import matrix_tree
from .._tree.smooth import SMOOTHINGS
from .._utils.checks import MAX_DEPTH, check_amount, check_integer, require_memory
from .incremental import CountingModel
from .learning import describe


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
    n_jobs : int, default=None
        How many threads fit and score. The result does not depend on it.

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
    transition_matrix_ : ndarray of shape (n_symbols, n_symbols)
        At order 1, the observed frequencies, with no smoothing.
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
        n_jobs: int | None = None,
    ) -> None:
        self.order = order
        self.smoothing = smoothing
        self.end = end
        self.alphabet = alphabet
        self.n_jobs = n_jobs

    @property
    def transition_matrix_(self) -> np.ndarray:
        """At order 1, the observed frequencies, from row to column.

        Both axes follow ``alphabet_``. A symbol that nothing ever followed is absorbing.
        """
        check_is_fitted(self)
        if self.order != 1 or self.depth_ > 1:
            raise AttributeError(
                "transition_matrix_ is for a chain fitted with order=1. For any model as a "
                "matrix, use analysis.state_chain."
            )
        tree, size = self._tree.without_openings, len(self.alphabet_)
        what = f"A matrix of {size:,} by {size:,} symbols"
        require_memory(8 * size**2, what, "Use analysis.state_chain, which is sparse")
        shape, matrix, own = tree.shape, np.eye(size), tree.shape.transitions_from(1)
        nodes = shape.transition_nodes[own]
        matrix[shape.symbol[1:], shape.symbol[1:]] = 0
        matrix[shape.symbol[nodes], shape.followers[own]] = (
            tree.counts[own] / tree.totals[nodes]
        )
        return matrix

    @classmethod
    def from_matrix(cls, matrix: Any, alphabet: Any = None, initial: Any = None) -> Self:
        """Build a chain of order 1 from its probabilities or counts.

        Parameters
        ----------
        matrix : array-like, sparse matrix or DataFrame of shape (n_symbols, n_symbols)
            The steps from row to column. They are counts if all are whole numbers or any is
            above 1. A row of zeros is absorbing. The index and the columns of a DataFrame
            are matched by label, so a cross-tabulation need not be square.
        alphabet : iterable, default=None
            The symbols, in the order of the rows. By default, the labels of a DataFrame,
            or else 0, 1, 2 and so on.
        initial : label, dict or list, default=None
            The symbol with which every sequence opens, or the distribution of the first
            symbol. By default it is the stationary one if every symbol leads to every
            other, and otherwise uniform.

        Returns
        -------
        MarkovChain
            A fitted chain with exactly these probabilities. It keeps no counts.

        Examples
        --------
        >>> from sklearn_markov import MarkovChain
        >>> weather = MarkovChain.from_matrix([[8, 2], [5, 5]], ["dry", "wet"])
        >>> weather.predict_proba([["dry"]])
        array([[0.8, 0.2]])
        """
        tree, symbols = matrix_tree(matrix, alphabet, initial)
        traits = {
            "_is_closed": alphabet is not None,
            "_is_text": are_characters(symbols, None),
        }
        fitted = describe(FittedTree(tree), symbols, 0.0)
        return cls(smoothing=0, alphabet=alphabet)._commit(fitted, traits)

    def _check_parameters(self) -> None:
        check_integer("order", self.order, 0, MAX_DEPTH)
        check_amount("smoothing", self.smoothing, SMOOTHINGS)

    def _depth_limit(self) -> int:
        return int(self.order)

    def _learn_counts(self, words: WordCounts, alphabet: np.ndarray) -> Attributes:
        return describe(fit_chain(words, self._depth_limit()), alphabet, self.smoothing)
