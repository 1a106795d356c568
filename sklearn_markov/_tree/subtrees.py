"""Running the kernel that grows trees, with the large subtrees in threads.

A subtree grows in a workspace of its own. It is grafted when the main growth arrives at
its root, so the nodes come out as they do from one thread.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from threading import Semaphore

import numpy as np

from .._kernels import grow as kernel
from .._kernels.grow import Rule
from .._kernels.rows import Rows
from .._kernels.threads import n_threads
from .._kernels.workspace import Workspace
from .._utils.checks import require_memory

_MOST_SUBTREES = 64  # of one node, for each thread; smaller ones grow in place
_DEEPEST_SHARED = 8  # below it, a node with most of the rows is a long repeat


class LongRepeats(Exception):
    """Ties among the rows are so long that a suffix array would be cheaper."""


def grown_space(rows: Rows, rule: Rule) -> Workspace:
    """The workspace of a finished growth."""
    return _Grower(rows, rule).finish(Workspace.of(rows))


class _Grower:
    def __init__(self, rows: Rows, rule: Rule) -> None:
        self.rows, self.rule, self.n_rows = rows, rule, rows.keys.shape[1]
        self.n_threads = n_threads(self.n_rows)
        self.turns = Semaphore(self.n_threads)  # a thread that only waits takes none

    def finish(self, space: Workspace) -> Workspace:
        """Grow all below the top, sharing out its children if it has many of the rows."""
        top = space.nodes[space.progress[0]["top"]]
        n_rows, depth = int(top["hi"] - top["lo"]), max(int(top["depth"]), 0)
        is_large = self.n_threads > 1 and 1.5 * self.n_threads * n_rows > self.n_rows
        if not (is_large and depth < _DEEPEST_SHARED):
            return self._run(space)[0]
        least = self.n_rows // (_MOST_SUBTREES * self.n_threads) + 1
        space.progress["shared_depth"], space.progress["shared_rows"] = depth + 1, least
        subtrees: dict[int, Future[Workspace]] = {}
        with ThreadPoolExecutor(3 * self.n_threads) as pool:
            while True:
                space, status = self._run(space)
                if status == kernel.DONE:
                    return space
                node = int(space.progress[0]["node"])
                if node not in subtrees:  # the first of them
                    for sibling in _large_nodes(space, node, least):
                        subtrees[sibling] = pool.submit(self.finish, space.below(sibling))
                space = _grafted(space, node, subtrees.pop(node).result())

    def _run(self, space: Workspace) -> tuple[Workspace, int]:
        """Until done, or at a subtree that is shared out."""
        while True:
            with self.turns:
                status = kernel.grow(self.rows, self.rule, space)
            progress = space.progress[0]
            if status and progress["reloaded"] > 2 * self.n_rows:
                raise LongRepeats
            if status in (kernel.DONE, kernel.AT_SHARED):
                return space, status
            space = _with_room(
                space,
                len(space.nodes) + (status == kernel.NEEDS_NODES),
                len(space.transitions) + (status == kernel.NEEDS_TRANSITIONS),
            )


def _large_nodes(space: Workspace, first: int, least: int) -> list[int]:
    """A node and its later siblings, if they have enough rows; the largest first."""
    nodes = space.nodes[first : space.progress[0]["n_nodes"]]
    sizes = (nodes["hi"] - nodes["lo"]) * (nodes["parent"] == nodes[0]["parent"])
    return (first + np.argsort(-sizes)[: np.count_nonzero(sizes >= least)]).tolist()


def _grafted(space: Workspace, node: int, subtree: Workspace) -> Workspace:
    added, used = subtree.progress[0], space.progress[0]
    space = _with_room(
        space,
        used["n_nodes"] + added["n_nodes"],
        used["n_transitions"] + added["n_transitions"],
    )
    space.graft(node, subtree)
    return space


def _with_room(space: Workspace, n_nodes: int, n_transitions: int) -> Workspace:
    used = space.progress[0]
    return space._replace(
        nodes=_enlarged(space.nodes, used["n_nodes"], n_nodes),
        transitions=_enlarged(space.transitions, used["n_transitions"], n_transitions),
    )


def _enlarged(records: np.ndarray, n_used: int, n_needed: int) -> np.ndarray:
    if n_needed <= len(records):
        return records
    length = max(2 * len(records), n_needed)
    require_memory(
        (len(records) + length) * records.itemsize,
        "The context tree",
        "Use a smaller order or max_depth, or a larger cutoff",
    )
    larger = np.empty(length, records.dtype)
    larger[:n_used].view(np.uint8)[:] = records[:n_used].view(np.uint8)
    return larger
