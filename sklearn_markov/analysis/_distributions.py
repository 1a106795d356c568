"""The chain of states, and its distribution at the start, soon, and in the long run."""

from typing import Any

import numpy as np
from sklearn.utils import Bunch, gen_batches

from .._models.base import as_sequence_model
from .._tree.balance import long_run_shares
from .._utils.checks import check_integer, require_memory
from .._utils.warn import warn
from ._inputs import read_histories, steps_after

_CELLS_AT_A_TIME = 1 << 21


def state_chain(model: Any) -> Bunch:
    """Write a model as a Markov chain of order 1.

    A state is as much of the latest history as the model will ever need, and at least one
    symbol. At order 1 the states are the symbols, in the order of ``alphabet_``.

    Parameters
    ----------
    model : fitted sequence model
        Or a selector, search or pipeline that holds one.

    Returns
    -------
    Bunch
        ``states``, a list of tuples, oldest symbol first, some of which may begin with
        ``START``; ``matrix``, a sparse array of the probabilities of a step from row to
        column; and ``initial``, the distribution of a sequence's first state.

    Examples
    --------
    >>> from sklearn_markov import MarkovChain, analysis
    >>> chain = analysis.state_chain(MarkovChain().fit(["aab" * 30]))
    >>> chain.states, chain.matrix.toarray().tolist()
    ([('a',), ('b',)], [[0.5, 0.5], [1.0, 0.0]])
    """
    model = as_sequence_model(model)
    steps = model._steps(by_symbol=True)
    live = steps.live_states
    initial, shares = np.zeros(len(live)), steps.matrix[[steps.first]].toarray()[0]
    while shares.any():  # the first few symbols may be too few for a state
        initial, shares[live] = initial + shares[live], 0
        shares = shares @ steps.matrix
    return Bunch(
        states=steps.states.words(live, model.alphabet_).tolist(),
        matrix=steps.matrix[live][:, live],
        initial=initial,
    )


def initial_distribution(model: Any) -> np.ndarray:
    """Compute the distribution of the first symbol of a sequence.

    If the data says nothing of starts, as one long sequence does not, it is the frequency
    of each symbol.

    Parameters
    ----------
    model : fitted sequence model
        Or a selector, search or pipeline that holds one.

    Returns
    -------
    ndarray of shape (n_symbols,)
        It follows ``alphabet_``.

    Examples
    --------
    >>> from sklearn_markov import MarkovChain, analysis
    >>> analysis.initial_distribution(MarkovChain().fit(["abc", "abc", "ac", "bc"]))
    array([0.75, 0.25, 0.  ])
    """
    steps = as_sequence_model(model)._steps()
    return steps.emissions[[steps.first]].toarray()[0]


def stationary_distribution(model: Any, *, restart: bool = False) -> np.ndarray:
    """Compute the long-run share of each symbol.

    Where a chain has several stationary distributions, this is the one that it reaches
    from its start. For a periodic chain it is the average over a period.

    Parameters
    ----------
    model : fitted sequence model
        Or a selector, search or pipeline that holds one.
    restart : bool, default=False
        Follow the model's ``end`` with a new sequence. Otherwise it absorbs everything.

    Returns
    -------
    ndarray of shape (n_symbols,)
        It follows ``alphabet_``.

    Examples
    --------
    >>> from sklearn_markov import MarkovChain, analysis
    >>> analysis.stationary_distribution(MarkovChain.from_matrix([[0.9, 0.1], [0.3, 0.7]]))
    array([0.75, 0.25])
    """
    model = as_sequence_model(model)
    steps = model._steps()
    if restart and model._end is None:
        raise ValueError("restart=True needs a model that was fitted with end.")
    matrix = steps.restarting(model._end_code()) if restart else steps.matrix
    shares = long_run_shares(matrix, steps.first) @ steps.emissions
    if not steps.has_openings and model._end is None and shares[model._terminal].any():
        warn(
            f"The chain gets stuck at {model.alphabet_[model._terminal].tolist()[0]!r}, "
            "which nothing in the data followed. If the record merely stops there, drop "
            "that symbol."
        )
    return shares


def forecast(model: Any, X: Any, steps: int) -> np.ndarray:
    """Compute the distribution of each of the next symbols after some histories.

    Parameters
    ----------
    model : fitted sequence model
        Or a selector, search or pipeline that holds one.
    X : collection of sequences
        The histories, each from the start of its sequence, so they may be empty. Put None
        first in one whose earlier past is unknown.
    steps : int
        How far ahead.

    Returns
    -------
    ndarray of shape (n_sequences, steps, n_symbols)
        The last axis follows ``alphabet_``. An absorbing symbol repeats.

    Examples
    --------
    >>> from sklearn_markov import MarkovChain, analysis
    >>> analysis.forecast(MarkovChain().fit(["aab" * 30]), ["b"], 3)[0]
    array([[1.  , 0.  ],
           [0.5 , 0.5 ],
           [0.75, 0.25]])
    """
    n_steps, (model, histories) = check_integer("steps", steps, 0), read_histories(model, X)
    require_memory(
        16 * len(histories) * n_steps * histories.size,
        f"Forecasting {n_steps:,} steps for {len(histories):,} sequences",
        "Ask for fewer at a time",
    )
    chain, states = steps_after(model, histories)
    states, inverse = np.unique(states, return_inverse=True)
    advance, emit, n_states = chain.matrix.T, chain.emissions.T, len(chain.states)
    rows = np.empty((len(states), n_steps, histories.size))
    for batch in gen_batches(len(states), _CELLS_AT_A_TIME // n_states + 1):
        shares = (np.arange(n_states)[:, np.newaxis] == states[batch]).astype(float)
        for step in range(n_steps):
            rows[batch, step], shares = (emit @ shares).T, advance @ shares
    return rows[inverse]
