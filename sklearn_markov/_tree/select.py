"""Selecting a tree from data, by a cutoff or by a criterion."""

import math
from typing import NamedTuple

import numpy as np

from .._counting.likelihood import parameter_penalty, tolerance
from .._kernels.grow import Rule
from .._kernels.pruning import critical_penalties
from .._utils.checks import MAX_SYMBOLS
from .grow import Growth, Source, grow
from .path import Path

METHODS = ("context", "ctm")


class Selection(NamedTuple):
    """How to grow and prune."""

    method: str
    max_depth: int | None
    min_count: float
    scale: float = 1.0  # select as if there were this many times less data


def grow_path(
    source: Source, selection: Selection, floor: float = 0.0, penalty: float = 0.0
) -> Path:
    """Grow once, for every cutoff from ``floor`` up."""
    is_context = selection.method == "context"
    rule = Rule(
        max_depth=MAX_SYMBOLS if selection.max_depth is None else int(selection.max_depth),
        min_count=float(selection.min_count) * (1 - 1e-10),  # ten weights of 0.2 make 2
        prunes_nodes=is_context,
        prunes_splits=not is_context,
        cutoff=float(floor + tolerance(source.n_symbols)),
        penalty=float(penalty),
    )
    growth = grow(source, rule)
    nodes = growth.nodes
    if is_context:
        order = growth.breadth_first(nodes["best_gain"] > rule.cutoff)
        tree, thresholds = growth.tree(order), nodes["best_gain"][order]
    else:
        order = growth.breadth_first(np.full(len(nodes), nodes[1]["n_kept"] > 0))
        tree = growth.tree(order)
        gains = _split_gains(growth)[order] * tree.shape.complete
        n_added = nodes["added_contexts"][order] * tree.shape.complete
        thresholds = critical_penalties(tree.parent, gains, n_added)[tree.parent]
    thresholds[0] = np.inf
    return Path(tree, thresholds, floor, growth.dropped_surplus)


def select_tree(source: Source, selection: Selection, cutoff: float | str) -> Path:
    """The path from a number or a criterion: its ``tree``, and as ``floor`` its cutoff."""
    scale = selection.scale
    if not isinstance(cutoff, str):
        return grow_path(source, selection, cutoff * scale)
    penalty = (
        parameter_penalty(cutoff, source.n_symbols / scale) * (source.size - 1) * scale
    )
    if selection.method == "ctm":
        return grow_path(source, selection, penalty)
    if cutoff == "bic":
        path = _path_with_optimum(source, selection, penalty)
    else:
        path = grow_path(source, selection)
    return path.pruned(path.table["cutoffs"][path.best(path.losses(penalty))])


def _path_with_optimum(source: Source, selection: Selection, penalty: float) -> Path:
    """Leave out the many weak nodes, if their surplus proves that none can win."""
    if source.n_symbols > 2_000:
        floor = min(penalty / 3, 0.75 * math.log(source.n_symbols / 200))
        path = grow_path(source, selection, floor, penalty)
        losses = path.losses(penalty)
        if path.best(losses) and losses[0] - path.dropped_surplus > losses.min():
            return path
    return grow_path(source, selection)


def _split_gains(growth: Growth) -> np.ndarray:
    """The log-likelihood that each node's children add to its own."""
    fits = growth.nodes["log_likelihood"]
    return np.bincount(growth.parent, fits, len(fits)) - fits
