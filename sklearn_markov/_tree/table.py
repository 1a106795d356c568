"""The table of contexts, with counts, probabilities and intervals."""

import numpy as np
from scipy.special import ndtri

from .._utils.checks import require_memory
from .predict import Contexts, Predictor


def context_table(
    predictor: Predictor, alphabet: np.ndarray, confidence: float
) -> dict[str, np.ndarray]:
    """Columns with a row for each context and next symbol; openings come last."""
    tree = predictor.tree
    nodes = np.append(tree.shape.context_nodes, tree.shape.opening_nodes)
    require_memory(
        100 * len(nodes) * tree.size,
        f"A table of {len(nodes):,} contexts by {tree.size:,} symbols",
        "Use a smaller tree, or predict_proba on the contexts that you need",
    )
    probabilities = predictor.distributions(Contexts(nodes)).ravel()
    if tree.is_stated:
        counts, totals = np.zeros((2, len(probabilities)))
        lower, upper = probabilities.copy(), probabilities.copy()
    else:
        rows = tree.as_matrix(tree.counts_in_use)[nodes].toarray()
        counts, totals = rows.ravel(), np.repeat(rows.sum(axis=1), tree.size)
        lower, upper = _wilson_intervals(counts, totals, confidence)
    return {
        "context": np.repeat(tree.shape.words(nodes, alphabet), tree.size),
        "symbol": np.tile(alphabet, len(nodes)),
        "count": counts,
        "total": totals,
        "probability": probabilities,
        "lower": lower,
        "upper": upper,
    }


def _wilson_intervals(
    counts: np.ndarray, totals: np.ndarray, confidence: float
) -> tuple[np.ndarray, np.ndarray]:
    """Score intervals, which stay inside [0, 1] and hold for rare symbols."""
    z = ndtri(0.5 + confidence / 2)
    share = counts / np.where(totals > 0, totals, 1)
    centre = (counts + z * z / 2) / (totals + z * z)
    spread = z * np.sqrt(counts * (1 - share) + z * z / 4) / (totals + z * z)
    return (centre - spread).clip(0, share), (centre + spread).clip(share, 1)
