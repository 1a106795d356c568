"""SplitMix64, whose state is one integer that stays in a register.

A draw costs about a tenth of one from a NumPy generator inside a kernel.
"""

import numpy as np

from .jit import inline, signed, unsigned

_STEP = unsigned(0x9E3779B97F4A7C15)
_FIRST_MIX = unsigned(0xBF58476D1CE4E5B9)
_SECOND_MIX = unsigned(0x94D049BB133111EB)
_HALF, _LOW = unsigned(32), unsigned(0xFFFFFFFF)


@inline
def next_bits(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The next state and 64 random bits."""
    state = state + _STEP
    bits = (state ^ (state >> unsigned(30))) * _FIRST_MIX
    bits = (bits ^ (bits >> unsigned(27))) * _SECOND_MIX
    return state, bits ^ (bits >> unsigned(31))


@inline
def next_uniform(state: np.uint64) -> tuple[np.uint64, float]:
    """The next state and a number in [0, 1)."""
    state, bits = next_bits(state)
    return state, signed(bits >> unsigned(11)) * 2.0**-53


@inline
def next_below(state: np.uint64, bound: int) -> tuple[np.uint64, int]:
    """The next state and an exactly uniform integer below a 32-bit bound (Lemire)."""
    state, bits = next_bits(state)
    return scaled_below(state, bits >> _HALF, bound)


@inline
def scaled_below(state: np.uint64, bits: np.uint64, bound: int) -> tuple[np.uint64, int]:
    """The same from the low 32 of some bits, drawing again only where that is unfair."""
    limit = unsigned(bound)
    product = (bits & _LOW) * limit
    while (product & _LOW) < limit and (product & _LOW) < (_LOW + unsigned(1)) % limit:
        state, bits = next_bits(state)
        product = (bits & _LOW) * limit
    return state, signed(product >> _HALF)
