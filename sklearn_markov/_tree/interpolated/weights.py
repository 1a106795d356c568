"""From the counts of a node to the weights of their parts, and on to a predictor."""

import numpy as np
from sklearn.utils import gen_batches

from ..._kernels import mixing
from ..._kernels.mixing import NodeCounts
from ..._kernels.scoring import Interpolation
from ..._kernels.threads import in_threads
from ..predict import Predictor
from ..tree import Tree

# A node predicts because the next older symbol is new to it, or is unknown; or else it
# passes its prediction down to a child.
DEEPEST, TRUNCATED, LOWER = ROLES = range(3)
TOTAL, SPREAD, VARIETY, NARROWING, DEPTH, GAIN = range(6)  # the first features
_PAIRS = np.triu_indices(GAIN)  # whose products are features too
N_FEATURES = mixing.N_SUMMARIES + len(_PAIRS[0]) + len(ROLES)
_NODES_AT_A_TIME = 4_096  # stay in the cache


def features_of(sums: NodeCounts, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The features of nodes, roles aside, and the sum of each part; a column a node."""
    summaries, masses = mixing.summarise(sums, nodes)
    features = np.empty((N_FEATURES - len(ROLES), len(nodes)), np.float32)
    logs = np.log(summaries + 1, out=features[: len(summaries)])
    halves = (logs[:GAIN] - 1) / 2
    for row, first, second in zip(features[len(logs) :], *_PAIRS, strict=True):
        np.multiply(halves[first], halves[second], out=row)
    return features, masses


def factors_of(scores: np.ndarray) -> np.ndarray:
    """Overwrite scores with their exponentials, kept within single precision."""
    return np.exp(scores.clip(-30, 30, out=scores), out=scores)


def interpolate(tree: Tree, coef: np.ndarray) -> Predictor:
    """The predictor with some coefficients, a row for each part."""
    sums = mixing.node_counts(tree.shape.automaton, tree.counts)
    slopes = coef[:, : -len(ROLES)].astype(np.float32)
    by_role = factors_of(coef[:, -len(ROLES) :].T.copy())
    own, backoff = (np.empty((len(ROLES), n)) for n in (len(tree.counts), len(tree)))

    def write(batch: slice) -> None:
        features, masses = features_of(sums, np.arange(batch.start, batch.stop))
        nodes = (factors_of(slopes @ features), masses)
        mixing.weigh_parts(sums, batch.start, nodes, by_role, (own, backoff))

    in_threads(write, gen_batches(len(tree), _NODES_AT_A_TIME), len(tree))
    nothing = np.zeros((2, len(tree)))
    return Predictor(
        tree,
        Interpolation(own[:LOWER], nothing, backoff[:LOWER], own[LOWER], backoff[LOWER]),
    )
