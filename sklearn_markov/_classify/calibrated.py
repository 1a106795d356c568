"""The classifier that learns, out of fold, how far to trust each depth."""

from itertools import pairwise
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from .._base import Attributes
from .._encoding import Sequences, number_groups
from .._kernels.evidence import MAX_CLASS_DEPTH, N_KINDS, RATIO, ClassTerms
from .._tree.shape import Shape
from .._utils.checks import check_choice, check_integer
from .base import (
    SequenceClassifier,
    log_shares,
    read_targets,
)
from .counts import FEATURES_AT_A_TIME, ClassCounts, known_lengths, terms_of
from .folds import plan_folds, plan_splits
from .out_of_fold import evidence_of_a_twin, score_out_of_fold
from .telling import Candidates, most_frequent, rate_by_counts
from .weighing import Weights, damping, learn_weights

_AUTO_DEPTHS = (5, 12)


class VLMCClassifierCV(SequenceClassifier):
    """Classify sequences by weighing each class's trees of every depth.

    For each class and depth, the evidence is the sequence's log-likelihood and how
    typical its words are of the class. A logistic model learns what each is worth
    from out-of-fold values, which calibrates the probabilities and removes the
    advantage of classes with more data. The data is counted once, and each fold
    is subtracted in turn.

    Parameters
    ----------
    max_depth : int or "auto", default="auto"
        The deepest tree, at most 32. ``"auto"`` is the depth at which contexts
        stop repeating in this much data, kept between 5 and 12.
    cv : int, splitter or iterable, default=10
        The number of folds, which keep copies, near-copies and the ``groups`` of
        ``fit`` together and involve no chance. Only a class that is a single group,
        or a single sequence, is divided. A scikit-learn splitter that takes groups
        also gets those, and a list of splits is used as it is.
    class_weight : dict or "balanced", default=None
        How much each class counts in the decision.
    alphabet : iterable, default=None
        The symbols; any other then raises an error. By default, those of the
        training data.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    depth_ : int
        The deepest tree.
    coef_ : ndarray of shape (depth + 1, 6)
        The weight of each kind of evidence at each depth. The first column is the
        log-likelihood's.
    class_coef_ : ndarray of shape (n_classes, 6 * (depth + 1) + 1)
        Each class's corrections for the mean evidence and, last, the length.
    intercept_ : ndarray of shape (n_classes,)
        The constant in each class's score.
    class_log_prior_ : ndarray of shape (n_classes,)
        The log-probabilities for a sequence with no known symbol.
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
    _shortest: int
    _shape: Shape
    _terms: ClassTerms

    def __init__(
        self,
        max_depth: int | str = "auto",
        *,
        cv: Any = 10,
        class_weight: Any = None,
        alphabet: Any = None,
    ) -> None:
        self.max_depth = max_depth
        self.cv = cv
        self.class_weight = class_weight
        self.alphabet = alphabet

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
        if isinstance(self.max_depth, str):
            check_choice("max_depth", self.max_depth, ["auto"])
        else:
            check_integer("max_depth", self.max_depth, 0, MAX_CLASS_DEPTH)
        if isinstance(self.cv, Integral):
            check_integer("cv", self.cv, 2)
        sequences, traits = self._read_training(X, sample_weight)
        y = read_targets(y, len(sequences))
        classes, targets = np.unique(y, return_inverse=True)
        groups = None if groups is None else number_groups(groups, len(sequences))
        totals = np.bincount(targets, sequences.each_weight)
        class_factors = self._class_factors(classes, totals)
        depth = self._depth(sequences)
        if isinstance(self.cv, Integral):
            plan = plan_folds(sequences, targets, groups, int(self.cv))
        else:
            plan = plan_splits(sequences, targets, groups, self.cv)

        counts, lists = ClassCounts.of(plan.sequences, plan.targets, len(classes), depth)
        prior = _prior(depth, totals * class_factors)
        held_out = score_out_of_fold(counts, lists, plan, class_factors)
        weights = learn_weights(held_out, prior, evidence_of_a_twin(counts, lists, plan))
        fitted: Attributes = {
            "classes_": classes,
            "alphabet_": sequences.alphabet,
            "depth_": depth,
            "coef_": weights.shared.reshape(-1, N_KINDS),
            "class_coef_": weights.by_class,
            "intercept_": weights.intercept,
            "class_log_prior_": prior.intercept,
            "_shortest": weights.shortest,
            "_shape": counts.shape,
            "_terms": counts.terms,
        }
        return self._commit(fitted, traits)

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

    def _counts(self) -> ClassCounts:
        if "counts" not in self._cache:
            terms = ClassTerms(*(np.require(a, requirements="W") for a in self._terms))
            self._cache["counts"] = ClassCounts(
                self._shape, terms, len(self.classes_), self.depth_
            )
        return self._cache["counts"]

    def _weights(self) -> Weights:
        return Weights(
            self.coef_.ravel(), self.class_coef_, self.intercept_, self._shortest
        )

    def _intercepts(self, lengths: np.ndarray) -> np.ndarray:
        return np.where(lengths[:, np.newaxis] > 0, self.intercept_, self.class_log_prior_)

    def _decide(self, sequences: Sequences) -> np.ndarray:
        lengths = known_lengths(sequences)
        costs = np.cumsum(self.class_coef_.size + self.coef_.size * lengths)
        cuts = np.flatnonzero(np.diff(costs // FEATURES_AT_A_TIME)) + 1
        scores = np.empty((len(sequences), len(self.classes_)))
        for part in np.split(np.arange(len(sequences)), cuts):
            lists = terms_of(self._shape, sequences.take(part), self.depth_)
            scores[part] = self._weights().apply(
                self._counts().evidence(lists), lengths[part]
            )
        return scores * damping(lengths, self._shortest)[:, np.newaxis] + self._intercepts(
            lengths
        )

    def _shares(self, sequences: Sequences) -> tuple[np.ndarray, np.ndarray]:
        lists = terms_of(self._shape, sequences, self.depth_, by_position=True)
        is_known = sequences.codes < sequences.size
        shares = self._weights().apply(self._counts().evidence(lists), is_known)
        lengths = known_lengths(sequences)
        shares[:-1] *= sequences.by_position(damping(lengths, self._shortest))[
            :, np.newaxis
        ]
        return shares, self._intercepts(lengths)

    def _bytes_to_explain_a_symbol(self) -> int:
        return 24 * self.class_coef_.size

    def _candidates(self, most: int, n: int) -> tuple[Candidates, list[Shape]]:
        counts, shape = self._counts(), self._shape
        by_class = counts.matrix[: len(shape.followers)].tocsc()
        chosen, frequencies = [], []
        for size, (lo, hi) in zip(
            counts.class_sizes, pairwise(by_class.indptr), strict=True
        ):
            top = lo + most_frequent(by_class.data[lo:hi], most)
            chosen.append(by_class.indices[top])
            frequencies.append(by_class.data[top] / size)
        candidates = Candidates.of(chosen, frequencies)
        rate_by_counts(
            candidates, counts.matrix, len(shape.followers) + shape.transition_nodes
        )
        return candidates, [shape] * len(chosen)


def _prior(depth: int, class_weights: np.ndarray) -> Weights:
    """The weights before any learning: equal ones on the word ratios of every depth."""
    shared = np.zeros((depth + 1, N_KINDS))
    shared[:, RATIO] = 3 / (depth + 1)
    by_class = np.zeros((len(class_weights), shared.size + 1))
    return Weights(shared.ravel(), by_class, log_shares(class_weights))
