"""Drawing symbols from a context tree, and blocks from the data.

Both search cumulative probabilities. A guide saves most searches: it has, for each
equal slice of the range, the one outcome in that slice, or else -1.
"""

from typing import NamedTuple

import numpy as np

from .automaton import descend, find_transition, follow
from .codes import START
from .jit import inline, kernel, signed, subroutine, unsigned
from .machine import Machine
from .random import next_bits, next_uniform
from .scoring import Scorer, is_truncated


class Cumulative(NamedTuple):
    """An interpolation's ``own`` and ``lower_own``, as sums that restart at each node."""

    own: np.ndarray
    lower_own: np.ndarray
    guide: np.ndarray  # a row for each node


class Shortcuts(NamedTuple):
    """A machine, with the state that each slice of its guides leads to, or else -1."""

    machine: Machine
    states: np.ndarray
    n_bits: int  # that number a slice


class Blocks(NamedTuple):
    """Distinct blocks of ``codes``: those that follow a symbol, then a break."""

    size: int
    codes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    cumulative: np.ndarray  # from 0 to 1, and for those after a break on to 2
    guide: np.ndarray


def accumulate(scorer: Scorer) -> Cumulative:
    """The tables that ``redraw`` reads."""
    n_nodes, n_transitions = len(scorer.tree.parent), len(scorer.lower)
    guide = np.full((n_nodes, _n_slices(n_transitions, n_nodes)), -1, np.int32)
    sums = Cumulative(np.empty((2, n_transitions)), np.empty(n_transitions), guide)
    _accumulate(scorer, sums)
    return sums


def _shortcuts(scorer: Scorer, sums: Cumulative, machine: Machine) -> Shortcuts:
    """Join a machine to the guides, for draws that no symbol ends."""
    size, transitions = scorer.tree.size, sums.guide[machine.nodes]
    symbols = scorer.tree.followers[transitions]
    states = machine.rows[size * np.arange(len(symbols))[:, np.newaxis] + symbols] // size
    is_settled = (transitions >= 0) & (states < 2**15)
    states = np.where(is_settled, states, -1).astype(np.int16)
    return Shortcuts(machine, states.ravel(), states.shape[1].bit_length() - 1)


def redraw(
    scorer: Scorer,
    sums: Cumulative,
    machine: Machine,
    work: tuple[np.ndarray, np.ndarray, np.ndarray],
    end: int | None,
) -> np.ndarray:
    """Overwrite some spans of each row of codes with draws, given what precedes them.

    ``work`` has the rows, the spans, and a seed for each row. A draw of ``end`` stops a
    span. Returns where each row's last span stopped.
    """
    stops = np.zeros(len(work[0]), np.int64)
    shortcuts = _shortcuts(scorer, sums, machine)
    _redraw(scorer, sums, shortcuts, work, -1 if end is None else end, stops)
    return stops


def index_blocks(
    size: int,
    codes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    cumulative: np.ndarray,
) -> Blocks:
    """Blocks with their guide."""
    guide = np.full(2 * _n_slices(len(starts), 1), -1, np.int32)
    _fill_guide(guide, len(guide) // 2, cumulative, 0, len(cumulative))
    return Blocks(size, codes, starts, ends, cumulative, guide)


def resample_blocks(blocks: Blocks, length: int, seeds: np.ndarray) -> np.ndarray:
    """For each seed, a break and then ``length`` codes of random blocks, end to end."""
    codes = np.full(len(seeds) * (length + 1) + 1, blocks.size + START, blocks.codes.dtype)
    _resample_blocks(blocks, seeds, codes[:-1].reshape(len(seeds), -1))
    return codes


def _n_slices(n_outcomes: int, n_rows: int) -> int:
    """A guide pays when few of its slices are split, and it stays in the cache."""
    n_slices = 1 << (24 * n_outcomes // n_rows).bit_length()
    return n_slices if n_rows * n_slices < 1 << 19 else 1


@kernel
def _fill_guide(
    guide: np.ndarray, n_slices: int, sums: np.ndarray, lo: int, hi: int
) -> None:
    first = 0
    for outcome in range(lo, hi):
        for part in range(first, min(signed(sums[outcome] * n_slices), len(guide))):
            guide[part] = outcome
        first = signed(np.ceil(sums[outcome] * n_slices))


@inline
def _pick(sums: np.ndarray, lo: int, hi: int, draw: float) -> int:
    """The first of ``sums[lo:hi]`` above ``draw``, or ``hi``."""
    width = hi - lo
    while width > 1:
        half = width >> 1
        lo += half * (sums[unsigned(lo + half - 1)] <= draw)
        width -= half
    return lo + (width > 0 and sums[unsigned(lo)] <= draw)


@kernel
def _accumulate(scorer: Scorer, sums: Cumulative) -> None:
    starts, weights, n_slices = scorer.tree.starts, scorer.weights, sums.guide.shape[1]
    for node in range(len(starts) - 1):
        own, pooled, lower = 0.0, 0.0, 0.0
        for t in range(starts[node], starts[node + 1]):
            own, pooled = own + weights.own[0, t], pooled + weights.own[1, t]
            lower += weights.lower_own[t]
            sums.own[0, t], sums.own[1, t], sums.lower_own[t] = own, pooled, lower
        lo, hi = signed(starts[node]), signed(starts[node + 1])
        _fill_guide(sums.guide[node], n_slices, sums.own[0], lo, hi)


@subroutine
def _draw_backed_off(
    scorer: Scorer, sums: Cumulative, row: np.uint64, node: int, draw: float
) -> int:
    """A symbol from the mass that a node does not hold itself, or -1 past rounding."""
    tree, weights = scorer.tree, scorer.weights
    mass = weights.uniform[row, node]
    if draw >= mass:
        draw, mass = draw - mass, weights.backoff[row, node]
        while node and mass > 0:
            node, draw = signed(tree.parent[node]), draw / mass
            lo, hi = signed(tree.starts[node]), signed(tree.starts[node + 1])
            t = _pick(sums.lower_own, lo, hi, draw)
            if t < hi:
                return signed(tree.followers[t])
            draw, mass = draw - sums.lower_own[hi - 1], weights.lower_backoff[node]
    return signed(draw / mass * tree.size) if draw < mass else -1


@inline
def _draw(
    scorer: Scorer, sums: Cumulative, row: np.uint64, node: int, draw: float
) -> tuple[int, int]:
    """A symbol, or -1 past rounding; and its transition, or -1."""
    tree, part = scorer.tree, unsigned(signed(draw * sums.guide.shape[1]))
    t = signed(sums.guide[unsigned(node), part])
    if t < 0 or row:
        lo, hi = signed(tree.starts[node]), signed(tree.starts[node + 1])
        t = _pick(sums.own[row], lo, hi, draw)
        if t == hi:
            draw -= sums.own[row, hi - 1] if hi > lo else 0.0
            symbol = _draw_backed_off(scorer, sums, row, node, draw)
            if not 0 <= symbol < tree.size:
                return -1, -1
            return symbol, find_transition(tree, node, symbol)
    return signed(tree.followers[unsigned(t)]), t


@inline
def _draw_run(
    shortcuts: Shortcuts,
    random: np.uint64,
    state: int,
    codes: np.ndarray,
    i: int,
    stop: int,
) -> tuple[np.uint64, int, int]:
    """Draw up to a stop, or to a draw that has no shortcut, which is left unused."""
    machine, states, n_bits = shortcuts
    while i < stop:
        advanced, bits = next_bits(random)
        part = bits >> unsigned(1) >> unsigned(63 - n_bits)
        after = signed(states[(unsigned(state) << unsigned(n_bits)) + part])
        if after < 0:
            break
        codes[unsigned(i)] = machine.latest[unsigned(after)]
        random, state, i = advanced, after, i + 1
    return random, state, i


@kernel
def _redraw(
    scorer: Scorer,
    sums: Cumulative,
    shortcuts: Shortcuts,
    work: tuple[np.ndarray, np.ndarray, np.ndarray],
    end: int,
    stops: np.ndarray,
) -> None:
    (rows, spans, seeds), machine, tree = work, shortcuts.machine, scorer.tree
    for r in range(len(rows)):
        codes, random = rows[r], seeds[r]
        for first, stop in spans:
            i, node, state = first, descend(tree, 0, codes, first - 1), signed(-1)
            while i < stop:
                if state >= 0:  # the last symbol is left to the steps below
                    random, state, i = _draw_run(
                        shortcuts, random, state, codes, i, stop - 1
                    )
                    node = signed(machine.nodes[unsigned(state)])
                random, draw = next_uniform(random)
                row = unsigned(0)
                if i <= first + tree.depth[-1]:
                    row = is_truncated(scorer, node, codes, i)
                symbol, t = _draw(scorer, sums, row, node, draw)
                if symbol < 0:
                    continue
                if symbol == end:
                    break
                codes[unsigned(i)] = symbol
                if state >= 0:
                    state = machine.rows[state * tree.size + symbol] // tree.size
                elif i - first >= machine.history:
                    state = descend(machine.branches, 0, codes, i)
                else:
                    node = follow(tree, t, codes, i)
                i += 1
            stops[r] = i


@kernel
def _resample_blocks(blocks: Blocks, seeds: np.ndarray, rows: np.ndarray) -> None:
    for r in range(len(rows)):
        codes, state, source, end = rows[r], seeds[r], 0, 0
        for i in range(1, len(codes)):
            if source == end:
                state, draw = next_uniform(state)
                draw = 0.999999999 * draw + (codes[i - 1] >= blocks.size)
                block = signed(blocks.guide[unsigned(draw * (len(blocks.guide) // 2))])
                if block < 0:
                    block = _pick(blocks.cumulative, 0, len(blocks.cumulative), draw)
                source, end = blocks.starts[block], blocks.ends[block]
            codes[i] = blocks.codes[unsigned(source)]
            source += 1
