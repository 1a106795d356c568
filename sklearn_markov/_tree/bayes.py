"""The posterior over context trees."""

import heapq
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from .._counting.likelihood import tolerance
from .._counting.words import WordCounts
from .._kernels.automaton import trace
from .._kernels.bayes import TreePrior, average_predictions, weigh
from .._kernels.codes import GAP
from .._kernels.grow import Rule
from .._kernels.keys import Packing
from .._kernels.pruning import cheapest_splits
from .._kernels.scoring import Interpolation
from .._kernels.segments import Sweeper
from .._kernels.sequential import Paths, learnt, unlearn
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
        n_children, stop_at = self._n_children, self._stops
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
    def _n_children(self) -> np.ndarray:
        return np.bincount(self._growth.parent, minlength=len(self._growth.nodes))

    @cached_property
    def _stops(self) -> np.ndarray:
        """The posterior that a node is a context, if reached. Node 0 has no data."""
        stops = np.exp(np.minimum(self._weighted.leaf - self._weighted.evidence, 0))
        stops[0] = math.exp(self._prior.log_stop)
        return stops

    def _children(self, sources: np.ndarray, depth: int) -> np.ndarray:
        """For each older symbol, the grown node that has each child's counts, or 0."""
        grown, size = self._growth.nodes, self._prior.size
        children = np.zeros((len(sources), size + GAP + 1), np.int64)
        firsts = grown["first_child"][sources] * (sources > 0)
        sizes = self._n_children[sources] * (firsts > 0)
        below = concatenated_ranges(firsts, sizes)
        children[np.repeat(np.arange(len(sources)), sizes), grown["symbol"][below]] = below
        # A node that was not grown has one child, with its own counts.
        alone = np.flatnonzero(
            (firsts == 0) & (grown["total"][sources] > 0) & (sources > 0)
        )
        keys = self._words.keys[:, grown["lo"][sources[alone]]]
        children[alone, Packing(size).digit(keys, depth)] = sources[alone]
        return children[:, :size]

    def context_probability(self, word: np.ndarray) -> float:
        """The posterior that some codes, most recent first, are a context."""
        size, max_depth = self._prior[:2]
        if len(word) > max_depth or word.max(initial=0) >= size:
            return 0.0
        source, probability = np.array([1]), 1.0
        for depth, symbol in enumerate(word):
            probability *= 1 - self._stops[source[0]]
            source = self._children(source, depth)[:, symbol]
        return probability * (self._stops[source[0]] if len(word) < max_depth else 1)

    def draw_tree(self, generator: np.random.Generator) -> Tree:
        """A tree from the posterior, with its counts."""
        return self._tree(lambda _, own: generator.random(len(own)) >= self._stops[own])

    def tree_of(self, contexts: list[Word]) -> Tree:
        """The tree with some contexts, with its counts."""
        inner = {word[:depth] for word in contexts for depth in range(len(word))}
        return self._tree(lambda words, _: np.array([word in inner for word in words]))

    def _tree(self, splits: Callable[[list[Word], np.ndarray], np.ndarray]) -> Tree:
        """Build level by level, asking which words to split, given their grown nodes."""
        grown, (size, max_depth, *_) = self._growth.nodes, self._prior
        levels, sources, n_nodes = [grown[:1], grown[1:2]], np.array([1]), 2
        words: list[Word] = [()]
        for depth in range(max_depth):
            parents = np.flatnonzero(splits(words, sources))
            if not len(parents):
                break
            first, n_nodes = n_nodes - len(sources), n_nodes + len(parents) * size
            require_memory(n_nodes * (300 + 24 * size), "A tree", "Use a smaller max_depth")
            sources = self._children(sources[parents], depth).ravel()
            words = [(*words[i], a) for i in parents for a in range(size)]
            level = grown[sources]
            level["parent"], level["depth"] = np.repeat(first + parents, size), depth + 1
            level["symbol"] = np.tile(np.arange(size), len(parents))
            level["end"][sources == 0] = level["start"][sources == 0]
            levels.append(level)
        tree = replace(self._growth, nodes=np.concatenate(levels)).tree(
            np.arange(1, n_nodes)
        )
        return replace(tree, first_counts=self._growth.tree(np.array([1])).first_counts)

    def position_losses(self, codes: np.ndarray, is_scored: np.ndarray) -> np.ndarray:
        """The loss of some of its symbols, each without itself and those after it."""
        grown, weighted = self._growth.nodes, self._weighted
        order, tree, paths = self._paths(codes)
        below = np.bincount(grown["parent"], weighted.evidence, len(grown))
        odds = (weighted.leaf - self._prior.log_split - below)[order]
        odds[np.diff(tree.shape.child_starts) == 0] = np.inf
        paths.deepest[~is_scored] = -1
        return -np.log(unlearn(paths, learnt(tree.counts, tree.totals, odds)))

    def sweeper(self, codes: np.ndarray, scored: slice) -> Sweeper:
        """What it takes to learn any run of some of its symbols, from the prior."""
        _, tree, paths = self._paths(codes)
        odds = np.full(len(tree), self._prior.log_stop - self._prior.log_split)
        odds[np.diff(tree.shape.child_starts) == 0] = np.inf
        state = learnt(0 * tree.counts, np.zeros(len(tree)), odds)
        paths = paths._replace(deepest=paths.deepest[scored])
        return Sweeper(paths, state, state.nodes.copy(), np.empty(len(paths.deepest) + 1))

    def _paths(self, codes: np.ndarray) -> tuple[np.ndarray, Tree, Paths]:
        """All the grown nodes in order, their tree, and the paths of some codes in it."""
        order = 1 + np.argsort(self._growth.nodes["depth"][1:], kind="stable")
        order = order if self._prior.max_depth else order[:1]
        tree = self._growth.tree(order)
        automaton = tree.shape.automaton
        nodes = tree.shape.transition_nodes.astype(np.int32)
        deepest = trace(automaton, codes)[1]
        return order, tree, Paths(tree.size, automaton.parent_transition, nodes, deepest)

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
