"""Selecting a tree: every method gives each node the cutoff at which it is pruned."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._counting.words import WordCounts
from .._kernels.grow import KEEP_BY_GAIN, KEEP_BY_PENALTY
from .._kernels.paths import critical_penalties
from .grow import Source, grow
from .tree import Tree

METHODS = ("context", "ctm")


def criterion_weight(criterion: str, n_symbols: float) -> float:
    """What AIC or BIC charges for a parameter."""
    return 2.0 if criterion == "aic" else math.log(max(n_symbols, 1.0))


def tolerance(n_symbols: float) -> float:
    """Gains closer than this are ties, so that renaming symbols changes no tree."""
    return 1e-9 + 2e-14 * n_symbols


@dataclass(frozen=True)
class Path:
    """The nested trees inside a grown one. Arrays run from the largest tree."""

    tree: Tree
    thresholds: np.ndarray  # a node survives the cutoffs below its threshold
    floor: float  # no tree is known for a smaller cutoff
    slack: float = 0.0  # the most that such a tree gains in penalised likelihood

    @property
    def n_symbols(self) -> float:
        return float(self.tree.counts[: self.tree.starts[1]].sum())

    @cached_property
    def turns(self) -> np.ndarray:
        """The nodes, siblings in the order in which a falling cutoff adds them."""
        return np.lexsort((-self.thresholds, self.tree.parent))

    @cached_property
    def steps(self) -> tuple[np.ndarray, np.ndarray]:
        """The nodes in order of arrival, and the last to arrive in each tree."""
        arrivals = np.argsort(-self.thresholds)
        gaps = -np.diff(self.thresholds[arrivals], append=-np.inf)
        return arrivals, np.flatnonzero(gaps > tolerance(self.n_symbols))[::-1]

    @cached_property
    def table(self) -> dict[str, np.ndarray]:
        """The smallest cutoff that gives each tree, with its size and fit."""
        arrivals, ends = self.steps
        sums = self.tree.additions(self.turns).take(arrivals, axis=1).cumsum(axis=1)
        log_likelihoods = np.minimum(sums[0, ends], 0.0)
        n_parameters = sums[2, ends].astype(np.int64) * (self.tree.size - 1)
        return {
            "cutoffs": np.append(self.thresholds[arrivals], self.floor)[ends + 1],
            "n_contexts": sums[1, ends].astype(np.int64),
            "depths": np.maximum.accumulate(self.tree.depth[arrivals])[ends],
            "n_parameters": n_parameters,
            "log_likelihoods": log_likelihoods,
        } | {
            name: criterion_weight(name, self.n_symbols) * n_parameters
            - 2 * log_likelihoods
            for name in ("aic", "bic")
        }

    def losses(self, penalty: float) -> np.ndarray:
        """Minus the log-likelihood of each tree, plus a penalty for each context."""
        n_charged = self.table["n_parameters"] / max(self.tree.size - 1, 1)
        return penalty * n_charged - self.table["log_likelihoods"]

    def best(self, penalty: float) -> int:
        """The row with the lowest loss; the fewest parameters on a tie.

        The child that completes a node adds none, and names the same context better.
        """
        losses = self.losses(penalty)
        ties = np.flatnonzero(losses <= losses.min() + tolerance(self.n_symbols))
        return int(ties[self.table["n_parameters"][ties].argmin()])

    def pruned(self, cutoff: float) -> Tree:
        """The tree at a cutoff no smaller than the floor."""
        return self.tree.pruned(self.thresholds > cutoff + tolerance(self.n_symbols))


@dataclass(frozen=True)
class Selector:
    """A method with its settings, on one body of data."""

    source: Source
    method: str
    max_depth: int | None
    min_count: float
    scale: float = 1.0  # select as if there were this many times less data

    @cached_property
    def n_symbols(self) -> float:
        if isinstance(self.source, WordCounts):
            return float(self.source.counts.sum())
        return self.source.n_symbols

    def path(self, floor: float = 0.0, penalty: float = 0.0) -> Path:
        """Grow once, for every cutoff from ``floor`` up."""
        is_context = self.method == "context"
        margin = tolerance(self.n_symbols)
        growth = grow(
            self.source,
            KEEP_BY_GAIN if is_context else KEEP_BY_PENALTY,
            max_depth=self.max_depth,
            min_count=self.min_count * (1 - 1e-10),  # ten weights of 0.2 make 2
            floor=floor + margin,
            penalty=penalty,
        )
        nodes = growth.nodes
        if is_context:
            keep = nodes["best"] > floor + margin
        else:
            keep = nodes["symbol"] < growth.size
            keep &= nodes[1]["n_kept"] > 0
        order = growth.breadth_first(keep & (self.max_depth != 0))
        tree = growth.tree(order, splits_fully=not is_context)
        if is_context:
            thresholds = nodes["best"][order]
        else:
            thresholds = _split_penalties(tree, nodes.take(order))[tree.parent]
        thresholds[0] = np.inf
        return Path(tree, thresholds, floor, growth.slack)

    def select(self, cutoff: float | str) -> tuple[Tree, float]:
        """The tree for a number, ``"aic"`` or ``"bic"``, and its cutoff."""
        if not isinstance(cutoff, str):
            return self.path(cutoff * self.scale).tree, cutoff * self.scale
        weight = criterion_weight(cutoff, self.n_symbols / self.scale)
        penalty = weight * (self.source.size - 1) / 2
        if self.method == "ctm":
            return self.select(penalty)
        penalty *= self.scale
        path = self._path_with_optimum(penalty) if cutoff == "bic" else self.path()
        best = float(path.table["cutoffs"][path.best(penalty)])
        return path.pruned(best), best

    def _path_with_optimum(self, penalty: float) -> Path:
        """Leave out the many weak nodes, if their slack proves that none can win."""
        if self.n_symbols > 2_000:
            floor = min(penalty / 3, 0.75 * math.log(self.n_symbols / 200))
            path = self.path(floor, penalty)
            losses = path.losses(penalty)
            if path.best(penalty) and losses[0] - path.slack > losses.min():
                return path
        return self.path()


def _split_penalties(tree: Tree, nodes: np.ndarray) -> np.ndarray:
    is_split = tree.complete
    critical = np.empty(len(tree))
    critical_penalties(
        tree.parent,
        nodes["gain"] * is_split,
        nodes["added_contexts"] * is_split,
        np.empty(len(tree), np.int64),
        critical,
    )
    return critical
