"""Input that is valid, but probably not what the user meant."""

from typing import Any

import numpy as np

from .._kernels.codes import UNSEEN
from .._utils.warn import warn
from .columns import Table
from .numbering import Numbered
from .sequences import Sequences

_MAX_CONTINUOUS_VALUES = 1_000
_ENOUGH_SYMBOLS = 50  # to judge by
_ENOUGH_ROWS = 20
_CELLS_TO_INSPECT = 10_000
_SPELLINGS_OF_MISSING = ("nan", "NaN", "NaT", "<NA>", "None", "", b"nan")
_MATRIX_ADVICE = (
    "Each row of X is read as a sequence, but X looks like a square table of "
    "transition counts. Fit the sequences themselves, or pass the table to "
    "MarkovChain.from_matrix."
)


def table_warning(symbols: Numbered, width: int, table: Table | None = None) -> str | None:
    """Why rows of one width, perhaps those of a data frame, may be no sequences."""
    if not 1 < width * width <= len(symbols.values):  # fewer rows than columns
        return None
    names = table.names if table else tuple(range(width))
    index = getattr(table.frame.to_native(), "index", ()) if table else ()
    if tuple(index[: width + 1]) == names != tuple(range(width)):
        return _MATRIX_ADVICE
    warning = _log_warning(symbols, names, table is not None)
    return warning or _matrix_warning(symbols, width)


def _log_warning(symbols: Numbered, names: tuple[Any, ...], is_frame: bool) -> str | None:
    """The columns of a table of sequences share their symbols; those of a log do not."""
    width = len(names)
    n_rows = min(len(symbols.values), _CELLS_TO_INSPECT) // width
    if n_rows <= width:
        return None
    cells = _head(symbols, n_rows * width)[0].reshape(n_rows, width)
    has_symbol = np.zeros((width, cells.max() + 1), bool)
    has_symbol[np.arange(width), cells] = True
    n_own = (has_symbol & (has_symbol.sum(axis=0) == 1)).sum(axis=1)
    n_foreign = np.count_nonzero((n_own == has_symbol.sum(axis=1)) & (n_own > 1))
    has_identifiers = n_own.max() > max(0.6 * has_symbol.shape[1], _ENOUGH_ROWS / 2)
    if not (has_identifiers or (is_frame and 2 * n_foreign > width)):
        return None
    return (
        f"Each row of X is read as a sequence, but its column {names[n_own.argmax()]!r} "
        "holds other symbols than the rest. If X has a row for each event, pass "
        "preprocessing.sequences_from_events(X, by=..., event=..., time=...). If it has "
        "one for each sequence, drop the other columns."
    )


def _matrix_warning(symbols: Numbered, width: int) -> str | None:
    """One-hot rows and square tables of counts are no sequences."""
    n_rows = len(symbols.values) // width
    cells, labels = _head(symbols, min(n_rows, _CELLS_TO_INSPECT // width + 2) * width)
    if not set(map(type, labels)) <= {bool, int, float} or not all(x >= 0 for x in labels):
        return None
    if set(labels) == {0, 1} and n_rows > width:
        ones = (cells == labels.index(1)).reshape(-1, width)
        if (ones.sum(axis=1) == 1).all():
            return (
                "Each row of X is read as a sequence, but each has a single 1. If the rows "
                "are the one-hot symbols of one sequence, pass [np.argmax(X, axis=1)]."
            )
    # Counts are many and far apart, where codes run from 0 or 1.
    is_counts = n_rows == width < len(labels) < max(labels)
    return _MATRIX_ADVICE if is_counts else None


def _head(symbols: Numbered, length: int) -> tuple[np.ndarray, list[Any]]:
    return symbols._replace(values=symbols.values[:length]).compact()


def texts_warning(rows: list[str]) -> str | None:
    """Printed lists are no texts, and a few words that keep recurring are events."""
    some = rows[:1_000]
    if (
        all(row[:1] == "[" and row[-1:] == "]" for row in some)
        and "," in some[0] + some[-1]
    ):
        return (
            f"Each string in X, such as {some[0][:40]!r}, is read as a sequence of "
            "characters. If they are lists that were saved as text, use ast.literal_eval."
        )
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
        warn(advice)
    elif n_symbols >= _ENOUGH_SYMBOLS and len(labels) > 0.9 * n_symbols:
        warn(
            f"Almost every symbol is unique ({len(labels):,} of {n_symbols:,}), so "
            "there is little to learn. If these are identifiers, time stamps or "
            "whole sentences, replace them with categories or split them into tokens."
        )


def check_spelled_gaps(labels: list[Any]) -> None:
    """Converting to strings turns a missing value into a symbol."""
    if found := set(labels).intersection(_SPELLINGS_OF_MISSING):
        warn(
            f"X holds the string {found.pop()!r}, which counts as a symbol. It is what "
            "np.array, astype(str) or Arrow's CSV reader makes of a missing value: replace "
            "it with None, or read with dtype=object or strings_can_be_null=True. If it is "
            "a symbol, list it in alphabet."
        )


def check_not_spelled_out(labels: list[Any], alphabet: np.ndarray) -> None:
    """A string is read as characters, so it can hold none of a model's words."""
    words = [x for x in alphabet.tolist() if isinstance(x, str) and len(x) > 1]
    if 2 * len(words) > len(alphabet):
        raise ValueError(
            f"The symbols of this model are words, such as {words[0]!r}, but in a str each "
            f"character is a symbol, such as {labels[-1]!r}. For each sequence, words go "
            "in a list of their own, as with text.split()."
        )


def check_familiar(sequences: Sequences, labels: list[Any], codes: np.ndarray) -> None:
    """Words read as letters, or digits as numbers, would otherwise score in silence."""

    def kinds(symbols: list[Any]) -> set[int]:
        return {min(len(x), 2) if isinstance(x, str) else -1 for x in symbols}

    known = sequences.alphabet.tolist()
    n_unseen = np.count_nonzero(sequences.codes == sequences.size + UNSEEN)
    is_mostly_unseen = n_unseen > max(0.6 * sequences.n_symbols, _ENOUGH_SYMBOLS)
    if is_mostly_unseen or kinds(labels).isdisjoint(kinds(known)):
        warn(
            f"Most of X was not seen in fit: X has symbols such as "
            f"{labels[codes.argmax()]!r}, and the model such as {known[0]!r}. Prepare X as "
            "the training data was: 1 is not '1', in a str each character is a symbol, "
            'words go in a list of their own, and a column of texts is df["col"].'
        )
