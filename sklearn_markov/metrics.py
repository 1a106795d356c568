"""Scorers for model selection: AIC, BIC and the accuracy of the next symbol."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from ._base import innermost
from ._encoding import read_batch
from ._models.base import as_sequence_model
from ._utils.checks import MAX_RANKS, check_integer

__all__ = ["aic_scorer", "bic_scorer", "next_symbol_scorer"]


def aic_scorer(estimator: Any, X: Any, y: Any = None, sample_weight: Any = None) -> float:
    """Score a fitted estimator by minus its AIC, so that greater is better.

    AIC is an in-sample criterion: use it with ``cv=InSampleSplit()``.

    Parameters
    ----------
    estimator : fitted estimator
        One with an ``aic`` method, or a pipeline that ends in one.
    X : collection of sequences
        The training data.
    y : array-like of shape (n_sequences,), default=None
        The classes, for a classifier.
    sample_weight : array-like of shape (n_sequences,), default=None
        How many times each sequence counts. By default, as in the fit if ``X`` is the
        training data.

    Returns
    -------
    float
        Minus the AIC.

    Examples
    --------
    >>> from sklearn_markov import MarkovChain
    >>> from sklearn_markov.metrics import aic_scorer
    >>> aic_scorer(MarkovChain().fit(["ababab"]), ["ababab"])
    -4.0
    """
    return -_criterion("aic", estimator, X, y, sample_weight)


def bic_scorer(estimator: Any, X: Any, y: Any = None, sample_weight: Any = None) -> float:
    """Score a fitted estimator by minus its BIC, so that greater is better.

    BIC is an in-sample criterion: use it with ``cv=InSampleSplit()``. On held-out
    folds it charges for complexity twice.

    Parameters
    ----------
    estimator : fitted estimator
        One with a ``bic`` method, or a pipeline that ends in one.
    X : collection of sequences
        The training data.
    y : array-like of shape (n_sequences,), default=None
        The classes, for a classifier.
    sample_weight : array-like of shape (n_sequences,), default=None
        How many times each sequence counts. By default, as in the fit if ``X`` is the
        training data.

    Returns
    -------
    float
        Minus the BIC.

    Examples
    --------
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn_markov import MarkovChain
    >>> from sklearn_markov.metrics import bic_scorer
    >>> from sklearn_markov.model_selection import InSampleSplit
    >>> grid = {"order": [0, 1, 2, 3]}
    >>> search = GridSearchCV(MarkovChain(), grid, scoring=bic_scorer, cv=InSampleSplit())
    >>> search.fit(["aabb" * 20]).best_params_
    {'order': 2}
    """
    return -_criterion("bic", estimator, X, y, sample_weight)


def next_symbol_scorer(k: int = 1) -> Callable[..., float]:
    """Make a scorer: how often a symbol is among the ``k`` likeliest, given its past.

    Every position counts, the first and any ``end`` included. Gaps do not, and a symbol
    that the model has never seen is a miss.

    Parameters
    ----------
    k : int, default=1
        How many guesses the model has, up to 1,000.

    Returns
    -------
    callable
        ``scorer(estimator, X, y=None, sample_weight=None)``, for ``scoring=``. It takes
        a sequence model, or a pipeline or search that holds one.

    Examples
    --------
    >>> from sklearn.model_selection import cross_val_score
    >>> from sklearn_markov import MarkovChain
    >>> from sklearn_markov.metrics import next_symbol_scorer
    >>> X = ["abab", "abab", "abac"]
    >>> cross_val_score(MarkovChain(), X, cv=3, scoring=next_symbol_scorer()).tolist()
    [1.0, 1.0, 0.75]
    """
    return _NextSymbolScorer(check_integer("k", k, 1, MAX_RANKS))


class _NextSymbolScorer:
    def __init__(self, k: int) -> None:
        self.k = k

    def __repr__(self) -> str:
        return f"next_symbol_scorer(k={self.k})"

    def __call__(
        self, estimator: Any, X: Any, y: Any = None, sample_weight: Any = None
    ) -> float:
        model = as_sequence_model(estimator)
        sequences = model._read_weighted(innermost(estimator, X)[1], sample_weight)
        predictor = model._predictor()
        codes, _, rows = predictor.rank(predictor.contexts_along(sequences), self.k)
        is_hit = np.zeros(len(rows), bool)
        for guesses in codes.T:
            is_hit |= guesses[rows] == sequences.codes
        n_hits = np.add.reduceat(is_hit, sequences.offsets[:-1], dtype=np.int64)
        return float(n_hits @ sequences.each_weight) / (sequences.n_symbols or 1)

    def _accept_sample_weight(self) -> bool:
        return True


def _criterion(name: str, estimator: Any, X: Any, y: Any, sample_weight: Any) -> float:
    estimator, X = innermost(estimator, X)
    if not hasattr(estimator, name):
        raise TypeError(
            f"{type(estimator).__name__} has no {name} method. Use a sequence model or "
            "VLMCClassifier, or another scorer."
        )
    checksum = getattr(estimator, "_weighted_input", None)
    if sample_weight is None and checksum and checksum == read_batch(X).checksum():
        # Searches often give the weights to fit alone. The model still has their counts.
        return estimator._training_criterion(name)
    data = (X, y) if is_classifier(estimator) else (X,)
    return getattr(estimator, name)(*data, sample_weight=sample_weight)


# Given weights, a search asks this of each scorer in a dict, and fails if it is missing.
for _scorer in (aic_scorer, bic_scorer):
    vars(_scorer)["_accept_sample_weight"] = lambda: True
