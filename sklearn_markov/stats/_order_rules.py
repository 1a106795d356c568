"""From a test of each order to a choice of one."""

import numpy as np

from .._counting.words import WordCounts
from .._encoding import Sequences
from .._utils.checks import require_memory
from .._utils.random import RandomState, draw_seeds
from ._order_test import OrderTest
from ._surrogates import SAMPLERS

RULES = ("look-ahead", "first")
_COLUMNS = ("statistic", "pvalue", "df", "min_pvalue", "null_low", "null_high")


def run_tests(
    test: OrderTest,
    sequences: Sequences,
    levels: list[WordCounts],
    random_state: RandomState,
) -> dict[str, np.ndarray]:
    """Test each order but the last against the next, given the counts of each."""
    if sequences.weights is not None and (sequences.weights % 1).any():
        raise ValueError(
            "A test counts observations, so sample_weight must hold whole numbers. "
            "Round it, or use strategy='bic', 'aic', 'bayes' or 'cv'."
        )
    if test.strategy in SAMPLERS:
        sequences = _written_out(sequences)
    table = np.full((len(levels), len(_COLUMNS)), np.nan)
    seeds = draw_seeds(random_state, len(levels)).tolist()
    for row, words, seed in zip(table, levels[1:], seeds, strict=False):
        if len(words.with_full_contexts().counts):
            result = test.run(sequences, words, seed)
            row[:4] = result.statistic, result.pvalue, result.df, result.min_pvalue
            if result.null_distribution is not None:
                row[4:] = np.quantile(result.null_distribution, [0.025, 0.975])
    return dict(zip(_COLUMNS, table.T.copy(), strict=True))


def choose_order(pvalues: np.ndarray, level: float, rule: str) -> int:
    """The order that the p-values of orders 0, 1, ... point to."""
    rejected = pvalues <= level * (1 + 1e-12)
    if rule == "first":
        return int(np.argmin(np.append(rejected, False)))
    return int(np.flatnonzero(rejected).max(initial=-1)) + 1


def _written_out(sequences: Sequences) -> Sequences:
    """Repeat weighted sequences, in an order that follows from their content."""
    require_memory(
        20 * sequences.n_symbols, "Repeating the sequences", "Use smaller weights"
    )
    order = np.argsort(sequences.content_ranks, kind="stable")
    repeats = sequences.each_weight[order].astype(np.int64)
    return sequences.weighted(None).take(np.repeat(order, repeats))
