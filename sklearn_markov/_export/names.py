"""Labels and counts as visible text on one line."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._encoding import START, with_start

_LONGEST_NAME = 60


def visible(label: Any, *, allow_spaces: bool = False) -> str:
    """A label as it prints, or in quotes if that would hide or split it."""
    text = str(label)
    has_spaces = text != text.strip() or (
        " " in text and isinstance(label, str) and not allow_spaces
    )
    is_plain = text and text.isprintable() and not has_spaces and text[0] != "'"
    return text if is_plain else repr(text)


def symbol_names(symbols: Iterable[Any]) -> list[str]:
    """A name for each symbol, which tells ``1`` from ``"1"`` if both occur."""
    labels = [x.item() if isinstance(x, np.str_ | np.number) else x for x in symbols]
    names = list(map(visible, labels))
    if len(set(names)) < len(set(labels)):
        names = [
            repr(label) if isinstance(label, str) and label is not START else name
            for label, name in zip(labels, names, strict=True)
        ]
    return [shortened(name, _LONGEST_NAME) for name in names]


def code_names(alphabet: np.ndarray, labels: Any) -> list[str]:
    """A name for each symbol and the start, or what a dict or a function calls it."""
    names, symbols = symbol_names(with_start(alphabet)), alphabet.tolist()
    if labels is None:
        return names
    if not callable(labels):
        check_keys("labels", labels, symbols)
    for code, symbol in enumerate(symbols):
        if callable(labels) or symbol in labels:
            own = labels(symbol) if callable(labels) else labels[symbol]
            names[code] = visible(own, allow_spaces=True)
    return names


def check_keys(name: str, by_symbol: Any, symbols: list[Any]) -> None:
    """Refuse a dict that has none of the symbols."""
    if not hasattr(by_symbol, "keys") or set(symbols).isdisjoint(by_symbol.keys()):
        raise ValueError(f"{name} must be keyed by the symbols, which begin {symbols[:5]}.")


def shortened(text: str, length: int) -> str:
    """Drop the middle of a long text, as either end may be what sets it apart."""
    if len(text) <= length:
        return text
    return text[: length // 2] + "…" + text[len(text) - (length - 1) // 2 :]


def number(value: float) -> str:
    """A count, which weights may have made fractional."""
    return f"{value:,.0f}" if value >= 1_000 else f"{value:.4g}"


def counted(n: int, noun: str) -> str:
    """A number of things, such as "1 context" or "2,000 contexts"."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
