"""Class counts on one pooled tree, and the evidence that they give about a sequence.

A term is a transition of the tree (a word), a node (a context; numbered after the
transitions), or a word at a place. A slot holds what one class has seen of one term.

Listing a sequence's terms at every depth in one pass is faster than ``count_on`` and
a product that sums over descendants (``benchmarks/counting.py``).
"""

import math
from typing import NamedTuple

import numpy as np

from .automaton import Automaton, find_transition, trace
from .codes import START
from .jit import inline, kernel, prefetch, signed, unsigned

# The kinds of evidence at each depth. A ratio is the log of how much more frequent a word
# is in a class than in all classes, shrunk towards 0. From PRESENCE come two ratios of the
# number of sequences with the word, each followed by its square. EXCLUSIVE is the log of
# that number if no other class has the word. The last three kinds are ratios for the word
# that opens a sequence, the one that closes it, and the symbol at each position.
LIKELIHOOD, RATIO, PRESENCE = range(3)
EXCLUSIVE, FIRST, LAST, POSITION, N_KINDS = range(6, 11)
_CONTEXT = PRESENCE + 1  # this row of the scales is free, as squares need none
_TABULATED = 256
MAX_CLASS_DEPTH = 32


class Scales(NamedTuple):
    """Evidence is made of ``log(1 + amount / divisors[kind, class])``.

    One more class stands for all of them together.
    """

    divisors: np.ndarray
    logs: np.ndarray  # for small whole amounts

    @classmethod
    def of(cls, symbols: np.ndarray, sequences: np.ndarray, size: int) -> "Scales":
        """For classes with these numbers of symbols and sequences, over an alphabet."""
        by_symbols, by_sequences = (np.append(n / n.sum(), 1) for n in (symbols, sequences))
        divisors = np.ones((N_KINDS, len(by_symbols)))
        divisors[LIKELIHOOD], divisors[_CONTEXT] = 0.5, size / 2
        divisors[[RATIO, PRESENCE, PRESENCE + 2]] = np.outer([10, 1, 10], by_symbols)
        divisors[FIRST:] = by_sequences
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


class Reach(NamedTuple):
    """Which terms are listed."""

    depth: int
    n_positions: int  # from the start, at which symbols are also counted by position
    end: int  # the code that marks the end of a sequence, or -1


ITEM = np.dtype([("term", "i4"), ("times", "i4"), ("depth", "i2"), ("role", "i2")])
# A word or a context is new to its sequence, or met again, or stands in at a greater depth
# for an opening symbol, which every deeper tree scores with the context that it has. The
# role of a word at a place is its kind of evidence.
_NEW, _AGAIN, _STAND_IN = range(3)


def list_terms(
    tree: Automaton, codes: np.ndarray, offsets: np.ndarray, reach: Reach, by_position: bool
) -> tuple[TermLists, TermLists]:
    """The terms of each sequence, or of each position; and apart, its words at places.

    Those have their word as ``term``, and as ``times`` their place: 0 for the first word,
    1 for the last, and from 2 the position.
    """
    starts = np.zeros((2, len(codes) + 1 if by_position else len(offsets)), np.int64)
    lengths = np.diff(offsets) - 1
    n_placed = 2 * lengths.clip(max=reach.depth + 1).sum()
    n_placed += lengths.clip(max=reach.n_positions).sum()
    lists = TermLists(starts[0], np.empty(2 * (reach.depth + 1) * len(codes), ITEM))
    placed = TermLists(starts[1], np.empty(n_placed, ITEM))
    latest = np.full(len(tree.followers) + len(tree.parent), -1, np.int32)
    sequences = (codes, offsets, trace(tree, codes)[0])
    _list_terms(tree, sequences, reach, by_position, latest, (lists, placed))
    np.maximum.accumulate(starts, axis=1, out=starts)  # the final break has no items
    return lists, placed._replace(items=placed.items[: starts[1, -1]])


def empty_slots(lists: TermLists, targets: np.ndarray, n_terms: int) -> ClassTerms:
    """A slot for each term in each class that has it."""
    by_class = np.argsort(targets, kind="stable")
    n_slots, latest = np.zeros(n_terms, np.int32), np.full((2, n_terms), -1, np.int32)
    _list_slots(lists, by_class, targets, latest[0], n_slots, None)
    starts = np.cumsum(np.append(0, n_slots), dtype=np.int32)
    classes = np.empty(starts[-1], np.int32)
    _list_slots(lists, by_class, targets, latest[1], starts[:-1].copy(), classes)
    return ClassTerms(starts, classes, np.zeros((len(classes), 2)))


@inline
def _put(items: np.ndarray, end: int, term: int, times: int, depth: int, role: int) -> int:
    item = items[unsigned(end)]
    item["term"], item["times"], item["depth"], item["role"] = term, times, depth, role
    return end + 1


@kernel
def _list_terms(
    tree: Automaton,
    sequences: tuple[np.ndarray, np.ndarray, np.ndarray],
    reach: Reach,
    by_position: bool,
    latest: np.ndarray,
    out: tuple[TermLists, TermLists],
) -> None:
    (codes, offsets, nodes), (lists, placed) = sequences, out
    end, n_placed = 0, 0
    for sequence in range(len(offsets) - 1):
        first, history = end, 0
        has_start = codes[offsets[sequence]] == tree.size + START
        for i in range(offsets[sequence], offsets[sequence + 1]):
            symbol, node = signed(codes[i]), signed(nodes[i])
            deepest, position = signed(tree.depth[node]), i - offsets[sequence] - 1
            top = reach.depth if history == deepest else deepest
            history = history + 1 if symbol < tree.size else 0
            e = find_transition(tree, node, symbol)
            for depth in range(top if history else -1, -1, -1):
                for term in (len(tree.followers) + node, e):
                    if term < 0:
                        continue
                    item = latest[unsigned(term)]
                    if depth > deepest:
                        end = _put(lists.items, end, term, 1, depth, _STAND_IN)
                    elif item < first:
                        latest[unsigned(term)] = end
                        end = _put(lists.items, end, term, 1, depth, _NEW)
                    elif by_position:
                        end = _put(lists.items, end, term, 1, depth, _AGAIN)
                    else:
                        lists.items[unsigned(item)]["times"] += 1
                if depth > deepest:
                    continue
                if e >= 0 and has_start and position == depth:
                    n_placed = _put(placed.items, n_placed, e, 0, depth, FIRST)
                if e >= 0 and symbol == reach.end:
                    n_placed = _put(placed.items, n_placed, e, 1, depth, LAST)
                if e >= 0 and position < reach.n_positions and not depth:
                    n_placed = _put(
                        placed.items, n_placed, e, 2 + position, depth, POSITION
                    )
                node = signed(tree.parent[unsigned(node)])
                e = (
                    tree.parent_transition[e]
                    if e >= 0
                    else find_transition(tree, node, symbol)
                )
            row = (i if by_position else sequence) + 1
            lists.starts[row], placed.starts[row] = end, n_placed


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


@inline
def _item(counts: ClassTerms, lists: TermLists, i: int) -> np.void:
    """An item, while the slots of later ones are fetched."""
    if i + 32 < lists.starts[-1]:
        prefetch(counts.starts, lists.items[unsigned(i + 32)]["term"])
        term = min(lists.items[unsigned(i + 16)]["term"], len(counts.starts) - 1)
        prefetch(counts.amounts, counts.starts[unsigned(term)])
        prefetch(counts.classes, counts.starts[unsigned(term)])
    return lists.items[unsigned(i)]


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
        for i in range(lists.starts[sequence], lists.starts[sequence + 1]):
            item = _item(counts, lists, i)
            if item["role"] != _STAND_IN:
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
def _add_word(
    counts: ClassTerms,
    scales: Scales,
    item: np.void,
    totals: tuple[float, float],
    out: np.ndarray,
) -> None:
    term, everyone = unsigned(item["term"]), unsigned(out.shape[1] - 1)
    times, (count, spread) = np.float64(item["times"]), totals
    as_word, as_new = times * (item["role"] != _STAND_IN), 1.0 * (item["role"] == _NEW)
    absent = (
        -_log(scales, PRESENCE, everyone, spread),
        -_log(scales, PRESENCE + 2, everyone, spread),
    )
    out[RATIO, everyone] -= as_word * _log(scales, RATIO, everyone, count)
    for j in range(2):
        out[PRESENCE + 2 * j, everyone] += as_new * absent[j]
        out[PRESENCE + 2 * j + 1, everyone] += as_new * absent[j] * absent[j]
    for slot in range(counts.starts[term], counts.starts[term + unsigned(1)]):
        k = unsigned(counts.classes[unsigned(slot)])
        own, having = counts.amounts[unsigned(slot), 0], counts.amounts[unsigned(slot), 1]
        out[LIKELIHOOD, k] += times * _log(scales, LIKELIHOOD, k, own)
        out[RATIO, k] += as_word * _log(scales, RATIO, k, own)
        out[EXCLUSIVE, k] -= as_new * absent[0] * (having > spread * (1 - 1e-9))
        for j in range(2):
            extra = as_new * _log(scales, PRESENCE + 2 * j, k, having)
            out[PRESENCE + 2 * j, k] += extra
            out[PRESENCE + 2 * j + 1, k] += extra * (extra + 2 * absent[j])


@kernel
def gather(
    counts: ClassTerms,
    terms: tuple[int, np.ndarray],
    lists: TermLists,
    chosen: np.ndarray,
    scales: Scales,
    evidence: np.ndarray,
) -> None:
    """Add up evidence by chosen list, depth, kind and class; last, what all classes share.

    ``terms`` has the number of words, and which terms count only in several sequences.
    The likelihood adds 1/2 to each count and is relative to a uniform guess.
    """
    (n_words, is_long), everyone = terms, unsigned(evidence.shape[3] - 1)
    for row in range(len(chosen)):
        for i in range(lists.starts[chosen[row]], lists.starts[chosen[row] + 1]):
            item = _item(counts, lists, i)
            if not item["times"]:
                continue
            term, role = unsigned(item["term"]), signed(item["role"])
            lo, hi = counts.starts[term], counts.starts[term + unsigned(1)]
            count, spread = 0.0, 0.0
            for slot in range(lo, hi):
                count += counts.amounts[unsigned(slot), 0]
                spread += counts.amounts[unsigned(slot), 1]
            if spread < 1e-9 + is_long[term]:
                continue
            out = evidence[row, unsigned(item["depth"])]
            if role >= FIRST:
                out[role, everyone] -= _log(scales, role, everyone, count)
                for slot in range(lo, hi):
                    k = unsigned(counts.classes[unsigned(slot)])
                    out[role, k] += _log(scales, role, k, counts.amounts[unsigned(slot), 0])
            elif item["term"] < n_words:
                _add_word(counts, scales, item, (count, spread), out)
            else:
                for slot in range(lo, hi):
                    k = unsigned(counts.classes[unsigned(slot)])
                    visits = counts.amounts[unsigned(slot), 0]
                    out[LIKELIHOOD, k] -= item["times"] * _log(scales, _CONTEXT, k, visits)
