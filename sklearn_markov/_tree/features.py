"""How often each sequence has each word of a tree's deepest level."""

import numpy as np
from scipy.sparse import csr_array

from .._encoding import Sequences
from .._kernels.machine import find_entries
from .predict import deepest_nodes
from .tree import Tree


def first_node_at(tree: Tree, depth: int) -> int:
    """Where the nodes of this depth or more begin."""
    return int(np.searchsorted(tree.depth, depth))


def word_matrix(tree: Tree, sequences: Sequences, depth: int) -> csr_array:
    """Counts with a row a sequence, and a column for each entry of this depth."""
    entries = deepest_nodes(tree, sequences)
    find_entries(tree.links, sequences.codes, entries)
    entries -= tree.starts[first_node_at(tree, depth)]
    found = np.flatnonzero(entries >= 0)
    row_starts = np.searchsorted(found, sequences.offsets).astype(np.int32)
    shape = (
        len(sequences),
        int(tree.starts[-1] - tree.starts[first_node_at(tree, depth)]),
    )
    matrix = csr_array((np.ones(len(found)), entries[found], row_starts), shape)
    # Transposing sorts in linear time, which sum_duplicates would not.
    by_word = matrix.tocsc()
    by_word.sum_duplicates()
    return by_word.tocsr()
