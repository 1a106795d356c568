"""Rows sorted by context: what a tree grows from."""

from typing import Any

import numpy as np

from .._encoding import Sequences
from .._kernels.jit import frozen
from .._kernels.keys import Packing
from .._kernels.rows import Rows
from .._kernels.suffix_array import suffix_array
from .._kernels.threads import sort
from .._utils.checks import require_memory
from .words import WordCounts


def word_rows(words: WordCounts) -> Rows:
    """A row for each distinct word."""
    packing = Packing(words.size)
    return Rows(
        # The kernel writes only to the keys of positions, but its type must allow it.
        keys=np.require(words.keys, requirements=["C", "W"]),
        text=frozen(np.empty(0, np.uint8)),
        are_positions=False,
        size=words.size,
        bits=packing.bits,
        per_key=packing.per_limb,
        next_shift=packing.locate(words.depth)[1],
        position_mask=0,
        **_weighting(words.counts),
    )


def position_rows(sequences: Sequences, *, fully_sorted: bool, n_given: int = 0) -> Rows:
    """A row for each position with ``n_given`` symbols before it, for any depth.

    Words would have to be as long as the longest repeat (``benchmarks/counting.py``).
    Positions are sorted by as many symbols as fit in a key, and ties are resolved
    as the tree reaches them. A suffix array resolves them all at once: slower on
    most data, but linear whatever the repeats.
    """
    codes, packing = sequences.codes, Packing(sequences.size)
    position_bits = len(codes).bit_length()
    per_key = 0 if fully_sorted else (63 - position_bits) // packing.bits - 1
    require_memory(
        len(codes) * (12 if per_key else 40),
        f"A tree of unlimited depth on {len(codes):,} symbols",
        "Set max_depth",
    )
    if per_key:
        keys = packing.position_keys(sequences, per_key, position_bits)
        sort(keys)
    else:
        backwards = np.zeros(len(codes), np.int32)
        np.add(codes[-2::-1], 1, out=backwards[:-1], dtype=np.int32)
        positions = len(codes) - 1 - suffix_array(backwards)
        followers = codes[positions]
        keys = (followers.astype(np.int64) << position_bits) | positions
        keys = keys[followers < sequences.size]
    if n_given:
        keys = keys[sequences.has_history(n_given)[keys & (1 << position_bits) - 1]]
    return Rows(
        keys=keys[np.newaxis],
        text=codes,
        are_positions=True,
        size=sequences.size,
        bits=packing.bits,
        per_key=per_key,
        next_shift=position_bits,
        position_mask=(1 << position_bits) - 1,
        **_weighting(sequences.position_weights()),
    )


def _weighting(weights: np.ndarray | None) -> dict[str, Any]:
    least, may_subtract = 1.0, True
    if weights is not None and weights.dtype.kind == "f":
        least = float(weights.min(where=weights > 0, initial=np.inf))
        # A difference of very unequal weights could lose the lightest rows.
        may_subtract = bool(weights.sum() < 1e10 * least)
    return {
        "weights": frozen(np.empty(0, np.uint32) if weights is None else weights),
        "is_weighted": weights is not None,
        "least_weight": least,
        "may_subtract": may_subtract,
    }
