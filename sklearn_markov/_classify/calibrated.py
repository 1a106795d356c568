"""The classifier that learns, out of fold, how far to trust each depth."""

from itertools import pairwise
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from .._base import Attributes, threaded
from .._encoding import Sequences, number_groups
from .._kernels.evidence import MAX_CLASS_DEPTH, ClassTerms
from .._models.telling import Candidates, most_frequent, rate_by_counts
from .._tree.shape import Shape
from .._utils.checks import check_choice, check_integer
from .base import SequenceClassifier, log_shares, read_targets
from .evidence import ClassCounts
from .fit import Calibrated, fit_calibrated
from .splitter import plan_folds, plan_splits
from .weighing import Weighing, Weights

_AUTO_DEPTHS = (5, 12)  # recurring words make 5 pay on little data; cost caps it at 12


class VLMCClassifierCV(SequenceClassifier):
    """Classify sequences by weighing each class's trees of every depth.

    For each class and depth, the evidence is the sequence's log-likelihood, how typical
    its words are of the class, how it starts and ends, and which symbols it has where.
    A logistic model learns what each is worth from out-of-fold values, which calibrates
    the probabilities. A sequence unlike every class gets probabilities near the priors.

    Parameters
    ----------
    max_depth : int or "auto", default="auto"
        The deepest tree, at most 32. ``"auto"`` is the depth at which contexts
        stop repeating in this much data, kept between 5 and 12.
    cv : int, splitter or iterable, default=10
        The number of folds, which keep copies, near-copies and the ``groups`` of
        ``fit`` together and involve no chance. Classes with few sequences are cut into
        pieces. A scikit-learn splitter that takes groups also gets those, and a list of
        splits is used as it is.
    class_weight : dict or "balanced", default=None
        How much each class counts in the decision.
    alphabet : iterable, default=None
        The symbols; any other then raises an error. By default, those of the
        training data.
    n_jobs : int, default=None
        How many threads fit and score. The result does not depend on it.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    depth_ : int
        The deepest tree.
    coef_ : ndarray of shape (depth + 1, 10)
        The weight of each kind of evidence at each depth, for lengths that were seen.
        The first column is the log-likelihood's; the last three are for starts, ends
        and positions.
    class_coef_ : ndarray of shape (n_classes, 10 * (depth + 1) + 1)
        Each class's corrections for the mean evidence and, last, the length.
    intercept_ : ndarray of shape (n_classes,)
        The constant in each class's score.
    class_log_prior_ : ndarray of shape (n_classes,)
        The log-probabilities for a sequence unlike every class.
    alphabet_ : ndarray of shape (n_symbols,)
        The symbols.
    n_features_in_ : int
        The length of the training sequences, if they were rows of a table.

    Examples
    --------
    >>> from sklearn_markov import VLMCClassifierCV
    >>> X = ["the cat sat on the mat", "there is nothing other than this",
    ...      "o gato sentou no tapete", "não há nada além disto"]
    >>> classifier = VLMCClassifierCV().fit(X, ["en", "en", "pt", "pt"])
    >>> classifier.predict(["that is the thing", "o tapete do gato"]).tolist()
    ['en', 'pt']
    """

    depth_: int
    coef_: np.ndarray
    class_coef_: np.ndarray
    intercept_: np.ndarray
    class_log_prior_: np.ndarray
    _shape: Shape
    _terms: ClassTerms
    _places: np.ndarray
    _placed: ClassTerms
    _n_sequences: np.ndarray
    _errors: list[np.ndarray]  # of the weights above
    _any_length: list[np.ndarray]  # the weights for other lengths, with their errors
    _lengths: np.ndarray
    _familiarity: np.ndarray

    def __init__(
        self,
        max_depth: int | str = "auto",
        *,
        cv: Any = 10,
        class_weight: Any = None,
        alphabet: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.max_depth = max_depth
        self.cv = cv
        self.class_weight = class_weight
        self.alphabet = alphabet
        self.n_jobs = n_jobs

    @threaded
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Count each class, and learn the weights out of fold.

        Parameters
        ----------
        X : collection of sequences
            Strings, lists or arrays, or a table with a sequence in each row.
        y : array-like of shape (n_sequences,)
            The class of each sequence.
        sample_weight : array-like of shape (n_sequences,), default=None
            How many times each sequence counts.
        groups : array-like of shape (n_sequences,), default=None
            Sequences with the same label, such as the sentences of one document,
            share a fold.

        Returns
        -------
        self
            The fitted classifier.
        """
        self._check_parameters()
        sequences, traits = self._read_training(X, sample_weight)
        return self._commit(
            self._learn(sequences, *read_classes(y, groups, len(sequences))), traits
        )

    def _check_parameters(self) -> None:
        if isinstance(self.max_depth, str):
            check_choice("max_depth", self.max_depth, ["auto"])
        else:
            check_integer("max_depth", self.max_depth, 0, MAX_CLASS_DEPTH)
        if isinstance(self.cv, Integral):
            check_integer("cv", self.cv, 2)

    def _learn(
        self,
        sequences: Sequences,
        classes: np.ndarray,
        targets: np.ndarray,
        groups: np.ndarray | None,
    ) -> Attributes:
        totals = np.bincount(targets, sequences.each_weight, len(classes))
        class_factors, depth = self._class_factors(classes, totals), self._depth(sequences)
        if isinstance(self.cv, Integral):
            plan = plan_folds(sequences, targets, groups, int(self.cv))
        else:
            plan = plan_splits(sequences, targets, groups, self.cv)
        log_prior = log_shares(totals * class_factors)
        counts, weighing, _ = fit_calibrated(plan, depth, log_prior, class_factors)
        return {
            "classes_": classes,
            "alphabet_": sequences.alphabet,
            "depth_": depth,
            "coef_": weighing.usual.shared,
            "class_coef_": weighing.usual.by_class,
            "intercept_": weighing.usual.intercept,
            "class_log_prior_": log_prior,
            "_shape": counts.shape,
            "_terms": counts.terms,
            "_places": counts.places,
            "_placed": counts.placed,
            "_n_sequences": counts.n_sequences,
            "_errors": list(weighing.usual[3:]),
            "_any_length": list(weighing.any_length),
            "_lengths": weighing.lengths,
            "_familiarity": weighing.familiarity,
        }

    def _depth(self, sequences: Sequences) -> int:
        if self.max_depth == "auto":
            return int(np.clip(sequences.resolving_length + 1, *_AUTO_DEPTHS))
        return int(self.max_depth)

    def _class_factors(self, classes: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """Class weights, scaled to leave the total weight of the data unchanged."""
        if not isinstance(self.class_weight, dict | None):
            check_choice("class_weight, unless a dict,", self.class_weight, ["balanced"])
            factors = 1 / np.where(totals > 0, totals, np.inf)
        else:
            factors = compute_class_weight(self.class_weight, classes=classes, y=classes)
        if not (np.isfinite(factors).all() and factors.min() >= 0 < factors @ totals):
            raise ValueError(
                "class_weight must hold finite numbers of at least 0, and not zero for "
                f"every class; got {self.class_weight!r}."
            )
        return factors * (totals.sum() / (factors @ totals))

    def _model(self) -> Calibrated:
        if "counts" not in self._cache:
            terms, placed = (
                ClassTerms(*(np.require(array, requirements="W") for array in own))
                for own in (self._terms, self._placed)
            )
            self._cache["counts"] = ClassCounts(
                self._shape, terms, self._places, placed, self._n_sequences, self.depth_
            )
        usual = Weights(self.coef_, self.class_coef_, self.intercept_, *self._errors)
        weighing = Weighing(
            usual, Weights(*self._any_length), self._lengths, self._familiarity
        )
        return Calibrated(self._cache["counts"], weighing, self.class_log_prior_)

    def _decide(self, sequences: Sequences) -> np.ndarray:
        return self._model().decide(sequences)

    def _shares(self, sequences: Sequences) -> tuple[np.ndarray, np.ndarray]:
        return self._model().shares(sequences)

    def _bytes_to_explain_a_symbol(self) -> int:
        return 32 * self.class_coef_.size

    def _candidates(self, most: int, n: int) -> tuple[Candidates, list[Shape]]:
        counts, shape, size = self._model().counts, self._shape, len(self.alphabet_)
        is_plain = (shape.followers < size) & (shape.symbol[shape.transition_nodes] < size)
        words = np.flatnonzero(is_plain)  # without the start or the end
        by_class = counts.matrix[words].tocsc()
        chosen, frequencies = [], []
        for total, (lo, hi) in zip(
            counts.n_symbols, pairwise(by_class.indptr), strict=True
        ):
            top = lo + most_frequent(by_class.data[lo:hi], most)
            chosen.append(words[by_class.indices[top]])
            frequencies.append(by_class.data[top] / total)
        candidates = Candidates.of(chosen, frequencies)
        rate_by_counts(
            candidates, counts.matrix, len(shape.followers) + shape.transition_nodes
        )
        return candidates, [shape] * len(chosen)


def read_classes(
    y: Any, groups: Any, n_sequences: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """The classes, and the number of each sequence's class and group."""
    classes, targets = np.unique(read_targets(y, n_sequences), return_inverse=True)
    return classes, targets, None if groups is None else number_groups(groups, n_sequences)
