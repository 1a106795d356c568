"""A conditional logit model that learns how far to trust each group of its features."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from .._utils.parallel import one_blas_thread

_FIRST_PENALTY = 5.0  # on a standardised feature, until the data revises it
_N_ROUNDS = 5  # of fitting; more change no held-out loss


class Features(NamedTuple):
    """Standardised features, in groups that share a penalty. Group 0 keeps a light one."""

    values: np.ndarray
    groups: np.ndarray


def fit_logit(
    own: Features,
    common: Features,
    offsets: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """Shared weights on each class's ``own`` features, and each class's on ``common`` ones.

    Also returns, for each, a matrix that times its transpose is their covariance.

    Each group's penalty maximises the marginal likelihood (MacKay 1992), which silences
    the groups that fit only noise.
    """
    n_rows, n_classes, n_own = own.values.shape
    flat, rows = own.values.reshape(-1, n_own), np.arange(n_rows)
    groups = np.append(own.groups, common.groups)
    penalties = np.where(groups > 0, _FIRST_PENALTY, _FIRST_PENALTY / 10)
    shared, by_class = np.zeros(n_own), np.zeros((n_classes, len(common.groups)))

    def log_proba(shared: np.ndarray, by_class: np.ndarray) -> np.ndarray:
        scores = (flat @ shared.astype(flat.dtype)).reshape(n_rows, -1)
        return log_softmax(scores + common.values @ by_class.T + offsets, axis=1)

    def moved(step: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        steps = step[n_own:].reshape(n_classes, -1)
        return shared + bases[0] @ step[:n_own], by_class + steps @ bases[1].T

    def loss_and_gradient(step: np.ndarray) -> tuple[float, np.ndarray]:
        shared, by_class = moved(step)
        logs = log_proba(shared, by_class)
        errors = np.exp(logs)
        errors[rows, targets] -= 1
        errors *= weights[:, np.newaxis]
        ridge = penalties @ np.append(shared**2, (by_class**2).sum(axis=0))
        gradient = np.append(
            (errors.astype(flat.dtype).ravel() @ flat + penalties[:n_own] * shared)
            @ bases[0],
            (errors.T @ common.values + penalties[n_own:] * by_class) @ bases[1],
        )
        return ridge / 2 - weights @ logs[rows, targets], gradient

    with one_blas_thread():
        for turn in range(_N_ROUNDS):
            curvatures = _curvatures(
                own.values, common.values, np.exp(log_proba(shared, by_class)), weights
            )
            if turn:
                bases = _whitening(curvatures, penalties)
                variances = np.concatenate([(basis**2).sum(axis=1) for basis in bases])
                copies = np.where(np.arange(len(groups)) < n_own, 1, n_classes - 1)
                n_used = np.bincount(groups, copies * (1 - penalties * variances))
                squares = np.bincount(
                    groups, np.append(shared**2, (by_class**2).sum(axis=0))
                )
                revised = (n_used + 1e-4) / (squares + 1e-4 / _FIRST_PENALTY)  # for 0 / 0
                penalties = np.where(groups > 0, revised[groups], penalties)
            bases = _whitening(curvatures, penalties)
            start, options = np.zeros(n_own + by_class.size), {"maxiter": 30, "ftol": 1e-6}
            best = minimize(
                loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options
            )
            shared, by_class = moved(best.x)
        proba = np.exp(log_proba(shared, by_class))
        roots = _whitening(
            _curvatures(own.values, common.values, proba, weights), penalties
        )
    return shared, by_class, roots


def _curvatures(
    own: np.ndarray, common: np.ndarray, proba: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The Hessian of the loss in the shared weights, and in those of an average class."""
    chances = proba.astype(own.dtype)[..., np.newaxis]
    centred = own - (chances.swapaxes(1, 2) @ own)
    centred *= np.sqrt(chances * weights.astype(own.dtype)[:, np.newaxis, np.newaxis])
    flat = centred.reshape(-1, own.shape[2])
    spreads = weights * (1 - (proba**2).sum(axis=1)) / (proba.shape[1] - 1)
    return flat.T @ flat, (common.T * spreads) @ common


def _whitening(
    curvatures: tuple[np.ndarray, np.ndarray], penalties: np.ndarray
) -> list[np.ndarray]:
    """Bases in which the penalised loss is nearly round: depths are strongly correlated."""
    bases = []
    for curvature, own in zip(
        curvatures, np.split(penalties, [len(curvatures[0])]), strict=True
    ):
        values, vectors = np.linalg.eigh(curvature + np.diag(own))
        bases.append(vectors / np.sqrt(values.clip(own.min())))
    return bases
