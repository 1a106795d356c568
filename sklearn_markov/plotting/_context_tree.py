"""A context tree with the distribution of each context."""

from typing import Any, Self

from .._models.base import as_sequence_model
from ._base import Display
from ._tree_chart import TreeChart
from ._tree_look import Look


class ContextTreeDisplay(Display):
    """A context tree, with each context's count and next-symbol distribution.

    The plot holds as much as its axes have room for when it is drawn, and says so
    if that is only the top part. Larger axes show more.

    Parameters
    ----------
    estimator : fitted sequence model
        Or a selector or search that has chosen one. A
        :class:`~sklearn_markov.BayesianContextTree` shows its MAP tree.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes of the plot.
    figure_ : matplotlib Figure
        The figure that holds them.
    labels_ : list of matplotlib Text
        The context of each row, oldest symbol first.
    is_truncated_ : bool
        Whether some of the tree is left out.

    Examples
    --------
    >>> from sklearn_markov import VLMC
    >>> from sklearn_markov.plotting import ContextTreeDisplay
    >>> display = ContextTreeDisplay.from_estimator(VLMC().fit(["aab" * 100]))
    >>> [label.get_text() for label in display.labels_]
    ['a a', 'b a', 'b']
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        max_contexts: int | None = None,
        max_depth: int | None = None,
        colors: Any = None,
        labels: Any = None,
        ax: Any = None,
    ) -> Self:
        """Plot the tree of a fitted model.

        Parameters
        ----------
        estimator : fitted sequence model
            Or a selector or search that has chosen one.
        max_contexts : int, default=None
            The most rows. By default, as many as fit, the most frequent first.
        max_depth : int, default=None
            The longest context. By default, as long as fits.
        colors : dict, list of colours or colormap, default=None
            The colour of each symbol, or colours for the most frequent. The rest are grey.
        labels : dict or callable, default=None
            What to write for each symbol, such as a short name.
        ax : matplotlib Axes, default=None
            Where to draw. By default, on a new figure.

        Returns
        -------
        ContextTreeDisplay
            The display, with its plot drawn.
        """
        return cls(estimator).plot(
            ax, max_contexts=max_contexts, max_depth=max_depth, colors=colors, labels=labels
        )

    def plot(
        self,
        ax: Any = None,
        *,
        max_contexts: int | None = None,
        max_depth: int | None = None,
        colors: Any = None,
        labels: Any = None,
    ) -> Self:
        """Draw the tree.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, on a new figure.
        max_contexts : int, default=None
            The most rows. By default, as many as fit, the most frequent first.
        max_depth : int, default=None
            The longest context. By default, as long as fits.
        colors : dict, list of colours or colormap, default=None
            The colour of each symbol, or colours for the most frequent. The rest are grey.
        labels : dict or callable, default=None
            What to write for each symbol, such as a short name.

        Returns
        -------
        ContextTreeDisplay
            The display, with its plot drawn.
        """
        models = [as_sequence_model(self.estimator)]
        chart = TreeChart(
            self._use_axes(ax),
            models,
            ["Next symbol"],
            Look(max_contexts, max_depth, colors, labels),
            fills_figure=ax is None,
        )
        self.labels_, self.is_truncated_ = chart.labels, chart.outline.is_cut
        return self
