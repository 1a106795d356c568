"""Learning how much each kind of evidence is worth: a conditional logit model."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from threadpoolctl import ThreadpoolController

# Ridge penalties on standardised features. Weights that differ by class can learn
# the quirks of the folds, so they are held much closer to zero.
_SHARED_PENALTY = 5.0
_CLASS_PENALTY = 50.0
_LENGTH_PENALTY = 5.0
_BIAS_PENALTY = 0.5
_LEAST_LENGTH_SPREAD = 0.1  # relative to the mean
# Below this many rows the weights overfit, so they are cross-validated in turn.
_FEW_ROWS = 500
_N_PARTS = 5
_LEAST_TRUST = 0.5  # in a twin, as a share of the prior's
_CONFIDENCES = np.linspace(0, 1.5, 61)

_thread_pools = cache(ThreadpoolController)


class Weights(NamedTuple):
    """A class scores its evidence by ``shared``, and the mean evidence by its own row.

    The last column of ``by_class`` weighs the length.
    """

    shared: np.ndarray
    by_class: np.ndarray
    intercept: np.ndarray
    shortest: int = 1  # for damping

    def apply(self, evidence: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Scores without the intercept, linear in the evidence and the lengths."""
        return evidence @ self.shared + _common(evidence, lengths) @ self.by_class.T


class HeldOut(NamedTuple):
    """A row for each sequence that was scored without its fold."""

    evidence: np.ndarray
    lengths: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    folds: np.ndarray

    def take(self, rows: np.ndarray) -> "HeldOut":
        """Some of the rows."""
        return HeldOut(*(column[rows] for column in self))


def damping(lengths: np.ndarray, shortest: int) -> np.ndarray:
    """The factor on summed evidence: one over the root of the length.

    Symbols repeat one another's evidence. Below the shortest length met in training
    the factor stays fixed, so the evidence fades in proportion.
    """
    return 1 / np.sqrt(np.maximum(lengths, shortest))


def learn_weights(held_out: HeldOut, prior: Weights, twin: np.ndarray) -> Weights:
    """Fit on out-of-fold evidence, shrinking towards ``prior`` where rows are few."""
    if len(np.unique(held_out.targets)) < 2:
        return prior
    held_out = _merge_equal_rows(held_out)
    prior = prior._replace(shortest=int(held_out.lengths.min()))
    # NumPy's and SciPy's thread pools fight over matrices this small.
    with _thread_pools().limit(limits=1):
        weights = _trusting_twins(_fit(held_out, prior), prior, twin)
        if len(held_out.targets) >= _FEW_ROWS:
            return weights
        confidence = _confidence(held_out, prior)
    return Weights(
        confidence * weights.shared,
        confidence * weights.by_class,
        confidence * weights.intercept + (1 - confidence) * np.nan_to_num(prior.intercept),
        prior.shortest,
    )


def _trusting_twins(weights: Weights, prior: Weights, twin: np.ndarray) -> Weights:
    """Weights moved towards the prior until a near-copy counts for its own class.

    Twins share a fold, so no row shows what one is worth, and chance could
    otherwise turn their overwhelming evidence against their class.
    """
    learnt, assumed = weights.shared @ twin, prior.shared @ twin
    if assumed <= 0 or learnt >= _LEAST_TRUST * assumed:
        return weights
    kept = (1 - _LEAST_TRUST) * assumed / (assumed - learnt)
    shared = kept * weights.shared + (1 - kept) * prior.shared
    return weights._replace(shared=shared)


def _confidence(held_out: HeldOut, prior: Weights) -> float:
    """The factor on the scores that best fits rows that the weights never saw."""
    is_possible = np.isfinite(prior.intercept)
    neutral = prior.intercept[is_possible]
    parts = held_out.folds % _N_PARTS
    log_likelihood = np.zeros(len(_CONFIDENCES))
    for part in np.unique(parts):
        weights = _fit(held_out.take(parts != part), prior)
        evidence, lengths, targets, row_weights, _ = held_out.take(parts == part)
        scores = (
            weights.apply(evidence, lengths)
            * damping(lengths, prior.shortest)[:, np.newaxis]
        )
        moves = (scores + weights.intercept)[:, is_possible] - neutral
        log_proba = log_softmax(neutral + np.multiply.outer(_CONFIDENCES, moves), axis=2)
        columns = np.cumsum(is_possible)[targets] - 1
        log_likelihood += log_proba[:, np.arange(len(targets)), columns] @ row_weights
    # With a sequence or two in a class, even this check is easily fooled.
    most = 1 / (1 + len(neutral) / held_out.weights.sum())
    return float(min(softmax(log_likelihood) @ _CONFIDENCES, most))


def _fit(held_out: HeldOut, prior: Weights) -> Weights:
    evidence, lengths, targets, row_weights, _ = held_out
    if len(np.unique(targets)) < 2:
        return prior
    possible = np.flatnonzero(np.isfinite(prior.intercept))
    scale = damping(lengths, prior.shortest)[:, np.newaxis]
    own = evidence[:, possible] * scale[..., np.newaxis]
    own -= own.mean(axis=1, keepdims=True)
    own_spread = _spread(own - np.average(own, 0, row_weights), row_weights)

    common = np.column_stack((_common(evidence, lengths) * scale, np.ones(len(own))))
    basis = _standardising(common, row_weights)
    by_class = np.full(common.shape[1], _CLASS_PENALTY)
    by_class[-2:] = _BIAS_PENALTY, _LENGTH_PENALTY
    step, class_steps = _solve(
        (own / own_spread, np.full(own.shape[2], _SHARED_PENALTY)),
        (common @ basis, by_class),
        own @ prior.shared + prior.intercept[possible],
        np.searchsorted(possible, targets),
        row_weights,
    )
    by_class = np.column_stack((prior.by_class, prior.intercept))
    by_class[possible] += class_steps @ basis.T
    return Weights(
        prior.shared + step / own_spread, by_class[:, :-1], by_class[:, -1], prior.shortest
    )


def _common(evidence: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    return np.column_stack((evidence.mean(axis=1), lengths))


def _standardising(common: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Map (mean evidence, length, 1) to (standard evidence, bias, standard length).

    A class's bias builds up symbol by symbol. So it grows with the length, which
    also stands in for 1 in centring, and carries over to lengths not seen in fit.
    """
    centre = np.average(common, 0, weights)
    basis = np.eye(len(centre))
    basis[-2] = -centre / centre[-2]
    basis[-2, -2:] = 1 / centre[-2]
    basis[-1, -1] = -1
    features = common @ basis
    basis[:, :-2] /= _spread(features[:, :-2], weights)
    basis[:, -1:] /= _spread(features[:, -1:], weights, _LEAST_LENGTH_SPREAD)
    return basis


def _merge_equal_rows(held_out: HeldOut) -> HeldOut:
    """Merge equal rows, so that weighting and repeating give the same problem exactly."""
    evidence, lengths, targets, weights, folds = held_out
    rows = np.column_stack((evidence.reshape(len(evidence), -1), lengths, targets, folds))
    rows = np.ascontiguousarray(rows)
    as_bytes = rows.view(np.dtype((np.void, rows.strides[0]))).ravel()
    _, first, inverse = np.unique(as_bytes, return_index=True, return_inverse=True)
    return held_out.take(first)._replace(weights=np.bincount(inverse, weights))


def _spread(
    centred: np.ndarray, weights: np.ndarray, least: float | None = None
) -> np.ndarray:
    """The standard deviation of each feature, or ``least`` if that is more.

    Evidence that hardly varies out of fold, such as that of the longest words, is
    huge for a near-copy of a training sequence. Only much data may magnify it.
    """
    least = least or float(np.clip(10 / np.sqrt(weights.sum()), 0.1, 1))
    squares = np.average(centred**2, 0, weights).reshape(-1, centred.shape[-1])
    return np.maximum(np.sqrt(squares.mean(axis=0)), least)


def _whitening(
    features: np.ndarray, penalties: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """A basis in which the loss is nearly round: depths are strongly correlated."""
    curvature = 0.1 * (features.T * weights) @ features + np.diag(penalties)
    return np.linalg.inv(np.linalg.cholesky(curvature)).T


def _solve(
    own: tuple[np.ndarray, np.ndarray],
    common: tuple[np.ndarray, np.ndarray],
    offsets: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The shared weights and each class's, given features with their penalties."""
    (own_features, own_penalties), (common_features, common_penalties) = own, common
    n_rows, n_classes, n_shared = own_features.shape
    flat, rows = own_features.reshape(-1, n_shared), np.arange(n_rows)
    own_basis = _whitening(
        flat, own_penalties, np.repeat(weights, n_classes) * 2 / n_classes
    )
    common_basis = _whitening(common_features, common_penalties, weights * 2 / n_classes)

    def unpack(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        by_class = point[n_shared:].reshape(n_classes, -1) @ common_basis.T
        return own_basis @ point[:n_shared], by_class

    def loss_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
        shared, by_class = unpack(point)
        scores = (flat @ shared).reshape(n_rows, -1) + common_features @ by_class.T
        log_proba = log_softmax(scores + offsets, axis=1)
        errors = np.exp(log_proba)
        errors[rows, targets] -= 1
        errors *= weights[:, np.newaxis]
        ridge = own_penalties @ shared**2 + (by_class**2 @ common_penalties).sum()
        gradient = np.append(
            (errors.ravel() @ flat + own_penalties * shared) @ own_basis,
            (errors.T @ common_features + common_penalties * by_class) @ common_basis,
        )
        return ridge / 2 - weights @ log_proba[rows, targets], gradient

    start = np.zeros(n_shared + n_classes * len(common_penalties))
    options = {"maxiter": 300, "ftol": 1e-7}
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options)
    return unpack(best.x)
