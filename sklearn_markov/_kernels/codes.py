"""The layout of encoded sequences, on which every kernel relies.

With an alphabet of ``size`` symbols, the codes below ``size`` are symbols, and the
others are ``size`` plus one of these. Starts and gaps are the two kinds of break: no
context reaches past one, but a start may be its oldest symbol.
"""

from typing import Protocol

import numpy as np

START = 0  # before each sequence, and at the very end
GAP = 1  # a missing symbol, after which the past is unknown
UNSEEN = 2  # a symbol that the model has never seen


class Layout(Protocol):
    """Codes, the break before each sequence and after the last, and their symbols."""

    @property
    def codes(self) -> np.ndarray: ...

    @property
    def offsets(self) -> np.ndarray: ...

    @property
    def lengths(self) -> np.ndarray: ...
