"""The posterior over context trees."""

import heapq
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from .._counting.words import WordCounts
from .._kernels.bayes import WEIGHED, mark_map_tree, spread_posterior, weigh
from .._kernels.machine import Mixture
from .grow import grow
from .predict import Predictor
from .select import tolerance
from .tree import Tree

Word = tuple[int, ...]  # codes, most recent symbol first


class Prior(NamedTuple):
    """A node above ``max_depth`` is a context with probability ``beta``."""

    max_depth: int
    beta: float | None

    def logs(self, size: int) -> tuple[float, float]:
        """Of stopping and of splitting: the default beta rounds to 1 at 55 symbols."""
        if self.beta is not None:
            return math.log(self.beta), math.log1p(-self.beta)
        log_split = (1 - max(size, 2)) * math.log(2)
        return math.log1p(-math.exp(log_split)), log_split


class Posterior:
    """All trees, weighed. Only prediction needs the ``whole`` tree of the data."""

    def __init__(self, words: WordCounts, prior: Prior, *, whole: bool = False) -> None:
        self._prior, self._size = prior, words.size
        self._growth = grow(words, max_depth=prior.max_depth, min_rows=1 if whole else 2)
        nodes = self._growth.nodes
        self.n_symbols = float(nodes[1]["total"])
        self._margin = tolerance(self.n_symbols)
        self._weighed = np.empty(len(nodes), WEIGHED)
        bases = np.array([[0.5], [words.size / 2]])
        rising = gammaln(bases + np.arange(256)) - gammaln(bases)
        weigh(
            nodes, self._growth.entries, words.size, prior.max_depth,
            *prior.logs(words.size), rising, self._weighed,
        )  # fmt: skip
        leaf, self.log_evidence, best_split = self._weighed[1].item()
        self.map_log_posterior = min(max(leaf, best_split) - self.log_evidence, 0.0)

    def map_tree(self) -> Tree:
        """The most probable tree, with the contexts that never occur."""
        nodes = self._growth.nodes
        keep = np.zeros(len(nodes), bool)
        mark_map_tree(nodes, self._weighed, self._margin, keep)
        order = self._growth.breadth_first(keep)
        order = order[nodes["symbol"][order] < self._size]
        return self._growth.tree(order, splits_fully=True).with_all_children()

    def predictor(self) -> Predictor:
        """The average of the predictions of all trees."""
        is_allowed = self._growth.nodes["depth"] <= self._prior.max_depth
        order = self._growth.breadth_first(is_allowed)
        tree = self._growth.tree(order, splits_fully=True)
        weighed = self._weighed.take(order)
        stops = np.exp(np.minimum(weighed["leaf"] - weighed["evidence"], 0))
        coefficient, uniform, beyond = np.empty((3, len(tree)))
        spread_posterior(
            tree.parent, stops, tree.totals, tree.size, coefficient, uniform, beyond
        )
        own = coefficient[tree.entry_nodes] * tree.counts
        inherits = (tree.depth > 0).astype(float)
        owns, flat, scale = (
            np.array([row, row]) for row in (own, uniform + beyond, inherits)
        )
        return Predictor(tree, Mixture(owns, own, flat, scale, inherits))

    def top_trees(self, k: int) -> Iterator[tuple[float, list[Word]]]:
        """Log posteriors and contexts of the most probable trees, best first.

        Every tree is the best one with some choices reversed, each at a known loss.
        Reversing only choices that come after the last one lists each tree once.
        """
        queue: list[tuple[float, tuple[Word, ...]]] = [(0.0, ())]
        for _ in range(k):
            if not queue:
                return
            loss, reversed_words = heapq.heappop(queue)
            contexts, choices = self._unfold(set(reversed_words))
            yield self.map_log_posterior - loss, sorted(contexts, key=len)
            later = [c for c in choices if not reversed_words or c[1] > reversed_words[-1]]
            for extra, word in heapq.nsmallest(k, later):
                heapq.heappush(queue, (loss + extra, (*reversed_words, word)))

    def _unfold(
        self, reversed_words: set[Word]
    ) -> tuple[list[Word], list[tuple[float, Word]]]:
        """The contexts of a tree, and the loss from reversing each of its choices."""
        nodes, size, max_depth = self._growth.nodes, self._size, self._prior.max_depth
        log_stop, log_split = self._prior.logs(size)
        contexts, choices = [], []
        stack: list[tuple[Word, int]] = [((), 1)]
        while stack:
            word, index = stack.pop()
            if len(word) == max_depth:
                contexts.append(word)
                continue
            if index:
                leaf, _, split = self._weighed[index].item()
            else:  # no data: only the prior speaks
                leaf = log_stop
                split = log_split + size * log_stop * (len(word) + 1 < max_depth)
            choices.append((abs(split - leaf), word))
            if (split > leaf + self._margin) == (word in reversed_words):
                contexts.append(word)
                continue
            children = np.zeros(size + 1, np.int64)
            if index and (first := nodes[index]["first_child"]):
                block = nodes[first : first + size + 1]
                found = np.flatnonzero(block["parent"] == index)
                children[block["symbol"][found]] = first + found
            stack += [((*word, a), children[a]) for a in range(size - 1, -1, -1)]
        return contexts, choices
