"""Finding the copies and near-copies that must share a fold.

A sequence whose twin is in the training folds of another class makes deep
contexts look misleading, and one whose twin is in its own class makes them look
infallible. Nothing here depends on the order of the data, or on whether a
sequence is repeated or weighted.
"""

import math

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .._counting.words import count_words
from .._encoding import Sequences
from .._kernels.sketch import min_hashes
from .._tree.grow import full_tree
from .._tree.smooth import smooth

_N_HASHES = 128
_SIMILARITIES = (0.15, 0.3, 0.5, 0.7, 0.9, math.inf)  # Jaccard index of the words
_LARGEST_GROUP = 0.1  # as a share of the distinct sequences
_RECURRING = 4  # copies, when they are in several classes


def are_commonplace(sequences: Sequences, targets: np.ndarray) -> np.ndarray:
    """Which sequences recur because their source repeats itself.

    A first-order chain expects them to recur in this much data, or they recur under
    several labels. Copies of these, such as the usual path through a process, are
    independent observations that new data will repeat too. They must not be held
    out together.
    """
    tree = full_tree(count_words(sequences, 1), 1)
    scores = smooth(tree, 0.0).score(sequences)
    contents = sequences.content_ranks
    copies = np.bincount(contents, sequences.each_weight)
    recurs = (copies >= _RECURRING) & vary_within(targets, contents, len(copies))
    return recurs[contents] | (scores + math.log(sequences.n_sequences) > 0)


def regroup_copies(
    sequences: Sequences,
    targets: np.ndarray,
    groups: np.ndarray | None,
    is_commonplace: np.ndarray,
    n_folds: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Rows and weights with copies merged, and commonplace ones shared among the folds."""
    keys = [sequences.content_ranks, targets, *([] if groups is None else [groups])]
    _, rows, inverse = np.unique(np.transpose(keys), True, True, axis=0)
    weights = np.bincount(inverse.ravel(), sequences.each_weight)
    n_parts = np.where(is_commonplace[rows], weights.clip(1, n_folds), 1).astype(np.int64)
    repeats = n_parts * (weights > 0)
    return np.repeat(rows, repeats), np.repeat(weights / n_parts, repeats)


def similar_groups(
    sequences: Sequences, n_classes: int, is_commonplace: np.ndarray
) -> np.ndarray:
    """Join copies and near-copies, as loosely as leaves enough groups."""
    keys = sequences.content_ranks * (len(sequences) + 1)
    keys[is_commonplace] += 1 + np.flatnonzero(is_commonplace)
    _, examples, contents = np.unique(keys, True, True)
    pairs, similarity = _similar_pairs(_sketches(sequences)[examples])
    similarity[is_commonplace[examples][pairs].any(axis=0)] = 0
    for least in _SIMILARITIES:
        joined = _components(pairs[:, similarity >= least], len(examples))
        if np.bincount(joined).max() <= max(n_classes, _LARGEST_GROUP * len(examples)):
            break
    return joined[contents]


def join_groups(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The smallest groups that split no group of either kind."""
    hubs = first.max() + 1 + second
    return _components(np.array([first, hubs]), hubs.max() + 1)[first]


def vary_within(values: np.ndarray, keys: np.ndarray, n_keys: int) -> np.ndarray:
    """Whether each key goes with more than one value."""
    example = np.zeros(n_keys, values.dtype)
    example[keys] = values
    return np.bincount(keys, values != example[keys], n_keys) > 0


def _sketches(sequences: Sequences) -> np.ndarray:
    # Words long enough that unrelated sequences seldom share one.
    width = math.ceil(1.2 * sequences.resolving_length) + 1
    return min_hashes(sequences.codes, sequences.ranks, sequences.offsets, width, _N_HASHES)


def _similar_pairs(sketches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows that agree on a pair of hashes, with the share of all that they agree on."""
    candidates = []
    for band in sketches.view(np.uint64).T:
        order = np.argsort(band, kind="stable")
        same = np.flatnonzero(band[order[1:]] == band[order[:-1]])
        candidates.append(order[same] * len(sketches) + order[same + 1])
    pairs = np.array(np.divmod(np.unique(np.concatenate(candidates)), len(sketches)))
    agreeing = np.sum([column[pairs[0]] == column[pairs[1]] for column in sketches.T], 0)
    return pairs, agreeing / _N_HASHES


def _components(edges: np.ndarray, n_nodes: int) -> np.ndarray:
    graph = coo_array((np.ones(edges.shape[1]), tuple(edges)), (n_nodes, n_nodes))
    return connected_components(graph, directed=False)[1]
