"""Looking for the best of EM's many local optima."""

from operator import attrgetter
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from .._kernels.em import Run, SequenceCounts, run_em
from .._utils.parallel import map_seeds

_LOOSENESS = 100  # a trial stops this many times sooner than the run that is kept
_TRIAL_ITERATIONS = 6  # after which the best sixth of the restarts go on
_TEMPERATURES = (10, 3)
_objective = attrgetter("objective")


class Search(NamedTuple):
    """The counts and the settings of a fit."""

    data: SequenceCounts
    max_iter: int
    tolerance: float

    def best(
        self, n_components: int, seeds: np.ndarray, n_jobs: int | None, progress: str | None
    ) -> Run:
        """The best of a restart for each seed, improved by moving components."""
        if n_components == 1:
            return self.run(np.ones((len(self.data.weights), 1)))
        cost = 30.0 * n_components * (len(self.data.counts) + 5 * len(self.data.symbols))
        brief = self._replace(max_iter=min(self.max_iter, _TRIAL_ITERATIONS))
        trials = map_seeds(
            brief._objectives, (n_components,), seeds, cost / 4, n_jobs, progress
        )
        ranks = np.argsort(-np.concatenate(trials), kind="stable")
        promising = seeds[ranks[: max(len(seeds) // 6, 2)]]
        runs = map_seeds(self._best_restart, (n_components,), promising, cost, n_jobs)
        best, generator = max(runs, key=_objective), np.random.default_rng(seeds)
        for _ in range(n_components * (n_components > 2)):
            moved = self._with_best_split(self._without_weakest(best), generator)
            if moved.objective <= best.objective + _LOOSENESS * self.tolerance:
                break
            best = moved
        for temperature in _TEMPERATURES:
            best = max(best, self._annealed(best, temperature), key=_objective)
        return best

    def run(self, start: np.ndarray, looseness: float = 1) -> Run:
        """EM from some responsibilities."""
        return run_em(self.data, start, self.max_iter, looseness * self.tolerance)

    def _objectives(self, n_components: int, seeds: np.ndarray) -> list[float]:
        return [self._restart(n_components, seed).objective for seed in seeds]

    def _best_restart(self, n_components: int, seeds: np.ndarray) -> Run:
        return max((self._restart(n_components, seed) for seed in seeds), key=_objective)

    def _restart(self, n_components: int, seed: int) -> Run:
        start = np.random.default_rng(seed).dirichlet(
            np.ones(n_components), len(self.data.weights)
        )
        return self.run(start, _LOOSENESS)

    def _annealed(self, run: Run, temperature: float) -> Run:
        """Let doubtful sequences move, by scoring each for a while as if shorter."""
        counts, weights = self.data.counts / temperature, self.data.weights * temperature
        hot = Search(
            self.data._replace(counts=counts, weights=weights), _TRIAL_ITERATIONS, 0.0
        )
        return self.run(hot.run(run.responsibilities).responsibilities, _LOOSENESS)

    def _without_weakest(self, run: Run) -> np.ndarray:
        """The responsibilities without the component that the others best make up for."""
        losses = -self.data.weights @ np.log((1 - run.responsibilities).clip(1e-13))
        return softmax(np.delete(run.scores, losses.argmin(), axis=1), axis=1)

    def _with_best_split(self, shares: np.ndarray, generator: np.random.Generator) -> Run:
        starts = (self._split(shares, k, generator) for k in range(shares.shape[1]))
        return max((self.run(start, _LOOSENESS) for start in starts), key=_objective)

    def _split(
        self, shares: np.ndarray, k: int, generator: np.random.Generator
    ) -> np.ndarray:
        """Divide a component along a direction in which its sequences differ much.

        From a random division EM would stay put, as each sequence favours its own counts.
        """
        data, n = self.data, len(shares)
        matrix = csr_array((data.counts, data.columns, data.starts), (n, len(data.symbols)))
        firsts, lengths = data.context_starts[:-1], np.diff(data.context_starts)
        weights, transposed = shares[:, k] * data.weights, matrix.T

        def by_context(values: np.ndarray) -> np.ndarray:
            return np.repeat(np.add.reduceat(values, firsts), lengths)

        counts = transposed @ weights + 0.5
        chances, sides = counts / by_context(counts), generator.standard_normal(n)
        for _ in range(3):  # the power method, on residuals that are scaled and damped
            tilts = transposed @ (weights * sides) / counts
            sides = np.sign(matrix @ (tilts - by_context(tilts * chances)))
        moved = shares[:, k] * (0.5 + 0.49 * sides)
        shares = np.column_stack((shares, moved))
        shares[:, k] -= moved
        return shares
