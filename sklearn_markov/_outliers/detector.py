"""The outlier detector."""

from collections.abc import Collection
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin
from sklearn.utils import Bunch

from .._base import threaded
from .._encoding import Sequences
from .._kernels.threads import in_threads
from .._models.base import SequenceModel
from .._models.interpolated import InterpolatedMarkovModel
from .._models.meta import ModelBased
from .._utils.checks import check_choice
from .folds import N_FOLDS, Folds, without
from .measures import END, MEASURES, STEP, Reference
from .panel import Panel
from .scales import ROUNDING, Scales, oddness, tail_shares, threshold

_END = "(end)"
_REASONS = ("step", "end", "length", "mix", "mean")  # the most specific first


class MarkovOutlierDetector(OutlierMixin, ModelBased):
    """Find sequences with a wrong step, a missing end, or an odd mix or length.

    Each measure is compared with those of training sequences of similar length, and the
    results are added. Their p-values hold for new sequences from the training data's
    source. A sequence that occurred once in training is scored by a model that has not
    seen it, so the training data may hold outliers.

    Parameters
    ----------
    estimator : sequence model, default=None
        The model of normal sequences; by default :class:`InterpolatedMarkovModel`. If it
        has no ``end``, it is given ``"(end)"``.
    contamination : float, default=0.05
        The share of the training data that ``predict`` calls outliers, up to 0.5; less
        where copies of one sequence straddle the threshold. P-values do not depend on it.
    measures : "all" or collection of str, default="all"
        What counts as odd: ``"step"`` (the most surprising symbol), ``"end"`` (the surprise
        of stopping there), ``"mean"`` (the mean surprise), ``"mix"`` (the shares of the
        symbols) and ``"length"``. For windows cut from a longer record, leave out
        ``"end"`` and ``"length"``.
    n_jobs : int, default=None
        How many threads fit and score. The result does not depend on it.

    Attributes
    ----------
    offset_ : float
        The score below which a sequence is an outlier.
    estimators_ : list of sequence models
        Five, each fitted without a fifth of the rare sequences. A sequence's content
        decides which one scores it.
    alphabet_ : ndarray of shape (n_symbols,)
        The symbols, with the end.
    n_features_in_ : int
        The length of the training sequences, if they were rows of a table.

    Examples
    --------
    >>> from sklearn_markov import MarkovOutlierDetector
    >>> normal = [["open", *["read"] * n, "close"] for n in range(1, 6)] * 40
    >>> detector = MarkovOutlierDetector().fit(normal)
    >>> new = [["open", "read", "close"], ["open", "read"], ["open", "kill", "close"]]
    >>> detector.predict(new).tolist()
    [1, -1, -1]
    >>> [found.positions[:1].tolist() for found in detector.explain(new)]
    [[], [2], [1]]
    """

    offset_: float
    estimators_: list[SequenceModel]
    _references: list[Any]
    _folds: Any
    _scales: Any
    _is_used: np.ndarray  # by measure
    _calibration: np.ndarray  # sorted oddness out of fold, and the p-value up to each

    def __init__(
        self,
        estimator: Any = None,
        *,
        contamination: float = 0.05,
        measures: Any = "all",
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.contamination = contamination
        self.measures = measures
        self.n_jobs = n_jobs

    @threaded
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn what is normal.

        Parameters
        ----------
        X : collection of sequences
            Whole sequences, most of them normal. No p-value can be below one over their
            number plus one.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_sequences,), default=None
            How many times each sequence counts, if all are whole numbers; otherwise,
            sampling weights.

        Returns
        -------
        self
            The fitted detector.
        """
        is_used = self._check_parameters()
        sequences, traits = self._read_training(X, sample_weight)
        distinct, n_observed = sequences.distinct()
        if n_observed.sum() < 3:
            raise ValueError(
                f"X has {n_observed.sum():.0f} sample(s), too few to tell what is normal. "
                "Cut a long sequence into blocks with model_selection.split_sequence."
            )
        folds, weights = Folds.of(distinct), distinct.each_weight
        held_out = folds.calibrating(distinct, n_observed)
        rests = [without(distinct, n_observed, held_out == k) for k in range(N_FOLDS)]
        fit_model = partial(self._fit_model, traits=traits)
        models = in_threads(fit_model, rests, N_FOLDS * len(distinct.codes))
        panel = Panel(folds, models, list(map(Reference.of, rests)))
        values, lengths = panel.measure(distinct, held_out)[0], distinct.lengths
        scales = Scales.of(values, lengths, weights)
        as_new = oddness(scales.standardise(values, lengths), is_used)
        values[n_observed > 1] = panel.measure(distinct.select(n_observed > 1))[0]
        as_scored = oddness(scales.standardise(values, lengths), is_used)
        as_scored += folds.tie_breaks(distinct)
        fit = {
            "alphabet_": sequences.alphabet,
            "offset_": -threshold(as_scored, weights, self.contamination),
            "estimators_": panel.models,
            "_folds": folds,
            "_references": panel.references,
            "_scales": scales,
            "_is_used": is_used,
            # Or a common sequence that scores a hair above itself would lose its weight.
            "_calibration": tail_shares(np.maximum(as_new, as_scored), weights),
        }
        return self._commit(fit, traits)

    @threaded
    def score_samples(self, X: Any) -> np.ndarray:
        """Compute how normal each sequence is.

        Parameters
        ----------
        X : collection of sequences
            Whole sequences.

        Returns
        -------
        ndarray of shape (n_sequences,)
            About 0 for a typical sequence, and the lower the odder.
        """
        return -self._oddness(self._read_new(X))

    def decision_function(self, X: Any) -> np.ndarray:
        """Compute the scores less ``offset_``.

        Parameters
        ----------
        X : collection of sequences
            Whole sequences.

        Returns
        -------
        ndarray of shape (n_sequences,)
            Negative for outliers.
        """
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> np.ndarray:
        """Tell which sequences are outliers, by ``contamination``.

        Parameters
        ----------
        X : collection of sequences
            Whole sequences.

        Returns
        -------
        ndarray of shape (n_sequences,)
            -1 for an outlier and 1 for the others.
        """
        return np.where(self.decision_function(X) < 0, -1, 1)

    @threaded
    def pvalues(self, X: Any) -> np.ndarray:
        """Compute the chance that a normal sequence is at least as odd as each of these.

        Parameters
        ----------
        X : collection of sequences
            Whole sequences.

        Returns
        -------
        ndarray of shape (n_sequences,)
            Flagging those at or below a level gives at most about that share of false
            alarms.
        """
        return self._pvalues(self._oddness(self._read_new(X)))

    @threaded
    def explain(self, X: Any) -> list[Bunch]:
        """Show where and how each sequence is odd.

        Parameters
        ----------
        X : collection of sequences
            Whole sequences.

        Returns
        -------
        list of Bunch
            For each sequence: its ``pvalue``; the ``measures`` by name, on a scale where
            0 is typical and at most a tenth of normal sequences pass 1; the ``reason``,
            which is the most specific of the largest, or None if none passes 1 and it is
            no outlier; the ``surprise`` (minus the log-probability) of each symbol and
            then of the end; and the ``positions`` at which that passes 1 on the same scale,
            worst first. A position equal to the length of the sequence is its end.
        """
        sequences = self._read_new(X)
        values, surprise = self._panel().measure(sequences)
        zeros, units = Scales(*self._scales).at(sequences.lengths)
        standardised = (values - zeros) / units
        odd = oddness(standardised, self._is_used)
        verdicts = zip(self._pvalues(odd).tolist(), odd + 1e-9 > -self.offset_, strict=True)
        limits = np.where(self._is_used, zeros + units, np.inf)
        names = np.compress(self._is_used, MEASURES).tolist()
        measures = standardised[:, self._is_used].tolist()
        return [
            _explanation(*verdict, dict(zip(names, row, strict=True)), own, limit)
            for verdict, row, own, limit in zip(
                verdicts, measures, sequences.split(surprise), limits, strict=True
            )
        ]

    def _check_parameters(self) -> np.ndarray:
        """Also returns which measures are used."""
        share, names = self.contamination, self.measures
        if not (isinstance(share, Real) and 0 < float(share) <= 0.5):
            raise ValueError(
                f"contamination must be above 0 and at most 0.5, got {share!r}."
            )
        if isinstance(names, str) or not isinstance(names, Collection) or not len(names):
            names = [names]
        names = [check_choice("measures", name, ("all", *MEASURES)) for name in names]
        return np.isin(MEASURES, names) | ("all" in names)

    def _default_model(self) -> SequenceModel:
        return InterpolatedMarkovModel()

    def _template(self) -> Any:
        model = super()._template()
        return model.set_params(end=_END) if model.end is None else model

    def _panel(self) -> Panel:
        references = [Reference(*parts) for parts in self._references]
        return Panel(Folds(*self._folds), self.estimators_, references)

    def _oddness(self, sequences: Sequences) -> np.ndarray:
        panel = self._panel()
        _, rows, inverse = np.unique(sequences.hashes(panel.folds.ranks), True, True)
        distinct = sequences.take(rows)
        values, _ = panel.measure(distinct)
        standardised = Scales(*self._scales).standardise(values, distinct.lengths)
        tie_breaks = panel.folds.tie_breaks(distinct)
        return (oddness(standardised, self._is_used) + tie_breaks)[inverse]

    def _pvalues(self, values: np.ndarray) -> np.ndarray:
        edges, shares = self._calibration
        return shares[np.searchsorted(edges[:-1], values - ROUNDING)]


def _explanation(
    pvalue: float,
    is_outlier: bool,
    measures: dict[str, float],
    surprise: np.ndarray,
    limits: np.ndarray,
) -> Bunch:
    positions = np.flatnonzero(
        np.append(surprise[:-1] > limits[STEP], surprise[-1] > limits[END])
    )
    largest = max(measures.values())
    least = largest / 2 if is_outlier and 0 < largest <= 1 else max(largest / 2, 1)
    return Bunch(
        pvalue=pvalue,
        reason=next((name for name in _REASONS if measures.get(name, 0) > least), None),
        measures=measures,
        positions=positions[np.argsort(-surprise[positions], kind="stable")],
        surprise=surprise,
    )
