"""Suffix sorting by induction (Nong, Zhang and Chan 2009), in linear time."""

import numpy as np

from .jit import kernel


def suffix_array(text: np.ndarray) -> np.ndarray:
    """Sort the suffixes of positive int32 symbols, at least one, followed by a 0."""
    rising = np.empty(len(text), bool)
    _classify(text, rising)
    is_valley = np.append(False, rising[1:] & ~rising[:-1])
    valleys = np.flatnonzero(is_valley).astype(np.int32)
    buckets = np.append(0, np.cumsum(np.bincount(text)))
    order = np.empty(len(text), np.int32)

    _induce(text, rising, valleys, buckets, np.empty_like(buckets), order)
    ranked = order[is_valley[order]]
    names = np.empty(len(text) // 2 + 1, np.int32)  # valleys are never neighbours
    if _name_stretches(text, is_valley, ranked, names) < len(ranked):
        ranked = valleys[suffix_array(names[valleys >> 1])]
    _induce(text, rising, ranked, buckets, np.empty_like(buckets), order)
    return order


@kernel
def _classify(text: np.ndarray, rising: np.ndarray) -> None:
    """Flag each suffix that is smaller than the next."""
    rising[-1] = True
    for i in range(len(text) - 2, -1, -1):
        rising[i] = (text[i] < text[i + 1]) | ((text[i] == text[i + 1]) & rising[i + 1])


@kernel
def _induce(
    text: np.ndarray,
    rising: np.ndarray,
    valleys: np.ndarray,
    buckets: np.ndarray,
    cursor: np.ndarray,
    order: np.ndarray,
) -> None:
    """Place the valleys, then the falling suffixes, then the rising ones."""
    for i in range(len(order)):
        order[i] = 0
    for symbol in range(len(buckets) - 1):
        cursor[symbol] = buckets[symbol + 1]
    for i in range(len(valleys) - 1, -1, -1):
        cursor[text[valleys[i]]] -= 1
        order[cursor[text[valleys[i]]]] = valleys[i]
    for symbol in range(len(buckets) - 1):
        cursor[symbol] = buckets[symbol]
    for i in range(len(order)):
        before = order[i] - 1
        if before >= 0 and not rising[before]:
            order[cursor[text[before]]] = before
            cursor[text[before]] += 1
    for symbol in range(len(buckets) - 1):
        cursor[symbol] = buckets[symbol + 1]
    for i in range(len(order) - 1, -1, -1):
        before = order[i] - 1
        if before >= 0 and rising[before]:
            cursor[text[before]] -= 1
            order[cursor[text[before]]] = before


@kernel
def _name_stretches(
    text: np.ndarray, is_valley: np.ndarray, ranked: np.ndarray, names: np.ndarray
) -> int:
    """Number the stretches from valley to valley; return how many differ."""
    name = 0
    names[ranked[0] >> 1] = 0
    for i in range(1, len(ranked)):
        a, b = ranked[i - 1], ranked[i]
        same = text[a] == text[b]
        while same:
            a, b = a + 1, b + 1
            same = text[a] == text[b] and is_valley[a] == is_valley[b]
            if is_valley[a]:
                break
        name += not same
        names[ranked[i] >> 1] = name
    return name + 1
