"""Giving each distinct symbol a small integer, before any alphabet is fixed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from .._kernels.threads import in_slices

_SMALL_RANGE = 1 << 17


class Numbered(NamedTuple):
    """Symbols as integers below ``span``, with the way back to their labels."""

    values: np.ndarray
    span: int
    labels_of: Callable[[np.ndarray], list[Any]]
    categories: tuple[Any, ...] = ()  # the labels in their own order, if they have one

    @classmethod
    def of(cls, values: np.ndarray, labels: Sequence[Any]) -> "Numbered":
        """From indices into a list of labels."""
        return cls(values, len(labels), lambda found: [labels[i] for i in found.tolist()])

    def compact(self) -> tuple[np.ndarray, list[Any]]:
        """The symbols as indices into a list of just the labels that occur."""
        is_present = np.zeros(self.span, bool)
        is_present[self.values] = True
        indices = np.cumsum(is_present, dtype=np.int32) - 1
        return indices[self.values], self.labels_of(np.flatnonzero(is_present))

    def as_objects(self) -> np.ndarray:
        """The symbols themselves."""
        indices, labels = self.compact()
        return np.fromiter(labels, object, len(labels))[indices]


def join_numbered(parts: Sequence[Numbered]) -> Numbered:
    """Number the symbols of several parts, end to end."""
    if len(parts) == 1:
        return parts[0]
    numbers: dict[Any, int] = defaultdict(count().__next__)
    values = [
        np.array([numbers[label] for label in labels], np.int32)[indices]
        for indices, labels in (part.compact() for part in parts)
    ]
    categories = max((part.categories for part in parts), key=len)
    return Numbered.of(np.concatenate(values), list(numbers))._replace(
        categories=categories
    )


def number_text(text: str) -> Numbered:
    """Number characters by their code points."""
    if text.isascii():
        points = np.frombuffer(text.encode("ascii"), np.uint8)
    else:
        points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)
    span = int(points.max(initial=0)) + 1
    return Numbered(points, span, lambda found: list(map(chr, found.tolist())))


def number_objects(symbols: Iterable[Any], length: int) -> Numbered:
    """Number any hashable labels in order of appearance."""
    numbers: dict[Any, int] = defaultdict(count().__next__)
    try:
        values = np.fromiter(map(numbers.__getitem__, symbols), np.int32, length)
    except TypeError as error:
        raise TypeError(
            f"Symbols must be hashable, such as strings, numbers or tuples ({error}). "
            "X should nest two levels deep: sequences, then symbols. For a column of "
            'lists pass df["col"], and for a table of events, use sequences_from_events.'
        ) from error
    # As bytes, they go through the kernels that strings have compiled.
    return Numbered.of(
        values.astype(np.uint8) if len(numbers) < 256 else values, list(numbers)
    )


def number_array(array: np.ndarray) -> Numbered:
    """Number the elements of a flat array, without sorting where that can be done."""
    kind = array.dtype.kind
    if kind == "c":
        raise ValueError("Complex data not supported. Use discrete labels as symbols.")
    if kind in "mM":
        times, indices = np.unique(array, return_inverse=True)
        return Numbered.of(indices, list(times))
    if kind not in "biuf" or not len(array):
        return number_objects(array if kind == "O" else array.tolist(), len(array))
    if array.dtype in (np.uint8, np.bool_):
        values, dtype = array.view(np.uint8), array.dtype
        span = int(max(in_slices(np.max, values))) + 1
        return Numbered(values, span, lambda found: found.astype(dtype).tolist())
    numbered = _number_floats(array) if kind == "f" else _number_integers(array)
    if numbered is None:
        labels = np.unique(array)
        indices = np.searchsorted(labels, array)
        return Numbered(indices, len(labels), lambda found: labels[found].tolist())
    return numbered


def _number_integers(array: np.ndarray) -> Numbered | None:
    # One pass bounds small labels.
    low, high = 0, int(np.bitwise_or.reduce(in_slices(np.bitwise_or.reduce, array)))
    if not 0 <= high < _SMALL_RANGE:
        low, high = int(array.min()), int(array.max())
    if high - low >= max(_SMALL_RANGE, len(array)) or high >= 2**63:
        return None
    if low or array.dtype not in (np.int32, np.int64):
        array = (array.astype(np.int64) - low).astype(np.int32)
    return Numbered(array, high - low + 1, lambda found: (found + low).tolist())


def _number_floats(array: np.ndarray) -> Numbered | None:
    """Whole numbers that are floats only because NaN pads them."""
    low, high = float(np.fmin.reduce(array)), float(np.fmax.reduce(array))
    if not -_SMALL_RANGE < low <= high < _SMALL_RANGE:
        return None
    filled = np.fmin(array, high + 1, dtype=np.float64)  # NaN goes above the rest
    whole = filled.astype(np.int32)
    if not np.array_equal(whole, filled):
        return None
    whole -= int(low)
    return Numbered(
        whole,
        int(high - low) + 2,
        lambda found: np.where(found + low > high, np.nan, found + low).tolist(),
    )
