"""Counting words: a context and the symbol that follows it, packed into integers.

A key holds digits of ``bits`` bits, the most recent symbol highest, so sorting
keys groups the positions by context at every depth at once. Where the history
runs out, the remaining digits are breaks.
"""

import numpy as np

from .jit import kernel, signed, unsigned


@kernel
def pack_keys(
    codes: np.ndarray,
    size: int,
    bits: int,
    skipped: int,
    blank: int,
    next_shift: int,
    masks: tuple[int, int, int],
    keys: np.ndarray,
) -> None:
    """Write a key for each symbol, from its history less the ``skipped`` latest.

    ``masks`` select the bits of the context, the symbol itself and its position.
    """
    context_mask, next_mask, position_mask = masks
    top = 63 - bits
    window, run, row = blank, 0, 0
    for i in range(len(codes)):
        symbol = signed(codes[i])
        if symbol >= size:
            window, run = blank, 0
            continue
        keys[unsigned(row)] = (
            (window & context_mask)
            | ((symbol << next_shift) & next_mask)
            | (i & position_mask)
        )
        row += 1
        run += 1
        if run > skipped:
            window = (window >> bits) | (signed(codes[unsigned(i - skipped)]) << top)


@kernel
def collapse_sorted(keys: np.ndarray, counts: np.ndarray) -> int:
    """Move the distinct keys to the front, count each, and return their number."""
    row, run, last = -1, 0, -1
    for i in range(len(keys)):
        key = keys[i]
        is_new = key != last
        row += is_new
        run = 1 if is_new else run + 1
        keys[unsigned(row)] = key
        counts[unsigned(row)] = run
        last = key
    return row + 1


@kernel
def tally_dense(
    codes: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    size: int,
    cell_bits: int,
    depth: int,
    table: np.ndarray,
    openings: np.ndarray,
    opening_offsets: np.ndarray,
) -> None:
    """Count words of full depth in a table; copy out the symbols that have none."""
    top = depth * cell_bits
    end = 0
    for sequence in range(len(weights)):
        opening_offsets[sequence] = end
        weight = weights[sequence]
        row = codes[offsets[sequence] : offsets[sequence + 1]]
        context, wanted = 0, depth
        for i in range(len(row)):
            symbol = signed(row[i])
            if symbol < size and wanted == 0:
                table[unsigned((context >> cell_bits << cell_bits) | symbol)] += weight
            else:
                openings[end] = symbol
                end += 1
                wanted = wanted - 1 if symbol < size else depth
                symbol = min(symbol, size - 1)
            context = (context >> cell_bits) | (symbol << top)
    opening_offsets[len(weights)] = end
    openings[end] = size


@kernel
def list_dense(
    table: np.ndarray,
    cell_bits: int,
    bits: int,
    depth: int,
    opening_keys: np.ndarray,
    opening_counts: np.ndarray,
    keys: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Merge the filled cells of a table with the sorted opening words."""
    lowest = 63 - (depth + 1) * bits
    cell_mask = (1 << cell_bits) - 1
    row, opening = 0, 0
    for cell in range(len(table) + 1):
        is_past_end = cell == len(table)
        if not is_past_end and table[cell] == 0:
            continue
        key = 0
        for digit in range(depth + 1):
            key |= ((cell >> digit * cell_bits) & cell_mask) << (lowest + digit * bits)
        while opening < len(opening_keys) and (is_past_end or opening_keys[opening] < key):
            keys[row], counts[row] = opening_keys[opening], opening_counts[opening]
            row += 1
            opening += 1
        if not is_past_end:
            keys[row], counts[row] = key, table[cell]
            row += 1
