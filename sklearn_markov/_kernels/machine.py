"""A tree as tables, in which reading a symbol takes one lookup and no branch.

It holds only where no break is within a context's reach. Elsewhere, and for a tree or a
job that the tables would not repay, the kernels follow the tree.
"""

from typing import NamedTuple

import numpy as np

from .automaton import Branches
from .jit import frozen


class Machine(NamedTuple):
    """The nodes of a closed tree as states, each with a row of a cell for each symbol."""

    history: int  # how many symbols must follow a break before it holds
    branches: Branches
    nodes: np.ndarray  # that predict in each state
    latest: np.ndarray  # the last symbol of each state
    rows: np.ndarray  # by cell, where the row of the next state begins
    logs: np.ndarray  # by cell, the log-probability of its symbol


_NONE = np.empty(0, np.int32)
# Of the same types as any other, so that the kernels are compiled once.
NO_MACHINE = Machine(
    2**62, Branches(0, *[frozen(_NONE)] * 3), _NONE, _NONE, _NONE, np.empty(0)
)
