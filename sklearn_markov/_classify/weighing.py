"""From evidence to the scores of classes, with weights that are learnt out of fold."""

from typing import NamedTuple

import numpy as np

from .._kernels.evidence import FIRST, LAST, LIKELIHOOD, N_KINDS, POSITION, RATIO
from .logit import Features, fit_logit

_NEAR = 1.1  # a length counts as seen if one in training is within this factor
_ODDEST = 0.05  # of the training sequences; a smaller share would follow a few outliers
_LEAST_SPREAD = 0.5  # nats; a feature that hardly varies may be huge for a near-copy


class HeldOut(NamedTuple):
    """A row for each time that a sequence was scored without its fold."""

    evidence: np.ndarray
    lengths: np.ndarray  # known symbols
    familiarity: np.ndarray
    targets: np.ndarray
    weights: np.ndarray


class Weights(NamedTuple):
    """A class scores its evidence by ``shared``, and the mean evidence by its own row.

    The last column of ``by_class`` weighs the length.
    """

    shared: np.ndarray
    by_class: np.ndarray
    intercept: np.ndarray
    shared_error: np.ndarray  # times its transpose, the covariance of ``shared``
    class_error: np.ndarray  # the same for a row of ``by_class`` and its intercept

    def apply(self, own: np.ndarray, common: np.ndarray) -> np.ndarray:
        """Scores without the intercept, from the results of ``features``."""
        return own @ self.shared.ravel() + common @ self.by_class.T

    def variance(self, contrasts: np.ndarray, common: np.ndarray) -> np.ndarray:
        """That of log-odds, given the differences of two classes' own features."""
        by_class = common @ self.class_error[:-1] + self.class_error[-1]
        return ((contrasts @ self.shared_error) ** 2).sum(1) + 2 * (by_class**2).sum(1)


class Weighing(NamedTuple):
    """Weights for the lengths that were seen, and for others; and what is familiar."""

    usual: Weights
    any_length: Weights  # on the ends, and on evidence that adds up symbol by symbol
    lengths: np.ndarray  # those seen, sorted
    familiarity: np.ndarray  # the least that is trusted in full, and the scale below it

    def is_usual(self, lengths: np.ndarray) -> np.ndarray:
        """Which lengths are in the range of those seen, and near one of them."""
        is_near = np.less(
            *np.searchsorted(self.lengths, np.outer([1 / _NEAR, _NEAR], lengths))
        )
        return is_near & (self.lengths[0] <= lengths) & (lengths <= self.lengths[-1])

    def damping(self, lengths: np.ndarray) -> np.ndarray:
        """The factor on evidence that is summed along a sequence: 1 / sqrt(length).

        Symbols repeat one another's evidence. Below the shortest length met in training
        the factor stays fixed, so the evidence fades in proportion.
        """
        return 1 / np.sqrt(np.maximum(lengths, self.lengths[0]))

    def trust(self, familiarity: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """From 1 to 0, as sequences fall below the least familiar of those held out."""
        least, scale = self.familiarity
        shortfall = (least - familiarity).clip(0) / (scale + 1 / np.sqrt(lengths.clip(1)))
        return np.exp(-(shortfall**2) / 2) * (lengths > 0)


def features(
    evidence: np.ndarray, lengths: np.ndarray, damping: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each class's own features; and those in common, the mean of them and the length."""
    own = evidence.copy()
    own[..., :FIRST] *= damping.reshape(-1, 1, 1, 1)
    own = own.reshape(*own.shape[:2], -1)
    return own, np.column_stack((own.mean(axis=1), lengths * damping))


def familiarity_of(evidence: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The log-likelihood per symbol in the likeliest class, at depths 1 to 3."""
    depths = slice(min(1, evidence.shape[2] - 1), 4)
    return evidence[:, :, depths, LIKELIHOOD].mean(axis=2).max(axis=1) / lengths.clip(1)


def learn_weighing(held_out: HeldOut, log_prior: np.ndarray) -> Weighing:
    """Fit on out-of-fold evidence. With none, all depths' word ratios count alike."""
    shared = np.zeros(held_out.evidence.shape[2:])
    shared[:, RATIO] = 1 / len(shared)
    errors = (np.zeros((shared.size + n, 0)) for n in (0, 2))
    prior = Weights(shared, np.zeros((len(log_prior), shared.size + 1)), log_prior, *errors)
    if len(np.unique(held_out.targets)) < 2:
        return Weighing(prior, prior, np.ones(1, np.int64), np.array([-np.inf, 0]))
    least, median = np.quantile(
        held_out.familiarity,
        [_ODDEST, 0.5],
        weights=held_out.weights,
        method="inverted_cdf",
    )
    familiarity = np.array([least, (median - least) / 2], np.float64)
    weighing = Weighing(prior, prior, np.unique(held_out.lengths), familiarity)
    own, common = features(*held_out[:2], weighing.damping(held_out.lengths))
    usual, any_length = (
        _fit(held_out, own, common, prior, is_additive) for is_additive in (False, True)
    )
    return weighing._replace(usual=usual, any_length=any_length)


def _fit(
    held_out: HeldOut,
    own: np.ndarray,
    common: np.ndarray,
    prior: Weights,
    is_additive: bool,
) -> Weights:
    weights, possible = held_out.weights, np.flatnonzero(np.isfinite(prior.intercept))
    offsets = (own @ prior.shared.ravel().astype(own.dtype) + prior.intercept)[:, possible]
    depths, kinds = np.divmod(np.arange(own.shape[2]), N_KINDS)
    is_used = (kinds < POSITION) | (depths == 0)
    if is_additive:
        is_used &= np.isin(kinds, [LIKELIHOOD, RATIO, FIRST, LAST])
    own = own[:, possible].compress(is_used, axis=2)
    own -= own.mean(axis=1, keepdims=True)
    spreads = _spread(own - np.average(own, 0, weights).astype(own.dtype), weights)
    # Words share a penalty, and so do those at each kind of place.
    groups = np.where(kinds < FIRST, N_KINDS, kinds)[is_used]

    # A class's bias builds up symbol by symbol, so the length stands in for 1 in centring.
    common = np.column_stack((common, np.ones(len(own))))
    centre = np.average(common, 0, weights)
    basis = np.eye(len(centre))
    basis[-2] = -centre / centre[-2]
    basis[-2, -2] = 1 / centre[-2]
    basis[:, :-2] /= _spread(common @ basis[:, :-2], weights)
    basis[:, -1] /= _spread(common @ basis[:, -1:], weights)
    chosen = np.append(is_used & (not is_additive), [True, not is_additive])
    common_groups = np.append(np.ones(len(kinds), np.int64), [0, 2])  # means, bias, length
    step, class_steps, (shared_root, class_root) = fit_logit(
        Features(own / spreads.astype(own.dtype), groups),
        Features(common @ basis[:, chosen], common_groups[chosen]),
        offsets,
        np.searchsorted(possible, held_out.targets),
        weights,
    )
    shared, shared_error = prior.shared.flatten(), np.zeros((len(kinds), len(step)))
    shared[is_used] += step / spreads
    shared_error[is_used] = shared_root / spreads[:, np.newaxis]
    by_class = np.column_stack((prior.by_class, prior.intercept))
    by_class[possible] += class_steps @ basis[:, chosen].T
    return Weights(
        shared.reshape(-1, N_KINDS),
        by_class[:, :-1],
        by_class[:, -1],
        shared_error.astype(np.float32),
        (basis[:, chosen] @ class_root).astype(np.float32),
    )


def _spread(centred: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The standard deviation of each feature, or the least that is allowed."""
    squares = np.tensordot(weights / weights.sum(), centred**2, 1)
    return np.sqrt(squares.reshape(-1, centred.shape[-1]).mean(axis=0)).clip(_LEAST_SPREAD)
