"""What both classifiers share: targets, decisions and explanations."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy.special import log_softmax
from sklearn.base import ClassifierMixin
from sklearn.utils import Bunch, assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from .._base import SequenceEstimator, threaded
from .._encoding import Sequences, is_missing
from .._kernels.codes import UNSEEN
from .._models.telling import CANDIDATES_A_CLASS, Candidates
from .._tree.shape import Shape
from .._utils.checks import check_integer, require_memory


class SequenceClassifier(ClassifierMixin, SequenceEstimator, ABC):
    """A classifier whose score for a class is a sum over positions."""

    classes_: np.ndarray

    @threaded
    def predict(self, X: Any) -> np.ndarray:
        """Predict the class of each sequence.

        Parameters
        ----------
        X : collection of sequences
            The sequences to classify.

        Returns
        -------
        ndarray of shape (n_sequences,)
            The most probable classes.
        """
        best = self._rank(self._read_new(X)).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Compute the probability of each class.

        Parameters
        ----------
        X : collection of sequences
            The sequences to classify.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            Columns follow ``classes_``.
        """
        return np.exp(self.predict_log_proba(X))

    @threaded
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Compute the log-probability of each class.

        Parameters
        ----------
        X : collection of sequences
            The sequences to classify.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            Columns follow ``classes_``.
        """
        return log_softmax(self._decide(self._read_new(X)), axis=1)

    @threaded
    def decision_function(self, X: Any) -> np.ndarray:
        """Compute the scores behind the probabilities.

        Parameters
        ----------
        X : collection of sequences
            The sequences to classify.

        Returns
        -------
        ndarray of shape (n_sequences,) or (n_sequences, n_classes)
            With two classes, the log-odds of the second. Otherwise the
            log-probability of each class, up to a constant.
        """
        return _as_decision(self._decide(self._read_new(X)))

    def explain(self, X: Any) -> list[Bunch]:
        """Split each decision into the shares of its positions.

        Parameters
        ----------
        X : collection of sequences
            The sequences whose decisions to explain.

        Returns
        -------
        list of Bunch
            For each sequence, its ``symbols`` (None for a gap or an unseen one),
            their ``shares``, the ``intercept`` and the ``decision``, which is
            ``intercept + shares.sum(axis=0)`` and equals ``decision_function``.
        """
        sequences = self._read_new(X)
        require_memory(
            len(sequences.codes) * self._bytes_to_explain_a_symbol(),
            f"Explaining {len(sequences.codes):,} positions",
            "Explain fewer or shorter sequences at a time",
        )
        shares, intercepts = map(_as_decision, self._shares(sequences))
        labels = np.append(self.alphabet_.astype(object), np.full(UNSEEN + 1, None))
        return [
            Bunch(
                symbols=symbols,
                shares=part,
                intercept=intercept,
                decision=intercept + part.sum(axis=0),
            )
            for symbols, part, intercept in zip(
                sequences.split(labels[sequences.codes]),
                sequences.split(shares),
                intercepts,
                strict=True,
            )
        ]

    def top_contexts(self, n: int = 10) -> dict[str, np.ndarray]:
        """List the contexts whose next symbol best tells each class from the others.

        Parameters
        ----------
        n : int, default=10
            How many to list for each class.

        Returns
        -------
        dict of ndarray
            Columns for :class:`pandas.DataFrame`: ``class``, ``context``, ``symbol``,
            its ``probability`` in the class, its ``rival_probability`` in the class
            that comes closest, and the ``score``: the log of their ratio, times how
            often the transition occurs per symbol of the class.
        """
        check_is_fitted(self)
        n = check_integer("n", n, 1)
        candidates, shapes = self._candidates(max(n, CANDIDATES_A_CLASS), n)
        return candidates.table(n, shapes, self.classes_, self.alphabet_)

    def _rank(self, sequences: Sequences) -> np.ndarray:
        """Scores in the order of the probabilities."""
        return self._decide(sequences)

    @abstractmethod
    def _decide(self, sequences: Sequences) -> np.ndarray:
        """The log-probability of each class for each sequence, up to a constant."""

    @abstractmethod
    def _shares(self, sequences: Sequences) -> tuple[np.ndarray, np.ndarray]:
        """The decision as a row for each position and an intercept for each sequence."""

    def _bytes_to_explain_a_symbol(self) -> int:
        return 16 * len(self.classes_) + 8

    @abstractmethod
    def _candidates(self, most: int, n: int) -> tuple[Candidates, list[Shape]]:
        """Each class's ``most`` frequent transitions, rated to find n, and its shape."""


def read_targets(y: Any, n_sequences: int) -> np.ndarray:
    """Check the class labels."""
    if y is None:
        raise ValueError(
            "A classifier requires y to be passed, but the target y is None. Pass one "
            "class label for each sequence."
        )
    y = column_or_1d(y, warn=True)
    if len(y) != n_sequences:
        raise ValueError(
            f"X has {n_sequences} sequences but y has {len(y)} labels. Pass one class "
            "label for each sequence."
        )
    if y.dtype == object and any(map(is_missing, set(y))):
        raise ValueError("y has missing labels. Drop those sequences or label them.")
    assert_all_finite(y, input_name="y")
    check_classification_targets(y)
    return y


def top_two(scores: np.ndarray) -> np.ndarray:
    """The best class of each row, and then the runner-up, as two rows."""
    return np.argsort(-scores, kind="stable")[:, [0, min(1, scores.shape[1] - 1)]].T


def moderation(variances: np.ndarray) -> np.ndarray:
    """The factor on log-odds that averages over their normal error (MacKay 1992)."""
    return 1 / np.sqrt(1 + np.pi / 8 * variances)


def log_shares(weights: np.ndarray) -> np.ndarray:
    """Weights as log-probabilities."""
    with np.errstate(divide="ignore"):
        return np.log(weights / weights.sum())


def _as_decision(scores: np.ndarray) -> np.ndarray:
    if scores.shape[1] != 2:
        return scores
    is_tie = scores[:, 0] == scores[:, 1]  # two infinities have no difference
    return np.subtract(scores[:, 1], scores[:, 0], np.zeros(len(scores)), where=~is_tie)
