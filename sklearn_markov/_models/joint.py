"""Scoring sequences under rival models: classes, or the components of a mixture."""

from collections.abc import Sequence

import numpy as np

from .._encoding import Sequences
from .base import SequenceModel


def shared_unseen_score(models: Sequence[SequenceModel]) -> float:
    """One score in every model, so that an unseen symbol favours none."""
    return min(model._predictor().unseen_score for model in models)


def joint_scores(
    models: Sequence[SequenceModel], log_prior: np.ndarray, sequences: Sequences
) -> np.ndarray:
    """Each model's log-likelihood plus its log prior, a row for each sequence."""
    unseen = shared_unseen_score(models)
    scores = [model._predictor().score(sequences, unseen) for model in models]
    return np.column_stack(scores) + log_prior
