"""Resampling blocks between renewals, and what nested trees gain on each resample."""

import math
from typing import NamedTuple

import numpy as np

from .jit import inline, kernel, unsigned
from .machine import Links, advance
from .random import next_uniform


class Blocks(NamedTuple):
    """Distinct blocks of ``codes``: those that follow a renewal, then those that open."""

    codes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    chances: np.ndarray  # cumulative; from 0 to 1, and for opening blocks on to 2
    guide: np.ndarray  # the first candidate for each equal slice of the chances


@inline
def _fit(row: np.ndarray) -> float:
    total, logs = 0, 0.0
    for count in row:
        if count > 1:
            logs += count * math.log(count)
        total += count
    return logs - total * math.log(max(total, 1))


@kernel
def resampled_gains(
    links: Links,
    arrival: np.ndarray,
    blocks: Blocks,
    seeds: np.ndarray,
    drawn: np.ndarray,
    table: np.ndarray,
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
                table[unsigned(node), unsigned(symbol)] += previous != size
                node = advance(links, node, drawn, i)
        for turn in range(len(arrival) - 1, 0, -1):
            child, tree = arrival[turn]
            own, above = table[child], table[links.parent[child]]
            gains[r, tree] += _fit(own) + _fit(above)
            for symbol in range(size):
                above[symbol] += own[symbol]
                own[symbol] = 0
            gains[r, tree] -= _fit(above)
        for symbol in range(size):
            table[0, symbol] = 0
