"""What a tree would have predicted for some of its own data, had it not seen it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._counting.on_tree import count_on
from ..._encoding import Sequences
from ..._kernels import mixing
from ..._kernels.automaton import add_to_ancestors
from ..._kernels.mixing import Steps
from ..._utils.ranges import concatenated_ranges
from ..tree import Tree
from .weights import DEEPEST, LOWER, ROLES, TRUNCATED, features_of

_N_BLOCKS = 10
_WIDEST_BLOCK = 10_000  # symbols; wider ones change no held-out loss by a thousandth


class HeldOut(NamedTuple):
    """Steps, with the features and masses of their rows: nodes, each in a role."""

    steps: Steps
    features: np.ndarray
    masses: np.ndarray


def hold_out(tree: Tree, sequences: Sequences, n_observed: np.ndarray) -> HeldOut:
    """Score stretches of the distinct training sequences, each without its own counts."""
    parts = [_steps(tree, *fold) for fold in _folds(tree, sequences, n_observed)]
    steps, features, masses = zip(*parts, strict=True)
    rows, above, values, amounts = map(np.concatenate, zip(*steps, strict=True))
    n_steps, n_rows = [len(s.rows) for s in steps], [m.shape[1] for m in masses]
    rows += np.repeat(np.cumsum(n_rows) - n_rows, n_steps)
    above += np.repeat(np.cumsum(n_steps) - n_steps, n_steps) * (above >= 0)
    joined = Steps(rows, above, values, amounts)
    return HeldOut(joined, np.hstack(features), np.hstack(masses))


def _folds(
    tree: Tree, sequences: Sequences, n_observed: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The counts to take out and those to score, each at its deepest node.

    Of n copies the first was new when it came, and the others were not. So one is scored
    with all of them out, and the rest with one out.
    """
    n, reach = len(sequences.codes) - 1, int(tree.shape.depth[-1])
    bounds = np.arange(_N_BLOCKS + 1) * n // _N_BLOCKS
    firsts, widths = (bounds[:-1] - reach).clip(0), np.diff(bounds).clip(max=_WIDEST_BLOCK)
    n_folds = max(round(_N_BLOCKS * widths.sum() / n), 1)  # each takes out about a tenth
    total = sequences.each_weight
    one = total / n_observed
    for fold in (slice(first, None, n_folds) for first in range(n_folds)):
        lengths = bounds[:-1][fold] + widths[fold] - firsts[fold]
        at = np.append(concatenated_ranges(firsts[fold], lengths), n)
        is_inside = at >= np.append(np.repeat(bounds[:-1][fold], lengths), n + 1)
        owners = np.searchsorted(sequences.offsets[1:-1], at, "right")
        rows, owners = np.unique(owners, return_inverse=True)
        blocks = Sequences(
            sequences.codes[at], np.array([0, len(at) - 1]), sequences.alphabet
        )
        counts = count_on(tree.shape, blocks, by=owners, weights=is_inside).matrix
        counts.resize(len(rows), len(tree.counts))
        yield total[rows] @ counts, one[rows] @ counts
        if (n_observed[rows] > 1).any():
            yield (one * (n_observed > 1))[rows] @ counts, (total - one)[rows] @ counts


def _steps(tree: Tree, removed: np.ndarray, scored: np.ndarray) -> HeldOut:
    """The steps of one fold. A symbol is predicted by its deepest node with counts left."""
    shape, automaton = tree.shape, tree.shape.automaton
    rest = tree.counts - add_to_ancestors(automaton, removed)
    rest[rest < 1e-9 * tree.counts] = 0
    sums = mixing.node_counts(automaton, rest)
    passing = add_to_ancestors(automaton, scored)
    visited = np.flatnonzero(passing > 0)
    nodes, places = shape.transition_nodes[visited], np.zeros(len(passing), np.int32)
    places[visited] = np.arange(len(visited))
    parents = places[automaton.parent_transition[visited].clip(0)]
    is_left, has_parent = sums.totals[nodes] > 0, nodes > 0
    amounts = np.zeros((len(visited), len(ROLES)))
    amounts[:, DEEPEST] = np.bincount(
        parents, passing[visited] * (has_parent & ~is_left), len(visited)
    )
    amounts[:, LOWER] = np.bincount(parents, has_parent & is_left, len(visited))
    # The tree has every history of its data, so only a break stops one short of a leaf.
    is_leaf = (shape.depth[nodes] == shape.depth[-1]) | (shape.symbol[nodes] == shape.size)
    amounts[np.arange(len(visited)), np.where(is_leaf, DEEPEST, TRUNCATED)] += scored[
        visited
    ]
    is_step = (amounts > 0) & is_left[:, np.newaxis]
    sources, roles = np.nonzero(is_step)
    lower = np.cumsum(is_step).reshape(is_step.shape)[:, LOWER] - 1
    above = np.where(has_parent, lower[parents], -1)[sources]
    keys, rows = np.unique(nodes[sources] * len(ROLES) + roles, return_inverse=True)
    features, masses = features_of(sums, keys // len(ROLES))
    features = np.vstack((features, keys % len(ROLES) == np.array(ROLES)[:, np.newaxis]))
    parts = mixing.parts_of(sums, visited[sources])
    return HeldOut(
        Steps(rows, above, parts, amounts[is_step] * (roles != LOWER)), features, masses
    )
