"""Reading the containers in which users hold sequences."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Set, Sized
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from narwhals import Series
from scipy.sparse import issparse
from sklearn.utils import column_or_1d

from .._utils.checks import MAX_SYMBOLS, require_memory
from .columns import (
    Table,
    as_column,
    as_row,
    as_table,
    column_values,
    flatten,
    holds_lists,
    number_column,
)
from .events import EventSequences
from .labels import is_missing
from .mistakes import table_warning, texts_warning
from .numbering import Numbered, join_numbered, number_array, number_objects, number_text


class Batch(NamedTuple):
    """The user's sequences, end to end, before any alphabet is fixed."""

    symbols: Numbered
    bounds: np.ndarray  # sequence i is symbols.values[bounds[i]:bounds[i + 1]]
    width: int | None = None  # the common length of rows that are not strings
    is_table: bool = False  # a 2-D array or a DataFrame
    is_text: bool = False  # every row is a str
    warning: str | None = None  # why this may not be what the user meant to learn from
    columns: tuple[Any, ...] | None = None  # the names in a DataFrame

    @property
    def n_sequences(self) -> int:
        return len(self.bounds) - 1

    def checksum(self) -> int:
        """A number by which to know the same input again."""
        values = np.ascontiguousarray(self.symbols.values)
        return zlib.crc32(values.data, zlib.crc32(self.bounds.data))


def read_batch(X: Any, *, allow_bare: bool = False) -> Batch:
    """Read a collection of sequences, or with ``allow_bare`` also a single one."""
    X = _unwrapped(X)
    if isinstance(X, Table):
        _check_table(X.frame.shape)
        symbols, (n_rows, width) = X.cells(), X.frame.shape
        warning = table_warning(symbols, width, X)
        bounds = np.arange(n_rows + 1) * width
        return Batch(symbols, bounds, width, True, False, warning, X.names)
    if isinstance(X, EventSequences) and len(X):
        return Batch(*X._numbered())
    if (column := as_column(X)) is not None and holds_lists(column) and len(column):
        values, lengths = flatten(column)
        bounds = _bounds(lengths)
        return _of_lists(number_column(values), bounds)
    rows, _ = _rows(X, allow_bare)
    if isinstance(rows, np.ndarray):
        symbols, width = number_array(rows.ravel()), rows.shape[1]
        bounds = np.arange(len(rows) + 1) * width
        return Batch(symbols, bounds, width, True, warning=table_warning(symbols, width))
    bounds = _bounds(np.fromiter(map(len, rows), np.int64, len(rows)))
    types = set(map(type, rows))
    if all(issubclass(kind, str) for kind in types):
        symbols = number_text("".join(rows))
        return Batch(symbols, bounds, is_text=True, warning=texts_warning(rows))
    symbols = _number_rows(rows, types, int(bounds[-1]))
    has_strings = any(issubclass(kind, str | bytes) for kind in types)
    return Batch(symbols, bounds) if has_strings else _of_lists(symbols, bounds)


def join_batches(batches: list[Batch]) -> Batch:
    """The sequences of several batches as one."""
    bounds = _bounds(np.concatenate([np.diff(batch.bounds) for batch in batches]))
    warning = next((batch.warning for batch in batches if batch.warning), None)
    return Batch(
        join_numbered([batch.symbols for batch in batches]), bounds, warning=warning
    )


def read_rows(X: Any, *, allow_bare: bool) -> tuple[np.ndarray | list[Any], bool]:
    """``X`` as a 2-D array or a list of plain sized rows, and whether it was bare."""
    X = _unwrapped(X)
    rows, is_bare = _rows(X.as_array() if isinstance(X, Table) else X, allow_bare)
    if isinstance(rows, list):
        rows = [column_values(row) if isinstance(row, Series) else row for row in rows]
    return rows, is_bare


def held(X: Any) -> Any:
    """``X`` with iterators as lists, so that it can be read twice."""
    if isinstance(X, list | Iterator):
        return [list(row) if isinstance(row, Iterator) else row for row in X]
    return X


def _unwrapped(X: Any) -> Any:
    """A data frame as a ``Table``, but a lone column of sequences as that column.

    Strings in one may as well be the symbols of one sequence, unless its name says.
    """
    if (table := as_table(X)) is not None:
        if len(table.names) != 1:
            return table
        column = table.column(0)
        is_said = holds_lists(column) or str(table.names[0]).endswith("sequence")
        return column if is_said or _has_lists(column_values(column)) else table
    is_column = isinstance(X, np.ndarray) and X.shape[1:] == (1,)
    return X[:, 0] if is_column and _has_lists(X[:, 0]) else X


def _has_lists(cells: np.ndarray) -> bool:
    return cells.dtype == object and not {list, tuple, np.ndarray}.isdisjoint(
        map(type, cells)
    )


def _bounds(lengths: np.ndarray) -> np.ndarray:
    bounds = np.append(0, np.cumsum(lengths, dtype=np.int64))
    _check_length(int(bounds[-1]))
    return bounds


def _of_lists(symbols: Numbered, bounds: np.ndarray) -> Batch:
    if np.ptp(np.diff(bounds)):
        return Batch(symbols, bounds)
    width = int(bounds[1])
    return Batch(symbols, bounds, width, warning=table_warning(symbols, width))


def _rows(X: Any, allow_bare: bool) -> tuple[np.ndarray | list[Any], bool]:
    """As ``read_rows``, but a row that is a column stays one."""
    _refuse_unordered(X, "X")
    if isinstance(X, str | bytes | bytearray):
        return _bare(X, allow_bare)
    whole: Any = as_column(X)
    if whole is not None:
        X = column_values(whole)
    elif hasattr(X, "__array__") and not isinstance(X, EventSequences):
        whole = X = _as_array(X)
    elif not isinstance(X, Iterable):
        raise TypeError(
            f"X must be a collection of sequences, such as a list of strings or of "
            f"lists, got {type(X).__name__}."
        )
    if isinstance(X, np.ndarray):
        if X.ndim == 2:
            _check_table(X.shape)
            return X, False
        if X.dtype.kind not in "OUST" and len(X):
            return _bare(whole, allow_bare)
    rows = X.tolist() if isinstance(X, np.ndarray) else list(X)
    if not rows:
        raise ValueError("X has 0 sample(s). Pass at least one sequence.")
    types = set(map(type, rows))
    if _is_flat(rows, types, allow_bare):
        return _bare(rows if whole is None else whole, allow_bare)
    if types <= {str, bytes, list, tuple}:
        return rows, False
    blank = "" if any(issubclass(kind, str) for kind in types) else ()
    return [_as_row(row, blank) for row in rows], False


def _bare(x: Any, allowed: bool) -> tuple[list[Any], bool]:
    if not allowed:
        raise ValueError(
            "X must be a collection of sequences, but it looks like one bare "
            "sequence. Reshape your data: pass [x] for the single sequence x."
        )
    return [x], True


def _is_flat(rows: list[Any], types: set[type], allow_bare: bool) -> bool:
    """Whether the rows are themselves symbols."""
    strings = {kind for kind in types if issubclass(kind, str | bytes)}
    others = types - strings
    if any(issubclass(kind, Iterable) for kind in others):
        return False
    if not strings:
        return True
    if others and not all(is_missing(row) for row in rows if type(row) in others):
        return True
    return allow_bare and all(type(x) in others or len(x) == 1 for x in set(rows))


def _as_row(row: Any, blank: Any) -> Any:
    if isinstance(row, str | bytes | list | tuple):
        return row
    if type(row) is not np.ndarray:
        if (column := as_row(row)) is not None:
            return column
        _refuse_unordered(row, "Each sequence")
        if not isinstance(row, Iterable):
            if is_missing(row):
                return blank
            raise ValueError(
                f"X mixes sequences with the single value {row!r}. Put each "
                "sequence in its own list."
            )
        if not hasattr(row, "__array__"):
            return row if isinstance(row, Sized) else list(row)
        row = _as_array(row)
    if row.ndim != 1:
        raise ValueError(
            f"Each sequence must be one-dimensional, got shape {row.shape}. "
            "Flatten it with x.ravel(), or pass a 2-D array itself as X."
        )
    return row


def _as_array(X: Any) -> np.ndarray:
    if np.ma.isMaskedArray(X):
        blank = X.dtype.type("NaT") if X.dtype.kind in "mM" else None
        return np.where(np.ma.getmaskarray(X), blank, X.data)  # type: ignore[arg-type]
    array = np.asarray(X)
    if array.ndim not in (1, 2):
        raise ValueError(
            f"X has {array.ndim} dimensions. Reshape your data so that each row is "
            "one sequence."
        )
    return array


def _refuse_unordered(value: Any, name: str) -> None:
    if issparse(value):
        raise TypeError(
            "Sparse input is not supported: a sequence has a symbol at every "
            "position. If the zeros are symbols, pass X.toarray()."
        )
    if isinstance(value, Set | Mapping):
        raise TypeError(
            f"{name} must be ordered, got a {type(value).__name__}. Use a list; for "
            "a dict of sequences, list(X.values())."
        )


def _check_table(shape: tuple[int, ...]) -> None:
    _check_length(shape[0] * shape[1])
    for length, name in zip(shape, ("sample", "feature"), strict=True):
        if not length:
            raise ValueError(
                f"Found array with 0 {name}(s) (shape={shape}) while a minimum "
                "of 1 is required. Each row must be one sequence."
            )


def _check_length(total: int) -> None:
    fix = "Feed it in parts to partial_fit"
    if total > MAX_SYMBOLS:
        raise ValueError(
            f"X has {total:,} symbols, above the limit of {MAX_SYMBOLS:,}. {fix}."
        )
    require_memory(4 * total, f"Encoding {total:,} symbols", fix)


def _number_row(row: Any) -> Numbered:
    if isinstance(row, Series):
        return number_column(row)
    return (
        number_array(row) if isinstance(row, np.ndarray) else number_objects(row, len(row))
    )


def _number_rows(rows: list[Any], types: set[type], total: int) -> Numbered:
    if Series in types:
        return join_numbered(list(map(_number_row, rows)))
    filled = ([row for row in rows if len(row)] or rows) if np.ndarray in types else []
    if set(map(type, filled)) == {np.ndarray}:
        if len({row.dtype for row in filled}) == 1:
            return number_array(np.concatenate(filled) if filled[1:] else filled[0])
        rows = [row if row.dtype.kind in "mM" else row.tolist() for row in filled]
    elif types <= {bytes, list, tuple} and type(next(chain(*rows), None)) is int:
        # Small integers convert several times faster than they hash.
        with suppress(TypeError, ValueError):
            return number_array(np.frombuffer(b"".join(map(bytes, rows)), np.uint8))
    return number_objects(chain.from_iterable(rows), total)


def number_groups(groups: Any, n_sequences: int) -> np.ndarray:
    """A number from 0 for the label of each sequence."""
    column = as_column(groups)
    if column is None and not isinstance(groups, list | tuple):
        groups = column_or_1d(groups).tolist()
    numbered = (
        number_objects(groups, len(groups)) if column is None else number_column(column)
    )
    numbers, labels = numbered.compact()
    if len(numbers) != n_sequences:
        raise ValueError(
            f"groups has {len(numbers)} labels for {n_sequences} sequences. Give one "
            "for each."
        )
    if any(map(is_missing, labels)):
        raise ValueError("groups has missing labels. Drop those sequences or label them.")
    return numbers
