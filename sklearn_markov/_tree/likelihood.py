"""The likelihood of new data under a fixed partition of its positions."""

import numpy as np
from scipy.special import xlogy

from .._encoding import Sequences


def maximum_log_likelihood(nodes: np.ndarray, sequences: Sequences) -> float:
    """Give each node its best distribution. Symbols with no history are left out."""
    codes, width = sequences.codes, sequences.size + 2
    is_symbol = codes != sequences.size
    scored = is_symbol[1:] & is_symbol[:-1]
    cells = (nodes[1:] * np.int64(width) + codes[1:])[scored]
    weights = sequences.position_weights()
    if weights is not None:
        weights = np.append(weights[1:], 0)[scored]
    if cells.max(initial=0) > 4 * len(cells):
        distinct, cells = np.unique(cells, return_inverse=True)
    else:
        distinct = np.arange(cells.max(initial=-1) + 1)
    counts = np.bincount(cells, weights)
    totals = np.bincount(distinct // width, counts)
    return float(xlogy(counts, counts).sum() - xlogy(totals, totals).sum())
