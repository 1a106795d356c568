"""The changes along a sequence."""

from typing import Any, Self

import numpy as np

from .._export.names import counted
from ._base import LITERAL, Display, add_legend, axes_size, text_width, use_whole_ticks

_POINTS_A_BAR = 3


class ChangePointDisplay(Display):
    """The probability of a change along a sequence, with the most probable changes.

    A bar is the probability of a change within its window. The legend gives the number
    of changes, and its probability.

    Parameters
    ----------
    result : Bunch
        From :func:`~sklearn_markov.stats.find_change_points`.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes of the plot.
    figure_ : matplotlib Figure
        The figure that holds them.
    bars_ : matplotlib StepPatch
        The probabilities.
    lines_ : matplotlib LineCollection
        The most probable changes.
    window_ : int
        How many positions each bar covers.

    Examples
    --------
    >>> from sklearn_markov.plotting import ChangePointDisplay
    >>> from sklearn_markov.stats import find_change_points
    >>> changes = find_change_points("ab" * 20 + "aabb" * 15, max_depth=1)
    >>> ChangePointDisplay.from_result(changes).window_
    1
    """

    def __init__(self, result: Any) -> None:
        self.result = result

    @classmethod
    def from_result(
        cls,
        result: Any,
        *,
        start: int | None = None,
        stop: int | None = None,
        ax: Any = None,
    ) -> Self:
        """Plot the changes that were found.

        Parameters
        ----------
        result : Bunch
            From :func:`~sklearn_markov.stats.find_change_points`.
        start, stop, ax
            As in :meth:`plot`.

        Returns
        -------
        ChangePointDisplay
            The display, with its plot drawn.
        """
        return cls(result).plot(ax, start=start, stop=stop)

    def plot(
        self, ax: Any = None, *, start: int | None = None, stop: int | None = None
    ) -> Self:
        """Draw the changes.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, on a new figure.
        start, stop : int, default=None
            The positions to show, as in a slice. By default, all.

        Returns
        -------
        ChangePointDisplay
            The display, with its plot drawn.
        """
        if not hasattr(result := self.result, "positions"):
            raise TypeError(
                f"Expected the result of find_change_points, got {type(result).__name__}."
            )
        start, stop, _ = slice(start, stop).indices(len(result.probabilities))
        if start >= stop:
            raise ValueError("There is no position to show. Change start and stop.")
        ax = self._use_axes(ax)
        self.window_ = int(np.ceil((stop - start) * _POINTS_A_BAR / axes_size(ax)[0]))
        firsts = np.arange(start, stop, self.window_)
        sums = np.add.reduceat(result.probabilities[:stop], firsts).clip(max=1)
        self.bars_ = ax.stairs(sums, np.append(firsts, stop) - 0.5, fill=True, zorder=2)
        positions = result.positions[
            (start <= result.positions) & (result.positions < stop)
        ]
        self.lines_ = ax.vlines(positions, 0, 1.05, "C3", ":", linewidth=1, zorder=1)
        ax.set(
            xlim=(start - 0.5, stop - 0.5),
            ylim=(0, 1.12),
            yticks=np.linspace(0, 1, 5),
            xlabel="Position" + f" (windows of {self.window_:,})" * (self.window_ > 1),
            ylabel="Probability of a change",
        )
        use_whole_ticks(ax)
        self._write_positions(ax, positions, axes_size(ax)[0] / (stop - start))
        n_changes = len(result.positions)
        found = (
            f"{counted(n_changes, 'change')} in all"
            if n_changes
            else "No clear change; none"
        )
        label = f"{found}: probability {result.posterior[n_changes]:.2f}"
        add_legend(ax, [(self.lines_, label)])
        return self

    def _write_positions(
        self, ax: Any, positions: np.ndarray, points_a_symbol: float
    ) -> None:
        """Above each change, if there is room."""
        taken, (left, right) = -np.inf, ax.get_xlim()
        for position in positions.tolist():
            half = text_width(text := f"{position:,}") / 2 / points_a_symbol
            if position - half > taken:
                at = np.clip(position, left + half, right - half)
                ax.text(at, 1.06, text, ha="center", color="C3", **LITERAL)
                taken = position + 1.2 * half
