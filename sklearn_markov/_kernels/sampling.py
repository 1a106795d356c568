"""Drawing symbols from a context tree."""

from typing import NamedTuple

import numpy as np

from .jit import inline, kernel, signed, unsigned
from .machine import Links, Mixture, descend, find_entry, follow, is_opening
from .random import next_uniform


class Chances(NamedTuple):
    """A mixture's ``own`` and ``shared`` as running sums that restart at each node."""

    own: np.ndarray
    shared: np.ndarray
    guide: np.ndarray  # by node and equal slice of [0, 1): the one entry in it, or -1


@kernel
def accumulate(starts: np.ndarray, mixture: Mixture, chances: Chances) -> None:
    """Fill in the chances, whose guide comes as -1."""
    n_slices = chances.guide.shape[1]
    for node in range(len(starts) - 1):
        own, opening, shared = 0.0, 0.0, 0.0
        for e in range(starts[node], starts[node + 1]):
            first = signed(np.ceil(own * n_slices))
            own, opening = own + mixture.own[0, e], opening + mixture.own[1, e]
            shared += mixture.shared[e]
            chances.own[0, e], chances.own[1, e], chances.shared[e] = own, opening, shared
            for part in range(first, min(signed(own * n_slices), n_slices)):
                chances.guide[node, part] = e if e < 1 << 15 else -1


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
def _draw_borrowed(
    links: Links,
    mixture: Mixture,
    shared_sums: np.ndarray,
    kind: np.uint64,
    node: int,
    draw: float,
) -> int:
    """A symbol from the mass that a node does not hold itself, or -1 past rounding."""
    mass = mixture.flat[kind, node]
    if draw >= mass:
        draw, mass = draw - mass, mixture.scale[kind, node]
        while node and mass > 0:
            node, draw = signed(links.parent[node]), draw / mass
            lo, hi = signed(links.starts[node]), signed(links.starts[node + 1])
            e = _pick(shared_sums, lo, hi, draw)
            if e < hi:
                return signed(links.followers[e])
            draw, mass = draw - shared_sums[hi - 1], mixture.carry[node]
    return signed(draw / mass * links.size) if draw < mass else -1


@kernel
def sample(
    links: Links,
    mixture: Mixture,
    chances: Chances,
    spans: np.ndarray,
    seeds: np.ndarray,
    rows: np.ndarray,
) -> None:
    """Draw the spans of each row of codes, given what comes before them."""
    n_slices = chances.guide.shape[1]
    for r in range(len(rows)):
        row, state = rows[r], seeds[r]
        for i, end in spans:
            node = descend(links, 0, row, i - 1)
            last_opening = i + links.depth[-1]
            while i < end:
                state, draw = next_uniform(state)
                part = unsigned(signed(draw * n_slices))
                e = signed(chances.guide[unsigned(node), part])
                kind = is_opening(links, node, row, i) if i <= last_opening else unsigned(0)
                if e >= 0 and not kind:
                    symbol = signed(links.followers[unsigned(e)])
                else:
                    lo, hi = signed(links.starts[node]), signed(links.starts[node + 1])
                    e = _pick(chances.own[kind], lo, hi, draw)
                    if e < hi:
                        symbol = signed(links.followers[e])
                    else:
                        draw -= chances.own[kind, hi - 1] if hi > lo else 0.0
                        symbol = _draw_borrowed(
                            links, mixture, chances.shared, kind, node, draw
                        )
                        if not 0 <= symbol < links.size:
                            continue
                        e = find_entry(links, node, symbol)
                row[unsigned(i)] = symbol
                node = follow(links, e, row, i)
                i += 1
