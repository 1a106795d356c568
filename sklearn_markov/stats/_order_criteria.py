"""Comparing orders by penalised, marginal and held-out likelihood."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.special import gammaln, logsumexp

from .._counting.words import WordCounts, count_words
from .._encoding import Sequences
from .._tree.grow import full_tree
from .._tree.predict import Predictor
from .._tree.select import criterion_weight
from .._tree.smooth import smooth

MOST_AUTOMATIC_ORDER = 12
_CONCENTRATIONS = 2.0 ** np.arange(-5, 3)
_FEWEST_SEQUENCES, _N_BLOCKS = 10, 20


def supported_words(sequences: Sequences) -> WordCounts:
    """Counts at the highest order whose contexts still occur twice on average."""
    deepest = min(2 * math.ceil(sequences.resolving_length) + 2, MOST_AUTOMATIC_ORDER)
    words = count_words(sequences, deepest)
    for order in range(deepest, 1, -1):
        is_full = words.digit(order - 1) < words.size
        n_contexts = np.count_nonzero(is_full & (words.shared < order))
        if 0 < 2 * n_contexts <= words.counts[is_full].sum():
            return words.shortened(order)
    return words.shortened(1)


def information_criteria(words: WordCounts, max_order: int) -> dict[str, np.ndarray]:
    """The AIC and BIC of the chain of each order, from one tree."""
    tree = full_tree(words, max_order)
    added = tree.additions(np.arange(len(tree)))
    fit, _, charged = (np.bincount(tree.depth, a, max_order + 1).cumsum() for a in added)
    return {
        name: criterion_weight(name, tree.totals[0]) * charged * (tree.size - 1)
        - 2 * np.minimum(fit, 0)
        for name in ("aic", "bic")
    }


def log_evidence(words: WordCounts, order: int, concentration: float | None) -> float:
    """The marginal likelihood of all symbols but the first, under a Dirichlet prior.

    ``words`` have a depth of ``order``, or 1 at order 0. Without a concentration,
    it is averaged over a range of them.
    """
    words = words.where(words.digit(0) < words.size).shortened(order)
    counts = words.counts.astype(np.float64)
    totals = np.add.reduceat(counts, words.group_starts(order)) if len(counts) else counts
    priors = _CONCENTRATIONS if concentration is None else np.array([concentration])

    def log_rising(values: np.ndarray, bases: np.ndarray) -> np.ndarray:
        distinct, repeats = np.unique(values, return_counts=True)
        return gammaln(bases[:, np.newaxis] + distinct) @ repeats - len(values) * gammaln(
            bases
        )

    evidences = log_rising(counts, priors) - log_rising(totals, priors * words.size)
    return float(logsumexp(evidences) - np.log(len(priors)))


def held_out_scores(
    sequences: Sequences, max_order: int, smoothing: float | str, cv: Any, groups: Any
) -> np.ndarray:
    """The mean log-likelihood of a held-out symbol at each order."""
    from sklearn.model_selection import check_cv  # slow to import

    are_splits_fixed = groups is not None or isinstance(cv, Iterable)
    if len(sequences) < _FEWEST_SEQUENCES and not are_splits_fixed:
        sequences = sequences.cut(math.ceil(_N_BLOCKS / len(sequences)))
    everyone = np.arange(len(sequences))
    totals, n_symbols = np.zeros(max_order + 1), 0.0
    for split in check_cv(cv).split(everyone, None, groups):
        train, test = (sequences.select(np.isin(everyone, everyone[i])) for i in split)
        deepest = full_tree(count_words(train, max_order or 1), max_order)
        for order in range(max_order + 1):
            tree = deepest.pruned(deepest.depth <= order)
            scores = Predictor(tree, smooth(tree, smoothing)).score(test)
            totals[order] += scores @ test.each_weight
        n_symbols += test.n_symbols
    return totals / (n_symbols or 1)
