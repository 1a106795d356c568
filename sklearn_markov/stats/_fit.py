"""Testing whether a context tree has all the memory of its data."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._base import innermost
from .._counting.likelihood import max_log_likelihood
from .._encoding import Sequences
from .._kernels.automaton import trace
from .._kernels.codes import UNSEEN
from .._models.base import as_sequence_model
from .._stats.observations import Observations, warn_of_copies
from .._stats.residuals import residuals
from .._stats.result import MarkovTestResult, ranked
from .._stats.tables import Cells, Tables
from .._tree.shape import Shape
from .._utils.checks import MAX_DEPTH, MAX_SURROGATES, check_choice, check_integer
from .._utils.parallel import map_seeds
from .._utils.random import RandomState, draw_seeds


def goodness_of_fit(
    model: Any,
    X: Any,
    *,
    sample_weight: Any = None,
    weight_kind: str = "auto",
    n_older: int = 1,
    strategy: str = "constrained-prob",
    n_surrogates: int = 999,
    n_jobs: int | None = None,
    random_state: RandomState = None,
) -> MarkovTestResult:
    """Test whether the past beyond each context of a model still matters.

    Each context has a table of what came just before it against what came next. If the tree
    is right, the two are independent in every table. It is the tree that is tested, and
    not the probabilities that were fitted on it. For a chain of fixed order this is
    :func:`order_test`.

    Parameters
    ----------
    model : fitted sequence model
        Or a selector, search or pipeline that holds one.
    X : collection of sequences
        New data, or the training data, on which a selected tree passes more easily.
    sample_weight : array-like of shape (n_sequences,), default=None
        The weight of each sequence.
    weight_kind : {"auto", "frequency", "sampling"}, default="auto"
        As in :func:`order_test`.
    n_older : int, default=1
        How many symbols before each context to look at. More can find memory at a longer
        lag, but need more data.
    strategy : {"constrained-prob", "chi2"}, default="constrained-prob"
        As in :func:`order_test`.
    n_surrogates : int, default=999
        How many times to redraw the tables.
    n_jobs : int, default=None
        How many joblib workers draw them. The result does not depend on it.
    random_state : int, RandomState, Generator or None, default=None
        The seed.

    Returns
    -------
    MarkovTestResult
        Its ``statistic`` is the entropy of a symbol given its context and the older
        symbols, or Pearson's for ``"chi2"``. Its ``residuals`` show where the model fails.

    Examples
    --------
    >>> from sklearn_markov import MarkovChain
    >>> from sklearn_markov.stats import goodness_of_fit
    >>> X = ["aab" * 50]
    >>> result = goodness_of_fit(MarkovChain(1).fit(X), X, random_state=0)
    >>> result.pvalue, result.residuals["context"][0]
    (0.001, ('a',))
    """
    fitted = as_sequence_model(model)
    check_choice("strategy", strategy, ("constrained-prob", "chi2"))
    n_older = check_integer("n_older", n_older, 1, MAX_DEPTH)
    seeds = draw_seeds(
        random_state, check_integer("n_surrogates", n_surrogates, 1, MAX_SURROGATES)
    )
    shape = fitted._tree.without_openings.shape

    def test(data: Observations) -> MarkovTestResult:
        sequences = data.sequences
        at, nodes, rows = _tabulated(shape, sequences, n_older)
        weights = sequences.by_position(sequences.each_weight)[at]
        keys, firsts, cell_of = np.unique(
            rows * shape.size + sequences.codes[at], True, True
        )
        counts, at, nodes = np.bincount(cell_of, weights), at[firsts], nodes[firsts]
        table_of = np.unique(nodes, return_inverse=True)[1]
        cells = Cells(counts, table_of, *np.divmod(keys, shape.size))
        tables = Tables(cells)
        if data.is_sampled:
            effective = tables.effective(cell_of, weights)
        if strategy == "chi2":
            result = (effective if data.is_sampled else tables).chi2()
        else:
            entropy = (
                -max_log_likelihood(counts, np.bincount(cells.rows, counts)) / counts.sum()
            )
            draw = (
                tables.weighted_sampler(cell_of, weights, entropy)
                if data.is_sampled
                else tables.sampler()
            )
            null = np.concatenate(map_seeds(draw, (), seeds, draw.nanoseconds, n_jobs))
            result = ranked(entropy, null, tables.df, strategy)
        shown, symbols, columns = residuals(effective.cells if data.is_sampled else cells)
        lags = shape.depth[nodes[shown], np.newaxis] + np.arange(n_older, 0, -1)
        older = sequences.alphabet[sequences.codes[at[shown, np.newaxis] - lags]].tolist()
        labels = {
            "context": shape.words(nodes[shown], sequences.alphabet),
            "older": np.fromiter(map(tuple, older), object, len(older)),
            "symbol": sequences.alphabet[symbols],
        }
        return replace(result, residuals=labels | columns)

    data = Observations.of(
        fitted._read_weighted(innermost(model, X)[1], sample_weight), weight_kind
    )
    data.require_whole()
    result = test(data)
    if data.sequences.codes.max() < len(fitted.alphabet_) + UNSEEN:
        warn_of_copies(result, data, test)
    return result


def _tabulated(
    shape: Shape, sequences: Sequences, n_older: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The positions with a context and enough before it, their nodes, and their rows."""
    codes, size = sequences.codes, np.int64(shape.size)
    nodes, places = trace(shape.automaton, codes)[0], np.arange(len(codes))
    n_known = places - np.maximum.accumulate(places * (codes >= size))  # itself included
    has_weight = np.append(sequences.by_position(sequences.each_weight > 0), False)
    is_used = (n_known > shape.depth[nodes] + n_older) & ~shape.complete[nodes] & has_weight
    at = np.flatnonzero(is_used)
    if not len(at):
        raise ValueError(
            f"No symbol of X has a context of the model and {n_older} more before it. Use "
            "longer sequences, a smaller n_older or a smaller tree."
        )
    rows = nodes = nodes[at]
    for lag in range(1, n_older + 1):
        older = codes[at - shape.depth[nodes] - lag]
        rows = np.unique(rows * size + older, return_inverse=True)[1]
    return at, nodes, rows
