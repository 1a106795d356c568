"""Context-tree weighting and maximising, over the nodes that ``grow`` leaves."""

import math

import numpy as np

from .jit import inline, kernel, signed, unsigned

# Logarithms for each node's subtree; "prior" below includes the choice at the node.
WEIGHED = np.dtype(
    [
        ("leaf", np.float64),  # prior and marginal likelihood as one context
        ("evidence", np.float64),  # summed over subtrees
        ("best_split", np.float64),  # of the best subtree that splits the node
    ]
)


@inline
def _log_rising(table: np.ndarray, base: float, count: float) -> float:
    whole = signed(min(count, len(table) - 1.0))
    if whole == count:
        return table[unsigned(whole)]
    return math.lgamma(base + count) - math.lgamma(base)


@kernel
def weigh(
    nodes: np.ndarray,
    entries: np.ndarray,
    size: int,
    max_depth: int,
    log_stop: float,
    log_split: float,
    rising: np.ndarray,
    weighed: np.ndarray,
) -> None:
    """Fill ``weighed`` from the leaves up.

    ``rising`` tabulates the log rising factorials of 1/2 and of size/2. Opening
    symbols form a leaf of their own below the word that they have.
    """
    for index in range(len(nodes) - 1, 0, -1):
        node, result = nodes[index], weighed[index]
        marginal = -_log_rising(rising[1], size / 2, node["total"])
        for e in range(node["first_entry"], node["end_entry"]):
            marginal += _log_rising(rising[0], 0.5, entries[unsigned(e)]["count"])
        result["leaf"], result["evidence"] = marginal, marginal
        result["best_split"] = -np.inf
        if node["depth"] >= max_depth or node["symbol"] == size:
            continue
        result["leaf"] += log_stop
        empty_leaf = log_stop if node["depth"] + 1 < max_depth else 0.0
        summed, best = log_split, log_split + size * empty_leaf
        child = signed(node["first_child"])
        if not child:  # one word below: every subtree has the same likelihood
            result["best_split"] = best + marginal
            continue
        while child < len(nodes) and nodes[child]["parent"] == index:
            summed += weighed[child]["evidence"]
            best += max(weighed[child]["leaf"], weighed[child]["best_split"])
            best -= empty_leaf if nodes[child]["symbol"] < size else 0.0
            child += 1
        result["best_split"] = best
        gap = abs(summed - result["leaf"])
        result["evidence"] = max(summed, result["leaf"]) + math.log1p(math.exp(-gap))


@kernel
def mark_map_tree(
    nodes: np.ndarray, weighed: np.ndarray, margin: float, keep: np.ndarray
) -> None:
    """Flag the nodes of the most probable tree; a tie goes to the smaller one."""
    keep[1] = True
    for index in range(2, len(nodes)):
        parent = nodes[index]["parent"]
        splits = weighed[parent]["best_split"] > weighed[parent]["leaf"] + margin
        keep[index] = keep[parent] and splits


@kernel
def spread_posterior(
    parent: np.ndarray,
    stops: np.ndarray,
    totals: np.ndarray,
    size: int,
    coefficient: np.ndarray,
    uniform: np.ndarray,
    beyond: np.ndarray,
) -> None:
    """Share a prediction among the nodes on a path, by their posterior as context."""
    for node in range(len(parent)):
        reach = beyond[parent[node]] if node else 1.0
        above = uniform[parent[node]] if node else 0.0
        coefficient[node] = reach * stops[node] / (totals[node] + size / 2)
        uniform[node] = above + coefficient[node] * size / 2
        beyond[node] = reach * (1 - stops[node])
