"""Conditional entropy."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._counting.likelihood import max_log_likelihood
from .._counting.words import WordCounts
from .._utils.checks import MAX_DEPTH, check_choice, check_integer
from .circle import read_data, words_of


def conditional_entropy(
    x: Any,
    order: int | Iterable[int],
    *,
    sample_weight: Any = None,
    circular: bool = False,
    correction: str | None = None,
) -> Any:
    """Estimate h(m), the entropy of a symbol given the m before it.

    It stops falling at the order of the chain, until the data runs thin and the
    estimate falls towards 0 whatever the source.

    Parameters
    ----------
    x : sequence or collection of sequences
        Strings of several characters are sequences, so one sequence of words is
        ``[x]``. Sequences are pooled and never joined.
    order : int or iterable of int
        One value of m, or several, such as ``range(6)``.
    sample_weight : array-like of shape (n_sequences,), default=None
        How many times each sequence counts.
    circular : bool, default=False
        Join the end of each sequence to its start.
    correction : {None, "miller-madow"}, default=None
        Add the first-order estimate of the downward bias.

    Returns
    -------
    float or ndarray
        Nats per symbol, for each order.

    Examples
    --------
    >>> from sklearn_markov.stats import conditional_entropy
    >>> conditional_entropy("aabb" * 25, range(3), circular=True).round(3)
    array([0.693, 0.693, 0.   ])
    """
    orders = list(order) if isinstance(order, Iterable) else [order]
    orders = [check_integer("order", m, 0, MAX_DEPTH) for m in orders]
    if correction is not None:
        check_choice("correction", correction, ["miller-madow"])
    words = words_of(read_data(x, sample_weight)[1], max(orders, default=0), circular)
    require_history(words, words.depth)
    entropies = {}
    for m in sorted(set(orders), reverse=True):
        words = words.shortened(m)
        entropies[m] = word_entropy(words, corrected=correction is not None)
    values = np.array([entropies[m] for m in orders])
    return values if isinstance(order, Iterable) else float(values[0])


def word_entropy(words: WordCounts, *, corrected: bool = False) -> float:
    """The entropy of a symbol given a full context; NaN if none has one."""
    words = words.with_full_contexts()
    if not len(words.counts):
        return np.nan
    counts = words.counts.astype(np.float64)
    totals = np.add.reduceat(counts, words.group_starts(words.depth))
    loss = -max_log_likelihood(counts, totals)
    return float((loss + corrected * (len(counts) - len(totals)) / 2) / counts.sum())


def require_history(words: WordCounts, order: int) -> None:
    """Refuse an order that no stretch of the data is long enough for."""
    if not len(words.with_full_contexts().counts):
        raise ValueError(
            f"order={order} needs {words.depth + 1} symbols in a row, and no sequence "
            "has that many between its gaps. Use a lower order or longer sequences."
        )
