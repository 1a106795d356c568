"""Finding where the source of a sequence changes."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from .._counting.words import count_words
from .._encoding import Sequences, encode_training, read_batch
from .._models.bayesian import BayesianContextTree
from .._tree.bayes import Posterior, tree_prior
from .._tree.changes import find_cuts
from .._tree.fit import word_depth
from .._utils.checks import check_depth, check_integer, require_memory
from .._utils.warn import warn

_DEEPEST = 10
_MOST_CHANGES = 100
_FEW_SYMBOLS = 10


def find_change_points(
    x: Any, *, max_depth: int | str = "auto", max_changes: int = 10
) -> Bunch:
    """Compute the posterior over the number and the places of changes in a sequence.

    Each segment has its own :class:`~sklearn_markov.BayesianContextTree`. The result is
    exact up to 2,000 symbols, and at any length with ``max_changes=1``. Otherwise it is
    refined from a grid, in time that is about proportional to the length.

    Parameters
    ----------
    x : sequence
        One sequence, as ``[x]``, or bare if its symbols are numbers or characters. It may
        have gaps. For DNA, use one case of letters, and None for an unknown base.
    max_depth : int or "auto", default="auto"
        The longest context. ``"auto"`` is the longest, from 2 to 10, whose contexts could
        each occur ten times. The first ``max_depth`` symbols are taken as given.
    max_changes : int, default=10
        The most changes, up to 100. Each number from 0 has the same prior probability.

    Returns
    -------
    Bunch
        ``positions``, the first index of each new segment: the most probable places for
        the most probable number of changes, if that is ten times as probable as none;
        ``posterior``, the probability of each number from 0 to ``max_changes``;
        ``probabilities``, that a new segment begins at each index of ``x``; and
        ``models``, a fitted tree for each segment.

    References
    ----------
    Lungu, Papageorgiou and Kontoyiannis (2022). Change-point detection and segmentation of
    discrete data using Bayesian context trees.

    Examples
    --------
    >>> from sklearn_markov.stats import find_change_points
    >>> changes = find_change_points("ab" * 100 + "aabb" * 50, max_depth=1)
    >>> changes.positions.tolist(), changes.models[0].predict(["b"]).tolist()
    ([201], ['a'])
    """
    depth = check_depth("max_depth", max_depth)
    max_changes = check_integer("max_changes", max_changes, 0, _MOST_CHANGES)
    batch = read_batch(x, allow_bare=True)
    if batch.bounds[-1] < 2:
        raise ValueError("x has fewer than two symbols, so there is no place for a change.")
    sequence = encode_training(batch)
    if len(sequence) > 1:
        raise ValueError(
            f"x has {len(sequence):,} sequences, and changes are found along one. Pass one "
            "sequence of words as [x]; to cluster many sequences, use MarkovMixture."
        )
    n = len(sequence.codes) - 2
    if depth is None:
        depth = int(math.log(sequence.n_symbols / 10, max(sequence.size, 2)) + 1e-9)
        depth = min(max(depth, 2), _DEEPEST, n - 1)
    if n <= depth:
        raise ValueError(
            f"x has only {n} symbols, so max_depth={depth} leaves none. Lower it."
        )
    require_memory(
        n * (100 + 48 * max_changes),
        f"Segmenting {n:,} symbols",
        "Use a smaller max_changes, or parts of x",
    )
    _warn_of_strays(sequence)
    words = count_words(sequence, word_depth(depth))
    sweeper = Posterior(words, tree_prior(sequence.size, depth, None)).sweeper(
        sequence.codes, slice(depth + 1, -1)
    )
    changes = find_cuts(sweeper, max_changes)
    if len(changes.cuts) and sequence.size > 5 and sequence.n_symbols < 20 * sequence.size:
        warn(
            f"The {sequence.size} symbols of x occur under 20 times each on average, "
            "so these changes may be chance. Merge rare symbols."
        )
    elif 1 < len(changes.cuts) == max_changes:
        warn(f"There may be more changes than max_changes={max_changes}. Raise it.")
    positions, probabilities = depth + changes.cuts, np.zeros(batch.bounds[-1])
    probabilities[depth:n] = changes.probabilities[:-1]
    traits = {"_is_closed": False, "_is_text": batch.is_text}
    return Bunch(
        positions=positions,
        posterior=changes.posterior,
        probabilities=probabilities,
        models=[
            BayesianContextTree(depth)._fit_encoded(_segment(sequence, lo, hi), traits)
            for lo, hi in pairwise([0, *positions, n])
        ],
    )


def _warn_of_strays(sequence: Sequences) -> None:
    """One more symbol among a few, such as N among bases, makes every tree much dearer."""
    counts = np.bincount(sequence.codes)[: sequence.size]
    is_stray = counts < counts.mean() / 20
    if is_stray.any() and np.count_nonzero(~is_stray) <= _FEW_SYMBOLS:
        warn(
            f"The symbols {sequence.alphabet[is_stray][:5].tolist()} are very rare in x, "
            "but each counts in every segment's model, which hides changes. If they stand "
            "for unknown symbols, replace them with None."
        )


def _segment(sequence: Sequences, lo: int, hi: int) -> Sequences:
    codes = sequence.codes[np.r_[0, lo + 1 : hi + 1, 0]]
    return Sequences(codes, np.array([0, len(codes) - 1]), sequence.alphabet)
