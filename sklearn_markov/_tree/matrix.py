"""A chain of order 1 from a matrix that the user states."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array, issparse, vstack
from scipy.sparse.csgraph import connected_components

from .._encoding import as_table, check_alphabet, label_codes
from .._utils.checks import are_probabilities
from .balance import long_run_shares
from .shape import Shape
from .stated import initial_row
from .tree import Tree


def matrix_tree(matrix: Any, alphabet: Any, initial: Any) -> tuple[Tree, np.ndarray]:
    """The tree, which is as sparse as the matrix, and its alphabet."""
    values, symbols = _read_matrix(matrix, alphabet)
    size, rows = len(symbols), _normalised(values, symbols)
    is_irreducible = connected_components(rows, connection="strong")[0] == 1
    root = long_run_shares(rows, 0) if is_irreducible else np.full(size, 1 / size)
    both = vstack((csr_array(np.ones((1, size))), rows), format="csr")
    both.data[:size] = root
    is_child = np.arange(size + 1) > 0
    shape = Shape(
        size=size,
        parent=np.zeros(size + 1, np.int32),
        symbol=np.arange(-1, size, dtype=np.int32).clip(0),
        depth=is_child.astype(np.int32),
        complete=~is_child,
        starts=both.indptr.astype(np.int32),
        followers=both.indices.astype(np.int32),
    )
    tree = Tree(shape, both.data, np.zeros(size), is_stated=True)
    if initial is None:
        return tree, symbols
    opening = csr_array(initial_row(initial, symbols)[np.newaxis])
    opening.resize(len(tree), size)
    return tree.with_openings(opening), symbols


def _read_matrix(matrix: Any, alphabet: Any) -> tuple[csr_array, np.ndarray]:
    symbols = None if alphabet is None else check_alphabet(alphabet)
    if (table := as_table(matrix)) is not None:
        return _read_labelled(
            table.as_array(), getattr(matrix, "index", None), table.names, symbols
        )
    values = _numbers(matrix)
    symbols = np.arange(values.shape[0]) if symbols is None else symbols
    if values.shape != (len(symbols),) * 2 or not len(symbols):
        raise ValueError(
            f"matrix must be square, with a row for each symbol, but its shape is "
            f"{values.shape} for {len(symbols)} symbols."
        )
    return values, symbols


def _read_labelled(
    cells: np.ndarray, index: Any, names: tuple[Any, ...], symbols: np.ndarray | None
) -> tuple[csr_array, np.ndarray]:
    """Rows and columns are matched by label, so either may lack some."""
    columns = list(names)
    is_numbered = index is None or (
        hasattr(index, "step") and set(index).isdisjoint(columns)
    )
    rows = columns if is_numbered else list(index)
    if symbols is not None and rows == columns == list(range(len(symbols))):
        rows = columns = rows if set(rows) == set(symbols.tolist()) else symbols.tolist()
    if len(rows) != len(cells) or (
        set(rows).isdisjoint(columns) and len(rows) == len(columns) > 1
    ):
        raise ValueError(
            f"The rows of matrix must have the labels of its columns, which begin "
            f"{columns[:5]}. Put them in its index, with the same type."
        )
    if rows[-1] == columns[-1] == "All" and np.allclose(
        _numbers(cells[-1:]).toarray(), _numbers(cells[:-1]).sum(axis=0)
    ):
        raise ValueError("matrix has a row of totals. Pass margins=False to crosstab.")
    if symbols is None:
        symbols = check_alphabet(list(dict.fromkeys(rows + columns)))
    sources, targets = (label_codes(labels, symbols) for labels in (rows, columns))
    if max(sources.max(), targets.max()) >= len(symbols):
        raise ValueError("matrix has labels that are not in alphabet. List them all there.")
    values = _numbers(cells).tocoo()
    indices = (sources[values.row], targets[values.col])
    return csr_array((values.data, indices), (len(symbols),) * 2), symbols


def _numbers(matrix: Any) -> csr_array:
    try:
        matrix = matrix if issparse(matrix) else np.asarray(matrix, float)
        values = csr_array(matrix, dtype=float, copy=True)
    except (TypeError, ValueError) as error:
        raise ValueError(f"matrix must be a table of numbers: {error}") from None
    if values.ndim != 2 or not (np.isfinite(values.data) & (values.data >= 0)).all():
        raise ValueError(
            "matrix must be a table of finite numbers of at least 0. Write 0 for a step "
            "that never occurs."
        )
    values.sum_duplicates()
    values.eliminate_zeros()
    return values


def _normalised(values: csr_array, symbols: np.ndarray) -> csr_array:
    """Counts or probabilities as rows that sum to 1. A row of zeros absorbs."""
    sums = values.sum(axis=1)
    are_counts = (values.data % 1 == 0).all() or values.data.max() > 1.01
    for row in () if are_counts else np.flatnonzero((sums > 0) & (abs(sums - 1) > 1e-6)):
        if not are_probabilities(values.data[values.indptr[row] : values.indptr[row + 1]]):
            is_transposed = np.allclose(values.sum(axis=0), 1, atol=0.02)
            raise ValueError(
                f"The probabilities from {symbols.tolist()[row]!r} sum to {sums[row]:.6g}, "
                "not 1. "
                + (
                    "Pass matrix.T: each row is a source."
                    if is_transposed
                    else "Mend that row, or divide each row by its sum."
                )
            )
    values.data /= np.repeat(sums, np.diff(values.indptr))
    rows = csr_array(values + diags_array(1.0 * (sums == 0)))
    rows.eliminate_zeros()
    rows.sort_indices()
    return rows
