"""Reading rows sorted by context, which are words or positions in a text."""

from typing import NamedTuple

import numpy as np

from .jit import inline, signed, subroutine, unsigned


class Rows(NamedTuple):
    """Rows of packed keys, and how to read them.

    Arrays that a flag switches off are placeholders, so that one compilation
    serves words and positions alike.
    """

    keys: np.ndarray  # (limbs, rows)
    weights: np.ndarray  # by position or by row, if is_weighted
    text: np.ndarray  # the codes, if are_positions
    are_positions: bool
    is_weighted: bool
    size: int
    bits: int
    per_key: int  # digits in a limb; 0 if positions come fully sorted
    next_shift: int
    position_mask: int
    least_weight: float
    may_subtract: bool  # to count one child as what its siblings leave


@inline
def older_symbol(rows: Rows, key: int, depth: int, shift: int, last: int) -> int:
    """The code before the ``depth`` latest of a row's history, or ``last`` if lower."""
    if rows.per_key:
        return min((key >> shift) & ((1 << rows.bits) - 1), last)
    return min(signed(rows.text[(key & rows.position_mask) - depth - 1]), last)


@inline
def follower_and_weight(
    rows: Rows, last_limb: np.ndarray, row: int
) -> tuple[np.uint64, float]:
    """The symbol that follows a row's context, and the row's weight."""
    key = last_limb[unsigned(row)]
    source = key & rows.position_mask if rows.are_positions else row
    follower = (key >> rows.next_shift) & ((1 << rows.bits) - 1)
    return unsigned(follower), rows.weights[unsigned(source)] if rows.is_weighted else 1.0


@subroutine
def reload_keys(rows: Rows, lo: int, hi: int, depth: int) -> None:
    """Give positions that tie so far their next digits, and Shell-sort them."""
    keys, text = rows.keys[0, lo:hi], rows.text
    tail_mask = (1 << rows.next_shift + rows.bits) - 1
    for row in range(len(keys)):  # a loop of its own lets the cache misses overlap
        symbol = signed(text[unsigned((keys[row] & rows.position_mask) - depth - 1)])
        keys[row] = keys[row] & tail_mask | symbol << 63 - rows.bits
    for row in range(len(keys)):
        key, shift = keys[row], 63 - rows.bits
        source, symbol = (key & rows.position_mask) - depth - 1, key >> shift
        for place in range(1, rows.per_key):
            if symbol >= rows.size:
                break
            symbol, shift = signed(text[unsigned(source - place)]), shift - rows.bits
            key |= symbol << shift
        keys[row] = key
    gap = len(keys)
    while gap > 1:
        gap = gap * 3 // 16 | 1
        for row in range(gap, len(keys)):
            key, hole = keys[unsigned(row)], row
            while hole >= gap and keys[unsigned(hole - gap)] > key:
                keys[unsigned(hole)] = keys[unsigned(hole - gap)]
                hole -= gap
            keys[unsigned(hole)] = key
