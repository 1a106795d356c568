"""The criteria along the cutoff path."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from .._base import innermost
from .._export.names import counted
from .._models.vlmc import VLMC
from ._base import Display, add_legend, axes_size, use_decade_ticks


class CutoffPathDisplay(Display):
    """The AIC, BIC and MDL of the tree that each cutoff gives.

    Each criterion is drawn less its minimum. Both axes are linear up to 1 and
    logarithmic above, so that the largest trees do not flatten the optimum.

    Parameters
    ----------
    path : dict of ndarray
        The result of :meth:`sklearn_markov.VLMC.cutoff_path`.
    cutoff : float, default=None
        A cutoff to mark.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes of the plot.
    figure_ : matplotlib Figure
        The figure that holds them.
    lines_ : dict of matplotlib Line2D
        The curves of ``"aic"`` and ``"bic"``, and of ``"mdl"`` where it differs from BIC.

    Examples
    --------
    >>> from sklearn_markov import VLMC
    >>> from sklearn_markov.datasets import make_markov_chain
    >>> from sklearn_markov.plotting import CutoffPathDisplay
    >>> X = make_markov_chain(1, 2_000, order=2, random_state=0)
    >>> display = CutoffPathDisplay.from_estimator(VLMC(), X)
    >>> float(display.lines_["bic"].get_ydata().min())
    0.0
    """

    def __init__(
        self, path: Mapping[str, np.ndarray], *, cutoff: float | None = None
    ) -> None:
        self.path = path
        self.cutoff = cutoff

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        *,
        sample_weight: Any = None,
        ax: Any = None,
    ) -> Self:
        """Compute the cutoff path and plot it.

        Parameters
        ----------
        estimator : VLMC
            If it is fitted, its ``cutoff_`` is marked.
        X : collection of sequences
            The training sequences.
        sample_weight : array-like of shape (n_sequences,), default=None
            How many times each sequence counts.
        ax : matplotlib Axes, default=None
            Where to draw. By default, on a new figure.

        Returns
        -------
        CutoffPathDisplay
            The display, with its plot drawn.
        """
        estimator, X = innermost(estimator, X)
        if not isinstance(estimator, VLMC):
            raise TypeError(f"{type(estimator).__name__} has no cutoff path. Pass a VLMC.")
        path = estimator.cutoff_path(X, sample_weight=sample_weight)
        return cls(path, cutoff=getattr(estimator, "cutoff_", None)).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the path.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, on a new figure.

        Returns
        -------
        CutoffPathDisplay
            The display, with its plot drawn.
        """
        ax, path = self._use_axes(ax), self.path
        marked = self.cutoff if self.cutoff is not None else np.nan
        # The last tree holds for every larger cutoff.
        end = 2 * np.nanmax([path["cutoffs"][-1], marked, 1])
        cutoffs = np.append(path["cutoffs"], end)
        ax.set_xscale("symlog", linthresh=1, linscale=0.5)
        ax.set_yscale("symlog", linthresh=1, linscale=0.5)
        self.lines_, entries = {}, []
        curves = [("aic", "C0", "s"), ("bic", "C1", "o")]
        if not np.allclose(path.get("mdl", path["bic"]), path["bic"]):
            curves.append(("mdl", "C2", "D"))
        for name, color, marker in curves:
            excess = path[name] - path[name].min()
            best = np.lexsort((path["n_parameters"], excess.round(6)))[0]
            (self.lines_[name],) = ax.step(
                cutoffs, np.append(excess, excess[-1]), where="post", color=color
            )
            (point,) = ax.plot(cutoffs[best], 0, marker=marker, color=color)
            size = counted(path["n_contexts"][best], "context")
            entries.append((point, f"{name.upper()}: best at {size}"))
        if not np.isnan(marked):
            line = ax.axvline(marked, color="0.4", linestyle=":")
            entries.append((line, f"Cutoff {marked:.3g}"))
        ax.set(xlabel="Cutoff", ylabel="Above minimum", xlim=(-0.15, end))
        ax.set_ylim(-0.4, max(ax.get_ylim()[1], 1))
        top = ax.get_ylim()[1]
        use_decade_ticks(ax.yaxis, add_legend(ax, entries), 0, top)
        use_decade_ticks(ax.xaxis, axes_size(ax)[0] / 1.3, 0, end)
        return self
