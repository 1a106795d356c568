"""Testing whether groups of sequences come from one chain."""

from typing import Any

import numpy as np

from .._encoding import (
    Batch,
    Sequences,
    check_weights,
    encode_training,
    join_batches,
    number_groups,
    read_batch,
)
from .._kernels.contrast import contrast, permuted_contrasts
from .._utils.checks import MAX_DEPTH, MAX_SURROGATES, check_integer, require_memory
from .._utils.parallel import map_seeds
from .._utils.random import RandomState, draw_seeds
from .contrast import tabulate
from .observations import Observations, warn_of_copies
from .result import MarkovTestResult, ranked


def homogeneity_test(
    X: Any,
    Y: Any = None,
    order: int = 1,
    *,
    groups: Any = None,
    sample_weight: Any = None,
    weight_kind: str = "auto",
    n_permutations: int = 999,
    n_jobs: int | None = None,
    random_state: RandomState = None,
    verbose: bool = False,
) -> MarkovTestResult:
    """Test that groups of sequences have the same transition probabilities.

    Whole sequences are permuted among the groups, each with its copies, so differences
    within a group do not count as evidence. The test is exact when the sequences of all
    groups are alike in every way. It is approximate when they differ in length, in
    weight, or in how much they vary around the common probabilities.

    Parameters
    ----------
    X : collection of sequences
        The first of two groups; or with ``groups``, the sequences of them all.
    Y : collection of sequences, default=None
        The second of two groups.
    order : int, default=1
        The length of the contexts whose next symbols are compared.
    groups : array-like of shape (n_sequences,), default=None
        In place of ``Y``, the group of each sequence of ``X``. There may be any number.
    sample_weight : array-like of shape (n_sequences,), default=None
        The weight of each sequence; with ``Y``, a pair of such arrays, or both joined.
    weight_kind : {"auto", "frequency", "sampling"}, default="auto"
        Whether the :ref:`weights <weights>` repeat sequences, or are sampling weights,
        whose scale has no effect. ``"auto"`` takes whole numbers for repeats.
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
        Its ``statistic`` is Pearson's, summed over the contexts, as a z-score against
        what the spread of each group's own sequences would give. High values speak
        against the null.

    Examples
    --------
    >>> from sklearn_markov.datasets import make_markov_chain
    >>> from sklearn_markov.stats import homogeneity_test
    >>> X, Y, Z = (make_markov_chain(20, 100, random_state=seed) for seed in range(3))
    >>> homogeneity_test(X, Y, random_state=0).pvalue
    0.001
    >>> homogeneity_test([*X, *Y, *Z], groups=sorted("xyz" * 20), random_state=0).pvalue
    0.001
    """
    if hasattr(order, "__len__") or (Y is None) == (groups is None):
        raise ValueError(
            "Pass two groups as X and Y, or any number as one X with the label of each "
            "sequence in groups."
        )
    order = check_integer("order", order, 0, MAX_DEPTH)
    check_integer("n_permutations", n_permutations, 1, MAX_SURROGATES)
    batch, labels = _read_groups(X, Y, groups)
    if (
        Y is not None
        and isinstance(sample_weight, tuple | list)
        and len(sample_weight) == 2
    ):
        sample_weight = np.hstack(sample_weight)
    sequences = encode_training(batch, weights=check_weights(sample_weight, len(labels)))
    data = Observations.of(sequences, weight_kind)
    data.require_whole()

    def test(reading: Observations) -> MarkovTestResult:
        units, df = tabulate(*_independent_units(reading, labels), order)
        n_sums = len(units.group_ends) * len(units.totals)
        null = map_seeds(
            permuted_contrasts,
            (units,),
            draw_seeds(random_state, n_permutations),
            len(units.columns) + 5 * (n_sums + len(units.starts)),
            n_jobs,
            "Permutations" if verbose else None,
        )
        return ranked(contrast(units), np.concatenate(null), df, "permutation", sign=-1)

    result = test(data)
    # Rows that are copies have moved together. Whole weights may be no repeats at all.
    if data.repeats.max() > 1 and data.repeats[data.copies()].max(initial=1) > 1:
        warn_of_copies(result, data, test)
    return result


def _read_groups(X: Any, Y: Any, groups: Any) -> tuple[Batch, np.ndarray]:
    if Y is None:
        batch = read_batch(X, allow_bare=True)
        return batch, number_groups(groups, batch.n_sequences)
    batches = [read_batch(Z, allow_bare=True) for Z in (X, Y)]
    return join_batches(batches), np.repeat([0, 1], [b.n_sequences for b in batches])


def _independent_units(
    data: Observations, labels: np.ndarray
) -> tuple[Sequences, np.ndarray]:
    """What is permuted, by group from the smallest, and how many each group has.

    A sequence and its copies are one. Other repeats are written out.
    """
    sequences, copies = data.sequences, data.copies()
    repeats = data.repeats.astype(np.int64) * (sequences.lengths > 0)
    weights = sequences.each_weight.copy() if data.is_sampled else np.ones(len(repeats))
    rows = np.flatnonzero(copies)
    keys = sequences.content_ranks[rows] * len(labels) + labels[rows]
    _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
    repeats[rows] = 0
    repeats[rows[firsts]] = 1
    weights[rows[firsts]] = np.bincount(inverse, sequences.each_weight[rows])

    sizes = np.bincount(labels, repeats).astype(np.int64)
    if np.count_nonzero(sizes) < 2:
        raise ValueError("Only one group has any symbols. Pass at least two that do.")
    if sizes.max() == 1:
        raise ValueError(
            "The test permutes whole sequences, and each group has only one, copies aside. "
            "Pass several, or cut each into blocks with model_selection.split_sequence."
        )
    n_codes = repeats @ np.diff(sequences.offsets)
    require_memory(
        40 * float(n_codes), "Repeating the sequences", "Use weight_kind='sampling'"
    )
    order = np.lexsort((sequences.content_ranks, labels, sizes[labels]))
    units = sequences.weighted(weights).take(np.repeat(order, repeats[order]))
    return units, np.sort(sizes[sizes > 0])
