"""Trees as text, and the parts of that which the plots share."""

from .formats import export_graphviz, export_text

__all__ = ["export_graphviz", "export_text"]
