"""Class counts on one pooled tree, and the evidence that they give about a sequence.

A term is an entry of the tree (a word), or a node (a context; numbered after the
entries). A cell holds what one class has seen of one term.
"""

import math
from typing import NamedTuple

import numpy as np

from .jit import inline, kernel, signed, unsigned
from .machine import Links, find_entry

# The kinds of evidence at each depth. A ratio is the log of how much more frequent
# a word is in a class than in all classes, shrunk towards 0. The last four kinds
# are two ratios of presence in sequences, each followed by its square.
LIKELIHOOD, RATIO, PRESENCE, N_KINDS = 0, 1, 2, 6
_CONTEXT = N_KINDS - 1  # this row of the scales is free, as squares need none
_TABULATED = 256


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


class Cells(NamedTuple):
    """The cells of term ``t`` are ``starts[t]:starts[t + 1]``, sorted by class."""

    starts: np.ndarray
    classes: np.ndarray
    amounts: np.ndarray  # a row a cell: occurrences, and sequences with one


class Bags(NamedTuple):
    """The terms of sequence or position ``r`` are ``items[starts[r]:starts[r + 1]]``."""

    starts: np.ndarray
    items: np.ndarray


ITEM = np.dtype([("term", "i4"), ("times", "i4"), ("depth", "i2"), ("role", "i2")])
# A term is new to its sequence, or met again, or stands in at a greater depth for
# an opening symbol, which every deeper tree scores with the context that it has.
_NEW, _AGAIN, _STAND_IN = range(3)


@inline
def _put(items: np.ndarray, end: int, term: int, depth: int, role: int) -> int:
    item = items[unsigned(end)]
    item["term"], item["times"], item["depth"], item["role"] = term, 1, depth, role
    return end + 1


@kernel
def fill_bags(
    links: Links,
    codes: np.ndarray,
    offsets: np.ndarray,
    nodes: np.ndarray,
    max_depth: int,
    by_position: bool,
    slots: np.ndarray,
    bags: Bags,
) -> None:
    """List the words and contexts of every depth, given the deepest nodes."""
    end = 0
    for sequence in range(len(offsets) - 1):
        first, history = end, 0
        for i in range(offsets[sequence], offsets[sequence + 1]):
            symbol, node = signed(codes[i]), signed(nodes[i])
            deepest = signed(links.depth[node])
            top = max_depth if history == deepest else deepest
            history = history + 1 if symbol < links.size else 0
            e = find_entry(links, node, symbol)
            for depth in range(top if history else -1, -1, -1):
                for term in (len(links.followers) + node, e):
                    if term < 0:
                        continue
                    slot = slots[unsigned(term)]
                    if depth > deepest:
                        end = _put(bags.items, end, term, depth, _STAND_IN)
                    elif slot < first:
                        slots[unsigned(term)] = end
                        end = _put(bags.items, end, term, depth, _NEW)
                    elif by_position:
                        end = _put(bags.items, end, term, depth, _AGAIN)
                    else:
                        bags.items[unsigned(slot)]["times"] += 1
                if depth <= deepest:
                    node = signed(links.parent[unsigned(node)])
                    is_seen = e >= 0
                    e = (
                        links.parent_entry[e]
                        if is_seen
                        else find_entry(links, node, symbol)
                    )
            bags.starts[(i if by_position else sequence) + 1] = end


@kernel
def list_cells(
    bags: Bags,
    by_class: np.ndarray,
    targets: np.ndarray,
    latest: np.ndarray,
    cursors: np.ndarray,
    classes: np.ndarray,
) -> None:
    """Advance each term's cursor once for each class that has it, noting the class."""
    for sequence in by_class:
        k = targets[sequence]
        for item in bags.items[bags.starts[sequence] : bags.starts[sequence + 1]]:
            term = unsigned(item["term"])
            is_new = latest[term] != k
            latest[term], cursors[term] = k, cursors[term] + is_new
            if len(classes):
                classes[unsigned(cursors[term] - 1)] = k


@kernel
def tally(
    cells: Cells, bags: Bags, chosen: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> None:
    """Add the chosen sequences to their class. Negative weights take them out."""
    for sequence in chosen:
        k, weight = targets[sequence], weights[sequence]
        for item in bags.items[bags.starts[sequence] : bags.starts[sequence + 1]]:
            if item["role"] == _NEW:
                term = unsigned(item["term"])
                cell, last = cells.starts[term], cells.starts[term + unsigned(1)] - 1
                cell = last if cells.classes[unsigned(last)] == k else cell
                while cells.classes[unsigned(cell)] != k:
                    cell += 1
                amounts = cells.amounts[unsigned(cell)]
                amounts[0] = max(amounts[0] + weight * item["times"], 0.0)
                amounts[1] = max(amounts[1] + weight, 0.0)


@inline
def _log(scales: Scales, kind: int, k: np.uint64, amount: float) -> float:
    whole = signed(min(amount, _TABULATED - 1.0))
    if whole == amount:
        return scales.logs[kind, k, unsigned(whole)]
    return math.log(1 + amount / scales.divisors[kind, k])


@inline
def _add_context(cells: Cells, scales: Scales, item: np.void, out: np.ndarray) -> None:
    term = unsigned(item["term"])
    for cell in range(cells.starts[term], cells.starts[term + unsigned(1)]):
        k, total = (
            unsigned(cells.classes[unsigned(cell)]),
            cells.amounts[unsigned(cell), 0],
        )
        out[LIKELIHOOD, k] -= item["times"] * _log(scales, _CONTEXT, k, total)


@inline
def _add_word(cells: Cells, scales: Scales, item: np.void, out: np.ndarray) -> None:
    """What classes without the word have in common goes in the last slot."""
    term, everyone = unsigned(item["term"]), unsigned(out.shape[1] - 1)
    lo, hi = cells.starts[term], cells.starts[term + unsigned(1)]
    count, spread = 0.0, 0.0
    for cell in range(lo, hi):
        count += cells.amounts[unsigned(cell), 0]
        spread += cells.amounts[unsigned(cell), 1]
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
    for cell in range(lo, hi):
        k = unsigned(cells.classes[unsigned(cell)])
        count, spread = cells.amounts[unsigned(cell), 0], cells.amounts[unsigned(cell), 1]
        out[LIKELIHOOD, k] += times * _log(scales, LIKELIHOOD, k, count)
        out[RATIO, k] += as_word * _log(scales, RATIO, k, count)
        for j in range(2):
            extra = as_new * _log(scales, PRESENCE + 2 * j, k, spread)
            out[PRESENCE + 2 * j, k] += extra
            out[PRESENCE + 2 * j + 1, k] += extra * (extra + 2 * absent[j])


@kernel
def gather(
    cells: Cells,
    n_words: int,
    bags: Bags,
    chosen: np.ndarray,
    scales: Scales,
    evidence: np.ndarray,
) -> None:
    """Fill ``evidence[row, depth, kind, class]`` for the chosen bags.

    The likelihood adds 1/2 to each count and is relative to a uniform guess.
    """
    for row in range(len(chosen)):
        for item in bags.items[bags.starts[chosen[row]] : bags.starts[chosen[row] + 1]]:
            out = evidence[row, unsigned(item["depth"])]
            if item["term"] < n_words:
                _add_word(cells, scales, item, out)
            else:
                _add_context(cells, scales, item, out)
