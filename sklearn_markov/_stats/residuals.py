"""Where tables depart from the independence of their rows and columns."""

import numpy as np
from scipy.special import kl_div

from .._utils.ranges import concatenated_ranges
from .tables import Cells


def residuals(cells: Cells) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """The cells that are seen or are expected once, the largest residual first.

    Returns a seen cell in the row of each, its symbol, and its figures. The residual is the
    deviance one, adjusted for the margins, so it is about normal even for a rare symbol.
    """
    counts, tables, rows, symbols = cells
    size, firsts = symbols.max() + 1, np.unique(rows, return_index=True)[1]
    keys, columns = np.unique(tables * size + symbols, return_inverse=True)
    totals, by_row, by_column = (np.bincount(x, counts) for x in (tables, rows, columns))
    # Within each table, the columns from the largest share down.
    ranks = 2.0 * (keys // size) + 1 - by_column / totals[keys // size]
    order, row_tables = np.argsort(ranks, kind="stable"), 2.0 * tables[firsts]
    lows = np.searchsorted(ranks[order], row_tables - 0.5)
    highs = np.searchsorted(
        ranks[order], row_tables + (1 - 1 / by_row).clip(-0.25), "right"
    )
    likely = np.repeat(np.arange(len(firsts)), highs - lows) * len(keys)
    likely += order[concatenated_ranges(lows, highs - lows)]
    listed, inverse = np.unique(
        np.append(rows * len(keys) + columns, likely), return_inverse=True
    )
    observed = np.bincount(inverse[: len(counts)], counts, len(listed))
    rows, columns = np.divmod(listed, len(keys))
    whole = totals[keys[columns] // size]
    expected = by_row[rows] * by_column[columns] / whole
    freedom = (1 - by_row[rows] / whole) * (1 - by_column[columns] / whole)
    values = np.sqrt(2 * kl_div(observed, expected).clip(0) / freedom.clip(1e-12))
    shown = np.argsort(-values, kind="stable")
    shown = shown[freedom[shown] > 1e-12]
    figures = {
        "count": observed,
        "expected": expected,
        "residual": values * np.sign(observed - expected),
    }
    figures = {name: column[shown] for name, column in figures.items()}
    return firsts[rows[shown]], keys[columns[shown]] % size, figures
