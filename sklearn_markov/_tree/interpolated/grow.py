"""The unpruned tree, as deep as pays."""

from itertools import islice

import numpy as np

from ..._counting.words import count_words
from ..._encoding import Sequences
from ..._kernels.keys import Packing
from ..._kernels.levels import Level
from ..._utils.checks import require_memory
from ..._utils.ranges import starts_of
from ..fit import fit_chain, word_depth
from ..full import levels_of, tree_of_levels
from ..tree import Tree

_DEEPEST = 30
_FEW_NODES, _MOST_NODES = 500_000, 8_000_000
_BYTES_A_NODE = 300  # at the peak of a fit and a first prediction


def unpruned_tree(sequences: Sequences, max_depth: int | None) -> Tree:
    """Every context that occurs, up to a depth; with None, to one that suits the data.

    That is a tree of half a node a symbol, or of two if its deepest level still tells
    something.
    """
    # Words that take more than two integers are slow to sort, and would seldom be used.
    deepest = min(2 * Packing(sequences.size).per_limb - 1, _DEEPEST)
    words = count_words(sequences, deepest if max_depth is None else word_depth(max_depth))
    has_openings = fit_chain(count_words(sequences, 1), 1).openings is not None
    n_nodes = words.n_contexts().cumsum()
    source = levels_of(words, with_openings=has_openings)
    levels: list[Level] = []
    if max_depth is None:
        budget = np.clip(2 * len(sequences.codes), _FEW_NODES, _MOST_NODES)
        budgets = max(budget / 4, _FEW_NODES), budget
        shallow, max_depth = (np.searchsorted(n_nodes, budgets, "right") - 1).tolist()
        levels += islice(source, shallow + 1)
        if shallow == max_depth or not _is_still_gaining(levels):
            return tree_of_levels(words, levels)
    require_memory(
        _BYTES_A_NODE * n_nodes[max_depth],
        f"A tree of {n_nodes[max_depth]:,} contexts",
        "Use a smaller max_depth",
    )
    levels += islice(source, max_depth + 1 - len(levels))
    return tree_of_levels(words, levels)


def _is_still_gaining(levels: list[Level]) -> bool:
    """Whether symbols agree more within the deepest contexts than within their parents."""
    if len(levels) < 2:
        return True
    above, own = (_agreement(level) for level in levels[-2:])
    last = levels[-1]
    gains = own - above[last.parent_transition]
    return bool(np.nansum(last.counts * gains) > 1e-3 * levels[0].counts.sum())


def _agreement(level: Level) -> np.ndarray:
    """For each transition, its share of the other symbols at its node; NaN with none."""
    totals = np.add.reduceat(level.counts, starts_of(level.n_followers)[:-1])
    others = np.repeat(totals - 1, level.n_followers)
    return (level.counts - 1) / np.where(others >= 1, others, np.nan)
