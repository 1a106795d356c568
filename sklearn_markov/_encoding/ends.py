"""The end symbol, which follows each whole sequence."""

from dataclasses import replace
from typing import Any

import numpy as np

from .labels import START, as_alphabet, is_missing, label_codes
from .sequences import Sequences


def check_end(end: Any) -> Any:
    """Return ``end`` if it can be a symbol, or is None."""
    try:
        is_label = end is None or not ({end} & {START} or is_missing(end))
    except TypeError:
        is_label = False
    if not is_label:
        raise ValueError(
            f"end must be None or a label that X does not use, such as 'end'; got {end!r}."
        )
    return end


def including_end(labels: list[Any], end: Any) -> list[Any]:
    """Some labels, and after them the end symbol if there is one that they lack."""
    return labels if check_end(end) is None or end in set(labels) else [*labels, end]


def end_code(end: Any, alphabet: np.ndarray) -> int | None:
    """The code of the end symbol, if there is one."""
    return None if end is None else int(label_codes([end], alphabet)[0])


def have_ended(sequences: Sequences, end: Any) -> np.ndarray:
    """Which sequences close with the end symbol, which may be nowhere else."""
    if (code := end_code(end, sequences.alphabet)) is None:
        return np.zeros(len(sequences), bool)
    has_ended = sequences.codes[sequences.offsets[1:] - 1] == code
    if np.count_nonzero(sequences.codes == code) > np.count_nonzero(has_ended):
        raise ValueError(
            f"end={end!r} occurs in the middle of a sequence of X. Choose a label that X "
            "does not use, or split the sequences there."
        )
    return has_ended


def with_ends(sequences: Sequences, end: Any) -> Sequences:
    """Add the end symbol after each sequence that has weight, unless it is there."""
    if (code := end_code(end, sequences.alphabet)) is None:
        return sequences
    codes, offsets = sequences.codes, sequences.offsets
    is_open = ~have_ended(sequences, end) & (sequences.each_weight > 0)
    return replace(
        sequences,
        codes=np.insert(codes, offsets[1:][is_open], code),
        offsets=offsets + np.append(0, np.cumsum(is_open)),
    )


def are_characters(alphabet: np.ndarray, end: Any) -> bool:
    """Whether all symbols but the end are characters, so that sequences can be strings."""
    return all(isinstance(x, str) and len(x) == 1 for x in set(alphabet.tolist()) - {end})


def drawn_labels(alphabet: np.ndarray, end: int | None) -> np.ndarray:
    """The label of each code in a sample. The end is in none, so it decides no type."""
    if end is None:
        return alphabet
    labels = alphabet.tolist()
    labels[end] = labels[end - 1]
    return as_alphabet(labels)
