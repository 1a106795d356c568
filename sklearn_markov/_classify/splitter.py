"""Which sequences are held out together, and how much each one then counts.

Copies and near-copies form a family, which is held out whole: that shows what the evidence
is worth for a sequence that is new. But if a class has n members of a family, only the
first was new when it came. So they are also held out apart, with the other (n - 1) / n of
their weight. Nothing here depends on the order of the data, or on whether a sequence is
repeated or weighted.
"""

import math
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .._encoding import Sequences
from .._kernels.sketch import min_hashes, similar_pairs
from .._utils.ranges import members_of

_SIMILARITY = 0.2  # of the words of near-copies; two translations mostly reach it
_SHORTEST_PIECE = 8  # symbols; shorter ones would lose most of their contexts


class Split(NamedTuple):
    """The sequences to take out, and those to score with the weight of each."""

    removed: np.ndarray
    scored: np.ndarray
    weights: np.ndarray
    has_relatives: bool = False  # the scored sequences' families stay in the counts


class Plan(NamedTuple):
    """The training data as it is counted, and its splits."""

    sequences: Sequences
    targets: np.ndarray
    splits: list[Split]


def plan_folds(
    sequences: Sequences, targets: np.ndarray, groups: np.ndarray | None, n_folds: int
) -> Plan:
    """Folds that follow from the content of the data."""
    sequences, rows = _merged(sequences, targets, groups)
    n_pieces = _n_pieces(sequences, targets[rows], n_folds)
    sequences, rows = sequences.cut(n_pieces), np.repeat(rows, n_pieces)

    # The repeats of a sequence become rows of their own, up to one a fold.
    n_parts = sequences.each_weight.clip(1, n_folds).astype(np.int64)
    parts = np.repeat(np.arange(len(rows)), n_parts)
    weights = (sequences.each_weight / n_parts)[parts]
    families, rows = find_families(sequences)[parts], rows[parts]
    targets, groups = targets[rows], None if groups is None else groups[rows]
    together, apart = _deal_folds(families, targets, groups, n_folds)

    _, kin = np.unique(families * np.int64(targets.max() + 1) + targets, False, True)
    n_members = np.where(np.bincount(kin) > 1, np.bincount(kin, weights).clip(1), 1)[kin]
    as_new, splits = weights / n_members, []
    for folds, shares in ((together, as_new), (apart, weights - as_new)):
        for fold in members_of(folds):
            if len(scored := fold[shares[fold] > 0]):
                splits.append(Split(fold, scored, shares[scored], folds is apart))
    return Plan(sequences.take(parts).weighted(weights), targets, splits)


def plan_splits(
    sequences: Sequences, targets: np.ndarray, groups: np.ndarray | None, cv: Any
) -> Plan:
    """The splits of a scikit-learn splitter or a list."""
    pairs = _splits_of(cv, sequences, targets, groups)
    roles = np.zeros(len(targets), np.int64)  # equal for rows that all splits treat alike
    for train, test in pairs:
        roles *= 4
        roles[train] += 1
        roles[test] += 2
        roles = np.unique(roles, return_inverse=True)[1]
    sequences, rows = _merged(sequences, targets, roles)
    splits = []
    for train, test in pairs:
        scored = np.flatnonzero(np.isin(rows, test))
        removed = np.flatnonzero(~np.isin(rows, train))
        splits.append(Split(removed, scored, sequences.each_weight[scored]))
    return Plan(sequences, targets[rows], splits)


def partition(
    sequences: Sequences, targets: np.ndarray, groups: np.ndarray | None, cv: Any
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Rows to train on and to test on, such that each is tested once."""
    if not isinstance(cv, Integral):
        pairs = _splits_of(cv, sequences, targets, groups)
        tested = np.sort(np.concatenate([test for _, test in pairs]))
        if not np.array_equal(tested, np.arange(len(targets))):
            raise ValueError("cv must test each sequence exactly once, as KFold does.")
        return pairs
    families = find_families(sequences)
    fills_fold = np.bincount(families)[families] > len(families) / int(cv)
    families = np.where(fills_fold, len(families) + np.arange(len(families)), families)
    folds, _ = _deal_folds(
        np.unique(families, return_inverse=True)[1], targets, groups, int(cv)
    )
    return [(np.flatnonzero(folds != k), rows) for k, rows in enumerate(members_of(folds))]


def _splits_of(
    cv: Any, sequences: Sequences, targets: np.ndarray, groups: np.ndarray | None
) -> list[tuple[np.ndarray, np.ndarray]]:
    from sklearn.model_selection import check_cv  # slow to import

    splitter, everyone = check_cv(cv, targets, classifier=True), np.arange(len(targets))
    routing = getattr(splitter, "get_metadata_routing", None)
    wants_groups = routing is None or routing().consumes("split", ["groups"])
    joined = _joined(find_families(sequences), groups) if wants_groups else None
    pairs = [
        (everyone[a], everyone[b]) for a, b in splitter.split(everyone, targets, joined)
    ]
    if not pairs:
        raise ValueError("cv gave no splits. Pass a number of folds, or a fresh iterable.")
    return pairs


def find_families(sequences: Sequences) -> np.ndarray:
    """A number for each sequence, which its copies and near-copies share."""
    _, examples, contents = np.unique(sequences.content_ranks, True, True)
    # Words long enough that unrelated sequences seldom share one.
    width = math.ceil(1.2 * sequences.resolving_length) + 1
    sketches = min_hashes(sequences.codes, sequences.ranks, sequences.offsets, width)
    pairs, similarity = similar_pairs(sketches[examples])
    return _components(pairs[:, similarity >= _SIMILARITY], len(examples))[contents]


def _deal_folds(
    families: np.ndarray, targets: np.ndarray, groups: np.ndarray | None, n_folds: int
) -> tuple[np.ndarray, np.ndarray]:
    """Folds that keep families and groups whole, and folds that keep only groups whole."""
    if groups is None:
        units = np.argsort(np.argsort(families, kind="stable"))
    else:
        # A class that is a single group is divided, or none of it could be scored.
        is_single = np.bincount(np.unique([targets, groups], axis=1)[0])[targets] == 1
        units = np.where(is_single, groups.max() + 1 + np.arange(len(groups)), groups)
        units = np.unique(units, return_inverse=True)[1]
    return _deal(_joined(families, units), targets, n_folds), _deal(units, targets, n_folds)


def places_in_runs(ordered: np.ndarray) -> np.ndarray:
    """How many equal values come before each one in a sorted array."""
    return np.arange(len(ordered)) - np.searchsorted(ordered, ordered)


def _merged(
    sequences: Sequences, targets: np.ndarray, groups: np.ndarray | None
) -> tuple[Sequences, np.ndarray]:
    """Each sequence of a class and group once, with all its weight; and its first row."""
    keys = [sequences.content_ranks, targets, *([] if groups is None else [groups])]
    _, rows, inverse = np.unique(np.transpose(keys), True, True, axis=0)
    weights = np.bincount(inverse.ravel(), sequences.each_weight * (sequences.lengths > 0))
    rows, weights = rows[weights > 0], weights[weights > 0]
    return sequences.take(rows).weighted(weights), rows


def _n_pieces(sequences: Sequences, targets: np.ndarray, n_folds: int) -> np.ndarray:
    """Enough to give the median class two pieces in each fold, and every class two."""
    sizes = np.bincount(targets, sequences.each_weight.clip(1).round())
    wanted = np.maximum(
        2 * n_folds // int(np.median(sizes[sizes > 0])), 1 + (sizes[targets] == 1)
    )
    return np.minimum(wanted, sequences.lengths // _SHORTEST_PIECE).clip(1)


def _joined(first: np.ndarray, second: np.ndarray | None) -> np.ndarray:
    """The smallest groups that split no group of either kind."""
    if second is None:
        return first
    hubs = first.max() + 1 + second
    return _components(np.array([first, hubs]), hubs.max() + 1)[first]


def _components(edges: np.ndarray, n_nodes: int) -> np.ndarray:
    graph = coo_array((np.ones(edges.shape[1]), tuple(edges)), (n_nodes, n_nodes))
    return connected_components(graph, directed=False)[1]


def _deal(groups: np.ndarray, targets: np.ndarray, n_folds: int) -> np.ndarray:
    """Deal out each class's groups in turn, so that every fold has its share of all."""
    members = coo_array((np.ones(len(groups)), (groups, targets))).tocsr().tocoo()
    by_size = np.lexsort((-members.data, members.row))  # SciPy's argmax loops in Python
    main_class = members.col[by_size[places_in_runs(members.row) == 0]]
    order = np.argsort(main_class, kind="stable")
    folds = np.empty(len(order), np.int64)
    folds[order] = places_in_runs(main_class[order]) % n_folds
    return folds[groups]
