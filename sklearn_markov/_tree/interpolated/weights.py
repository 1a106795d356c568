"""From the counts of a node to the weights of their parts, and on to a predictor."""

import numpy as np

from ..._kernels import mixing
from ..._kernels.mixing import PARENT, NodeCounts
from ..._kernels.scoring import Interpolation
from ..predict import Predictor
from ..tree import Tree

# A node predicts because the next older symbol is new to it, or is unknown; or else it
# passes its prediction down to a child.
DEEPEST, TRUNCATED, LOWER = ROLES = range(3)
TOTAL, SPREAD, VARIETY, NARROWING, DEPTH, GAIN = range(6)  # the first features
_PAIRS = np.triu_indices(GAIN)  # whose products are features too
N_FEATURES = 9 + len(_PAIRS[0]) + len(ROLES)
_NODES_AT_A_TIME = 4_096  # stay in the cache


def features_of(sums: NodeCounts, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The features of nodes, roles aside, and the sum of each part; a column a node."""
    summaries, masses = mixing.summarise(sums, nodes)
    logs = np.log(summaries + 1)
    halves = (logs[:GAIN] - 1) / 2
    return np.vstack((logs, halves[_PAIRS[0]] * halves[_PAIRS[1]])), masses


def part_weights(scores: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """The probability for each unit of each part, from its logarithm up to a constant."""
    weights = np.exp(scores.clip(-30, 30)).astype(np.float64)
    weights /= np.einsum("ij,ij->j", weights, masses)
    return weights


def interpolate(tree: Tree, coef: np.ndarray) -> Predictor:
    """The predictor with some coefficients, a row for each part."""
    sums, coef = (
        mixing.node_counts(tree.shape.automaton, tree.counts),
        coef.astype(np.float32),
    )
    own, backoff = (
        np.empty((len(ROLES), len(tree.counts))),
        np.empty((len(ROLES), len(tree))),
    )
    for first in range(0, len(tree), _NODES_AT_A_TIME):
        last = min(first + _NODES_AT_A_TIME, len(tree))
        features, masses = features_of(sums, np.arange(first, last))
        scores = coef[:, : len(features)] @ features
        for role in ROLES:
            weights = part_weights(scores + coef[:, [len(features) + role]], masses)
            mixing.weigh_parts(sums, first, weights, own[role])
            backoff[role, first:last] = weights[PARENT] * masses[PARENT]
    nothing = np.zeros((2, len(tree)))
    return Predictor(
        tree,
        Interpolation(own[:LOWER], nothing, backoff[:LOWER], own[LOWER], backoff[LOWER]),
    )
