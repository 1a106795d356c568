"""The transitions that best tell each class from its closest rival."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .._encoding import Sequences, code_dtype
from .._kernels.codes import GAP
from .._kernels.sketch import fingerprints
from .._tree.shape import Shape
from .._utils.ranges import members_of
from .base import SequenceModel

CANDIDATES_A_CLASS = 5_000  # a rarer transition seldom scores, and each must be spelt out

# For some rows, a function from a class to its probabilities of them.
Rater = Callable[[np.ndarray], Callable[[int], np.ndarray]]


class Candidates(NamedTuple):
    """Frequent transitions of each class, a row each, sorted by class."""

    owners: np.ndarray
    transitions: np.ndarray  # in the shape of the class
    frequency: np.ndarray  # per symbol of the class
    own: np.ndarray  # the probability in the class
    rival: np.ndarray  # and the highest in another

    @classmethod
    def of(
        cls, transitions: list[np.ndarray], frequencies: list[np.ndarray]
    ) -> "Candidates":
        """From those of each class, with probabilities still to fill in."""
        owners = np.repeat(np.arange(len(transitions)), list(map(len, transitions)))
        columns = map(np.concatenate, (transitions, frequencies))
        return cls(owners, *columns, *np.zeros((2, len(owners))))

    def score(self, rows: np.ndarray) -> np.ndarray:
        """The frequency of some rows times their log-ratio."""
        ratios = self.own[rows].clip(np.finfo(float).tiny) / self.rival[rows].clip(
            np.finfo(float).tiny
        )
        return self.frequency[rows] * np.log(ratios)

    def best(self, rows: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
        """Of some rows, each class's n of highest positive score, and their ranks."""
        rows = rows[self.score(rows) > 0]
        rows = rows[np.lexsort((-self.score(rows), self.owners[rows]))]
        ranks = np.arange(len(rows)) - self.owners[rows].searchsorted(self.owners[rows])
        return rows[ranks < n], ranks[ranks < n]

    def table(
        self, n: int, shapes: list[Shape], classes: np.ndarray, alphabet: np.ndarray
    ) -> dict[str, np.ndarray]:
        """The columns of ``top_contexts``."""
        rows, _ = self.best(np.arange(len(self.owners)), n)
        cuts = self.owners[rows].searchsorted(range(1, len(classes)))
        pairs = list(zip(shapes, np.split(self.transitions[rows], cuts), strict=True))
        contexts = [shape.words(shape.transition_nodes[t], alphabet) for shape, t in pairs]
        return {
            "class": classes[self.owners[rows]],
            "context": np.concatenate(contexts),
            "symbol": alphabet[np.concatenate([shape.followers[t] for shape, t in pairs])],
            "probability": self.own[rows],
            "rival_probability": self.rival[rows],
            "score": self.score(rows),
        }


def most_frequent(counts: np.ndarray, most: int) -> np.ndarray:
    """Where the largest positive counts are."""
    return np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))]


def rated_candidates(
    models: Sequence[SequenceModel], most: int, n: int
) -> tuple[Candidates, list[Shape]]:
    """Each model's ``most`` frequent transitions, rated to find n, and its shape."""
    trees = [model._tree.without_openings for model in models]
    chosen = [most_frequent(tree.counts, most) for tree in trees]
    pairs = list(zip(trees, chosen, strict=True))
    words = _spelled([(tree.shape, own) for tree, own in pairs], models[0].alphabet_)
    prints = fingerprints(words.codes, np.arange(words.size + GAP + 1), words.offsets)

    def rater(rows: np.ndarray) -> Callable[[int], np.ndarray]:
        _, firsts, inverse = np.unique(prints[rows], True, True)
        distinct = words.take(rows[firsts])
        last = distinct.offsets[1:] - 1
        return lambda k: np.exp(models[k]._predictor().score_positions(distinct)[last])[
            inverse
        ]

    frequencies = [tree.counts[own] / max(tree.n_symbols, 1e-300) for tree, own in pairs]
    candidates = Candidates.of(chosen, frequencies)
    rate_by_models(candidates, rater, len(trees), n)
    return candidates, [tree.shape for tree in trees]


def _spelled(parts: list[tuple[Shape, np.ndarray]], alphabet: np.ndarray) -> Sequences:
    """Some transitions of some shapes, each as a gap, its context and its symbol."""
    spelled = [
        (*shape.spell(shape.transition_nodes[chosen]), shape.followers[chosen])
        for shape, chosen in parts
    ]
    codes, lengths, symbols = map(np.concatenate, zip(*spelled, strict=True))
    ends, gap = np.cumsum(lengths), len(alphabet) + GAP
    tails = np.column_stack((symbols, np.full(len(ends), gap)))
    codes = np.insert(codes, np.append(0, np.repeat(ends, 2)), np.append(gap, tails))
    offsets = np.append(0, np.cumsum(lengths + 2))
    return Sequences(codes.astype(code_dtype(len(alphabet))), offsets, alphabet)


def rate_by_models(candidates: Candidates, rater: Rater, n_classes: int, n: int) -> None:
    """Fill in the probabilities, as far as it takes to find each class's best n.

    Each rival met can only lower a score. So a row is dropped once it is below the
    n-th best of its class, and few rows ever meet all the classes.
    """
    owners, everyone = candidates.owners, range(n_classes)
    for k, rows in enumerate(members_of(owners, n_classes)):
        candidates.own[rows] = rater(rows)(k)

    def meet(rows: np.ndarray, rivals: range) -> None:
        rate, highest, own_class = rater(rows), candidates.rival[rows], owners[rows]
        for k in rivals:
            np.maximum(highest, rate(k), out=highest, where=own_class != k)
        candidates.rival[rows] = highest

    rows, settled, n_met = np.arange(len(owners)), np.empty(0, np.int64), 0
    least = np.full(n_classes, np.finfo(float).tiny)
    while n_met < n_classes and len(rows):
        meet(rows, rivals := everyone[n_met : 4 * n_met + 4])
        n_met += len(rivals)
        meet(promising := candidates.best(rows, n)[0], everyone[n_met:])
        settled, ranks = candidates.best(np.union1d(settled, promising), n)
        least[owners[settled[ranks == n - 1]]] = candidates.score(settled[ranks == n - 1])
        rows = np.setdiff1d(rows, promising, assume_unique=True)
        rows = rows[candidates.score(rows) >= least[owners[rows]]]


def rate_by_counts(candidates: Candidates, counts: csr_array, contexts: np.ndarray) -> None:
    """Fill in the probabilities from counts by term and class, given each word's context.

    One observation's worth of the pooled estimate keeps rare contexts modest.
    """
    words, row_of = np.unique(candidates.transitions, return_inverse=True)
    totals, chances = counts.sum(axis=1), counts[words]
    pooled = totals[words] / totals[contexts[words]]
    of_entry = np.repeat(np.arange(len(words)), np.diff(chances.indptr))
    visits = counts[contexts[words[of_entry]], chances.indices]
    chances.data = (chances.data + pooled[of_entry]) / (visits + 1)
    candidates.own[:] = chances[row_of, candidates.owners]

    # Of the classes that lack a word, the likeliest has met its context least.
    distinct, context_of = np.unique(contexts[candidates.transitions], return_inverse=True)
    shares = counts[distinct]
    shares.data = 1 / (shares.data + 1)
    is_universal = np.diff(shares.indptr)[context_of] == counts.shape[1]
    lacking = np.where(
        is_universal, _highest_other(shares, context_of, candidates.owners), 1
    )
    having = _highest_other(chances, row_of, candidates.owners)
    candidates.rival[:] = np.maximum(having, pooled[row_of] * lacking)


def _highest_other(matrix: csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """For some entries, the highest other one in their row, or 0."""
    firsts = matrix.indptr[:-1]
    of_entry = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    falling = np.append(matrix.data[np.lexsort((-matrix.data, of_entry))], 0)
    seconds = np.where(np.diff(matrix.indptr) > 1, falling[firsts + 1], 0)
    is_highest = matrix[rows, columns] == falling[firsts[rows]]
    return np.where(is_highest, seconds[rows], falling[firsts[rows]])
