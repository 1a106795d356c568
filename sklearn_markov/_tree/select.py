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
    n_given: int = 0  # symbols after each break that serve only as history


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
    growth = grow(source, rule, selection.n_given)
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
    return Path(tree, thresholds, floor, growth.dropped_surplus, selection.scale)


def select_tree(source: Source, selection: Selection, cutoff: float | str) -> Path:
    """The path from a number or a criterion: its ``tree``, and as ``floor`` its cutoff."""
    scale = selection.scale
    if not isinstance(cutoff, str):
        return grow_path(source, selection, cutoff * scale)
    parameter = scale * parameter_penalty(cutoff, source.n_symbols / scale)
    penalty = parameter * (source.size - 1)
    if selection.method == "ctm" and cutoff != "mdl":
        return grow_path(source, selection, penalty)
    if selection.method == "ctm":  # no context is charged less than one parameter
        floor, is_final = min(parameter, penalty), True
    else:
        floor = 0.0 if cutoff == "aic" else _chance_gain(source.n_symbols, penalty)
        is_final = not floor
    while True:
        path = grow_path(source, selection, floor, penalty)
        losses = path.table["mdl"] / 2 if cutoff == "mdl" else path.losses(penalty)
        best = path.best(losses)
        # BIC's minimum is exact: the dropped nodes must be proved unable to win.
        is_proved = cutoff != "bic" or losses[0] - path.dropped_surplus > losses.min()
        if is_final or (best and is_proved):
            return path.pruned(path.table["cutoffs"][best])
        floor, is_final = 0.0, True


def _chance_gain(n_symbols: float, penalty: float) -> float:
    """A gain that many nodes reach by chance, so that a search can begin above it."""
    return min(penalty / 3, 0.75 * math.log(n_symbols / 200)) if n_symbols > 2_000 else 0.0


def _split_gains(growth: Growth) -> np.ndarray:
    """The log-likelihood that each node's children add to its own."""
    fits = growth.nodes["log_likelihood"]
    return np.bincount(growth.parent, fits, len(fits)) - fits
