"""A small tree as tables over its closed states, for long runs of symbols."""

import numpy as np

from .._kernels.machine import NO_MACHINE, Machine
from .._kernels.scoring import Scorer, distributions
from .closure import closed_states, nodes_of_words, with_all_followers, words_without_gaps
from .shape import Shape

# Closing a tree takes about as long as this many steps, for each level and for each cell.
_STEPS_A_LEVEL, _STEPS_A_CELL = 20_000, 8
_MOST_CELLS = 1 << 20  # larger tables miss the cache as often as the tree does
_MOST_NODES, _DEEPEST = 1 << 15, 30  # closing can multiply the nodes by the depth


def pays_to_tabulate(shape: Shape, lengths: np.ndarray, n_times: int) -> bool:
    """Whether tables save more time on some runs of symbols than they take to build."""
    n_cells, history = len(shape) * shape.size, int(shape.depth[-1]) + 1
    cost = _STEPS_A_LEVEL * history + _STEPS_A_CELL * n_cells
    if n_cells > _MOST_CELLS or len(shape) > _MOST_NODES or history > _DEEPEST:
        return False
    return (
        len(shape.followers) > 0 and n_times * (lengths - 2 * history).clip(0).sum() >= cost
    )


def tabulate(shape: Shape, scorer: Scorer) -> Machine:
    """The tables of a tree, given its probabilities."""
    singles: list[np.ndarray] = [
        np.empty((0, 0), np.int32),
        np.arange(shape.size)[:, np.newaxis],
    ]
    states = closed_states([words_without_gaps(shape), singles], shape.size, None)
    if len(states) * shape.size > 2 * _MOST_CELLS:
        return NO_MACHINE
    nodes = nodes_of_words(shape, states.levels())
    with np.errstate(divide="ignore"):
        logs = np.log(distributions(scorer, nodes, np.zeros(len(nodes), bool))).ravel()
    return Machine(
        history=int(shape.depth[-1]) + 1,
        branches=states.branches,
        nodes=nodes,
        latest=states.latest_symbols.astype(np.int32),
        rows=with_all_followers(states).automaton.jump * np.int32(shape.size),
        logs=logs,
    )
