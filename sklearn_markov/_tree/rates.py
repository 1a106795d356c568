"""Long-run entropy and divergence."""

import numpy as np
from scipy.special import entr, rel_entr

from .._encoding import label_codes, with_start
from .._kernels.codes import START
from .closure import closed_states, with_all_followers, words_without_gaps
from .predict import Predictor
from .states import StateChain, contexts_of


def predicted_chain(predictor: Predictor, end: int | None) -> StateChain:
    """The chain that a predictor samples from."""
    states = closed_states(
        [words_without_gaps(predictor.tree.shape)], predictor.tree.size, end
    )
    states = with_all_followers(states)
    return StateChain(states, _predictions(predictor, states.levels()).ravel(), end)


def entropy_rate(chain: StateChain, shares: np.ndarray) -> float:
    """The mean entropy of the next symbol, given the chain's occupancy."""
    return float(shares @ chain.states.sum_by_node(entr(chain.probabilities)))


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
    translated = (inward[words] for words in words_without_gaps(other.tree.shape))
    possible = [words[(words <= size + START).all(axis=1)] for words in translated]
    states = closed_states([words_without_gaps(source.tree.shape), possible], size, end)
    states, levels = with_all_followers(states), states.levels()
    rows = _predictions(source, levels)
    other_rows = _predictions(other, [outward[words] for words in levels])[:, outward[:-1]]
    shares = StateChain(states, rows.ravel(), end).occupancy()
    visited = shares > 0
    divergences = rel_entr(rows[visited], other_rows[visited]).sum(axis=1)
    return max(float(shares[visited] @ divergences), 0.0)


def _predictions(predictor: Predictor, levels: list[np.ndarray]) -> np.ndarray:
    return predictor.distributions(contexts_of(predictor, levels))
