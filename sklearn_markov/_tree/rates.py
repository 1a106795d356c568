"""Long-run entropy and divergence."""

from itertools import zip_longest

import numpy as np
from scipy.special import entr, rel_entr

from .._encoding import label_codes
from .predict import Contexts, Predictor
from .states import nodes_of_words, occupancy, shape_of_words


def entropy_rate(predictor: Predictor) -> float:
    """The mean entropy of the next symbol."""
    shape = predictor.tree.shape
    states = shape_of_words(shape.levels(), shape.size, closed=True)
    rows = predictor.distributions(Contexts(nodes_of_words(shape, states.levels())))
    return float(occupancy(states, rows) @ entr(rows).sum(axis=1))


def divergence_rate(
    source: Predictor,
    alphabet: np.ndarray,
    other: Predictor,
    other_alphabet: np.ndarray,
) -> float:
    """The mean divergence of the two next-symbol distributions, along the source."""
    outward = label_codes(alphabet.tolist(), other_alphabet)
    if outward.max() > len(other_alphabet):
        raise ValueError(
            f"The other model has never seen {alphabet.tolist()[outward.argmax()]!r}; its "
            f"symbols begin {other_alphabet[:5].tolist()}. "
            "Fit both models with the same alphabet."
        )
    size = len(alphabet)
    inward = label_codes(other_alphabet.tolist(), alphabet)
    translated = (inward[words] for words in other.tree.shape.levels())
    possible = [words[(words < size).all(axis=1)] for words in translated]
    both = [
        np.concatenate([words for words in pair if words is not None])
        for pair in zip_longest(source.tree.shape.levels(), possible)
    ]
    states = shape_of_words(both, size, closed=True)
    levels = states.levels()
    rows = source.distributions(Contexts(nodes_of_words(source.tree.shape, levels)))
    other_nodes = nodes_of_words(other.tree.shape, [outward[words] for words in levels])
    other_rows = other.distributions(Contexts(other_nodes))[:, outward]
    shares = occupancy(states, rows)
    visited = shares > 0
    divergences = rel_entr(rows[visited], other_rows[visited]).sum(axis=1)
    return max(float(shares[visited] @ divergences), 0.0)
