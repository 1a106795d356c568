"""From a table with a row for each event to a sequence for each key."""

import re
from datetime import datetime
from typing import Any

import narwhals as nw
import numpy as np

from .._encoding import (
    Column,
    EventSequences,
    Numbered,
    as_table,
    is_missing,
    number_column,
    number_columns,
    ranked_labels,
)
from .._kernels.grouping import grouped_order

_AS_ZEROS = str.maketrans("123456789", "0" * 9)
# Layouts in which every field has one width and the largest comes first.
_SORTS_AS_TEXT = re.compile(
    r"0+|(0000([-/.]00){1,2}[ T]?)?(00(:00){1,2}([.,]0+)?)?( ?(Z|UTC|GMT))?"
)


def sequences_from_events(
    table: Any, *, by: Any, event: Any, time: Any = None
) -> EventSequences:
    """Collect the rows of an event table into a sequence for each case.

    Parameters
    ----------
    table : pandas, polars or Arrow table
        A row for each event, in any order if there is a ``time``.
    by : column name or list of them
        What identifies a sequence: a case, a session or a user. It may not be missing.
    event : column name or list of them
        The symbols; several columns give tuples. A missing one is a gap.
    time : column name or list of them, default=None
        What orders the events: numbers, dates, ordered categories, or text that is
        ISO 8601 or has fields of fixed width from the year down. It may not be missing.
        Later columns break ties, and then the order of the rows, which is the default.

    Returns
    -------
    EventSequences
        The sequences, sorted by their ``keys``.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_markov.preprocessing import sequences_from_events
    >>> log = pd.DataFrame({"case": [7, 9, 7, 9, 7], "time": [3, 1, 1, 2, 2],
    ...                     "event": ["pay", "home", "home", "help", "cart"]})
    >>> sequences_from_events(log, by="case", event="event", time="time")
    EventSequences: 2 sequences, 5 events
      7: ['home', 'cart', 'pay']
      9: ['home', 'help']
    """
    if (frame := as_table(table)) is None:
        raise TypeError(
            f"table must be a pandas, polars or Arrow table, got {type(table).__name__}. "
            "Wrap it, as in pandas.DataFrame(table)."
        )
    by, event, time = _names("by", by), _names("event", event), _names("time", time, 0)
    events = number_columns(frame, event)
    if not len(events.values):
        raise ValueError("The table has no rows. Pass one with a row for each event.")
    owners, keys = _ranked(number_columns(frame, by), f"by={by}")
    times = [_sortable(frame.named(name), f"time={name!r}") for name in time]
    rows = np.lexsort(times[:0:-1]) if times[1:] else slice(None)  # by the later columns
    first = times[0] if times else np.zeros(len(owners), np.int64)
    order = grouped_order(owners[rows], first[rows])
    ordered = events._replace(values=events.values[rows][order])
    return EventSequences(ordered, np.bincount(owners), keys, by)


def _names(parameter: str, value: Any, least: int = 1) -> list[Any]:
    names = value if isinstance(value, list) else [] if value is None else [value]
    if len(names) < least:
        raise ValueError(f"{parameter} must name at least one column, got {value!r}.")
    return names


def _ranked(values: Numbered, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The rank of each row's value, and the distinct values in order."""
    indices, labels = _complete(values, name)
    ranks, ordered = ranked_labels(labels, values.categories)
    return ranks[indices], ordered


def _complete(values: Numbered, name: str) -> tuple[np.ndarray, list[Any]]:
    indices, labels = values.compact()
    if not set(map(type, labels)) <= {int, str} or "" in labels:
        _refuse_missing(np.array([is_missing(x) or x == "" for x in labels])[indices], name)
    return indices, labels


def _refuse_missing(is_absent: np.ndarray, name: str) -> None:
    if is_absent.any():
        raise ValueError(
            f"{name} is missing in {is_absent.sum():,} row(s), first in row "
            f"{is_absent.argmax():,}, so their events have no place. Drop or fill them."
        )


def _sortable(column: Column, name: str) -> np.ndarray:
    """Numbers that are in the order of some times."""
    if isinstance(column.dtype, nw.Datetime) and column.dtype.time_zone:
        column = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    dtype = column.dtype
    if (
        dtype.is_integer()
        or dtype.is_float()
        or isinstance(dtype, nw.Datetime | nw.Duration)
    ):
        _refuse_missing(column.is_null().to_numpy(), name)
        numbers = column.to_numpy()
        _refuse_missing(numbers != numbers, name)  # polars and Arrow tell NaN from null
        return numbers
    times = number_column(column)
    indices, labels = _complete(times, name)
    if times.categories:
        return _ranked(times, name)[0]
    try:
        are_texts = set(map(type, labels)) == {str}
        values = _read_times(labels, name) if are_texts else np.fromiter(labels, object)
        return np.unique(values, return_inverse=True)[1][indices]
    except TypeError as error:
        raise ValueError(
            f"{name} holds values that cannot be compared ({error}). Convert them to one "
            "type, as with pandas.to_datetime."
        ) from error


def _read_times(texts: list[str], name: str) -> np.ndarray:
    """Texts themselves if they sort as times do, or else the times that they spell."""
    layouts = "\n".join(texts).translate(_AS_ZEROS).split("\n")
    if len(set(layouts)) == 1 and _SORTS_AS_TEXT.fullmatch(layouts[0]):
        return np.array(texts, "S")
    try:
        return np.fromiter(map(datetime.fromisoformat, texts), object)
    except ValueError as error:
        examples = list(dict(zip(layouts, texts, strict=False)).values())[:3]
        raise ValueError(
            f"{name} is text that does not sort as times do, such as {examples}. Convert "
            "it to dates or numbers first, as with pandas.to_datetime(column, format=...), "
            "or read the file with parse_dates."
        ) from error
