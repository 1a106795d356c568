"""The sequences of an event table, with their keys."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from operator import itemgetter
from typing import Any

import numpy as np
from narwhals import dependencies

from .._utils.ranges import concatenated_ranges
from .columns import Table, as_table, column_values, number_column
from .labels import as_alphabet, is_missing, label_codes
from .numbering import Numbered, number_objects

_VALUES = "(values)"


class EventSequences:
    """A collection of sequences with a key for each, from ``sequences_from_events``.

    Every estimator takes it as ``X``. An integer index gives one sequence as a list,
    with None for a missing event. A slice, a mask or an array of indices gives another
    collection, so scikit-learn can split it.

    Attributes
    ----------
    keys : ndarray of shape (n_sequences,)
        What identifies each sequence: its value in ``by``, or a tuple of them.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_markov.preprocessing import sequences_from_events
    >>> log = pd.DataFrame({"case": [9, 7, 9], "event": ["a", "b", "c"], "won": [1, 0, 1]})
    >>> X = sequences_from_events(log, by="case", event="event")
    >>> X.keys.tolist(), list(X), X.align(log, "won").tolist()
    ([7, 9], [['b'], ['a', 'c']], [0, 1])
    """

    def __init__(
        self, events: Numbered, lengths: np.ndarray, keys: np.ndarray, by: list[Any]
    ) -> None:
        self.keys, self._by, self._categories = keys, by, events.categories
        self._values, labels = events.compact()
        self._labels = [None if is_missing(label) else label for label in labels]
        self._bounds = np.append(0, np.cumsum(lengths))

    @property
    def shape(self) -> tuple[int]:
        """The number of sequences, as for a one-dimensional array."""
        return (len(self),)

    def __len__(self) -> int:
        return len(self.keys)

    def __iter__(self) -> Iterator[list[Any]]:
        return (self._between(lo, hi) for lo, hi in pairwise(self._bounds.tolist()))

    def __getitem__(self, index: Any) -> Any:
        firsts, keys = self._bounds[:-1][index], self.keys[index]
        lengths = self._bounds[1:][index] - firsts
        if not np.ndim(firsts):
            return self._between(firsts, firsts + lengths)
        events = self._numbered()[0]
        chosen = events._replace(values=self._values[concatenated_ranges(firsts, lengths)])
        return EventSequences(chosen, lengths, keys, self._by)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.fromiter(self, object, len(self))

    def __repr__(self) -> str:
        lines = [f"EventSequences: {len(self):,} sequences, {len(self._values):,} events"]
        for key, lo, hi in zip(
            self.keys[:5].tolist(), self._bounds, self._bounds[1:], strict=False
        ):
            more = f" and {hi - lo - 6:,} more" if hi - lo > 6 else ""
            lines.append(f"  {key!r}: {self._between(lo, min(hi, lo + 6))}{more}")
        return "\n".join(lines + ["  ..."] * (len(self) > 5))

    def align(self, source: Any, column: Any = None) -> np.ndarray:
        """Look up a value for each sequence, such as its class, weight or group.

        Parameters
        ----------
        source : table, dict or pandas Series
            A table that has some of the ``by`` columns, such as the events themselves
            or one with a row for each key; or values indexed by key.
        column : column name, default=None
            For a table, the column of the values. Missing ones are skipped, and the
            others must agree within a key.

        Returns
        -------
        ndarray of shape (n_sequences,)
            The values, in the order of ``keys``.
        """
        if dependencies.is_pandas_series(source):
            source, column = self._with_keys_as_columns(source), _VALUES
        own = self.keys.tolist()
        if (table := as_table(source)) is not None and column is not None:
            shared = [i for i, name in enumerate(self._by) if name in table.names] or [0]
            keys = number_columns(table, [self._by[i] for i in shared])
            values = number_column(table.named(column))
            own = own if len(self._by) == 1 else list(map(itemgetter(*shared), own))
        elif isinstance(source, Mapping):
            keys, values = (
                number_objects(x, len(source)) for x in (source, source.values())
            )
        else:
            raise TypeError(
                "align takes a table and the name of one of its columns, or a dict or a "
                f"pandas Series indexed by key; got a {type(source).__name__} alone."
            )
        (key_of, key_labels), (value_of, labels) = keys.compact(), values.compact()
        is_given = ~np.array(list(map(is_missing, labels)), bool)[value_of]
        key_of, value_of = key_of[is_given], value_of[is_given]
        chosen = np.full(len(key_labels) + 1, -1)  # the last is for keys that it lacks
        chosen[key_of] = value_of
        varies = np.bincount(key_of, chosen[key_of] != value_of, len(chosen)) > 0
        listed = np.fromiter(key_labels, object, len(key_labels))
        places = label_codes(own, listed).clip(max=len(listed))
        self._refuse(
            chosen[places] < 0, "no value", f"The source has keys such as {key_labels[:3]}"
        )
        self._refuse(varies[places], "several values", "Keep one row for each key")
        used, inverse = np.unique(chosen[places], return_inverse=True)
        return as_alphabet([labels[i] for i in used])[inverse]

    def _with_keys_as_columns(self, series: Any) -> Any:
        names = list(series.index.names)
        is_row_number = series.name is not None or hasattr(series.index, "step")
        if names == [None] * len(self._by) and not is_row_number:
            series = series.rename_axis(self._by)
        elif not set(names) <= set(self._by):
            raise ValueError(
                f"A Series must be indexed by {self._by}, but its index is named {names}. "
                'For a column of a table, pass both: align(table, "name").'
            )
        return series.rename(_VALUES).reset_index()

    def _refuse(self, is_wrong: np.ndarray, fault: str, fix: str) -> None:
        if is_wrong.any():
            raise ValueError(
                f"Found {fault} for {is_wrong.sum():,} of the {len(self):,} keys, such as "
                f"{self.keys[is_wrong][:3].tolist()}. {fix}."
            )

    def _between(self, lo: int, hi: int) -> list[Any]:
        return [self._labels[i] for i in self._values[lo:hi].tolist()]

    def _numbered(self) -> tuple[Numbered, np.ndarray]:
        events = Numbered.of(self._values, self._labels)
        return events._replace(categories=self._categories), self._bounds


def number_columns(table: Table, names: list[Any]) -> Numbered:
    """Number the values of one column, or the tuples of several, missing if any part is."""
    if len(names) == 1:
        return number_column(table.named(names[0]))
    columns = [column_values(table.named(name)) for name in names]
    parts = (c if c.dtype.kind in "mM" else c.tolist() for c in columns)
    values, labels = number_objects(zip(*parts, strict=True), len(columns[0])).compact()
    return Numbered.of(values, [None if any(map(is_missing, x)) else x for x in labels])
