"""Format 1, which was an estimator's ``__dict__`` with its records as dicts.

It had one code for starts and gaps, which is now that of a start, and no openings.
"""

from functools import cached_property

import numpy as np

from .._kernels.evidence import N_KINDS
from .._kernels.keys import Packing
from .._utils.checks import MAX_DEPTH, check_integer
from .values import Attributes


class _OneBreakPacking(Packing):
    @cached_property
    def bits(self) -> int:
        return self.size.bit_length()


def upgrade(state: Attributes) -> Attributes:
    """The attributes under their present names, with their present stored values."""
    state = {name: value for name, value in state.items() if name != "_format"}
    if "_cells" in state:
        starts, classes, amounts = state.pop("_cells")
        state["_terms"] = {
            "n_slots": np.diff(starts),
            "classes": classes,
            "amounts": amounts,
        }
        state["_shape"] = state.pop("_tree") | {"size": len(state["alphabet_"])}
        state |= _with_new_evidence(state)
        del state["_shortest"]
    if "_words" in state:
        state["_words"] = _repacked(state["_words"], len(state["alphabet_"]))
    return state


def _with_new_evidence(state: Attributes) -> Attributes:
    """Weights of 0 on the kinds of evidence that it lacked, and one set for any length."""
    n_depths, n_kinds = state["coef_"].shape
    coef = np.pad(state["coef_"], [(0, 0), (0, N_KINDS - n_kinds)])
    places = np.tile(np.full(N_KINDS - n_kinds, n_kinds), (n_depths, 1))
    places += n_kinds * np.arange(n_depths)[:, np.newaxis]
    class_coef = np.insert(state["class_coef_"], places.ravel(), 0.0, axis=1)
    errors = [np.zeros((coef.size + n, 0)) for n in (0, 2)]
    nothing = np.zeros(0, np.int32)
    return {
        "coef_": coef,
        "class_coef_": class_coef,
        "_errors": errors,
        "_any_length": [coef, class_coef, state["intercept_"], *errors],
        "_lengths": np.array([state["_shortest"]]),
        "_familiarity": np.array([-np.inf, 0.0]),
        "_n_sequences": np.ones(len(class_coef)),
        "_places": nothing,
        "_placed": {
            "n_slots": nothing,
            "classes": nothing,
            "amounts": np.zeros((0, 2)),
        },
    }


def _repacked(words: Attributes, size: int) -> Attributes:
    old, new = _OneBreakPacking(size), Packing(size)
    if old.bits == new.bits:
        return words
    depth = check_integer("the depth of its words", words["depth"], 1, MAX_DEPTH)
    digits = (old.digit(words["keys"], digit) for digit in range(depth + 1))
    return words | {"keys": new.pack(digits, depth, len(words["counts"]))}
