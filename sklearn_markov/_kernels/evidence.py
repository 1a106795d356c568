"""Class counts on one pooled tree, and the evidence that they give about a sequence.

A term is a transition of the tree (a word), or a node (a context; numbered after the
transitions). A slot holds what one class has seen of one term.

Listing a sequence's terms at every depth in one pass is faster than ``count_on`` and
a product that sums over descendants (``benchmarks/counting.py``).
"""

import math
from typing import NamedTuple

import numpy as np

from .automaton import Automaton, find_transition, trace
from .jit import inline, kernel, signed, unsigned

# The kinds of evidence at each depth. A ratio is the log of how much more frequent
# a word is in a class than in all classes, shrunk towards 0. The last four kinds
# are two ratios of presence in sequences, each followed by its square.
LIKELIHOOD, RATIO, PRESENCE, N_KINDS = 0, 1, 2, 6
_CONTEXT = N_KINDS - 1  # this row of the scales is free, as squares need none
_TABULATED = 256
MAX_CLASS_DEPTH = 32


class Scales(NamedTuple):
    """Evidence is made of ``log(1 + amount / divisors[kind, class])``.

    One more class stands for all of them together.
    """

    divisors: np.ndarray
    logs: np.ndarray  # for small whole amounts

    @classmethod
    def of(cls, shares: np.ndarray, size: int) -> "Scales":
        """For classes with these shares of the data, and an alphabet of this size."""
        shares = np.append(shares, 1.0)
        divisors = np.ones((N_KINDS, len(shares)))
        divisors[LIKELIHOOD], divisors[_CONTEXT] = 0.5, size / 2
        divisors[[RATIO, PRESENCE, PRESENCE + 2]] = np.outer([10, 1, 10], shares)
        return cls(divisors, np.log1p(np.arange(_TABULATED) / divisors[..., np.newaxis]))


class ClassTerms(NamedTuple):
    """The slots of term ``t`` are ``starts[t]:starts[t + 1]``, sorted by class."""

    starts: np.ndarray
    classes: np.ndarray
    amounts: np.ndarray  # a row a slot: occurrences, and sequences with one


class TermLists(NamedTuple):
    """The terms of sequence or position ``r`` are ``items[starts[r]:starts[r + 1]]``."""

    starts: np.ndarray
    items: np.ndarray


ITEM = np.dtype([("term", "i4"), ("times", "i4"), ("depth", "i2"), ("role", "i2")])
# A term is new to its sequence, or met again, or stands in at a greater depth for
# an opening symbol, which every deeper tree scores with the context that it has.
_NEW, _AGAIN, _STAND_IN = range(3)


def list_terms(
    tree: Automaton, codes: np.ndarray, offsets: np.ndarray, depth: int, by_position: bool
) -> TermLists:
    """The words and contexts of every depth in each sequence, or at each position."""
    starts = np.zeros(len(codes) + 1 if by_position else len(offsets), np.int64)
    lists = TermLists(starts, np.empty(2 * (depth + 1) * len(codes), ITEM))
    latest = np.full(len(tree.followers) + len(tree.parent), -1, np.int32)
    sequences = (codes, offsets, trace(tree, codes)[0])
    _list_terms(tree, sequences, depth, by_position, latest, lists)
    np.maximum.accumulate(starts, out=starts)  # the final break has no items
    return lists


def empty_slots(lists: TermLists, targets: np.ndarray, n_terms: int) -> ClassTerms:
    """A slot for each term in each class that has it."""
    by_class = np.argsort(targets, kind="stable")
    n_slots, latest = np.zeros(n_terms, np.int32), np.full((2, n_terms), -1, np.int32)
    _list_slots(lists, by_class, targets, latest[0], n_slots, None)
    starts = np.cumsum(np.append(0, n_slots), dtype=np.int32)
    classes = np.empty(starts[-1], np.int32)
    _list_slots(lists, by_class, targets, latest[1], starts[:-1].copy(), classes)
    return ClassTerms(starts, classes, np.zeros((len(classes), 2)))


def gather(
    counts: ClassTerms,
    n_words: int,
    lists: TermLists,
    chosen: np.ndarray,
    scales: Scales,
    depth: int,
) -> np.ndarray:
    """The evidence by chosen list, class, and then depth and kind.

    The likelihood adds 1/2 to each count and is relative to a uniform guess.
    """
    n_columns = scales.divisors.shape[1]
    sums = np.zeros((len(chosen), depth + 1, N_KINDS, n_columns))
    _gather(counts, n_words, lists, chosen, scales, sums)
    flat = sums.reshape(len(chosen), (depth + 1) * N_KINDS, n_columns)
    return np.swapaxes(flat[..., :-1] + flat[..., -1:], 1, 2)


@inline
def _put(items: np.ndarray, end: int, term: int, depth: int, role: int) -> int:
    item = items[unsigned(end)]
    item["term"], item["times"], item["depth"], item["role"] = term, 1, depth, role
    return end + 1


@kernel
def _list_terms(
    tree: Automaton,
    sequences: tuple[np.ndarray, np.ndarray, np.ndarray],
    max_depth: int,
    by_position: bool,
    latest: np.ndarray,
    lists: TermLists,
) -> None:
    codes, offsets, nodes = sequences
    end = 0
    for sequence in range(len(offsets) - 1):
        first, history = end, 0
        for i in range(offsets[sequence], offsets[sequence + 1]):
            symbol, node = signed(codes[i]), signed(nodes[i])
            deepest = signed(tree.depth[node])
            top = max_depth if history == deepest else deepest
            history = history + 1 if symbol < tree.size else 0
            e = find_transition(tree, node, symbol)
            for depth in range(top if history else -1, -1, -1):
                for term in (len(tree.followers) + node, e):
                    if term < 0:
                        continue
                    item = latest[unsigned(term)]
                    if depth > deepest:
                        end = _put(lists.items, end, term, depth, _STAND_IN)
                    elif item < first:
                        latest[unsigned(term)] = end
                        end = _put(lists.items, end, term, depth, _NEW)
                    elif by_position:
                        end = _put(lists.items, end, term, depth, _AGAIN)
                    else:
                        lists.items[unsigned(item)]["times"] += 1
                if depth <= deepest:
                    node = signed(tree.parent[unsigned(node)])
                    is_seen = e >= 0
                    e = (
                        tree.parent_transition[e]
                        if is_seen
                        else find_transition(tree, node, symbol)
                    )
            lists.starts[(i if by_position else sequence) + 1] = end


@kernel
def _list_slots(
    lists: TermLists,
    by_class: np.ndarray,
    targets: np.ndarray,
    latest: np.ndarray,
    cursors: np.ndarray,
    classes: np.ndarray | None,
) -> None:
    """Advance each term's cursor once for each class that has it, noting the class."""
    for sequence in by_class:
        k = targets[sequence]
        for item in lists.items[lists.starts[sequence] : lists.starts[sequence + 1]]:
            term = unsigned(item["term"])
            is_new = latest[term] != k
            latest[term], cursors[term] = k, cursors[term] + is_new
            if classes is not None:
                classes[unsigned(cursors[term] - 1)] = k


@kernel
def tally(
    counts: ClassTerms,
    lists: TermLists,
    chosen: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Add the chosen sequences to their class. Negative weights take them out."""
    for sequence in chosen:
        k, weight = targets[sequence], weights[sequence]
        for item in lists.items[lists.starts[sequence] : lists.starts[sequence + 1]]:
            if item["role"] == _NEW:
                term = unsigned(item["term"])
                slot, last = counts.starts[term], counts.starts[term + unsigned(1)] - 1
                slot = last if counts.classes[unsigned(last)] == k else slot
                while counts.classes[unsigned(slot)] != k:
                    slot += 1
                amounts = counts.amounts[unsigned(slot)]
                amounts[0] = max(amounts[0] + weight * item["times"], 0.0)
                amounts[1] = max(amounts[1] + weight, 0.0)


@inline
def _log(scales: Scales, kind: int, k: np.uint64, amount: float) -> float:
    whole = signed(min(amount, _TABULATED - 1.0))
    if whole == amount:
        return scales.logs[kind, k, unsigned(whole)]
    return math.log(1 + amount / scales.divisors[kind, k])


@inline
def _add_context(
    counts: ClassTerms, scales: Scales, item: np.void, out: np.ndarray
) -> None:
    term = unsigned(item["term"])
    for slot in range(counts.starts[term], counts.starts[term + unsigned(1)]):
        k, total = (
            unsigned(counts.classes[unsigned(slot)]),
            counts.amounts[unsigned(slot), 0],
        )
        out[LIKELIHOOD, k] -= item["times"] * _log(scales, _CONTEXT, k, total)


@inline
def _add_word(counts: ClassTerms, scales: Scales, item: np.void, out: np.ndarray) -> None:
    """Add a word's evidence; what all classes share goes in the last column."""
    term, everyone = unsigned(item["term"]), unsigned(out.shape[1] - 1)
    lo, hi = counts.starts[term], counts.starts[term + unsigned(1)]
    count, spread = 0.0, 0.0
    for slot in range(lo, hi):
        count += counts.amounts[unsigned(slot), 0]
        spread += counts.amounts[unsigned(slot), 1]
    if not count:
        return
    times = np.float64(item["times"])
    as_word, as_new = times * (item["role"] != _STAND_IN), 1.0 * (item["role"] == _NEW)
    absent = (
        -_log(scales, PRESENCE, everyone, spread),
        -_log(scales, PRESENCE + 2, everyone, spread),
    )
    out[RATIO, everyone] -= as_word * _log(scales, RATIO, everyone, count)
    for j in range(2):
        out[PRESENCE + 2 * j, everyone] += as_new * absent[j]
        out[PRESENCE + 2 * j + 1, everyone] += as_new * absent[j] * absent[j]
    for slot in range(lo, hi):
        k = unsigned(counts.classes[unsigned(slot)])
        count, spread = counts.amounts[unsigned(slot), 0], counts.amounts[unsigned(slot), 1]
        out[LIKELIHOOD, k] += times * _log(scales, LIKELIHOOD, k, count)
        out[RATIO, k] += as_word * _log(scales, RATIO, k, count)
        for j in range(2):
            extra = as_new * _log(scales, PRESENCE + 2 * j, k, spread)
            out[PRESENCE + 2 * j, k] += extra
            out[PRESENCE + 2 * j + 1, k] += extra * (extra + 2 * absent[j])


@kernel
def _gather(
    counts: ClassTerms,
    n_words: int,
    lists: TermLists,
    chosen: np.ndarray,
    scales: Scales,
    evidence: np.ndarray,
) -> None:
    for row in range(len(chosen)):
        for item in lists.items[lists.starts[chosen[row]] : lists.starts[chosen[row] + 1]]:
            out = evidence[row, unsigned(item["depth"])]
            if item["term"] < n_words:
                _add_word(counts, scales, item, out)
            else:
                _add_context(counts, scales, item, out)
