"""Format 1, which was an estimator's ``__dict__`` with its records as dicts."""

from .fields import Attributes


def upgrade(state: Attributes) -> Attributes:
    """The attributes under their present names, with their present stored values."""
    state = {name: value for name, value in state.items() if name != "_format"}
    if "_cells" in state:
        names = ("starts", "classes", "amounts")
        state["_terms"] = dict(zip(names, state.pop("_cells"), strict=True))
        state["_shape"] = state.pop("_tree")
    return state
