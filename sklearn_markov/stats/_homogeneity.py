"""Testing whether two groups of sequences come from one chain."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from .._counting.on_tree import count_on
from .._counting.words import count_words
from .._encoding import read_rows
from .._kernels.pearson import WordTable, contrast, permuted_contrasts
from .._tree.grow import full_tree
from .._utils.checks import MAX_DEPTH, MAX_SURROGATES, check_integer
from .._utils.parallel import map_seeds
from .._utils.random import RandomState, draw_seeds
from ._circle import read_data
from ._entropy import require_history
from ._result import MarkovTestResult, ranked


def homogeneity_test(
    X: Any,
    Y: Any,
    order: int = 1,
    *,
    n_permutations: int = 999,
    n_jobs: int | None = None,
    random_state: RandomState = None,
    verbose: bool = False,
) -> MarkovTestResult:
    """Test that two groups of sequences have the same transition probabilities.

    Whole sequences are permuted between the groups, so differences between the
    sequences within a group do not count as evidence. The test is exact when the
    sequences of both groups are alike in length too, and approximate otherwise.

    Parameters
    ----------
    X, Y : collection of sequences
        The two groups.
    order : int, default=1
        The length of the contexts whose next symbols are compared.
    n_permutations : int, default=999
        How many permutations. The p-value is at least ``1 / (n_permutations + 1)``.
    n_jobs : int, default=None
        How many joblib workers permute. The result does not depend on it.
    random_state : int, RandomState, Generator or None, default=None
        The seed.
    verbose : bool, default=False
        Show progress.

    Returns
    -------
    MarkovTestResult
        Its ``statistic`` is Pearson's, summed over the contexts, less its
        mean and over its standard deviation. The more the sequences differ from
        each other, the less the repeats within one count. Both keep it comparable
        when sequences differ in length. High values speak against the null.

    Examples
    --------
    >>> from sklearn_markov.datasets import make_markov_chain
    >>> from sklearn_markov.stats import homogeneity_test
    >>> X = make_markov_chain(20, 100, random_state=0)
    >>> Y = make_markov_chain(20, 100, random_state=1)
    >>> homogeneity_test(X, Y, random_state=0).pvalue
    0.001
    """
    order = check_integer("order", order, 0, MAX_DEPTH)
    check_integer("n_permutations", n_permutations, 1, MAX_SURROGATES)
    smaller, larger = sorted((read_rows(Z, allow_bare=True)[0] for Z in (X, Y)), key=len)
    if len(larger) == 1:
        raise ValueError(
            "The test permutes whole sequences, and each group has only one. Pass "
            "several, or cut each into blocks with model_selection.split_sequence."
        )
    _, sequences = read_data([*smaller, *larger], allow_bare=False)
    words = count_words(sequences, order or 1)
    require_history(words.shortened(order), order)
    shape = full_tree(words, order).shape
    counts = count_on(shape, sequences, by=np.arange(len(sequences))).matrix
    counts = counts[:, shape.transitions_from(order)]
    context_starts = shape.starts[shape.first_node_at(order) :]
    context_starts = context_starts - context_starts[0]
    counts.data *= _independent_shares(counts, context_starts)
    pooled = counts.sum(axis=0)
    table = WordTable(counts.indptr, counts.indices, counts.data, context_starts, pooled)

    statistic = contrast(table, len(smaller))
    null = map_seeds(
        permuted_contrasts,
        (table, len(smaller)),
        draw_seeds(random_state, n_permutations),
        counts.nnz + 10 * (len(pooled) + len(sequences)),
        n_jobs,
        "Permutations" if verbose else None,
    )
    first, second = (
        np.add.reduceat(group.sum(axis=0), context_starts[:-1]) > 0
        for group in (counts[: len(smaller)], counts[len(smaller) :])
    )
    df = int((np.diff(context_starts) - 1)[first & second].sum())
    return ranked(statistic, np.concatenate(null), df, "permutation", sign=-1)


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
