"""What the displays share: their axes, and text that is literal and fits."""

import math
from typing import Any

from .._export.names import shortened

# Symbols such as "$x$" must not be typeset as mathematics.
LITERAL = {"parse_math": False, "usetex": False, "fontsize": "small"}
_HINTING_MARGIN = 1.08  # text on a screen is a little wider than its outline


class Display:
    """A plot on one matplotlib Axes."""

    ax_: Any
    figure_: Any

    def _use_axes(self, ax: Any) -> Any:
        if ax is None:
            try:
                import matplotlib.pyplot as plt
            except ImportError as error:
                raise ImportError(
                    f"{type(self).__name__} needs matplotlib. Install it with the plot "
                    "extra: pip install 'sklearn_markov[plot]'."
                ) from error
            _, ax = plt.subplots(layout="constrained")
        self.ax_, self.figure_ = ax, ax.figure
        return ax


def axes_size(ax: Any) -> tuple[float, float]:
    """The width and height in points."""
    return tuple(ax.bbox.size * 72 / ax.figure.dpi)


def font_size() -> float:
    """The size of literal text in points."""
    return _font().get_size_in_points()


def text_width(text: str) -> float:
    """The width of literal text in points."""
    from matplotlib.textpath import text_to_path

    width, _, _ = text_to_path.get_text_width_height_descent(text, _font(), ismath=False)
    return _HINTING_MARGIN * width


def fitted(text: str, width: float) -> str:
    """As much of both ends of a text as fits in a width."""
    length = len(text)
    while length > 1 and (found := text_width(shortened(text, length))) > width:
        length = max(min(length - 1, int(1.1 * length * width / found)), 1)
    return shortened(text, length)


def is_dark_color(color: Any) -> bool:
    """Whether text on a colour should be white."""
    from matplotlib.colors import to_rgb

    red, green, blue = to_rgb(color)
    return 0.3 * red + 0.6 * green + 0.1 * blue < 0.5


def add_legend(ax: Any, entries: list[tuple[Any, str]]) -> float:
    """Add a legend of literal labels above the data; return the height left to it."""
    handles, labels = zip(*entries, strict=True)
    width, height = axes_size(ax)
    room = width - 4 * font_size()
    widest = max(map(text_width, labels)) + 3 * font_size()
    n_columns = max(min(int(width // widest), len(labels)), 1)
    # Labels are set afterwards, since matplotlib drops those that start with "_".
    legend = ax.legend(
        handles,
        ["-"] * len(labels),
        loc="upper center",
        ncols=n_columns,
        fontsize="small",
        handlelength=1.3,
        handletextpad=0.5,
        columnspacing=1,
        labelspacing=0.3,
        borderaxespad=0.2,
        framealpha=1,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=fitted(label, room), **LITERAL)
    n_rows = -(-len(labels) // n_columns)
    share = min((1.4 * n_rows + 1) * font_size() / height, 0.6)
    scale = ax.yaxis.get_transform()
    low, high = scale.transform(ax.get_ylim())
    ax.set_ylim(scale.inverted().transform([low, low + (high - low) / (1 - share)]))
    return height * (1 - share)


def use_whole_ticks(ax: Any) -> None:
    """Tick the horizontal axis at integers, as many as have room."""
    from matplotlib.ticker import MaxNLocator

    n_digits = len(f"{max(ax.get_xlim()):,.0f}")
    n_bins = max(int(axes_size(ax)[0] / font_size() / (n_digits + 1.5)), 1)
    ax.xaxis.set_major_locator(
        MaxNLocator(min(n_bins, 14), integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
    )
    ax.xaxis.set_major_formatter("{x:,.0f}")


def use_decade_ticks(axis: Any, length: float, low: int, high: float) -> None:
    """Tick powers of ten from ``10 ** low`` up to ``high``, as many as have room."""
    exponents = range(low, math.floor(math.log10(high)) + 1)
    stride = int(2.5 * font_size() * len(exponents) / length) + 1
    ticks = [10.0**exponent for exponent in exponents[::-stride]][::-1]
    if axis.get_scale() == "symlog":  # 0 lies close to 1
        ticks = [0, *(tick for tick in ticks if tick > 1 or stride == 1)]
    axis.set_ticks(ticks)
    axis.set_ticks([], minor=True)


def _font() -> Any:
    from matplotlib.font_manager import FontProperties

    return FontProperties(size="small")
