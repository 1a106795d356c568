"""The posterior over the cuts of a sequence, each segment with its own Bayesian tree.

Cut t lies before the t-th of the n scored symbols. Every cut can end a segment. On a long
sequence only some, the sources, can begin one, and each stands for those around it.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from .._kernels import segments
from .._kernels.segments import Sweeper

_EXACT_LENGTH = 2_000
_LEAST_SOURCES, _SOURCE_SYMBOLS = 40, 400_000
_NARROWEST_WINDOW, _N_WINDOWS = 16, 12
_MOST_ROUNDS = 12
# Where data says little, all numbers of cuts are about as probable, and 0 is one of many.
_LEAST_ODDS = 10
_TINY = -1e300  # a logarithm of 0 that can be subtracted from itself


class Changes(NamedTuple):
    """The best cuts, and the posterior of each number of cuts and of each cut."""

    cuts: np.ndarray
    posterior: np.ndarray
    probabilities: np.ndarray


class _Sources(NamedTuple):
    cuts: np.ndarray
    log_weights: np.ndarray  # of how many cuts each stands for


def find_cuts(forward: Sweeper, max_changes: int) -> Changes:
    """Sum over segmentations: exactly if that is quick, or else by refining sources."""
    n = len(forward.paths.deepest)
    most, posterior = min(max_changes, n - 1), np.zeros(max_changes + 1)
    problem = _Problem(forward, most)
    if n <= _EXACT_LENGTH or most <= 1:
        candidates = np.arange(1, n)
        sums = problem.sums(_Sources(candidates, np.zeros(n - 1)))
    else:
        candidates, sums = _refined(problem, max(_LEAST_SOURCES, _SOURCE_SYMBOLS // n))
    posterior[: most + 1] = sums.posterior
    is_shown = posterior.max() >= _LEAST_ODDS * posterior[0]
    cuts = problem.best_cuts(candidates, int(posterior.argmax()) * bool(is_shown))
    return Changes(cuts, posterior, sums.marginals(sums.posterior[1:]).clip(max=1))


class _Sums(NamedTuple):
    """Log weights by cut and by the number of other cuts on each side, and their totals."""

    before: np.ndarray
    after: np.ndarray
    by_role: np.ndarray
    totals: np.ndarray  # by the number of cuts, with its prior

    @property
    def posterior(self) -> np.ndarray:
        """The probability of each number of cuts, from 0."""
        return softmax(self.totals)

    def marginals(self, shares: np.ndarray) -> np.ndarray:
        """The probability of each cut, if each number of cuts from 1 had some share."""
        out = np.zeros(len(self.before))
        segments.convolve(self.before, self.after, self.by_role, shares, out)
        return out


class _Problem:
    """A sequence, which can be swept from either end."""

    def __init__(self, forward: Sweeper, most: int) -> None:
        backward = forward.paths._replace(deepest=forward.paths.deepest[::-1].copy())
        self.forward, self.backward = forward, forward._replace(paths=backward)
        self.n, self.most = len(backward.deepest), most
        self.log_lengths = np.log(np.arange(self.n + 1) + 1.0)
        self.log_priors = -np.array([_log_normaliser(self.n, k) for k in range(most + 1)])
        self.running = self.evidence(forward, 0, self.n)

    def evidence(self, sweeper: Sweeper, lo: int, hi: int) -> np.ndarray:
        """The log evidence of the segments from ``lo``, by their length."""
        segments.sweep(sweeper, lo, hi)
        return sweeper.logs[: hi - lo + 1].copy()

    def sums(self, sources: _Sources) -> _Sums:
        """Forward and backward, through some sources."""
        mirrored = _Sources(self.n - sources.cuts[::-1], sources.log_weights[::-1])
        before = self._reach(self.forward, sources, self.most, takes_best=False)
        after = self._reach(self.backward, mirrored, self.most, takes_best=False)[
            ::-1
        ].copy()
        sums = np.full((self.most, self.most, 2), [_TINY / 2, 1])
        segments.log_totals(before, after, sums)
        by_role = sums[..., 0] + np.log(sums[..., 1])
        # Each of k cuts gives the same total, but for the error of the sources.
        totals = [self.running[-1] + self.log_lengths[-1]] + [
            logsumexp(by_role[range(k), range(k)[::-1]], b=1 / k)
            for k in range(1, self.most + 1)
        ]
        return _Sums(before, after, by_role, totals + self.log_priors)

    def best_cuts(self, candidates: np.ndarray, n_cuts: int) -> np.ndarray:
        """The most probable places of some number of cuts, the last first found."""
        plain = _Sources(candidates, np.zeros(len(candidates)))
        best, cuts = self._reach(self.forward, plain, n_cuts, takes_best=True), [self.n]
        for k in range(n_cuts - 1, -1, -1):
            last = self.evidence(self.backward, self.n - cuts[0], self.n)
            last += self.log_lengths[: len(last)]
            cuts.insert(0, int(np.argmax(best[: cuts[0], k] + last[:0:-1])))
        return np.array(cuts[:-1], np.int64)

    def _reach(
        self, sweeper: Sweeper, sources: _Sources, most: int, *, takes_best: bool
    ) -> np.ndarray:
        """The log weight of all before each cut, by the number of earlier cuts."""
        sums = np.empty((self.n + 1, most, 2))
        sums[..., 0], sums[..., 1] = _TINY, 1
        if most:
            segments.extend(sweeper, 0, np.zeros(1), self.log_lengths, sums, takes_best)
        for cut, weight in zip(*sources, strict=True) if most > 1 else ():
            own = sums[cut, :-1]
            heads = np.append(2 * _TINY, own[:, 0] + np.log(own[:, 1]) + weight)
            heads[heads < _TINY / 2] = 2 * _TINY
            segments.extend(sweeper, int(cut), heads, self.log_lengths, sums, takes_best)
        sums[-1, :, 0] = _TINY  # no segment is empty
        return sums[..., 0] + np.log(sums[..., 1])


def _log_normaliser(n: int, k: int) -> float:
    """Over the ways to cut n symbols k times, the sum of the products of length + 1."""
    # The coefficient of x ** n in (x * (2 - x) / (1 - x) ** 2) ** (k + 1).
    terms = (
        (-1) ** i * math.comb(k + 1, i) * 2 ** (k + 1 - i) * math.comb(n + k - i, 2 * k + 1)
        for i in range(min(k + 1, n + k) + 1)
    )
    return math.log(sum(terms))


def _refined(problem: _Problem, n_sources: int) -> tuple[np.ndarray, _Sums]:
    """Begin on a grid and at odd windows; then move the sources to the likely cuts.

    Returns those among which to look for the best cuts, and the last sums.
    """
    n, most, n_sources = problem.n, problem.most, max(n_sources, 3 * problem.most)
    grid = np.linspace(0, n, n_sources // 2 + 2).astype(np.int64)[1:-1]
    edges = _odd_edges(problem)
    cuts = np.union1d(grid, edges[(edges > 0) & (edges < n)])
    sources = _Sources(cuts, np.log(n / len(grid)) * np.isin(cuts, grid))
    sums = problem.sums(sources)
    masses = np.zeros(n + 1)
    for _ in range(_MOST_ROUNDS):
        # Numbers of cuts that now look unlikely may win once their cuts are in place; and
        # without the earlier rounds, two good sets of sources could take turns.
        masses = masses / 2 + sums.marginals(sums.posterior[1:] + 0.5 / most)
        sources, before = _quantiles(masses, n_sources), sums.totals
        del sums
        sums = problem.sums(sources)
        moves = np.abs(sums.totals - before)[: sums.totals.argmax() + 3]
        if np.abs(sums.posterior - softmax(before)).max() < 0.05 and moves.max() < 2:
            break
    n_cuts = sums.totals.argmax()
    if n_cuts:
        likeliest = _quantiles(
            sums.marginals(1.0 * (np.arange(most) == n_cuts - 1)), n_sources
        )
        return likeliest.cuts, sums
    return sources.cuts, sums


def _quantiles(masses: np.ndarray, n_sources: int) -> _Sources:
    """Cuts at equal steps of mass, each weighted by the mass that is nearest to it."""
    running = masses.cumsum()
    cuts = np.unique(
        running.searchsorted(running[-1] * (np.arange(n_sources) + 0.5) / n_sources)
    )
    firsts = np.append(0, (cuts[:-1] + cuts[1:]) // 2 + 1)
    return _Sources(cuts, np.log(np.add.reduceat(masses, firsts) / masses[cuts]))


def _odd_edges(problem: _Problem) -> np.ndarray:
    """The ends of the windows, of any width, that a tree of their own predicts best."""
    n, found, width = problem.n, [], _NARROWEST_WINDOW
    # A tree that has learnt from one side soon adapts to a window, so take the worse side.
    running = (problem.running, -problem.evidence(problem.backward, 0, n)[::-1])
    while width < n / 4:
        firsts = np.arange(0, n - width + 1, width // 2)
        gains = np.empty(len(firsts))
        segments.window_evidence(problem.forward, width, width // 2, gains)
        gains -= np.minimum(*(logs[firsts + width] - logs[firsts] for logs in running))
        for i in np.argsort(-gains)[: 4 * _N_WINDOWS]:
            found.append((gains[i], firsts[i], firsts[i] + width))
        width *= 2
    chosen: list[tuple[int, int]] = []
    for _, lo, hi in sorted(found, reverse=True):
        if all(
            hi <= first or last <= lo or 8 * (hi - lo) < last - first
            for first, last in chosen
        ):
            chosen.append((lo, hi))
    return np.array(chosen[:_N_WINDOWS], np.int64).ravel()
