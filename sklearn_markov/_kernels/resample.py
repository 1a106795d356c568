"""Resampling blocks between renewals, and what nested trees gain on each resample."""

from typing import NamedTuple

import numpy as np

from .jit import inline, kernel, signed, unsigned
from .machine import Links, advance
from .random import next_uniform
from .tables import xlogx


class Blocks(NamedTuple):
    """Distinct blocks of ``codes``: those that follow a renewal, then those that open."""

    codes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    chances: np.ndarray  # cumulative; from 0 to 1, and for opening blocks on to 2
    guide: np.ndarray  # the first candidate for each equal slice of the chances


class Tally(NamedTuple):
    """Counts by node and symbol, with each node's symbols listed, as they may be few."""

    counts: np.ndarray
    symbols: np.ndarray
    n_symbols: np.ndarray
    totals: np.ndarray

    @classmethod
    def empty(cls, n_nodes: int, size: int) -> "Tally":
        """With nothing counted."""
        counts, symbols = np.zeros((2, n_nodes, size), np.int32)
        n_symbols = np.zeros(n_nodes, np.int32)
        return cls(counts, symbols, n_symbols, np.zeros(n_nodes, np.int64))


@inline
def _add(tally: Tally, node: int, symbol: int, count: int) -> None:
    cell = unsigned(node), unsigned(symbol)
    if not tally.counts[cell]:
        tally.symbols[node, tally.n_symbols[node]] = symbol
        tally.n_symbols[node] += 1
    tally.counts[cell] += count
    tally.totals[unsigned(node)] += count


@inline
def _apart(first: int, second: int) -> float:
    return xlogx(signed(first)) + xlogx(signed(second)) - xlogx(signed(first + second))


@inline
def _fold(tally: Tally, node: int, parent: int) -> float:
    """Empty a node into its parent, if it has one; return the likelihood that is lost."""
    loss = -_apart(tally.totals[node], tally.totals[parent])
    for symbol in tally.symbols[node, : tally.n_symbols[node]]:
        count = tally.counts[node, symbol]
        if node:
            loss += _apart(count, tally.counts[parent, symbol])
            _add(tally, parent, symbol, count)
        tally.counts[node, symbol] = 0
    tally.n_symbols[node], tally.totals[node] = 0, 0
    return loss


@kernel
def resampled_gains(
    links: Links,
    arrival: np.ndarray,
    blocks: Blocks,
    seeds: np.ndarray,
    drawn: np.ndarray,
    tally: Tally,
    gains: np.ndarray,
) -> None:
    """Add to ``gains[r, t]`` what tree ``t`` gains over the last on resample ``r``.

    ``arrival`` lists each node with the first tree that holds it, in that order.
    ``drawn`` has room for one resample after its opening break.
    """
    size, slices = links.size, len(blocks.guide) // 2
    for r in range(len(seeds)):
        state, node, source, end = seeds[r], 0, 0, 0
        drawn[0] = size
        for i in range(1, len(drawn)):
            previous = drawn[unsigned(i - 1)]
            if source == end:
                state, draw = next_uniform(state)
                draw = 0.999999999 * draw + (previous == size)
                block = blocks.guide[unsigned(draw * slices)]
                while blocks.chances[unsigned(block)] <= draw:
                    block += 1
                source, end = blocks.starts[block], blocks.ends[block]
            symbol = blocks.codes[unsigned(source)]
            source += 1
            drawn[unsigned(i)] = symbol
            if symbol == size:
                node = 0
            else:
                if previous != size:
                    _add(tally, node, symbol, 1)
                node = advance(links, node, drawn, i)
        for turn in range(len(arrival) - 1, -1, -1):
            child, tree = arrival[turn]
            gains[r, tree] += _fold(tally, child, links.parent[child])
