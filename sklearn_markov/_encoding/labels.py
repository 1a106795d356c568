"""Labels: which are missing, which are the same, and their order in an alphabet."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date, timedelta
from itertools import count, repeat
from typing import Any

import numpy as np

from .._kernels.codes import GAP, UNSEEN
from .._utils.warn import warn

_MOMENTS, _DURATIONS = (date, np.datetime64), (timedelta, np.timedelta64)
_MAY_HOLD_TIMES = (*_MOMENTS, *_DURATIONS, tuple)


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


def is_missing(label: Any) -> bool:
    """Whether a label is None, NaN, NaT or ``pd.NA``."""
    equals_itself = label == label
    return label is None or not (equals_itself is True or equals_itself is np.True_)


def identities(labels: Sequence[Any]) -> Sequence[Any]:
    """What each label is compared by: itself, but a time by its value in any unit."""
    if any(issubclass(kind, _MAY_HOLD_TIMES) for kind in set(map(type, labels))):
        return list(map(_identity, labels))
    return labels


def _identity(label: Any) -> Any:
    if isinstance(label, tuple):
        return tuple(map(_identity, label))
    if not isinstance(label, _MOMENTS + _DURATIONS) or getattr(label, "tzinfo", None):
        return label
    kind: Any = np.datetime64 if isinstance(label, _MOMENTS) else np.timedelta64
    time = label.to_numpy() if hasattr(label, "to_numpy") else kind(label)
    # No one unit spans both centuries and nanoseconds.
    seconds = time.astype(f"{time.dtype.kind}8[s]")
    return (
        kind,
        int(seconds.astype(int)),
        int((time - seconds).astype("m8[ns]").astype(int)),
    )


def distinct(labels: Sequence[Any]) -> list[Any]:
    """One label for each symbol, in order of appearance."""
    return list(dict(zip(identities(labels), labels, strict=True)).values())


def as_alphabet(labels: Sequence[Any]) -> np.ndarray:
    """Hold labels in a numeric array if that changes none, else as objects."""
    labels, types = list(labels), set(map(type, labels))
    if any(issubclass(kind, np.generic) for kind in types):
        labels = [x.item() if isinstance(x, np.generic) and x.dtype.kind in "biufSU" else x
                  for x in labels]  # fmt: skip
        types = set(map(type, labels))
    if types <= {int, float} or types == {bool}:
        numeric = np.array(labels)
        kept_whole = numeric.dtype.kind != "f" or float in types
        if kept_whole and numeric.tolist() == labels:
            return numeric
    return np.fromiter(labels, dtype=object, count=len(labels))


def sorted_alphabet(labels: Iterable[Any], categories: Sequence[Any] = ()) -> np.ndarray:
    """An alphabet whose order does not depend on the order of the data.

    Labels that are among some ordered ``categories`` come first, in their order.
    """
    labels = [label for label in labels if label is not START]
    by_identity = dict(zip(identities(labels), labels, strict=True))
    first = [by_identity.pop(key) for key in identities(categories) if key in by_identity]
    try:
        rest = [by_identity[key] for key in sorted(by_identity)]
    except TypeError:
        rest = sorted(as_alphabet(list(by_identity.values())).tolist(), key=_by_type)
        _check_look_alikes(rest)
    return as_alphabet(first + rest)


def ranked_labels(
    labels: list[Any], categories: Sequence[Any]
) -> tuple[np.ndarray, np.ndarray]:
    """The code of each of some distinct labels in their sorted alphabet, and that."""
    if not categories and set(map(type, labels)) in ({int}, {str}):  # these need no hashing
        order = np.array(sorted(range(len(labels)), key=labels.__getitem__))
        return np.argsort(order), as_alphabet(labels)[order]
    alphabet = sorted_alphabet(labels, categories)
    return label_codes(labels, alphabet), alphabet


def _by_type(label: Any) -> tuple[str, Any]:
    return type(label).__name__, label if isinstance(label, int | float) else repr(label)


def _check_look_alikes(labels: list[Any]) -> None:
    """Parts of the data that were read in different ways would count as other symbols."""
    texts = {label for label in labels if isinstance(label, str)}
    for label in labels:
        spellings = set() if isinstance(label, str) else {str(label)}
        if isinstance(label, bytes):
            spellings = {label.decode(errors="replace")}
        elif isinstance(label, int | float) and label % 1 == 0:
            spellings |= {f"{label:.0f}", f"{label:.1f}"}
        if alike := spellings & texts:
            return warn(
                f"The symbols {label!r} and {min(alike)!r} look alike, but count as two. "
                "If they are one, give all data one type; if not, list both in alphabet."
            )


def union_of_alphabets(
    alphabets: Sequence[np.ndarray], categories: Sequence[Any] = ()
) -> np.ndarray:
    """The alphabet that one fit on all the data would have."""
    lists = [alphabet.tolist() for alphabet in _once_each(alphabets)]
    if all(labels == lists[0] for labels in lists):
        return alphabets[0]
    return sorted_alphabet((label for part in lists for label in part), categories)


def label_codes(labels: Sequence[Any], alphabet: np.ndarray) -> np.ndarray:
    """The code of each label; above ``len(alphabet)`` for one outside the alphabet."""
    found = map(_codes(alphabet).get, identities(labels), repeat(len(alphabet) + UNSEEN))
    return np.fromiter(found, np.int64, len(labels))


def label_coder(alphabet: np.ndarray) -> Callable[[Any], int]:
    """A function from one label, which may be missing, to its code."""
    codes, size = _codes(alphabet) | {START: len(alphabet) + UNSEEN}, len(alphabet)

    def code_of(label: Any) -> int:
        try:
            code = codes.get(_identity(label))
        except TypeError:
            raise TypeError(
                f"Expected one symbol, such as a string or a number, got {label!r}."
            ) from None
        return size + (GAP if is_missing(label) else UNSEEN) if code is None else code

    return code_of


def _codes(alphabet: np.ndarray) -> dict[Any, int]:
    return dict(zip(identities([*alphabet.tolist(), START]), count()))


def with_start(alphabet: np.ndarray) -> np.ndarray:
    """The labels of the codes that a context can hold, as objects."""
    labels = np.empty(len(alphabet) + 1, object)
    labels[:-1], labels[-1] = alphabet.astype(object), START
    return labels


def split_codes(alphabets: Sequence[np.ndarray], wider: np.ndarray) -> list[np.ndarray]:
    """The codes of the labels of each alphabet in one that includes them all."""
    others = [alphabet for alphabet in _once_each(alphabets) if alphabet is not wider]
    codes = {id(wider): np.arange(len(wider))}
    if others:
        found = label_codes([x for alphabet in others for x in alphabet.tolist()], wider)
        parts = np.split(found, np.cumsum(list(map(len, others))))
        codes.update(zip(map(id, others), parts, strict=False))
    return [codes[id(alphabet)] for alphabet in alphabets]


def _once_each(alphabets: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Without repeats of one array, which the models of a classifier share."""
    return list({id(alphabet): alphabet for alphabet in alphabets}.values())
