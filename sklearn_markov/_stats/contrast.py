"""What ``homogeneity_test`` knows of each unit: its counts and its spread."""

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array, hstack

from .._counting.on_tree import count_on
from .._counting.words import count_words
from .._encoding import Sequences
from .._kernels.contrast import Units
from .._tree.full import full_tree
from .._utils.checks import require_memory
from .entropy import require_history


def tabulate(sequences: Sequences, sizes: np.ndarray, order: int) -> tuple[Units, int]:
    """The table of units that come in groups of rising size, and its degrees of freedom."""
    counts, context_starts = _word_counts(sequences, order)
    is_measured = bool(sizes[0] > 1)
    spreads = _spreads(counts, context_starts, is_measured=is_measured)
    table = hstack([counts, spreads, spreads**2 * is_measured], "csr")
    require_memory(8 * len(sizes) * table.shape[1], "The groups' counts", "Lower order")
    rows = (table.indptr, table.indices, table.data)
    units = Units(*rows, table.sum(axis=0), context_starts, sizes.cumsum())
    return units, _degrees_of_freedom(counts, context_starts, sizes)


def _word_counts(sequences: Sequences, order: int) -> tuple[csr_array, np.ndarray]:
    """Each sequence's counts of the words, and where those of each context begin."""
    plain = sequences.weighted(None)
    words = count_words(plain, order or 1)
    require_history(words.shortened(order), order)
    shape = full_tree(words, order).shape
    counts = count_on(shape, plain, by=np.arange(len(plain))).matrix
    counts = counts[:, shape.transitions_from(order)]
    context_starts = shape.starts[shape.first_node_at(order) :]
    context_starts = context_starts - context_starts[0]
    counts.data *= _independent_shares(counts, context_starts)
    weights = sequences.each_weight / sequences.each_weight.mean()
    return csr_array(diags_array(weights) @ counts).sorted_indices(), context_starts


def _by_context(
    counts: csr_array, context_starts: np.ndarray, values: np.ndarray
) -> csr_array:
    """For each row and context, the sum of some values that run over the entries."""
    contexts = np.searchsorted(context_starts, counts.indices, "right") - 1
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    return coo_array(
        (values, (rows, contexts)), (counts.shape[0], len(context_starts) - 1)
    ).tocsr()


def _spreads(
    counts: csr_array, context_starts: np.ndarray, *, is_measured: bool
) -> csr_array:
    """The squared distance of each unit's counts from the pooled frequencies, by context.

    A group of one unit shows no spread of its own. Then it is what chance would give.
    """
    pooled = counts.sum(axis=0)
    spreads = _by_context(counts, context_starts, counts.data)
    visits, n = spreads.data, np.add.reduceat(pooled, context_starts[:-1])[spreads.indices]
    if is_measured:
        squares = _by_context(
            counts, context_starts, counts.data**2 / pooled[counts.indices]
        )
        # A unit draws the pooled frequencies towards itself, by its share of them.
        spreads.data = (n * squares.data - visits**2).clip(0) / (1 - visits / n).clip(1e-9)
    else:
        spreads.data = visits * (np.diff(context_starts) - 1)[spreads.indices]
    return spreads


def _degrees_of_freedom(
    counts: csr_array, context_starts: np.ndarray, sizes: np.ndarray
) -> int:
    units, contexts = _by_context(counts, context_starts, counts.data).nonzero()
    pairs = np.unique(
        contexts * np.int64(len(sizes)) + sizes.cumsum().searchsorted(units, "right")
    )
    return int((np.bincount(pairs // len(sizes)) - 1) @ (np.diff(context_starts) - 1))


def _independent_shares(counts: csr_array, context_starts: np.ndarray) -> np.ndarray:
    """The factor that turns each count into a number of independent observations.

    If sequences differ, k visits by one of them to a context are worth only
    k / (1 + (k - 1) * correlation). Counted in full, they would set a group of long
    sequences apart from one of short ones. The correlation is the one that explains
    Pearson's statistic of sequences against next symbols; it ignores the groups, so
    permuting them stays exact.
    """
    n_followers = np.diff(context_starts)
    context = np.repeat(np.arange(len(n_followers)), n_followers)[counts.indices]
    sequence = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    pair = np.cumsum(np.diff(sequence * len(n_followers) + context, prepend=-1) > 0) - 1
    visits = np.bincount(pair, counts.data)[pair]

    def by_context(values: np.ndarray) -> np.ndarray:
        return np.bincount(context, counts.data * values)[n_followers > 1]

    n, n_others = by_context(np.ones(counts.nnz)), by_context(1 / visits) - 1
    dfs = n_followers[n_followers > 1] - 1
    pearson = n * (
        by_context(counts.data / visits / counts.sum(axis=0)[counts.indices]) - 1
    )
    excess = np.sum(pearson - dfs * n_others * n / (n - 1))
    most_excess = np.sum(dfs * (n - by_context(visits) / n - n_others))
    # Discounting for an excess that is mere chance would bias the comparison instead.
    is_real = excess > 2 * np.sqrt(2 * np.abs(dfs @ n_others)) and most_excess > 1e-6
    correlation = min(excess / most_excess, 1) if is_real else 0
    return 1 / (1 + (visits - 1) * correlation)
