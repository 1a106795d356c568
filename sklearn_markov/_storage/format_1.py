"""Format 1, which was an estimator's ``__dict__`` with its records as dicts.

It had one code for starts and gaps, which is now that of a start, and no openings.
"""

from functools import cached_property

from .._kernels.keys import Packing
from .._utils.checks import MAX_DEPTH, check_integer
from .fields import Attributes


class _OneBreakPacking(Packing):
    @cached_property
    def bits(self) -> int:
        return self.size.bit_length()


def upgrade(state: Attributes) -> Attributes:
    """The attributes under their present names, with their present stored values."""
    state = {name: value for name, value in state.items() if name != "_format"}
    if "_cells" in state:
        names = ("starts", "classes", "amounts")
        state["_terms"] = dict(zip(names, state.pop("_cells"), strict=True))
        state["_shape"] = state.pop("_tree")
    if "_words" in state:
        state["_words"] = _repacked(state["_words"], len(state["alphabet_"]))
    return state


def _repacked(words: Attributes, size: int) -> Attributes:
    old, new = _OneBreakPacking(size), Packing(size)
    if old.bits == new.bits:
        return words
    depth = check_integer("the depth of its words", words["depth"], 1, MAX_DEPTH)
    digits = (old.digit(words["keys"], digit) for digit in range(depth + 1))
    return words | {"keys": new.pack(digits, depth, len(words["counts"]))}
