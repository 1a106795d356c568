"""Writing symbols into the missing cells of a copy of the user's container."""

from contextlib import suppress
from copy import copy
from numbers import Real
from typing import Any

import numpy as np
from narwhals import dependencies

from .columns import Table, as_column, as_table, column_values
from .containers import Batch, read_rows
from .events import EventSequences
from .labels import is_missing
from .numbering import Numbered, join_numbered
from .restore import as_objects, cast_if_exact, is_pandas, wrap


class _Matrix(list[Any]):
    """Lists of numbers, with the shape that scikit-learn asks of a transformer's output."""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self[0])

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, tuple | np.ndarray):  # as it indexes whatever has a shape
            return np.array(self, object)[index].tolist()
        return super().__getitem__(index)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def with_filled(X: Any, batch: Batch, cells: np.ndarray, symbols: Numbered) -> Any:
    """``X`` with some symbols in some of its cells, which are counted row by row."""
    if isinstance(X, EventSequences):
        both, n_cells = join_numbered([batch.symbols, symbols]), batch.bounds[-1]
        both.values[cells] = both.values[n_cells:]
        events = both._replace(values=both.values[:n_cells])
        return EventSequences(events, np.diff(batch.bounds), X.keys, X._by)
    table = as_table(X)
    if not batch.is_table:
        rows = _in_rows(X, table, batch.bounds, cells, symbols.as_objects())
        is_matrix = type(rows) is list and batch.width and type(rows[0]) is list
        return _Matrix(rows) if is_matrix and isinstance(rows[0][0], Real) else rows
    if table is None:
        return _in_array(np.asanyarray(X), cells, symbols)
    if is_pandas(X):
        return wrap(X, _in_array(table.as_array(), cells, symbols))
    values = _in_array(batch.symbols.as_objects(), cells, symbols)
    return _in_table(X, table, values.reshape(table.frame.shape).T.tolist())


def _in_array(array: np.ndarray, cells: np.ndarray, symbols: Numbered) -> np.ndarray:
    indices, labels = symbols.compact()
    values = cast_if_exact(as_objects(labels), array.dtype)
    filled = array.astype(values.dtype, order="C")
    filled[np.unravel_index(cells, array.shape)] = values[indices]
    return filled


def _in_rows(
    X: Any, table: Table | None, bounds: np.ndarray, cells: np.ndarray, labels: np.ndarray
) -> Any:
    column = as_column(X) if table is None else table.column(0)
    if column is not None:
        rows = column_values(column).tolist()
    else:
        rows = list(X.ravel() if isinstance(X, np.ndarray) else X)
    rows, owners = list(map(copy, rows)), np.searchsorted(bounds, cells, "right") - 1
    values = {i: _values(rows[i]) for i in np.unique(owners).tolist()}
    for i, place, label in zip(
        owners.tolist(), (cells - bounds[owners]).tolist(), labels, strict=True
    ):
        values[i][place] = label
    for i, own in values.items():
        rows[i] = _like_row(rows[i], own)
    if column is None:
        filled = as_objects(rows)
        return wrap(X, filled.reshape(X.shape) if isinstance(X, np.ndarray) else filled)
    if table is None:
        return _in_column(X, rows)
    if is_pandas(X):
        return _in_column(X.iloc[:, 0], rows).to_frame(X.columns[0])
    return _in_table(X, table, [rows])


def _values(row: Any) -> list[Any]:
    return list(
        row if isinstance(row, list | tuple) else read_rows([row], allow_bare=False)[0][0]
    )


def _like_row(row: Any, values: list[Any]) -> Any:
    if type(row) is list:
        return values
    if isinstance(row, np.ma.MaskedArray):
        is_known = np.array([not is_missing(value) for value in values])
        known = as_objects(values)[is_known]
        return _in_array(
            row,
            np.flatnonzero(is_known),
            Numbered.of(np.arange(len(known)), known.tolist()),
        )
    return (
        wrap(row, as_objects(values)) if as_column(row) is None else _in_column(row, values)
    )


def _in_column(column: Any, values: list[Any]) -> Any:
    """Values in the column's own type, or if that would change one, in a type that fits."""
    if is_pandas(column):
        filled = wrap(column, as_objects(values))
        is_arrow = hasattr(column.dtype, "pyarrow_dtype") and filled.dtype == object
        if is_arrow:
            own = _in_column(dependencies.get_pyarrow().array(column), values)
            return filled.astype(type(column.dtype)(own.type))
        return filled
    if dependencies.is_polars_series(column):
        polars = dependencies.get_polars()
        values = [v.tolist() if isinstance(v, np.ndarray) else v for v in values]
        with suppress(TypeError, OverflowError, polars.exceptions.PolarsError):
            if (
                filled := polars.Series(column.name, values, column.dtype)
            ).to_list() == values:
                return filled
        return polars.Series(column.name, values, strict=False)
    arrow = dependencies.get_pyarrow()
    filled = arrow.array(values)
    with suppress(arrow.ArrowException, OverflowError):
        if (exact := arrow.array(values, column.type)).to_pylist() == values:
            filled = exact
    return filled if isinstance(column, arrow.Array) else arrow.chunked_array([filled])


def _in_table(X: Any, table: Table, values: list[list[Any]]) -> Any:
    """Columns of values as a table of polars or Arrow."""
    columns = [_in_column(table.column(i).to_native(), own) for i, own in enumerate(values)]
    if table.frame.implementation.is_polars():
        return type(X)(columns)
    arrays = [column.combine_chunks() for column in columns]
    return type(X).from_arrays(arrays, list(table.names), metadata=X.schema.metadata)
