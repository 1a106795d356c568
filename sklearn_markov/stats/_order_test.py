"""Testing one Markov order against the next."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._checks import MAX_DEPTH, MAX_SURROGATES, check_choice, check_integer
from .._counts import WordCounts, count_words
from .._encoding import Sequences
from .._kernels.tables import word_entropies
from .._parallel import map_seeds
from .._random import RandomState, draw_seeds
from ._circle import read_data, words_of, wrapped
from ._entropy import require_history, word_entropy
from ._result import MarkovTestResult, at_or_below, ranked
from ._surrogates import SAMPLERS
from ._tables import Tables, redraw

TESTS = ("constrained-prob", "constrained-real", "typical", "chi2")


def order_test(
    x: Any,
    order: int,
    *,
    strategy: str = "constrained-prob",
    n_surrogates: int = 999,
    circular: bool = False,
    stop_after: int | None = None,
    n_jobs: int | None = None,
    random_state: RandomState = None,
    verbose: bool = False,
) -> MarkovTestResult:
    """Test that the data is a Markov chain of an order, against one order more.

    Parameters
    ----------
    x : sequence or collection of sequences
        The data. Sequences are pooled and never joined.
    order : int
        The order under the null hypothesis.
    strategy : str, default="constrained-prob"
        Where the null distribution comes from.

        - ``"constrained-prob"`` redraws the tables of counts with their margins
          fixed. It builds no sequence, so length costs little.
        - ``"constrained-real"`` shuffles the sequences, keeping their words of
          ``order + 1`` symbols. It is exact.
        - ``"typical"`` simulates the fitted chain. It has little power.
        - ``"chi2"`` refers Pearson's statistic to a chi-square distribution scaled
          to its exact mean and variance. It needs no surrogates.
    n_surrogates : int, default=999
        How many surrogates. The p-value is at least ``1 / (n_surrogates + 1)``.
    circular : bool, default=False
        Join the end of each sequence to its start. That invents transitions, which
        matters in short sequences.
    stop_after : int, default=None
        Stop once this many surrogates are as extreme as the data. The p-value is
        still valid, and large ones take far fewer surrogates.
    n_jobs : int, default=None
        How many joblib workers draw surrogates. The result does not depend on it.
    random_state : int, RandomState, Generator or None, default=None
        The seed.
    verbose : bool, default=False
        Show progress.

    Returns
    -------
    MarkovTestResult
        Its ``statistic`` is the conditional entropy h(order + 1), of which low
        values speak against the null; for ``"chi2"``, the plain Pearson statistic.

    Examples
    --------
    >>> from sklearn_markov.stats import order_test
    >>> order_test("aabb" * 50, 1, n_surrogates=99, random_state=0).pvalue
    0.01
    >>> order_test("aabb" * 50, 2, strategy="chi2").pvalue
    1.0
    """
    check_choice("strategy", strategy, TESTS)
    order = check_integer("order", order, 0, MAX_DEPTH - 1)
    check_integer("n_surrogates", n_surrogates, 1, MAX_SURROGATES)
    if stop_after is not None:
        check_integer("stop_after", stop_after, 1)
    _, sequences = read_data(x)
    words = words_of(sequences, order + 1, circular)
    require_history(words, order)
    test = OrderTest(strategy, n_surrogates, circular, stop_after, n_jobs, verbose)
    return test.run(sequences, words, random_state)


@dataclass(frozen=True)
class OrderTest:
    """The settings of a test, checked."""

    strategy: str
    n_surrogates: int
    circular: bool
    stop_after: int | None
    n_jobs: int | None
    verbose: bool

    def run(
        self, sequences: Sequences, words: WordCounts, random_state: RandomState
    ) -> MarkovTestResult:
        """Test the order one below the depth of the words."""
        tables, order = Tables(words), words.depth - 1
        if self.strategy == "chi2":
            return tables.chi2()
        statistic = word_entropy(words)
        label = f"Surrogates of order {order}" if self.verbose else None
        seeds = draw_seeds(random_state, self.n_surrogates)
        if self.strategy == "constrained-prob":

            def entropies(some: np.ndarray) -> np.ndarray:
                cost = tables.nanoseconds_to_redraw
                sums = map_seeds(redraw, (tables.margins,), some, cost, self.n_jobs, label)
                return tables.entropies(np.concatenate(sums))

        else:
            sampler = SAMPLERS[self.strategy](sequences, order, self.circular)
            layout = wrapped(sequences, order + 1) if self.circular else (sequences, None)

            def entropies(some: np.ndarray) -> np.ndarray:
                cost = sampler.nanoseconds_a_symbol * len(sequences.codes)
                task = (sampler, *layout, order + 1)
                parts = map_seeds(_sequence_entropies, task, some, cost, self.n_jobs, label)
                return np.concatenate(parts)

        null = self._draw(entropies, seeds, statistic)
        stopped_early = at_or_below(null, statistic).sum() == self.stop_after
        return ranked(
            statistic, null, tables.df, self.strategy, stopped_early=bool(stopped_early)
        )

    def _draw(
        self,
        entropies: Callable[[np.ndarray], np.ndarray],
        seeds: np.ndarray,
        statistic: float,
    ) -> np.ndarray:
        if self.stop_after is None:
            return entropies(seeds)
        null = np.empty(0)
        while len(null) < len(seeds):
            more = seeds[len(null) : 3 * max(len(null), self.stop_after)]
            null = np.append(null, entropies(more))
            extreme = np.flatnonzero(at_or_below(null, statistic))
            if len(extreme) >= self.stop_after:
                return null[: extreme[self.stop_after - 1] + 1]
        return null


def _sequence_entropies(
    sampler: Callable[[np.ndarray], np.ndarray],
    layout: Sequences,
    sources: np.ndarray | None,
    depth: int,
    seeds: np.ndarray,
) -> np.ndarray:
    rows = sampler(seeds) if sources is None else sampler(seeds).take(sources, axis=1)
    n_cells = 1 << max(layout.size - 1, 1).bit_length() * (depth + 1)
    if n_cells > 4 * rows.shape[1] + 50_000:
        surrogates = (replace(layout, codes=row) for row in rows)
        return np.array([word_entropy(count_words(s, depth)) for s in surrogates])
    entropies = np.empty(len(seeds))
    word_entropies(
        rows, layout.breaks, layout.size, depth, np.zeros(n_cells, np.int32), entropies
    )
    return entropies
