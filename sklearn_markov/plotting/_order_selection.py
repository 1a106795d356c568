"""The evidence for each Markov order."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._models.selector import MarkovOrderSelector
from .._utils.checks import check_choice
from ._base import (
    Display,
    add_legend,
    use_decade_ticks,
    use_whole_ticks,
)

_SCORES = {
    "log_evidence": "Log evidence",
    "held_out_score": "Held-out score",
}
_SMALLEST_PVALUE = 1e-10  # those of chi2 underflow to 0
_BAND_COLOR, _ZOOM_HEIGHT = "#ffc080", 0.25

Entries = list[tuple[Any, str]]


class OrderSelectionDisplay(Display):
    """The conditional entropy h(m) of each order, against its surrogate band.

    The band at m holds 95% of the h(m) of surrogates of order m - 1, so a point
    below it speaks for an order of at least m. A strip underneath shows each point
    with its band magnified to one height. Strategies without surrogates show their
    p-values or their criterion instead.

    Parameters
    ----------
    results : dict of ndarray
        The ``results_`` of a :class:`~sklearn_markov.MarkovOrderSelector`.
    order : int, default=None
        The chosen order, to mark.
    level : float, default=0.05
        The p-value at or below which a single test rejects.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes of the plot.
    figure_ : matplotlib Figure
        The figure that holds them.
    line_ : matplotlib Line2D
        The entropies, the p-values or the criterion; BIC, where AIC is drawn too.
    band_ : matplotlib LineCollection or None
        The surrogate band, as a bar for each order.
    zoom_ : matplotlib Axes or None
        The strip.

    Examples
    --------
    >>> from sklearn_markov import MarkovOrderSelector
    >>> from sklearn_markov.datasets import make_markov_chain
    >>> from sklearn_markov.plotting import OrderSelectionDisplay
    >>> X = make_markov_chain(1, 2_000, order=3, random_state=0)
    >>> selector = MarkovOrderSelector(max_order=5, random_state=0).fit(X)
    >>> OrderSelectionDisplay.from_estimator(selector).order
    3
    """

    band_: Any
    zoom_: Any

    def __init__(
        self,
        results: Mapping[str, np.ndarray],
        *,
        order: int | None = None,
        level: float = 0.05,
    ) -> None:
        self.results = results
        self.order = order
        self.level = level

    @classmethod
    def from_estimator(cls, estimator: Any, *, kind: str = "auto", ax: Any = None) -> Self:
        """Plot the results of a fitted selector.

        Parameters
        ----------
        estimator : MarkovOrderSelector
            The fitted selector.
        kind : {"auto", "entropy", "pvalue", "criterion"}, default="auto"
            What to draw. ``"auto"`` is the entropy for a test with surrogates, the
            p-values for ``"chi2"``, and otherwise the criterion. After a test,
            ``"criterion"`` draws AIC and BIC.
        ax : matplotlib Axes, default=None
            Where to draw. By default, on a new figure.

        Returns
        -------
        OrderSelectionDisplay
            The display, with its plot drawn.
        """
        check_is_fitted(check_selector(estimator))
        display = cls(estimator.results_, order=estimator.order_, level=estimator.level_)
        return display.plot(ax, kind=kind)

    def plot(self, ax: Any = None, *, kind: str = "auto") -> Self:
        """Draw the results.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, on a new figure.
        kind : {"auto", "entropy", "pvalue", "criterion"}, default="auto"
            What to draw. ``"auto"`` is the entropy for a test with surrogates, the
            p-values for ``"chi2"``, and otherwise the criterion. After a test,
            ``"criterion"`` draws AIC and BIC.

        Returns
        -------
        OrderSelectionDisplay
            The display, with its plot drawn.
        """
        check_choice("kind", kind, ("auto", "entropy", "pvalue", "criterion"))
        has_band = np.isfinite(self.results.get("null_low", np.nan)).any()
        has_tests = np.isfinite(self.results["pvalue"]).any()
        if kind == "auto":
            kind = "entropy" if has_band else "pvalue" if has_tests else "criterion"
        if kind == "pvalue" and not has_tests:
            raise ValueError(
                "No test was run, so there are no p-values. Use kind='criterion' or "
                "kind='entropy'."
            )
        ax, orders = self._use_axes(ax), self.results["order"]
        self.band_ = self.zoom_ = None
        ax.set(xlabel="Order m", xlim=(-0.5, orders[-1] + 0.5))
        if kind == "entropy":
            entries = self._draw_entropies(ax, orders, bool(has_band))
        elif kind == "pvalue":
            entries = self._draw_pvalues(ax, orders)
        else:
            entries = self._draw_criterion(ax, orders)
        if self.order is not None:
            line = ax.axvline(self.order, color="0.4", linestyle=":", zorder=1)
            entries.append((line, f"Chosen: {self.order}"))
            if 0 < self.order == orders[-1]:
                style = {
                    "facecolor": "none",
                    "edgecolor": "C3",
                    "hatch": "///",
                    "linewidth": 0,
                }
                beyond = ax.axvspan(self.order + 0.1, self.order + 0.5, **style)
                entries.append((beyond, "At the limit: may be higher"))
        use_whole_ticks(ax)
        bottom, top = ax.get_ylim()
        height = add_legend(ax, entries)
        if self.band_ is not None:
            self._draw_zoom(ax, orders)
        elif kind == "pvalue":
            use_decade_ticks(ax.yaxis, height, int(np.log10(bottom)), 1)
        elif ax.get_yscale() == "symlog":
            use_decade_ticks(ax.yaxis, height, 0, top)
        return self

    def _draw_entropies(self, ax: Any, orders: np.ndarray, has_band: bool) -> Entries:
        entropies = self.results["conditional_entropy"]
        (self.line_,) = ax.plot(orders, entropies, ".-", color="C0", zorder=3)
        ax.set_ylabel("h(m), nats")
        entries = [(self.line_, "Data")]
        if has_band:  # the test in row m is about h(m + 1)
            low, high = self.results["null_low"][:-1], self.results["null_high"][:-1]
            self.band_ = ax.vlines(orders[1:], low, high, color=_BAND_COLOR, linewidth=14)
            # The caps keep a band in sight when it is thinner than a line.
            caps = {"color": "C1", "markersize": 14, "markeredgewidth": 1.5}
            ax.plot(orders[1:], low, "_", orders[1:], high, "_", **caps)
            entries.append(
                (
                    ax.plot([], [], "s", color=_BAND_COLOR, mec="C1")[0],
                    "95% under order m - 1",
                )
            )
        rejects = 1 + np.flatnonzero(self.results["pvalue"] <= self.level * (1 + 1e-12))
        if len(rejects):
            (rings,) = ax.plot(
                rejects, entropies[rejects], "o", color="C3", mfc="none", ms=8
            )
            entries.append((rings, "Rejects m - 1"))
        return entries

    def _draw_zoom(self, ax: Any, orders: np.ndarray) -> None:
        """Below the entropies, each against its own band, which may be too thin to see."""
        low, high = self.results["null_low"][:-1], self.results["null_high"][:-1]
        offsets = self.results["conditional_entropy"][1:] - (low + high) / 2
        with np.errstate(invalid="ignore"):
            places = offsets / np.maximum((high - low) / 2, 1e-9)
        (bottom, top), ticks = ax.get_ylim(), ax.get_yticks()
        ax.set_yticks(ticks[(bottom <= ticks) & (ticks <= top)])
        ax.set_ylim(top - (top - bottom) / (1 - _ZOOM_HEIGHT), top)
        zoom = self.zoom_ = ax.inset_axes((0, 0, 1, _ZOOM_HEIGHT))
        zoom.set(xlim=ax.get_xlim(), ylim=(-3.6, 2.6), xticks=[])
        zoom.set_yticks([-3, 0], ["below", "band"], fontsize="small")
        zoom.axhspan(-1, 1, color=_BAND_COLOR, linewidth=0)
        zoom.plot(orders[1:], np.where(places < -3, np.nan, places.clip(max=2)), ".C0")
        zoom.plot(orders[1:], np.where(places < -3, -3, np.nan), "vC0")

    def _draw_pvalues(self, ax: Any, orders: np.ndarray) -> Entries:
        pvalues = self.results["pvalue"]
        (self.line_,) = ax.plot(orders, np.maximum(pvalues, _SMALLEST_PVALUE), ".-")
        level = ax.axhline(self.level, color="C3", linestyle="--", linewidth=1)
        ax.set(yscale="log", ylabel="p-value")
        entries = [(self.line_, "m against m + 1"), (level, f"Level {self.level:.2g}")]
        if len(lower := orders[pvalues < _SMALLEST_PVALUE]):
            (marks,) = ax.plot(lower, np.full(len(lower), _SMALLEST_PVALUE), "vC0")
            entries.append((marks, f"Below {_SMALLEST_PVALUE:g}"))
        ax.set_ylim(top=1.5)
        return entries

    def _draw_criterion(self, ax: Any, orders: np.ndarray) -> Entries:
        for column, name in _SCORES.items():
            if column in self.results:
                (self.line_,) = ax.plot(orders, self.results[column], ".-")
                ax.set_ylabel(name)
                return [(self.line_, "Higher is better")]
        entries = []
        for column in ("aic", "bic"):
            values = self.results[column]
            (self.line_,) = ax.plot(orders, values - values.min(), ".-")
            entries.append((self.line_, column.upper()))
        # The penalty grows exponentially with the order.
        ax.set_yscale("symlog", linthresh=1)
        ax.set(ylabel="Above minimum", ylim=(-0.4, max(2 * ax.dataLim.y1, 1)))
        return entries


def check_selector(estimator: Any) -> MarkovOrderSelector:
    """Return the estimator if it is an order selector."""
    if not isinstance(estimator, MarkovOrderSelector):
        raise TypeError(
            f"Expected a MarkovOrderSelector, got {type(estimator).__name__}. For a "
            "pipeline or a search, pass the selector inside it."
        )
    return estimator
