"""Drawing contingency tables with fixed margins.

One call redraws thousands of tables for thousands of seeds, which NumPy's and
SciPy's samplers cannot do from compiled code.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, xlogy

from .jit import inline, kernel
from .random import next_below, next_uniform

_TABULATED = 1024
_LOG_FACTORIALS = gammaln(np.arange(_TABULATED) + 1.0)
_XLOGX = xlogy(np.arange(_TABULATED), np.arange(_TABULATED))
_HALF_LOG_TAU = math.log(math.tau) / 2
_HAT_SLOPE, _HAT_BASE = math.sqrt(8 / math.e), 3 - math.sqrt(12 / math.e)
BALLS_A_DRAW = 12  # how many single draws cost as much as one hypergeometric


class Margins(NamedTuple):
    """Table ``t`` has the sums ``rows[row_starts[t]:row_starts[t + 1]]``, falling."""

    rows: np.ndarray
    row_starts: np.ndarray
    columns: np.ndarray
    column_starts: np.ndarray
    is_sparse: np.ndarray  # dealing out its observations beats drawing its cells


@inline
def xlogx(count: int) -> float:
    """``count * log(count)``, and 0 for 0."""
    return _XLOGX[np.uint64(count)] if count < _TABULATED else count * math.log(count)


@inline
def _log_factorial(k: int) -> float:
    if k < _TABULATED:
        return _LOG_FACTORIALS[np.uint64(k)]
    return (k + 0.5) * math.log(k) - k + _HALF_LOG_TAU + 1 / (12.0 * k)


@inline
def _log_weight(k: int, marked: int, drawn: int, total: int) -> float:
    return -(
        _log_factorial(k)
        + _log_factorial(marked - k)
        + _log_factorial(drawn - k)
        + _log_factorial(total - marked - drawn + k)
    )


@kernel
def hypergeometric(
    state: np.uint64, marked: int, drawn: int, total: int
) -> tuple[np.uint64, int]:
    """How many marked items a draw holds, by ratio of uniforms (Stadlober 1990)."""
    some, few = min(marked, total - marked), min(drawn, total - drawn)
    some, few = max(some, few), min(some, few)
    k = 0
    if few < BALLS_A_DRAW:
        for i in range(few):
            state, u = next_uniform(state)
            k += u * (total - i) < some - k
    else:
        mean = few * (some / total)
        variance = mean * (1 - some / total) * (total - few) / (total - 1)
        width = _HAT_SLOPE * math.sqrt(variance + 0.5) + _HAT_BASE
        mode = np.int64((few + 1.0) * (some + 1.0) / (total + 2.0))
        peak = _log_weight(mode, some, few, total)
        while True:
            state, u = next_uniform(state)
            state, v = next_uniform(state)
            x = mean + 0.5 + width * (v - 0.5) / (1 - u)
            if 0 <= x < few + 1:
                k = np.int64(x)
                if 2 * math.log(1 - u) <= _log_weight(k, some, few, total) - peak:
                    break
    if 2 * marked > total:
        k = min(drawn, total - drawn) - k
    return state, marked - k if 2 * drawn > total else k


@inline
def _draw_cells(
    state: np.uint64, rows: np.ndarray, left: np.ndarray, total: int
) -> tuple[np.uint64, float]:
    logs = 0.0
    for r in range(len(rows) - 1):
        wanted, beyond = rows[r], total
        for c in range(len(left)):
            cell = wanted
            if beyond > left[c]:
                state, cell = hypergeometric(state, left[c], wanted, beyond)
            beyond -= left[c]
            wanted -= cell
            left[c] -= cell
            logs += xlogx(cell)
            if not wanted:
                break
        total -= rows[r]
    for cell in left:
        logs += xlogx(cell)
    return state, logs


@inline
def _deal_observations(
    state: np.uint64,
    rows: np.ndarray,
    left: np.ndarray,
    urn: np.ndarray,
    tally: np.ndarray,
) -> tuple[np.uint64, float]:
    """Deal to every row but the largest, which gets the rest."""
    total, logs = 0, 0.0
    for c in range(len(left)):
        for _ in range(left[c]):
            urn[np.uint64(total)] = c
            total += 1
    for r in range(1, len(rows)):
        for _ in range(rows[r]):
            state, pick = next_below(state, total)
            total -= 1
            column = urn[np.uint64(pick)]
            urn[np.uint64(pick)], urn[np.uint64(total)] = urn[np.uint64(total)], column
            tally[np.uint64(column)] += 1
        for i in range(total, total + rows[r]):
            dealt = np.uint64(urn[np.uint64(i)])
            logs += xlogx(tally[dealt])
            left[dealt] -= tally[dealt]
            tally[dealt] = 0
    for cell in left:
        logs += xlogx(cell)
    return state, logs


@kernel
def redraw_tables(
    margins: Margins,
    seeds: np.ndarray,
    urn: np.ndarray,
    scratch: np.ndarray,
    sums: np.ndarray,
) -> None:
    """For each seed, redraw every table and sum ``count * log(count)`` over the cells."""
    for s in range(len(seeds)):
        state, total_logs = seeds[s], 0.0
        for t in range(len(margins.is_sparse)):
            rows = margins.rows[margins.row_starts[t] : margins.row_starts[t + 1]]
            first = margins.column_starts[t]
            left, total = scratch[0, : margins.column_starts[t + 1] - first], 0
            for c in range(len(left)):
                left[c] = margins.columns[first + c]
                total += left[c]
            if margins.is_sparse[t]:
                state, logs = _deal_observations(state, rows, left, urn, scratch[1])
            else:
                state, logs = _draw_cells(state, rows, left, total)
            total_logs += logs
        sums[s] = total_logs


@kernel
def word_entropies(
    rows: np.ndarray, size: int, depth: int, table: np.ndarray, entropies: np.ndarray
) -> None:
    """The entropy of a symbol given ``depth`` before it, in each row of codes."""
    bits = 1
    while 1 << bits < size:
        bits += 1
    for r in range(len(rows)):
        row, word, wanted = rows[r], 0, depth
        for i in range(len(row)):
            symbol = np.int64(row[i])
            word = ((word << bits) | symbol) & (len(table) - 1)
            if symbol == size:
                wanted = depth
            elif wanted:
                wanted -= 1
            else:
                table[np.uint64(word)] += 1
        n_words, logs = 0, 0.0
        for context in range(0, len(table), 1 << bits):
            total = 0
            for cell in range(context, context + size):
                total += table[np.uint64(cell)]
                logs -= xlogx(table[np.uint64(cell)])
                table[np.uint64(cell)] = 0
            n_words += total
            logs += xlogx(total)
        entropies[r] = logs / n_words
