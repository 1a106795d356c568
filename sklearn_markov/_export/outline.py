"""The top part of one tree, or of several laid over each other."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np

from .._encoding import label_codes, union_of_alphabets, with_start
from .._models.base import SequenceModel
from .._tree.predict import Contexts
from .._utils.checks import check_integer
from .names import code_names

ABSENT = -1
_SYMBOLS_AT_EACH_END = 10


@dataclass(eq=False)
class Branch:
    """A word that at least one of the trees has."""

    parent: "Branch | None"
    word: tuple[int, ...]  # oldest symbol first; a long one keeps only its ends
    depth: int
    nodes: list[int]  # in each tree, or ABSENT
    suffixes: list[int]  # in each tree, the node of its longest suffix
    is_context: bool  # in any tree
    n_hidden: int = 0  # of its children
    children: list["Branch"] = field(default_factory=list)


class Outline:
    """The most frequent words of some trees, in depth-first order.

    A branch with hidden children counts towards ``max_contexts``, as it stands in
    for the contexts below it.
    """

    def __init__(
        self,
        models: Sequence[SequenceModel],
        max_contexts: int | None,
        max_depth: int | None,
        labels: Any = None,
    ) -> None:
        self.models, self.trees = models, [model._tree for model in models]
        alphabet = union_of_alphabets([model.alphabet_ for model in models])
        self.size, self.symbols = len(alphabet), alphabet.tolist()
        self.names = code_names(alphabet, labels)
        self._codes = [
            label_codes(with_start(m.alphabet_).tolist(), alphabet) for m in models
        ]
        roots = [0] * len(models)
        root = Branch(None, (), 0, roots, roots, self._is_context(roots))
        self._grow(
            root, limit("max_contexts", max_contexts, 1), limit("max_depth", max_depth, 0)
        )
        self.branches: list[Branch] = []
        stack = [root]
        while stack:
            self.branches.append(branch := stack.pop())
            # An opening comes before its siblings.
            branch.children.sort(key=lambda child: (child.word[0] + 1) % len(self.names))
            stack += branch.children[::-1]

    @property
    def is_cut(self) -> bool:
        """Whether some of a tree is left out."""
        return any(branch.n_hidden for branch in self.branches)

    def spell(self, branch: Branch) -> str:
        """A word in the user's symbols, oldest first."""
        names = [self.names[code] for code in branch.word]
        if n_skipped := branch.depth - len(names):
            names.insert(_SYMBOLS_AT_EACH_END, f"[{n_skipped:,} more]")
        return " ".join(names) or "(root)"

    def counts(self, branches: Sequence[Branch]) -> np.ndarray:
        """How often each word of the first tree is in use; if it is cut, how often seen."""
        return np.array([self._count(0, branch) for branch in branches])

    def lacks_data(self, k: int, branch: Branch) -> bool:
        """Whether tree ``k`` has a word, but never used it."""
        return not (
            branch.nodes[k] == ABSENT or self.trees[k].is_stated or self._count(k, branch)
        )

    def _count(self, k: int, branch: Branch) -> float:
        tree, node = self.trees[k], branch.nodes[k]
        counts = tree.counts if branch.n_hidden else tree.counts_in_use
        return float(counts[slice(*tree.shape.starts[node : node + 2])].sum())

    def distributions(self, k: int, branches: Sequence[Branch]) -> np.ndarray:
        """What tree ``k`` predicts after each word, over the symbols of all trees."""
        nodes = np.array([branch.suffixes[k] for branch in branches])
        # A cut branch pools all that follows its word, as for a truncated history.
        is_cut = [branch.n_hidden > 0 and branch.nodes[k] != ABSENT for branch in branches]
        own = self.models[k]._structure().distributions(Contexts(nodes, np.array(is_cut)))
        rows = np.zeros((len(nodes), self.size))
        rows[:, self._codes[k][:-1]] = own
        return rows

    def _grow(self, branch: Branch, max_contexts: float, max_depth: float) -> None:
        waiting: list[tuple[float, int, Branch, int, list[int]]] = []
        arrival, n_contexts = count(), 1
        while True:
            children = self._children(branch)
            branch.n_hidden = len(children)
            if branch.depth < max_depth:
                for code, nodes in children.items():
                    entry = (-self._frequency(nodes), next(arrival), branch, code, nodes)
                    heapq.heappush(waiting, entry)
            while waiting:
                *_, parent, code, nodes = heapq.heappop(waiting)
                # The last child of a word that is no context takes over its place.
                cost = parent.is_context or parent.n_hidden > 1
                if n_contexts + cost <= max_contexts:
                    break
            else:
                return
            n_contexts += cost
            branch = self._attach(parent, code, nodes)

    def _attach(self, parent: Branch, code: int, nodes: list[int]) -> Branch:
        word = (code, *parent.word)
        if len(word) > 2 * _SYMBOLS_AT_EACH_END:
            word = word[:_SYMBOLS_AT_EACH_END] + word[-_SYMBOLS_AT_EACH_END:]
        suffixes = list(map(max, nodes, parent.suffixes))
        is_context = self._is_context(nodes)
        child = Branch(parent, word, parent.depth + 1, nodes, suffixes, is_context)
        parent.children.append(child)
        parent.n_hidden -= 1
        return child

    def _children(self, branch: Branch) -> dict[int, list[int]]:
        """For each older symbol, the node that it leads to in each tree."""
        children: dict[int, list[int]] = {}
        for k, (tree, node) in enumerate(zip(self.trees, branch.nodes, strict=True)):
            if node != ABSENT:
                for child in range(*tree.shape.child_starts[node : node + 2]):
                    code = int(self._codes[k][tree.shape.symbol[child]])
                    children.setdefault(code, [ABSENT] * len(self.trees))[k] = child
        return children

    def _is_context(self, nodes: list[int]) -> bool:
        pairs = zip(self.trees, nodes, strict=True)
        return any(node != ABSENT and not tree.shape.complete[node] for tree, node in pairs)

    def _frequency(self, nodes: list[int]) -> float:
        """A stated tree has no counts, so its words are taken as equally likely."""
        return max(
            float(tree.size) ** -int(tree.shape.depth[node])
            if tree.is_stated
            else tree.totals[node] / tree.totals[0]
            for tree, node in zip(self.trees, nodes, strict=True)
            if node != ABSENT
        )


def limit(name: str, value: Any, low: int) -> float:
    """Check a limit, of which None means that there is none."""
    return math.inf if value is None else check_integer(name, value, low)


def most_probable(probabilities: np.ndarray, most: float) -> np.ndarray:
    """The codes of the likeliest symbols: in alphabet order if that is all of them."""
    if len(probabilities) <= most:
        return np.arange(len(probabilities))
    return np.argsort(-probabilities, kind="stable")[: int(most)]
