"""Long-run entropy and divergence."""

import numpy as np
from scipy.special import entr, rel_entr

from .._encoding import label_codes, with_start
from .._kernels.codes import START
from .predict import Contexts, Predictor
from .states import as_histories, closed_states, holds_start, occupancy


def entropy_rate(predictor: Predictor, end: int | None) -> float:
    """The mean entropy of the next symbol."""
    states = closed_states([predictor.tree.shape.levels()], predictor.tree.size, end)
    rows = _predictions(predictor, states.levels())
    return float(occupancy(states, rows, end) @ entr(rows).sum(axis=1))


def divergence_rate(
    source: Predictor,
    alphabet: np.ndarray,
    end: int | None,
    other: Predictor,
    other_alphabet: np.ndarray,
) -> float:
    """The mean divergence of the two next-symbol distributions, along the source."""
    outward = label_codes(with_start(alphabet).tolist(), other_alphabet)
    if outward.max() > len(other_alphabet):
        raise ValueError(
            f"The other model has never seen {alphabet.tolist()[outward.argmax()]!r}; its "
            f"symbols begin {other_alphabet[:5].tolist()}. "
            "Fit both models with the same alphabet."
        )
    size = len(alphabet)
    inward = label_codes(with_start(other_alphabet).tolist(), alphabet)
    translated = (inward[words] for words in other.tree.shape.levels())
    possible = [words[(words <= size + START).all(axis=1)] for words in translated]
    states = closed_states([source.tree.shape.levels(), possible], size, end)
    levels = states.levels()
    rows = _predictions(source, levels)
    other_rows = _predictions(other, [outward[words] for words in levels])[:, outward[:-1]]
    shares = occupancy(states, rows, end)
    visited = shares > 0
    divergences = rel_entr(rows[visited], other_rows[visited]).sum(axis=1)
    return max(float(shares[visited] @ divergences), 0.0)


def _predictions(predictor: Predictor, levels: list[np.ndarray]) -> np.ndarray:
    """The distribution after each word, whose past goes on unless it holds the start."""
    size, parts = predictor.tree.size, []
    for words in levels:
        nodes, is_pooled = predictor.contexts_after(as_histories(words, size))
        parts.append((nodes, is_pooled & holds_start(words, size)))
    return predictor.distributions(Contexts(*map(np.concatenate, zip(*parts, strict=True))))
