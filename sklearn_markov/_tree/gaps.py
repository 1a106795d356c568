"""What a predictor makes of missing symbols, given both sides of them."""

from typing import NamedTuple

import numpy as np

from .._encoding import Sequences
from .._kernels import lattice
from .._kernels.codes import GAP
from .._utils.checks import require_memory
from .closure import closed_states, words_without_gaps
from .predict import Predictor
from .states import contexts_of

_FIRST_ROOM = 1 << 16


class Filling(NamedTuple):
    """Where gaps are among the codes, a code for each, and probabilities if wanted."""

    positions: np.ndarray
    codes: np.ndarray
    probabilities: np.ndarray


def lattice_states(predictor: Predictor, end: int | None) -> lattice.States:
    """The states in which all that a predictor needs of the past is known."""
    shape = closed_states(
        [words_without_gaps(predictor.tree.shape)], predictor.tree.size, None
    )
    contexts = contexts_of(predictor, shape.levels()).nodes
    return lattice.States(
        shape.branches, shape.parent, contexts, -1 if end is None else end
    )


def fill_gaps(
    predictor: Predictor, states: lattice.States, sequences: Sequences, task: int, seed: int
) -> Filling:
    """Do one of the lattice's tasks for every gap."""
    size, codes = sequences.size, sequences.codes.astype(np.int32)
    positions = np.flatnonzero(codes == size + GAP)
    codes[positions] = 0
    n_rows = len(positions) * (task == lattice.PROBABILITIES)
    what = f"A table of {n_rows:,} by {size:,} probabilities"
    require_memory(8 * n_rows * size, what, "Pass fewer sequences at a time")
    seeds = np.random.default_rng(seed).integers(2**64, size=len(positions), dtype="u8")
    gaps = lattice.Gaps(codes, positions, seeds, np.zeros((n_rows, size)))
    length, n_entries, gap = int(np.diff(sequences.offsets).max()), _FIRST_ROOM, 0
    while True:
        room = lattice.empty_lattice(states, length, n_entries)
        gap = lattice.fill(predictor.scorer, states, gaps, room, gap, task)
        if gap == len(positions):
            return Filling(positions, codes[positions], gaps.probabilities)
        n_entries *= 3
        require_memory(
            n_entries * lattice.ENTRY.itemsize,
            f"Filling a long gap with a model of {len(states.parent):,} states",
            "Use a smaller model, or split the sequence at that gap",
        )
