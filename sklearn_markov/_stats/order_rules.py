"""From a test of each order to a choice of one."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrik

from .._counting.words import WordCounts
from .._utils.checks import MAX_SURROGATES
from .._utils.random import RandomState, draw_seeds
from .observations import Observations
from .order_test import OrderTest
from .result import MarkovTestResult, at_or_below
from .surrogates import SAMPLERS

RULES = ("look-ahead", "first")
_COLUMNS = ("statistic", "pvalue", "df", "min_pvalue", "null_low", "null_high")
_DOUBT = 0.001  # the chance that is left of a test landing on the wrong side of its level
_LEAST_TO_STOP = 20  # extreme surrogates, so that a stopped p-value has two digits


class Plan(NamedTuple):
    """How many surrogates each test of a selector draws."""

    level: float
    rounds: list[int]  # at first, and while the outcome is in doubt
    stops_early: bool

    @classmethod
    def of(cls, level: float, n_surrogates: int | str, stops_early: bool) -> "Plan":
        """Refuse a number of surrogates that cannot reach the level."""
        if n_surrogates == "auto":
            first = max(1_000, math.ceil(4 / level))
            rounds = [min(first * 10**power, MAX_SURROGATES) - 1 for power in range(3)]
        else:
            rounds = [int(n_surrogates)]
        if rounds[0] < (needed := math.ceil(1 / level - 1e-9) - 1):
            raise ValueError(
                f"With n_surrogates={rounds[0]} no test can reach the level {level:.3g} "
                f"that alpha, rule and max_order ask for. Use n_surrogates={needed} or "
                "more."
            )
        return cls(level, rounds, stops_early)

    def settle(
        self, test: OrderTest, data: Observations, words: WordCounts, seed: int
    ) -> MarkovTestResult:
        """Run a test until another seed would hardly change its outcome."""
        for n in self.rounds:
            # Between these numbers of extreme surrogates, p may as well be at the level.
            low, high = np.ceil(bdtrik([_DOUBT, 1 - _DOUBT], n, self.level)).clip(1)
            if n == self.rounds[-1]:
                high = math.floor(self.level * (n + 1))
            stop_after = max(int(high) + 1, _LEAST_TO_STOP) if self.stops_early else None
            result = replace(test, n_surrogates=n, stop_after=stop_after).run(
                data, words, seed
            )
            null = result.null_distribution
            if null is None or not low <= at_or_below(null, result.statistic).sum() <= high:
                break
        return result


def run_tests(
    test: OrderTest,
    data: Observations,
    levels: list[WordCounts],
    plan: Plan,
    random_state: RandomState,
) -> dict[str, np.ndarray]:
    """Test each order but the last against the next, given the counts of each."""
    data.require_whole()
    if test.strategy in SAMPLERS:
        data = data._replace(sequences=data.written_out())
    table = np.full((len(levels), len(_COLUMNS)), np.nan)
    seeds = draw_seeds(random_state, len(levels)).tolist()
    for row, words, seed in zip(table, levels[1:], seeds, strict=False):
        if len(words.with_full_contexts().counts):
            result = plan.settle(test, data, words, seed)
            row[:4] = result.statistic, result.pvalue, result.df, result.min_pvalue
            if result.null_distribution is not None:
                row[4:] = np.quantile(result.null_distribution, [0.025, 0.975])
    return dict(zip(_COLUMNS, table.T.copy(), strict=True))


def choose_order(pvalues: np.ndarray, level: float, rule: str) -> int:
    """The order that the p-values of orders 0, 1, ... point to."""
    rejected = pvalues <= level * (1 + 1e-12)
    if rule == "first":
        return int(np.argmin(np.append(rejected, False)))
    return int(np.flatnonzero(rejected).max(initial=-1)) + 1
