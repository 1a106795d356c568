"""Counting words in a table that has a cell for every possible one."""

from typing import NamedTuple

import numpy as np

from .jit import kernel, signed, unsigned
from .keys import Packing
from .logs import xlogx
from .threads import in_shares, own_zeros


class TableLayout(NamedTuple):
    """A cell's index has ``bits`` bits for each of a word's ``depth + 1`` symbols."""

    size: int
    depth: int
    bits: int

    @classmethod
    def of(cls, size: int, depth: int) -> "TableLayout":
        """The layout for an alphabet size and a length of context."""
        return cls(size, depth, max(size - 1, 1).bit_length())

    @property
    def n_cells(self) -> int:
        return 1 << self.bits * (self.depth + 1)


def count_in_table(
    codes: np.ndarray, offsets: np.ndarray, weights: np.ndarray, layout: TableLayout
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Count the words of full depth.

    Also returns the codes and offsets of what is left: the symbols with less history.
    """
    table = own_zeros(layout.n_cells, weights.dtype)
    left, left_offsets = np.empty(len(codes), codes.dtype), np.empty_like(offsets)
    _count((codes, offsets, weights), layout, table, left, left_offsets)
    return table, left[: left_offsets[-1] + 1], left_offsets


def list_table(
    table: np.ndarray, layout: TableLayout, other_keys: np.ndarray, other_counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The sorted keys and counts of a table's words, merged with other sorted ones."""
    packing = Packing(layout.size)
    by_latest = table.reshape(-1, 1 << layout.bits * layout.depth)
    # By the most recent symbol, where its cells, its other words and all its words begin.
    cells = np.arange(len(by_latest) + 1) * by_latest.shape[1]
    latest = np.arange(len(by_latest)) << packing.locate(0)[1]
    others = np.append(np.searchsorted(other_keys, latest), len(other_keys))
    rows = others + np.cumsum([0, *map(np.count_nonzero, by_latest)])
    keys, counts = np.empty(rows[-1], np.int64), np.empty(rows[-1], table.dtype)

    def write(lo: int, hi: int) -> None:
        own = (other_keys[others[lo] : others[hi]], other_counts[others[lo] : others[hi]])
        out = (keys[rows[lo] :], counts[rows[lo] :])
        _list(table, (cells[lo], cells[hi]), layout, packing.bits, own, out)

    in_shares(write, cells)
    return keys, counts


def conditional_entropies(
    rows: np.ndarray, breaks: np.ndarray, layout: TableLayout
) -> np.ndarray:
    """The entropy of a symbol given a full context, in each row of codes.

    Surrogate tests count here, all rows in one call, because ``count_words`` on each
    is several times slower (``benchmarks/counting.py``).
    """
    entropies = np.empty(len(rows))
    _entropies(rows, breaks, layout, np.zeros(layout.n_cells, np.int32), entropies)
    return entropies


@kernel
def _count(
    sequences: tuple[np.ndarray, np.ndarray, np.ndarray],
    layout: TableLayout,
    table: np.ndarray,
    left: np.ndarray,
    left_offsets: np.ndarray,
) -> None:
    (codes, offsets, weights), (size, depth, bits) = sequences, layout
    top, end = depth * bits, 0
    for sequence in range(len(weights)):
        left_offsets[sequence] = end
        weight = weights[sequence]
        row = codes[offsets[sequence] : offsets[sequence + 1]]
        context, wanted = 0, depth
        for i in range(len(row)):
            symbol = signed(row[i])
            if symbol < size and wanted == 0:
                table[unsigned((context >> bits << bits) | symbol)] += weight
            else:
                left[end] = symbol
                end += 1
                wanted = wanted - 1 if symbol < size else depth
                symbol = min(symbol, size - 1)
            context = (context >> bits) | (symbol << top)
    left_offsets[len(weights)] = end
    left[end] = size


@kernel
def _list(
    table: np.ndarray,
    cells: tuple[int, int],
    layout: TableLayout,
    key_bits: int,
    others: tuple[np.ndarray, np.ndarray],
    out: tuple[np.ndarray, np.ndarray],
) -> None:
    (other_keys, other_counts), (keys, counts) = others, out
    lowest, mask = 63 - (layout.depth + 1) * key_bits, (1 << layout.bits) - 1
    row, other = 0, 0
    for cell in range(cells[0], cells[1] + 1):
        is_past_end = cell == cells[1]
        if not is_past_end and table[cell] == 0:
            continue
        key = 0
        for digit in range(layout.depth + 1):
            key |= ((cell >> digit * layout.bits) & mask) << (lowest + digit * key_bits)
        while other < len(other_keys) and (is_past_end or other_keys[other] < key):
            keys[row], counts[row] = other_keys[other], other_counts[other]
            row += 1
            other += 1
        if not is_past_end:
            keys[row], counts[row] = key, table[cell]
            row += 1


@kernel
def _entropies(
    rows: np.ndarray,
    breaks: np.ndarray,
    layout: TableLayout,
    table: np.ndarray,
    entropies: np.ndarray,
) -> None:
    (size, depth, bits), mask = layout, len(table) - 1
    for r in range(len(rows)):
        row = rows[r]
        for run in range(len(breaks) - 1):
            symbols, word = row[breaks[run] + 1 : breaks[run + 1]], 0
            for i in range(min(depth, len(symbols))):
                word = (word << bits) | signed(symbols[i])
            for i in range(depth, len(symbols)):
                word = (word << bits) | signed(symbols[unsigned(i)])
                table[unsigned(word & mask)] += 1
        n_words, loss = 0, 0.0
        for context in range(0, len(table), 1 << bits):
            total = 0
            for cell in range(context, context + size):
                total += table[unsigned(cell)]
                loss -= xlogx(table[unsigned(cell)])
                table[unsigned(cell)] = 0
            n_words += total
            loss += xlogx(total)
        entropies[r] = loss / n_words
