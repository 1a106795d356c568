"""Counting openings: the symbols whose whole history, from the start, is a node."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from .._encoding import Sequences
from .._kernels.automaton import nodes_at, trace
from .._kernels.codes import START
from .._kernels.jit import frozen
from .on_tree import TreeShape
from .words import WordCounts

# Walks from the root save linking the tree, but take time in proportion to its depth.
_DEEPEST_TO_WALK = 100

_Openings = tuple[np.ndarray, ...]  # counts, nodes, symbols and lengths of history


def count_openings(shape: TreeShape, source: WordCounts | Sequences) -> csr_array:
    """Counts with a row for each node and a column for each symbol.

    Words show only the openings that are shorter than their depth.
    """
    depth = shape.branches.depth
    if isinstance(source, WordCounts):
        counts, nodes, symbols, lengths = _in_words(shape, source)
    else:
        counts, nodes, symbols, lengths = _in_sequences(shape, source)
    is_whole = depth[nodes] == lengths
    indices = (nodes[is_whole], symbols[is_whole])
    matrix = coo_array((counts[is_whole], indices), (len(depth), source.size), np.float64)
    return matrix.tocsr()


def n_starts(source: WordCounts | Sequences) -> float:
    """The weighted number of sequences that open with a symbol."""
    if isinstance(source, WordCounts):
        return float(source.counts[source.starting_with(source.size + START)].sum())
    return float(source.each_weight @ (source.codes[source.offsets[:-1] + 1] < source.size))


def _in_sequences(shape: TreeShape, sequences: Sequences) -> _Openings:
    depth = shape.branches.depth[-1]
    heads = sequences.heads(depth + 1)
    at = np.flatnonzero(heads.codes < heads.size)
    if depth <= _DEEPEST_TO_WALK:
        nodes = nodes_at(shape.branches, heads.codes, at)
    else:
        nodes = trace(shape.automaton, heads.codes)[0][at]
    weights = heads.by_position(heads.each_weight)[at]
    return weights, nodes, heads.codes[at], heads.places()[at] - 1


def _in_words(shape: TreeShape, words: WordCounts) -> _Openings:
    width = min(shape.branches.depth[-1] + 1, words.depth)
    words = words.where(words.digit(width - 1) == words.size + START)
    histories = np.empty((len(words.counts), width), np.int32)
    for digit in range(width):
        histories[:, -1 - digit] = words.digit(digit)
    ends = width * np.arange(1, len(histories) + 1)
    nodes = nodes_at(shape.branches, frozen(histories.ravel()), ends)
    lengths = np.count_nonzero(histories < words.size, axis=1)
    return words.counts, nodes, words.digit(words.depth), lengths
