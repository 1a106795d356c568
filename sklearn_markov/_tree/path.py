"""The cutoff path: every method gives each node the cutoff at which it is pruned."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._counting.likelihood import information_criterion, parameter_penalty, tolerance
from .._kernels.increments import ContextCode
from .tree import Tree


@dataclass(frozen=True)
class Path:
    """The nested trees inside a grown one. Arrays run from the largest tree."""

    tree: Tree
    thresholds: np.ndarray  # a node survives the cutoffs below its threshold
    floor: float  # no tree is known for a smaller cutoff
    dropped_surplus: float = 0.0  # the most that such a tree gains, less its penalties
    scale: float = 1.0  # describe contexts as if there were this many times less data

    @cached_property
    def margin(self) -> float:
        """Gains closer than this are ties."""
        return tolerance(self.tree.n_symbols)

    @cached_property
    def _arrivals(self) -> np.ndarray:
        """The nodes in the order in which a falling cutoff adds them."""
        return np.argsort(-self.thresholds)

    @cached_property
    def sibling_order(self) -> np.ndarray:
        """The nodes, with siblings together in their order of arrival."""
        arrivals, n_nodes = self._arrivals, np.int64(len(self.tree))
        keys = self.tree.parent[arrivals] * n_nodes + np.arange(n_nodes)
        return arrivals[np.sort(keys) % n_nodes]

    @cached_property
    def table(self) -> dict[str, np.ndarray]:
        """The smallest cutoff that gives each tree, with its size and fit."""
        tree, arrivals = self.tree, self._arrivals
        gaps = -np.diff(self.thresholds[arrivals], append=-np.inf)
        ends = np.flatnonzero(gaps > self.margin)[::-1]  # the last node of each tree
        increments = tree.increments(self.sibling_order, self._context_code())
        fits, n_contexts, n_charged, descriptions = (
            added[arrivals].cumsum()[ends] for added in increments
        )
        fits, n_parameters = fits.clip(max=0), n_charged.astype(np.int64) * (tree.size - 1)
        return {
            "cutoffs": np.append(self.thresholds[arrivals], self.floor)[ends + 1],
            "n_contexts": n_contexts.astype(np.int64),
            "depths": np.maximum.accumulate(tree.shape.depth[arrivals])[ends],
            "n_parameters": n_parameters,
            "log_likelihoods": fits,
            "mdl": 2 * (self.scale * descriptions - fits),
        } | {
            name: information_criterion(name, fits, n_parameters, tree.n_symbols)
            for name in ("aic", "bic")
        }

    def _context_code(self) -> ContextCode:
        """A context costs at least BIC's charge for one parameter, and at most for all."""
        tree, root = self.tree, slice(self.tree.shape.starts[1])
        names = np.zeros(tree.size)
        names[tree.shape.followers[root]] = np.log(tree.n_symbols / tree.counts[root])
        parameter = parameter_penalty("bic", tree.n_symbols / self.scale)
        return ContextCode(names, parameter, parameter * (tree.size - 1))

    def losses(self, penalty: float) -> np.ndarray:
        """Minus the log-likelihood of each tree, plus a penalty for each context."""
        n_charged = self.table["n_parameters"] / max(self.tree.size - 1, 1)
        return penalty * n_charged - self.table["log_likelihoods"]

    def best(self, losses: np.ndarray) -> int:
        """The row with the lowest loss; the fewest parameters on a tie.

        The child that completes a node adds none, and names the same context better.
        """
        ties = np.flatnonzero(losses <= losses.min() + self.margin)
        return int(ties[self.table["n_parameters"][ties].argmin()])

    def pruned(self, cutoff: float) -> "Path":
        """The part of the path from a cutoff no smaller than the floor."""
        keep = self.thresholds > cutoff + self.margin
        return Path(self.tree.pruned(keep), self.thresholds[keep], cutoff, scale=self.scale)
