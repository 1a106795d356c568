"""Drawing contingency tables with fixed margins.

One call redraws thousands of tables for thousands of seeds, which NumPy's and
SciPy's samplers cannot do from compiled code.
"""

import math
from typing import NamedTuple

import numpy as np

from .jit import inline, kernel, signed, unsigned
from .logs import xlogx
from .random import next_below, next_uniform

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
    log_factorials: np.ndarray  # of small counts; Stirling's series does the rest


def redraw_tables(margins: Margins, seeds: np.ndarray) -> np.ndarray:
    """For each seed, redraw every table and sum ``count * log(count)`` over the cells."""
    totals = np.add.reduceat(margins.rows, margins.row_starts[:-1])
    urn = np.empty(totals.max(initial=0, where=margins.is_sparse), np.int32)
    scratch = np.zeros((2, np.diff(margins.column_starts).max(initial=0)), np.int64)
    sums = np.empty(len(seeds))
    _redraw_tables(margins, seeds, urn, scratch, sums)
    return sums


@inline
def _log_factorial(table: np.ndarray, k: int) -> float:
    if k < len(table):
        return table[unsigned(k)]
    return (k + 0.5) * math.log(k) - k + _HALF_LOG_TAU + 1 / (12.0 * k)


@inline
def _log_weight(table: np.ndarray, k: int, marked: int, drawn: int, total: int) -> float:
    return -(
        _log_factorial(table, k)
        + _log_factorial(table, marked - k)
        + _log_factorial(table, drawn - k)
        + _log_factorial(table, total - marked - drawn + k)
    )


@kernel
def hypergeometric(
    table: np.ndarray, state: np.uint64, marked: int, drawn: int, total: int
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
        mode = signed((few + 1.0) * (some + 1.0) / (total + 2.0))
        peak = _log_weight(table, mode, some, few, total)
        while True:
            state, u = next_uniform(state)
            state, v = next_uniform(state)
            x = mean + 0.5 + width * (v - 0.5) / (1 - u)
            if 0 <= x < few + 1:
                k = signed(x)
                height = _log_weight(table, k, some, few, total) - peak
                # 2 log(1 - u) lies between these bounds, which settle most draws.
                if -u * (2 + u) <= height or (
                    -u * (2 - u) <= height * (1 - u) and 2 * math.log(1 - u) <= height
                ):
                    break
    if 2 * marked > total:
        k = min(drawn, total - drawn) - k
    return state, marked - k if 2 * drawn > total else k


@inline
def _draw_cells(
    table: np.ndarray, state: np.uint64, rows: np.ndarray, left: np.ndarray, total: int
) -> tuple[np.uint64, float]:
    logs = 0.0
    for r in range(len(rows) - 1):
        wanted, beyond = rows[r], total
        for c in range(len(left)):
            cell = wanted
            if beyond > left[c]:
                state, cell = hypergeometric(table, state, left[c], wanted, beyond)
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
            urn[unsigned(total)] = c
            total += 1
    for r in range(1, len(rows)):
        for _ in range(rows[r]):
            state, pick = next_below(state, total)
            total -= 1
            column = urn[unsigned(pick)]
            urn[unsigned(pick)], urn[unsigned(total)] = urn[unsigned(total)], column
            tally[unsigned(column)] += 1
        for i in range(total, total + rows[r]):
            dealt = unsigned(urn[unsigned(i)])
            logs += xlogx(tally[dealt])
            left[dealt] -= tally[dealt]
            tally[dealt] = 0
    for cell in left:
        logs += xlogx(cell)
    return state, logs


@kernel
def _redraw_tables(
    margins: Margins,
    seeds: np.ndarray,
    urn: np.ndarray,
    scratch: np.ndarray,
    sums: np.ndarray,
) -> None:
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
                state, logs = _draw_cells(margins.log_factorials, state, rows, left, total)
            total_logs += logs
        sums[s] = total_logs
