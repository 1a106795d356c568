"""Exact answers about a fitted model: where it goes, how soon, and by which way.

They describe the observed frequencies on the model's tree, with no smoothing. A symbol
that nothing ever followed is absorbing, and so is the model's ``end``.
"""

from ._distributions import (
    forecast,
    initial_distribution,
    state_chain,
    stationary_distribution,
)
from ._passage import first_passage
from ._paths import likeliest_paths
from ._removal import removal_effects

__all__ = [
    "first_passage",
    "forecast",
    "initial_distribution",
    "likeliest_paths",
    "removal_effects",
    "state_chain",
    "stationary_distribution",
]
