"""The interpolated Markov model."""

from typing import Any, NoReturn

import numpy as np

from .._base import Attributes
from .._encoding import Sequences
from .._tree.interpolated.folds import hold_out
from .._tree.interpolated.grow import unpruned_tree
from .._tree.interpolated.learn import learn_coefficients
from .._tree.interpolated.weights import interpolate
from .._tree.predict import Predictor
from .._tree.rates import predicted_chain
from .._tree.states import StateChain
from .._utils.checks import check_depth
from .learning import LearningModel


class InterpolatedMarkovModel(LearningModel):
    """Predict from contexts of every length, each trusted as far as it has earned.

    Nothing is pruned. Each context mixes its counts with the prediction of the next
    shorter one, by weights that are learnt on held-out parts of the training data.

    The model holds every passage of its training data of up to ``depth_ + 1`` symbols,
    and longer ones can be rebuilt from those. Treat a stored model as you treat the data.

    Weights that are not all whole numbers are sampling weights: their scale has no effect.

    Parameters
    ----------
    max_depth : int or "auto", default="auto"
        The longest context. ``"auto"`` goes as deep as the amount of data allows, and at
        most to 30.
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
        The longest contexts that occur in the training data, oldest symbol first.
    depth_ : int
        The length of the longest context.
    n_features_in_ : int
        The length of the training sequences, if they were rows of a table.

    See Also
    --------
    VLMC : Keeps a small tree that can be read, and has an AIC and a BIC.

    References
    ----------
    Kneser and Ney (1995). Improved backing-off for m-gram language modeling.
    Proceedings of ICASSP.

    Examples
    --------
    >>> from sklearn_markov import InterpolatedMarkovModel
    >>> cases = [["open", "fix", "test", "close"], ["open", "test", "fix", "test"]] * 20
    >>> model = InterpolatedMarkovModel(end="end").fit(cases)
    >>> model.predict([["open", "fix", "test"], ["open", "test", "fix", "test"]]).tolist()
    ['close', 'end']
    """

    _coef: np.ndarray

    def __init__(
        self,
        max_depth: int | str = "auto",
        *,
        end: Any = None,
        alphabet: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.max_depth = max_depth
        self.end = end
        self.alphabet = alphabet
        self.n_jobs = n_jobs

    def _refuse_criteria(self) -> NoReturn:
        raise AttributeError(
            "InterpolatedMarkovModel has no AIC or BIC, as it has no set number of "
            "parameters. Compare it with other models by its score on held-out data."
        )

    aic = bic = property(_refuse_criteria)

    def _check_parameters(self) -> None:
        check_depth("max_depth", self.max_depth)

    def _learn(self, sequences: Sequences) -> Attributes:
        distinct, n_observed = sequences.distinct()
        tree = unpruned_tree(distinct, check_depth("max_depth", self.max_depth))
        shape = tree.shape
        return {
            "_terminal": distinct.terminal_symbols(shape.seen_symbols).astype(np.int64),
            "alphabet_": sequences.alphabet,
            "_tree": tree,
            "_coef": learn_coefficients(hold_out(tree, distinct, n_observed), tree.size),
            "depth_": int(shape.depth[shape.context_nodes[-1]]),
        }

    def _structure(self) -> Predictor:
        if "structure" not in self._cache:
            self._cache["structure"] = interpolate(self._tree, self._coef)
        return self._cache["structure"]

    def _state_chain(self) -> StateChain:
        return predicted_chain(self._predictor(), self._end_code())
