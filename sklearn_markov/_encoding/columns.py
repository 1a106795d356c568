"""Columns and tables of pandas, polars and Arrow, read through narwhals.

``np.asarray`` would turn integers with a null into floats, and drop the order of
categories. None of the three libraries is imported unless the user has loaded it.
"""

from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
from narwhals import dependencies

from .numbering import Numbered, join_numbered, number_array, number_objects

Column = nw.Series[Any]

_SHORT = 500  # fewer values than this hash faster than a library starts on them
_SAMPLE_STRIDE = 101


class Table(NamedTuple):
    """A data frame, whose columns are numbered as they are needed."""

    frame: nw.DataFrame[Any]
    names: tuple[Any, ...]

    def column(self, index: int) -> Column:
        """The column at a position."""
        return self.frame.get_column(self.frame.columns[index])

    def named(self, name: Any) -> Column:
        """The column with a name."""
        if self.names.count(name) != 1:
            raise ValueError(
                f"The table must have one column named {name!r}; its columns are "
                f"{list(self.names[:20])}. If that is its index, call reset_index() first."
            )
        return self.column(self.names.index(name))

    def as_array(self) -> np.ndarray:
        """The cells, as objects unless one NumPy type holds them exactly."""
        array = self._uniform_array()
        return (
            self.cells().as_objects().reshape(self.frame.shape) if array is None else array
        )

    def cells(self) -> Numbered:
        """The cells, row by row."""
        if (array := self._uniform_array()) is not None:
            return number_array(array.ravel())
        symbols = join_numbered(list(map(number_column, self.frame.iter_columns())))
        return symbols._replace(
            values=symbols.values.reshape(len(self.names), -1).T.ravel()
        )

    def _uniform_array(self) -> np.ndarray | None:
        dtypes = set(getattr(self.frame.to_native(), "dtypes", ()))
        is_uniform = len(dtypes) == 1 and isinstance(dtypes.pop(), np.dtype)
        return self.frame.to_native().to_numpy() if is_uniform else None


def as_table(X: Any) -> Table | None:
    """``X`` as a table, if it is a data frame."""
    if isinstance(X, np.ndarray | list | tuple):  # quicker than asking each library
        return None
    if dependencies.is_pandas_dataframe(X):  # alone in allowing any names, and repeats
        by_position = X.set_axis(range(X.shape[1]), axis=1)
        return Table(nw.from_native(by_position, eager_only=True), tuple(X.columns))
    if (arrow := dependencies.get_pyarrow()) and isinstance(X, arrow.RecordBatch):
        X = arrow.table(X)
    if dependencies.is_polars_lazyframe(X):
        X = X.collect()
    if not dependencies.is_into_dataframe(X):
        return None
    frame: Any = nw.from_native(X, eager_only=True)
    return Table(frame, tuple(frame.columns))


def as_column(x: Any) -> Column | None:
    """``x`` as a column, if it is one."""
    if isinstance(x, nw.Series):
        return x
    pandas, arrow = dependencies.get_pandas(), dependencies.get_pyarrow()
    if pandas and isinstance(x, pandas.Index | pandas.api.extensions.ExtensionArray):
        x = pandas.Series(x)
    elif arrow and isinstance(x, arrow.Array):
        x = arrow.chunked_array([x])
    is_column = not isinstance(x, np.ndarray) and dependencies.is_into_series(x)
    return nw.from_native(x, series_only=True) if is_column else None


def as_row(x: Any) -> Column | np.ndarray | None:
    """As ``as_column``, but an array where pandas gives an exact one, which is quicker."""
    if dependencies.is_pandas_series(x):
        if isinstance(x.dtype, np.dtype):
            return x.to_numpy()
        if x.dtype.type is str and len(x) < _SHORT:
            return np.asarray(x.array)
    return as_column(x)


def holds_lists(column: Column) -> bool:
    """Whether the type of a column is one of lists."""
    return isinstance(column.dtype, nw.List | nw.Array)


def flatten(column: Column) -> tuple[Column, np.ndarray]:
    """The lists of a column end to end, and their lengths. A null is an empty list."""
    if column.implementation.is_polars():
        lists = column.cast(nw.List(column.dtype.inner))  # type: ignore[attr-defined]
        lengths = lists.list.len().fill_null(0)
        values = lists.filter(lengths > 0).alias("x").to_frame().explode("x")["x"]
        return values, lengths.to_numpy()
    import pyarrow.compute as pc  # optional, and already loaded by whoever made the column

    lists = column.to_native() if column.implementation.is_pyarrow() else column.to_arrow()
    flat: Any = as_column(pc.list_flatten(lists))
    return flat, pc.list_value_length(lists).fill_null(0).to_numpy()


def column_values(column: Column) -> np.ndarray:
    """The values of a column, as objects unless a NumPy type holds them exactly."""
    if (array := _exact_array(column)) is not None:
        return array
    return np.fromiter(column.to_list(), object, len(column))


def number_column(column: Column) -> Numbered:
    """Number the values of a column. A null is a label of its own."""
    if (array := _exact_array(column)) is not None:
        return number_array(array)
    dtype = column.dtype
    is_flat = dtype.is_integer() or isinstance(dtype, nw.String | nw.Categorical | nw.Enum)
    if is_flat and len(column) >= _SHORT:
        numbered = _factorized(column)
    else:
        numbered = number_objects(column.to_list(), len(column))
    return numbered._replace(categories=_ordered_categories(column))


def _ordered_categories(column: Column) -> tuple[Any, ...]:
    dtype = column.dtype
    if isinstance(dtype, nw.Enum):
        return dtype.categories
    if isinstance(dtype, nw.Categorical) and getattr(_arrow_type(column), "ordered", False):
        return tuple(column.to_arrow().dictionary.to_pylist())
    return ()


def _arrow_type(column: Column) -> Any:
    native = column.to_native()
    return getattr(native, "type", None) or getattr(native.dtype, "pyarrow_dtype", None)


def _exact_array(column: Column) -> np.ndarray | None:
    native = column.to_native()
    if isinstance(getattr(native, "dtype", None), np.dtype):
        return native.to_numpy()
    dtype = column.dtype
    is_time = isinstance(dtype, nw.Datetime | nw.Duration)
    has_nulls_of_its_own = dtype.is_float() or (
        is_time and not getattr(dtype, "time_zone", 0)
    )
    if has_nulls_of_its_own or (dtype.is_integer() and not column.null_count()):
        return column.to_numpy()
    return None


def _factorized(column: Column) -> Numbered:
    if column.implementation.is_pandas():  # narwhals would merge, which is far slower
        indices, found = column.to_native().factorize()
        return Numbered.of(indices + 1, [None, *found.tolist()])
    if isinstance(column.dtype, nw.String):
        column = column.cast(nw.String)  # Arrow's views of strings lack these functions
    if column.implementation.is_pyarrow() and not isinstance(column.dtype, nw.Categorical):
        chunks = (
            column.to_native().dictionary_encode(null_encoding="encode").combine_chunks()
        )
        return Numbered.of(chunks.indices.to_numpy(), chunks.dictionary.to_pylist())
    # A sample has the common labels, which saves hashing the whole column twice.
    labels = column.gather_every(_SAMPLE_STRIDE).drop_nulls().unique().to_list()
    numbers = column.replace_strict(
        labels, range(1, len(labels) + 1), default=0, return_dtype=nw.Int32
    )
    indices = numbers.to_numpy()
    if len(rest := column.filter(numbers == 0)) > rest.null_count():
        others, indices = rest.drop_nulls().unique().to_list(), indices.copy()
        new = range(len(labels) + 1, len(labels) + len(others) + 1)
        indices[indices == 0] = rest.replace_strict(
            others, new, default=0, return_dtype=nw.Int32
        ).to_numpy()
        labels += others
    return Numbered.of(indices, [None, *labels])
