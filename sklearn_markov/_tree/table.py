"""The table of contexts, with counts, probabilities and intervals."""

import numpy as np
from scipy.special import ndtri

from .._encoding import WeightSums
from .._utils.checks import require_memory
from .._utils.ranges import concatenated_ranges
from .predict import Contexts, Predictor
from .tree import Tree

_MANY_ROWS = 1_000_000


def context_table(
    predictor: Predictor,
    alphabet: np.ndarray,
    confidence: float,
    rows: str,
    sums: WeightSums | None,
) -> dict[str, np.ndarray]:
    """Columns with a row for each context and next symbol; openings come last.

    With ``sums``, the counts are of sampling weights.
    """
    tree, shape = predictor.tree, predictor.tree.shape
    nodes = np.append(shape.context_nodes, shape.opening_nodes)
    lengths = np.diff(shape.starts)[nodes]
    seen = concatenated_ranges(shape.starts[nodes], lengths)
    is_seen = tree.counts_in_use[seen] > 0
    owners, seen = np.repeat(np.arange(len(nodes)), lengths)[is_seen], seen[is_seen]
    symbols, counts = shape.followers[seen], tree.counts_in_use[seen] * (not tree.is_stated)
    n_cells = len(nodes) * tree.size
    if rows == "seen" or (rows == "auto" and n_cells > max(_MANY_ROWS, 10 * len(seen))):
        probabilities = predictor.probabilities(seen)
    else:
        what = f"A table of {len(nodes):,} contexts by {tree.size:,} symbols"
        require_memory(120 * n_cells, what, "Use rows='seen'")
        probabilities = predictor.distributions(Contexts(nodes)).ravel()
        counts = np.bincount(owners * tree.size + symbols, counts, n_cells)
        owners, symbols = np.divmod(np.arange(n_cells), tree.size)
    totals = np.bincount(owners, counts)[owners]
    if tree.is_stated:
        lower, upper = probabilities.copy(), probabilities.copy()
    else:
        unit = 1.0 if sums is None else _typical_weights(tree, nodes, sums)[owners]
        lower, upper = _wilson_intervals(counts / unit, totals / unit, confidence)
    return {
        "context": shape.words(nodes, alphabet)[owners],
        "symbol": alphabet[symbols],
        "count": counts,
        "total": totals,
        "probability": probabilities,
        "lower": lower,
        "upper": upper,
    }


def _typical_weights(tree: Tree, nodes: np.ndarray, sums: WeightSums) -> np.ndarray:
    """How much weight makes one observation at each node (Kish 1965).

    It is taken from the occurrences of the node's latest symbol, or else from all.
    """
    seen = tree.shape.seen_symbols
    squares = np.bincount(sums.symbols, sums.squares, tree.size)
    by_symbol = np.full(tree.size + 1, squares.sum() / tree.n_symbols if len(seen) else 1)
    by_symbol[seen] = squares[seen] / tree.counts[: len(seen)]
    codes, lengths = tree.shape.spell(nodes)
    return by_symbol[np.append(tree.size, codes)[np.cumsum(lengths) * (lengths > 0)]]


def _wilson_intervals(
    counts: np.ndarray, totals: np.ndarray, confidence: float
) -> tuple[np.ndarray, np.ndarray]:
    """Score intervals, which stay inside [0, 1] and hold for rare symbols."""
    z = ndtri(0.5 + confidence / 2)
    share = counts / np.where(totals > 0, totals, 1)
    centre = (counts + z * z / 2) / (totals + z * z)
    spread = z * np.sqrt(counts * (1 - share) + z * z / 4) / (totals + z * z)
    return (centre - spread).clip(0, share), (centre + spread).clip(share, 1)
