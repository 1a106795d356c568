"""Scoring the training sequences as if they were new."""

import numpy as np

from .._kernels.evidence import N_KINDS, TermLists
from .._utils.checks import require_memory
from .counts import FEATURES_AT_A_TIME, ClassCounts, known_lengths, terms_of
from .folds import Plan, places_in_runs
from .weighing import HeldOut

_LARGE_ALPHABET = 0.001  # as a share of the length of the data
_FEW_SYMBOLS = 200_000
_BYTES_A_VALUE = 48  # with the copies that fitting makes
_TWINS = 60  # sequences to average over


def score_out_of_fold(
    counts: ClassCounts, lists: TermLists, plan: Plan, class_factors: np.ndarray
) -> HeldOut:
    """The evidence about the sequences that can be scored without themselves."""
    sequences, targets = plan.sequences, plan.targets
    # A sample of the sequences is enough to learn so few weights.
    most = FEATURES_AT_A_TIME // (counts.n_classes * (counts.depth + 1) * N_KINDS)
    # With words for symbols, each fold has many of its own. They must count as unseen,
    # which means listing its words again; on large data, half the rows pay for that.
    has_rare_symbols = sequences.size > _LARGE_ALPHABET * len(sequences.codes)
    if has_rare_symbols:
        share = max(_FEW_SYMBOLS / len(sequences.codes), 0.5)
        most = min(most, int(share * len(sequences)))
    importance = plan.observations * class_factors[targets] * (sequences.lengths > 0)
    importance = _thin_out(importance, sequences.content_ranks, targets, most)
    n_values = (
        int(np.count_nonzero(importance)) * counts.n_classes * (counts.depth + 1) * N_KINDS
    )
    require_memory(
        _BYTES_A_VALUE * n_values,
        f"Weighing the evidence for {counts.n_classes:,} classes against each other",
        "Use VLMCClassifier, or fewer classes",
    )
    parts = []
    for fold, (removed, rows) in enumerate(plan.splits):
        rest = counts.without(lists, removed, targets, sequences.each_weight)
        is_left = rest.class_sizes > 1e-9 * counts.class_sizes
        rows = rows[(importance[rows] > 0) & is_left[targets[rows]]]
        if has_rare_symbols:
            new = rest.as_new(sequences.take(rows))
            evidence = rest.evidence(terms_of(rest.shape, new, rest.depth))
            lengths = known_lengths(new)
        else:
            evidence, lengths = rest.evidence(lists, rows), sequences.lengths[rows]
        folds = np.full(len(rows), fold)
        parts.append((evidence, lengths, targets[rows], importance[rows], folds))
    held_out = HeldOut(*map(np.concatenate, zip(*parts, strict=True)))
    return held_out if held_out.lengths.all() else held_out.take(held_out.lengths > 0)


def evidence_of_a_twin(counts: ClassCounts, lists: TermLists, plan: Plan) -> np.ndarray:
    """The evidence for its own class, above the mean, of sequences left in the counts.

    It is 0 where most sequences are scored with a copy in the counts anyway.
    """
    rows = np.flatnonzero(plan.sequences.content_ranks < _TWINS * plan.hides_twins)
    evidence = counts.evidence(lists, rows)
    own = evidence[np.arange(len(rows)), plan.targets[rows]] - evidence.mean(axis=1)
    return plan.sequences.each_weight[rows] @ own


def _thin_out(
    weights: np.ndarray, contents: np.ndarray, targets: np.ndarray, most: int
) -> np.ndarray:
    """Give all but about ``most`` sequences no weight, thinning the largest classes."""
    rows = np.flatnonzero(weights)
    if len(rows) <= most:
        return weights
    rows = rows[np.lexsort((contents[rows], targets[rows]))]
    places = places_in_runs(targets[rows])
    rows = rows[places < max(np.partition(places, most)[most], 1)]
    kept = np.zeros(len(weights))
    kept[rows] = weights[rows]
    # The classes keep their shares.
    before, after = np.bincount(targets, weights), np.bincount(targets, kept)
    kept[rows] *= before[targets[rows]] / after[targets[rows]] * after.sum() / before.sum()
    return kept
