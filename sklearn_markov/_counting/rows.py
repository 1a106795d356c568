"""Rows sorted by context: what a tree grows from."""

from typing import NamedTuple

import numpy as np

from .._encoding import Sequences
from .._kernels.grow import Layout
from .._kernels.jit import frozen
from .._kernels.keys import Packing
from .._kernels.suffix_array import suffix_array
from .._utils.checks import require_memory
from .words import WordCounts

_NO_TEXT = frozen(np.empty(0, np.uint8))
_NO_WEIGHTS = frozen(np.empty(0, np.uint32))


class Rows(NamedTuple):
    """The first arguments of the kernel that grows trees."""

    keys: np.ndarray
    weights: np.ndarray
    text: np.ndarray
    layout: Layout


def word_rows(words: WordCounts) -> Rows:
    """A row for each distinct word."""
    packing = Packing(words.size)
    next_shift = packing.locate(words.depth)[1]
    layout = _layout(packing, packing.per_limb, next_shift, 0, words.counts)
    # The kernel writes only to the keys of positions, but its type must allow it.
    keys = np.require(words.keys, requirements=["C", "W"])
    return Rows(keys, frozen(words.counts), _NO_TEXT, layout)


def position_rows(sequences: Sequences, *, fully_sorted: bool) -> Rows:
    """A row for each position, for trees of any depth.

    Positions are sorted by as many symbols as fit in a key, and ties are resolved
    as the tree reaches them. A suffix array resolves them all at once: slower on
    most data, but linear whatever the repeats.
    """
    codes, packing = sequences.codes, Packing(sequences.size)
    position_bits = len(codes).bit_length()
    position_mask = (1 << position_bits) - 1
    per_key = 0 if fully_sorted else (63 - position_bits) // packing.bits - 1
    require_memory(
        len(codes) * (12 if per_key else 40),
        f"A tree of unlimited depth on {len(codes):,} symbols",
        "Set max_depth",
    )
    if per_key:
        keys = packing.position_keys(codes, sequences.lengths.sum(), per_key, position_bits)
        keys.sort()
    else:
        backwards = np.zeros(len(codes), np.int32)
        np.add(codes[-2::-1], 1, out=backwards[:-1], dtype=np.int32)
        positions = len(codes) - 1 - suffix_array(backwards)
        followers = codes[positions]
        keys = (followers.astype(np.int64) << position_bits) | positions
        keys = keys[followers < sequences.size]
    weights = sequences.position_weights()
    weights = _NO_WEIGHTS if weights is None else frozen(weights)
    layout = _layout(packing, per_key, position_bits, position_mask, weights)
    return Rows(keys[np.newaxis], weights, codes, layout)


def _layout(
    packing: Packing,
    per_key: int,
    next_shift: int,
    position_mask: int,
    weights: np.ndarray,
) -> Layout:
    least, may_subtract = 1.0, True
    if weights.dtype.kind == "f" and len(weights):
        least = float(weights.min(where=weights > 0, initial=np.inf))
        # A difference of very unequal weights could lose the lightest rows.
        may_subtract = bool(weights.sum() < 1e10 * least)
    return Layout(
        packing.size,
        packing.bits,
        per_key,
        next_shift,
        position_mask,
        least,
        may_subtract,
    )
