"""Input that is valid, but probably not what the user meant."""

import warnings
from typing import Any

import numpy as np

from .._kernels.codes import UNSEEN
from .sequences import Sequences

_MAX_CONTINUOUS_VALUES = 1_000
_ENOUGH_SYMBOLS = 50  # to judge by
_ENOUGH_ROWS = 20


def table_warning(X: Any) -> str | None:
    """An event log has a row for each event, and columns of different kinds."""
    kinds = {getattr(dtype, "kind", "") for dtype in getattr(X, "dtypes", ())}
    if kinds >= {"O", "M"} or kinds >= {"O", "i"} or kinds >= {"M", "i"}:
        return (
            "Each row of X is read as a sequence, but its columns are of different kinds. "
            "If it has a row for each event, sort it by time and pass "
            'df.groupby("case")["event"].agg(list).'
        )
    return None


def texts_warning(rows: list[str]) -> str | None:
    """A few words, repeated over and over, are more likely events than sequences."""
    some = rows[:1_000]
    if len(some) < _ENOUGH_ROWS or max(map(len, some)) > 40:
        return None
    distinct = set(some)
    if len(distinct) > len(some) / 4 or len(set().union(*distinct)) < max(len(distinct), 6):
        return None
    return (
        f"Each string in X, such as {some[0]!r}, is read as a sequence of characters, but "
        "the same few recur. If they are the symbols of one sequence, pass [x]."
    )


def check_discrete(labels: list[Any], n_symbols: int) -> None:
    """Continuous values and identifiers seldom recur, so nothing can be learnt."""
    n_fractional = sum(
        not float(label).is_integer()
        for label in labels
        if isinstance(label, float | np.floating)
    )
    advice = (
        f"X holds {n_fractional:,} distinct non-integer values, which look continuous. "
        "Each counts as its own symbol: bin them first, for example with "
        "sklearn.preprocessing.KBinsDiscretizer(encode='ordinal')."
    )
    if n_fractional > _MAX_CONTINUOUS_VALUES:
        raise ValueError(advice)
    if n_fractional:
        warnings.warn(advice, stacklevel=5)
    elif n_symbols >= _ENOUGH_SYMBOLS and len(labels) > 0.9 * n_symbols:
        warnings.warn(
            f"Almost every symbol is unique ({len(labels):,} of {n_symbols:,}), so "
            "there is little to learn. If these are identifiers, time stamps or "
            "whole sentences, replace them with categories or split them into tokens.",
            stacklevel=5,
        )


def check_familiar(sequences: Sequences, labels: list[Any], codes: np.ndarray) -> None:
    """Words read as letters, or digits as numbers, would otherwise score in silence."""

    def kinds(symbols: list[Any]) -> set[int]:
        return {min(len(x), 2) if isinstance(x, str) else -1 for x in symbols}

    known = sequences.alphabet.tolist()
    n_unseen = np.count_nonzero(sequences.codes == sequences.size + UNSEEN)
    is_mostly_unseen = n_unseen > max(0.6 * sequences.n_symbols, _ENOUGH_SYMBOLS)
    if is_mostly_unseen or kinds(labels).isdisjoint(kinds(known)):
        warnings.warn(
            f"Most of X was not seen in fit: X has symbols such as "
            f"{labels[codes.argmax()]!r}, and the model such as {known[0]!r}. Prepare X as "
            "the training data was: 1 is not '1', in a str each character is a symbol, "
            'words go in a list of their own, and a column of texts is df["col"].',
            stacklevel=5,
        )
