"""The posterior over context trees."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from .._counting.likelihood import tolerance
from .._counting.words import WordCounts
from .._kernels.bayes import TreePrior, average_predictions, weigh
from .._kernels.codes import GAP
from .._kernels.grow import Rule
from .._kernels.pruning import cheapest_splits
from .._kernels.scoring import Interpolation
from .._utils.checks import require_memory
from .._utils.ranges import concatenated_ranges
from .grow import grow
from .predict import Predictor
from .prune import Costs, prune
from .tree import Tree

Word = tuple[int, ...]  # codes, most recent symbol first
_NEGLIGIBLE = 1e-18  # a share of the posterior that rounding would lose


def tree_prior(size: int, max_depth: int, beta: float | None) -> TreePrior:
    """The prior under which a node is a context with probability ``beta``."""
    if beta is not None:
        return TreePrior(size, max_depth, math.log(beta), math.log1p(-beta))
    log_split = (1 - max(size, 2)) * math.log(2)  # beta itself rounds to 1 at 55 symbols
    return TreePrior(size, max_depth, math.log1p(-math.exp(log_split)), log_split)


class Posterior:
    """All trees, weighted. Below a node with one word all fit alike, so none is grown."""

    def __init__(self, words: WordCounts, prior: TreePrior) -> None:
        self._words, self._prior, self.n_symbols = words, prior, words.n_symbols
        self._growth = grow(words, Rule(prior.max_depth, min_rows=2, separates_breaks=True))
        self._weighted = weigh(self._growth.nodes, self._growth.transitions, prior)
        self._margin = tolerance(self.n_symbols)
        self.log_evidence = float(self._weighted.evidence[1])

    def map_tree(self) -> tuple[Tree, float]:
        """The most probable tree, with contexts that never occur, and its log posterior."""
        tree, cost = prune(self._growth, self._costs, self._margin)
        tree = replace(tree, shape=tree.shape.with_all_children())
        return tree, min(-cost - self.log_evidence, 0.0)

    def predictor(self) -> Predictor:
        """The average of the predictions of all trees."""
        nodes, stops = self._nodes_that_matter()
        tree = replace(self._growth, nodes=nodes).tree(np.arange(1, len(nodes)))
        per_count, uniform = average_predictions(tree.parent, stops, tree.totals, tree.size)
        own = per_count[tree.shape.transition_nodes] * tree.counts
        backoff = (tree.shape.depth > 0).astype(float)
        rows = (np.array([row, row]) for row in (own, uniform, backoff))
        return Predictor(tree, Interpolation._make((*rows, own, backoff)))

    def _nodes_that_matter(self) -> tuple[np.ndarray, np.ndarray]:
        """Level by level, the nodes that trees of any weight have, grown or not.

        Also returns the posterior that each is a context, given that a tree has it.
        """
        grown, (size, max_depth, log_stop, _) = self._growth.nodes, self._prior
        n_children = np.bincount(grown["parent"], minlength=len(grown))
        stop_at = np.exp(np.minimum(self._weighted.leaf - self._weighted.evidence, 0))
        levels, stops = [grown[:1], grown[1:2]], [stop_at[1:2]]
        sources, reach, n_nodes = np.array([1]), np.ones(1), 2
        for depth in range(max_depth):
            reach = reach * (1 - stops[-1])
            parents = np.flatnonzero((reach > _NEGLIGIBLE) & (levels[-1]["total"] > 0))
            firsts = grown["first_child"][sources[parents]]
            # A node that was not grown has one child, with its own counts.
            sizes = np.where(firsts, n_children[sources[parents]], 1)
            n_nodes += sizes.sum()
            require_memory(300 * n_nodes, "Averaging the trees", "Use a smaller max_depth")
            sources = concatenated_ranges(np.where(firsts, firsts, sources[parents]), sizes)
            level, is_new = grown[sources], np.repeat(firsts == 0, sizes)
            level["parent"] = np.repeat(n_nodes - len(level) - len(reach) + parents, sizes)
            level["depth"] = depth + 1
            level["symbol"][is_new] = self._words.digit(depth)[level["lo"][is_new]]
            is_last = (level["symbol"] >= size) | (depth + 1 == max_depth)
            prior = np.where(is_last, 1.0, math.exp(log_stop))
            stops.append(np.where(is_new, prior, stop_at[sources]))
            levels.append(level)
            reach = np.repeat(reach[parents], sizes)
        return np.concatenate(levels), np.concatenate(stops)

    @cached_property
    def _costs(self) -> Costs:
        return Costs(-self._weighted.leaf, -self._weighted.split)

    @cached_property
    def _split_costs(self) -> np.ndarray:
        return cheapest_splits(np.ascontiguousarray(self._growth.parent), *self._costs)

    def top_trees(self, k: int) -> Iterator[tuple[float, list[Word]]]:
        """Log posteriors and contexts of the most probable trees, best first.

        Every tree is the best one with some choices reversed, each at a known loss.
        Reversing only choices that come after the last one lists each tree once.
        """
        best = self.map_tree()[1]
        queue: list[tuple[float, tuple[Word, ...]]] = [(0.0, ())]
        for _ in range(k):
            if not queue:
                return
            loss, reversed_words = heapq.heappop(queue)
            contexts, choices = self._unfold(set(reversed_words))
            yield best - loss, sorted(contexts, key=len)
            later = [c for c in choices if not reversed_words or c[1] > reversed_words[-1]]
            for extra, word in heapq.nsmallest(k, later):
                heapq.heappush(queue, (loss + extra, (*reversed_words, word)))

    def _unfold(
        self, reversed_words: set[Word]
    ) -> tuple[list[Word], list[tuple[float, Word]]]:
        """The contexts of a tree, and the loss from reversing each of its choices."""
        nodes, (size, max_depth, log_stop, log_split) = self._growth.nodes, self._prior
        contexts, choices = [], []
        stack: list[tuple[Word, int]] = [((), 1)]
        while stack:
            word, index = stack.pop()
            if len(word) == max_depth:
                contexts.append(word)
                continue
            if index:
                leaf, split = self._weighted.leaf[index], -self._split_costs[index]
            else:  # no data: only the prior speaks
                leaf = log_stop
                split = log_split + size * log_stop * (len(word) + 1 < max_depth)
            choices.append((float(abs(split - leaf)), word))
            if (split > leaf + self._margin) == (word in reversed_words):
                contexts.append(word)
                continue
            children = np.zeros(size + GAP + 1, np.int64)
            if index and (first := nodes[index]["first_child"]):
                block = nodes[first : first + size + GAP + 1]
                found = np.flatnonzero(block["parent"] == index)
                children[block["symbol"][found]] = first + found
            stack += [((*word, a), children[a]) for a in range(size - 1, -1, -1)]
        return contexts, choices
