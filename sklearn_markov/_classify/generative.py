"""A context tree for each class, and Bayes' rule."""

import math
import statistics
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.utils import Bunch, Tags
from sklearn.utils.multiclass import unique_labels

from .._base import Attributes, threaded
from .._counting.words import merge_counts
from .._encoding import (
    Sequences,
    label_codes,
)
from .._kernels.threads import in_threads, n_threads
from .._models.base import criterion_on
from .._models.incremental import (
    Counted,
    count,
    counts_of,
    if_it_keeps_counts,
    on_one_alphabet,
)
from .._models.joint import joint_scores, shared_unseen_score
from .._models.telling import Candidates, rated_candidates
from .._models.vlmc import VLMC, describe_vlmc
from .._tree.error import score_errors
from .._tree.fit import CRITERIA, TreeSettings, fit_tree, whole_path
from .._tree.grow import Source
from .._tree.shape import Shape
from .._tree.smooth import SMOOTHINGS
from .._utils.checks import are_probabilities, check_amount
from .._utils.random import RandomState
from .._utils.ranges import members_of
from .base import (
    SequenceClassifier,
    log_shares,
    moderation,
    read_targets,
    top_two,
)

Shard = tuple[Any, float, Counted]  # a class label, its weight and its counts


class VLMCClassifier(SequenceClassifier):
    """Classify sequences by their likelihood under a context tree for each class.

    Its probabilities allow for the error in the trees' estimates, but not for a model that
    is wrong. :class:`VLMCClassifierCV` is calibrated, and usually more accurate.

    Parameters
    ----------
    cutoff : "auto", "mdl", "bic", "aic", "smc" or float, default="auto"
        How hard to prune, as in :class:`VLMC`. ``"auto"`` prunes about as much as
        chance explains: ``0.85 * log(n / 20)``, or ``0.55 * log(n / 20)`` with
        ``"ctm"``, for ``n`` symbols in the median class. The criteria describe a
        source well, but drop the rare contexts that tell sources apart.
    method : {"context", "ctm"}, default="context"
        How the trees are selected.
    max_depth : int, default=None
        The longest context. With a limit, the classifier has ``partial_fit``.
    min_count : float, default=2
        How often a word must occur in a class to be a node.
    smoothing : "kneser-ney", "witten-bell" or float, default="kneser-ney"
        How counts become probabilities. Adding a constant favours the class with
        the most data.
    alphabet : iterable, default=None
        The symbols; any other then raises an error. By default, those of all the
        training data.
    class_prior : array-like of shape (n_classes,), default=None
        The probability of each class, in the order of ``classes_``. By default,
        its share of the training sequences.
    balance : bool, default=True
        Prune a class with more symbols than the median class as if it had no more,
        by raising its cutoff in proportion. Otherwise it gets the larger tree,
        which fits every sequence better, and wins most of them.
    renewal_symbol : label, default=None
        For ``cutoff="smc"``, as in :class:`VLMC`.
    n_resamples : int, default=100
        For ``cutoff="smc"``, as in :class:`VLMC`.
    n_jobs : int, default=None
        As in :class:`VLMC`.
    random_state : int, RandomState, Generator or None, default=None
        For ``cutoff="smc"``: the seed.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    estimators_ : list of VLMC
        The model of each class, all over one alphabet.
    class_count_ : ndarray of shape (n_classes,)
        The weighted number of training sequences in each class.
    class_log_prior_ : ndarray of shape (n_classes,)
        The log-probability of each class.
    alphabet_ : ndarray of shape (n_symbols,)
        The symbols.
    n_features_in_ : int
        The length of the training sequences, if they were rows of a table.

    References
    ----------
    da Matta. Algorithms for estimation of variable length Markov chains and
    applications. Extended abstract, on telling Brazilian from European Portuguese.

    Examples
    --------
    >>> from sklearn_markov import VLMCClassifier
    >>> X = ["ab" * 20, "ba" * 20, "aabb" * 10, "bbaa" * 10]
    >>> y = ["single", "single", "double", "double"]
    >>> VLMCClassifier().fit(X, y).predict(["babab", "abbaab"]).tolist()
    ['single', 'double']
    """

    estimators_: list[VLMC]
    class_count_: np.ndarray
    class_log_prior_: np.ndarray

    def __init__(
        self,
        cutoff: float | str = "auto",
        *,
        method: str = "context",
        max_depth: int | None = None,
        min_count: float = 2,
        smoothing: float | str = "kneser-ney",
        alphabet: Any = None,
        class_prior: Any = None,
        balance: bool = True,
        renewal_symbol: Any = None,
        n_resamples: int = 100,
        n_jobs: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.cutoff = cutoff
        self.method = method
        self.max_depth = max_depth
        self.min_count = min_count
        self.smoothing = smoothing
        self.alphabet = alphabet
        self.class_prior = class_prior
        self.balance = balance
        self.renewal_symbol = renewal_symbol
        self.n_resamples = n_resamples
        self.n_jobs = n_jobs
        self.random_state = random_state

    @threaded
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit a tree to each class.

        Parameters
        ----------
        X : collection of sequences
            Strings, lists or arrays, or a table with a sequence in each row.
        y : array-like of shape (n_sequences,)
            The class of each sequence.
        sample_weight : array-like of shape (n_sequences,), default=None
            How many times each sequence counts.

        Returns
        -------
        self
            The fitted classifier.
        """
        self._check_parameters()
        sequences, traits = self._read_training(X, sample_weight)
        classes, parts = _by_class(sequences, y)
        models = self._fit_models(parts, sequences.alphabet, traits)
        weights = np.array([part.n_sequences for part in parts])
        return self._commit(self._assemble(classes, weights, models), traits)

    @if_it_keeps_counts
    @threaded
    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> Self:
        """Learn from more sequences, with the result of one ``fit`` on them all.

        Parameters
        ----------
        X : collection of sequences
            New sequences, which may bring new symbols and new classes.
        y : array-like of shape (n_sequences,)
            The class of each sequence.
        classes : array-like, default=None
            Classes to list in ``classes_`` even before they occur.
        sample_weight : array-like of shape (n_sequences,), default=None
            How many times each sequence counts.

        Returns
        -------
        self
            The fitted classifier.
        """
        self._check_parameters()
        depth: Any = self.max_depth
        resumes = hasattr(self, "classes_")
        sequences, traits = self._read_training(X, sample_weight, resumes=resumes)
        shards = self._shards(depth) if resumes else []
        for label, part in zip(*_by_class(sequences, y), strict=True):
            shards.append((label, part.n_sequences, count(part, depth)))
        if classes is not None:
            nothing = count(sequences.select(np.zeros(len(sequences), bool)), depth)
            shards += [(label, 0.0, nothing) for label in np.asarray(classes)]
        return self._commit(self._pool(shards, traits), traits)

    def cutoff_path(self, X: Any, y: Any, sample_weight: Any = None) -> dict[Any, Bunch]:
        """Compute, for each class, every tree that some cutoff gives.

        The classifier need not be fitted, and is left as it was.

        Parameters
        ----------
        X : collection of sequences
            The training sequences.
        y : array-like of shape (n_sequences,)
            The class of each sequence.
        sample_weight : array-like of shape (n_sequences,), default=None
            How many times each sequence counts.

        Returns
        -------
        dict
            From each class to its path, as :meth:`VLMC.cutoff_path` gives it. The
            cutoffs are those of ``estimators_``, after any ``balance``.
        """
        settings = self._tree_settings()
        classes, parts = _by_class(self._read_training(X, sample_weight)[0], y)
        paths = (Bunch(**whole_path(part, settings).table) for part in parts)
        return dict(zip(classes.tolist(), paths, strict=True))

    @threaded
    def predict_joint_log_proba(self, X: Any) -> np.ndarray:
        """Compute the log-likelihood plus the log prior of each class.

        Parameters
        ----------
        X : collection of sequences
            The sequences to classify.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            Columns follow ``classes_``.
        """
        return self._joint(self._read_new(X))

    def aic(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Add up the AIC of each class's tree on the sequences of that class.

        Parameters
        ----------
        X : collection of sequences
            Usually the training data.
        y : array-like of shape (n_sequences,)
            The class of each sequence.
        sample_weight : array-like of shape (n_sequences,), default=None
            How many times each sequence counts.

        Returns
        -------
        float
            Lower is better.
        """
        return self._criterion("aic", X, y, sample_weight)

    def bic(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Add up the BIC of each class's tree on the sequences of that class.

        Parameters
        ----------
        X : collection of sequences
            Usually the training data.
        y : array-like of shape (n_sequences,)
            The class of each sequence.
        sample_weight : array-like of shape (n_sequences,), default=None
            How many times each sequence counts.

        Returns
        -------
        float
            Lower is better.
        """
        return self._criterion("bic", X, y, sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # On a hundred transitions, a criterion prunes every class to order 0.
        tags.classifier_tags.poor_score = self.cutoff in CRITERIA
        return tags

    def _check_parameters(self) -> None:
        self._tree_settings()
        check_amount("smoothing", self.smoothing, SMOOTHINGS)

    def _tree_settings(self, median: float = 1.0, size: float = 0.0) -> TreeSettings:
        """For a class of ``size`` symbols, where the median class has ``median``."""
        cutoff = check_amount("cutoff", self.cutoff, ("auto", *CRITERIA))
        if cutoff == "auto":
            slope = 0.55 if self.method == "ctm" else 0.85
            cutoff = slope * math.log(max(median / 20, 1))
        scale = max(size / median, 1.0) if self.balance else 1.0
        return TreeSettings.of(self, cutoff, scale)

    def _fit_models(
        self, parts: Sequence[Source], alphabet: np.ndarray, traits: Attributes
    ) -> list[VLMC]:
        """Each class's model, with the cutoff that gives its tree if it is refitted."""
        sizes = [part.n_symbols for part in parts]
        median = statistics.median_low([size for size in sizes if size] or [1.0])
        names = self.get_params().keys() & VLMC().get_params().keys() - {"cutoff"}
        shared = {name: getattr(self, name) for name in names}

        def fit(part: Source) -> VLMC:
            fitted = fit_tree(part, self._tree_settings(median, part.n_symbols))
            learnt = describe_vlmc(fitted, alphabet, self.smoothing)
            return VLMC(fitted.cutoff, **shared)._commit(learnt, traits)

        # A class with most of the data needs all threads, and resamples draw seeds in turn.
        is_even = max(sizes) * n_threads(sum(sizes)) < 1.25 * sum(sizes)
        return in_threads(fit, parts, sum(sizes) * (is_even and self.cutoff != "smc"))

    def _assemble(
        self, classes: np.ndarray, weights: np.ndarray, models: list[VLMC]
    ) -> Attributes:
        prior = weights
        if self.class_prior is not None:
            prior = np.asarray(self.class_prior, dtype=np.float64)
            if prior.shape != weights.shape or not are_probabilities(prior):
                raise ValueError(
                    f"class_prior must hold {len(classes)} probabilities that sum to "
                    f"1, one for each of {classes.tolist()}; got {self.class_prior!r}."
                )
        return {
            "classes_": classes,
            "class_count_": weights,
            "class_log_prior_": log_shares(prior),
            "estimators_": models,
            "alphabet_": models[0].alphabet_,
        }

    def _shards(self, max_depth: Any) -> list[Shard]:
        counted = (counts_of(model, max_depth) for model in self.estimators_)
        return list(zip(self.classes_, self.class_count_, counted, strict=True))

    def _pool(self, shards: list[Shard], traits: Attributes) -> Attributes:
        labels, weights, counted = zip(*shards, strict=True)
        classes = unique_labels(*([label] for label in labels))
        inverse = np.searchsorted(classes, labels)
        counts, alphabet = on_one_alphabet(counted, traits)
        pooled = [merge_counts([counts[i] for i in rows]) for rows in members_of(inverse)]
        models = self._fit_models(pooled, alphabet, traits)
        return self._assemble(classes, np.bincount(inverse, weights), models)

    def _merged(self, models: Sequence[Self], traits: Attributes) -> Attributes:
        shards = [shard for model in models for shard in model._shards(self.max_depth)]
        return self._pool(shards, traits)

    def _criterion(self, name: str, X: Any, y: Any, sample_weight: Any) -> float:
        sequences = self._read_weighted(X, sample_weight)
        labels = read_targets(y, len(sequences)).tolist()
        codes = label_codes(labels, self.classes_)
        if codes.max() > len(self.classes_):
            raise ValueError(
                f"y holds the class {labels[codes.argmax()]!r}, which was not seen in "
                "fit. Pass the training labels."
            )
        return sum(
            criterion_on(model, name, sequences.take(rows))
            for model, rows in zip(
                self.estimators_, members_of(codes, len(self.classes_)), strict=True
            )
        )

    def _training_criterion(self, name: str) -> float:
        return sum(model._training_criterion(name) for model in self.estimators_)

    def _joint(self, sequences: Sequences) -> np.ndarray:
        return joint_scores(self.estimators_, self.class_log_prior_, sequences)

    def _rank(self, sequences: Sequences) -> np.ndarray:
        return self._or_priors(self._joint(sequences))

    def _decide(self, sequences: Sequences) -> np.ndarray:
        joint = self._joint(sequences)
        return self._or_priors(joint * self._moderation(sequences, joint))

    def _or_priors(self, scores: np.ndarray) -> np.ndarray:
        """Without smoothing, every class may rule a sequence out."""
        scores[np.isneginf(scores).all(axis=1)] = self.class_log_prior_
        return scores

    def _moderation(self, sequences: Sequences, joint: np.ndarray) -> np.ndarray:
        """For each sequence, the factor that allows for the error of its two best trees."""
        errors, n = np.zeros((2, 2 * len(sequences))), len(sequences)

        def write(k: int) -> None:
            errors[:, rows[k]] = score_errors(
                self.estimators_[k]._tree, sequences.take(rows[k] % n)
            )

        rows = members_of(top_two(joint).ravel())
        in_threads(
            write, (k for k, own in enumerate(rows) if len(own)), len(sequences.codes)
        )
        variances, biases = errors.reshape(2, 2, -1)
        # The class with less data scores lower, which must not pass for evidence. And a
        # context that pruning kept for its chance gain is further off than its counts say.
        variance = 2 * variances.sum(axis=0) + (biases[0] - biases[1]) ** 2
        return moderation(variance)[:, np.newaxis]

    def _shares(self, sequences: Sequences) -> tuple[np.ndarray, np.ndarray]:
        unseen = shared_unseen_score(self.estimators_)
        shares = [
            model._predictor().score_positions(sequences, unseen)
            for model in self.estimators_
        ]
        factors = self._moderation(sequences, self._joint(sequences))
        along = np.append(sequences.by_position(factors[:, 0]), 0.0)[:, np.newaxis]
        return along * np.column_stack(shares), factors * self.class_log_prior_

    def _candidates(self, most: int, n: int) -> tuple[Candidates, list[Shape]]:
        return rated_candidates(self.estimators_, most, n)


def _by_class(sequences: Sequences, y: Any) -> tuple[np.ndarray, list[Sequences]]:
    classes, codes = np.unique(read_targets(y, len(sequences)), return_inverse=True)
    return classes, [sequences.take(rows) for rows in members_of(codes)]
