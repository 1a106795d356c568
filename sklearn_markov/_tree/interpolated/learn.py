"""Learning the coefficients that turn a node's features into weights."""

import numpy as np
from scipy.optimize import minimize

from ..._kernels.mixing import N_PARTS, PARENT, log_likelihood
from ..._utils.parallel import one_blas_thread
from .folds import HeldOut
from .weights import DEPTH, GAIN, N_FEATURES, ROLES, TOTAL, TRUNCATED, factors_of

_PENALTY = 8.0  # on each coefficient's distance from the prior
_CURVATURE = 1 / 30  # of a step's loss in its scores, roughly; it affects only speed
_MOST_ITERATIONS = 30


def prior_coefficients() -> np.ndarray:
    """What short data falls back on, a row for each part.

    It is Kneser-Ney's discount of 3/4 with some weight on repeats, and full weight where
    the history is truncated. A node yields to its parent when it is deep, or has gained
    little on it for its total.
    """
    coef = np.zeros((N_PARTS, N_FEATURES))
    intercepts = coef[:, -len(ROLES) :]
    intercepts[:] = np.log([0.25, 1.0, 1.0, 0.4, 0.4, 0.5])[:, np.newaxis]
    intercepts[1:PARENT, TRUNCATED] = 0
    coef[PARENT, [TOTAL, DEPTH, GAIN]] = 1, 0.7, -1.5
    return coef


def learn_coefficients(held_out: HeldOut, size: int) -> np.ndarray:
    """Those that maximise the held-out likelihood, under a normal prior."""
    (steps, features, masses), prior = held_out, prior_coefficients()
    masses = np.ascontiguousarray(masses.T)

    def loss_and_gradient(step: np.ndarray) -> tuple[float, np.ndarray]:
        change = step.reshape(prior.shape) @ basis
        factors = factors_of(features.T @ (prior + change).T.astype(np.float32))
        fit, slopes = log_likelihood(steps, factors, masses, size)
        gradient = _PENALTY * change - (features @ slopes).T
        return _PENALTY / 2 * (change**2).sum() - fit, (gradient @ basis.T).ravel()

    with one_blas_thread():
        # The features are strongly correlated, so search in a basis where they are not.
        uses = np.bincount(steps.rows).astype(np.float32)
        values, vectors = np.linalg.eigh(((features * uses) @ features.T).astype(float))
        basis = (vectors / np.sqrt(_CURVATURE * values.clip(0) + _PENALTY)).T
        start, options = np.zeros(prior.size), {"maxiter": _MOST_ITERATIONS, "maxcor": 30}
        best = minimize(
            loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options
        )
    return prior + best.x.reshape(prior.shape) @ basis
