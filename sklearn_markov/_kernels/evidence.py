"""Class counts on one pooled tree, and the evidence that they give about a sequence.

A term is an entry of the tree (a word), or a node (a context; numbered after the
entries). A cell holds what one class has seen of one term.
"""

import math
from typing import NamedTuple

import numpy as np

from .jit import inline, kernel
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
        return cls(
            divisors, np.log1p(np.arange(_TABULATED) / divisors[..., np.newaxis])
        )


class Cells(NamedTuple):
    """The cells of term ``t`` are ``starts[t]:starts[t + 1]``, sorted by class."""

    starts: np.ndarray
    classes: np.ndarray
    amounts: np.ndarray  # a row a cell: occurrences, and sequences with one


class Reading(NamedTuple):
    """Sequences, with the deepest node of the tree at each position."""

    codes: np.ndarray
    offsets: np.ndarray
    nodes: np.ndarray


@kernel
def list_cells(
    links: Links,
    reading: Reading,
    by_class: np.ndarray,
    targets: np.ndarray,
    latest: np.ndarray,
    cursors: np.ndarray,
    classes: np.ndarray,
) -> None:
    """Advance each term's cursor once for each class that has it, noting the class."""
    n_entries = len(links.followers)
    for sequence in by_class:
        k = targets[sequence]
        for i in range(reading.offsets[sequence] + 1, reading.offsets[sequence + 1]):
            node = np.int64(reading.nodes[i])
            e = find_entry(links, node, np.int64(reading.codes[i]))
            while e >= 0 and latest[e] != k:
                for term in (e, n_entries + node):
                    if latest[term] != k:
                        latest[term] = k
                        if len(classes):
                            classes[cursors[term]] = k
                        cursors[term] += 1
                node, e = np.int64(links.parent[node]), np.int64(links.parent_entry[e])


@inline
def _cell(cells: Cells, term: int, k: int) -> int:
    cell = np.int64(cells.starts[np.uint64(term)])
    while cells.classes[np.uint64(cell)] != k:
        cell += 1
    return cell


@kernel
def tally(
    links: Links,
    cells: Cells,
    reading: Reading,
    chosen: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    latest: np.ndarray,
) -> None:
    """Add the chosen sequences to their class. Negative weights take them out."""
    n_entries = len(links.followers)
    for sequence in chosen:
        k, weight = targets[sequence], weights[sequence]
        for i in range(reading.offsets[sequence] + 1, reading.offsets[sequence + 1]):
            node = np.int64(reading.nodes[i])
            e = find_entry(links, node, np.int64(reading.codes[i]))
            while e >= 0:
                cell = _cell(cells, e, k)
                cells.amounts[cell, 0] += weight
                cells.amounts[cell, 1] += weight * (latest[e] != sequence)
                latest[e] = sequence
                cells.amounts[_cell(cells, n_entries + node, k), 0] += weight
                node, e = np.int64(links.parent[node]), np.int64(links.parent_entry[e])


@inline
def _log(scales: Scales, kind: int, k: np.uint64, amount: float) -> float:
    whole = np.int64(min(amount, _TABULATED - 1.0))
    if whole == amount:
        return scales.logs[kind, k, np.uint64(whole)]
    return math.log(1 + amount / scales.divisors[kind, k])


@inline
def _add_context(cells: Cells, scales: Scales, term: int, out: np.ndarray) -> None:
    for cell in range(cells.starts[np.uint64(term)], cells.starts[np.uint64(term + 1)]):
        k = np.uint64(cells.classes[np.uint64(cell)])
        amount = max(cells.amounts[np.uint64(cell), 0], 0.0)
        out[LIKELIHOOD, k] -= _log(scales, _CONTEXT, k, amount)


@inline
def _add_word(
    cells: Cells,
    scales: Scales,
    term: int,
    ratio: bool,
    presence: bool,
    out: np.ndarray,
) -> None:
    """What classes without the word have in common goes in the last slot."""
    lo, hi = cells.starts[np.uint64(term)], cells.starts[np.uint64(term + 1)]
    everyone, count, spread = np.uint64(out.shape[1] - 1), 0.0, 0.0
    for cell in range(lo, hi):
        count += max(cells.amounts[np.uint64(cell), 0], 0.0)
        spread += max(cells.amounts[np.uint64(cell), 1], 0.0)
    if not count:
        return
    out[RATIO, everyone] -= ratio * _log(scales, RATIO, everyone, count)
    for cell in range(lo, hi):
        k = np.uint64(cells.classes[np.uint64(cell)])
        amount = max(cells.amounts[np.uint64(cell), 0], 0.0)
        out[LIKELIHOOD, k] += _log(scales, LIKELIHOOD, k, amount)
        out[RATIO, k] += ratio * _log(scales, RATIO, k, amount)
    if not presence:
        return
    for kind in range(PRESENCE, N_KINDS, 2):
        absent = -_log(scales, kind, everyone, spread)
        out[kind, everyone] += absent
        out[kind + 1, everyone] += absent * absent
        for cell in range(lo, hi):
            k = np.uint64(cells.classes[np.uint64(cell)])
            extra = _log(scales, kind, k, max(cells.amounts[np.uint64(cell), 1], 0.0))
            out[kind, k] += extra
            out[kind + 1, k] += extra * (extra + 2 * absent)


@kernel
def gather(
    links: Links,
    cells: Cells,
    reading: Reading,
    chosen: np.ndarray,
    scales: Scales,
    by_position: bool,
    latest: np.ndarray,
    evidence: np.ndarray,
) -> None:
    """Fill ``evidence[row, depth, kind, class]`` for each sequence or position.

    The likelihood adds 1/2 to each count and is relative to a uniform guess.
    """
    n_entries, size = len(links.followers), links.size
    for row in range(len(chosen)):
        sequence, history = chosen[row], 0
        for i in range(reading.offsets[sequence] + 1, reading.offsets[sequence + 1]):
            symbol, node = np.int64(reading.codes[i]), np.int64(reading.nodes[i])
            if symbol >= size:
                history = 0
                continue
            # An opening symbol is scored in every deeper tree with the context it has.
            deepest = np.int64(links.depth[node])
            first = evidence.shape[1] - 1 if history == deepest else deepest
            history += 1
            e = find_entry(links, node, symbol)
            for depth in range(first, -1, -1):
                out = evidence[np.uint64(i if by_position else row), np.uint64(depth)]
                is_word = depth <= deepest
                _add_context(cells, scales, n_entries + node, out)
                if e >= 0:
                    is_first = is_word and latest[np.uint64(e)] != sequence
                    _add_word(cells, scales, e, is_word, is_first, out)
                if is_word:
                    node = np.int64(links.parent[np.uint64(node)])
                    if e >= 0:
                        latest[np.uint64(e)] = sequence
                        e = np.int64(links.parent_entry[np.uint64(e)])
                    else:
                        e = find_entry(links, node, symbol)
