"""The probability of a symbol after a node, and the scores of sequences."""

import math
from typing import NamedTuple

import numpy as np

from .automaton import Automaton, descend, find_transition, follow, target
from .codes import GAP, START, UNSEEN
from .jit import inline, kernel, signed, unsigned
from .machine import Machine
from .threads import in_shares


class Interpolation(NamedTuple):
    """Probabilities, as what a node holds itself and what it takes from its parent.

    A node predicts ``own + uniform / size + backoff * lower(parent)``, where
    ``lower(node) = lower_own + lower_backoff * lower(parent)``, and ``lower`` is uniform
    above the root. ``own`` and ``lower_own`` run over transitions, the rest over nodes.
    The first three have a second row, the pooled one, for a truncated history.
    """

    own: np.ndarray
    uniform: np.ndarray
    backoff: np.ndarray
    lower_own: np.ndarray
    lower_backoff: np.ndarray


class Scorer(NamedTuple):
    """An interpolation, worked out for each transition of its tree."""

    tree: Automaton
    weights: Interpolation
    lower: np.ndarray
    probability: np.ndarray
    log_probability: np.ndarray
    first_unknown: int  # the past is unknown before this code and those above it


def build_scorer(tree: Automaton, weights: Interpolation, has_openings: bool) -> Scorer:
    """Work out the probability of each transition.

    In a tree with openings a start is one more oldest symbol; otherwise it is a gap.
    """
    first_unknown = tree.size + (GAP if has_openings else START)
    probability, lower = np.empty_like(weights.own), np.empty(len(tree.followers))
    _interpolate(tree, weights, probability, lower)
    with np.errstate(divide="ignore"):
        return Scorer(tree, weights, lower, probability, np.log(probability), first_unknown)


def score(
    scorer: Scorer,
    machine: Machine,
    sequences: tuple[np.ndarray, np.ndarray],
    unseen: float,
    *,
    by_position: bool,
) -> np.ndarray:
    """The log-likelihood of each sequence, or the log-probability at each position.

    ``sequences`` are codes and offsets. A break scores 0, and an unseen symbol ``unseen``.
    """
    codes, offsets = sequences
    totals, scores = np.empty(len(offsets) - 1), np.zeros(len(codes) * by_position)

    def write(lo: int, hi: int) -> None:
        _score(
            scorer, machine, (codes, offsets[lo : hi + 1]), unseen, totals[lo:hi], scores
        )

    in_shares(write, offsets)
    return scores if by_position else totals


def are_truncated(
    scorer: Scorer, nodes: np.ndarray, codes: np.ndarray, positions: np.ndarray
) -> np.ndarray:
    """Whether each node is all that is known of the history of its position."""
    flags = np.empty(len(nodes), bool)
    _are_truncated(scorer, nodes, codes, positions, flags)
    return flags


def distributions(scorer: Scorer, nodes: np.ndarray, is_pooled: np.ndarray) -> np.ndarray:
    """The distribution of the next symbol at each node, as a row."""
    rows = np.full((len(nodes), scorer.tree.size), -1.0)
    _distributions(scorer, nodes.astype(np.int32), is_pooled, rows)
    return rows


@inline
def is_truncated(scorer: Scorer, node: int, codes: np.ndarray, position: int) -> np.uint64:
    """1 if the node is all that is known of a position's history: its pooled row."""
    before = max(position - scorer.tree.depth[unsigned(node)] - 1, 0)
    return unsigned(codes[unsigned(before)] >= scorer.first_unknown)


@inline
def _back_off(scorer: Scorer, row: np.uint64, node: int, symbol: int) -> tuple[float, int]:
    """The probability of a symbol not seen after a node, and its nearest transition."""
    tree, weights = scorer.tree, scorer.weights
    uniform, weight = weights.uniform[row, node] / tree.size, weights.backoff[row, node]
    while node:
        node = signed(tree.parent[node])
        transition = find_transition(tree, node, symbol)
        if transition >= 0:
            return uniform + weight * scorer.lower[transition], transition
        weight *= weights.lower_backoff[node]
    return uniform + weight / tree.size, -1


@inline
def probability_of(scorer: Scorer, row: np.uint64, node: int, symbol: int) -> float:
    """The probability of a symbol after a node."""
    transition = find_transition(scorer.tree, node, symbol)
    if transition >= 0:
        return scorer.probability[row, unsigned(transition)]
    return _back_off(scorer, row, node, symbol)[0]


@inline
def _read(
    scorer: Scorer, codes: np.ndarray, i: int, node: int, is_near_break: bool, unseen: float
) -> tuple[float, int]:
    """The score of the code at a position, and the node after it."""
    tree, symbol = scorer.tree, signed(codes[unsigned(i)])
    if symbol >= tree.size:
        return unseen if symbol == tree.size + UNSEEN else 0.0, descend(tree, 0, codes, i)
    transition, row = find_transition(tree, node, symbol), unsigned(0)
    if is_near_break:
        row = is_truncated(scorer, node, codes, i)
    if transition >= 0:
        value = scorer.log_probability[row, unsigned(transition)]
        return value, follow(tree, transition, codes, i)
    probability, nearest = _back_off(scorer, row, node, symbol)
    value = math.log(probability) if probability > 0 else -np.inf
    return value, descend(tree, target(tree, nearest), codes, i)


@kernel
def score_one(
    scorer: Scorer, codes: np.ndarray, unseen: float, position: int, node: int
) -> tuple[float, int]:
    """The score of the code at a position, and the node after it."""
    return _read(scorer, codes, position, node, True, unseen)


@kernel
def _interpolate(
    tree: Automaton, weights: Interpolation, probability: np.ndarray, lower: np.ndarray
) -> None:
    for node in range(len(tree.parent)):
        for t in range(tree.starts[node], tree.starts[node + 1]):
            above = lower[tree.parent_transition[t]] if node else 1 / tree.size
            lower[t] = weights.lower_own[t] + weights.lower_backoff[node] * above
            for row in range(2):
                probability[row, t] = (
                    weights.own[row, t]
                    + weights.uniform[row, node] / tree.size
                    + weights.backoff[row, node] * above
                )


@inline
def _read_run(
    machine: Machine, codes: np.ndarray, i: int, total: float, scores: np.ndarray
) -> tuple[int, float]:
    """Add the scores from a position to the next code that is no symbol, and stop there."""
    size, rows, logs = machine.branches.size, machine.rows, machine.logs
    row = unsigned(descend(machine.branches, 0, codes, i - 1) * size)
    while codes[unsigned(i)] < size:
        cell = row + unsigned(codes[unsigned(i)])
        total += logs[cell]
        if len(scores):
            scores[unsigned(i)] = logs[cell]
        row, i = unsigned(rows[cell]), i + 1
    return i, total


@kernel
def _score(
    scorer: Scorer,
    machine: Machine,
    sequences: tuple[np.ndarray, np.ndarray],
    unseen: float,
    totals: np.ndarray,
    scores: np.ndarray,
) -> None:
    (codes, offsets), tree = sequences, scorer.tree
    reach = tree.depth[-1] + 1
    for sequence in range(len(totals)):
        i = last_break = offsets[sequence]
        node, total = 0, 0.0
        while i < offsets[sequence + 1]:
            if codes[unsigned(i)] >= tree.size:
                last_break = i
            elif i - last_break > machine.history:
                i, total = _read_run(machine, codes, i, total, scores)
                continue
            value, node = _read(scorer, codes, i, node, i <= last_break + reach, unseen)
            total += value
            if len(scores):
                scores[unsigned(i)] = value
            i += 1
        totals[sequence] = total


@kernel
def _are_truncated(
    scorer: Scorer,
    nodes: np.ndarray,
    codes: np.ndarray,
    positions: np.ndarray,
    flags: np.ndarray,
) -> None:
    for i in range(len(nodes)):
        flags[i] = is_truncated(scorer, nodes[i], codes, positions[i])


@kernel
def _distributions(
    scorer: Scorer, nodes: np.ndarray, is_pooled: np.ndarray, rows: np.ndarray
) -> None:
    tree, weights = scorer.tree, scorer.weights
    for i in range(len(nodes)):
        node, row, out = signed(nodes[i]), signed(is_pooled[i]), rows[i]
        uniform, weight = weights.uniform[row, node] / tree.size, weights.backoff[row, node]
        for t in range(tree.starts[node], tree.starts[node + 1]):
            out[tree.followers[t]] = scorer.probability[row, t]
        while node:
            node = signed(tree.parent[node])
            for t in range(tree.starts[node], tree.starts[node + 1]):
                if out[tree.followers[t]] < 0:
                    out[tree.followers[t]] = uniform + weight * scorer.lower[t]
            weight *= weights.lower_backoff[node]
        for symbol in range(tree.size):
            if out[symbol] < 0:
                out[symbol] = uniform + weight / tree.size
