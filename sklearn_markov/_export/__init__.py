"""Trees and chains as text, and the parts of that which the plots share."""

from .chain import export_chain_graphviz
from .formats import export_graphviz, export_text

__all__ = ["export_chain_graphviz", "export_graphviz", "export_text"]
