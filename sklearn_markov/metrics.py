"""Scorers for model selection by AIC and BIC."""

from typing import Any

from sklearn.base import is_classifier

from ._base import innermost
from ._counting.likelihood import information_criterion
from ._encoding import read_batch

__all__ = ["aic_scorer", "bic_scorer"]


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
        return sum(
            information_criterion(
                name, m.log_likelihood_, m.n_parameters_, m._tree.n_symbols
            )
            for m in getattr(estimator, "estimators_", [estimator])
        )
    data = (X, y) if is_classifier(estimator) else (X,)
    return getattr(estimator, name)(*data, sample_weight=sample_weight)


# Given weights, a search asks this of each scorer in a dict, and fails if it is missing.
for _scorer in (aic_scorer, bic_scorer):
    vars(_scorer)["_accept_sample_weight"] = lambda: True
