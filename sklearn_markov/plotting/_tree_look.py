"""The options of the tree plots."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._export.names import check_keys

# Light enough to carry black text.
_SYMBOL_COLORS = (
    *("#77aadd", "#ee8866", "#eedd88", "#44bb99"),
    *("#ffaabb", "#99ddff", "#bbcc33", "#c5a3e0"),
)
_MOST_COLORS = 20


class Look(NamedTuple):
    """The options that both tree plots have."""

    max_contexts: int | None
    max_depth: int | None
    colors: Any
    labels: Any

    def colors_of(self, symbols: list[Any], use: np.ndarray) -> dict[int, Any]:
        """The colours of the most used symbols by their codes, the most used first."""
        from matplotlib import colormaps
        from matplotlib.colors import to_hex

        codes = np.argsort(-use, kind="stable").tolist()
        if isinstance(self.colors, Mapping):
            check_keys("colors", self.colors, symbols)
            named = (code for code in codes if symbols[code] in self.colors)
            return {code: to_hex(self.colors[symbols[code]]) for code in named}
        palette = _SYMBOL_COLORS if self.colors is None else self.colors
        if isinstance(palette, str) or callable(palette):
            cmap = colormaps.get_cmap(palette)
            is_list = cmap.N <= _MOST_COLORS
            n_colors = min(len(codes), _MOST_COLORS)
            palette = cmap(np.arange(cmap.N) if is_list else np.linspace(0, 1, n_colors))
        chosen = dict(
            zip(sorted(codes[: len(palette)]), map(to_hex, palette), strict=False)
        )
        return {code: chosen[code] for code in codes[: len(palette)]}
