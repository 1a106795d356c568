"""A test's statistic against its null distribution."""

from typing import Any, Self

import numpy as np
from scipy.stats import chi2
from sklearn.utils.validation import check_is_fitted

from .._encoding import check_weights, encode_training, read_batch
from .._export.names import counted
from .._stats.observations import Observations
from .._stats.order_test import OrderTest
from .._stats.result import MarkovTestResult
from .._utils.checks import check_integer
from ._base import Display, add_legend, axes_size, font_size
from ._order_selection import check_selector

_STATISTICS = {"chi2": "Pearson's statistic", "permutation": "Standardised Pearson"}


class NullDistributionDisplay(Display):
    """The statistic of a test against its distribution under the null hypothesis.

    Surrogates and permutations make a histogram, and ``"chi2"`` the density of its
    scaled chi-square distribution.

    Parameters
    ----------
    result : MarkovTestResult
        From :func:`~sklearn_markov.stats.order_test` or
        :func:`~sklearn_markov.stats.homogeneity_test`.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes of the plot.
    figure_ : matplotlib Figure
        The figure that holds them.
    null_ : matplotlib artist
        The histogram or the density.
    line_ : matplotlib Line2D
        The statistic of the data.

    Examples
    --------
    >>> from sklearn_markov.plotting import NullDistributionDisplay
    >>> from sklearn_markov.stats import order_test
    >>> result = order_test("aabb" * 50, 1, n_surrogates=99, random_state=0)
    >>> NullDistributionDisplay.from_result(result).result.pvalue
    0.01
    """

    def __init__(self, result: MarkovTestResult) -> None:
        self.result = result

    @classmethod
    def from_result(
        cls, result: MarkovTestResult, *, bins: int = 30, ax: Any = None
    ) -> Self:
        """Plot the result of a test.

        Parameters
        ----------
        result : MarkovTestResult
            What the test returned.
        bins : int, default=30
            The number of bars in a histogram.
        ax : matplotlib Axes, default=None
            Where to draw. By default, on a new figure.

        Returns
        -------
        NullDistributionDisplay
            The display, with its plot drawn.
        """
        return cls(result).plot(ax, bins=bins)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        *,
        order: int | None = None,
        sample_weight: Any = None,
        bins: int = 30,
        ax: Any = None,
    ) -> Self:
        """Test one order with a selector's settings, and plot the result.

        The test is run afresh with all its surrogates, so its p-value may differ a
        little from the one in ``results_``.

        Parameters
        ----------
        estimator : MarkovOrderSelector
            A selector whose ``strategy`` is a test.
        X : collection of sequences
            The data to test.
        order : int, default=None
            The order under the null hypothesis. By default the selector's
            ``order_``, for which it must be fitted.
        sample_weight : array-like of shape (n_sequences,), default=None
            The weight of each sequence.
        bins : int, default=30
            The number of bars in a histogram.
        ax : matplotlib Axes, default=None
            Where to draw. By default, on a new figure.

        Returns
        -------
        NullDistributionDisplay
            The display, with its plot drawn.
        """
        selector = check_selector(estimator)
        if order is None:
            check_is_fitted(selector)
            order = selector.order_
        batch = read_batch(X, allow_bare=True)
        weights = check_weights(sample_weight, batch.n_sequences)
        sequences = encode_training(batch, end=selector.end, weights=weights)
        n_surrogates = (
            999 if selector.n_surrogates == "auto" else int(selector.n_surrogates)
        )
        test = OrderTest(
            selector.strategy,
            n_surrogates,
            selector.circular,
            None,
            selector.n_jobs,
            selector.verbose,
        )
        data = Observations.of(sequences, selector.weight_kind)
        result = test.run_checked(data, order, selector.random_state)
        return cls.from_result(result, bins=bins, ax=ax)

    def plot(self, ax: Any = None, *, bins: int = 30) -> Self:
        """Draw the distribution.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, on a new figure.
        bins : int, default=30
            The number of bars in a histogram.

        Returns
        -------
        NullDistributionDisplay
            The display, with its plot drawn.
        """
        result = self.result
        if not isinstance(result, MarkovTestResult):
            raise TypeError(
                "Expected the result of a test, such as order_test, got "
                f"{type(result).__name__}. For a selector, use from_estimator."
            )
        bins = check_integer("bins", bins, 1, 10_000)
        ax = self._use_axes(ax)
        if (null := result.null_distribution) is not None:
            # Rounding must not spread one value over several bars.
            counts, edges = np.histogram(null.round(10), bins)
            self.null_ = ax.stairs(counts, edges, fill=True, color="C0")
            self.null_.set(edgecolor="C0", linewidth=1)  # stays in sight when narrow
            noun = "permutation" if result.strategy == "permutation" else "surrogate"
            label, height = counted(len(null), noun), "Count"
        elif result.scale is None:
            self.null_ = ax.vlines(result.statistic, 0, 1, linewidth=5)
            label, height = "No other value is possible", "Probability"
        else:
            law = chi2(result.effective_df, scale=result.scale)
            # Below two degrees of freedom the density is unbounded at 0.
            start = 1e-4 if law.pdf(0) < np.inf else 0.1
            values = np.linspace(law.ppf(start), law.isf(1e-4), 300)
            (self.null_,) = ax.plot(values, law.pdf(values), color="C0")
            ax.fill_between(values, law.pdf(values), color="C0", alpha=0.3)
            label, height = f"Scaled χ², {result.effective_df:,.1f} df", "Density"
        self.line_ = ax.axvline(result.statistic, color="C3")
        ax.set(
            xlabel=_STATISTICS.get(result.strategy, "Conditional entropy, nats"),
            ylabel=height,
        )
        ax.set_ylim(bottom=0)
        ax.ticklabel_format(axis="x", useOffset=False)
        n_bins = int(np.clip(axes_size(ax)[0] / font_size() / 7, 2, 8))
        ax.locator_params(axis="x", nbins=n_bins)
        pvalue = f"= {result.pvalue:.3g}" if result.pvalue else "< 1e-300"
        add_legend(ax, [(self.null_, label), (self.line_, f"Data: p {pvalue}")])
        return self
