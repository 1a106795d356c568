"""Simulated sequences."""

from typing import Any

import numpy as np

from .._encoding import code_dtype
from .._models.vlmc import VLMC
from .._tree.smooth import smooth
from .._tree.states import stated_chain
from .._utils.checks import MAX_DEPTH, check_integer, check_positive, require_memory
from .._utils.random import RandomState, draw_seeds

_PAPER_RANGE = (0.16, 0.84)


def make_markov_chain(
    n_sequences: int = 1,
    length: int = 512,
    *,
    order: int = 1,
    n_symbols: int = 2,
    concentration: float | None = None,
    burn_in: int = 256,
    return_model: bool = False,
    random_state: RandomState = None,
) -> Any:
    """Draw a random Markov chain, and sequences from it.

    Parameters
    ----------
    n_sequences : int, default=1
        How many sequences, all from the one chain.
    length : int, default=512
        The length of each.
    order : int, default=1
        The order of the chain.
    n_symbols : int, default=2
        The symbols are the integers below this.
    concentration : float, default=None
        Each context's distribution is drawn from a Dirichlet distribution with
        this parameter; small values make the chain predictable. By default it is
        1, except that with two symbols each probability is uniform between 0.16
        and 0.84, as in van der Heyden et al. (1997).
    burn_in : int, default=256
        How many symbols to discard from the start of each sequence.
    return_model : bool, default=False
        Also return the chain.
    random_state : int, RandomState, Generator or None, default=None
        The seed.

    Returns
    -------
    X : ndarray of shape (n_sequences, length)
        The sequences.
    model : VLMC
        The true chain, if ``return_model``.

    Examples
    --------
    >>> from sklearn_markov.datasets import make_markov_chain
    >>> X, model = make_markov_chain(3, 100, order=2, return_model=True, random_state=0)
    >>> X.shape, model.contexts_
    ((3, 100), [(0, 0), (1, 0), (0, 1), (1, 1)])
    """
    n_sequences = check_integer("n_sequences", n_sequences, 1)
    length = check_integer("length", length, 1)
    order = check_integer("order", order, 0, MAX_DEPTH)
    n_symbols = check_integer("n_symbols", n_symbols, 2)
    burn_in = check_integer("burn_in", burn_in, 0)
    if concentration is not None:
        check_positive("concentration", concentration)
    require_memory(
        min(100 * n_symbols ** (order + 1), 10**30),
        "The chain",
        "Lower order or n_symbols",
    )
    require_memory(
        n_sequences * (12 * length + 4 * burn_in),
        "The sequences",
        "Draw fewer or shorter ones",
    )
    seeds = draw_seeds(random_state, n_sequences + 1)
    generator, n_contexts = np.random.default_rng(seeds[0]), n_symbols**order
    if concentration is None and n_symbols == 2:
        first = generator.uniform(*_PAPER_RANGE, n_contexts)
        rows = np.column_stack((first, 1 - first))
    else:
        rows = generator.dirichlet(np.full(n_symbols, concentration or 1.0), n_contexts)

    tree = stated_chain(rows, order)
    predictor = smooth(tree, 0.0)
    codes = np.full((n_sequences, 1 + burn_in + length), n_symbols, code_dtype(n_symbols))
    predictor.redraw(codes, np.array([[1, codes.shape[1]]]), seeds[1:])
    X = codes[:, 1 + burn_in :].astype(np.int64)
    if not return_model:
        return X
    contexts = tree.shape.words(tree.shape.context_nodes, np.arange(n_symbols))
    stated = dict(zip(contexts, rows, strict=True))
    return X, VLMC.from_contexts(stated, alphabet=range(n_symbols))
