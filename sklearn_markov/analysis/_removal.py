"""How much of the chance of reaching some symbols passes through each other one."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._models.base import as_sequence_model
from .._tree.observed import Steps
from .._tree.passage import ways_out
from ._inputs import symbol_mask, target_mask
from ._passage import Race

_MOST_DENSE_STATES = 5_000
_MOST_WORK = 5e8  # steps times symbols: some minutes


def removal_effects(model: Any, targets: Any, *, symbols: Any = None) -> np.ndarray:
    """Compute the share of successes that is lost without each symbol.

    A sequence succeeds when it reaches one of ``targets`` from the start. Without a symbol,
    it fails on meeting that one first. To attribute successes to symbols, share them out
    in proportion to the effects of those that are not targets.

    Parameters
    ----------
    model : fitted sequence model
        Or a selector, search or pipeline that holds one.
    targets : label or collection of labels
        The symbols to reach.
    symbols : collection of labels, default=None
        The symbols to remove, one at a time; by default all. Past 5,000 states, each takes
        as long as :func:`first_passage`.

    Returns
    -------
    ndarray of shape (n_symbols,)
        From 0 to 1, following ``alphabet_``; NaN for what is not in ``symbols``. The effect
        of a target is the share of successes that are its own.

    Examples
    --------
    >>> from sklearn_markov import MarkovChain, analysis
    >>> paths = [["ad", "mail", "buy"], ["ad", "buy"], ["mail", "leave"], ["ad", "leave"]]
    >>> model = MarkovChain().fit(paths)
    >>> model.alphabet_.tolist(), analysis.removal_effects(model, "buy").round(2).tolist()
    (['ad', 'buy', 'leave', 'mail'], [0.75, 1.0, 0.0, 0.5])
    """
    model = as_sequence_model(model)
    alphabet, steps = model.alphabet_, model._steps(by_symbol=True)
    is_target = target_mask(model, targets)
    is_asked = symbol_mask("symbols", alphabet if symbols is None else symbols, alphabet)
    latest = steps.states.latest_symbols
    # Success is one step after a target, so that a target is removed like any symbol.
    succeeds = np.isin(latest, np.flatnonzero(is_target))[steps.sources]
    race = _race(steps, succeeds, -1)
    if steps.first not in race.states:
        raise ValueError(
            "No sequence of this model reaches targets from its start, so there is "
            "nothing to lose. Check targets, and how the model's sequences open."
        )
    codes = np.intersect1d(latest[race.states], np.flatnonzero(is_asked))
    if len(race.states) <= min(_MOST_DENSE_STATES, 300 + 30 * len(codes)):
        rows = np.column_stack((race.steps.toarray(), race.failures, race.successes))
        left = list(_chances_without(rows, latest[race.states], codes))
    elif len(codes) * race.steps.nnz <= _MOST_WORK:
        left = [_chance(_race(steps, succeeds, code), steps.first) for code in codes]
    else:
        raise ValueError(
            f"Removing each of {len(codes):,} symbols from a chain of {len(race.states):,} "
            "states would take too long. Name those of interest in symbols."
        )
    effects = np.where(is_asked, 0.0, np.nan)
    effects[codes] = 1 - np.array(left) / _chance(race, steps.first)
    return effects.clip(0)


def _race(steps: Steps, succeeds: np.ndarray, removed: int) -> Race:
    fails = (steps.symbols == removed) & ~succeeds
    return Race.of(steps, np.array([steps.first]), succeeds, fails)


def _chance(race: Race, state: int) -> float:
    return float(race.chances() @ (race.states == state))


def _chances_without(
    rows: np.ndarray, latest: np.ndarray, codes: np.ndarray
) -> Iterator[float]:
    """The chance of success from the start without each code, in turn.

    The states of other symbols are bypassed, once for each half of the codes. So all of
    them together cost a few times what one does.
    """
    is_start = latest == latest.max()  # its code follows those of the symbols
    is_gone = ~(is_start | np.isin(latest, codes))
    order, n = np.argsort(~is_gone, kind="stable"), int(is_gone.sum())
    rows, latest = rows[np.ix_(order, np.append(order, [-2, -1]))], latest[order[n:]]
    rows = rows[n:, n:] + rows[n:, :n] @ ways_out(rows[:n])
    if len(codes) == 1:
        yield rows[latest.argmax(), -1]
    elif len(codes):
        for half in np.array_split(codes, 2):
            yield from _chances_without(rows, latest, half)
