"""Measuring each sequence against the model and the reference of its fold."""

from typing import NamedTuple

import numpy as np

from .._encoding import Sequences
from .._kernels.threads import in_threads
from .._models.base import SequenceModel
from .._utils.ranges import members_of
from .folds import Folds
from .measures import MEASURES, Reference, measure, surprises

# Comparing one sequence's mix takes as long as scoring this many symbols.
_STEPS_A_MIX = 1_000


class Panel(NamedTuple):
    """A model and a reference for each fold."""

    folds: Folds
    models: list[SequenceModel]
    references: list[Reference]

    def measure(
        self, sequences: Sequences, folds: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """A row of measures for each sequence, and the surprise at each position.

        By default each is measured in the fold that scores it.
        """
        folds = self.folds.scoring(sequences) if folds is None else folds
        values = np.empty((len(sequences), len(MEASURES)))
        surprise = np.zeros(len(sequences.codes) - 1)
        members = members_of(folds)

        def write(fold: int) -> None:
            own, model = sequences.take(members[fold]), self.models[fold]
            found = surprises(model._predictor(), own, model._is_closed)
            values[members[fold]] = measure(own, found, self.references[fold])
            surprise[sequences.by_position(folds == fold)] = found[:-1]

        in_threads(
            write, np.unique(folds).tolist(), len(folds) * _STEPS_A_MIX + len(surprise)
        )
        return values, surprise
