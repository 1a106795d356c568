"""Two context trees laid over each other."""

from collections.abc import Sequence
from typing import Any, Self

from .._export.names import visible
from .._models.base import as_sequence_model
from ._base import Display
from ._tree_chart import TreeChart
from ._tree_look import Look


class TreeComparisonDisplay(Display):
    """Two context trees laid over each other, with their distributions side by side.

    Where one tree lacks a branch, its bar is faded: it comes from a shorter context. The
    branch takes the colour of the tree that has it only if the other had the data to find
    it, and is otherwise light grey. The key gives the size of each data set. Symbols are
    matched by their labels, so the alphabets may differ.
    Trees too large for the axes show their top part.

    Parameters
    ----------
    estimator, other : fitted sequence model
        Or selectors or searches that have chosen one.
    names : pair of str, default=("first", "second")
        What to call the two models.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes of the plot.
    figure_ : matplotlib Figure
        The figure that holds them.
    labels_ : list of matplotlib Text
        The context of each row, oldest symbol first.
    is_truncated_ : bool
        Whether some of a tree is left out.

    Examples
    --------
    >>> from sklearn_markov import VLMC
    >>> from sklearn_markov.plotting import TreeComparisonDisplay
    >>> first, second = VLMC().fit(["aab" * 100]), VLMC().fit(["abc" * 100])
    >>> display = TreeComparisonDisplay.from_estimator(first, second)
    >>> [label.get_text() for label in display.labels_]
    ['a', 'a a', 'b a', 'b', 'c']
    """

    def __init__(
        self, estimator: Any, other: Any, *, names: Sequence[Any] = ("first", "second")
    ) -> None:
        self.estimator = estimator
        self.other = other
        self.names = names

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        other: Any,
        *,
        names: Sequence[Any] = ("first", "second"),
        max_contexts: int | None = None,
        max_depth: int | None = None,
        colors: Any = None,
        labels: Any = None,
        ax: Any = None,
    ) -> Self:
        """Plot the trees of two fitted models.

        Parameters
        ----------
        estimator, other : fitted sequence model
            For two classes, pass a classifier's ``estimators_``.
        names : pair of str, default=("first", "second")
            What to call the two models.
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
        TreeComparisonDisplay
            The display, with its plot drawn.
        """
        display = cls(estimator, other, names=names)
        return display.plot(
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
        """Draw the trees.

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
        TreeComparisonDisplay
            The display, with its plot drawn.
        """
        if isinstance(self.names, str) or len(self.names) != 2:
            raise ValueError(f"names must hold two names, got {self.names!r}.")
        models = [as_sequence_model(self.estimator), as_sequence_model(self.other)]
        titles = [visible(name, allow_spaces=True) for name in self.names]
        chart = TreeChart(
            self._use_axes(ax),
            models,
            titles,
            Look(max_contexts, max_depth, colors, labels),
            fills_figure=ax is None,
        )
        self.labels_, self.is_truncated_ = chart.labels, chart.outline.is_cut
        return self
