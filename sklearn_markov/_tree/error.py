"""How far the score of a sequence may be off, because a tree's counts are finite."""

import numpy as np
from scipy.sparse import coo_array

from .._counting.on_tree import count_on
from .._encoding import Sequences
from .tree import Tree


def score_errors(tree: Tree, sequences: Sequences) -> np.ndarray:
    """The variance of each log-likelihood, and how much too low it is, as two rows.

    They are those of a Dirichlet posterior at each context.
    A symbol that follows a context m times repeats the error of its estimate m times.
    """
    matrix, nodes, symbols = count_on(tree.shape, sequences, by=np.arange(len(sequences)))
    uses = matrix.tocoo()
    is_known = symbols[uses.col] < tree.size
    rows, columns, times = uses.row[is_known], uses.col[is_known], uses.data[is_known]
    # One more for each count keeps the error of a transition that was never seen finite.
    counts = 1 + np.append(tree.context_counts, np.zeros(len(nodes) - len(tree.counts)))
    totals = tree.shape.sum_by_node(tree.context_counts) + tree.size
    visits = coo_array((times, (rows, nodes[columns])), (len(sequences), len(tree))).tocsr()
    variance, twice_bias = (
        np.bincount(rows, times**power / counts[columns], len(sequences))
        - visits**power @ (1 / totals)
        for power in (2, 1)
    )
    return np.array([variance, twice_bias / 2]).clip(0)
