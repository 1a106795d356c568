"""For each word, the table of the symbol before it against the symbol after it."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, gammaln, xlogy

from .._counting.likelihood import max_log_likelihood
from .._counting.words import WordCounts
from .._encoding import Sequences
from .._kernels.automaton import trace
from .._kernels.pearson import summed_moments
from .._kernels.tables import BALLS_A_DRAW, Margins, redraw_tables
from .._kernels.weighted_tables import WeightedRows, shuffle_columns
from .._tree.full import full_tree
from .result import MarkovTestResult

_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Cells(NamedTuple):
    """Counts sorted by row, with the number of the table and the row of each."""

    counts: np.ndarray
    tables: np.ndarray
    rows: np.ndarray
    symbols: np.ndarray  # which name the columns

    @classmethod
    def of(cls, words: WordCounts) -> "Cells":
        """A table for each word of length ``words.depth - 1``."""
        words = words.with_full_contexts()
        tables, rows = (np.cumsum(words.shared < words.depth - k) - 1 for k in (1, 0))
        return cls(words.counts.astype(np.float64), tables, rows, words.digit(words.depth))


def observations(words: WordCounts, sequences: Sequences) -> tuple[np.ndarray, np.ndarray]:
    """The cell and the weight of each symbol that has a full history."""
    shape = full_tree(words.with_full_contexts(), words.depth).shape
    first = shape.transitions_from(words.depth).start
    cells = trace(shape.automaton, sequences.codes)[1][:-1] - first
    return cells[cells >= 0], sequences.by_position(sequences.each_weight)[cells >= 0]


class Tables:
    """Tables of counts, with their margins."""

    def __init__(self, cells: Cells) -> None:
        self.cells, size = cells, cells.symbols.max(initial=0) + 1
        self._cells, self._table_of, self._row_of, _ = cells
        keys = self._table_of * size + cells.symbols
        distinct, self._column_of = np.unique(keys, return_inverse=True)
        self._rows = np.bincount(self._row_of, self._cells)
        self._columns = np.bincount(self._column_of, self._cells)
        self._totals = np.bincount(self._table_of, self._cells)
        self._row_table = self._table_of[np.diff(self._row_of, prepend=-1) > 0]
        self._column_table = distinct // size
        self._n_rows = np.bincount(self._row_table)
        self._n_columns = np.bincount(self._column_table)
        self._dfs = (self._n_rows - 1) * (self._n_columns - 1)
        self.df = int(self._dfs.sum())

    def chi2(self) -> MarkovTestResult:
        """Pearson's statistic, against a chi-square with its exact mean and variance."""
        margins = self._rows[self._row_of] * self._columns[self._column_of]
        ratios = np.bincount(self._table_of, self._cells**2 / margins)
        statistic = max(float(((ratios - 1) * self._totals)[self._dfs > 0].sum()), 0.0)
        shapes = np.column_stack(
            (
                self._totals,
                self._n_rows,
                self._n_columns,
                np.bincount(self._row_table, 1 / self._rows),
                np.bincount(self._column_table, 1 / self._columns),
            )
        )
        mean, variance = summed_moments(shapes[self._dfs > 0])
        if variance < 1e-9:
            return MarkovTestResult(statistic, 1.0, self.df, 1.0, "chi2")
        scale, effective_df = variance / (2 * mean), 2 * mean**2 / variance
        # With very few possible tables no smooth curve fits, but the exact p-value
        # is at least the probability of the tables observed.
        log_chance = sum(
            sign * gammaln(counts + 1).sum()
            for sign, group in (
                (1, (self._rows, self._columns)),
                (-1, (self._totals, self._cells)),
            )
            for counts in group
        )
        pvalue = max(chdtrc(effective_df, statistic / scale), np.exp(min(log_chance, 0)))
        return MarkovTestResult(
            statistic,
            float(pvalue),
            self.df,
            min_pvalue=0.0,
            strategy="chi2",
            scale=scale,
            effective_df=effective_df,
        )

    def effective(self, cells: np.ndarray, weights: np.ndarray) -> "Tables":
        """With rows, then columns, scaled to their effective sizes (Kish 1965).

        It takes the cell and the sampling weight of each observation.
        """
        for line_of in (self._row_of[cells], self._column_of[cells]):
            scales = np.bincount(line_of, weights) / np.bincount(line_of, weights**2)
            weights = weights * scales[line_of]
        return Tables(self.cells._replace(counts=np.bincount(cells, weights)))

    def weighted_sampler(
        self, cells: np.ndarray, weights: np.ndarray, entropy: float
    ) -> "WeightedEntropies":
        """A sampler for observations with sampling weights, given their entropy."""
        varies = self._dfs[self._table_of[cells]] > 0
        cells, weights = cells[varies], weights[varies]
        # Numbering by first appearance makes a draw independent of the symbols' names.
        tables, rows = (_by_appearance(of[cells]) for of in (self._table_of, self._row_of))
        order = np.lexsort((rows, tables))
        row_starts = np.flatnonzero(np.diff(rows[order], prepend=-1, append=-1))
        table_starts = np.flatnonzero(
            np.diff(tables[order][row_starts[:-1]], prepend=-1, append=-1)
        )
        columns = self._column_of[cells[order]]
        logs = sum(
            sign * xlogy(sums, sums)[self._dfs[table_of] > 0].sum()
            for sign, sums, table_of in (
                (1, self._cells, self._table_of),
                (-1, self._columns, self._column_table),
            )
        )
        n_words = self._cells.sum()
        return WeightedEntropies(
            WeightedRows(weights[order], columns, row_starts, table_starts),
            fixed_logs=entropy * n_words + logs,
            n_words=n_words,
            nanoseconds=10.0 * len(cells),
        )

    def sampler(self) -> "TableEntropies":
        """A sampler of the tables that can vary, in an order that no renaming changes."""
        varies = np.flatnonzero(self._dfs)
        marks = (_marks(self._columns, self._n_columns), _marks(self._rows, self._n_rows))
        tables = varies[np.lexsort([mark[varies] for mark in marks])]
        rank = np.full(len(self._totals), -1)
        rank[tables] = np.arange(len(tables))

        def listed(sums: np.ndarray, table_of: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            ranks = rank[table_of]
            sums, ranks = sums[ranks >= 0].astype(np.int64), ranks[ranks >= 0]
            starts = np.concatenate(([0], np.bincount(ranks).cumsum()))
            return sums[np.lexsort((-sums, ranks))], starts

        totals, cell_costs = self._totals[tables], BALLS_A_DRAW * self._dfs[tables]
        is_sparse = totals < cell_costs
        margins = Margins(
            *listed(self._rows, self._row_table),
            *listed(self._columns, self._column_table),
            is_sparse,
            _log_factorials(min(int(self._totals.max()), 2**16).bit_length()),
        )
        fixed = self._cells[self._dfs[self._table_of] == 0]
        return TableEntropies(
            margins,
            fixed_logs=-max_log_likelihood(fixed, self._rows),
            n_words=self._cells.sum(),
            nanoseconds=8.0 * np.minimum(totals, cell_costs).sum(),
        )


@dataclass(frozen=True)
class TableEntropies:
    """Redraws the tables for each seed, and gives their conditional entropy."""

    margins: Margins
    fixed_logs: float  # the terms of n_words * entropy that no draw changes
    n_words: float
    nanoseconds: float  # a rough cost of one seed, to size batches by

    def __call__(self, seeds: np.ndarray) -> np.ndarray:
        logs = redraw_tables(self.margins, seeds)
        return np.maximum(self.fixed_logs - logs, 0) / self.n_words


@dataclass(frozen=True)
class WeightedEntropies:
    """As ``TableEntropies``, moving single observations, which keep their weights.

    That also moves the columns' sums. So the entropy is the data's at the order under
    test, less the information in the redrawn tables.
    """

    tables: WeightedRows
    fixed_logs: float
    n_words: float
    nanoseconds: float

    def __call__(self, seeds: np.ndarray) -> np.ndarray:
        return (self.fixed_logs - shuffle_columns(self.tables, seeds)) / self.n_words


def _by_appearance(values: np.ndarray) -> np.ndarray:
    _, firsts, inverse = np.unique(values, return_index=True, return_inverse=True)
    return firsts[inverse]


def _marks(sums: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each table's sums that ignores their order."""
    bits = sums.astype(np.uint64)
    for _ in range(3):
        bits = (bits ^ bits >> np.uint64(29)) * _ODD_MULTIPLIER
    return np.add.reduceat(bits, lengths.cumsum() - lengths)


@cache
def _log_factorials(bits: int) -> np.ndarray:
    return gammaln(np.arange(1 << bits) + 1.0)
