"""The most probable ways to go on."""

import heapq
import math
from collections.abc import Iterator
from itertools import count, islice
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from sklearn.utils import Bunch

from .._models.base import as_sequence_model
from .._tree.balance import with_narrow_indices
from .._tree.observed import Steps
from .._utils.checks import MAX_RANKS, check_integer, require_memory
from ._inputs import steps_after

_LEAST_COST = 1e-12  # so that the best step always comes closer to an end


def likeliest_paths(
    model: Any, k: int = 5, *, prefix: Any = (), length: int | None = None
) -> Bunch:
    """List the most probable continuations of a history, or whole sequences.

    A path stops at an absorbing symbol, such as the model's ``end``, which it includes.

    Parameters
    ----------
    model : fitted sequence model
        Or a selector, search or pipeline that holds one.
    k : int, default=5
        How many, up to 1,000, if there are that many.
    prefix : sequence, default=()
        The history to continue, from the start, or its one symbol. It is not returned.
    length : int, default=None
        Stop a path at this many symbols. By default only an absorbing symbol does.

    Returns
    -------
    Bunch
        ``paths``, a list of tuples, the likeliest first; their ``probability`` given the
        prefix; and its logarithm, ``log_probability``.

    Examples
    --------
    >>> from sklearn_markov import MarkovChain, analysis
    >>> model = MarkovChain(end="$").fit(["ab", "ab", "ab", "acb"])
    >>> best = analysis.likeliest_paths(model)
    >>> best.paths, best.probability
    ([('a', 'b', '$'), ('a', 'c', 'b', '$')], array([0.75, 0.25]))
    """
    model, k = as_sequence_model(model), check_integer("k", k, 1, MAX_RANKS)
    steps, (origin,) = steps_after(model, model._read_prefix(prefix), by_symbol=True)
    search = _Search(steps, None if length is None else check_integer("length", length, 0))
    if search.remaining[0][origin] == np.inf:
        raise ValueError(
            "From this prefix the model never reaches an end or an absorbing symbol. Pass "
            "length, or fit the model with end."
        )
    found = list(islice(search.paths(int(origin), k), k))
    logs = np.array([np.log(steps.probabilities[path]).sum() for path in found])
    return Bunch(
        paths=[tuple(model.alphabet_[steps.symbols[path]].tolist()) for path in found],
        probability=np.exp(logs),
        log_probability=logs,
    )


class _Search:
    """Every path is the best one with some detours, each at a known extra cost."""

    def __init__(self, steps: Steps, length: int | None) -> None:
        self.steps, self.length = steps, math.inf if length is None else length
        latest = steps.states.latest_symbols
        self.is_final = ~np.isin(latest, latest[~steps.is_final])
        self.costs, n = -np.log(steps.probabilities), len(steps.states)
        if length is None:
            self.costs = self.costs.clip(_LEAST_COST)
            graph = with_narrow_indices(
                csr_array((self.costs, (steps.targets, steps.sources)), (n, n))
            )
            finals = np.flatnonzero(self.is_final)
            self.remaining = np.full((1, n), np.inf)
            if len(finals):
                self.remaining[0] = dijkstra(graph, True, finals, min_only=True)
            return
        require_memory(8 * (length + 1) * (n + 2_000), "The search", "Use a smaller length")
        self.remaining = np.zeros((length + 1, n))  # by the number of symbols so far
        for i in range(length - 1, -1, -1):
            totals = self.costs + self.remaining[i + 1, steps.targets]
            self.remaining[i] = np.minimum.reduceat(totals, steps.starts[:-1])

    def paths(self, origin: int, k: int) -> Iterator[list[int]]:
        """The steps of each of the best ``k`` paths, in order."""
        steps, arrival = self.steps, count()
        # Each entry leaves an earlier path after some of its steps, by another step.
        queue: list[tuple[float, int, list[int], int, list[int]]] = [(0.0, 0, [], 0, [])]
        while queue:
            loss, _, earlier, n_shared, detour = heapq.heappop(queue)
            path = earlier[:n_shared] + detour
            state = steps.targets[path[-1]] if path else origin
            while len(path) < self.length and not self.is_final[state]:
                own = np.arange(steps.starts[state], steps.starts[state + 1])
                ahead = self.remaining[min(len(path) + 1, len(self.remaining) - 1)]
                totals = self.costs[own] + ahead[steps.targets[own]]
                best, *others = np.argsort(totals, kind="stable")[:k].tolist()
                for other in others:
                    if (extra := totals[other] - totals[best]) < np.inf:
                        queue.append(
                            (loss + extra, next(arrival), path, len(path), [own[other]])
                        )
                path.append(own[best])
                state = steps.targets[own[best]]
            queue = heapq.nsmallest(k, queue)
            yield path
