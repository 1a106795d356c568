"""The fields of the outlier detector: its folds, references and scales."""

from typing import Any

import numpy as np

from .._kernels.codes import UNSEEN
from .._kernels.neighbours import Mixes
from .models import read_models
from .values import (
    Attributes,
    read_amounts,
    read_array,
    require,
)


def read_fold_models(value: Any, fit: Attributes) -> list[Any]:
    return read_models(value, len(fit["_folds"][1]) + 1, fit)


def read_folds(value: Any, fit: Attributes) -> list[np.ndarray]:
    (ranks, cuts), n_codes = value, len(fit["alphabet_"]) + UNSEEN + 1
    require("_end" in fit, "there is no end symbol")
    return [read_array(ranks, np.int64, n_codes), read_array(cuts, np.uint64, None)]


def _reference(value: Any, fit: Attributes) -> list[Any]:
    (starts, rows, roots, weights), log_lengths = value
    starts = read_amounts(starts, np.int32, len(fit["alphabet_"]) + 1)
    rows, weights = (
        read_amounts(rows, np.int32, starts.max()),
        read_amounts(weights, float, None),
    )
    require(rows.max() < len(weights) and weights.all(), "a sequence is out of range")
    mixes = Mixes(starts, rows, read_amounts(roots, float, len(rows)), weights)
    return [mixes, read_amounts(log_lengths, float, None)]


def read_references(value: Any, fit: Attributes) -> list[Any]:
    require(len(value) == len(fit["estimators_"]), "a fold has no reference")
    return [_reference(own, fit) for own in value]


def read_scales(value: Any, fit: Attributes) -> list[np.ndarray]:
    (knots, medians, spreads), n_measures = value, len(fit["_is_used"])
    tables = [
        read_amounts(table, float, len(knots), n_measures) for table in (medians, spreads)
    ]
    return [read_amounts(knots, float, None), *tables]
