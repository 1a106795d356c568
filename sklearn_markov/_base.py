"""What every estimator shares: reading input, replacing its fit, and being stored."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ._encoding import (
    Batch,
    Sequences,
    are_characters,
    check_weights,
    encode_new,
    encode_training,
    read_batch,
    with_ends,
)
from ._kernels.threads import using_threads
from ._storage import PRIVATE_ATTRIBUTES, read_state, write_state
from ._utils.checks import check_jobs

Attributes = dict[str, Any]
_Self = TypeVar("_Self", bound="SequenceEstimator")
_Method = TypeVar("_Method", bound=Callable[..., Any])


def threaded(method: _Method) -> _Method:
    """Let a method's passes over the data use the estimator's ``n_jobs`` threads."""

    @wraps(method)
    def with_threads(self: Any, *args: Any, **kwargs: Any) -> Any:
        with using_threads(check_jobs(self.n_jobs)):
            return method(self, *args, **kwargs)

    return cast(_Method, with_threads)


class SequenceEstimator(BaseEstimator):
    """An estimator whose samples are sequences of symbols."""

    alphabet_: np.ndarray
    n_features_in_: int
    _is_closed: bool  # the alphabet was given
    _is_text: bool  # the training sequences were strings
    _end: Any = None  # the end symbol, as it was at the fit
    _categories: tuple[Any, ...] = ()  # the order of the symbols, if they came with one
    _columns: tuple[str | int, ...] = ()  # the names in the training DataFrame
    _weighted_input: int | None = None  # the checksum of a training X that had weights
    _cache: dict[str, Any]  # derived on demand, and never stored

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The column names, if the training data was a DataFrame and they are strings."""
        if set(map(type, self._columns)) != {str}:
            raise AttributeError("The training data had no column names that are strings.")
        return np.array(self._columns, object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        tags.input_tags.string = True
        tags.input_tags.allow_nan = True
        return tags

    def __getstate__(self) -> Attributes:
        return write_state(self)

    def __setstate__(self, state: Attributes) -> None:
        self.__dict__ = read_state(type(self), state) | {"_cache": {}}

    def _read_training(
        self, X: Any, sample_weight: Any, *, resumes: bool = False
    ) -> tuple[Sequences, Attributes]:
        """Encode data to learn from, and note its traits for ``_commit``."""
        batch = read_batch(X)
        alphabet, end = self._alphabet_and_end()
        traits: Attributes = {"_is_closed": alphabet is not None, "_is_text": batch.is_text}
        if end is not None:
            traits["_end"] = end
        if batch.symbols.categories:
            traits["_categories"] = batch.symbols.categories
        if resumes:
            self._check_columns(X, batch)
            self._check_same_end(end)
            traits |= self._traits() | {"_is_text": self._is_text and batch.is_text}
        else:
            traits |= table_traits(batch)
        weights = check_weights(sample_weight, batch.n_sequences)
        if weights is not None and not resumes:
            traits["_weighted_input"] = batch.checksum()
        sequences = encode_training(
            batch,
            alphabet=alphabet,
            end=end,
            weights=weights,
            require_transitions=not resumes,
        )
        traits["_is_text"] &= alphabet is None or are_characters(sequences.alphabet, end)
        return sequences, traits

    def _alphabet_and_end(self) -> tuple[Any, Any]:
        """What the parameters ask for; None where they do not."""
        return getattr(self, "alphabet", None), getattr(self, "end", None)

    def _read_new(self, X: Any) -> Sequences:
        """Encode whole sequences over the fitted alphabet."""
        return with_ends(self._read_histories(X), self._end)

    def _read_weighted(self, X: Any, sample_weight: Any) -> Sequences:
        """As ``_read_new``, with a weight for each sequence."""
        sequences = self._read_new(X)
        return sequences.weighted(check_weights(sample_weight, len(sequences)))

    def _read_histories(self, X: Any) -> Sequences:
        """Encode sequences that are to be continued, and so have no end."""
        check_is_fitted(self)
        batch = read_batch(X)
        self._check_columns(X, batch)
        return encode_new(batch, self.alphabet_, closed=self._is_closed)

    def _output_kind(self) -> str:
        """What ``set_output`` or the configuration asks a transformer for."""
        own = getattr(self, "_sklearn_output_config", {}).get("transform")
        return own or get_config()["transform_output"]

    def _traits(self) -> Attributes:
        """What the fit noted about the way its input was given."""
        names = (
            "_is_closed",
            "_is_text",
            "_end",
            "_categories",
            "_columns",
            "n_features_in_",
        )
        return {name: vars(self)[name] for name in names if name in vars(self)}

    def _commit(self: _Self, *parts: Attributes) -> _Self:
        """Replace the whole fit in one step, so a failed fit changes nothing."""
        state = {
            name: value
            for name, value in vars(self).items()
            if not (name.endswith("_") or name in PRIVATE_ATTRIBUTES)
        }
        for part in parts:
            state |= part
        self.__dict__ = state | {"_cache": {}}
        return self

    def _check_same_end(self, end: Any) -> None:
        if end != self._end:
            raise ValueError(
                f"This {type(self).__name__} was fitted with end={self._end!r}, and now "
                f"has end={end!r}. Call fit to start again."
            )

    def _check_columns(self, X: Any, batch: Batch) -> None:
        if batch.columns and self._columns and batch.columns != self._columns:
            self._check_names(X, batch.columns)
        expected = getattr(self, "n_features_in_", batch.width)
        if batch.is_table and batch.width != expected:
            raise ValueError(
                f"X has {batch.width} features, but {type(self).__name__} is expecting "
                f"{expected} features as input. For sequences of another length, pass "
                "list(X), or list(X.to_numpy()) for a DataFrame."
            )

    def _check_names(self, X: Any, names: tuple[Any, ...]) -> None:
        fix = "To read the rows as they stand, pass list(X.to_numpy())."
        if set(map(type, names + self._columns)) == {str}:
            try:
                validate_data(self, X, reset=False, skip_check_array=True)
            except ValueError as error:
                raise ValueError(f"{error}{fix}") from None
        if set(names) == set(self._columns):  # which scikit-learn checks only for strings
            raise ValueError(f"The columns of X are in another order than in fit. {fix}")


def table_traits(batch: Batch) -> Attributes:
    """The width and the column names of training data, if it has them."""
    traits: Attributes = {} if batch.width is None else {"n_features_in_": batch.width}
    if batch.columns and set(map(type, batch.columns)) <= {str, int}:
        traits["_columns"] = batch.columns
    return traits


def innermost(estimator: Any, X: Any = None) -> tuple[Any, Any]:
    """The estimator inside pipelines and searches, with ``X`` as it arrives there."""
    while not isinstance(estimator, SequenceEstimator):
        if isinstance(estimator, FrozenEstimator):
            estimator = estimator.estimator
        elif hasattr(estimator, "steps"):  # importing Pipeline would slow start-up
            if X is not None and len(estimator) > 1:
                X = estimator[:-1].transform(X)
            estimator = estimator[-1]
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        else:
            break
    return estimator, X
