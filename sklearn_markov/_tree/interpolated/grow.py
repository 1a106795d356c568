"""The unpruned tree, as deep as pays."""

import numpy as np

from ..._counting.words import WordCounts, count_words
from ..._encoding import Sequences
from ..._kernels.grow import Rule
from ..._kernels.keys import Packing
from ..._utils.checks import require_memory
from ..fit import fit_chain, word_depth
from ..grow import grow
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
    if max_depth is None:
        budget = np.clip(2 * len(sequences.codes), _FEW_NODES, _MOST_NODES)
        budgets = max(budget / 4, _FEW_NODES), budget
        shallow, max_depth = (np.searchsorted(n_nodes, budgets, "right") - 1).tolist()
        tree = _grown(words, shallow, has_openings)
        if shallow == max_depth or not _is_still_gaining(tree):
            return tree
    require_memory(
        _BYTES_A_NODE * n_nodes[max_depth],
        f"A tree of {n_nodes[max_depth]:,} contexts",
        "Use a smaller max_depth",
    )
    return _grown(words, max_depth, has_openings)


def _grown(words: WordCounts, depth: int, has_openings: bool) -> Tree:
    growth = grow(words, Rule(depth, separates_breaks=True))
    keep = np.ones(len(growth.nodes), bool)
    return growth.tree(growth.breadth_first(keep, with_openings=has_openings))


def _is_still_gaining(tree: Tree) -> bool:
    """Whether symbols agree more within the deepest contexts than within their parents."""
    shape = tree.shape
    deepest = shape.transitions_from(shape.depth[-1])
    nodes, counts = shape.transition_nodes[deepest], tree.counts[deepest]
    above = tree.counts[shape.automaton.parent_transition[deepest]]
    others, others_above = (tree.totals[n] - 1 for n in (nodes, shape.parent[nodes]))
    agreement = (counts - 1) / others.clip(1) - (above - 1) / others_above.clip(1)
    return bool((counts * (others >= 1)) @ agreement > 1e-3 * tree.n_symbols)
