"""Learning how sequences open, where their openings show anything of their own.

One sequence opens only once, and blocks cut from one open anywhere. Either way an
opening is like any other place where its word occurs, and is best predicted from
them all. So a tree gets openings only if the evidence says that they differ.
"""

import math

import numpy as np
from scipy.sparse import csr_array

from .._counting.openings import count_openings, n_starts
from .._kernels.dirichlet import log_rising
from .grow import Source
from .tree import Tree

# Chance passes a Bayes factor of k less than one time in k, by Markov's inequality.
_LEAST_LOG_FACTOR = math.log(100)
_STRENGTHS = 8.0 ** np.arange(-1, 4)  # from one usual opening to slightly shifted odds


def learn_openings(
    tree: Tree, source: Source, *, at_leaves: bool = True
) -> csr_array | None:
    """The counts of the openings that get a node of their own, by parent and symbol.

    Those of a node with children always do, so that it is left with its own symbols.
    Those of a leaf do if they differ from the rest of it.
    """
    if n_starts(source) <= 1:
        return None
    counts = count_openings(tree.shape, source)
    has_children = np.diff(tree.shape.child_starts) > 0
    has_children[0] = at_leaves or has_children[0]
    totals = counts.sum(axis=1) * (has_children | at_leaves)
    nodes = np.flatnonzero(totals > 1)  # a single opening has a factor of 1
    if not len(nodes):
        return None
    factors = np.zeros(len(tree))
    factors[nodes] = _log_bayes_factors(tree, nodes, counts[nodes])
    # The more openings a node has, and the earlier they are, the likelier it differs.
    prior = totals[nodes] / (1.0 + tree.shape.depth[nodes]) ** 2
    log_factor = np.logaddexp.reduce(factors[nodes] + np.log(prior / prior.sum()))
    if log_factor < _LEAST_LOG_FACTOR:
        return None
    return _only(counts, has_children | (factors >= _LEAST_LOG_FACTOR))


def with_inner_openings(tree: Tree, source: Source) -> Tree:
    """Add the openings of the root and of inner nodes, whatever the evidence."""
    counts = count_openings(tree.shape, source)
    is_kept = np.diff(tree.shape.child_starts) > 0
    is_kept[0] = True
    return tree.with_openings(_only(counts, is_kept))


def _only(counts: csr_array, is_kept: np.ndarray) -> csr_array:
    counts.data *= np.repeat(is_kept, np.diff(counts.indptr))
    counts.eliminate_zeros()
    return counts


def _log_bayes_factors(tree: Tree, nodes: np.ndarray, counts: csr_array) -> np.ndarray:
    """That each node's openings have their own distribution, against the node's.

    Their own has a Dirichlet prior centred on the node's, of unknown strength.
    """
    firsts, owners = counts.indptr[:-1], np.repeat(nodes, np.diff(counts.indptr))
    transitions = tree.shape.find_transitions(owners, counts.indices)
    pooled = tree.counts[transitions] / tree.totals[owners]
    strengths = _STRENGTHS[:, np.newaxis]
    terms = log_rising(strengths * pooled, counts.data) - counts.data * np.log(pooled)
    factors = np.add.reduceat(terms, firsts, axis=1)
    factors -= log_rising(strengths, np.add.reduceat(counts.data, firsts))
    return np.logaddexp.reduce(factors) - math.log(len(_STRENGTHS))
