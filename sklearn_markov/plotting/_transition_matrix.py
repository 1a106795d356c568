"""A model's steps as a heat map."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from .._export.chain import ChainOutline
from .._models.base import as_sequence_model
from .._utils.checks import check_integer
from ._base import LITERAL, Display, axes_size, fitted, font_size, is_dark_color, text_width

_LEAST_FONT = 4.0  # points


class TransitionMatrixDisplay(Display):
    """The probability of each next symbol from each state, as a heat map.

    The colours follow the square root of the probability, so that rare steps show, and a
    step with no chance is white. Numbers and labels are written where they have room.

    Parameters
    ----------
    matrix : ndarray of shape (n_rows, n_columns)
        The probabilities.
    rows, columns : sequence of str
        The names of the states, and of the next symbols.
    is_truncated : bool, default=False
        Whether to say that these are only the commonest.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes of the plot.
    figure_ : matplotlib Figure
        The figure that holds them.
    im_ : matplotlib AxesImage
        The heat map.

    Examples
    --------
    >>> from sklearn_markov import MarkovChain
    >>> from sklearn_markov.plotting import TransitionMatrixDisplay
    >>> TransitionMatrixDisplay.from_estimator(MarkovChain().fit(["aab" * 9])).matrix
    array([[0.5, 0.5],
           [1. , 0. ]])
    """

    def __init__(
        self,
        matrix: np.ndarray,
        rows: Sequence[str],
        columns: Sequence[str],
        *,
        is_truncated: bool = False,
    ) -> None:
        self.matrix = np.asarray(matrix)
        self.rows = rows
        self.columns = columns
        self.is_truncated = is_truncated

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        max_states: int = 100,
        labels: Any = None,
        cmap: Any = "YlGnBu",
        colorbar: bool = True,
        ax: Any = None,
    ) -> Self:
        """Plot the observed frequencies of a fitted model.

        At order 1 that is its ``transition_matrix_``. A deeper model has a row for each of
        the states of :func:`~sklearn_markov.analysis.state_chain`.

        Parameters
        ----------
        estimator : fitted sequence model
            Or a selector, search or pipeline that holds one.
        max_states : int, default=100
            The most rows, and the most columns, up to 2,000; the commonest are kept.
        labels : dict or callable, default=None
            What to write for each symbol, such as a short name.
        cmap, colorbar, ax
            As in :meth:`plot`.

        Returns
        -------
        TransitionMatrixDisplay
            The display, with its plot drawn.
        """
        most = check_integer("max_states", max_states, 1, 2_000)
        outline = ChainOutline.of(as_sequence_model(estimator), most, labels)
        steps, states = outline.steps, outline.states
        uses = np.bincount(
            steps.states.latest_symbols[steps.live_states],
            outline.visits[steps.live_states],
            steps.states.size,
        )
        codes = np.sort(np.argsort(-uses, kind="stable")[:most])
        display = cls(
            steps.emissions[states][:, codes].toarray(),
            outline.spell(states),
            [outline.names[code] for code in codes],
            is_truncated=outline.is_cut or len(codes) < len(uses),
        )
        return display.plot(ax, cmap=cmap, colorbar=colorbar)

    def plot(self, ax: Any = None, *, cmap: Any = "YlGnBu", colorbar: bool = True) -> Self:
        """Draw the heat map.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, on a new figure that has room for the labels.
        cmap : str or matplotlib Colormap, default="YlGnBu"
            The colours.
        colorbar : bool, default=True
            Add their key.

        Returns
        -------
        TransitionMatrixDisplay
            The display, with its plot drawn.
        """
        is_new, ax = ax is None, self._use_axes(ax)
        from matplotlib.colors import PowerNorm

        (n_rows, n_columns), figure = self.matrix.shape, self.figure_
        if is_new:
            wanted = np.minimum(
                np.array([n_columns + 24, n_rows + 14]) * font_size() / 72, 14
            )
            figure.set_size_inches(np.maximum(figure.get_size_inches(), wanted))
        cells = np.ma.masked_equal(self.matrix, 0)
        style = {"aspect": "auto", "interpolation": "nearest", "norm": PowerNorm(0.5, 0, 1)}
        self.im_ = ax.imshow(cells, cmap, **style)
        if colorbar:
            ticks = [0, 0.01, 0.1, 0.25, 0.5, 1]
            figure.colorbar(self.im_, ax=ax, ticks=ticks, format="%g", aspect=40)
        part = " (the commonest)" * self.is_truncated
        ax.set(xlabel="Next symbol" + part, ylabel="From" + part)
        self._write_labels(ax)
        if is_new:  # the labels have now taken their room
            figure.draw_without_rendering()
            self._write_labels(ax)
        self._write_numbers(ax)
        return self

    def _write_labels(self, ax: Any) -> None:
        width, height = axes_size(ax)
        for axis, names, length, across in (
            (ax.xaxis, self.columns, width, height),
            (ax.yaxis, self.rows, height, width),
        ):
            pitch = length / len(names)
            stride = int(np.ceil(1.1 * _LEAST_FONT / pitch))
            texts = [fitted(str(name), 0.5 * across) for name in names[::stride]]
            is_turned = axis is ax.xaxis and max(map(text_width, texts)) > pitch - 2
            size = min(font_size(), stride * pitch / 1.1)
            style = LITERAL | {"fontsize": size, "rotation": 90 * is_turned}
            axis.set_ticks(range(0, len(names), stride), texts, **style)

    def _write_numbers(self, ax: Any) -> None:
        width, height = np.divide(axes_size(ax), self.matrix.shape[::-1])
        if width < text_width("<.01") + 2 or height < 1.1 * font_size():
            return
        for row, column in zip(*np.nonzero(self.matrix), strict=True):
            value = self.matrix[row, column]
            is_dark = is_dark_color(self.im_.to_rgba(value))
            text = "1" if value == 1 else f"{min(value, 0.99):.2f}"[1:]
            text = "<.01" if text == ".00" else text
            style = LITERAL | {"ha": "center", "va": "center", "color": "wk"[not is_dark]}
            ax.text(column, row, text, in_layout=False, **style)
