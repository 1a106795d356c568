"""Filling gaps exactly, on a lattice of the states that the fillings can reach.

The states are the nodes of a closed tree. A lattice opens at a gap, has a layer for each
position, and closes where all fillings have led to one state.
"""

from typing import NamedTuple

import numpy as np

from .automaton import Branches, descend
from .codes import GAP, UNSEEN
from .jit import inline, kernel, signed, subroutine, unsigned
from .random import next_uniform
from .scoring import Scorer, is_truncated, probability_of

MOST_PROBABLE, SAMPLE, PROBABILITIES = range(3)
# Where a model rules out every filling, those with the fewest impossible steps remain.
_LEAST_PROBABILITY = 1e-60

ENTRY = np.dtype(
    [
        ("forward", "f8"),  # of the paths to it, or of the best; scaled by layer
        ("posterior", "f8"),
        ("state", "i4"),
        ("source", "i4"),  # the entry before it on the best path, or on a drawn one
        ("symbol", "i4"),  # from there
    ],
    align=True,
)


class States(NamedTuple):
    """A closed tree, with the node of a model's tree that predicts in each state."""

    branches: Branches
    parent: np.ndarray
    context: np.ndarray
    end: int  # which fills no gap; -1 if there is none


class Lattice(NamedTuple):
    """Room for one lattice."""

    entries: np.ndarray
    layers: np.ndarray  # where the entries of each begin
    scales: np.ndarray  # by layer
    slots: np.ndarray  # each state's entry in one layer, if that entry agrees
    word: np.ndarray  # an unseen symbol, a state's word, and the next symbol


class Gaps(NamedTuple):
    """Codes that have a symbol in each gap, and where those gaps are."""

    codes: np.ndarray
    positions: np.ndarray
    seeds: np.ndarray  # for each gap
    probabilities: np.ndarray  # a row for each gap, if they are wanted


def empty_lattice(states: States, length: int, n_entries: int) -> Lattice:
    """Room for some entries, over up to ``length`` positions."""
    size, depth = states.branches.size, states.branches.depth[-1]
    return Lattice(
        np.empty(n_entries, ENTRY),
        np.empty(length + 2, np.int64),
        np.empty(length + 2),
        np.zeros(len(states.parent), np.int64),
        np.full(depth + 2, size + UNSEEN, np.int32),
    )


@inline
def _spell(states: States, state: int, word: np.ndarray) -> int:
    """Write a state's word, and return where the next symbol goes."""
    place = 1
    while state:
        word[place] = states.branches.symbol[state]
        state, place = signed(states.parent[state]), place + 1
    return place


@inline
def _choices(gaps: Gaps, gap: int, position: int, size: int) -> tuple[int, int, int]:
    """The range of the codes that a position can hold, and 1 if it is a gap."""
    if gap < len(gaps.positions) and gaps.positions[gap] == position:
        return 0, size, 1
    return signed(gaps.codes[position]), signed(gaps.codes[position]) + 1, 0


@inline
def _step_probability(scorer: Scorer, row: np.uint64, node: int, symbol: int) -> float:
    if symbol >= scorer.tree.size:  # unseen, which costs the same on every path
        return 1.0
    return max(probability_of(scorer, row, node, symbol), _LEAST_PROBABILITY)


@subroutine
def _forward(
    scorer: Scorer, states: States, gaps: Gaps, lattice: Lattice, gap: int, task: int
) -> tuple[int, int]:
    """Build the lattice that opens at a gap: its last layer, or 0, and the next gap."""
    entries, layers, scales, slots, word = lattice
    size, position, random = scorer.tree.size, gaps.positions[gap], gaps.seeds[gap]
    entries[0]["state"] = descend(states.branches, 0, gaps.codes, position - 1)
    entries[0]["forward"], layers[0], layers[1], layer, n = 1.0, 0, 1, 0, 1
    while not size <= gaps.codes[position] <= size + GAP:
        lo, hi, is_gap = _choices(gaps, gap, position, size)
        first, top = n, 0.0
        for source in range(layers[layer], first):
            state = signed(entries[source]["state"])
            place, node = _spell(states, state, word), signed(states.context[state])
            row = is_truncated(scorer, node, gaps.codes, position)
            for symbol in range(lo, hi):
                if is_gap and symbol == states.end:
                    continue
                word[place] = symbol
                after = descend(states.branches, 0, word, place)
                value = entries[source]["forward"]
                value *= _step_probability(scorer, row, node, symbol)
                slot = slots[after]
                is_chosen = not (first <= slot < n and entries[slot]["state"] == after)
                if is_chosen:
                    if n == len(entries):
                        return 0, gap
                    slot, slots[after], n = n, n, n + 1
                    entries[slot]["state"], entries[slot]["forward"] = after, value
                elif task == MOST_PROBABLE:
                    is_chosen = value > entries[slot]["forward"]
                    entries[slot]["forward"] = max(value, entries[slot]["forward"])
                else:
                    entries[slot]["forward"] += value
                    random, uniform = next_uniform(unsigned(random))
                    is_chosen = uniform * entries[slot]["forward"] < value
                if is_chosen:
                    entries[slot]["source"], entries[slot]["symbol"] = source, symbol
                top = max(top, entries[slot]["forward"])
        for slot in range(first, n):
            entries[slot]["forward"] /= top
        layer, position, gap = layer + 1, position + 1, gap + is_gap
        layers[layer + 1], scales[layer] = n, top
        if n == first + 1:
            break
    gaps.seeds[gap - 1] = random
    return layer, gap


@subroutine
def _backward(
    scorer: Scorer,
    states: States,
    gaps: Gaps,
    lattice: Lattice,
    stop: tuple[int, int, int],
) -> None:
    """Share out the posterior of each layer to the one before it, and to its gap."""
    (entries, layers, scales, slots, word), (last, position, gap) = lattice, stop
    for layer in range(last, 0, -1):
        position -= 1
        lo, hi, is_gap = _choices(gaps, gap - 1, position, scorer.tree.size)
        gap -= is_gap
        for slot in range(layers[layer], layers[layer + 1]):
            slots[entries[slot]["state"]] = slot
        for source in range(layers[layer - 1], layers[layer]):
            state, total = signed(entries[source]["state"]), 0.0
            place, node = _spell(states, state, word), signed(states.context[state])
            row = is_truncated(scorer, node, gaps.codes, position)
            for symbol in range(lo, hi):
                if is_gap and symbol == states.end:
                    continue
                word[place] = symbol
                slot = slots[descend(states.branches, 0, word, place)]
                if entries[slot]["posterior"] > 0:
                    share = entries[source]["forward"] / scales[layer]
                    share *= _step_probability(scorer, row, node, symbol)
                    share *= entries[slot]["posterior"] / entries[slot]["forward"]
                    total += share
                    if is_gap:
                        gaps.probabilities[gap, symbol] += share
            entries[source]["posterior"] = total
        if is_gap:  # rounding adds up along a lattice
            total = 0.0
            for symbol in range(lo, hi):
                total += gaps.probabilities[gap, symbol]
            for symbol in range(lo, hi):
                gaps.probabilities[gap, symbol] /= total


@kernel
def fill(
    scorer: Scorer, states: States, gaps: Gaps, lattice: Lattice, gap: int, task: int
) -> int:
    """Fill the gaps from one on; return the first whose lattice has no room, if any."""
    entries, layers = lattice.entries, lattice.layers
    while gap < len(gaps.positions):
        last, next_gap = _forward(scorer, states, gaps, lattice, gap, task)
        if not last:
            break
        random, total, chosen = unsigned(gaps.seeds[next_gap - 1]), 0.0, layers[last]
        for slot in range(layers[last], layers[last + 1]):
            value = entries[slot]["forward"]
            entries[slot]["posterior"], total = value, total + value
            random, uniform = next_uniform(random)
            if uniform * total < value if task else value > entries[chosen]["forward"]:
                chosen = slot
        position = gaps.positions[gap]
        if task == PROBABILITIES:
            _backward(scorer, states, gaps, lattice, (last, position + last, next_gap))
        for i in range(position + last - 1, position - 1, -1):
            gaps.codes[i], chosen = entries[chosen]["symbol"], entries[chosen]["source"]
        gap = next_gap
    return gap
