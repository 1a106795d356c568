"""The cutoff path: every method gives each node the cutoff at which it is pruned."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._counting.likelihood import information_criterion, tolerance
from .tree import Tree


@dataclass(frozen=True)
class Path:
    """The nested trees inside a grown one. Arrays run from the largest tree."""

    tree: Tree
    thresholds: np.ndarray  # a node survives the cutoffs below its threshold
    floor: float  # no tree is known for a smaller cutoff
    dropped_surplus: float = 0.0  # the most that such a tree gains, less its penalties

    @cached_property
    def margin(self) -> float:
        """Gains closer than this are ties."""
        return tolerance(self.tree.n_symbols)

    @cached_property
    def sibling_order(self) -> np.ndarray:
        """The nodes, with siblings in the order in which a falling cutoff adds them."""
        return np.lexsort((-self.thresholds, self.tree.parent))

    @cached_property
    def table(self) -> dict[str, np.ndarray]:
        """The smallest cutoff that gives each tree, with its size and fit."""
        tree, arrivals = self.tree, np.argsort(-self.thresholds)
        gaps = -np.diff(self.thresholds[arrivals], append=-np.inf)
        ends = np.flatnonzero(gaps > self.margin)[::-1]  # the last node of each tree
        fits, n_contexts, n_charged = (
            added[arrivals].cumsum()[ends] for added in tree.increments(self.sibling_order)
        )
        fits, n_parameters = fits.clip(max=0), n_charged.astype(np.int64) * (tree.size - 1)
        return {
            "cutoffs": np.append(self.thresholds[arrivals], self.floor)[ends + 1],
            "n_contexts": n_contexts.astype(np.int64),
            "depths": np.maximum.accumulate(tree.shape.depth[arrivals])[ends],
            "n_parameters": n_parameters,
            "log_likelihoods": fits,
        } | {
            name: information_criterion(name, fits, n_parameters, tree.n_symbols)
            for name in ("aic", "bic")
        }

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
        return Path(self.tree.pruned(keep), self.thresholds[keep], cutoff)
