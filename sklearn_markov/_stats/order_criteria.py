"""Comparing orders by penalised, marginal and held-out likelihood."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.special import logsumexp

from .._counting.likelihood import information_criterion
from .._counting.words import WordCounts, count_words
from .._encoding import Sequences
from .._kernels.dirichlet import symmetric_prior, total_log_evidence
from .._tree.fit import word_depth
from .._tree.full import full_tree
from .._tree.openings import learn_openings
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
    increments = tree.increments()
    fits, n_charged = (
        np.bincount(tree.shape.depth, added, max_order + 1).cumsum()
        for added in (increments.log_likelihood, increments.n_charged)
    )
    n_parameters = n_charged * (tree.size - 1)
    return {
        name: information_criterion(name, fits.clip(max=0), n_parameters, tree.n_symbols)
        for name in ("aic", "bic")
    }


def log_evidence(words: WordCounts, order: int, concentration: float | None) -> float:
    """The marginal likelihood of all symbols but the first, under a Dirichlet prior.

    ``words`` have a depth of ``order``, or 1 at order 0. Without a concentration,
    it is averaged over a range of them.
    """
    words = words.where(words.digit(0) < words.size).with_one_break().shortened(order)
    priors = _CONCENTRATIONS.tolist() if concentration is None else [concentration]
    counts, starts = words.counts.astype(np.float64), words.group_starts(order)
    evidences = [
        total_log_evidence(symmetric_prior(prior, words.size), counts, starts)
        for prior in priors
    ]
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
        words = count_words(train, word_depth(max_order))
        deepest = full_tree(words, max_order)
        for order in range(max_order + 1):
            tree = deepest.pruned(deepest.shape.depth <= order)
            openings = learn_openings(tree, words.shortened(word_depth(order)))
            scores = smooth(tree.with_openings(openings), smoothing).score(test)
            totals[order] += scores @ test.each_weight
        n_symbols += test.n_symbols
    return totals / (n_symbols or 1)
