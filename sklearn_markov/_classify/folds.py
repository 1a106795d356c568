"""Which sequences are held out together, and how much each one counts."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array

from .._encoding import Sequences
from .copies import (
    are_commonplace,
    join_groups,
    regroup_copies,
    similar_groups,
    vary_within,
)

_SHORTEST_HALF = 8

Split = tuple[np.ndarray, np.ndarray]  # the sequences to take out, and those to score


class Plan(NamedTuple):
    """The training data as it is counted, and its splits."""

    sequences: Sequences
    targets: np.ndarray
    observations: np.ndarray  # how many independent ones each sequence is worth
    splits: list[Split]
    hides_twins: bool  # most sequences are held out with all their copies


def plan_folds(
    sequences: Sequences, targets: np.ndarray, groups: np.ndarray | None, n_folds: int
) -> Plan:
    """Folds that follow from the content of the data, whatever its order."""
    is_commonplace, hides_twins = _find_commonplace(sequences, targets)
    rows, weights = regroup_copies(sequences, targets, groups, is_commonplace, n_folds)
    sequences, targets = sequences.take(rows).weighted(weights), targets[rows]
    joined, observations = _group(
        sequences, targets, None if groups is None else groups[rows], is_commonplace[rows]
    )
    sequences, rows = _halve_loners(sequences, targets)
    targets, observations = targets[rows], (observations / np.bincount(rows))[rows]
    joined = _break_up_only_groups(joined[rows], targets, sequences.lengths > 0)
    folds = _deal_folds(joined, targets, sequences.each_weight, n_folds)
    splits = [(np.flatnonzero(folds == fold),) * 2 for fold in np.unique(folds)]
    return Plan(sequences, targets, observations, splits, hides_twins)


def plan_splits(
    sequences: Sequences, targets: np.ndarray, groups: np.ndarray | None, cv: Any
) -> Plan:
    """The splits of a scikit-learn splitter or a list."""
    from sklearn.model_selection import check_cv  # slow to import

    splitter = check_cv(cv, targets, classifier=True)
    is_commonplace, hides_twins = _find_commonplace(sequences, targets)
    joined, observations = _group(sequences, targets, groups, is_commonplace)
    routing = getattr(splitter, "get_metadata_routing", None)
    wants_groups = routing is None or routing().consumes("split", ["groups"])
    everyone = np.arange(len(targets))
    splits = [
        (np.setdiff1d(everyone, everyone[train]), everyone[test])
        for train, test in splitter.split(
            everyone, targets, joined if wants_groups else None
        )
    ]
    if not splits:
        raise ValueError("cv gave no splits. Pass a number of folds, or a fresh iterable.")
    return Plan(sequences, targets, observations, splits, hides_twins)


def _find_commonplace(sequences: Sequences, targets: np.ndarray) -> tuple[np.ndarray, bool]:
    """Which sequences recur by nature, and whether most do not."""
    flags = are_commonplace(sequences, targets)
    return flags, bool(np.average(flags, weights=sequences.each_weight) < 0.5)


def _group(
    sequences: Sequences,
    targets: np.ndarray,
    groups: np.ndarray | None,
    is_commonplace: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The groups to keep whole, and weights whose total counts near-copies as one."""
    similar = similar_groups(sequences, targets.max() + 1, is_commonplace)
    weights = sequences.each_weight
    others = np.bincount(similar, weights * ~is_commonplace).clip(max=1)
    n_independent = weights @ is_commonplace + others.sum()
    joined = similar if groups is None else join_groups(similar, groups)
    return joined, weights * (n_independent / weights.sum())


def _halve_loners(
    sequences: Sequences, targets: np.ndarray
) -> tuple[Sequences, np.ndarray]:
    """Cut the only sequence of a class in two, so that each half can score the other.

    Also returns the row that each sequence comes from.
    """
    is_only = np.bincount(targets, sequences.lengths > 0)[targets] == 1
    is_cut = is_only & (sequences.lengths >= 2 * _SHORTEST_HALF)
    rows = np.repeat(np.arange(len(targets)), 1 + is_cut)
    if not is_cut.any():
        return sequences, rows
    middles = (sequences.offsets[:-1] + sequences.offsets[1:] + 1)[is_cut] // 2
    codes = np.insert(sequences.codes, middles, sequences.size)
    offsets = np.union1d(sequences.offsets, middles)
    offsets += np.searchsorted(middles, offsets)
    return Sequences(codes, offsets, sequences.alphabet, sequences.each_weight[rows]), rows


def _break_up_only_groups(
    groups: np.ndarray, targets: np.ndarray, has_symbols: np.ndarray
) -> np.ndarray:
    """Separate the members of a class that is one group, or none could be scored."""
    is_spread = vary_within(groups[has_symbols], targets[has_symbols], targets.max() + 1)
    apart = len(groups) + np.arange(len(groups))
    return np.unique(np.where(is_spread[targets], groups, apart), return_inverse=True)[1]


def _deal_folds(
    groups: np.ndarray, targets: np.ndarray, weights: np.ndarray, n_folds: int
) -> np.ndarray:
    """Deal out each class's groups in turn, so that every fold has its share of all."""
    main_class = coo_array((weights, (groups, targets))).tocsr().argmax(axis=1).ravel()
    order = np.argsort(main_class, kind="stable")
    folds = np.empty(len(order), np.int64)
    folds[order] = places_in_runs(main_class[order]) % n_folds
    return folds[groups]


def places_in_runs(ordered: np.ndarray) -> np.ndarray:
    """How many equal values come before each one in a sorted array."""
    return np.arange(len(ordered)) - np.searchsorted(ordered, ordered)
