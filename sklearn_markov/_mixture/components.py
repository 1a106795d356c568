"""From responsibilities to fitted models, and back."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from .._counting.likelihood import information_criterion
from .._encoding import Sequences
from .._kernels.em import Run
from .._models.base import SequenceModel
from .._models.joint import joint_scores
from .._tree.openings import with_inner_openings
from .._tree.shape import Shape
from .counts import n_free_parameters, sequence_counts
from .search import Search

_LEAST_SHARE = 1e-6  # of a sequence, for a component to be fitted on it
_MOST_ROUNDS = 5


class Components(NamedTuple):
    """Fitted models with their weights, the heaviest first."""

    models: list[SequenceModel]
    weights: np.ndarray
    n_parameters: int
    run: Run  # that gave their responsibilities
    log_likelihood: float  # of the training data
    bic: float  # with each sequence as one observation


def log_likelihoods(
    models: list[SequenceModel], weights: np.ndarray, sequences: Sequences
) -> np.ndarray:
    """That of each sequence; 0 for one with no weight."""
    scores = logsumexp(joint_scores(models, np.log(weights), sequences), axis=1)
    return np.where(sequences.each_weight > 0, scores, 0)


def settle(
    search: Search,
    shape: Shape,
    run: Run,
    sequences: Sequences,
    pooled: SequenceModel,
    fit_model: Callable[[Sequences], SequenceModel],
) -> Components:
    """From a run on one shape, go on with each component's own, until those stay put."""
    data, n_iterations = search.data, 0
    shapes = [shape] * run.responsibilities.shape[1]
    for _ in range(_MOST_ROUNDS):
        if not pooled._smoothing:
            data = data._replace(discount=0.0, strength=1e-9)
        run = search._replace(data=data).run(run.responsibilities)
        n_iterations += run.n_iterations
        models = [
            _fitted(own, sequences, pooled, fit_model) for own in run.responsibilities.T
        ]
        before, shapes = shapes, [model._tree.shape for model in models]
        if all(map(_are_same, before, shapes)):
            break
        data = sequence_counts(shapes, sequences)
    weights = (sequences.each_weight @ run.responsibilities / sequences.n_sequences).clip(
        1e-300
    )
    order = np.argsort(-weights, kind="stable")
    models, weights = [models[k] for k in order], weights[order]
    n_parameters = n_free_parameters(data, len(models))
    fit = float(log_likelihoods(models, weights, sequences) @ sequences.each_weight)
    bic = information_criterion("bic", fit, n_parameters, sequences.n_sequences)
    run = run._replace(n_iterations=n_iterations)
    return Components(models, weights, n_parameters, run, fit, bic)


def _fitted(
    shares: np.ndarray,
    sequences: Sequences,
    pooled: SequenceModel,
    fit_model: Callable[[Sequences], SequenceModel],
) -> SequenceModel:
    """One component. If all the data shows how sequences open, so does each part of it."""
    if not (is_used := shares > _LEAST_SHARE).any():
        return pooled._snapshot()
    own = sequences.weighted(shares * sequences.each_weight).select(is_used)
    model = fit_model(own)
    if len(pooled._tree.shape.opening_nodes) and not len(model._tree.shape.opening_nodes):
        model._tree = with_inner_openings(model._tree, own)
    return model


def _are_same(first: Shape, second: Shape) -> bool:
    pairs = ((first.parent, second.parent), (first.symbol, second.symbol))
    return all(np.array_equal(*pair) for pair in pairs)
