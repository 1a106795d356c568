"""The result of a test."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

_TIE = 1e-10  # statistics this close differ only by rounding


@dataclass(frozen=True, eq=False)
class MarkovTestResult:
    """The result of a test, such as :func:`order_test`.

    It unpacks as ``statistic, pvalue``.

    Attributes
    ----------
    statistic : float
        The statistic of the data.
    pvalue : float
        The probability of one as extreme under the null hypothesis. Ties count,
        and with surrogates it is never 0.
    df : int
        The degrees of freedom of the tables. What never occurs adds none.
    min_pvalue : float
        The p-value that the most extreme outcome would get. If it is above your
        level, there were too few distinct surrogates to reject at that level; at 1
        the test had nothing to compare. ``"chi2"`` gives only 0 or 1.
    null_distribution : ndarray or None
        The statistic of each surrogate or permutation; None for ``"chi2"``.
    n_distinct : int or None
        How many distinct values the data and the surrogates gave.
    scale, effective_df : float or None
        For ``"chi2"``: ``statistic / scale`` is referred to a chi-square
        distribution with ``effective_df`` degrees of freedom.
    strategy : str
        How the null distribution was found.
    residuals : dict of ndarray or None
        From :func:`goodness_of_fit`, columns for :class:`pandas.DataFrame`, worst row
        first: the ``context``, the ``older`` symbols before it, the next ``symbol``, its
        ``count``, the count ``expected`` if the older ones did not matter, and the
        ``residual``, which is then about standard normal. Cells that are neither seen nor
        expected once are left out.

    Examples
    --------
    >>> from sklearn_markov.stats import order_test
    >>> result = order_test("xyzxyzx", 1, strategy="constrained-real")
    >>> result.pvalue, result.min_pvalue, result.n_distinct
    (1.0, 1.0, 1)
    """

    statistic: float
    pvalue: float
    df: int
    min_pvalue: float
    strategy: str
    null_distribution: np.ndarray | None = field(default=None, repr=False)
    n_distinct: int | None = None
    scale: float | None = field(default=None, repr=False)
    effective_df: float | None = field(default=None, repr=False)
    residuals: dict[str, np.ndarray] | None = field(default=None, repr=False)

    def __iter__(self) -> Iterator[float]:
        return iter((self.statistic, self.pvalue))


def at_or_below(values: np.ndarray, statistic: float) -> np.ndarray:
    """Which values are no larger than a statistic, rounding aside."""
    return values <= statistic + _TIE * max(abs(statistic), 0.01)


def ranked(
    statistic: float,
    null: np.ndarray,
    df: int,
    strategy: str,
    *,
    sign: int = 1,
    n_planned: int | None = None,
) -> MarkovTestResult:
    """Rank the data among its surrogates. A low ``sign * statistic`` is extreme.

    ``n_planned`` is how many there would be had the draws not stopped early.
    """
    stopped_early, n_planned = n_planned is not None, n_planned or len(null)
    values = sign * np.append(null, statistic)
    n_extreme = int(at_or_below(values, sign * statistic).sum())
    values.sort()
    steps = np.diff(values) > _TIE * np.maximum(np.abs(values[1:]), 0.01)
    # Ties for the most extreme place would go on at the same rate in a full run.
    n_tied = (int(at_or_below(values, values[0]).sum()) - 1) * n_planned / len(null)
    return MarkovTestResult(
        statistic=float(statistic),
        # Besag and Clifford (1991): stopping at the h-th extreme of L leaves h / L.
        pvalue=(n_extreme - stopped_early) / (len(values) - stopped_early),
        df=df,
        min_pvalue=(1 + n_tied) / (1 + n_planned),
        strategy=strategy,
        null_distribution=null,
        n_distinct=int(steps.sum()) + 1,
    )
