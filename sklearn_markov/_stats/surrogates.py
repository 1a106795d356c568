"""Surrogate sequences that keep the memory of the data up to an order."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._counting.words import count_words
from .._encoding import Sequences, like, read_rows
from .._kernels.automaton import trace
from .._kernels.codes import UNSEEN
from .._kernels.euler import build_graph, draw_paths
from .._tree.full import full_tree
from .._tree.smooth import smooth
from .._utils.checks import (
    MAX_DEPTH,
    MAX_SURROGATES,
    check_choice,
    check_integer,
    require_memory,
)
from .._utils.parallel import map_seeds
from .._utils.random import RandomState, draw_seeds
from .circle import read_data, words_of, wrapped


class Shuffler:
    """Draws uniformly among the sequences with the same opening and the same words."""

    nanoseconds_a_symbol = 8

    def __init__(self, sequences: Sequences, order: int, circular: bool) -> None:
        self._kept = None
        if circular:
            sequences, sources = wrapped(sequences, order)
            self._kept = np.unique(sources, return_index=True)[1]
        self._codes, spans = sequences.codes, _spans_after(sequences, order)
        tree = full_tree(count_words(sequences, order or 1), order)
        nodes, _ = trace(tree.shape.automaton, self._codes)
        self._graph = build_graph(self._codes, spans, nodes, has_memory=order > 0)

    def __call__(self, seeds: np.ndarray) -> np.ndarray:
        rows = draw_paths(self._graph, self._codes, seeds)
        return rows if self._kept is None else rows.take(self._kept, axis=1)


class Simulator:
    """Draws from the fitted chain. A word seen only last falls back on a shorter one."""

    nanoseconds_a_symbol = 20

    def __init__(self, sequences: Sequences, order: int, circular: bool) -> None:
        # Ranking symbols by first appearance makes a draw independent of their names.
        codes = sequences.codes
        firsts = np.full(sequences.size + UNSEEN, len(codes))
        np.minimum.at(firsts, codes, np.arange(len(codes)))
        firsts[sequences.size :] = len(codes) + np.arange(1, 3)  # breaks keep their codes
        self._by_rank = np.argsort(firsts).astype(codes.dtype)
        ranks = np.argsort(self._by_rank).astype(codes.dtype)
        ranked = replace(sequences, codes=ranks[codes])
        tree = full_tree(words_of(ranked, order or 1, circular), order)
        self._predictor = smooth(tree, 0.0)
        self._codes, self._spans = ranked.codes, _spans_after(sequences, order)

    def __call__(self, seeds: np.ndarray) -> np.ndarray:
        rows = np.tile(self._codes, (len(seeds), 1))
        self._predictor.redraw(rows, self._spans, seeds)
        return self._by_rank[rows]


SAMPLERS: dict[str, type[Shuffler] | type[Simulator]] = {
    "constrained-real": Shuffler,
    "typical": Simulator,
}


def make_surrogates(
    x: Any,
    order: int,
    *,
    strategy: str = "constrained-real",
    n_surrogates: int = 1,
    circular: bool = False,
    n_jobs: int | None = None,
    random_state: RandomState = None,
    verbose: bool = False,
) -> list[Any]:
    """Draw sequences that share the data's memory up to an order, and no more.

    Each sequence, and each stretch between gaps, keeps its length and its first
    ``order`` symbols.

    Parameters
    ----------
    x : sequence or collection of sequences
        Strings of several characters are sequences, so one sequence of words is
        ``[x]``.
    order : int
        The order to keep.
    strategy : {"constrained-real", "typical"}, default="constrained-real"
        ``"constrained-real"`` shuffles each sequence on its own, exactly uniformly
        among those with the same counts of words of ``order + 1`` symbols.
        ``"typical"`` simulates the chain fitted to all of them.
    n_surrogates : int, default=1
        How many to draw.
    circular : bool, default=False
        Count words as if the end of each sequence joined its start.
    n_jobs : int, default=None
        How many joblib workers draw. The result does not depend on it.
    random_state : int, RandomState, Generator or None, default=None
        The seed.
    verbose : bool, default=False
        Show progress.

    Returns
    -------
    list
        The surrogates, each in the symbols and the shape of ``x``.

    Examples
    --------
    >>> from sklearn_markov.stats import make_surrogates
    >>> sorted(set(make_surrogates("abacada", 1, n_surrogates=99, random_state=0)))
    ['abacada', 'abadaca', 'acabada', 'acadaba', 'adabaca', 'adacaba']
    """
    if strategy == "constrained-prob":
        raise ValueError(
            "strategy='constrained-prob' makes tables of counts, not sequences. Use it "
            "in order_test, or use 'constrained-real' here."
        )
    check_choice("strategy", strategy, SAMPLERS)
    order = check_integer("order", order, 0, MAX_DEPTH)
    n_surrogates = check_integer("n_surrogates", n_surrogates, 1, MAX_SURROGATES)
    read = read_rows(x, allow_bare=True)
    batch, sequences = read_data(read[0], allow_bare=False)
    require_memory(
        n_surrogates
        * ((4 if batch.is_text else 10) * int(batch.bounds[-1]) + 128 * len(sequences)),
        f"Holding {n_surrogates:,} surrogates",
        "Draw fewer at a time",
    )
    sampler = SAMPLERS[strategy](sequences, order, circular)
    seeds = draw_seeds(random_state, n_surrogates)
    cost = sampler.nanoseconds_a_symbol * len(sequences.codes)
    batches = map_seeds(sampler, (), seeds, cost, n_jobs, "Surrogates" if verbose else None)
    return like(x, read, batch, sequences, batches)


def _spans_after(sequences: Sequences, order: int) -> np.ndarray:
    """For each run, the positions after its first ``order`` symbols, if it has any."""
    spans = np.column_stack((sequences.breaks[:-1] + 1 + order, sequences.breaks[1:]))
    return spans[spans[:, 0] < spans[:, 1]]
