"""Following one sequence, a symbol at a time."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .._encoding import Sequences, label_coder, refuse_unseen
from .._kernels.codes import UNSEEN
from .._kernels.jit import entry_point
from .._kernels.scoring import score_one

if TYPE_CHECKING:
    from .predicting import PredictingModel


class SequenceStream:
    """The state of a model along one sequence, from the model's ``stream`` method.

    It keeps only the symbols that a context can reach. ``copy.copy`` gives an independent
    stream on the same model, and pickle stores it with its model.

    Attributes
    ----------
    alphabet_ : ndarray of shape (n_symbols,)
        The model's symbols.

    Examples
    --------
    >>> from sklearn_markov import MarkovChain
    >>> stream = MarkovChain(smoothing=0).fit(["abacabac"]).stream("ab")
    >>> stream.update("a")
    0.0
    >>> stream.predict_proba()
    array([0. , 0.5, 0.5])
    """

    _length: int  # of the history in the buffer

    def __init__(self, model: "PredictingModel", history: np.ndarray) -> None:
        self._model, self.alphabet_ = model, model.alphabet_
        self._predictor = predictor = model._predictor()
        self._reach = int(predictor.tree.shape.depth[-1]) + 2
        self._codes = np.zeros(2 * self._reach + 64, np.int32)
        self._keep(history)
        self._node = int(predictor.contexts_after(self._history()).nodes[0])
        self._arguments = (predictor.scorer, self._codes, predictor.unseen_score)
        if "stream" not in model._cache:
            step = entry_point(score_one, *self._arguments, 0, 0)
            model._cache["stream"] = step, label_coder(self.alphabet_), model._end_code()
        self._step, self._code_of, self._end = model._cache["stream"]
        self._has_ended = bool(history[-1] == self._end)

    def update(self, symbol: Any) -> float:
        """Score the next symbol, and move past it.

        Parameters
        ----------
        symbol : label
            None marks a gap. To close a sequence, pass the model's ``end``.

        Returns
        -------
        float
            Its log-probability, as in ``score_positions``.
        """
        code = self._code_of(symbol)
        if self._has_ended:
            raise ValueError("This sequence has ended. Call stream() for the next one.")
        if code == len(self.alphabet_) + UNSEEN and self._model._is_closed:
            refuse_unseen([symbol], np.array([code]), self.alphabet_)
        if self._length == len(self._codes):
            self._keep(self._codes)
        self._codes[self._length] = code
        score, self._node = self._step(*self._arguments, self._length, self._node)
        self._length, self._has_ended = self._length + 1, code == self._end
        return float(score)

    def predict_proba(self) -> np.ndarray:
        """Compute the distribution of the next symbol.

        Returns
        -------
        ndarray of shape (n_symbols,)
            It follows ``alphabet_``.
        """
        if self._has_ended:
            return (np.arange(len(self.alphabet_)) == self._end).astype(float)
        contexts = self._predictor.contexts_after(self._history())
        return self._predictor.distributions(contexts)[0]

    def __getstate__(self) -> dict[str, Any]:
        return {"model": self._model, "history": self._codes[: self._length].copy()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        model = state["model"]
        history = state["history"].clip(0, len(model.alphabet_) + UNSEEN)
        SequenceStream.__init__(self, model, history)

    def _keep(self, history: np.ndarray) -> None:
        self._length = min(len(history), self._reach)
        self._codes[: self._length] = history[-self._length :]

    def _history(self) -> Sequences:
        return Sequences(self._codes, np.array([0, self._length]), self.alphabet_)
