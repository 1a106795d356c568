"""The calibrated classifier as plain functions: learning it, and scoring with it."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._encoding import Sequences
from .._kernels.evidence import N_KINDS
from .._kernels.threads import in_threads
from .._utils.checks import require_memory
from .._utils.ranges import members_of
from .base import moderation, top_two
from .evidence import ClassCounts, Lists, known_lengths
from .splitter import Plan, Split, places_in_runs
from .weighing import HeldOut, Weighing, familiarity_of, features, learn_weighing

_VALUES_IN_A_BATCH = 5_000_000  # of evidence
_VALUES_TO_LEARN_FROM = 20_000_000  # as many as so few weights need


class Calibrated(NamedTuple):
    """Counts, and what their evidence is worth."""

    counts: ClassCounts
    weighing: Weighing
    log_prior: np.ndarray

    def decide(self, sequences: Sequences) -> np.ndarray:
        """The log-probability of each class, up to a constant."""
        n_values = (self.counts.depth + 1) * N_KINDS
        costs = np.cumsum(n_values * (len(self.log_prior) + sequences.lengths))
        cuts = 1 + np.flatnonzero(np.diff(costs // _VALUES_IN_A_BATCH))

        def scores(span: tuple[int, int]) -> np.ndarray:
            part = sequences.part(*span)
            return self._weigh(part, self.counts.evidence(self.counts.lists_of(part)))[0]

        spans = pairwise([0, *cuts, len(sequences)])
        return np.concatenate(in_threads(scores, spans, costs[-1] / N_KINDS))

    def shares(self, sequences: Sequences) -> tuple[np.ndarray, np.ndarray]:
        """The decision as a row for each position and an intercept for each sequence."""
        evidence = self.counts.evidence(self.counts.lists_of(sequences, by_position=True))
        sums = np.add.reduceat(evidence, sequences.offsets[:-1])
        _, factors, intercepts = self._weigh(sequences, sums)
        owners = np.append(sequences.by_position(np.arange(len(sequences))), 0)
        weighing, lengths = self.weighing, known_lengths(sequences)[owners]
        parts = features(
            evidence, sequences.codes < sequences.size, weighing.damping(lengths)
        )
        both = (weights.apply(*parts) for weights in (weighing.usual, weighing.any_length))
        is_usual = self._is_usual(sequences)[owners, np.newaxis]
        return factors[owners] * np.where(is_usual, *both), intercepts

    def _is_usual(self, sequences: Sequences) -> np.ndarray:
        """By either length, since gaps and unseen symbols hold positions too."""
        lengths = (known_lengths(sequences), np.diff(sequences.offsets) - 1)
        return np.logical_or(*map(self.weighing.is_usual, lengths))

    def _weigh(self, sequences: Sequences, evidence: np.ndarray) -> tuple[np.ndarray, ...]:
        """The scores; and the factor on the weighed evidence and the intercept in them."""
        weighing, lengths = self.weighing, known_lengths(sequences)
        own, common = features(evidence, lengths, weighing.damping(lengths))
        trust = weighing.trust(familiarity_of(evidence, lengths), lengths)[:, np.newaxis]
        (scores, intercepts), variances = np.empty((2, *own.shape[:2])), np.empty(len(own))
        is_usual = self._is_usual(sequences)
        finite = np.nan_to_num(self.log_prior, neginf=0)
        for weights, rows in ((weighing.usual, is_usual), (weighing.any_length, ~is_usual)):
            biases = np.nan_to_num(weights.intercept, neginf=0) - finite
            intercepts[rows] = self.log_prior + trust[rows] * biases
            weighed = weights.apply(own[rows], common[rows])
            scores[rows] = intercepts[rows] + trust[rows] * weighed
            first, second = own[np.flatnonzero(rows), top_two(scores[rows])]
            variances[rows] = weights.variance(first - second, common[rows])
        factors = moderation(variances[:, np.newaxis] * trust**2)
        return factors * scores, factors * trust, factors * intercepts


def fit_calibrated(
    plan: Plan, depth: int, log_prior: np.ndarray, class_factors: np.ndarray
) -> Calibrated:
    """Count once, score each fold without itself, and learn the weights from that."""
    sequences, targets, splits = plan
    n_values = len(log_prior) * (depth + 1) * N_KINDS
    splits = _thinned(plan, _VALUES_TO_LEARN_FROM // n_values)
    require_memory(
        24 * n_values * sum(len(split.scored) for split in splits),
        f"Weighing the evidence for {len(log_prior):,} classes against each other",
        "Use VLMCClassifier, or fewer classes",
    )
    # Past the positions that every class usually reaches, one would tell the length. With
    # more positions than sequences, their counts would be larger than what they show.
    n_positions = min(
        int(np.median(sequences.lengths[rows])) for rows in members_of(targets) if len(rows)
    )
    counts, lists = ClassCounts.of(
        sequences, targets, len(log_prior), depth, min(n_positions, len(targets))
    )
    parts = in_threads(
        partial(_held_out, counts, lists, plan), splits, lists.terms.starts[-1]
    )
    held_out = HeldOut(*map(np.concatenate, zip(*parts, strict=True)))
    weights = held_out.weights * class_factors[held_out.targets] * (held_out.lengths > 0)
    held_out = HeldOut(
        *(column[weights > 0] for column in held_out._replace(weights=weights))
    )
    weighing = learn_weighing(held_out, log_prior)
    return Calibrated(counts.pruned(), weighing, log_prior)


def _held_out(counts: ClassCounts, lists: Lists, plan: Plan, split: Split) -> HeldOut:
    sequences, targets, _ = plan
    rest = counts.without(lists, sequences, targets, split.removed)
    if split.has_relatives:  # the words that it shares with one will be kept for the next
        rest = replace(rest, long_depth=None)
    is_left = (rest.n_symbols > 1e-9 * counts.n_symbols)[targets[split.scored]]
    rows = split.scored[is_left]
    new = rest.as_new(sequences.take(rows))
    lengths, evidence = known_lengths(new), rest.evidence(lists, rows).astype(np.float32)
    # A symbol that only this fold has must break the contexts, as an unseen one does.
    if len(again := np.flatnonzero(lengths < new.lengths)):
        evidence[again] = rest.evidence(rest.lists_of(new.take(again)))
    familiarity = familiarity_of(evidence, lengths)
    return HeldOut(evidence, lengths, familiarity, targets[rows], split.weights[is_left])


def _thinned(plan: Plan, most: int) -> list[Split]:
    """Score about ``most`` rows, thinning the largest classes but not their weight."""
    rows = np.concatenate([split.scored for split in plan.splits])
    weights = np.concatenate([split.weights for split in plan.splits])
    if len(rows) <= most:
        return plan.splits
    targets, ranks = plan.targets[rows], np.empty(len(rows), np.int64)
    order = np.lexsort((plan.sequences.content_ranks[rows], targets))
    ranks[order] = places_in_runs(targets[order])
    kept = weights * (ranks < max(np.partition(ranks, most)[most], 1))
    before, after = np.bincount(targets, weights), np.bincount(targets, kept)
    kept *= before[targets] / after[targets].clip(1e-300) * after.sum() / before.sum()
    parts = np.split(kept, np.cumsum([len(split.scored) for split in plan.splits]))
    return [
        s._replace(scored=s.scored[w > 0], weights=w[w > 0])
        for s, w in zip(plan.splits, parts, strict=False)
    ]
