"""Context-tree weighting, over the nodes that ``grow`` leaves."""

import math
from typing import NamedTuple

import numpy as np

from .dirichlet import Dirichlet, log_evidence, symmetric_prior
from .jit import kernel, signed


class TreePrior(NamedTuple):
    """The log-probabilities that a node above ``max_depth`` is a context, or is split."""

    size: int
    max_depth: int
    log_stop: float
    log_split: float


class Weighted(NamedTuple):
    """Log-probabilities by node, each with the prior of the choice made at the node."""

    leaf: np.ndarray  # of its counts, as one context
    split: np.ndarray  # of splitting it, less what the children that were grown add
    evidence: np.ndarray  # of its counts, summed over all subtrees


def weigh(nodes: np.ndarray, transitions: np.ndarray, prior: TreePrior) -> Weighted:
    """Weigh every subtree. Symbols whose history runs into a break form leaves."""
    weighted = Weighted(*np.empty((3, len(nodes))))
    # Node 0 stands above the root.
    weighted.leaf[0], weighted.split[0], weighted.evidence[0] = -np.inf, 0, 0
    _weigh(nodes, transitions["count"], symmetric_prior(0.5, prior.size), prior, weighted)
    return weighted


def average_predictions(
    parent: np.ndarray, stops: np.ndarray, totals: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Share a prediction among the nodes on a path, by their posterior as its context.

    ``stops`` is that posterior, given that a node is reached. Returns the weight of
    each of a node's counts, and the uniform mass in the prediction of a path that
    ends at the node.
    """
    weights = np.empty((3, len(parent)))
    _average_predictions(parent, stops, totals, size, weights)
    return weights[0], weights[1] + weights[2]


@kernel
def _weigh(
    nodes: np.ndarray,
    counts: np.ndarray,
    dirichlet: Dirichlet,
    prior: TreePrior,
    weighted: Weighted,
) -> None:
    for index in range(len(nodes) - 1, 0, -1):
        node = nodes[index]
        own = log_evidence(dirichlet, counts, node["start"], node["end"])
        leaf, split, evidence = own, -np.inf, own
        if node["depth"] < prior.max_depth and node["symbol"] < prior.size:
            leaf += prior.log_stop
            n_empty, summed = prior.size, prior.log_split
            child = signed(node["first_child"])
            while 0 < child < len(nodes) and nodes[child]["parent"] == index:
                summed += weighted.evidence[child]
                n_empty -= nodes[child]["symbol"] < prior.size
                child += 1
            split = prior.log_split
            if node["depth"] + 1 < prior.max_depth:
                split += n_empty * prior.log_stop
            if child:
                evidence = max(summed, leaf) + math.log1p(math.exp(-abs(summed - leaf)))
            else:  # one word below: every subtree has the same likelihood
                split += own
        weighted.leaf[index], weighted.split[index] = leaf, split
        weighted.evidence[index] = evidence


@kernel
def _average_predictions(
    parent: np.ndarray, stops: np.ndarray, totals: np.ndarray, size: int, out: np.ndarray
) -> None:
    per_count, uniform, deeper = out[0], out[1], out[2]
    for node in range(len(parent)):
        reach = deeper[parent[node]] if node else 1.0
        above = uniform[parent[node]] if node else 0.0
        per_count[node] = reach * stops[node] / (totals[node] + size / 2)
        uniform[node] = above + per_count[node] * size / 2
        deeper[node] = reach * (1 - stops[node])
