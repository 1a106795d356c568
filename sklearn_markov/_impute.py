"""Filling the gaps in sequences."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from narwhals import dependencies
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Bunch
from sklearn.utils.validation import check_is_fitted

from ._base import table_traits
from ._encoding import (
    Batch,
    Numbered,
    Sequences,
    encode_new,
    held,
    read_batch,
    read_rows,
    with_ends,
    with_filled,
)
from ._kernels.codes import GAP
from ._kernels.lattice import MOST_PROBABLE, PROBABILITIES, SAMPLE
from ._models.base import SequenceModel, as_sequence_model
from ._models.meta import ModelBased
from ._models.vlmc import VLMC
from ._tree.gaps import Filling, fill_gaps, lattice_states
from ._utils.checks import check_choice
from ._utils.random import RandomState, draw_seeds

_STRATEGIES = {"most_probable": MOST_PROBABLE, "sample": SAMPLE}


class MarkovImputer(TransformerMixin, ModelBased):
    """Fill the missing symbols of sequences, from what comes before and after them.

    The results are exact for the fitted model, and a gap costs time in proportion to its
    length. Missing cells at the end of a row are filled too, unless the model has an
    ``end``: then they are padding, and stay as they are.

    Parameters
    ----------
    estimator : sequence model, default=None
        The model to fit; by default ``VLMC()``. To use one that is fitted already, wrap it
        in :class:`~sklearn.frozen.FrozenEstimator`.
    strategy : {"most_probable", "sample"}, default="most_probable"
        Whether ``transform`` gives the likeliest filling of each whole sequence, or draws
        one from all fillings by their probability, for multiple imputation.
    random_state : int, RandomState, Generator or None, default=None
        The seed for ``"sample"``. An integer gives the same draw at each call.

    Attributes
    ----------
    estimator_ : sequence model
        The fitted model. Its ``alphabet_`` is also the imputer's.
    n_features_in_ : int
        The length of the training sequences, if they were rows of a table.

    Examples
    --------
    >>> from sklearn_markov import MarkovImputer
    >>> cases = [["open", "fix", "test"], ["open", "reject", "close"]] * 20
    >>> MarkovImputer().fit(cases).transform([["open", None, "close"], [None, "fix", None]])
    [['open', 'reject', 'close'], ['open', 'fix', 'test']]
    """

    estimator_: SequenceModel

    def __init__(
        self,
        estimator: Any = None,
        *,
        strategy: str = "most_probable",
        random_state: RandomState = None,
    ) -> None:
        self.estimator = estimator
        self.strategy = strategy
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn the model from the symbols that are there.

        Parameters
        ----------
        X : collection of sequences
            Lists or arrays, or a table with a sequence in each row. They may have gaps.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_sequences,), default=None
            How many times each sequence counts.

        Returns
        -------
        self
            The fitted imputer.
        """
        check_choice("strategy", self.strategy, _STRATEGIES)
        if isinstance(self.estimator, FrozenEstimator):
            model = as_sequence_model(self.estimator)._snapshot()
            traits = model._traits()
            traits = {k: traits[k] for k in traits.keys() - {"_columns", "n_features_in_"}}
            traits |= table_traits(read_batch(X))
        else:
            sequences, traits = self._read_training(X, sample_weight)
            model = self._fit_model(sequences, traits)
        return self._commit({"estimator_": model, "alphabet_": model.alphabet_}, traits)

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Fit, and fill the gaps of the same data.

        Parameters
        ----------
        X, y, sample_weight
            As in :meth:`fit`.

        Returns
        -------
        collection of sequences
            As from :meth:`transform`.
        """
        X = held(X)
        return self.fit(X, sample_weight=sample_weight).transform(X)

    def transform(self, X: Any) -> Any:
        """Fill the gaps.

        Parameters
        ----------
        X : collection of sequences
            With None, NaN or a null for each missing symbol.

        Returns
        -------
        collection of sequences
            A copy, in the same container. Symbols that the model has never seen stay.
        """
        task = _STRATEGIES[check_choice("strategy", self.strategy, _STRATEGIES)]
        X = held(X)
        batch, filling, rows, places = self._fill(X, task)
        symbols = Numbered.of(filling.codes, self.alphabet_.tolist())
        filled = with_filled(X, batch, batch.bounds[rows] + places, symbols)
        return (
            filled if self._output_kind() == "default" else self._as_columns(filled, batch)
        )

    def gap_probabilities(self, X: Any) -> Bunch:
        """Compute the distribution of each missing symbol, given all the known ones.

        Parameters
        ----------
        X : collection of sequences
            With None, NaN or a null for each missing symbol.

        Returns
        -------
        Bunch
            For each cell that ``transform`` would fill, row by row: the index of its
            ``sequence``, its ``position`` there, and a row of ``probabilities`` that
            follows ``alphabet_``.
        """
        _, filling, rows, places = self._fill(X, PROBABILITIES)
        return Bunch(sequence=rows, position=places, probabilities=filling.probabilities)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns of ``transform``.

        Parameters
        ----------
        input_features : array-like of str, default=None
            The names of the training columns.

        Returns
        -------
        ndarray of str
            Those of the training table; for sequences of any length, ``"sequence"``.
        """
        check_is_fitted(self)
        if not hasattr(self, "n_features_in_"):
            return np.array(["sequence"], object)
        return OneToOneFeatureMixin.get_feature_names_out(self, input_features)

    def _default_model(self) -> SequenceModel:
        return VLMC()

    def _as_columns(self, filled: Any, batch: Batch) -> Any:
        """Rows with the columns of ``get_feature_names_out``, for ``set_output``."""
        rows = read_rows(filled, allow_bare=False)[0]
        width = getattr(self, "n_features_in_", 0)
        if not width:
            return [[row if isinstance(row, str) else list(row)] for row in rows]
        if batch.width != width:
            raise ValueError(
                f"set_output asks for a table of {width} columns, as in fit, but X has "
                'rows of other lengths. Use set_output(transform="default").'
            )
        if self._output_kind() == "pandas" and dependencies.is_pandas_dataframe(filled):
            return filled
        return rows.tolist() if isinstance(rows, np.ndarray) else list(map(list, rows))

    def _fill(self, X: Any, task: int) -> tuple[Batch, Filling, np.ndarray, np.ndarray]:
        """Also returns the sequence of each gap, and its place there."""
        check_is_fitted(self)
        batch = read_batch(X)
        self._check_columns(X, batch)
        sequences = encode_new(batch, self.alphabet_, closed=self._is_closed)
        if self._end is None:
            sequences = _padding_as_gaps(sequences, batch.bounds)
        sequences, predictor = with_ends(sequences, self._end), self.estimator_._predictor()
        if "states" not in self._cache:
            self._cache["states"] = lattice_states(predictor, self.estimator_._end_code())
        seed = int(draw_seeds(self.random_state, 1)[0]) if task == SAMPLE else 0
        filling = fill_gaps(predictor, self._cache["states"], sequences, task, seed)
        rows = np.searchsorted(sequences.offsets, filling.positions) - 1
        return batch, filling, rows, filling.positions - sequences.offsets[rows] - 1


def _padding_as_gaps(sequences: Sequences, bounds: np.ndarray) -> Sequences:
    offsets = bounds + np.arange(len(bounds))
    places = np.repeat(sequences.offsets[1:], np.diff(offsets - sequences.offsets))
    codes = np.insert(sequences.codes, places, sequences.size + GAP)
    return replace(sequences, codes=codes, offsets=offsets)
