"""Context-tree weighting, one symbol at a time.

Each node keeps the odds that it is a context rather than split. They can pass the range of
a float, so each is a mantissa and a whole number of steps of scale.
"""

import math
from typing import NamedTuple

import numpy as np

from .jit import inline, kernel, signed, unsigned

_STEP = 1e100
_LEAF = 1e15  # steps: a leaf is a context whatever it sees


class Paths(NamedTuple):
    """A tree, and each position's transition at its deepest node; -1 for none."""

    size: int
    parent_transition: np.ndarray
    transition_nodes: np.ndarray
    deepest: np.ndarray


class Learnt(NamedTuple):
    """Counts by transition; and by node, a row of its total, mantissa and scale."""

    counts: np.ndarray
    nodes: np.ndarray


def learnt(counts: np.ndarray, totals: np.ndarray, log_odds: np.ndarray) -> Learnt:
    """A state to go on from. The odds of a leaf are infinite."""
    is_leaf = log_odds == np.inf
    steps = np.where(is_leaf, 0, log_odds) / math.log(_STEP)
    scales = np.trunc(steps)
    nodes = np.column_stack((totals, _STEP ** (steps - scales), scales + _LEAF * is_leaf))
    return Learnt(np.array(counts, float), nodes)


def unlearn(paths: Paths, state: Learnt) -> np.ndarray:
    """Take out each symbol, the last first; return its probability given what is left."""
    probabilities = np.full(len(paths.deepest), np.nan)
    _unlearn(paths, state, probabilities)
    return probabilities


@inline
def update(paths: Paths, state: Learnt, transition: int, is_added: bool) -> float:
    """Add a symbol or take it out; return its probability without itself."""
    probability, nodes = 1.0, state.nodes
    while transition >= 0:
        t = unsigned(transition)
        node, sign = unsigned(paths.transition_nodes[t]), 1.0 if is_added else -1.0
        count, total = state.counts[t], nodes[node, 0]
        state.counts[t], nodes[node, 0] = count + sign, total + sign
        own = (count + sign / 2) / (total + (sign - 1 + paths.size) / 2)
        odds, scale = nodes[node, 1], nodes[node, 2]
        changed = odds * (own / probability if is_added else probability / own)
        before = odds if is_added else changed
        if scale == 0:
            probability = (before * own + probability) / (before + 1)
        elif scale > 0:
            probability = own
        # Off a scale of 0, the odds stay beyond 1e50 or 1e-50.
        if changed > 1e50 and (scale < 0 or changed > 1e150):
            changed, nodes[node, 2] = changed / _STEP, scale + 1
        elif changed < 1e-50 and (scale > 0 or changed < 1e-150):
            changed, nodes[node, 2] = changed * _STEP, scale - 1
        nodes[node, 1], transition = changed, signed(paths.parent_transition[t])
    return probability


@kernel
def _unlearn(paths: Paths, state: Learnt, probabilities: np.ndarray) -> None:
    for i in range(len(probabilities) - 1, -1, -1):
        if paths.deepest[i] >= 0:
            probabilities[i] = update(paths, state, signed(paths.deepest[i]), False)
