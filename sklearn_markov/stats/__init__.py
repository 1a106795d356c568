"""Tests of order, fit and homogeneity, surrogates, entropies and change points."""

from .._stats.entropy import conditional_entropy
from .._stats.homogeneity import homogeneity_test
from .._stats.order_test import order_test
from .._stats.result import MarkovTestResult
from .._stats.surrogates import make_surrogates
from .._utils.public import publish
from ._changes import find_change_points
from ._fit import goodness_of_fit

__all__ = [
    "MarkovTestResult",
    "conditional_entropy",
    "find_change_points",
    "goodness_of_fit",
    "homogeneity_test",
    "make_surrogates",
    "order_test",
]

publish(__name__, MarkovTestResult)
