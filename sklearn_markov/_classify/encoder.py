"""The calibrated classifier's evidence as columns for another model."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from narwhals import dependencies
from scipy.special import log_softmax
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._base import SequenceEstimator, threaded
from .._encoding import Sequences
from .._utils.checks import check_integer
from .calibrated import VLMCClassifierCV, read_classes
from .splitter import partition


class MarkovTargetEncoder(TransformerMixin, SequenceEstimator):
    """Encode each sequence by its evidence for each class.

    A column is the log of how much likelier the sequence makes a class than its prior,
    by :class:`VLMCClassifierCV`. Two classes give one column, the log-odds in favour of
    the second. As in :class:`~sklearn.preprocessing.TargetEncoder`, ``fit_transform``
    encodes each training sequence without its own label, and so differs from ``fit``
    and then ``transform``.

    Parameters
    ----------
    max_depth : int or "auto", default="auto"
        As in :class:`VLMCClassifierCV`.
    cv : int, splitter or iterable, default=5
        The folds of ``fit_transform``. A number of them keep near-copies together, unless
        those would fill a fold, and involve no chance. Others must test each row once.
    alphabet : iterable, default=None
        As in :class:`VLMCClassifierCV`.
    n_jobs : int, default=None
        How many threads fit and score. The result does not depend on it.

    Attributes
    ----------
    classifier_ : VLMCClassifierCV
        Fitted on all the data. Its ``classes_`` and ``alphabet_`` are also the encoder's.
    n_features_in_ : int
        The length of the training sequences, if they were rows of a table.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.compose import ColumnTransformer
    >>> from sklearn_markov import MarkovTargetEncoder
    >>> table = pd.DataFrame({"path": ["ab" * 9, "aabb" * 5] * 10, "age": range(20)})
    >>> steps = [("path", MarkovTargetEncoder(), "path")]
    >>> columns = ColumnTransformer(steps, remainder="passthrough")
    >>> columns.fit_transform(table, ["lost", "won"] * 10).shape
    (20, 2)
    >>> columns.get_feature_names_out().tolist()
    ['path__evidence_won', 'remainder__age']
    """

    classifier_: VLMCClassifierCV
    classes_: np.ndarray

    def __init__(
        self,
        max_depth: int | str = "auto",
        *,
        cv: Any = 5,
        alphabet: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.max_depth = max_depth
        self.cv = cv
        self.alphabet = alphabet
        self.n_jobs = n_jobs

    @threaded
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn the evidence for each class.

        Parameters
        ----------
        X : collection of sequences
            Strings, lists or arrays, or a table with a sequence in each row.
        y : array-like of shape (n_sequences,)
            The class of each sequence.
        sample_weight : array-like of shape (n_sequences,), default=None
            How many times each sequence counts.
        groups : array-like of shape (n_sequences,), default=None
            Sequences with the same label share a fold.

        Returns
        -------
        self
            The fitted encoder.
        """
        self._fit(X, y, sample_weight, groups, cross_fits=False)
        return self

    @threaded
    def fit_transform(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> np.ndarray:
        """Fit, and encode each sequence by a classifier that has not seen its fold.

        Parameters
        ----------
        X, y, sample_weight, groups
            As in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_sequences, 1) or (n_sequences, n_classes)
            The evidence, which is 0 for a sequence that tells nothing.
        """
        return self._indexed(self._fit(X, y, sample_weight, groups, cross_fits=True), X)

    @threaded
    def transform(self, X: Any) -> np.ndarray:
        """Encode new sequences.

        Parameters
        ----------
        X : collection of sequences
            The sequences to encode.

        Returns
        -------
        ndarray of shape (n_sequences, 1) or (n_sequences, n_classes)
            The evidence, which is 0 for a sequence that tells nothing.
        """
        sequences = self._read_new(X)
        return self._indexed(_columns(_evidence(self.classifier_, sequences)), X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns after their classes.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str
            ``"evidence_"`` and the label of each class, or of the second of two.
        """
        check_is_fitted(self)
        labels = self.classes_[len(self.classes_) == 2 :].tolist()
        return np.array([f"evidence_{label}" for label in labels], object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _indexed(self, columns: np.ndarray, X: Any) -> Any:
        """scikit-learn 1.6 keeps the index of a DataFrame, but not that of a Series."""
        if self._output_kind() == "pandas" and dependencies.is_pandas_series(X):
            return dependencies.get_pandas().DataFrame(columns, X.index)
        return columns

    def _classifier(self) -> VLMCClassifierCV:
        return VLMCClassifierCV(self.max_depth, alphabet=self.alphabet, n_jobs=self.n_jobs)

    def _fit(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, *, cross_fits: bool
    ) -> Any:
        whole = self._classifier()
        whole._check_parameters()
        if isinstance(self.cv, Integral):
            check_integer("cv", self.cv, 2)
        sequences, traits = self._read_training(X, sample_weight)
        classes, targets, groups = read_classes(y, groups, len(sequences))
        whole._commit(whole._learn(sequences, classes, targets, groups), traits)
        evidence = np.zeros((len(sequences), len(classes)))
        in_every_fold = np.ones(len(classes), bool)
        for rest, rows in (
            partition(sequences, targets, groups, self.cv) if cross_fits else ()
        ):
            if (training := sequences.take(rest)).n_symbols and len(rows):
                part, own = self._classifier(), None if groups is None else groups[rest]
                part._commit(part._learn(training, classes, targets[rest], own))
                evidence[rows] = _evidence(part, sequences.take(rows))
                in_every_fold &= np.isfinite(part.class_log_prior_)
        # A class that some fold had to do without would show its own rows by their zeros.
        evidence[:, ~in_every_fold] = 0
        fitted = {
            "classifier_": whole,
            "classes_": classes,
            "alphabet_": sequences.alphabet,
        }
        self._commit(fitted, traits)
        return _columns(evidence)


def _evidence(classifier: VLMCClassifierCV, sequences: Sequences) -> np.ndarray:
    """The log-probability of each class less its prior; 0 for a class with no data."""
    logs = log_softmax(classifier._decide(sequences), axis=1)
    prior = classifier.class_log_prior_
    return np.subtract(logs, prior, np.zeros(logs.shape), where=np.isfinite(prior))


def _columns(evidence: np.ndarray) -> np.ndarray:
    return np.diff(evidence) if evidence.shape[1] == 2 else evidence
