"""Learning how much each kind of evidence is worth: a conditional logit model."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from threadpoolctl import ThreadpoolController

# Ridge penalties on standardised features. Weights that differ by class can learn
# the quirks of the folds, so they are held much closer to zero.
_SHARED_PENALTY = 5.0
_CLASS_PENALTY = 50.0
_INTERCEPT_PENALTY = 0.1

_thread_pools = cache(ThreadpoolController)


class Weights(NamedTuple):
    """A class scores its evidence by ``shared``, and the mean evidence by its own row.

    The last column of ``by_class`` weighs the length.
    """

    shared: np.ndarray
    by_class: np.ndarray
    intercept: np.ndarray

    def apply(self, evidence: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Scores without the intercept, linear in the evidence and the lengths."""
        return evidence @ self.shared + _common(evidence, lengths) @ self.by_class.T


def damping(lengths: np.ndarray) -> np.ndarray:
    """Symbols repeat one another's evidence, so it counts by the root of their number."""
    return 1 / np.sqrt(np.maximum(lengths, 1))


def learn_weights(
    evidence: np.ndarray,
    lengths: np.ndarray,
    targets: np.ndarray,
    row_weights: np.ndarray,
    prior: Weights,
) -> Weights:
    """Fit on out-of-fold evidence, shrinking towards ``prior`` where rows are few.

    A class with no row keeps its prior weights.
    """
    present = np.unique(targets)
    if len(present) < 2:
        return prior
    evidence, lengths, targets, row_weights = _merge_equal_rows(
        evidence, lengths, np.searchsorted(present, targets), row_weights
    )
    scale = damping(lengths)[:, np.newaxis]
    common = _common(evidence, lengths) * scale
    own = evidence[:, present] * scale[..., np.newaxis]
    own -= own.mean(axis=1, keepdims=True)
    own_spread = _spread(own - np.average(own, 0, row_weights), row_weights)
    centre = np.average(common, 0, row_weights)
    common_spread = _spread(common - centre, row_weights)

    common = np.column_stack(((common - centre) / common_spread, np.ones(len(own))))
    by_class = np.full(common.shape[1], _CLASS_PENALTY)
    by_class[-2:] = _SHARED_PENALTY, _INTERCEPT_PENALTY
    # NumPy's and SciPy's thread pools fight over matrices this small.
    with _thread_pools().limit(limits=1):
        step, class_steps = _solve(
            (own / own_spread, np.full(own.shape[2], _SHARED_PENALTY)),
            (common, by_class),
            own @ prior.shared + prior.intercept[present],
            targets,
            row_weights,
        )
    slopes, intercept = prior.by_class.copy(), prior.intercept.copy()
    slopes[present] += class_steps[:, :-1] / common_spread
    intercept[present] += class_steps[:, -1] - slopes[present] @ centre
    return Weights(prior.shared + step / own_spread, slopes, intercept)


def _common(evidence: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    return np.column_stack((evidence.mean(axis=1), lengths))


def _merge_equal_rows(
    evidence: np.ndarray, lengths: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Weighting and repeating then give the same problem, to the last bit."""
    rows = np.column_stack((evidence.reshape(len(evidence), -1), lengths, targets))
    rows = np.ascontiguousarray(rows)
    as_bytes = rows.view(np.dtype((np.void, rows.strides[0]))).ravel()
    _, first, inverse = np.unique(as_bytes, return_index=True, return_inverse=True)
    return (
        evidence[first],
        lengths[first],
        targets[first],
        np.bincount(inverse, weights),
    )


def _spread(centred: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The standard deviation of each feature; infinite, to mute it, if it has none."""
    squares = np.average(centred**2, 0, weights).reshape(-1, centred.shape[-1])
    spread = np.sqrt(squares.mean(axis=0))
    return np.where(spread > 1e-6, spread, np.inf)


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
