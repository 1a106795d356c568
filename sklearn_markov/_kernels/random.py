"""SplitMix64, whose state is one integer that stays in a register.

A draw costs about a tenth of one from a NumPy generator inside a kernel.
"""

import numpy as np

from .jit import inline

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)


@inline
def next_bits(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The next state and 64 random bits."""
    state = state + _STEP
    bits = (state ^ (state >> np.uint64(30))) * _FIRST_MIX
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIX
    return state, bits ^ (bits >> np.uint64(31))


@inline
def next_uniform(state: np.uint64) -> tuple[np.uint64, float]:
    """The next state and a number in [0, 1)."""
    state, bits = next_bits(state)
    return state, np.int64(bits >> np.uint64(11)) * 2.0**-53


@inline
def next_below(state: np.uint64, bound: int) -> tuple[np.uint64, int]:
    """The next state and an exactly uniform integer below a 32-bit bound (Lemire)."""
    limit, low = np.uint64(bound), np.uint64(0xFFFFFFFF)
    while True:
        state, bits = next_bits(state)
        product = (bits >> np.uint64(32)) * limit
        if (product & low) >= limit or (product & low) >= (low + np.uint64(1)) % limit:
            return state, np.int64(product >> np.uint64(32))
