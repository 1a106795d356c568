"""What every estimator shares: reading input, replacing its fit, and being stored."""

from dataclasses import fields
from typing import Any, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._counting.words import WordCounts
from ._encoding import (
    Batch,
    Sequences,
    check_weights,
    encode_new,
    encode_training,
    read_batch,
)
from ._tree.tree import Tree

FORMAT = 1

# Stored as dicts of their fields, so that a file names no private class.
_RECORDS: dict[str, type[Tree] | type[WordCounts]] = {
    "_tree": Tree,
    "_words": WordCounts,
}

Attributes = dict[str, Any]
_Self = TypeVar("_Self", bound="SequenceEstimator")


class SequenceEstimator(BaseEstimator):
    """An estimator whose samples are sequences of symbols."""

    alphabet_: np.ndarray
    n_features_in_: int
    _is_closed: bool  # the alphabet was given
    _is_text: bool  # the training sequences were strings
    _cache: dict[str, Any]  # derived on demand, and never stored

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        tags.input_tags.string = True
        tags.input_tags.allow_nan = True
        return tags

    def __getstate__(self) -> Attributes:
        state: Attributes = dict(super().__getstate__(), _format=FORMAT)
        state.pop("_cache", None)
        for name in _RECORDS.keys() & state.keys():
            record = state[name]
            state[name] = {f.name: getattr(record, f.name) for f in fields(record)}
        return state

    def __setstate__(self, state: Attributes) -> None:
        state = dict(state, _cache={})
        if (found := state.pop("_format")) > FORMAT:
            raise ValueError(
                f"This {type(self).__name__} was stored in format {found}, and this "
                f"version of sklearn_markov reads formats up to {FORMAT}. Upgrade "
                "sklearn_markov to open it."
            )
        for name in _RECORDS.keys() & state.keys():
            state[name] = _RECORDS[name](**state[name])
        super().__setstate__(state)

    def _read_training(
        self, X: Any, sample_weight: Any, *, resumes: bool = False
    ) -> tuple[Sequences, Attributes]:
        """Encode data to learn from, and describe its form for ``_commit``."""
        batch = read_batch(X)
        alphabet = getattr(self, "alphabet", None)
        form = {"_is_closed": alphabet is not None, "_is_text": batch.is_text}
        if resumes:
            self._check_width(batch)
            form = self._form() | {"_is_text": self._is_text and batch.is_text}
        elif batch.width is not None:
            form["n_features_in_"] = batch.width  # type: ignore[assignment]
        sequences = encode_training(
            batch,
            alphabet=alphabet,
            weights=check_weights(sample_weight, batch.n_sequences),
            require_transitions=not resumes,
        )
        form["_is_text"] &= _are_characters(sequences.alphabet, alphabet)
        return sequences, form

    def _read_new(self, X: Any) -> Sequences:
        """Encode data over the fitted alphabet."""
        check_is_fitted(self)
        batch = read_batch(X)
        self._check_width(batch)
        return encode_new(batch, self.alphabet_, closed=self._is_closed)

    def _form(self) -> Attributes:
        names = ("_is_closed", "_is_text", "n_features_in_")
        return {name: vars(self)[name] for name in names if name in vars(self)}

    def _commit(self: _Self, *parts: Attributes) -> _Self:
        """Replace the whole fit in one step, so a failed fit changes nothing."""
        state = {
            name: value
            for name, value in vars(self).items()
            if not (name.endswith("_") or name in _RECORDS)
        }
        for part in parts:
            state |= part
        self.__dict__ = state | {"_cache": {}}
        return self

    def _check_width(self, batch: Batch) -> None:
        expected = getattr(self, "n_features_in_", batch.width)
        if batch.is_table and batch.width != expected:
            raise ValueError(
                f"X has {batch.width} features, but {type(self).__name__} is expecting "
                f"{expected} features as input. For sequences of another length, pass "
                "list(X), or list(X.to_numpy()) for a DataFrame."
            )


def innermost(estimator: Any, X: Any = None) -> tuple[Any, Any]:
    """The estimator inside pipelines and searches, with ``X`` as it arrives there."""
    while not isinstance(estimator, SequenceEstimator):
        if hasattr(estimator, "steps"):  # importing Pipeline would slow start-up
            if X is not None and len(estimator) > 1:
                X = estimator[:-1].transform(X)
            estimator = estimator[-1]
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        else:
            break
    return estimator, X


def _are_characters(alphabet: np.ndarray, given: Any) -> bool:
    """A given alphabet may hold more than the characters of the training text."""
    return given is None or all(isinstance(x, str) and len(x) == 1 for x in alphabet)
