"""The arrays in which a tree grows."""

from typing import NamedTuple

import numpy as np

from .jit import kernel
from .rows import Rows
from .threads import own_zeros

NODE = np.dtype(
    [
        *[(name, np.int32) for name in ("parent", "symbol", "depth", "first_child")],
        *[(name, np.int32) for name in ("lo", "hi")],  # of its rows
        *[(name, np.int32) for name in ("start", "end")],  # of its transitions
        ("children_start", np.int32),  # of their transitions
        ("n_kept", np.int32),  # children
        ("added_contexts", np.int64),  # by splitting the node
        ("total", np.float64),
        ("log_likelihood", np.float64),
        ("gain", np.float64),  # in log-likelihood, over the parent's distribution
        ("best_gain", np.float64),  # in the subtree
        ("surplus", np.float64),  # the most that descendants could add, less penalties
    ]
)
TRANSITION = np.dtype([("symbol", np.int64), ("count", np.float64)])
PROGRESS = np.dtype(
    [
        *[(name, np.int64) for name in ("node", "n_nodes", "n_transitions", "reloaded")],
        ("top", np.int64),  # the node at which the growth is done
        # It stops before a node of this depth and this many rows, which grows elsewhere.
        *[(name, np.int64) for name in ("shared_depth", "shared_rows")],
        ("dropped_surplus", np.float64),  # the most that all dropped nodes could add
    ]
)

_SUBTREE = 2  # where the top of a subtree stands, as nodes 0 and 1 have rules of their own


class Workspace(NamedTuple):
    """The state of a growth. Node 0 stands above the root, which is node 1."""

    nodes: np.ndarray
    transitions: np.ndarray
    progress: np.ndarray  # one record
    tally: np.ndarray  # by symbol, and zero between uses
    logs: np.ndarray  # by symbol

    @classmethod
    def of(cls, rows: Rows) -> "Workspace":
        """Where a growth begins."""
        space = cls._empty(rows.keys.shape[1], rows.size, top=0)
        space.nodes[0]["depth"], space.nodes[0]["hi"] = -1, rows.keys.shape[1]
        return space

    @classmethod
    def _empty(cls, n_rows: int, size: int, top: int) -> "Workspace":
        # Pages that are never touched cost nothing, so start with room to spare.
        nodes = np.empty(min(2 * n_rows, 1 << 21) + size + 9, NODE)
        nodes[: top + 1], progress = 0, np.zeros(1, PROGRESS)
        progress[["node", "n_nodes", "top", "shared_depth"]] = top, top + 1, top, -2
        transitions = np.empty(2 * len(nodes) + 4 * size, TRANSITION)
        return cls(nodes, transitions, progress, own_zeros(size), own_zeros(size))

    def below(self, node: int) -> "Workspace":
        """A workspace for the subtree of a node that has not been entered."""
        own = self.nodes[node]
        space = self._empty(int(own["hi"] - own["lo"]), len(self.tally), top=_SUBTREE)
        n = own["end"] - own["start"]
        space.nodes[_SUBTREE] = own
        space.nodes[_SUBTREE]["start"], space.nodes[_SUBTREE]["end"] = 0, n
        space.transitions[:n] = self.transitions[own["start"] : own["end"]]
        space.progress["n_transitions"] = n
        return space

    def graft(self, node: int, subtree: "Workspace") -> None:
        """Append what has grown ``below`` a node, which is then not entered again."""
        _graft(self, node, subtree)


@kernel
def _graft(space: Workspace, node: int, subtree: Workspace) -> None:
    used, added, top = space.progress[0], subtree.progress[0], subtree.nodes[_SUBTREE]
    shift, offset = used["n_nodes"] - _SUBTREE - 1, used["n_transitions"] - top["end"]
    for t in range(top["end"], added["n_transitions"]):
        space.transitions[t + offset] = subtree.transitions[t]
    for i in range(_SUBTREE + 1, added["n_nodes"]):
        space.nodes[i + shift] = subtree.nodes[i]
        own = space.nodes[i + shift]
        own["parent"] = node if own["parent"] == _SUBTREE else own["parent"] + shift
        own["first_child"] += shift * (own["first_child"] > 0)
        own["start"], own["end"] = own["start"] + offset, own["end"] + offset
    own = space.nodes[node]
    top["parent"], top["start"], top["end"] = own["parent"], own["start"], own["end"]
    top["first_child"], top["children_start"] = used["n_nodes"], used["n_transitions"]
    top["hi"] = top["lo"]
    space.nodes[node] = top
    used["n_nodes"] = added["n_nodes"] + shift
    used["n_transitions"] = added["n_transitions"] + offset
    used["reloaded"] += added["reloaded"]
    used["dropped_surplus"] += added["dropped_surplus"]
