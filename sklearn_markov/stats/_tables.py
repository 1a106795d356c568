"""For each word, the table of the symbol before it against the symbol after it."""

from functools import cache, cached_property

import numpy as np
from scipy.special import chdtrc, gammaln, xlogy

from .._counts import WordCounts
from .._kernels.pearson import summed_moments
from .._kernels.tables import BALLS_A_DRAW, Margins, redraw_tables
from ._result import MarkovTestResult


class Tables:
    """The tables of words of length ``words.depth - 1``, with their margins."""

    def __init__(self, words: WordCounts) -> None:
        words = words.without_openings()
        self._cells = words.counts.astype(np.float64)
        self._row_of = np.cumsum(words.shared < words.depth) - 1
        self._table_of = np.cumsum(words.shared < words.depth - 1) - 1
        keys = self._table_of * words.size + words.digit(words.depth)
        distinct, self._column_of = np.unique(keys, return_inverse=True)
        self._rows = np.bincount(self._row_of, self._cells)
        self._columns = np.bincount(self._column_of, self._cells)
        self._totals = np.bincount(self._table_of, self._cells)
        self._row_table = self._table_of[words.group_starts(words.depth)]
        self._column_table = distinct // words.size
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
            0.0,
            "chi2",
            None,
            None,
            scale,
            effective_df,
        )

    @cached_property
    def margins(self) -> Margins:
        """Of the tables that can vary, in an order that no renaming changes."""
        marks = np.bincount(self._row_table, (self._rows**2 % 8191 + 1) ** 2)
        column_marks = np.bincount(self._column_table, (self._columns**2 % 8191 + 1) ** 2)
        varies = np.flatnonzero(self._dfs)
        keys = (column_marks[varies], marks[varies], self._totals[varies])
        tables = varies[np.lexsort(keys)]
        rank = np.full(len(self._totals), -1)
        rank[tables] = np.arange(len(tables))

        def listed(sums: np.ndarray, table_of: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            ranks = rank[table_of]
            sums, ranks = sums[ranks >= 0].astype(np.int64), ranks[ranks >= 0]
            starts = np.cumsum(np.append(0, np.bincount(ranks)))
            return sums[np.lexsort((-sums, ranks))], starts

        return Margins(
            *listed(self._rows, self._row_table),
            *listed(self._columns, self._column_table),
            self._totals[tables] < self._draw_costs[tables],
            _log_factorials(int(np.clip(self._totals.max(), 1, 2**16)).bit_length()),
        )

    @property
    def _draw_costs(self) -> np.ndarray:
        return BALLS_A_DRAW * self._dfs

    @property
    def nanoseconds_to_redraw(self) -> float:
        """A rough cost, to size batches by."""
        return 8.0 * np.minimum(self._totals, self._draw_costs).sum()

    def entropies(self, redrawn: np.ndarray) -> np.ndarray:
        """The conditional entropy of each result of ``redraw``."""
        fixed = self._cells[self._dfs[self._table_of] == 0]
        logs = xlogy(self._rows, self._rows).sum() - xlogy(fixed, fixed).sum()
        return np.maximum(logs - redrawn, 0) / self._cells.sum()


@cache
def _log_factorials(bits: int) -> np.ndarray:
    return gammaln(np.arange(1 << bits) + 1.0)


def redraw(margins: Margins, seeds: np.ndarray) -> np.ndarray:
    """For each seed, the sum of ``count * log(count)`` over redrawn tables."""
    totals = np.diff(np.append(0, margins.rows.cumsum())[margins.row_starts])
    urn = np.empty(totals.max(initial=0, where=margins.is_sparse), np.int32)
    scratch = np.zeros((2, np.diff(margins.column_starts).max(initial=0)), np.int64)
    sums = np.empty(len(seeds))
    redraw_tables(margins, seeds, urn, scratch, sums)
    return sums
