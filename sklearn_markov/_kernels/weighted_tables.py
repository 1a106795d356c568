"""Redrawing contingency tables whose observations have weights."""

from typing import NamedTuple

import numpy as np

from .jit import inline, kernel, unsigned
from .logs import xlogx
from .random import next_below


class WeightedRows(NamedTuple):
    """Observations in order of table and then of row."""

    weights: np.ndarray
    columns: np.ndarray  # of each observation, numbered across all tables
    row_starts: np.ndarray  # among the observations
    table_starts: np.ndarray  # among the rows


def shuffle_columns(tables: WeightedRows, seeds: np.ndarray) -> np.ndarray:
    """For each seed, deal the columns of each table anew among its observations.

    Returns ``sum * log(sum)`` added over the cells, less that over the columns.
    """
    sums, shuffled = np.empty(len(seeds)), np.empty_like(tables.columns)
    tallies = np.zeros((2, tables.columns.max(initial=0) + 1))
    _shuffle_columns(tables, seeds, shuffled, tallies, sums)
    return sums


@inline
def _drain(tally: np.ndarray, columns: np.ndarray, lo: int, hi: int) -> float:
    logs = 0.0
    for i in range(lo, hi):
        column = unsigned(columns[unsigned(i)])
        if tally[column]:
            logs += xlogx(tally[column])
            tally[column] = 0.0
    return logs


@kernel
def _shuffle_columns(
    tables: WeightedRows,
    seeds: np.ndarray,
    shuffled: np.ndarray,
    tallies: np.ndarray,
    sums: np.ndarray,
) -> None:
    weights, columns, row_starts, table_starts = tables
    in_row, in_table = tallies[0], tallies[1]
    for s in range(len(seeds)):
        state, logs = seeds[s], 0.0
        for table in range(len(table_starts) - 1):
            first = row_starts[table_starts[table]]
            last = row_starts[table_starts[table + 1]]
            for i in range(first, last):
                state, pick = next_below(state, i - first + 1)
                shuffled[unsigned(i)] = shuffled[unsigned(first + pick)]
                shuffled[unsigned(first + pick)] = columns[unsigned(i)]
            for row in range(table_starts[table], table_starts[table + 1]):
                for i in range(row_starts[row], row_starts[row + 1]):
                    in_row[unsigned(shuffled[unsigned(i)])] += weights[unsigned(i)]
                    in_table[unsigned(shuffled[unsigned(i)])] += weights[unsigned(i)]
                logs += _drain(in_row, shuffled, row_starts[row], row_starts[row + 1])
            logs -= _drain(in_table, shuffled, first, last)
        sums[s] = logs
