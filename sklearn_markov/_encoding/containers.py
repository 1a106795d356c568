"""Reading the containers in which users hold sequences."""

from collections.abc import Iterable, Mapping, Set, Sized
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

from .._utils.checks import MAX_SYMBOLS, require_memory
from .labels import Numbered, is_missing, number_array, number_objects, number_text
from .mistakes import table_warning, texts_warning


class Batch(NamedTuple):
    """The user's sequences, end to end, before any alphabet is fixed."""

    symbols: Numbered
    bounds: np.ndarray  # sequence i is symbols.values[bounds[i]:bounds[i + 1]]
    width: int | None  # the common length of rows that are not strings
    is_table: bool  # a 2-D array or a DataFrame
    is_text: bool  # every row is a str
    warning: str | None  # why this may not be what the user meant to learn from

    @property
    def n_sequences(self) -> int:
        return len(self.bounds) - 1


def read_batch(X: Any, *, allow_bare: bool = False) -> Batch:
    """Read a collection of sequences, or with ``allow_bare`` also a single one."""
    rows, _ = read_rows(X, allow_bare=allow_bare)
    if isinstance(rows, np.ndarray):
        _check_length(rows.size)
        bounds = np.arange(len(rows) + 1) * rows.shape[1]
        symbols = number_array(rows.ravel())
        return Batch(symbols, bounds, rows.shape[1], True, False, table_warning(X))
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    bounds = np.concatenate(([0], np.cumsum(lengths)))
    _check_length(int(bounds[-1]))
    types = set(map(type, rows))
    is_text = all(issubclass(kind, str) for kind in types)
    has_strings = any(issubclass(kind, str | bytes) for kind in types)
    width = None if has_strings or np.ptp(lengths) else int(lengths[0])
    if is_text:
        symbols = number_text("".join(rows))
    else:
        symbols = _number_rows(rows, types, int(bounds[-1]))
    warning = texts_warning(rows) if is_text else None
    return Batch(symbols, bounds, width, False, is_text, warning)


def read_rows(X: Any, *, allow_bare: bool) -> tuple[np.ndarray | list[Any], bool]:
    """``X`` as a 2-D array or a list of sized rows, and whether it was bare."""
    _refuse_unordered(X, "X")
    if isinstance(X, str | bytes | bytearray):
        return _bare(X, allow_bare)
    if hasattr(X, "__array__"):
        X = _as_array(X)
        if X.ndim == 2:
            _check_table(X)
            return X, False
        if X.dtype.kind not in "OUST" and len(X):
            return _bare(X, allow_bare)
    elif not isinstance(X, Iterable):
        raise TypeError(
            f"X must be a collection of sequences, such as a list of strings or of "
            f"lists, got {type(X).__name__}."
        )
    rows = X.tolist() if isinstance(X, np.ndarray) else list(X)
    if not rows:
        raise ValueError("X has 0 sample(s). Pass at least one sequence.")
    types = set(map(type, rows))
    if _is_flat(rows, types, allow_bare):
        return _bare(X if isinstance(X, np.ndarray) else rows, allow_bare)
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
        return np.where(np.ma.getmaskarray(X), None, X.data)  # type: ignore[call-overload]
    array = np.asarray(X)
    if (
        array.dtype.kind == "f"
        and hasattr(X, "to_numpy")
        and (np.abs(array) >= 2**53).any()
    ):
        array = X.astype(object).to_numpy()  # pandas made floats of large integers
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


def _check_table(table: np.ndarray) -> None:
    for length, name in zip(table.shape, ("sample", "feature"), strict=True):
        if not length:
            raise ValueError(
                f"Found array with 0 {name}(s) (shape={table.shape}) while a minimum "
                "of 1 is required. Each row must be one sequence."
            )


def _check_length(total: int) -> None:
    fix = "Feed it in parts to partial_fit"
    if total > MAX_SYMBOLS:
        raise ValueError(
            f"X has {total:,} symbols, above the limit of {MAX_SYMBOLS:,}. {fix}."
        )
    require_memory(4 * total, f"Encoding {total:,} symbols", fix)


def _number_rows(rows: list[Any], types: set[type], total: int) -> Numbered:
    if types == {np.ndarray}:
        filled = [row for row in rows if len(row)] or rows
        if len({row.dtype for row in filled}) == 1:
            return number_array(np.concatenate(filled) if filled[1:] else filled[0])
        rows = [row.tolist() for row in filled]
    elif types <= {bytes, list, tuple} and type(next(chain(*rows), None)) is int:
        # Small integers convert several times faster than they hash.
        with suppress(TypeError, ValueError):
            return number_array(np.frombuffer(b"".join(map(bytes, rows)), np.uint8))
    return number_objects(chain.from_iterable(rows), total)
