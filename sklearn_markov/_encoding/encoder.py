"""Fixing an alphabet and translating a batch into its codes."""

from collections.abc import Iterable
from itertools import compress
from typing import Any

import numpy as np

from .._kernels.codes import GAP
from .._kernels.translate import present_values, translate
from .._utils.warn import warn
from .columns import as_column, column_values
from .containers import Batch
from .ends import including_end, with_ends
from .labels import as_alphabet, distinct, is_missing, label_codes, sorted_alphabet
from .mistakes import (
    check_discrete,
    check_familiar,
    check_not_spelled_out,
    check_spelled_gaps,
)
from .sequences import Sequences, code_dtype


def encode_training(
    batch: Batch,
    *,
    alphabet: Any = None,
    end: Any = None,
    weights: np.ndarray | None = None,
    require_transitions: bool = True,
) -> Sequences:
    """Encode data to learn from, over its own alphabet or the one given.

    Sequences of weight zero come out empty. The others close with ``end``, if given.
    """
    used = np.ones(batch.n_sequences, bool) if weights is None else weights > 0
    found, labels = _symbols_in(batch, used)
    if alphabet is None:
        check_discrete(labels, int(batch.bounds[-1]))
        check_spelled_gaps(labels)
        chosen = sorted_alphabet(including_end(labels, end), batch.symbols.categories)
    else:
        chosen = as_alphabet(including_end(check_alphabet(alphabet).tolist(), end))
    codes = label_codes(labels, chosen)
    refuse_unseen(labels, codes, chosen)
    sequences = _translate(batch, used, found, codes, chosen, weights)
    if require_transitions and not _has_transitions(sequences):
        raise ValueError(
            "No sequence in X has two symbols, so there are no transitions to learn "
            "from (as with n_features=1). For one sequence held as a column or as a "
            "flat list, pass [x.ravel()] or [x]; for a column of texts, pass "
            'df["col"], not df[["col"]].'
        )
    if batch.warning:
        warn(batch.warning)
    return with_ends(sequences, end)


def encode_new(batch: Batch, alphabet: np.ndarray, *, closed: bool) -> Sequences:
    """Encode data to score. A ``closed`` alphabet admits no other symbol."""
    used = np.ones(batch.n_sequences, bool)
    found, labels = _symbols_in(batch, used)
    codes = label_codes(labels, alphabet)
    if batch.is_text and np.diff(batch.bounds).max() > 1:
        check_not_spelled_out(labels, alphabet)
    if closed:
        refuse_unseen(labels, codes, alphabet)
    sequences = _translate(batch, used, found, codes, alphabet, None)
    if codes.max(initial=0) > len(alphabet):
        check_familiar(sequences, labels, codes)
        if batch.columns and batch.warning:
            warn(batch.warning)
    return sequences


def _has_transitions(sequences: Sequences) -> bool:
    """Whether any sequence holds two symbols."""
    # Padding is gone, so a long sequence that opens with a symbol settles it.
    first = sequences.offsets[np.argmax(np.diff(sequences.offsets) > 2)]
    if (sequences.codes[first + 1 : first + 3] < sequences.size).sum() == 2:
        return True
    return bool(sequences.lengths.max() > 1)


def _symbols_in(batch: Batch, used: np.ndarray) -> tuple[np.ndarray, list[Any]]:
    """The numbers and the labels of the symbols that occur."""
    found = present_values(batch.symbols.values, batch.bounds, used, batch.symbols.span)
    labels = batch.symbols.labels_of(found)
    if set(map(type, labels)) <= {int, str}:
        return found, labels
    is_symbol = [not is_missing(label) for label in labels]
    return found[is_symbol], list(compress(labels, is_symbol))


def _translate(
    batch: Batch,
    used: np.ndarray,
    found: np.ndarray,
    found_codes: np.ndarray,
    alphabet: np.ndarray,
    weights: np.ndarray | None,
) -> Sequences:
    size = len(alphabet)
    table = np.full(batch.symbols.span, size + GAP, code_dtype(size))
    table[found] = found_codes
    codes, offsets = translate(batch.symbols.values, batch.bounds, used, table, size)
    return Sequences(codes, offsets, alphabet, weights)


def check_alphabet(alphabet: Any) -> np.ndarray:
    """The symbols that the user lists, in their order if they have one."""
    if not isinstance(alphabet, Iterable):
        raise ValueError(
            f"alphabet must list the symbols, such as 'acgt' or range(4), got {alphabet!r}."
        )
    column = as_column(alphabet)
    labels = list(alphabet if column is None else column_values(column))
    if not labels or len(distinct(labels)) < len(labels) or any(map(is_missing, labels)):
        raise ValueError("alphabet must list each symbol once, and no missing value.")
    is_unordered = isinstance(alphabet, set | frozenset)
    return sorted_alphabet(labels) if is_unordered else as_alphabet(labels)


def refuse_unseen(labels: list[Any], codes: np.ndarray, alphabet: np.ndarray) -> None:
    outside = np.flatnonzero(codes > len(alphabet))
    if len(outside):
        names = ", ".join(repr(labels[i]) for i in outside[:5])
        raise ValueError(
            f"X holds {len(outside)} symbol(s) outside the given alphabet: {names}. "
            "Add them to alphabet, replace them with None, or use alphabet=None."
        )
