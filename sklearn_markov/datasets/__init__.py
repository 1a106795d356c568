"""Corpora and generators of symbolic sequences."""

from ._bosque import fetch_bosque
from ._portuguese_rhythm import fetch_portuguese_rhythm

__all__ = ["fetch_bosque", "fetch_portuguese_rhythm"]
