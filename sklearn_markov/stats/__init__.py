"""Tests of Markov order and of homogeneity, surrogate sequences, and entropies."""

from .._utils.public import publish
from ._entropy import conditional_entropy
from ._homogeneity import homogeneity_test
from ._order_test import order_test
from ._result import MarkovTestResult
from ._surrogates import make_surrogates

__all__ = [
    "MarkovTestResult",
    "conditional_entropy",
    "homogeneity_test",
    "make_surrogates",
    "order_test",
]

publish(__name__, MarkovTestResult)
