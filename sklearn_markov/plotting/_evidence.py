"""Evidence or surprise along one sequence."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from .._base import innermost
from .._classify.base import SequenceClassifier
from .._encoding import read_rows
from .._export.names import symbol_names, visible
from .._models.base import as_sequence_model
from ._base import (
    LITERAL,
    Display,
    add_legend,
    axes_size,
    fitted,
    font_size,
    text_width,
    use_whole_ticks,
)

_POINTS_A_BAR = 1.5


class EvidenceDisplay(Display):
    """What each position of a sequence adds to a decision, or to its surprise.

    For a classifier, the bars are shares of the log-odds of one class against
    another. For a sequence model, they are minus the log-probability of each
    symbol. Symbols are written out where they have room. A sequence with more
    positions than fit is drawn in windows, each with its mean and its extremes.

    Parameters
    ----------
    values : ndarray of shape (length,)
        The evidence at each position, in nats.
    symbols : sequence of shape (length,)
        The symbol at each position.
    classes : pair of labels, default=None
        The classes that positive and negative values speak for. Without them the
        values are surprises.
    intercept : float, default=0.0
        The evidence before any symbol.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes of the plot.
    figure_ : matplotlib Figure
        The figure that holds them.
    window_ : int
        How many positions each step of the plot covers.

    Examples
    --------
    >>> from sklearn_markov import MarkovChain
    >>> from sklearn_markov.plotting import EvidenceDisplay
    >>> model = MarkovChain().fit(["ab" * 100])
    >>> display = EvidenceDisplay.from_estimator(model, ["ababbab"])
    >>> int(display.values.argmax())
    4
    """

    def __init__(
        self,
        values: np.ndarray,
        symbols: Sequence[Any],
        *,
        classes: Sequence[Any] | None = None,
        intercept: float = 0.0,
    ) -> None:
        self.values = values
        self.symbols = symbols
        self.classes = classes
        self.intercept = intercept

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        *,
        classes: Sequence[Any] | None = None,
        start: int | None = None,
        stop: int | None = None,
        cumulative: bool = False,
        ax: Any = None,
    ) -> Self:
        """Score one sequence and plot each position.

        Parameters
        ----------
        estimator : fitted classifier or sequence model
            Or a search or a pipeline that holds one.
        X : collection of one sequence
            The sequence, as ``[x]``.
        classes : pair of labels, default=None
            For a classifier, the classes to weigh against each other. By default,
            the predicted class and the runner-up.
        start, stop : int, default=None
            The positions to show, as in a slice. By default, all.
        cumulative : bool, default=False
            Draw the running total. That of log-odds goes from the intercept to the final
            score. Surprises are taken less their mean, so it rises where they are high.
        ax : matplotlib Axes, default=None
            Where to draw. By default, on a new figure.

        Returns
        -------
        EvidenceDisplay
            The display, with its plot drawn.
        """
        chosen, X = innermost(estimator, X)
        rows = read_rows(X, allow_bare=True)[0]
        if len(rows) != 1:
            raise ValueError(
                f"X has {len(rows):,} sequences, and the plot shows one. Pass it as [x]."
            )
        symbols = list(rows[0])
        if isinstance(chosen, SequenceClassifier):
            values, intercept, classes = _log_odds(chosen, rows, classes)
        elif classes is None:
            model = as_sequence_model(estimator)
            values, intercept = -model.score_positions(rows)[0], 0.0
            if model._end is not None:
                symbols.insert(len(values) - 1, model._end)
        else:
            raise ValueError("classes applies only to a classifier. Leave it out.")
        del symbols[len(values) :]  # padding
        display = cls(values, symbols, classes=classes, intercept=intercept)
        return display.plot(ax, start=start, stop=stop, cumulative=cumulative)

    def plot(
        self,
        ax: Any = None,
        *,
        start: int | None = None,
        stop: int | None = None,
        cumulative: bool = False,
    ) -> Self:
        """Draw the evidence.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, on a new figure.
        start, stop : int, default=None
            The positions to show, as in a slice. By default, all.
        cumulative : bool, default=False
            Draw the running total. That of log-odds goes from the intercept to the final
            score. Surprises are taken less their mean, so it rises where they are high.

        Returns
        -------
        EvidenceDisplay
            The display, with its plot drawn.
        """
        start, stop, _ = slice(start, stop).indices(len(self.values))
        if start >= stop:
            raise ValueError(
                f"There is no position to show: the sequence has {len(self.values):,}. "
                "Pass a longer one, or change start and stop."
            )
        ax, values = self._use_axes(ax), np.asarray(self.values, float)
        is_centred = cumulative and self.classes is None
        if is_centred:  # or the total would be a straight line
            is_finite = np.isfinite(values)
            values = values - values[is_finite].sum() / max(is_finite.sum(), 1)
        if cumulative:
            with np.errstate(invalid="ignore"):
                values = self.intercept + values.cumsum()
        entries = self._draw_bars(ax, values[start:stop], start, is_centred)
        ax.axhline(0, color="0.3", linewidth=0.6)
        quantity = "Surprise" if self.classes is None else "Log-odds"
        total = "Total surprise above the mean" if is_centred else "Total log-odds"
        ax.set(
            xlim=(start - 0.5, stop - 0.5),
            xlabel="Position" + f" (windows of {self.window_:,})" * (self.window_ > 1),
            ylabel=total if cumulative else f"{quantity}, nats",
        )
        if not self._write_symbols(ax, start, stop):
            use_whole_ticks(ax)
        if entries:
            add_legend(ax, entries)
        return self

    def _draw_bars(
        self, ax: Any, values: np.ndarray, start: int, is_centred: bool
    ) -> list[tuple[Any, str]]:
        self.window_ = int(np.ceil(len(values) * _POINTS_A_BAR / axes_size(ax)[0]))
        firsts = np.arange(0, len(values), self.window_)
        edges = start + np.append(firsts, len(values)) - 0.5
        finite = np.where(np.isfinite(values), values, 0)
        means = np.add.reduceat(finite, firsts) / np.diff(edges)
        entries = []
        notes: dict[str, Any] = {}
        classes = () if self.classes is None else self.classes
        names = [f"For {visible(c, allow_spaces=True)}" for c in classes]
        sides = ((1, "C0", "^"), (-1, "C1", "v"))[: len(names) or 1 + is_centred]
        for k, (sign, color, marker) in enumerate(sides):
            peaks = np.maximum.reduceat(sign * finite, firsts).clip(0)
            bars = ax.stairs(sign * (sign * means).clip(0), edges, fill=True, color=color)
            if names or (self.window_ > 1 and not is_centred):
                entries.append((bars, names[k] if names else "Mean"))
            if self.window_ > 1 and not is_centred:
                pale = ax.stairs(sign * peaks, edges, fill=True, color=color, alpha=0.3)
                notes.setdefault("Extreme (solid: mean)" if names else "Highest", pale)
            infinite = np.logical_or.reduceat(sign * values == np.inf, firsts)
            if infinite.any():
                at = (edges[:-1] + edges[1:])[infinite] / 2
                height = sign * 1.1 * (np.abs(finite).max() or 1)
                (marks,) = ax.plot(at, np.full(len(at), height), marker, color=color)
                notes.setdefault("Infinite", marks)
        return entries + [(artist, note) for note, artist in notes.items()]

    def _write_symbols(self, ax: Any, start: int, stop: int) -> bool:
        """Put the symbols along the axis, upright or on their side, if they fit."""
        width, height = axes_size(ax)
        room = width / (stop - start)
        if room < 0.6 * font_size():
            return False
        names = symbol_names(self.symbols[start:stop])
        widest = max(map(text_width, names))
        is_upright = widest + 1 < room
        if not is_upright:
            # Only a layout engine makes room for long labels below the axes.
            has_engine = ax.figure.figure.get_layout_engine() is not None
            if room < 1.2 * font_size() or (widest > 2 * font_size() and not has_engine):
                return False
            names = [fitted(name, 0.35 * height) for name in names]
        ax.set_xticks(
            range(start, stop), names, rotation=0 if is_upright else 90, **LITERAL
        )
        ax.set_xlabel(f"Positions {start:,} to {stop - 1:,}")
        return True


def _log_odds(
    classifier: SequenceClassifier, X: Any, classes: Sequence[Any] | None
) -> tuple[np.ndarray, float, list[Any]]:
    """The shares and the intercept of one class against another, and the two."""
    (explanation,) = classifier.explain(X)
    labels = classifier.classes_.tolist()
    shares, intercept, decision = (
        explanation[name] for name in ("shares", "intercept", "decision")
    )
    if len(labels) == 2:  # these are already the second class less the first
        shares, intercept, decision = (
            np.stack((np.zeros_like(part), part), axis=-1)
            for part in (shares, intercept, decision)
        )
    if classes is None:
        classes = [labels[k] for k in np.argsort(-decision, kind="stable")[:2]]
    if len(classes) != 2 or len(set(classes) & set(labels)) != 2:
        raise ValueError(
            f"classes must be two of the classifier's classes {labels[:10]}, got "
            f"{classes!r}."
        )
    own, rival = map(labels.index, classes)
    is_tie = shares[:, own] == shares[:, rival]  # two infinities have no difference
    odds = np.subtract(
        shares[:, own], shares[:, rival], np.zeros(len(shares)), where=~is_tie
    )
    return odds, float(intercept[own] - intercept[rival]), list(classes)
