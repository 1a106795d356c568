"""Models that are a function of their word counts, and so can learn in parts."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import update_wrapper
from typing import Any, Self, TypeVar

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from .._base import Attributes, SequenceEstimator, threaded
from .._counting.words import WordCounts, count_words, merge_counts
from .._encoding import Sequences, split_codes, union_of_alphabets
from .._tree.fit import word_depth
from .base import SequenceModel
from .learning import LearningModel

Counted = tuple[WordCounts, np.ndarray]  # with the alphabet of its codes
_Mergeable = TypeVar("_Mergeable", bound=SequenceEstimator)


class if_it_keeps_counts:
    """Offer ``partial_fit`` only where it can work, and say why not where it cannot.

    scikit-learn's ``available_if`` would replace the reason with "has no attribute".
    """

    def __init__(self, method: Callable[..., Any]) -> None:
        self._method = method
        update_wrapper(self, method)  # type: ignore[arg-type]

    def __get__(self, estimator: Any, owner: type | None = None) -> Any:
        name = f"This {type(estimator).__name__} has no partial_fit"
        if getattr(estimator, "max_depth", 0) is None:
            raise AttributeError(
                f"{name}, as it keeps its counts only if you set max_depth."
            )
        if isinstance(cutoff := getattr(estimator, "cutoff", 0), str) and cutoff == "smc":
            raise AttributeError(f"{name}, as cutoff='smc' resamples whole sequences.")
        return self._method.__get__(estimator, owner)


def on_one_alphabet(
    parts: Sequence[Counted], traits: Attributes
) -> tuple[list[WordCounts], np.ndarray]:
    """Counts over the alphabet of all their data, and that alphabet."""
    counts, alphabets = zip(*parts, strict=True)
    alphabet = union_of_alphabets(alphabets, traits.get("_categories", ()))
    pairs = zip(counts, split_codes(alphabets, alphabet), strict=True)
    return [words.recoded(codes, len(alphabet)) for words, codes in pairs], alphabet


def count(sequences: Sequences, max_depth: int) -> Counted:
    """The counts that a model of some depth keeps."""
    return count_words(sequences, word_depth(max_depth)), sequences.alphabet


def counts_of(model: SequenceModel, max_depth: int) -> Counted:
    """The counts of a fitted model, if they suit a depth."""
    words = vars(model).get("_words")
    if model._tree.is_stated:
        raise ValueError(
            "A stated model holds no counts to add to. Call fit to start again."
        )
    if words is None or words.depth != word_depth(max_depth):
        raise ValueError(
            f"This {type(model).__name__} holds no counts of the depth that its "
            "parameters now ask for. Call fit to start again."
        )
    return replace(words, weight_sums=model._weight_sums), model.alphabet_


class CountingModel(LearningModel):
    """A sequence model learnt from counts, which it keeps if its depth is limited."""

    _words: WordCounts

    @if_it_keeps_counts
    @threaded
    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from more sequences, with the result of one ``fit`` on them all.

        Parameters
        ----------
        X : collection of sequences
            New sequences, which may bring new symbols. They are never joined to
            earlier ones.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_sequences,), default=None
            How many times each sequence counts.

        Returns
        -------
        self
            The fitted model.
        """
        if not hasattr(self, "alphabet_"):
            return self.fit(X, sample_weight=sample_weight)
        self._check_parameters()
        sequences, traits = self._read_training(X, sample_weight, resumes=True)
        depth = self._depth_limit()
        parts = [counts_of(self, depth), count(sequences, depth)]
        return self._commit(self._pooled(parts, traits), traits)

    @abstractmethod
    def _depth_limit(self) -> Any:
        """The longest context that the parameters allow."""

    @abstractmethod
    def _learn_counts(self, words: WordCounts, alphabet: np.ndarray) -> Attributes:
        """The fitted attributes that follow from counts."""

    def _learn(self, sequences: Sequences) -> Attributes:
        return self._learn_counts(*count(sequences, self._depth_limit()))

    def _merged(self, models: Sequence[Self], traits: Attributes) -> Attributes:
        depth = self._depth_limit()
        return self._pooled([counts_of(model, depth) for model in models], traits)

    def _pooled(self, parts: Sequence[Counted], traits: Attributes) -> Attributes:
        counts, alphabet = on_one_alphabet(parts, traits)
        return self._learn_counts(merge_counts(counts), alphabet)


def merge_models(models: Iterable[_Mergeable]) -> _Mergeable:
    """Combine models fitted on separate shards into the model of all the data.

    Parameters
    ----------
    models : iterable of fitted estimators
        Of one class and with the same parameters: :class:`MarkovChain`,
        :class:`BayesianContextTree`, or :class:`VLMC` or :class:`VLMCClassifier`
        with a ``max_depth``. Their alphabets and classes may differ.

    Returns
    -------
    estimator
        A new model, equal to one fitted on all the shards at once.

    Examples
    --------
    >>> from sklearn_markov import MarkovChain, merge_models
    >>> shards = [["abab", "ba"], ["abcabc"]]
    >>> merged = merge_models(MarkovChain().fit(shard) for shard in shards)
    >>> merged.contexts_
    [('a',), ('b',), ('c',)]
    """
    models = list(models)
    if not models:
        raise ValueError("merge_models needs at least one fitted model.")
    first = models[0]
    if not (hasattr(first, "partial_fit") and hasattr(first, "_merged")):
        raise ValueError(
            f"{first!r} keeps no counts to merge. Use a model that has partial_fit; "
            "for VLMC and VLMCClassifier, set max_depth."
        )
    for model in models:
        check_is_fitted(model)
        if _settings(model) != _settings(first):
            raise ValueError(
                f"Only models with the same parameters merge, got {first!r} and "
                f"{model!r}. Fit a clone of one estimator on each shard."
            )
        model._check_same_end(getattr(model, "end", None))
    # What the shards disagree on, such as their width, the whole does not have.
    shared = set.intersection(*(set(model._traits().items()) for model in models))
    traits = {"_is_text": False} | dict(shared)
    merged = clone(first)
    return merged._commit(merged._merged(models, traits), traits)


def _settings(model: SequenceEstimator) -> tuple[type, dict[str, Any]]:
    return type(model), {
        name: list(value) if isinstance(value, Iterable) and name != "end" else value
        for name, value in model.get_params().items()
        if name not in ("n_jobs", "random_state")
    }
