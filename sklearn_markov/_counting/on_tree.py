"""Counting on a tree whose shape is given."""

from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import coo_array, csr_array

from .._encoding import Sequences
from .._kernels.automaton import Automaton, Branches, trace


class TreeShape(Protocol):
    """The shape of a tree."""

    @property
    def branches(self) -> Branches: ...

    @property
    def automaton(self) -> Automaton: ...


class TreeCounts(NamedTuple):
    """Counts with a row for each group, and a column for each node and next symbol.

    The first columns are the transitions of the shape, in its order. Any that the
    data has and the shape lacks come after them.
    """

    matrix: csr_array
    nodes: np.ndarray  # of each column
    symbols: np.ndarray


def count_on(
    shape: TreeShape,
    sequences: Sequences,
    *,
    by: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> TreeCounts:
    """Count each symbol at the deepest node that matches its history.

    ``by`` numbers the groups from 0: classes, folds, segments or single sequences.
    ``weights`` multiply those of the sequences. Each has a value for every sequence,
    or else for every position of the codes.
    """
    automaton, codes = shape.automaton, sequences.codes
    nodes, columns = trace(automaton, codes)
    new = np.flatnonzero(columns < 0)
    is_break = sequences.is_break(codes[new])
    breaks, new, width = new[is_break], new[~is_break], int(codes.max()) + 1
    pairs, inverse = np.unique(
        nodes[new] * np.int64(width) + codes[new], return_inverse=True
    )
    columns[new], columns[breaks] = len(automaton.followers) + inverse, 0
    own_nodes = np.repeat(np.arange(len(automaton.parent)), np.diff(automaton.starts))
    column_nodes = np.append(own_nodes, pairs // width)
    column_symbols = np.append(automaton.followers, pairs % width)

    amounts = np.ones(len(codes))
    amounts[breaks] = 0
    for factors in (sequences.weights, weights):
        if factors is not None:
            amounts *= _along(sequences, factors)
    groups = np.zeros(len(codes), np.int32) if by is None else _along(sequences, by)
    matrix = _tally(groups, columns, amounts, (int(groups.max()) + 1, len(column_nodes)))
    return TreeCounts(matrix, column_nodes, column_symbols)


def _along(sequences: Sequences, values: np.ndarray) -> np.ndarray:
    if len(values) == len(sequences.codes):
        return values
    spans = np.diff(sequences.offsets)
    spans[-1] += 1  # the final break
    return np.repeat(values, spans)


def _tally(
    rows: np.ndarray, columns: np.ndarray, amounts: np.ndarray, shape: tuple[int, int]
) -> csr_array:
    """Add up amounts by row and column, in a dense table if that is no larger."""
    n_cells = shape[0] * shape[1]
    if n_cells <= len(amounts):
        table = np.bincount(rows * np.int64(shape[1]) + columns, amounts, n_cells)
        return csr_array(table[:n_cells].reshape(shape))
    indices = (rows.astype(np.int32), columns)
    # Going through columns sorts in linear time, which tocsr alone would not.
    matrix = coo_array((amounts, indices), shape).tocsc().tocsr()
    matrix.eliminate_zeros()
    return matrix
