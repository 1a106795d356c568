"""Whether and when a chain reaches some symbols."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils import Bunch

from .._tree.observed import Steps
from .._tree.passage import expected_rewards, reachable
from ._inputs import read_histories, steps_after, symbol_mask, target_mask


class Race(NamedTuple):
    """The states that can still succeed: their steps, and their chances to stop at once."""

    states: np.ndarray
    steps: csr_array
    successes: np.ndarray
    failures: np.ndarray

    @classmethod
    def of(
        cls, steps: Steps, origins: np.ndarray, succeeds: np.ndarray, fails: np.ndarray
    ) -> "Race":
        """From some states, given the steps that succeed and those that fail."""
        goes_on = ~(succeeds | fails)
        matrix, successes = steps.matrix_of(goes_on), steps.sums_of(succeeds)
        is_open = reachable(matrix, origins) & reachable(
            matrix.T, np.flatnonzero(successes)
        )
        failures = steps.sums_of(fails | (goes_on & ~is_open[steps.targets]))
        states = np.flatnonzero(is_open)
        return cls(states, matrix[states][:, states], successes[states], failures[states])

    def chances(self) -> np.ndarray:
        """The probability of success from each state."""
        if not self.failures.any():
            return np.ones(len(self.states))
        return self.collect(self.successes).clip(max=1)

    def collect(self, rewards: np.ndarray) -> np.ndarray:
        """The expected sum of a reward for each visit, until the race stops."""
        return expected_rewards(self.steps, self.successes + self.failures, rewards)


def first_passage(model: Any, X: Any, targets: Any, *, before: Any = None) -> Bunch:
    """Compute the chance of ever reaching some symbols, and how long that takes.

    If sequences can stop without reaching them, fit the model with ``end``.

    Parameters
    ----------
    model : fitted sequence model
        Or a selector, search or pipeline that holds one.
    X : collection of sequences
        The histories, each from the start of its sequence; ``[[]]`` asks about a new one.
        Put None first in one whose earlier past is unknown.
    targets : label or collection of labels
        The symbols to reach. A history whose last symbol is one has reached it, in 0 steps.
    before : label or collection of labels, default=None
        Rival outcomes: a target counts only if it comes before all of these. A history
        whose last symbol is one has failed.

    Returns
    -------
    Bunch
        Arrays with an element for each history: the ``probability`` of reaching a target,
        and ``mean_steps``, the mean number of symbols up to and including it, given that
        one is reached. That is NaN where none can be, and infinite past 1e290.

    Examples
    --------
    >>> from sklearn_markov import MarkovChain, analysis
    >>> visits = [["ad", "cart", "buy"], ["ad", "cart", "leave"], ["ad", "leave"]] * 10
    >>> passage = analysis.first_passage(MarkovChain().fit(visits), [[], ["cart"]], "buy")
    >>> passage.probability.round(2), passage.mean_steps
    (array([0.33, 0.5 ]), array([3., 1.]))
    """
    model, histories = read_histories(model, X)
    is_target = target_mask(model, targets)
    is_rival = np.zeros(len(is_target), bool)
    if before is not None:
        is_rival = symbol_mask("before", before, model.alphabet_) & ~is_target
    steps, origins = steps_after(model, histories)
    race = Race.of(
        steps, np.unique(origins), is_target[steps.symbols], is_rival[steps.symbols]
    )
    chances, times = np.zeros((2, len(steps.states)))
    chances[race.states] = race.chances()
    with np.errstate(over="ignore", invalid="ignore"):
        times[race.states] = race.collect(chances[race.states])
    times[~(times < 1e290)] = np.inf
    chances, times = chances[origins], times[origins]
    latest = histories.codes[histories.offsets[1:] - 1]
    is_there = np.isin(latest, np.flatnonzero(is_target))
    chances[np.isin(latest, np.flatnonzero(is_rival))] = 0
    chances[is_there], times[is_there] = 1, 0
    means = np.divide(times, chances, np.full(len(times), np.nan), where=chances > 0)
    return Bunch(probability=chances, mean_steps=means)
