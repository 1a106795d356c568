"""Testing one Markov order against the next."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._counting.words import WordCounts, count_words
from .._encoding import Sequences
from .._kernels.dense import TableLayout, conditional_entropies
from .._utils.checks import MAX_DEPTH, MAX_SURROGATES, check_choice, check_integer
from .._utils.parallel import map_seeds
from .._utils.random import RandomState, draw_seeds
from .circle import read_data, words_of, wrapped
from .entropy import require_history, word_entropy
from .observations import Observations, warn_of_copies
from .result import MarkovTestResult, at_or_below, ranked
from .surrogates import SAMPLERS
from .tables import Cells, TableEntropies, Tables, WeightedEntropies, observations

TESTS = ("constrained-prob", "constrained-real", "typical", "chi2")


def order_test(
    x: Any,
    order: int,
    *,
    sample_weight: Any = None,
    weight_kind: str = "auto",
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
        Strings of several characters are sequences, so one sequence of words is
        ``[x]``. Sequences are pooled and never joined.
    order : int
        The order under the null hypothesis.
    sample_weight : array-like of shape (n_sequences,), default=None
        The weight of each sequence.
    weight_kind : {"auto", "frequency", "sampling"}, default="auto"
        Whether the :ref:`weights <weights>` repeat sequences, or are sampling weights,
        whose scale has no effect. ``"auto"`` takes whole numbers for repeats.
    strategy : str, default="constrained-prob"
        Where the null distribution comes from.

        - ``"constrained-prob"`` redraws the tables of counts with their margins
          fixed. It builds no sequence, so length costs little, except
          with sampling weights.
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

    References
    ----------
    van der Heyden, Diks, Hoekstra and DeGoede (1997). Estimating the Markov order of
    symbolic sequences using surrogate data.

    Examples
    --------
    >>> from sklearn_markov.stats import order_test
    >>> order_test("aabb" * 50, 1, n_surrogates=99, random_state=0).pvalue
    0.01
    >>> order_test("aabb" * 50, 2, strategy="chi2").pvalue
    1.0
    """
    test = OrderTest(strategy, n_surrogates, circular, stop_after, n_jobs, verbose)
    data = Observations.of(read_data(x, sample_weight)[1], weight_kind)
    result = test.run_checked(data, order, random_state)
    warn_of_copies(result, data, lambda other: test.run_checked(other, order, random_state))
    return result


@dataclass(frozen=True)
class OrderTest:
    """The settings of a test."""

    strategy: str
    n_surrogates: int
    circular: bool
    stop_after: int | None
    n_jobs: int | None
    verbose: bool

    def run_checked(
        self, data: Observations, order: int, random_state: RandomState
    ) -> MarkovTestResult:
        """Check the settings, count the words, and test an order."""
        check_choice("strategy", self.strategy, TESTS)
        order = check_integer("order", order, 0, MAX_DEPTH - 1)
        check_integer("n_surrogates", self.n_surrogates, 1, MAX_SURROGATES)
        if self.stop_after is not None:
            check_integer("stop_after", self.stop_after, 1)
        data.require_whole()
        words = words_of(data.sequences, order + 1, self.circular)
        require_history(words, order)
        if data.sequences.weights is not None and self.strategy in SAMPLERS:
            data = data._replace(sequences=data.written_out())
        return self.run(data, words, random_state)

    def run(
        self, data: Observations, words: WordCounts, random_state: RandomState
    ) -> MarkovTestResult:
        """Test the order one below the depth of the words.

        For a strategy that draws sequences, repeats must be written out.
        """
        tables = Tables(Cells.of(words))
        order = words.depth - 1
        (sequences, is_sampled) = data
        counted = (
            wrapped(sequences, words.depth)[0]
            if self.circular and is_sampled
            else sequences
        )
        if self.strategy == "chi2":
            return (
                tables.effective(*observations(words, counted)) if is_sampled else tables
            ).chi2()
        statistic = word_entropy(words)
        draw: TableEntropies | WeightedEntropies | _SequenceEntropies
        if self.strategy in SAMPLERS:
            draw = _SequenceEntropies(self.strategy, sequences, order, self.circular)
        elif is_sampled:
            draw = tables.weighted_sampler(*observations(words, counted), statistic)
        else:
            draw = tables.sampler()
        seeds = draw_seeds(random_state, self.n_surrogates)
        null = np.empty(0)
        while len(null) < len(seeds):
            # Rounds that triple in size waste few draws beyond the stopping point.
            end = 3 * max(len(null), self.stop_after or len(seeds))
            more = seeds[len(null) : end]
            label = self._label(order, len(null), len(more))
            parts = map_seeds(draw, (), more, draw.nanoseconds, self.n_jobs, label)
            null = np.concatenate([null, *parts])
            extreme = np.flatnonzero(at_or_below(null, statistic))
            if self.stop_after and len(extreme) >= self.stop_after:
                null = null[: extreme[self.stop_after - 1] + 1]
                return ranked(
                    statistic, null, tables.df, self.strategy, n_planned=len(seeds)
                )
        return ranked(statistic, null, tables.df, self.strategy)

    def _label(self, order: int, n_done: int, n_more: int) -> str | None:
        if not self.verbose:
            return None
        if n_more == self.n_surrogates:
            return f"Surrogates of order {order}"
        return (
            f"Surrogates of order {order} ({n_done + 1:,} to {n_done + n_more:,} of at "
            f"most {self.n_surrogates:,})"
        )


class _SequenceEntropies:
    """Draws a sequence for each seed, and gives its entropy at the next order."""

    def __init__(
        self, strategy: str, sequences: Sequences, order: int, circular: bool
    ) -> None:
        self._sampler = SAMPLERS[strategy](sequences, order, circular)
        self._depth = order + 1
        self._sources: np.ndarray | None
        self._layout, self._sources = (
            wrapped(sequences, self._depth) if circular else (sequences, None)
        )
        length = len(self._layout.codes)
        self._table = TableLayout.of(sequences.size, self._depth)
        fits = self._table.n_cells <= 4 * length + 50_000
        self._is_dense = fits and sequences.weights is None
        counting = 2 * self._table.n_cells if self._is_dense else 100_000 + 30 * length
        self.nanoseconds = self._sampler.nanoseconds_a_symbol * length + counting

    def __call__(self, seeds: np.ndarray) -> np.ndarray:
        rows, layout = self._sampler(seeds), self._layout
        if self._sources is not None:
            rows = rows.take(self._sources, axis=1)
        if not self._is_dense:
            surrogates = (replace(layout, codes=row) for row in rows)
            return np.array([word_entropy(count_words(s, self._depth)) for s in surrogates])
        return conditional_entropies(rows, layout.breaks, self._table)
