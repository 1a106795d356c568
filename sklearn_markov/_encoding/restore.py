"""Putting new symbols into a copy of the container that the user gave.

Symbols move between rows and columns. Where a type cannot hold one that arrives,
the copy takes a wider type rather than change the symbol.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, pairwise
from typing import Any

import numpy as np

from .columns import as_column, as_table
from .containers import Batch
from .labels import is_missing
from .sequences import Sequences, decode


def like(
    x: Any,
    read: tuple[Any, bool],
    batch: Batch,
    sequences: Sequences,
    parts: list[np.ndarray],
) -> list[Any]:
    """A copy of ``x`` for each row of codes. Gaps and padding stay as they were.

    ``read`` is the result of ``read_rows``, since an iterator can be read only once.
    """
    held, is_bare = read
    if batch.is_text:
        filled = _texts(sequences, parts)
    else:
        filled = _labels(held, batch, sequences, chain(*parts))
    if batch.is_table:
        return [wrap(x, table) for table in filled]
    if is_bare:
        return [wrap(x, rows[0]) for rows in filled]
    # Only pandas' rows are the objects that were put in, and a frame iterates over names.
    is_plain = as_table(x) is None and (as_column(x) is None or is_pandas(x))
    originals = list(x if is_plain and isinstance(x, Collection) else held)
    return [wrap(x, as_objects(map(wrap, originals, rows))) for rows in filled]


def is_pandas(x: Any) -> bool:
    return type(x).__module__.partition(".")[0] == "pandas"


def as_objects(items: Iterable[Any]) -> np.ndarray:
    return np.fromiter(items, object)


def _texts(sequences: Sequences, parts: list[np.ndarray]) -> Iterator[Any]:
    spans = [slice(lo + 1, hi) for lo, hi in pairwise(sequences.offsets.tolist())]
    for rows in parts:
        bounds = np.arange(len(rows) + 1) * rows.shape[1]
        for text in decode(rows.ravel(), bounds, sequences.alphabet, as_text=True):
            yield [text[span] for span in spans]


def _labels(
    held: Any, batch: Batch, sequences: Sequences, rows: Iterator[np.ndarray]
) -> Iterator[Any]:
    if batch.is_table:
        flat = held.ravel()
    elif len({getattr(row, "dtype", 0) for row in held}) == 1 and hasattr(held[0], "dtype"):
        flat = np.concatenate(held)
    else:
        flat = as_objects(chain.from_iterable(held))
    labels = sequences.alphabet.astype(flat.dtype)
    sources = np.flatnonzero(sequences.codes < sequences.size)
    targets = (sequences.places() - 1 + sequences.by_position(batch.bounds[:-1]))[sources]
    has_missing = len(sources) < len(flat)
    for row in rows:
        values = labels.take(row.take(sources))
        if has_missing:
            values, symbols = flat.copy(), values
            values[targets] = symbols
        if batch.is_table:
            yield values.reshape(held.shape)
        else:
            yield [values[lo:hi] for lo, hi in pairwise(batch.bounds.tolist())]


def wrap(original: Any, values: Any) -> Any:
    """A str or an array of values, in the container of the original."""
    if isinstance(values, str) and isinstance(original, str):
        return values
    if not isinstance(original, Iterable):  # a missing sequence
        return original
    if isinstance(original, np.ma.MaskedArray):
        mask = np.ma.getmaskarray(original).copy()
        data = np.where(mask, original.data, values)
        return np.ma.array(
            cast_if_exact(data, original.dtype), mask=mask, fill_value=original.fill_value
        )
    if isinstance(original, np.ndarray):
        return cast_if_exact(values, original.dtype)
    if is_pandas(original):
        return _in_pandas(original, values)
    symbols = values.tolist()
    with suppress(TypeError, ValueError):
        if isinstance(original, str) and set(map(len, symbols)) <= {1}:
            return "".join(symbols)
        for kind in (tuple, bytes, bytearray):
            if isinstance(original, kind):
                return kind(symbols)
    return symbols


def cast_if_exact(values: Any, dtype: Any) -> Any:
    """An array or a Series in another dtype, unless that changes a symbol."""
    if values.dtype == dtype:
        return values
    with suppress(TypeError, ValueError, OverflowError):
        cast = values.astype(dtype)
        olds, news = (np.asarray(a, object).ravel().tolist() for a in (values, cast))
        if _are_same(olds, news):
            return cast
    return values


def _are_same(olds: list[Any], news: list[Any]) -> bool:
    with suppress(TypeError):  # as from comparing pd.NA
        if olds == news:
            return True
    pairs = zip(olds, news, strict=True)
    return all(is_missing(new) if is_missing(old) else old == new for old, new in pairs)


def _in_pandas(original: Any, values: np.ndarray) -> Any:
    import pandas as pd  # optional, and already loaded by whoever made the original

    def column(symbols: np.ndarray, dtype: Any) -> Any:
        series = pd.Series(symbols, dtype=symbols.dtype)
        if not isinstance(dtype, pd.CategoricalDtype):
            return cast_if_exact(series, dtype)
        new = series[series.notna() & ~series.isin(dtype.categories)].unique()
        if len(new):
            dtype = pd.CategoricalDtype([*dtype.categories, *new], dtype.ordered)
        return series.astype(dtype)

    if isinstance(original, pd.DataFrame):
        values = values.reshape(original.shape)
        if (original.dtypes == values.dtype).all():
            return pd.DataFrame(values, original.index, original.columns, values.dtype)
        frame = pd.concat(map(column, values.T, original.dtypes), axis=1)
        return frame.set_axis(original.index).set_axis(original.columns, axis=1)
    series = column(values, original.dtype)
    if isinstance(original, pd.Series):
        return series.set_axis(original.index).rename(original.name)
    if isinstance(original, pd.Index):
        return pd.Index(series, series.dtype).rename(original.name)
    return series.array
