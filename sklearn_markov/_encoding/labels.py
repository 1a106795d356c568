"""Labels: numbering them, spotting missing ones, and ordering an alphabet."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count, repeat
from typing import Any, NamedTuple

import numpy as np

from .._kernels.codes import UNSEEN

_SMALL_RANGE = 1 << 17


class _Start(str):
    """The start of a sequence, as the oldest symbol of the context of an opening.

    It is a string, so that contexts can be joined and sorted, but it equals no other.

    Examples
    --------
    >>> from sklearn_markov import MarkovChain
    >>> MarkovChain().fit(["Sab", "Sba"] * 50).context_positions(["Sa"])[0].tolist()
    [(START,), ('S',)]
    """

    __eq__, __ne__, __hash__ = object.__eq__, object.__ne__, object.__hash__
    __module__ = "sklearn_markov"

    def __repr__(self) -> str:
        return "START"

    def __reduce__(self) -> str:
        return "START"


START = _Start("(start)")


class Numbered(NamedTuple):
    """Symbols as integers below ``span``, with the way back to their labels."""

    values: np.ndarray
    span: int
    labels_of: Callable[[np.ndarray], list[Any]]


def is_missing(label: Any) -> bool:
    """Whether a label is None, NaN, NaT or ``pd.NA``."""
    equals_itself = label == label
    return label is None or not (equals_itself is True or equals_itself is np.True_)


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
            'lists pass df["col"], and for a groupby, grouped.agg(list).'
        ) from error
    labels = list(numbers)
    return Numbered(values, len(labels), lambda found: [labels[i] for i in found])


def number_array(array: np.ndarray) -> Numbered:
    """Number the elements of a flat array, without sorting where that can be done."""
    kind = array.dtype.kind
    if kind == "c":
        raise ValueError("Complex data not supported. Use discrete labels as symbols.")
    if kind not in "biuf" or not len(array):
        symbols = array if kind in "OmM" else array.tolist()
        return number_objects(symbols, len(array))
    if array.dtype in (np.uint8, np.bool_):
        return Numbered(
            array.view(np.uint8), 256, lambda found: found.astype(array.dtype).tolist()
        )
    numbered = _number_floats(array) if kind == "f" else _number_integers(array)
    if numbered is None:
        labels = np.unique(array)
        values = np.searchsorted(labels, array)
        return Numbered(values, len(labels), lambda found: labels[found].tolist())
    return numbered


def _number_integers(array: np.ndarray) -> Numbered | None:
    low, high = 0, int(np.bitwise_or.reduce(array))  # one pass bounds small labels
    if not 0 <= high < _SMALL_RANGE:
        low, high = int(array.min()), int(array.max())
    if high - low >= _SMALL_RANGE or high >= 2**63:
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


def as_alphabet(labels: Sequence[Any]) -> np.ndarray:
    """Hold labels in a numeric array if that changes none, else as objects."""
    labels = [x.item() if isinstance(x, np.number | np.bool_ | np.character) else x
              for x in labels]  # fmt: skip
    types = set(map(type, labels))
    if types <= {int, float} or types == {bool}:
        numeric = np.array(labels)
        kept_whole = numeric.dtype.kind != "f" or float in types
        if kept_whole and numeric.tolist() == labels:
            return numeric
    return np.fromiter(labels, dtype=object, count=len(labels))


def sorted_alphabet(labels: Iterable[Any]) -> np.ndarray:
    """An alphabet whose order does not depend on the order of the data."""
    labels = [label for label in labels if label is not START]
    try:
        return as_alphabet(sorted(labels))
    except TypeError:
        return as_alphabet(sorted(as_alphabet(labels).tolist(), key=_by_type))


def _by_type(label: Any) -> tuple[str, Any]:
    return type(label).__name__, label if isinstance(label, int | float) else repr(label)


def union_of_alphabets(alphabets: Sequence[np.ndarray]) -> np.ndarray:
    """The alphabet that one fit on all the data would have."""
    lists = [alphabet.tolist() for alphabet in alphabets]
    if all(labels == lists[0] for labels in lists):
        return alphabets[0]
    return sorted_alphabet(list(dict.fromkeys(x for part in lists for x in part)))


def label_codes(labels: Sequence[Any], alphabet: np.ndarray) -> np.ndarray:
    """The code of each label; above ``len(alphabet)`` for one outside the alphabet."""
    codes = dict(zip([*alphabet.tolist(), START], count()))
    found = map(codes.get, labels, repeat(len(alphabet) + UNSEEN))
    return np.fromiter(found, np.int64, len(labels))


def with_start(alphabet: np.ndarray) -> np.ndarray:
    """The labels of the codes that a context can hold, as objects."""
    labels = np.empty(len(alphabet) + 1, object)
    labels[:-1], labels[-1] = alphabet.astype(object), START
    return labels
