"""Drawing trees: branches on the left, then a row of bars for each context."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._export.names import counted, number
from .._export.outline import ABSENT, Branch, Outline, limit
from .._models.base import SequenceModel
from ._base import LITERAL, axes_size, fitted, font_size, is_dark_color, text_width
from ._differences import beyond_the_data
from ._tree_look import Look

_OTHER_COLOR = "0.87"
_SHARED_COLOR, _OWN_COLORS = "0.3", ("#0055aa", "#cc3311")
_UNSETTLED_COLOR = "0.72"
_SMALLEST_SEGMENT = 0.04  # for a symbol with no colour of its own
_FADED = 0.35

KeyEntry = tuple[str, str, str]  # a mark, its colour and its meaning


class TreeChart:
    """As much of one or two trees as the axes have room for. Lengths are in points."""

    def __init__(
        self,
        ax: Any,
        models: Sequence[SequenceModel],
        titles: Sequence[str],
        look: Look,
        *,
        fills_figure: bool,
    ) -> None:
        ax.set_axis_off()
        if fills_figure:
            ax.figure.draw_without_rendering()  # lets the axes grow to their final size
        self.ax, self.titles, self.em, self.look = ax, titles, font_size(), look
        self.width, self.height = axes_size(ax)
        self.line = 1.45 * self.em
        ax.set(xlim=(0, self.width), ylim=(self.height, 0))

        most = int(
            min(limit("max_contexts", look.max_contexts, 1), self.height / self.line + 1)
        )
        deepest = int(
            min(limit("max_depth", look.max_depth, 0), 0.3 * self.width / self.em)
        )
        while True:  # the key needs room too, and depends on what is shown
            self._choose(Outline(models, most, deepest, look.labels))
            key = self._wrapped_key()
            room = self.height - (len(key) + 1.6) * self.line
            most = max(int(room / self.line), 1)
            if len(self.rows) <= most:
                break
        self.pitch = max(room / len(self.rows), self.line)
        if fills_figure and (spare := room - 3 * self.em * len(self.rows)) > 0:
            self.pitch, self.height = 3 * self.em, self.height - spare
            ax.figure.set_figheight(ax.figure.get_figheight() - spare / 72)
            ax.set_ylim(self.height, 0)
        self.ys = 1.2 * self.line + self.pitch * (np.arange(len(self.rows)) + 0.5)
        self.labels = self._draw_rows()
        self._draw_key(key, self.ys[-1] + self.pitch / 2 + 0.9 * self.line)

    def _choose(self, outline: Outline) -> None:
        self.outline, self.unsettled = outline, beyond_the_data(outline)
        self.rows = [b for b in outline.branches if b.is_context or b.n_hidden]
        self.tables = [outline.distributions(k, self.rows) for k in range(len(self.titles))]
        use = np.sum(self.tables, axis=(0, 1))
        colors = self.look.colors_of(outline.symbols, use)
        codes = list(colors)
        # A short plot has a shorter key, to leave its room to the tree.
        n_lines = 2 if self.height > 15 * self.line else 1
        longest = n_lines * self.width / 3 - 1.6 * self.em
        self.key_names = {c: fitted(outline.names[c], longest) for c in codes}
        if len(codes) < len(use) and self.look.colors is None:
            widths = np.cumsum([self._key_width(n) for n in self.key_names.values()])
            codes = codes[: int((widths < n_lines * self.width - 6 * self.em).sum()) or 1]
        self.colors = {code: colors[code] for code in sorted(codes)}

    def _draw_rows(self) -> list[Any]:
        outline, em = self.outline, self.em
        words = [outline.spell(branch) for branch in self.rows]
        depth = max(branch.depth for branch in outline.branches)
        older = [outline.names[b.word[0]] for b in outline.branches[1:]]
        step = max([4 * em, *(text_width(name) + 2 * em for name in older)])
        tree_end = min(depth * step + 1.5 * em, 0.3 * self.width, self.width - 16 * em)
        tree_end = max(tree_end, (depth + 1.5) * em)
        widest = max(map(text_width, [*words, "Context"]))
        if widest > 0.3 * self.width:
            tree_end = (depth + 1.5) * em
        words_end = min(tree_end + widest + em / 2, 0.62 * self.width)
        self._draw_branches(tree_end, (tree_end - 1.5 * em) / max(depth, 1))

        bars_start, bars_end = words_end + em / 2, self.width
        if len(self.titles) == 1 and not outline.trees[0].is_stated:
            counts = list(map(number, outline.counts(self.rows)))
            bars_end -= max(map(text_width, counts)) + em / 2
            self._draw_column("n", counts, self.width, self.width)
        span = (bars_end - bars_start) / len(self.titles)
        for k in range(len(self.titles)):
            self._draw_bars(k, bars_start + k * span, span - em / 3)
        return self._draw_column("Context", words, words_end, words_end - tree_end)

    def _draw_column(
        self, title: str, texts: list[str], right: float, width: float
    ) -> list[Any]:
        self._write(right, self.line / 2, title, ha="right", color="0.35")
        return [
            self._write(right, y, fitted(text, width), ha="right")
            for y, text in zip(self.ys, texts, strict=True)
        ]

    def _draw_branches(self, end: float, step: float) -> None:
        row_ys = dict(zip(self.rows, self.ys, strict=True))
        ys: dict[Branch, float] = {}
        for branch in reversed(self.outline.branches):
            below = [ys[child] for child in branch.children]
            ys[branch] = row_ys[branch] if branch in row_ys else (below[0] + below[-1]) / 2
        for branch, y in ys.items():
            x, color = self.em / 2 + step * branch.depth, self._branch_color(branch)
            if branch.parent:
                self.ax.plot(
                    [x - step, x - step, x],
                    [ys[branch.parent], y, y],
                    color=color,
                    linewidth=1,
                    zorder=2 if color == _SHARED_COLOR else 1.5,
                )
                name = self.outline.names[branch.word[0]]
                if text_width(name) < step - self.em:
                    box = {"facecolor": self.ax.get_facecolor(), "linewidth": 0, "pad": 0.5}
                    self._write(x - step / 2 - 1, y, name, ha="center", bbox=box)
            if branch in row_ys:
                self.ax.plot([x, end], [y, y], ":", color="0.75", linewidth=0.8, zorder=1)
                face = "white" if branch.n_hidden else color
                self.ax.plot(x, y, "o", color=color, mfc=face, ms=self.em / 2, zorder=4)

    def _branch_color(self, branch: Branch) -> str:
        if ABSENT not in branch.nodes:
            return _SHARED_COLOR
        if branch in self.unsettled:
            return _UNSETTLED_COLOR
        return _OWN_COLORS[1 - branch.nodes.index(ABSENT)]

    def _draw_bars(self, k: int, start: float, width: float) -> None:
        color = _OWN_COLORS[k] if len(self.titles) > 1 else "0.35"
        title = self.titles[k]
        if len(self.titles) == 1 and text_width(title) > width:
            title = title.split()[0]
        self._write(start, self.line / 2, fitted(title, width), color=color)
        for branch, y, row in zip(self.rows, self.ys, self.tables[k], strict=True):
            node = branch.nodes[k]
            is_faded = node == ABSENT or self.outline.lacks_data(k, branch)
            if (
                node != ABSENT
                and self.outline.trees[k].shape.complete[node] > branch.n_hidden
            ):
                self._write(start, y, fitted("(split)", width), color="0.35")
                continue
            large = np.flatnonzero(row >= _SMALLEST_SEGMENT).tolist()
            codes = [*self.colors, *(code for code in large if code not in self.colors)]
            spans = width * np.append(row[codes], max(1 - row[codes].sum(), 0))
            lefts = start + np.cumsum(spans) - spans
            self.ax.broken_barh(
                list(zip(lefts, spans, strict=True)),
                (y - 0.44 * self.pitch, 0.88 * self.pitch),
                facecolors=[self.colors.get(code, _OTHER_COLOR) for code in [*codes, -1]],
                edgecolor="white",
                linewidth=0.4,
                alpha=_FADED if is_faded else 1,
            )
            for code, left, span in zip(codes, lefts, spans, strict=False):
                name = self.outline.names[code]
                for text in (f"{name}: {row[code]:.2f}", name):
                    if text_width(text) + 2 < span:
                        is_dark = is_dark_color(self.colors.get(code, _OTHER_COLOR))
                        shade = "0.45" if is_faded else "white" if is_dark else "black"
                        self._write(left + span / 2, y, text, ha="center", color=shade)
                        break

    def _key(self) -> list[list[KeyEntry]]:
        outline = self.outline
        symbols = [
            ("■", color, self.key_names[code]) for code, color in self.colors.items()
        ]
        if n_others := outline.size - len(symbols):
            symbols.append(("■", _OTHER_COLOR, counted(n_others, "other")))
        notes = [("", "", "Oldest symbol first.")]
        for title, tree in zip(self.titles, outline.trees, strict=True):
            if len(self.titles) > 1 and not tree.is_stated:
                notes.append(("", "", f"{title}: n = {number(tree.n_symbols)}."))
        owners = {self._branch_color(branch) for branch in outline.branches}
        for color, title in zip(_OWN_COLORS, self.titles, strict=False):
            if color in owners:
                notes.append(("●", color, f"only {title}"))
        if self.unsettled:
            notes.append(("●", _UNSETTLED_COLOR, "too little data to compare"))
        causes = ["shorter context"] * (len(owners) > 1)
        if any(
            outline.lacks_data(k, b) for k in range(len(self.titles)) for b in self.rows
        ):
            causes.append("no data")
        if causes:
            notes.append(("", "", f"Faded: {' or '.join(causes)}."))
        if outline.is_cut:
            share = f"{len(outline.branches):,} of {len(outline.trees[0]):,} nodes"
            text = f"Top part only: {share}"
            if len(self.titles) > 1 or text_width(text) > self.width - 2 * self.em:
                text = "Top part only"
            notes.append(("○", _SHARED_COLOR, text))
        return [symbols, notes]

    def _key_width(self, text: str, mark: str = "■") -> float:
        return min(text_width(text), self.width - 2 * self.em) + self.em * (0.5 + len(mark))

    def _wrapped_key(self) -> list[list[tuple[float, KeyEntry]]]:
        """Lines of entries, each with its place."""
        lines: list[list[tuple[float, KeyEntry]]] = []
        for group in self._key():
            x = np.inf
            for entry in group:
                width = self._key_width(entry[2], entry[0])
                if x + width > self.width:
                    x = 0
                    lines.append([])
                lines[-1].append((x, entry))
                x += width
        return lines

    def _draw_key(self, lines: list[list[tuple[float, KeyEntry]]], top: float) -> None:
        for i, line in enumerate(lines):
            y = top + i * self.line
            for x, (mark, color, text) in line:
                if mark:
                    face = "white" if mark == "○" else color
                    shape, size = ("s", 0.7) if mark == "■" else ("o", 0.5)
                    at = x + 0.45 * self.em
                    self.ax.plot(at, y, shape, color=color, mfc=face, ms=size * self.em)
                text = fitted(text, self.width - 2 * self.em)
                self._write(x + 1.1 * self.em * len(mark), y, text)

    def _write(self, x: float, y: float, text: str, **style: Any) -> Any:
        baseline = y + 0.33 * self.em
        return self.ax.text(x, baseline, text, in_layout=False, **LITERAL, **style)
