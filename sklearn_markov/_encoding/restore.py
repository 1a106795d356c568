"""Putting new symbols into a copy of the container that the user gave."""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any

import numpy as np

from .containers import Batch, read_rows
from .sequences import Sequences, decode


def like(x: Any, batch: Batch, sequences: Sequences, parts: list[np.ndarray]) -> list[Any]:
    """A copy of ``x`` for each row of codes. Gaps and padding stay as they were."""
    held, is_bare = read_rows(x, allow_bare=True)
    if batch.is_text:
        spans = list(
            map(
                slice,
                (sequences.offsets[:-1] + 1).tolist(),
                sequences.offsets[1:].tolist(),
            )
        )
        texts = chain(*(decode(rows, sequences.alphabet, as_text=True) for rows in parts))
        copies: Iterator[Any] = ([text[span] for span in spans] for text in texts)
    else:
        copies = _refilled(held, batch, sequences, chain(*parts))
    return [_in_container(x, copy[0] if is_bare else copy, is_bare) for copy in copies]


def _refilled(
    held: Any, batch: Batch, sequences: Sequences, rows: Iterator[np.ndarray]
) -> Iterator[Any]:
    if batch.is_table:
        flat = held.ravel()
    elif hasattr(held[0], "dtype") and len({getattr(r, "dtype", 0) for r in held}) == 1:
        flat = np.concatenate(held)
    else:
        flat = np.fromiter(chain.from_iterable(held), object, batch.bounds[-1])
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
            parts = (values[lo:hi] for lo, hi in pairwise(batch.bounds.tolist()))
            yield list(map(_as_row, held, parts))


def _as_row(original: Any, values: np.ndarray) -> Any:
    if isinstance(original, np.ndarray):
        return values.astype(original.dtype, copy=False)
    if isinstance(original, str):
        return "".join(values)
    is_plain = type(original) in (tuple, bytes, bytearray)
    return type(original)(values.tolist()) if is_plain else values.tolist()


def _in_container(x: Any, copy: Any, is_bare: bool) -> Any:
    if hasattr(x, "iloc"):
        if x.ndim == 2:
            return type(x)(copy, x.index, x.columns).infer_objects()
        return type(x)(copy, x.index, x.dtype if is_bare else None, x.name)
    if isinstance(x, np.ndarray) and isinstance(copy, list):
        return np.fromiter(copy, object, len(copy)).astype(x.dtype)
    return tuple(copy) if isinstance(x, tuple) else copy
