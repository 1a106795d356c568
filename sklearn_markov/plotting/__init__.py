"""Plots, as scikit-learn ``Display`` classes. Drawing needs the ``plot`` extra."""

from ._change_points import ChangePointDisplay
from ._context_tree import ContextTreeDisplay
from ._cutoff_path import CutoffPathDisplay
from ._evidence import EvidenceDisplay
from ._null_distribution import NullDistributionDisplay
from ._order_selection import OrderSelectionDisplay
from ._transition_matrix import TransitionMatrixDisplay
from ._tree_comparison import TreeComparisonDisplay

__all__ = [
    "ChangePointDisplay",
    "ContextTreeDisplay",
    "CutoffPathDisplay",
    "EvidenceDisplay",
    "NullDistributionDisplay",
    "OrderSelectionDisplay",
    "TransitionMatrixDisplay",
    "TreeComparisonDisplay",
]
